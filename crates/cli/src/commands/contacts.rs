use avalanche_ai_runtime::context::{Contact, Layer};
use avalanche_ai_types::Result;
use clap::{Args, Subcommand};
use serde_json::json;

use crate::{app::App, exit::Exit};

/// Keep the address book, whose names work wherever an address does
#[derive(Args)]
#[command(after_help = "\
Examples:
  avalanche-ai contacts add alice 0x…
  avalanche-ai contacts add \"cold wallet\" 0x… P-avax1…")]
pub(crate) struct Contacts {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List the contacts [default]
    #[command(alias = "show")]
    List,
    /// Add a contact, or give one a new address
    #[command(alias = "set")]
    Add {
        name: String,
        /// A 0x address, a P- or X-Chain address, or one of each
        #[arg(required = true, num_args = 1..=2)]
        address: Vec<String>,
    },
    /// Remove a contact
    #[command(alias = "forget")]
    Remove { name: String },
}

impl Contacts {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = app.runtime().await?;
        let (verb, setting, name) = match self.action.unwrap_or(Action::List) {
            Action::List => {
                let contacts = runtime.layers(None).await?.contacts();
                return app.console.print(&json!({ "contacts": contacts }), |page| {
                    let rows = contacts.iter().map(|it| [(&it.name).into(), (&it.address).into()]);
                    page.table(
                        ["name", "address"],
                        rows,
                        "None yet. Add one with `contacts add NAME 0x…`.",
                    );
                });
            }
            Action::Add { name, address } => {
                let (key, address) = (Contact::key(&name), address.join(" "));
                (
                    "Saved",
                    runtime.set_context(Layer::User, None, &key, &address, "operator").await?,
                    name,
                )
            }
            Action::Remove { name } => (
                "Removed",
                runtime.unset_context(Layer::User, None, &Contact::key(&name)).await?,
                name,
            ),
        };
        let contact = Contact { name, address: setting.value };
        app.console.print(&contact, |page| {
            page.line(format!("{verb} {}: {}", contact.name, contact.address))
        })
    }
}
