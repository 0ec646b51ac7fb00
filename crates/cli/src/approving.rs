//! The terminal's side of the approval flow: showing a request, and asking for a yes and a key.

use std::io::{self, IsTerminal};

use avalanche_ai_runtime::{
    ApprovalState, Options, Runtime, Status, Task, TaskId,
    approvals::{ApprovalCase, Given, Proof},
};
use avalanche_ai_types::{ApprovalId, Problem, Result};

use crate::{
    app::App,
    exit::Exit,
    keys::{self, LocalKeys},
    render::{Console, sheet, style::STRONG},
    worker::Round,
};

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

    /// Goes on with a task after an approval.
    pub(crate) async fn go_on(&self, runtime: &Runtime, given: Given) -> Result<Task> {
        self.follow(Options::default(), async |options| runtime.carry_out(given, options).await)
            .await
    }

    /// Goes on with a task. If it is approved and its signer is locked, asks for the passphrase.
    pub(crate) async fn resume(&self, runtime: &Runtime, id: TaskId) -> Result<Task> {
        let locked = runtime.locked_account(id).await?;
        let _signer = match locked.map(|_| keys::passphrase("the account")) {
            // With nobody to ask, the task stays parked and says how to unlock the signer.
            Some(Err(problem)) if problem.code == "no-passphrase" => None,
            Some(typed) => runtime.lease_signer(id, &LocalKeys::lend(runtime, typed?)).await?,
            None => None,
        };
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
            let case = runtime.approval(approval.id).await?;
            let question = "Approve? [y]es, [n]o, or Enter to decide later";
            self.mark_read(approval.id);
            match self.present(&case.details, question)?.as_deref() {
                Some("y" | "yes") => match approve_here(runtime, &case).await {
                    Ok(given) => task = self.go_on(runtime, given).await?,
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
    /// the worker makes a round, so that a read does not wait for what an earlier process left.
    pub(crate) async fn carry_out(
        &self,
        runtime: &Runtime,
        options: Options,
        work: impl AsyncFnOnce(Options) -> Result<Task>,
    ) -> Result<Exit> {
        let round = Round::start(runtime);
        let task = self.follow(options, work).await?;
        // A prompt blocks this thread, and the worker must not hold the outbox's lock meanwhile.
        let is_asked = self.is_attended() && task.status == Status::AwaitingApproval;
        let exit = if is_asked { None } else { Some(self.report(&task)?) };
        round.finish().await;
        match exit {
            Some(exit) => Ok(exit),
            None => self.report(&self.attend(runtime, task).await?),
        }
    }
}

/// Approves a request that the operator has seen, with a key on this machine if it needs one.
pub(crate) async fn approve_here(runtime: &Runtime, case: &ApprovalCase) -> Result<Given> {
    let passphrase = match &case.obstacle {
        Some(problem) if problem.code == "no-approver" => {
            let new = keys::new_passphrase("your approver key")?;
            keys::keyring(runtime.signer().folder())?.own_approver(&new)?;
            Some(new)
        }
        Some(problem) => return Err(problem.clone()),
        None => case.needs_signature.then(|| keys::passphrase("the approver")).transpose()?,
    };
    let proof = passphrase.map_or(Proof::None, |it| Proof::Keys(LocalKeys::lend(runtime, it)));
    runtime.approve(case.id, case.fingerprint, proof, "operator").await
}
