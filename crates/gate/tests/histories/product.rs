//! The product: the real gate on a real store, driven as the runtime drives it. Every use of the
//! gate's API is in this file.

use std::{path::PathBuf, sync::Arc, time::Duration};

use avalanche_ai_approval::{Approvable, Approval, StandingApproval, StandingCap, Window};
use avalanche_ai_chain::Networks;
use avalanche_ai_evidence::record::{
    ApprovalRequested, ApprovalState, ApprovalUsed, Case, Check, Comparison, Intent,
    Status as TaskStatus, ToolResult, Transaction, Transactions, Waiting,
};
use avalanche_ai_gate::{CANCEL, Call, Gate, ManualClock, NameSource, Outcome, SPEED_UP, Scope};
use avalanche_ai_store::{Location, Store};
use avalanche_ai_types::{
    ApprovalId, AssetId, AssetInfo, B256, Problem, Result, Risk, TaskId, Timestamp,
};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    chain::{self, CHAIN_ID, PAYEES, TOKEN},
    commands::{
        Arguments, Command, Form, Grant, Listed, Purpose, Reply, Report, Request, Status, Verb,
    },
    process::{Process, ProcessNode, ProcessStore},
    rig::{Rig, avax, key, name},
    signer::RunningSigner,
    world::{ACCOUNT, EPOCH, World},
};

const NETWORK: &str = "local";

fn networks() -> Networks {
    Networks::simulated(Arc::new(ProcessNode)).unwrap()
}

pub(crate) fn timestamp(since_start: Duration) -> Timestamp {
    Timestamp::from_millis((EPOCH + since_start).as_millis().try_into().unwrap())
}

/// The gate's clock.
#[derive(Clone)]
pub(crate) struct Time(ManualClock);

impl Time {
    pub(crate) fn set(&self, since_start: Duration) {
        self.0.set(timestamp(since_start));
    }
}

/// A home folder with one account.
pub(crate) struct Home {
    pub signer: RunningSigner,
    pub time: Time,
    store: Arc<dyn Store>,
    database: PathBuf,
    backups: usize,
    rig: Rig,
}

impl Home {
    /// Its policy lets at most `daily_cap` whole coins leave in 24 hours.
    pub(crate) async fn new(world: World, daily_cap: u64) -> Self {
        // No history cuts the power, so a folder in memory only saves waiting for the disk.
        let folder = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap();
        let (mut rig, time) = (Rig::within(folder).await, ManualClock::at(timestamp(world.now())));
        rig.clock = time.clock();
        rig.names = PAYEES.map(|(it, at)| name(it, at, NameSource::AddressBook)).into();
        rig.policy = format!(
            "[[rule]]\nid='cap'\nwhy='No.'\nverdict='deny'\nwhen={{above='{daily_cap} AVAX', per='1d'}}"
        );
        let signer = RunningSigner::start(rig.signer(), world);
        rig.add_approver(1);
        let (store, database) = (rig.store.clone(), rig.path("ledger.db"));
        Self { signer, time: Time(time), store, database, backups: 0, rig }
    }

    /// Copies the database, and gives the copy's path.
    pub(crate) async fn back_up(&mut self) -> PathBuf {
        self.backups += 1;
        let backup = self.rig.path(&format!("backup-{}.db", self.backups));
        avalanche_ai_store::back_up(&self.database, &backup).await.unwrap();
        backup
    }

    /// Goes on from a backup. The signer's files stay as they are.
    pub(crate) async fn restore(&mut self, backup: PathBuf) {
        self.store = avalanche_ai_store::open(&Location::Sqlite(backup.clone())).await.unwrap();
        self.database = backup;
    }

    pub(crate) fn session(&mut self, process: Arc<Process>, mining_wait: Duration) -> Session {
        self.rig.store = Arc::new(ProcessStore(process, self.store.clone()));
        self.rig.mining_wait = mining_wait;
        let gate = self.rig.gate_on(networks(), self.rig.catalog());
        let scope = Scope { network: NETWORK.into(), ..self.rig.scope_in(&gate) };
        let folder = self.rig.path("").display().to_string();
        Session { gate, scope, folder }
    }

    /// A task's result if it has one, as `tasks show` gives it, with nothing resumed.
    pub(crate) async fn show(&self, task: TaskId) -> Option<Report> {
        let entries = self.store.task_entries(task).await.unwrap();
        let gate = self.rig.gate_on(networks(), Default::default());
        let journal = gate.journal(task, entries).unwrap();
        let scope = Scope { journal, ..self.rig.scope_in(&gate) };
        let session = Session { gate, scope, folder: self.rig.path("").display().to_string() };
        Some(session.ended().unwrap()).filter(|it| !matches!(it.status, Status::Gone))
    }
}

/// What one process has of a home.
pub(crate) struct Session {
    gate: Gate,
    scope: Scope,
    /// Its name differs from run to run, so it is left out of replies.
    folder: String,
}

impl Session {
    /// A command first catches up with the signer's journal, and a new task sends what the outbox
    /// holds. A request to a server that `is_running` already does neither.
    pub(crate) async fn run(mut self, command: Command, is_running: bool) -> Reply {
        let gate = self.gate.clone();
        let reply = async {
            if let Command::Task(task, purpose, Verb::Start) = &command {
                self.scope.journal = gate.journal(*task, Vec::new())?;
                self.scope.journal.note(&intent(purpose))?;
            }
            if !is_running {
                gate.catch_up(ACCOUNT).await?;
            }
            if !is_running && matches!(command, Command::Task(_, _, Verb::Start)) {
                gate.recover().await?;
            }
            Box::pin(self.carry_out(command)).await
        };
        reply.await.unwrap_or_else(|it| Reply::Error(format!("{}: {}", it.code, it.message)))
    }

    async fn carry_out(&mut self, command: Command) -> Result<Reply> {
        match command {
            Command::Task(task, purpose, verb) => {
                return self.work_on(task, &purpose, verb).await.map(Reply::Task);
            }
            Command::Reconcile(task, hashes) => return self.reconcile(task, &hashes).await,
            Command::ListOutbox => {
                self.gate.recover().await?;
                let outbox = self.gate.outbox().submissions(false, usize::MAX).await?;
                let transactions = outbox.iter().flat_map(|it| it.transactions());
                return Ok(Reply::Outbox(transactions.map(listed).collect()));
            }
            Command::Withdraw(id) => {
                let state = match self.gate.approvals().case(id).await?.state {
                    ApprovalState::Approved => ApprovalState::Revoked,
                    _ => ApprovalState::Denied,
                };
                self.gate.close(id, state, "Not wanted.").await?;
            }
            Command::Grant(grant) => self.grant(grant).await?,
            Command::Revoke(id) => {
                let unknown = || Problem::input("unknown-approval", "there is none", "");
                let standing = self.gate.standing_approvals().get(id).await?.ok_or_else(unknown)?;
                self.gate.standing_approvals().revoke(&self.scope.journal, standing).await?;
            }
        }
        Ok(Reply::Accepted)
    }

    async fn work_on(&mut self, task: TaskId, purpose: &Purpose, verb: Verb) -> Result<Report> {
        if let Verb::Approve(id) = verb {
            // If the request is over, the task says why.
            self.approve(id).await.ok();
        }
        if verb == Verb::Start {
            self.scope.journal.flush().await?;
        } else {
            let entries = self.gate.store().task_entries(task).await?;
            self.scope.journal = self.gate.journal(task, entries)?;
        }
        let waiting = if verb == Verb::Cancel || self.scope.journal.entries().is_empty() {
            self.gate.finish_writes(&self.scope).await?
        } else {
            match self.gate.write(&self.scope, 1, call(purpose)).await? {
                Outcome::Waiting(waiting) => Some(waiting),
                Outcome::Ended(_) => None,
            }
        };
        self.scope.journal.flush().await?;
        let Some(Waiting { status, note, .. }) = waiting else { return self.ended() };
        let asked = self.scope.journal.records::<ApprovalRequested>()?.pop();
        let status = match asked.filter(|_| status == TaskStatus::AwaitingApproval) {
            Some(asked) => {
                Status::Parked(screen(self.gate.approvals().case(asked.request.id).await?))
            }
            None => Status::Running,
        };
        self.report(status, &note)
    }

    async fn approve(&self, id: ApprovalId) -> Result<Case> {
        let request = self.gate.approvals().undecided(id).await?.asked.request;
        let signature = Approval::sign(&key(1), &request)?;
        self.gate.approvals().approve(id, request.fingerprint()?, Some(signature), "operator").await
    }

    async fn grant(&self, Grant { id, cap, expires }: Grant) -> Result<()> {
        let network = self.gate.networks().resolve(NETWORK)?;
        let token = AssetInfo { id: AssetId::Token(TOKEN), ..network.coin() };
        let cap = |asset| StandingCap { asset, amount: avax(cap), window: Window::Total };
        let terms = StandingApproval {
            id,
            created: self.gate.now(),
            expires: timestamp(expires),
            reason: "Payroll".into(),
            account: ACCOUNT,
            chain_id: CHAIN_ID,
            tools: ["transfer".to_owned()].into(),
            recipients: PAYEES[..PAYEES.len() - 1].iter().map(|it| it.1).collect(),
            wrapper: None,
            counts_wrapped: false,
            names: Default::default(),
            caps: vec![cap(network.coin()), cap(token)],
        };
        let signature = Approval::sign(&key(1), &terms)?;
        self.gate
            .standing_approvals()
            .grant(&self.scope.journal, &network, terms, Some(signature))
            .await
            .map(drop)
    }

    async fn reconcile(&self, task: TaskId, hashes: &[B256]) -> Result<Reply> {
        let (gate, journal) = (&self.gate, &self.scope.journal);
        let exports = Gate::exports(task, Case::all(&gate.store().task_entries(task).await?)?)?;
        gate.reconcile(&self.scope, &exports, hashes).await?;
        journal.flush().await?;
        let Some(comparison) = journal.records::<Comparison>()?.pop() else {
            return Ok(Reply::Error(self.ended()?.text));
        };
        Ok(Reply::Reconciled {
            is_verified: comparison.verdict == Check::Verified,
            is_settled: gate.outbox().settlement(&exports[0].request).await?.is_some(),
            text: self.ended()?.text,
        })
    }

    /// The report of a task that waits for nothing.
    fn ended(&self) -> Result<Report> {
        let Some(result) = self.scope.journal.records::<ToolResult>()?.pop() else {
            return self.report(Status::Gone, "");
        };
        if let Some(problem) = result.error {
            return self.report(Status::Failed(problem.code.to_string()), &format!("{problem:#}"));
        }
        let is_export = ["exported", "settled_by"].iter().any(|it| !result.output[it].is_null());
        let status = if is_export { Status::Exported } else { Status::Paid };
        self.report(status, result.output["summary"].as_str().unwrap())
    }

    fn report(&self, status: Status, text: &str) -> Result<Report> {
        let journal = &self.scope.journal;
        let transactions = journal.records::<Transactions>()?.pop();
        Ok(Report {
            status,
            text: text.replace(&self.folder, ""),
            transactions: transactions
                .into_iter()
                .flat_map(|it| it.transactions)
                .map(listed)
                .collect(),
            is_sender: !journal.records::<ApprovalUsed>()?.is_empty(),
        })
    }
}

fn intent(purpose: &Purpose) -> Intent {
    Intent {
        objective: purpose.to_string(),
        action: "call".into(),
        actor: "operator".into(),
        capabilities: Vec::new(),
        constraints: Default::default(),
        expected: Vec::new(),
        risk: Risk::Low,
        network: Some(NETWORK.into()),
        conversation: None,
    }
}

fn call(purpose: &Purpose) -> Call {
    let (tool, arguments) = match purpose {
        Purpose::Pay(arguments) => ("transfer", payment(arguments)),
        Purpose::SpeedUp(hash) => (SPEED_UP, json!({"hash": hash})),
        Purpose::Cancel(hash) => (CANCEL, json!({"hash": hash})),
    };
    Call { tool: tool.into(), arguments }
}

fn payment(Arguments { rows, form, key, again, continues }: &Arguments) -> Value {
    let legs = rows.iter().map(|row| match row.is_token {
        true => json!({"to": TOKEN, "data": row.call().data}),
        false => json!({"to": row.to, "avax": row.amount}),
    });
    let mut arguments = match form {
        Form::Transfer => json!({"batch": rows.len() > 1}),
        Form::File { name, edition } => json!({"file": name, "title": edition.to_string()}),
        Form::Export => json!({"export": true}),
    };
    arguments["legs"] = legs.collect();
    arguments["again"] = json!(again);
    arguments["idempotency_key"] = json!(key);
    arguments["continues"] = json!(continues);
    arguments
}

fn screen(case: Case) -> Request {
    let request = case.asked.request;
    let calls = request.evm().unwrap().transactions.clone().into_iter();
    let calls =
        calls.map(|it| chain::Call { to: it.to.unwrap(), value: it.value.0, data: it.data });
    Request {
        id: request.id,
        calls: calls.collect(),
        warnings: request.warnings.into_iter().map(|it| (it.code, it.message)).collect(),
        is_approved: case.state == ApprovalState::Approved,
    }
}

fn listed(it: Transaction) -> Listed {
    Listed { hash: it.hash, state: it.state.name(), replaced_by: it.replaced_by }
}
