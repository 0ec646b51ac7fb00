//! The records of a request that the signer's journal keeps with its signatures, and how a database
//! that has lost them gets them back.

use avalanche_ai_approval::Approvable;
use avalanche_ai_books::{Books, ChainKey, Journal, Standing, StoredCase};
use avalanche_ai_evidence::{
    Draft,
    record::{
        ApprovalGiven, ApprovalRequested, ApprovalState, Case, Decision, Intent, StandingGranted,
        Status, TaskState, Waiting,
    },
};
use avalanche_ai_signer_client::journal::Signing;
use avalanche_ai_store::{Batch, Write};
use avalanche_ai_types::{Digest, Problem, Result, TaskId};
use serde::{Deserialize, Serialize};

use crate::evm::{memo::Memo, used::record_use};

/// The `state` of a task of which only the payments came back, and not what it was working on.
pub const RECOVERED_STATE: Digest = Digest([0; 32]);

/// What the ledger had of a request when it was signed. A stored format.
#[derive(Serialize, Deserialize)]
pub(crate) struct RecoveryRecord {
    intent: Option<Intent>,
    decision: Option<Decision>,
    asked: ApprovalRequested,
    given: Vec<ApprovalGiven>,
    standing: Option<StandingGranted>,
}

/// What became of one signing in the journal.
pub(crate) enum Found {
    /// The database had it.
    Known,
    /// The database has it now, in this task.
    PutBack(TaskId),
    /// The journal says too little to put it back, as when release 0.1.0 wrote the line.
    Unexplained,
}

impl RecoveryRecord {
    /// The text that the signer keeps for `case`, whose task has `journal`.
    pub(crate) fn text(
        journal: &Journal,
        case: &Case,
        standing: Option<&Standing>,
    ) -> Result<String> {
        let decisions = journal.records::<Decision>()?;
        let record = Self {
            intent: journal.records::<Intent>()?.pop(),
            decision: decisions.into_iter().rfind(|it| it.call == case.asked.call),
            asked: case.asked.clone(),
            given: case.given.clone(),
            standing: standing.map(|it| it.granted.clone()),
        };
        serde_json::to_string(&record).map_err(Problem::internal)
    }

    fn of(signing: &Signing) -> Result<Option<Self>> {
        let Some(text) = &signing.recovery else { return Ok(None) };
        let record = serde_json::from_str::<Self>(text).ok();
        match record.filter(|it| it.asked.request.fingerprint() == Ok(signing.fingerprint)) {
            Some(record) => Ok(Some(record)),
            None => Err(Problem::denied(
                "signer-tampered",
                format!("the signer's journal does not hold {} as it was signed", signing.request),
                "Find out what changed it. `avalanche-ai signer enrol --reset` then starts afresh.",
            )),
        }
    }
}

/// Commits what the process that asked for `signing` committed, or would have. The caller holds
/// the account, and `journal` is that of the task which it works on.
pub(crate) async fn put_back(
    books: &Books,
    signing: Signing,
    is_revoked: bool,
    journal: Option<&Journal>,
) -> Result<Found> {
    let (stored, record) =
        (books.approvals.find(signing.request).await?, RecoveryRecord::of(&signing)?);
    let stored = match (stored, &record) {
        (Some(stored), _) if !stored.case.state.is_open() => return Ok(Found::Known),
        (Some(stored), _) => stored,
        (None, Some(record)) => refile(books, record).await?,
        (None, None) => return Ok(Found::Unexplained),
    };
    let (request, case) = (stored.request(), &stored.case);
    let Some(first) = signing.signatures.first().map(|it| it.hash) else {
        return Ok(Found::Known);
    };
    let payload = request.evm().filter(|it| it.transactions.len() == signing.signatures.len());
    let Some(payload) = payload else { return Ok(Found::Unexplained) };
    let chain = ChainKey::of(&payload.network);
    let (given, granted) = record.map(|it| (it.given, it.standing)).unwrap_or_default();
    let mut standing = None;
    if let Some((id, charges)) = signing.charged {
        let anew = granted.map(|granted| Standing::new(granted, chain.clone()));
        standing = books.standing_approvals.get(id).await?.or(anew);
        standing.iter_mut().for_each(|it| it.charges.extend_from_slice(&charges));
    }

    let mut batch = Batch::default();
    for given in given.iter().filter(|it| !case.given.contains(it)) {
        batch.records.push(Draft::new(request.task, given)?);
    }
    batch.extend(stored.using(standing.as_ref().map(|it| it.granted.clone()))?);
    batch.writes.extend(standing.as_ref().map(Standing::write).transpose()?);
    // Once the approval has ended, its transactions are followed and no longer sent.
    let may_send = !is_revoked && books.db.now() < request.expires;
    let mut raw = signing.raw.into_iter().filter(|_| may_send);
    let signed = signing.signatures.into_iter().map(|it| (it, raw.next())).collect();
    let memo = Memo::of(&case.asked)?;
    let Batch { records, writes } =
        record_use(books, &case.asked, payload, &memo, Some(signed), signing.time)?;
    // These writes expect the documents that the lost database had. This one may never have had
    // them, so they are made regardless.
    batch.extend(Batch { records, writes: writes.into_iter().map(Write::regardless).collect() });
    let is_replacement = memo.replaces.is_some();
    batch.extend(books.spending.charge_since(request, is_replacement, signing.time)?);
    let note = format!(
        "Signed at {:#}, as {first}: {}. The database had no record of that, and the signer's journal did. Do not ask for it again. To go on: avalanche-ai tasks resume {}",
        signing.time, request.title, request.task,
    );
    let waiting = Waiting { call: case.asked.call, status: Status::Running, note };
    batch.records.push(Draft::new(request.task, &waiting)?);

    match journal.filter(|it| it.task() == request.task) {
        Some(journal) => journal.commit(batch).await?,
        None => books.db.commit(batch).await?,
    }
    Ok(Found::PutBack(request.task))
}

/// Files a request that was made after the backup, with its task if that is missing too.
async fn refile(books: &Books, record: &RecoveryRecord) -> Result<StoredCase> {
    let (asked, task) = (&record.asked, record.asked.request.task);
    let (entries, mut batch) = (books.db.store().task_entries(task).await?, Batch::default());
    if let (Some(intent), true) = (&record.intent, entries.is_empty()) {
        let state = TaskState { status: Status::Running, state: RECOVERED_STATE };
        batch.records.extend([Draft::new(task, intent)?, Draft::new(task, &state)?]);
    }
    for earlier in Case::all(&entries)? {
        if earlier.state.is_open() && earlier.asked.call == asked.call {
            let reason = format!("{} took its place", asked.request.id);
            let earlier = books.approvals.stored(earlier.asked.request.id).await?;
            batch.extend(earlier.closing(ApprovalState::Superseded, &reason)?);
        }
    }
    batch.records.extend(record.decision.as_ref().map(|it| Draft::new(task, it)).transpose()?);
    batch.extend(StoredCase::opening(asked)?);
    books.db.commit(batch).await?;
    books.approvals.stored(asked.request.id).await
}
