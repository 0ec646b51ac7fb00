//! Secrets that the operator types, and the way to the signer's process.

use std::{
    env,
    io::{self, BufRead, IsTerminal, Read},
    process::Command,
    sync::Arc,
};

use avalanche_ai_approval::{Approvable, Approval, ApprovalRequest, Approver, Quorum};
use avalanche_ai_runtime::{Runtime, approvals::Keys};
use avalanche_ai_signer::{AccountKey, Cost, Keyring, Passphrase};
use avalanche_ai_signer_client::{Folder, SignerClient, Witness};
use avalanche_ai_types::{Address, Problem, Result};
use zeroize::Zeroizing;

/// More than a key with any sensible white space around it.
const MAX_KEY_LINE_BYTES: u16 = 256;

/// The keys in `folder`.
pub(crate) fn keyring(folder: &Folder) -> Result<Keyring> {
    let cost = variable(Cost::VARIABLE)?.map_or(Ok(Cost::STANDARD), |it| it.parse())?;
    Ok(Keyring::new(folder.clone(), cost))
}

/// Signs with a key in `folder` that one of `quorums` lists, and that has not signed yet.
pub(crate) fn sign(
    folder: &Folder,
    subject: &impl Approvable,
    quorums: &[Quorum],
    earlier: &[Approval],
    passphrase: &Passphrase,
) -> Result<Approval> {
    let mut candidates: Vec<Approver> =
        quorums.iter().flat_map(Quorum::approvers).cloned().collect();
    candidates.retain(|it| earlier.iter().all(|given| given.approver() != it.key));
    keyring(folder)?.open_approver(&candidates, passphrase)?.approve(subject)
}

/// The keys on this machine, with a passphrase that an approver has typed.
pub(crate) struct LocalKeys {
    signer: SignerClient,
    passphrase: Passphrase,
}

impl LocalKeys {
    pub(crate) fn lend(runtime: &Runtime, passphrase: Passphrase) -> Arc<dyn Keys> {
        Arc::new(Self { signer: runtime.signer().clone(), passphrase })
    }
}

impl Keys for LocalKeys {
    fn approve(
        &self,
        request: &ApprovalRequest,
        quorums: &[Quorum],
        earlier: &[Approval],
    ) -> Result<Approval> {
        sign(self.signer.folder(), request, quorums, earlier, &self.passphrase)
    }

    fn start_signer(&self, account: Address, witness: Witness) -> Result<()> {
        let Self { signer, passphrase } = self;
        avalanche_ai_signer::start(signer_command()?, signer, account, passphrase, witness)
    }
}

/// This program, run as a signer.
pub(crate) fn signer_command() -> Result<Command> {
    let mut command = Command::new(env::current_exe().map_err(|error| {
        let message = format!("this program cannot find itself to start the signer: {error}");
        Problem::failed("signer-not-started", message, "Run it by its full path.")
    })?);
    command.args(["signer", "serve"]);
    Ok(command)
}

/// The passphrase of `what`, from the environment or a hidden prompt.
pub(crate) fn passphrase(what: &str) -> Result<Passphrase> {
    match variable(Passphrase::VARIABLE)? {
        Some(text) => Passphrase::new(text),
        None => ask_passphrase(&format!("Passphrase of {what}: ")),
    }
}

/// As [`passphrase`], but a person types it twice, since a slip would lose the key for ever.
pub(crate) fn new_passphrase(what: &str) -> Result<Passphrase> {
    if let Some(text) = variable(Passphrase::VARIABLE)? {
        return Passphrase::new(text);
    }
    let first = ask_passphrase(&format!("New passphrase for {what}: "))?;
    if first != ask_passphrase("Type it again: ")? {
        let hint = "Try again. Nothing was changed.";
        return Err(Problem::input("bad-passphrase", "the two passphrases differ", hint));
    }
    Ok(first)
}

/// A private key, from a hidden prompt or the first line of standard input.
pub(crate) fn raw_key() -> Result<AccountKey> {
    let line = if io::stdin().is_terminal() {
        rpassword::prompt_password("Private key: ").map(Zeroizing::new)
    } else {
        // With all its room from the start, so that growing leaves no copy behind.
        let mut line = Zeroizing::new(String::with_capacity(MAX_KEY_LINE_BYTES.into()));
        io::stdin().lock().take(MAX_KEY_LINE_BYTES.into()).read_line(&mut line).map(|_| line)
    };
    let line = line.map_err(|error| {
        Problem::input("bad-key", format!("the key cannot be read: {error}"), "Give it as text.")
    })?;
    AccountKey::from_hex(line.trim_start_matches('\u{FEFF}'))
}

fn ask_passphrase(prompt: &str) -> Result<Passphrase> {
    let unanswered = |cause: String| {
        let hint = format!("Run this on a terminal, or set {}.", Passphrase::VARIABLE);
        Problem::input("no-passphrase", format!("a passphrase is needed, and {cause}"), hint)
    };
    if !io::stdin().is_terminal() && !io::stderr().is_terminal() {
        return Err(unanswered("there is no terminal to ask on".to_owned()));
    }
    let typed = rpassword::prompt_password(prompt);
    Passphrase::new(typed.map_err(|error| unanswered(format!("asking for it failed: {error}")))?)
}

fn variable(name: &str) -> Result<Option<String>> {
    let value = env::var_os(name).filter(|it| !it.is_empty());
    value.map(|it| it.into_string()).transpose().map_err(|_| {
        Problem::input("bad-variable", format!("{name} is not UTF-8 text"), "Set it again.")
    })
}
