//! A task as a tool's result: text for a model to read, and the task itself for a program.

use avalanche_ai_runtime::{Runtime, Status, Task};
use avalanche_ai_types::{
    Problem, Result,
    text::{printable, shorten},
};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use super::resources;

/// Some clients give the structured result to their model, so it is bounded as well.
const MAX_STRUCTURED_BYTES: usize = 64 << 10;
const MAX_FACTS_WHEN_CUT: usize = 100;

pub(super) fn of_task(runtime: &Runtime, task: &Task, is_error: bool) -> Result<CallToolResult> {
    let mut lines = Vec::new();
    lines.extend(task.error.as_ref().map(describe));
    lines.extend(Some(runtime.view(task)).filter(|view| !view.is_empty()));
    if let (Some(approval), Status::AwaitingApproval) = (&task.approval, task.status) {
        lines.push(shorten(&approval.details, runtime.gate().view_limit()).into_owned());
        lines.push(format!(
            "Nothing approves over MCP. The operator runs `avalanche-ai approvals approve {}`. \
             Then call task_get with id={}.",
            approval.id, task.id
        ));
    }
    let verdicts =
        task.verifications.iter().map(|it| format!("; {}: {}", it.kind, it.verdict.name()));
    lines.push(format!("[{} is {}{}]", task.id, task.status.name(), verdicts.collect::<String>()));
    Ok(result(&lines.join("\n"), structured(task)?, is_error))
}

/// The result of a call that could not become a task.
pub(super) fn refusal(problem: &Problem) -> CallToolResult {
    result(&describe(problem), json!({ "error": problem }), true)
}

fn describe(problem: &Problem) -> String {
    format!("error ({}): {problem:#}", problem.code)
}

fn result(text: &str, structured: Value, is_error: bool) -> CallToolResult {
    let content = vec![ContentBlock::text(printable(text))];
    let mut result =
        if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) };
    result.structured_content = Some(structured);
    result
}

fn structured(task: &Task) -> Result<Value> {
    let whole = serde_json::to_value(task).map_err(Problem::internal)?;
    if whole.to_string().len() <= MAX_STRUCTURED_BYTES {
        return Ok(whole);
    }
    let mut task = task.clone();
    task.facts.truncate(MAX_FACTS_WHEN_CUT);
    for call in &mut task.calls {
        call.arguments = Value::Null;
        if let Value::Object(output) = &mut call.output {
            output.retain(|field, _| matches!(field.as_str(), "summary" | "gaps"));
        }
    }
    let mut cut = serde_json::to_value(&task).map_err(Problem::internal)?;
    if let Value::Object(fields) = &mut cut {
        fields.insert("whole".into(), resources::task_uri(task.id).into());
    }
    Ok(cut)
}
