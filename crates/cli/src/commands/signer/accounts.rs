//! Adding, enrolling and listing accounts and approvers.

use std::{collections::BTreeSet, fs::File, io::Read, path::Path};

use avalanche_ai_approval::Approver;
use avalanche_ai_runtime::{
    Runtime,
    context::{ACCOUNT, Layer},
};
use avalanche_ai_signer::{AccountKey, MAX_KEYSTORE_BYTES, Passphrase, Terms};
use avalanche_ai_signer_client::Enrolment;
use avalanche_ai_types::{
    Environment, Problem, Result,
    text::{quoted, suggest},
};
use clap::Args;
use serde_json::{Value, json};

use super::choice::AccountFlag;
use crate::{
    app::App,
    exit::Exit,
    keys,
    render::{Page, joined},
};

/// Anvil and Hardhat have these ids unless they are told otherwise.
const DEVELOPMENT_CHAIN_IDS: [u64; 2] = [31_337, 1337];

#[derive(Args)]
pub(super) struct TermFlags {
    /// An approver whose key is here, or NAME=KEY. Repeat it for each [default: you]
    #[arg(long = "approver", value_name = "NAME[=KEY]", value_delimiter = ',')]
    approvers: Vec<String>,
    /// How many of the approvers must approve
    #[arg(long, value_name = "M")]
    quorum: Option<usize>,
    /// A network to sign for. Repeat it for each [default: all that are not mainnet]
    #[arg(long = "chain", value_name = "NAME|ID", value_delimiter = ',')]
    chains: Vec<String>,
}

impl TermFlags {
    /// The terms that the flags state.
    fn changes(&self, runtime: &Runtime) -> Result<Terms> {
        let local = runtime.signer().folder().approvers()?;
        let approvers =
            self.approvers.iter().map(|it| approver(it, &local)).collect::<Result<_>>()?;
        let chain_ids =
            self.chains.iter().map(|it| chain_id(it, runtime)).collect::<Result<_>>()?;
        Ok(Terms { approvers, quorum: self.quorum, chain_ids })
    }

    /// The terms of an account that has none yet.
    fn first(&self, runtime: &Runtime) -> Result<Terms> {
        let mut terms = self.changes(runtime)?;
        if terms.chain_ids.is_empty() {
            terms.chain_ids = BTreeSet::from(DEVELOPMENT_CHAIN_IDS);
            let networks = runtime.gate().networks().iter();
            let signable =
                networks.filter(|it| it.environment() != Environment::Mainnet && !it.is_sandbox());
            terms.chain_ids.extend(signable.map(|it| it.chain_id()));
        }
        Ok(terms)
    }
}

fn approver(text: &str, local: &[Approver]) -> Result<Approver> {
    if let Some((name, key)) = text.split_once('=') {
        return Ok(Approver { name: name.trim().to_owned(), key: key.parse()? });
    }
    local.iter().find(|it| it.name.eq_ignore_ascii_case(text.trim())).cloned().ok_or_else(|| {
        let known = suggest(text, local.iter().map(|it| it.name.as_str()));
        Problem::input(
            "unknown-approver",
            format!("no approver {} has a key on this machine", quoted(text)),
            format!("{known} Make one with `signer approver NAME`, or give NAME=ed25519:…"),
        )
    })
}

fn chain_id(text: &str, runtime: &Runtime) -> Result<u64> {
    let network = runtime.gate().networks().resolve(text);
    match text.parse() {
        Ok(id) if network.is_err() && DEVELOPMENT_CHAIN_IDS.contains(&id) => Ok(id),
        _ => network.and_then(|it| match it.environment() {
            Environment::Mainnet => Err(avalanche_ai_signer::mainnet_refusal(it.chain_id())),
            _ => Ok(it.chain_id()),
        }),
    }
}

#[derive(Args)]
pub(super) struct Addition {
    /// Make it "my wallet", also when there are other accounts
    #[arg(long)]
    default: bool,
    #[command(flatten)]
    terms: TermFlags,
}

/// A key, and the passphrase that is to protect it.
type Unprotected = (AccountKey, Passphrase);

impl Addition {
    pub(super) async fn run(
        self,
        app: &App,
        obtain: impl FnOnce() -> Result<Unprotected>,
    ) -> Result<Exit> {
        let runtime = app.runtime().await?;
        let folder = runtime.signer().folder();
        let (keyring, terms) = (keys::keyring(folder)?, self.terms.first(&runtime)?);
        let enrolment =
            obtain().and_then(|(key, passphrase)| keyring.add(&key, &passphrase, &terms))?;
        let address = enrolment.address;
        if self.default {
            runtime
                .set_context(Layer::User, None, ACCOUNT, &address.to_string(), "operator")
                .await?;
        }
        let is_default = runtime.layers(None).await?.default_account() == Some(address);
        let keystore = folder.account(address).keystore();
        let mut document = describe(&enrolment);
        document
            .extend([("default".into(), is_default.into()), ("keystore".into(), json!(keystore))]);
        app.console.print(&document, |page| {
            show(page, &enrolment);
            page.gap();
            page.line(format!(
                "Back up {}. Its passphrase cannot be recovered.",
                keystore.display()
            ));
            if !is_default {
                page.line(format!(
                    "To make it \"my wallet\": avalanche-ai context set account {address}"
                ));
            }
        })
    }
}

pub(super) fn new_key() -> Result<Unprotected> {
    Ok((AccountKey::random()?, keys::new_passphrase("the account")?))
}

pub(super) fn typed_key() -> Result<Unprotected> {
    Ok((keys::raw_key()?, keys::new_passphrase("the account")?))
}

pub(super) fn stored_key(path: &Path) -> Result<Unprotected> {
    if path.to_str().is_some_and(|it| AccountKey::from_hex(it).is_ok()) {
        return Err(Problem::input(
            "secret-in-input",
            "that is a private key, not a file, and your shell's history may now hold it",
            "Run `avalanche-ai signer import` with no argument, and give the key at the prompt.",
        ));
    }
    let mut file = Vec::new();
    let read = File::open(path)
        .and_then(|it| it.take(MAX_KEYSTORE_BYTES as u64 + 1).read_to_end(&mut file));
    read.map_err(|error| {
        let message = format!("cannot read {}: {error}", path.display());
        Problem::input("bad-keystore", message, "Give the path of one keystore file.")
    })?;
    let opened = AccountKey::from_keystore(&file, || keys::passphrase("the keystore"));
    match opened.map_err(|problem| problem.at(path.display()))? {
        (key, passphrase) if passphrase.is_empty() => {
            Ok((key, keys::new_passphrase("the account")?))
        }
        protected => Ok(protected),
    }
}

pub(super) async fn enrol(
    app: &App,
    account: &AccountFlag,
    terms: &TermFlags,
    reset: bool,
) -> Result<Exit> {
    let runtime = app.runtime().await?;
    let (keyring, account) =
        (keys::keyring(runtime.signer().folder())?, account.resolve(&runtime).await?);
    let terms = if reset { terms.first(&runtime) } else { terms.changes(&runtime) }?;
    let passphrase = keys::passphrase(&account.to_string())?;
    let enrolment = if reset {
        let enrolment = keyring.reset(account, &passphrase, &terms)?;
        runtime.gate().books().signer_history.note_reset(account).await?;
        enrolment
    } else {
        // Before, so that an older copy is not given a new revision. After, so that the ledger has
        // seen the new one.
        runtime.catch_up(account).await?;
        let enrolment = keyring.enrol(account, &passphrase, &terms)?;
        runtime.catch_up(account).await?;
        enrolment
    };
    app.console.print(&describe(&enrolment), |page| show(page, &enrolment))
}

pub(super) fn add_approver(app: &App, name: &str) -> Result<Exit> {
    let keyring = keys::keyring(&app.setup.locate()?.signer())?;
    let passphrase = keys::new_passphrase(&format!("the approver {}", quoted(name)))?;
    let approver = keyring.add_approver(name, &passphrase)?.approver();
    app.console.print(&approver, |page| {
        page.line(format!("{}={}", approver.name, approver.key));
        page.line("Give that to `signer enrol --approver`, or put the key under [approvers] in policy.toml.");
    })
}

pub(super) async fn list(app: &App) -> Result<Exit> {
    let runtime = app.runtime().await?;
    let (signer, default) = (runtime.signer(), runtime.layers(None).await?.default_account());
    let (mut documents, mut rows) = (Vec::new(), Vec::new());
    for address in signer.folder().accounts()? {
        let (enrolment, until) =
            (signer.folder().enrolment(address)?, signer.unlocked_until(address)?);
        let is_default = default == Some(address);
        let mut document = describe(&enrolment);
        document.extend([
            ("default".into(), is_default.into()),
            ("unlocked_until".into(), json!(until)),
        ]);
        documents.push(document);
        rows.push([
            format!("{address}{}", if is_default { " (my wallet)" } else { "" }).into(),
            until.map_or("locked".to_owned(), |it| format!("unlocked until {it:#}")).into(),
            enrolment.quorum.into(),
            joined(enrolment.chain_ids).into(),
        ]);
    }
    let approvers = signer.folder().approvers()?;
    app.console.print(&json!({ "accounts": documents, "approvers": approvers }), |page| {
        let none = "No account yet. Make one with `signer new`, or `signer import`.";
        page.table(["account", "signer", "approvers", "chains"], rows, none);
        if !approvers.is_empty() {
            page.heading("Approvers' keys on this machine");
            page.rows(approvers.iter().map(|it| [(&it.name).into(), it.key.into()]));
        }
    })
}

pub(super) fn describe(enrolment: &Enrolment) -> serde_json::Map<String, Value> {
    let Enrolment { address, quorum, chain_ids, .. } = enrolment;
    let fields = [
        ("address", json!(address.to_string())),
        ("approvers", json!(quorum.approvers())),
        ("quorum", json!(quorum.needed())),
        ("chain_ids", json!(chain_ids)),
    ];
    fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// With the approvers' keys in full, since a name can be given to any key.
pub(super) fn show(page: &mut Page, Enrolment { address, quorum, chain_ids, .. }: &Enrolment) {
    page.heading(address);
    let head = [("chains", joined(chain_ids)), ("approvers", quorum.to_string())];
    let keys = quorum.approvers().iter().map(|it| ("", format!("{}={}", it.name, it.key)));
    page.rows(head.into_iter().chain(keys).map(|(label, text)| [label.into(), text.into()]));
}
