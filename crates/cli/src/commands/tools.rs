use avalanche_ai_runtime::listings::ToolListing;
use avalanche_ai_types::{Result, text::shorten};
use clap::Args;
use serde_json::{Value, json};

use super::Listing;
use crate::{
    app::App,
    exit::Exit,
    render::{Cell, Page, joined, style::FAINT},
};

/// List the tools, or show one with its arguments
#[derive(Args)]
pub(crate) struct Tools {
    #[command(subcommand)]
    action: Option<Listing>,
}

impl Tools {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = app.runtime().await?;
        let catalog = runtime.gate().catalog();
        if let Some(Listing::Show { name }) = self.action {
            let tool = runtime.list_tool(catalog.tool(&name)?);
            return app.console.print(&tool, |page| show(page, &tool));
        }
        let tools: Vec<_> = catalog.tools().map(|tool| runtime.list_tool(tool)).collect();
        app.console.print(&json!({ "tools": tools }), |page| {
            let rows = tools
                .iter()
                .map(|it| [(&it.name).into(), it.risk.into(), shorten(&it.description, 80).into()]);
            page.table(["name", "risk", "answers"], rows, "None.");
        })
    }
}

fn show(page: &mut Page, tool: &ToolListing) {
    page.line(&tool.description);
    page.heading(format!("avalanche-ai call {}", tool.usage));
    let arguments = tool.schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    page.rows(arguments.map(|(name, schema)| {
        let text = |field| schema.get(field).and_then(Value::as_str).unwrap_or_default();
        let choices = schema.get("enum").and_then(Value::as_array).into_iter().flatten();
        let choices: Vec<_> = choices.filter_map(Value::as_str).collect();
        let kind = if choices.is_empty() { text("type").to_owned() } else { choices.join("|") };
        [name.into(), Cell::new(FAINT, kind), text("description").into()]
    }));
    page.heading("Profile");
    page.rows([
        [Cell::new(FAINT, "capabilities"), joined(&tool.capabilities).into()],
        [Cell::new(FAINT, "risk"), tool.risk.into()],
        [Cell::new(FAINT, "domains"), joined(&tool.domains).into()],
    ]);
}
