//! Starting and stopping the signer's process.

use avalanche_ai_signer::{Activity, Opened};
use avalanche_ai_signer_client::SignerClient;
use avalanche_ai_types::{Period, Problem, Result, parse_address, text::count};
use serde_json::json;

use super::{accounts, choice::AccountFlag};
use crate::{app::App, exit::Exit, keys, render::joined};

pub(super) async fn unlock(app: &App, account: &AccountFlag, period: Period) -> Result<Exit> {
    if period.seconds() == 0 {
        return Err(Problem::input("bad-period", "the period is zero", "Give one such as 15m."));
    }
    let runtime = app.runtime().await?;
    let (folder, account) = (runtime.signer().folder(), account.resolve(&runtime).await?);
    let passphrase = keys::passphrase(&account.to_string())?;
    let (command, witness) =
        (keys::signer_command()?, runtime.gate().books().witness(account).await?);
    let Opened { enrolment, activity: Activity { signed, last_signed }, until } =
        avalanche_ai_signer::unlock(command, folder, account, &passphrase, witness, period)?;
    // The signer has just sealed any revocations, and the ledger must see that.
    runtime.catch_up(account).await?;

    let mut document = accounts::describe(&enrolment);
    let state = [
        ("unlocked_until", json!(until)),
        ("signed", json!(signed)),
        ("last_signed", json!(last_signed)),
    ];
    document.extend(state.map(|(name, value)| (name.to_owned(), value)));
    app.console.print(&document, |page| {
        accounts::show(page, &enrolment);
        page.gap();
        page.line(match last_signed {
            Some(time) => {
                format!("It has signed {}, the last at {time:#}.", count(signed, "transaction"))
            }
            None => "It has signed nothing yet.".to_owned(),
        });
        if let Some(until) = until {
            page.line(format!("Unlocked until {until:#}, or until `avalanche-ai signer lock`."));
        }
    })
}

/// Opens no runtime, so that a broken settings file cannot keep a signer running.
pub(super) fn lock(app: &App, account: Option<&str>) -> Result<Exit> {
    let client = SignerClient::new(app.setup.locate()?.signer());
    let mut accounts = client.folder().accounts()?;
    if let Some(only) = account.map(parse_address).transpose()? {
        if !accounts.contains(&only) {
            client.folder().enrolment(only)?;
        }
        accounts = vec![only];
    }
    // One that fails must not leave the rest running.
    let outcomes: Vec<_> = accounts.into_iter().map(|it| (it, client.lock(it))).collect();
    let mut locked = Vec::new();
    for (account, was_running) in outcomes {
        locked.extend(was_running?.then(|| account.to_string()));
    }
    app.console.print(&json!({ "locked": locked }), |page| match locked.as_slice() {
        [] => page.line("No signer was running."),
        locked => page.line(format!("Locked {}.", joined(locked))),
    })
}

pub(super) fn serve() -> Result<Exit> {
    avalanche_ai_signer::serve().map(|()| Exit::Completed).map_err(|error| {
        let hint = "Other commands start this one. Use `avalanche-ai signer unlock`.";
        Problem::failed("signer-not-started", format!("the signer stopped: {error}"), hint)
    })
}
