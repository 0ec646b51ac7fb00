//! Which account a command is about.

use avalanche_ai_runtime::Runtime;
use avalanche_ai_types::{Address, Problem, Result, parse_address};
use clap::Args;

#[derive(Args)]
pub(super) struct AccountFlag {
    /// The account [default: the only or default one]
    #[arg(long, value_name = "ADDRESS")]
    account: Option<String>,
}

impl AccountFlag {
    /// One of the signer's accounts, known before anyone is asked for a passphrase.
    pub(super) async fn resolve(&self, runtime: &Runtime) -> Result<Address> {
        let accounts = runtime.signer().folder().accounts()?;
        let chosen = match &self.account {
            Some(text) => Some(parse_address(text)?),
            None => runtime.layers(None).await?.default_account(),
        };
        let message = match chosen {
            Some(account) if accounts.contains(&account) => return Ok(account),
            _ if accounts.is_empty() => {
                let hint = "Run `avalanche-ai signer new`, or `signer import`.";
                return Err(Problem::input("no-account", "the signer has no account", hint));
            }
            Some(account) => format!("{account} is not one of the signer's accounts"),
            None => format!("the signer has {} accounts, and none is the default", accounts.len()),
        };
        let hint = "Name one with --account. `avalanche-ai signer list` shows them.";
        Err(Problem::input("unknown-account", message, hint))
    }
}
