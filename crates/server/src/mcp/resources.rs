//! Networks, receipts and whole tasks, as JSON resources.

use avalanche_ai_runtime::{TaskId, tasks::Which};
use avalanche_ai_types::{Problem, Result, text::quoted};
use rmcp::model::{ReadResourceResult, Resource, ResourceContents, ResourceTemplate};
use serde_json::json;

use super::{Mcp, reply};

const SCHEME: &str = "avalanche-ai://";
const JSON: &str = "application/json";
const RECEIPTS_LISTED: usize = 20;

pub(super) fn task_uri(id: TaskId) -> String {
    format!("{SCHEME}tasks/{id}")
}

pub(super) fn templates() -> Vec<ResourceTemplate> {
    let kinds = [
        ("networks/{name}", "network", "A network's chain id, environment and listed tokens."),
        ("receipts/{id}", "receipt", "The receipt of an ended task."),
        ("tasks/{id}", "task", "A task with every fact and output."),
    ];
    let template = |(path, name, description): (&str, &str, &str)| {
        ResourceTemplate::new(format!("{SCHEME}{path}"), name)
            .with_description(description)
            .with_mime_type(JSON)
    };
    kinds.map(template).into()
}

impl Mcp {
    /// Every network, and the newest receipts.
    pub(super) async fn resources(&self) -> Result<Vec<Resource>> {
        let networks = self.runtime.gate().networks().iter().map(|network| {
            let description =
                format!("Chain id {} ({})", network.chain_id(), network.environment());
            (format!("networks/{}", network.name()), description)
        });
        let receipts = self.runtime.tasks(Which::Ended, RECEIPTS_LISTED).await?.into_iter();
        let receipts = receipts.map(|it| {
            (format!("receipts/{}", it.id), format!("{}: {}", it.status.name(), it.objective))
        });
        let resources = networks.chain(receipts).map(|(path, description)| {
            Resource::new(format!("{SCHEME}{path}"), path)
                .with_description(description)
                .with_mime_type(JSON)
        });
        Ok(resources.collect())
    }

    pub(super) async fn resource(&self, uri: &str) -> Result<ReadResourceResult> {
        let document = match uri.strip_prefix(SCHEME).and_then(|path| path.split_once('/')) {
            Some(("networks", name)) => json!(self.runtime.list_networks(Some(name)).await?.pop()),
            Some(("receipts", id)) => json!(self.runtime.task(id.parse()?).await?.ended()?),
            Some(("tasks", id)) => reply::labelled(&self.runtime.task(id.parse()?).await?)?.into(),
            _ => {
                let message = format!("there is no resource {}", quoted(uri));
                return Err(Problem::input(
                    "unknown-resource",
                    message,
                    "See the resource templates.",
                ));
            }
        };
        let contents = ResourceContents::text(document.to_string(), uri).with_mime_type(JSON);
        Ok(ReadResourceResult::new(vec![contents]))
    }
}
