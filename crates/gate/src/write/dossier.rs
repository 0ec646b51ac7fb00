//! The records of a request that the signer's journal keeps with its signatures, and how a database
//! that has lost them gets them back.

use avalanche_ai_evidence::{
    Draft,
    record::{
        ApprovalGiven, ApprovalRequested, ApprovalState, Case, Decision, Intent, StandingGranted,
        Status, TaskState, Waiting,
    },
};
use avalanche_ai_policy::Approvable;
use avalanche_ai_signer_client::journal::Signing;
use avalanche_ai_store::{Batch, Write};
use avalanche_ai_types::{Digest, Problem, Result, TaskId};
use serde::{Deserialize, Serialize};

use super::{
    Standing,
    call::resume_hint,
    execute::consequences,
    filed::Filed,
    propose::Memo,
    realm::{Realm, bound_network},
    spending,
};
use crate::{Gate, Journal};

/// The `state` of a task of which only the payments came back, and not what it was working on.
pub const RECOVERED_STATE: Digest = Digest([0; 32]);

/// A stored format.
#[derive(Serialize, Deserialize)]
pub(super) struct Dossier {
    intent: Option<Intent>,
    decision: Option<Decision>,
    asked: ApprovalRequested,
    given: Vec<ApprovalGiven>,
    standing: Option<StandingGranted>,
}

/// What became of one signing in the journal.
pub(super) enum Recovery {
    /// The database had it.
    Known,
    /// The database has it now, in this task.
    PutBack(TaskId),
    /// The journal says too little to put it back, as when release 0.1.0 wrote the line.
    Unexplained,
}

impl Dossier {
    /// The text that the signer keeps for `case`, whose task has `journal`.
    pub(super) fn text(
        journal: &Journal,
        case: &Case,
        standing: Option<&Standing>,
    ) -> Result<String> {
        let decisions = journal.records::<Decision>()?;
        let dossier = Self {
            intent: journal.records::<Intent>()?.pop(),
            decision: decisions.into_iter().rfind(|it| it.call == case.asked.call),
            asked: case.asked.clone(),
            given: case.given.clone(),
            standing: standing.map(|it| it.granted.clone()),
        };
        serde_json::to_string(&dossier).map_err(Problem::internal)
    }

    fn of(signing: &Signing) -> Result<Option<Self>> {
        let Some(text) = &signing.dossier else { return Ok(None) };
        let dossier = serde_json::from_str::<Self>(text).ok();
        match dossier.filter(|it| it.asked.request.fingerprint() == Ok(signing.fingerprint)) {
            Some(dossier) => Ok(Some(dossier)),
            None => Err(Problem::denied(
                "signer-tampered",
                format!("the signer's journal does not hold {} as it was signed", signing.request),
                "Find out what changed it. `avalanche-ai signer enrol --reset` then starts afresh.",
            )),
        }
    }
}

impl Gate {
    /// Commits what the process that asked for `signing` committed, or would have. The caller holds
    /// the account, and `journal` is that of the task which it works on.
    pub(super) async fn recover_signing(
        &self,
        signing: Signing,
        is_revoked: bool,
        journal: Option<&Journal>,
    ) -> Result<Recovery> {
        let (filed, dossier) = (self.find_filed(signing.request).await?, Dossier::of(&signing)?);
        let filed = match (filed, &dossier) {
            (Some(filed), _) if !filed.case.state.is_open() => return Ok(Recovery::Known),
            (Some(filed), _) => filed,
            (None, Some(dossier)) => self.refile(dossier).await?,
            (None, None) => return Ok(Recovery::Unexplained),
        };
        let (request, case) = (filed.request(), &filed.case);
        let Some(first) = signing.signatures.first().map(|it| it.hash) else {
            return Ok(Recovery::Known);
        };
        if signing.signatures.len() != request.transactions.len() {
            return Ok(Recovery::Unexplained);
        }
        let realm = Realm::of(bound_network(request)?);
        let (given, granted) = dossier.map(|it| (it.given, it.standing)).unwrap_or_default();
        let mut standing = None;
        if let Some((id, charges)) = signing.charged {
            let anew = granted.map(|granted| Standing::new(granted, realm.clone()));
            standing = self.standing(id).await?.or(anew);
            standing.iter_mut().for_each(|it| it.charges.extend_from_slice(&charges));
        }

        let mut batch = Batch::default();
        for given in given.iter().filter(|it| !case.given.contains(it)) {
            batch.records.push(Draft::new(request.task, given)?);
        }
        batch.extend(filed.using(standing.as_ref().map(|it| it.granted.clone()))?);
        batch.writes.extend(standing.as_ref().map(Standing::write).transpose()?);
        // Once the approval has ended, its transactions are followed and no longer sent.
        let may_send = !is_revoked && self.now() < request.expires;
        let mut raw = signing.raw.into_iter().filter(|_| may_send);
        let signed = signing.signatures.into_iter().map(|it| (it, raw.next())).collect();
        // They expect documents as the lost database had them, which this one may never have had.
        let memo = Memo::of(&case.asked)?;
        let Batch { records, writes } =
            consequences(&case.asked, &memo, Some(signed), signing.time)?;
        batch
            .extend(Batch { records, writes: writes.into_iter().map(Write::regardless).collect() });
        let is_replacement = memo.replaces.is_some();
        batch.extend(spending::charge_at(
            &realm,
            request,
            is_replacement,
            signing.time,
            self.now(),
        )?);
        let note = format!(
            "Signed at {:#}, as {first}: {}. The database had no record of that, and the signer's journal did. Do not ask for it again. {}",
            signing.time,
            request.title,
            resume_hint(request),
        );
        let waiting = Waiting { call: case.asked.call, status: Status::Running, note };
        batch.records.push(Draft::new(request.task, &waiting)?);

        match journal.filter(|it| it.task() == request.task) {
            Some(journal) => journal.commit(batch).await?,
            None => drop(self.store().commit(batch).await?),
        }
        Ok(Recovery::PutBack(request.task))
    }

    /// Files a request that was made after the backup, with its task if that is missing too.
    async fn refile(&self, dossier: &Dossier) -> Result<Filed> {
        let (asked, task) = (&dossier.asked, dossier.asked.request.task);
        let (entries, mut batch) = (self.store().task_entries(task).await?, Batch::default());
        if let (Some(intent), true) = (&dossier.intent, entries.is_empty()) {
            let state = TaskState { status: Status::Running, state: RECOVERED_STATE };
            let drafts = [Draft::new(task, intent)?, Draft::new(task, &state)?];
            batch.records.extend(drafts.map(|it| it.at(self.now())));
        }
        for earlier in Case::all(&entries)? {
            if earlier.state.is_open() && earlier.asked.call == asked.call {
                let reason = format!("{} took its place", asked.request.id);
                let earlier = self.filed(earlier.asked.request.id).await?;
                batch.extend(earlier.closing(ApprovalState::Superseded, &reason)?);
            }
        }
        batch.records.extend(dossier.decision.as_ref().map(|it| Draft::new(task, it)).transpose()?);
        batch.extend(Filed::opening(asked)?);
        self.store().commit(batch).await?;
        self.filed(asked.request.id).await
    }
}
