//! The tools and prompts that a client is offered.

use std::sync::{Arc, LazyLock};

use avalanche_ai_gate::{Reach, ToolInfo};
use avalanche_ai_runtime::domains::Domain;
use avalanche_ai_types::{Capability, Result};
use rmcp::model::{
    GetPromptRequestParams, GetPromptResult, JsonObject, Prompt, PromptArgument, PromptMessage,
    Role, Tool, ToolAnnotations, object,
};
use serde_json::{Value, json};

use super::Mcp;

pub(super) const RUN: &str = "objective_run";
pub(super) const GET: &str = "task_get";

/// Every tool returns a task. Only its main fields are declared, since each tool repeats this and
/// clients put it in their model's context. `approval` and `receipt` may be null.
static TASK: LazyLock<Arc<JsonObject>> = LazyLock::new(|| {
    let (text, list) =
        (json!({"type": "string"}), json!({"type": "array", "items": {"type": "object"}}));
    Arc::new(object(json!({
        "type": "object",
        "properties": {"text": text, "id": text, "status": text, "answer": text, "facts": list, "error": {"type": "object"}},
    })))
});

impl Mcp {
    pub(super) fn tools(&self, read_only: bool) -> Vec<Tool> {
        let mut offered: Vec<&ToolInfo> = self.runtime.gate().catalog().tools().collect();
        offered.retain(|tool| self.mask.as_ref().is_none_or(|mask| mask.admits(tool)));
        offered.retain(|tool| tool.is_read_only() || !read_only);
        let reads_only = offered.iter().all(|tool| tool.is_read_only());
        offered.into_iter().map(of_catalog).chain([run(reads_only), get()]).collect()
    }

    pub(super) fn prompts(&self) -> Vec<Prompt> {
        let objective =
            PromptArgument::new("objective").with_description("What you want, in plain words.");
        let offered = self.runtime.domains().iter().filter(|domain| self.offers(domain));
        offered
            .map(|it| Prompt::new(&it.id, Some(&it.title), Some(vec![objective.clone()])))
            .collect()
    }

    pub(super) fn prompt(&self, get: &GetPromptRequestParams) -> Result<GetPromptResult> {
        let domain = self.runtime.domains().get(&get.name)?;
        let objective =
            get.arguments.as_ref().and_then(|arguments| arguments.get("objective")?.as_str());
        let texts = [domain.prompt.trim()].into_iter().chain(objective);
        let messages = texts.map(|text| PromptMessage::new_text(Role::User, text)).collect();
        Ok(GetPromptResult::new(messages).with_description(&domain.title))
    }

    fn offers(&self, domain: &Domain) -> bool {
        self.mask.as_ref().is_none_or(|mask| mask.domain == domain.id)
    }
}

fn of_catalog(info: &ToolInfo) -> Tool {
    let runs_code = info.capabilities.contains(&Capability::LocalExecute);
    let hints = hints(info.is_read_only()).open_world(info.reach == Reach::Chain || runs_code);
    tool(&info.name, &info.description, info.schema().clone(), hints)
}

fn run(read_only: bool) -> Tool {
    let text = |description| json!({"type": "string", "description": description});
    let schema = json!({
        "type": "object",
        "properties": {
            "objective": text("What you want, in plain words."),
            "network": text("A network's name or chain id."),
            "domain": text("Keep to this domain, in place of routing."),
            "dry_run": {"type": "boolean", "description": "Only show what any write would do."},
        },
        "required": ["objective"],
        "additionalProperties": false,
    });
    let description = "Hand a whole objective to the runtime, which routes it, calls tools and verifies its answer.";
    tool(RUN, description, schema, hints(read_only).open_world(true))
}

fn get() -> Tool {
    let schema = json!({
        "type": "object",
        "properties": {"id": {"type": "string", "description": "The task's id."}},
        "required": ["id"],
        "additionalProperties": false,
    });
    let description =
        "Where does a task stand? Gives the outcome of a write once the operator has decided.";
    tool(GET, description, schema, hints(true).open_world(false))
}

fn hints(read_only: bool) -> ToolAnnotations {
    ToolAnnotations::new().read_only(read_only).destructive(!read_only).idempotent(read_only)
}

fn tool(name: &str, description: &str, schema: Value, hints: ToolAnnotations) -> Tool {
    Tool::new(name.to_owned(), description.to_owned(), object(schema))
        .with_raw_output_schema(Arc::clone(&TASK))
        .with_annotations(hints)
}
