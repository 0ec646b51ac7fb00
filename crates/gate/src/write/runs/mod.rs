//! Runs: telling the retry of a payment from the next one like it.
//!
//! A run is one payment, or one file of payments, from its first signature until somebody has been
//! told that all of it is paid. A call that comes while a run is unfinished may be its retry, and
//! must then not pay again. It may also be next month's payroll, and must then pay in full. Where
//! the two cannot be told apart, a person decides.

mod file;
mod parts;
mod revision;
mod tally;
mod version1;

use std::{collections::BTreeSet, path::PathBuf};

use avalanche_ai_policy::{ApprovalRequest, Warning};
use avalanche_ai_store::{Query, Write};
use avalanche_ai_types::{Address, ApprovalId, Digest, Period, Result, Timestamp};
use serde::{Deserialize, Serialize};

use self::tally::{Row, payees_of};
use super::{
    outbox::Parcel,
    realm::Realm,
    repeats::repeat_warning,
    tool::{Cells, DoneStep, Step},
};
use crate::{Context, Gate};

const RUNS: &str = "runs";
/// As many runs as a file can have rows.
const MAX_RUNS: usize = 1000;
/// How soon after a run the same call is taken for its retry. It is well under an hour, so that a
/// payment that is made every hour is never taken for one.
const RETRY_WINDOW: Period = Period::from_seconds(30 * 60);

/// A run as it is stored, under its latest approval.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Run {
    subject: Subject,
    /// The approvals under which it has sent something before its latest.
    earlier: Vec<ApprovalId>,
    latest: ApprovalId,
    /// When its latest approval was asked for, and when it was used.
    asked: Timestamp,
    signed: Timestamp,
    /// When it was reported as paid, or a later approval took it over.
    ended: Option<Timestamp>,
    /// The line in its file of each transaction of its latest approval.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    lines: Vec<usize>,
}

/// What a run pays.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Subject {
    /// The calls, or the arguments, that have this key.
    Calls(String),
    File(File),
}

/// A file of payments as it was read.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct File {
    realm: Realm,
    from: Address,
    path: PathBuf,
    /// None for a run of format version 1, which did not keep it.
    digest: Option<Digest>,
    /// The digest of the choice of rows, if only some were to be paid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    filter: Option<Digest>,
    #[serde(default)]
    cells: Cells,
}

/// A request's part in its run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Instalment {
    subject: Subject,
    /// The latest approval that had paid this subject when the request was made.
    seen: Option<ApprovalId>,
    /// Whether the caller said that it is a payment of its own, whatever else is like it.
    on_purpose: bool,
    /// The run that it finishes.
    continues: Option<Run>,
    /// The approvals under which other parts of its file were paid, if it leaves their rows out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    follows: Vec<ApprovalId>,
    /// The steps that those have paid, each with its place in the proposal.
    pub(super) paid: Vec<(usize, DoneStep)>,
    /// What is known of each step that those may have paid.
    pub(super) unknown: Vec<String>,
    /// The places of all those steps.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    left_out: BTreeSet<usize>,
}

/// What a caller has said of whether a call is a payment of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Unsaid,
    /// It has an idempotency key that no call has used.
    NewKey,
    /// `again=true`.
    Again,
}

/// How a proposal relates to the runs before it.
pub(super) enum Course {
    /// It is a retry of the call that was made under this approval, and shares its result.
    Join(ApprovalId),
    /// It finishes a run that is still being mined under this approval.
    Wait(ApprovalId),
    Send(Box<Remainder>),
}

/// The steps of a proposal that are to be sent.
pub(super) struct Remainder {
    pub(super) steps: Vec<Step>,
    pub(super) instalment: Option<Instalment>,
    pub(super) warning: Option<Warning>,
    /// Whether a person must decide, even where a standing approval would cover it.
    pub(super) by_hand: bool,
}

impl Remainder {
    /// Every step, as part of no run.
    pub(super) fn whole(steps: Vec<Step>) -> Self {
        Self { steps, instalment: None, warning: None, by_hand: false }
    }
}

impl Subject {
    fn file(&self) -> Option<&File> {
        match self {
            Self::File(file) => Some(file),
            Self::Calls(_) => None,
        }
    }

    /// What the runs of one subject are found by. A file is the same one whatever it holds.
    fn tag(&self) -> Result<String> {
        match self {
            Self::Calls(key) => Ok(key.clone()),
            Self::File(file) => file.realm.digest_key(&(file.from, &file.path)),
        }
    }
}

impl Run {
    fn write(&self) -> Result<Write> {
        let unfinished = match &self.subject {
            Subject::File(file) if self.ended.is_none() => Some(file.realm.key(file.from)),
            _ => None,
        };
        let approvals = self.approvals().into_iter().map(|it| it.to_string());
        let write = Write::put(RUNS, self.latest, self)?.tags([self.subject.tag()?]);
        Ok(write.tags(unfinished).tags(approvals))
    }

    fn ending(self, time: Timestamp) -> Result<Write> {
        Self { ended: self.ended.or(Some(time)), ..self }.write()
    }

    fn approvals(&self) -> Vec<ApprovalId> {
        self.earlier.iter().copied().chain([self.latest]).collect()
    }

    /// Whether nobody had been told of its end when a task began at `start`.
    fn was_unfinished_at(&self, start: Timestamp) -> bool {
        self.ended.is_none_or(|ended| ended >= start)
    }

    /// Whether a task that began at `start` came right after it was asked for, or was sent.
    fn is_fresh_at(&self, start: Timestamp) -> bool {
        let is_within = |from: Timestamp, to: Timestamp| from <= start && start <= to;
        is_within(self.asked.minus(RETRY_WINDOW), self.asked.plus(RETRY_WINDOW))
            || is_within(self.signed, self.signed.plus(RETRY_WINDOW))
    }
}

impl Instalment {
    fn first(subject: Subject, newest: Option<&Run>, purpose: Purpose) -> Self {
        Self {
            subject,
            seen: newest.map(|run| run.latest),
            on_purpose: purpose != Purpose::Unsaid,
            continues: None,
            follows: Vec::new(),
            paid: Vec::new(),
            unknown: Vec::new(),
            left_out: BTreeSet::new(),
        }
    }

    pub(super) fn pays_file(&self) -> bool {
        self.subject.file().is_some()
    }

    /// Whether it leaves out what earlier runs have paid.
    pub(super) fn is_continuation(&self) -> bool {
        self.continues.is_some() || !self.follows.is_empty()
    }

    /// Notes the steps that are paid or may be, and gives the others. None while one is in flight.
    fn leave_out(&mut self, steps: Vec<Step>, rows: Vec<Row>) -> Option<Vec<Step>> {
        let mut unpaid = Vec::new();
        for (place, (step, row)) in steps.into_iter().zip(rows).enumerate() {
            self.left_out.extend((row != Row::Unpaid).then_some(place));
            match row {
                Row::InFlight => return None,
                Row::Unpaid => unpaid.push(step),
                Row::Unknown(fate) => self.unknown.push(fate),
                Row::Paid(hash) => {
                    let done = DoneStep { label: step.label, hash, contract: None, earlier: true };
                    self.paid.push((place, done));
                }
            }
        }
        Some(unpaid)
    }

    /// The write that ends the run that it finishes.
    pub(super) fn ending_continued(&self, time: Timestamp) -> Result<Option<Write>> {
        self.continues.clone().map(|run| run.ending(time)).transpose()
    }

    /// The writes that make `request`, which was signed at `time`, the latest approval of its run.
    pub(super) fn claims(&self, request: &ApprovalRequest, time: Timestamp) -> Result<Vec<Write>> {
        let lines = self.subject.file().into_iter().flat_map(|it| &it.cells.lines).enumerate();
        let sent = lines.filter(|(place, _)| !self.left_out.contains(place));
        let run = Run {
            lines: sent.map(|(_, line)| *line).collect(),
            subject: self.subject.clone(),
            earlier: self.continues.as_ref().map_or_else(|| self.follows.clone(), Run::approvals),
            latest: request.id,
            asked: request.created,
            signed: time,
            ended: None,
        };
        Ok(self.ending_continued(time)?.into_iter().chain([run.write()?]).collect())
    }
}

impl Context {
    /// Decides what is to be sent of `steps`, which come from no file and are known by `key`.
    pub(super) async fn course(
        &self,
        key: String,
        steps: Vec<Step>,
        is_batch: bool,
        purpose: Purpose,
    ) -> Result<Course> {
        let subject = Subject::Calls(key);
        let (newest, start) = (self.gate.newest_run(&subject).await?, self.task_start());
        let instalment = Instalment::first(subject, newest.as_ref(), purpose);
        let mut warning = None;
        if let Some(run) = newest.filter(|it| it.was_unfinished_at(start))
            && purpose == Purpose::Unsaid
        {
            let (shipment, is_fresh) =
                (self.gate.look_again(run.latest).await?, run.is_fresh_at(start));
            let mut may_repeat = !shipment.parcels.iter().any(Parcel::is_unpaid);
            if may_repeat && is_fresh {
                return Ok(Course::Join(run.latest));
            }
            if !may_repeat && is_batch {
                let tally = self.gate.tally(&run, None, &steps).await?;
                // An amount that has moved with a balance or a price is not found among the steps.
                may_repeat = tally.lacks_paid;
                if !may_repeat && tally.shared() > 0 {
                    return self.continuing(&run, steps, instalment, !is_fresh).await;
                }
            }
            warning = may_repeat.then(|| repeat_warning(format!(
                "Exactly this was sent at {:#}, and this may be its retry: `avalanche-ai tasks resume {}` shows what came of it. Approving does it again.",
                run.signed, shipment.task
            )));
        }
        let (instalment, by_hand) = (Some(instalment), warning.is_some());
        Ok(Course::Send(Box::new(Remainder { steps, instalment, warning, by_hand })))
    }

    fn task_start(&self) -> Timestamp {
        self.scope.journal.started().unwrap_or_else(|| self.gate.now())
    }

    /// The write that ends the run whose latest approval is `approval`.
    pub(super) async fn ending_run(&self, approval: ApprovalId) -> Result<Option<Write>> {
        let run = self.gate.run(approval).await?.filter(|_| !self.scope.in_background);
        run.map(|run| run.ending(self.gate.now())).transpose()
    }
}

impl Gate {
    /// Ends the run that was paid in the background under `approval`, now that its caller is told.
    pub async fn end_run(&self, approval: ApprovalId) -> Result<()> {
        if let Some(run) = self.run(approval).await? {
            self.store().commit(run.ending(self.now())?.into()).await?;
        }
        Ok(())
    }

    /// Whether another call has sent the same since a request was made, so that the request may
    /// now be a retry. A person who approves a single payment has seen that the other was asked for.
    /// It fails if a later version of the request's file was paid.
    pub(super) async fn is_overtaken(
        &self,
        request: &ApprovalRequest,
        instalment: &Instalment,
        is_unattended: bool,
    ) -> Result<bool> {
        let own = instalment.subject.file();
        if let Some(file) = own {
            self.check_not_stale(request, file).await?;
        }
        if let Some(continued) = &instalment.continues {
            let now = self.run_with(continued.latest).await?;
            return Ok(now.is_none_or(|run| {
                run.latest != continued.latest || run.ended.is_some() != continued.ended.is_some()
            }));
        }
        let newest = self.newest_run(&instalment.subject).await?;
        let rival = newest.filter(|run| Some(run.latest) != instalment.seen);
        let Some(rival) = rival.filter(|_| !instalment.on_purpose) else { return Ok(false) };
        let Some((own, other)) = own.zip(rival.file()) else { return Ok(is_unattended) };
        let sent = self.tally(&rival, None, &[]).await?.payees;
        Ok(own.reads_like(other) || !sent.is_disjoint(&payees_of(request)))
    }

    async fn run(&self, latest: ApprovalId) -> Result<Option<Run>> {
        self.store().get(RUNS, &latest.to_string()).await?.map(|it| it.read()).transpose()
    }

    /// The run that has sent under `approval`, as far as it has got since.
    async fn run_with(&self, approval: ApprovalId) -> Result<Option<Run>> {
        let documents = self.store().list(Query::all(RUNS).tag(approval.to_string())).await?;
        let runs: Vec<Run> = documents.iter().map(|it| it.read()).collect::<Result<_>>()?;
        Ok(runs.into_iter().max_by_key(|run| (run.signed, run.earlier.len())))
    }

    async fn newest_run(&self, subject: &Subject) -> Result<Option<Run>> {
        if let Some(file) = subject.file() {
            return Ok(self.runs_of(file).await?.into_iter().next());
        }
        let query = Query { limit: 1, ..Query::all(RUNS).tag(subject.tag()?) };
        self.store().list(query).await?.pop().map(|it| it.read()).transpose()
    }

    /// The runs of a file's path, the newest first, less those of its other sheets, columns or lines.
    async fn runs_of(&self, file: &File) -> Result<Vec<Run>> {
        let tag = Subject::File(file.clone()).tag()?;
        let query = Query { limit: MAX_RUNS, ..Query::all(RUNS).tag(tag) };
        let documents = self.store().list(query).await?;
        let mut runs: Vec<Run> = documents.iter().map(|it| it.read()).collect::<Result<_>>()?;
        runs.retain(|run| !run.is_apart_from(file));
        Ok(runs)
    }
}
