//! Reading a request, signing it and going on with its task.

use std::{
    io::{self, IsTerminal},
    time::Duration,
};

use avalanche_ai_evidence::record::{ApprovalState, Case};
use avalanche_ai_gate::{Gate, WARNING};
use avalanche_ai_policy::{Approvable, Approval, ApprovalRequest, Approver, Quorum};
use avalanche_ai_runtime::{Options, Runtime, Status, Task, TaskId};
use avalanche_ai_server::http::Keys;
use avalanche_ai_signer::Passphrase;
use avalanche_ai_types::{ApprovalId, Problem, Result};
use tokio::runtime::Handle;

use crate::{
    app::App,
    exit::Exit,
    keys,
    render::{
        Console, Page,
        style::{PLAIN, STRONG, WARN},
    },
};

/// How long a command waits, as it ends, for the outbox's recovery.
const RECOVERY_WAIT: Duration = Duration::from_secs(2);

/// Writes an approval screen, with its headings and warnings set off.
pub(crate) fn sheet(page: &mut Page, text: &str) {
    page.gap();
    for line in text.lines() {
        let style = match line {
            _ if line.starts_with(WARNING) => WARN,
            _ if line.starts_with(' ') => PLAIN,
            _ => STRONG,
        };
        page.text(style, line);
    }
}

/// Signs with a key on this machine that one of `quorums` lists, and that has not signed yet.
pub(crate) fn sign(
    runtime: &Runtime,
    subject: &impl Approvable,
    quorums: &[Quorum],
    earlier: &[Approval],
    passphrase: &Passphrase,
) -> Result<Approval> {
    let mut candidates: Vec<Approver> =
        quorums.iter().flat_map(Quorum::approvers).cloned().collect();
    candidates.retain(|it| earlier.iter().all(|given| given.approver() != it.key));
    keys::keyring(runtime.signer().folder())?
        .open_approver(&candidates, passphrase)?
        .approve(subject)
}

/// The keys on this machine, as `serve` lends them to the server.
pub(crate) struct LocalKeys(pub(crate) Runtime);

impl Keys for LocalKeys {
    fn approve(
        &self,
        request: &ApprovalRequest,
        quorums: &[Quorum],
        earlier: &[Approval],
        passphrase: &str,
    ) -> Result<Approval> {
        sign(&self.0, request, quorums, earlier, &Passphrase::new(passphrase.to_owned())?)
    }

    fn start_signer(&self, request: &ApprovalRequest, passphrase: &str) -> Result<()> {
        let passphrase = || Passphrase::new(passphrase.to_owned());
        // The server calls this on a thread that may block.
        Handle::current().block_on(start_signer(&self.0, request, passphrase, "wrong-passphrase"))
    }
}

impl App {
    /// Whether a person is there to answer.
    pub(crate) fn is_attended(&self) -> bool {
        !self.console.json && io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// Shows a screen. On a terminal it then asks, and gives the answer in lower case.
    pub(crate) fn present(&self, text: &str, question: &str) -> Result<Option<String>> {
        if !self.console.json {
            Console::aside(|page| sheet(page, text));
        }
        Ok(self.ask(&format!("\n{question}"))?.map(|answer| answer.to_lowercase()))
    }

    /// The answer of the person at the terminal, if one is there.
    pub(crate) fn ask(&self, question: &str) -> Result<Option<String>> {
        if !self.is_attended() {
            return Ok(None);
        }
        Console::aside(|page| page.text(STRONG, question));
        let mut answer = String::new();
        io::stdin().read_line(&mut answer).map_err(|error| {
            Problem::input("bad-input", format!("cannot read the answer: {error}"), "Try again.")
        })?;
        Ok(Some(answer.trim().to_owned()))
    }

    /// Shows a screen, and on a terminal goes on only after a yes.
    pub(crate) fn confirm(&self, text: &str) -> Result<()> {
        match self.present(text, "Approve? [y/N]")?.as_deref() {
            None | Some("y" | "yes") => Ok(()),
            Some(_) => {
                Err(Problem::input("not-approved", "it was not approved", "Nothing has changed."))
            }
        }
    }

    /// Approves a request that the operator has seen, and readies the signer for it.
    pub(crate) async fn approve(
        &self,
        runtime: &Runtime,
        case: &Case,
        resumes: bool,
    ) -> Result<()> {
        let (gate, request) = (runtime.gate(), &case.asked.request);
        let mut passphrase = None;
        if gate.quorums(request).is_err_and(|problem| problem.code == "no-approver") {
            let new = passphrase.insert(keys::new_passphrase("your approver key")?);
            keys::keyring(runtime.signer().folder())?.own_approver(new)?;
        }
        let (quorums, mut signature) = (gate.quorums(request)?, None);
        if !quorums.is_empty() {
            let typed = passphrase.take().map_or_else(|| keys::passphrase("the approver"), Ok)?;
            signature = Some(sign(runtime, request, &quorums, &case.signatures(), &typed)?);
            passphrase = Some(typed);
        }
        let decided =
            gate.approve(request.id, request.fingerprint()?, signature, "operator").await?;
        match passphrase.filter(|_| resumes && decided.state == ApprovalState::Approved) {
            // A co-approver need not know the account's passphrase. The task then stays parked.
            Some(passphrase) => {
                start_signer(runtime, request, || Ok(passphrase), "wrong-passphrase").await
            }
            None => Ok(()),
        }
    }

    /// Goes on with a task, once the process that parked it has let go.
    pub(crate) async fn resume(&self, runtime: &Runtime, id: TaskId) -> Result<Task> {
        self.follow(Options::default(), async |options| runtime.resume_soon(id, options).await)
            .await
    }

    /// As [`Self::resume`], with the signer started if the task is approved and it is locked.
    pub(crate) async fn unlock_and_resume(&self, runtime: &Runtime, id: TaskId) -> Result<Task> {
        let approval = runtime.task(id).await?.approval;
        if let Some(approval) = approval.filter(|it| it.state == ApprovalState::Approved) {
            let request = runtime.gate().case(approval.id).await?.asked.request;
            start_signer(runtime, &request, || keys::passphrase("the account"), "no-passphrase")
                .await?;
        }
        self.follow(Options::default(), async |options| runtime.resume(id, options).await).await
    }

    /// On a terminal, offers each approval that a task waits for, until it waits for no more.
    pub(crate) async fn attend(&self, runtime: &Runtime, mut task: Task) -> Result<Task> {
        let mut offered = None::<ApprovalId>;
        while self.is_attended()
            && task.status == Status::AwaitingApproval
            && let Some(approval) = &task.approval
            && approval.state == ApprovalState::Pending
            && offered.replace(approval.id) != Some(approval.id)
        {
            let case = runtime.gate().case(approval.id).await?;
            let question = "Approve? [y]es, [n]o, or Enter to decide later";
            self.mark_read(approval.id);
            match self.present(&runtime.gate().screen(&case)?, question)?.as_deref() {
                Some("y" | "yes") => match self.approve(runtime, &case, true).await {
                    Ok(()) => task = self.resume(runtime, task.id).await?,
                    Err(problem) => self.console.explain(&problem),
                },
                Some("n" | "no") => {
                    task = runtime.deny(approval.id, "refused at the terminal").await?
                }
                _ => {}
            }
        }
        Ok(task)
    }

    /// Runs a task to where it stops, with approvals offered in place, and prints it. Meanwhile
    /// whatever an earlier process left in the outbox is sent, so a read does not wait for that.
    pub(crate) async fn carry_out(
        &self,
        runtime: &Runtime,
        options: Options,
        work: impl AsyncFnOnce(Options) -> Result<Task>,
    ) -> Result<Exit> {
        let gate = runtime.gate().clone();
        let mut recovery = tokio::spawn(async move { gate.recover().await });
        let task = self.follow(options, work).await?;
        // A prompt blocks this thread, and recovery must not hold the outbox's lock meanwhile.
        let is_asked = self.is_attended() && task.status == Status::AwaitingApproval;
        let exit = if is_asked { None } else { Some(self.report(&task)?) };
        if tokio::time::timeout(RECOVERY_WAIT, &mut recovery).await.is_err() {
            recovery.abort();
            drop(recovery.await);
        }
        match exit {
            Some(exit) => Ok(exit),
            None => self.report(&self.attend(runtime, task).await?),
        }
    }
}

/// Starts a signer for this command alone, unless none is needed or one is running. The problem
/// with the code `tolerated` leaves the signer locked.
async fn start_signer(
    runtime: &Runtime,
    request: &ApprovalRequest,
    passphrase: impl FnOnce() -> Result<Passphrase>,
    tolerated: &str,
) -> Result<()> {
    let Some(account) = Gate::signing_account(request) else { return Ok(()) };
    if runtime.signer().unlocked_until(account)?.is_some() {
        return Ok(());
    }
    let witness = runtime.gate().witness(account).await?;
    let started = passphrase().and_then(|passphrase| {
        avalanche_ai_signer::start(
            keys::signer_command()?,
            runtime.signer(),
            account,
            &passphrase,
            witness,
        )
    });
    started.or_else(|problem| if problem.code == tolerated { Ok(()) } else { Err(problem) })
}
