//! The upgrade from format version 1, which kept a document for each row of an unfinished batch,
//! and none for the batch.

use std::collections::{BTreeMap, BTreeSet};

use avalanche_ai_approval::ApprovalRequest;
use avalanche_ai_books::ChainKey;
use avalanche_ai_evidence::record::ApprovalRequested;
use avalanche_ai_store::{Batch, Expect, Query, Write};
use avalanche_ai_types::{ApprovalId, Problem, Result};
use serde::{Deserialize, de::IgnoredAny};

use super::{
    collection::Runs,
    run::{File, Instalment, Purpose, Run, Subject},
};
use crate::evm::proposal::{Cells, DoneStep};

const STEPS: &str = "steps";

/// Where a row was last sent. The document is null once its batch was finished.
#[derive(Deserialize)]
struct Sent {
    approval: ApprovalId,
}

/// What a request's memo said of its rows.
#[derive(Deserialize)]
struct Progress {
    keys: Vec<Option<IgnoredAny>>,
    earlier: Vec<(usize, IgnoredAny, DoneStep)>,
}

impl Runs<'_> {
    /// Turns the rows of version 1 into runs, one for each file, and deletes them.
    pub(crate) async fn upgrade_runs(&self) -> Result<()> {
        let (mut approvals, mut writes) = (BTreeSet::new(), Vec::new());
        for document in self.books.db.store().list(Query::all(STEPS)).await? {
            approvals.extend(document.read::<Option<Sent>>()?.map(|it| it.approval));
            let unchanged = Expect::Version(document.version);
            writes.push(Write::delete(STEPS, &document.key).expect(unchanged));
        }
        if writes.is_empty() {
            return Ok(());
        }
        let mut sent = Vec::new();
        for approval in approvals {
            let signed = self.outbox.submission(approval).await?.time;
            sent.push((signed, self.books.approvals.case(approval).await?.asked.request));
        }
        sent.sort_by_key(|(signed, _)| *signed);
        let mut runs = BTreeMap::<String, Run>::new();
        for (signed, request) in sent {
            let subject = self.file_of(&request)?;
            let (tag, latest, asked) = (subject.tag()?, request.id, request.created);
            let earlier = runs.get(&tag).map(Run::approvals).unwrap_or_default();
            runs.insert(
                tag,
                Run { subject, earlier, latest, asked, signed, ended: None, lines: Vec::new() },
            );
        }
        for run in runs.values() {
            writes.push(run.write()?);
        }
        // After a conflict, another process has done the same.
        self.books.db.try_commit(Batch { records: Vec::new(), writes }).await.map(drop)
    }

    /// The part in its run of a batch that version 1 asked for. None for any other request.
    pub(crate) async fn upgraded_instalment(
        &self,
        asked: &ApprovalRequested,
    ) -> Result<Option<Instalment>> {
        let Some(progress) = asked.memo.get("progress") else { return Ok(None) };
        let Progress { keys, earlier } =
            Progress::deserialize(progress).map_err(Problem::internal)?;
        if keys.iter().all(Option::is_none) {
            return Ok(None);
        }
        self.upgrade_runs().await?;
        let mut instalment =
            Instalment::first(self.file_of(&asked.request)?, None, Purpose::Unsaid);
        instalment.paid = earlier.into_iter().map(|(place, _, step)| (place, step)).collect();
        Ok(Some(instalment))
    }

    fn file_of(&self, request: &ApprovalRequest) -> Result<Subject> {
        let typed = request.arguments.get("file").and_then(|it| it.as_str()).unwrap_or_default();
        let path = self.files.anywhere(typed).unwrap_or_else(|_| typed.into());
        let payload =
            request.evm().ok_or_else(|| Problem::internal("a run has no transactions"))?;
        let (chain, from) = (ChainKey::of(&payload.network), payload.sender());
        Ok(Subject::File(File {
            chain,
            from,
            path,
            digest: None,
            filter: None,
            cells: Cells::default(),
        }))
    }
}
