use avalanche_ai_runtime::{Runtime, TaskId, context::Layer};
use avalanche_ai_types::Result;
use clap::{Args, Subcommand};
use serde_json::json;

use crate::{
    app::App,
    exit::Exit,
    render::{Cell, joined, style::FAINT},
};

/// Show and set what tasks know: the default account and network, and notes for the model
#[derive(Args)]
#[command(after_help = "\
Layers, each overriding the one before: project, repository, network, user, task, execution.

Examples:
  avalanche-ai context set account 0x…
  avalanche-ai context set network local --layer project
  avalanche-ai context show")]
pub(crate) struct Context {
    #[command(subcommand)]
    action: Option<Action>,
    /// The network whose layer is meant [default: the default network]
    #[arg(long, short, global = true)]
    network: Option<String>,
}

#[derive(Subcommand)]
enum Action {
    /// Show each key's value, and which layer won [default]
    #[command(alias = "list")]
    Show {
        /// Add the task and execution layers of a task
        #[arg(long, value_name = "ID")]
        task: Option<TaskId>,
    },
    /// Set a key. `account` is "my wallet", and `network` the default network
    Set {
        #[command(flatten)]
        place: Place,
        #[arg(required = true)]
        value: Vec<String>,
    },
    /// Remove a key from a layer
    #[command(alias = "forget")]
    Unset(Place),
}

#[derive(Args)]
struct Place {
    key: String,
    /// user, network, or project for this working directory
    #[arg(long, default_value = "user")]
    #[arg(value_parser = |name: &str| serde_json::from_value::<Layer>(name.into()))]
    layer: Layer,
}

impl Context {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = app.runtime().await?;
        let network = self.network.as_deref();
        let (verb, setting) = match self.action.unwrap_or(Action::Show { task: None }) {
            Action::Show { task } => return show(app, &runtime, network, task).await,
            Action::Set { place: Place { key, layer }, value } => (
                "Set",
                runtime.set_context(layer, network, &key, &value.join(" "), "operator").await?,
            ),
            Action::Unset(Place { key, layer }) => {
                ("Removed", runtime.unset_context(layer, network, &key).await?)
            }
        };
        app.console.print(&setting, |page| {
            page.line(format!(
                "{verb} {} = {} ({} layer).",
                setting.key,
                setting.value,
                setting.layer.name()
            ));
        })
    }
}

async fn show(
    app: &App,
    runtime: &Runtime,
    network: Option<&str>,
    task: Option<TaskId>,
) -> Result<Exit> {
    let layers = match task {
        Some(id) => {
            let task = runtime.task(id).await?;
            runtime.layers(task.network.as_deref()).await?.with_task(&task)
        }
        None => runtime.layers(network).await?,
    };
    let resolved = layers.resolved();
    app.console.print(&json!({ "context": resolved }), |page| {
        let rows = resolved.iter().map(|it| {
            let losers =
                it.overrides.iter().map(|lost| format!("{} ({})", lost.value, lost.layer.name()));
            let won = &it.winner;
            [
                (&won.key).into(),
                (&won.value).into(),
                won.layer.name().into(),
                Cell::new(FAINT, &won.origin),
                Cell::new(FAINT, joined(losers)),
            ]
        });
        page.table(["key", "value", "layer", "origin", "overrides"], rows, "Nothing is set.");
    })
}
