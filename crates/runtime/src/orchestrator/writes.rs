//! A task's side of a write: waiting for it, and what it means for how the task ends.

use avalanche_ai_evidence::record::{
    ApprovalRequested, ApprovalUsed, Check, Comparison, Decision, Status, TaskState, ToolResult,
    Transactions, Waiting,
};
use avalanche_ai_gate::{Call, Caller, Outcome, Scope, is_dry_run};
use avalanche_ai_store::Write;
use avalanche_ai_types::{Digest, Problem, ProblemKind, Result, TaskId, Timestamp, text::one_line};

use super::{IfBusy, Job, Work, ending::Stop, is_busy, job::AGAIN};
use crate::{
    Options, Task, agent,
    task::{EXPORTED, NOT_PROVEN},
};

const RETRIES: &str = "retried-tasks";
/// How an objective for a model asks for a dry run.
const DRY_RUN_PHRASES: [&str; 10] = [
    "dry run",
    "dry-run",
    "dry_run",
    "dryrun",
    "simulat",
    "preview",
    "pretend",
    "without sending",
    "not send",
    "n't send",
];

/// How the writes of a task have turned out.
pub(super) struct Written {
    /// Whether anything was signed, and so may have been paid.
    pub(super) sent: bool,
    /// Whether a write to a chain was refused or failed.
    was_tried: bool,
    /// The gate's own words on each write to a chain that succeeded. Empty if none did.
    pub(super) account: String,
    /// Whether one of those did what was asked. A dry run does so only if it was asked for.
    pub(super) is_carried_out: bool,
    /// The write that failed and was not made good.
    pub(super) failure: Option<Problem>,
    /// What the receipt must say of them.
    pub(super) labels: Vec<String>,
}

impl Job {
    /// Makes a write, or goes on with the one that has the number `begun`. The task is first
    /// saved as `work` of its number, so that after a crash the same call goes on.
    pub(crate) async fn write(
        &self,
        scope: &Scope,
        mut call: Call,
        begun: Option<u32>,
        work: impl FnOnce(u32) -> Work,
    ) -> Result<Result<Box<ToolResult>, Stop>> {
        if self.scope.was_cancelled && begun.is_none() {
            return Ok(Err(Stop::Cancelled));
        }
        let number = begun.unwrap_or_else(|| scope.journal.next_call());
        if begun.is_none() {
            self.save(work(number), Status::Running).await?;
        }
        if self.intent.constraints.contains_key(AGAIN)
            && let Some(arguments) = call.arguments.as_object_mut()
            && self.is_chain_write(&call.tool)
        {
            arguments.insert(AGAIN.to_owned(), true.into());
        }
        Ok(match self.runtime.gate().write(scope, number, call).await? {
            Outcome::Ended(result) => Ok(result),
            Outcome::Waiting(waiting) => Err(Stop::Waiting(waiting)),
        })
    }

    /// Leaves the task for later, in the state that was saved before its write.
    pub(super) async fn park(self, waiting: Waiting) -> Result<Task> {
        let journal = &self.scope.journal;
        let saved = journal.records::<TaskState>()?.pop();
        let saved = saved.ok_or_else(|| Problem::internal("a task waits with no saved state"))?;
        // Asking again and again after a parked task must not grow the ledger.
        if journal.records::<Waiting>()?.last() != Some(&waiting) {
            journal.note(&waiting)?;
            journal.note(&TaskState { status: waiting.status, ..saved })?;
            self.note_turn(&waiting.note).await?;
        }
        if let (Some(key), Status::AwaitingApproval) = (self.retry_key()?, waiting.status) {
            journal.write(Write::put(RETRIES, key, &journal.task())?);
        }
        journal.flush().await?;
        Task::of(journal.task(), &journal.entries())
    }

    /// What a retry of this task would share with it. The operator's repeats are meant, unless
    /// they carry an idempotency key.
    fn retry_key(&self) -> Result<Option<Digest>> {
        let Scope { caller, actor, network, read_only, .. } = &self.scope;
        let words = match caller {
            // Going on with a twin could send it.
            _ if self.scope.dry_run => return Ok(None),
            Caller::Client { words } => words,
            Caller::Operator { words } if words.contains(" idempotency_key=") => words,
            Caller::Operator { .. } => return Ok(None),
        };
        let is_client = matches!(caller, Caller::Client { .. });
        let project = self.scope.workspace.files.root().display().to_string();
        Ok(Some(Digest::of_json(&(actor, is_client, network, read_only, project, words))?))
    }

    /// The task that the same caller parked with the same words, until that caller has seen its end.
    /// It is first taken as far as it now goes, since the signer may have been unlocked meanwhile.
    pub(super) async fn parked_twin(&self) -> Result<Option<Task>> {
        let Some(key) = self.retry_key()? else { return Ok(None) };
        let Some(document) = self.runtime.store().get(RETRIES, &key.to_string()).await? else {
            return Ok(None);
        };
        let task = self.runtime.task(document.read::<TaskId>()?).await?;
        let is_live = task.status == Status::Running
            || task
                .approval
                .as_ref()
                .is_some_and(|it| it.state.is_open() && Timestamp::now() < it.expires);
        let is_awaited = match task.receipt {
            Some(_) => !task.transactions.is_empty() && self.runtime.awaits_retry(task.id).await?,
            None => is_live,
        };
        if !is_awaited || self.has_newer_file(&task) {
            return Ok(None);
        }
        let (observer, cancel) = (self.scope.observer.clone(), self.cancel.clone());
        let options = Options { observer, cancel, ..Options::default() };
        match Box::pin(self.runtime.go_on(task.id, options, IfBusy::Fail)).await {
            Err(problem) if is_busy(&problem) => Ok(Some(task)),
            resumed => resumed.map(Some),
        }
    }

    /// Whether a file that `task` named was saved since, so that the same words may mean more.
    fn has_newer_file(&self, task: &Task) -> bool {
        let root = self.scope.workspace.files.root();
        let saved = |path: &str| {
            let time =
                root.join(path).metadata().ok().filter(|it| it.is_file())?.modified().ok()?;
            i64::try_from(time.duration_since(std::time::UNIX_EPOCH).ok()?.as_millis()).ok()
        };
        let since = task.created.millis()..=Timestamp::now().millis();
        let arguments = task.calls.iter().filter_map(|call| call.arguments.as_object()).flatten();
        arguments.filter_map(|(_, value)| saved(value.as_str()?)).any(|it| since.contains(&it))
    }

    pub(super) fn written(&self, results: &[ToolResult]) -> Result<Written> {
        let journal = &self.scope.journal;
        let (decisions, sends) =
            (journal.records::<Decision>()?, journal.records::<Transactions>()?);
        let tool = |result: &ToolResult| {
            let name = &decisions.iter().find(|it| it.call == result.call)?.tool;
            let call = Call { tool: name.clone(), arguments: Default::default() };
            (!self.runtime.gate().is_read(&call)).then_some(name)
        };
        let wants_dry_run = self.wants_dry_run();
        let counts = |result: &ToolResult| wants_dry_run || !is_dry_run(&result.output);
        // A model may correct a call that was refused. Nothing makes up for one that was sent.
        let stands = |failed: &&ToolResult| {
            let redone = |later: &ToolResult| {
                later.call > failed.call
                    && later.error.is_none()
                    && tool(later) == tool(failed)
                    && counts(later)
            };
            sends.iter().any(|it| it.call == failed.call) || !results.iter().any(redone)
        };
        let failed = results.iter().filter(|it| it.error.is_some() && tool(it).is_some());
        let failure = failed.filter(stands).find_map(|result| result.error.clone());

        let used = journal.records::<ApprovalUsed>()?;
        let mut requests = journal.records::<ApprovalRequested>()?;
        // The approver of an inconclusive request was told that its effects cannot be measured.
        let was_foretold =
            |id| requests.iter().any(|it| it.request.id == id && it.request.is_inconclusive());
        let is_unproven = (journal.records::<Comparison>()?.iter())
            .any(|it| it.verdict == Check::Unverifiable && !was_foretold(it.id));
        requests.retain(|asked| used.iter().any(|it| it.id == asked.request.id));
        let bound = || requests.iter().filter_map(|it| Some((it.request.network()?, &it.request)));
        let labels = [
            ("rehearsal", bound().any(|(network, _)| network.is_sandbox())),
            (EXPORTED, bound().any(|(_, it)| it.is_export())),
            (NOT_PROVEN, is_unproven),
            ("dry run", results.iter().any(|it| is_dry_run(&it.output))),
        ];
        let labels =
            labels.into_iter().filter(|(_, holds)| *holds).map(|(label, _)| label.to_owned());
        let memos = bound().filter_map(|(_, it)| it.arguments.get("memo")?.as_str());
        let labels = labels.chain(memos.map(|memo| format!("memo {:?}", one_line(memo))));
        let chain_writes =
            results.iter().filter(|it| tool(it).is_some_and(|it| self.is_chain_write(it)));
        let (tried, done): (Vec<_>, Vec<_>) = chain_writes.partition(|it| it.error.is_some());
        let done: Vec<_> = done.into_iter().cloned().collect();
        Ok(Written {
            sent: !sends.is_empty(),
            was_tried: !tried.is_empty(),
            is_carried_out: done.iter().any(counts),
            account: agent::summarize(&done),
            failure,
            labels: labels.collect(),
        })
    }

    fn wants_dry_run(&self) -> bool {
        let objective = self.intent.objective.to_lowercase();
        self.scope.dry_run || DRY_RUN_PHRASES.iter().any(|it| objective.contains(it))
    }

    pub(super) fn is_chain_write(&self, tool: &str) -> bool {
        self.runtime.gate().catalog().tool(tool).is_ok_and(|it| it.is_chain_write())
    }
}

impl Written {
    /// A model's answer as it may stand. One that speaks of a transaction that failed is not kept.
    /// Any other is followed by what the records say was sent, or by the word that nothing was, if
    /// it `may_mislead` about that.
    pub(super) fn correct(&self, answer: String, may_mislead: bool) -> String {
        let account = Some(self.account.as_str()).filter(|it| !it.is_empty());
        let mut parts = match &self.failure {
            Some(failure) if self.sent => vec![format!("Not done: {failure:#}")],
            Some(failure) if !answer.contains(&failure.message) => {
                vec![answer, format!("Whatever is said above, this was not done: {failure}")]
            }
            _ => vec![answer],
        };
        let nothing = !self.sent && (may_mislead || self.was_tried);
        let told = account.or(nothing.then_some("Nothing was sent."));
        parts.extend(told.map(|told| format!("From the task's records: {told}")));
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n")
    }
}

/// The error of a task that was denied something, or stopped, after it had sent a transaction. It
/// is a failure, since a script would take the other two to mean that nothing was paid.
pub(super) fn after_sending(denial: Option<Problem>) -> Problem {
    let cause = denial.map_or_else(|| "it was cancelled".to_owned(), |it| it.message);
    Problem::failed(
        "stopped-after-sending",
        format!("the task sent a transaction and then stopped: {cause}"),
        "Do not simply run it again. Its transactions show what was paid.",
    )
}

/// The error of a task that has sent a transaction may not say "bad input" either.
pub(super) fn as_failure(mut problem: Problem) -> Problem {
    if problem.kind == ProblemKind::Input {
        problem.kind = ProblemKind::Failed;
    }
    problem
}
