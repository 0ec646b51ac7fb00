use avalanche_ai_types::{Problem, Result, text::quoted};
use clap::Args;
use serde_json::{Map, Value};

use super::TaskFlags;
use crate::{app::App, exit::Exit};

/// Call one tool through the gate, with no model
#[derive(Args)]
#[command(after_help = "\
Examples:
  avalanche-ai call balance_get address=0x… token=USDC --network fuji
  avalanche-ai call contract_call --args '{\"address\": \"0x…\", \"function\": \"totalSupply()\"}'

`avalanche-ai tools show TOOL` lists a tool's arguments.")]
pub(crate) struct Call {
    /// The tool's name
    tool: String,
    /// Its arguments. A list is JSON, or items with commas between them
    #[arg(value_name = "KEY=VALUE")]
    pairs: Vec<String>,
    /// Its arguments as a JSON object
    #[arg(long, value_name = "JSON")]
    args: Option<String>,
    #[command(flatten)]
    flags: TaskFlags,
}

impl Call {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let arguments = arguments(self.args.as_deref(), &self.pairs)?;
        let runtime = app.runtime().await?;
        let call = async |options| runtime.call(&self.tool, arguments, options).await;
        app.carry_out(&runtime, self.flags.options(), call).await
    }
}

/// The arguments of `--args` and of the KEY=VALUE pairs, as one object.
pub(super) fn arguments(json: Option<&str>, pairs: &[String]) -> Result<Value> {
    let refuse = |message: String, hint| Problem::input("bad-argument", message, hint);
    let mut arguments: Map<String, Value> =
        serde_json::from_str(json.unwrap_or("{}")).map_err(|error| {
            refuse(format!("--args is not a JSON object: {error}"), "Put it in single quotes.")
        })?;
    for (place, pair) in (1..).zip(pairs) {
        // Not repeated in the message, since a value without its key could be anything.
        let (key, value) = pair.split_once('=').ok_or_else(|| {
            refuse(format!("argument {place} is not KEY=VALUE"), "Write it as in address=0x….")
        })?;
        if arguments.insert(key.to_owned(), value.into()).is_some() {
            return Err(refuse(format!("{} is given twice", quoted(key)), "Give it once."));
        }
    }
    Ok(arguments.into())
}
