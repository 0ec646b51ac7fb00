//! Proofs, in time logarithmic in the ledger's size.

use std::collections::{BTreeMap, BTreeSet};

use avalanche_ai_evidence::{
    Bundle, Entry, bad_record,
    record::{Receipt, Record},
    tree::{Claim, Head},
};
use avalanche_ai_types::{Digest, Problem, Result, TaskId};

use super::{Ledger, rewritten, truncated};

impl Ledger {
    /// The records of `task`, each proven to be in the tree, and all that a receipt cites.
    ///
    /// There are none for a task that the ledger does not know.
    pub async fn checked_task(&self, task: TaskId) -> Result<Vec<Entry>> {
        let entries = self.store.task_entries(task).await?;
        self.prove_task(&entries).await?;
        Ok(entries)
    }

    /// The latest receipt of `task` and the records that it cites, under a fresh checkpoint.
    pub async fn bundle(&self, task: TaskId) -> Result<Bundle> {
        let mut entries = self.store.task_entries(task).await?;
        let Some(receipt) = entries.iter().rposition(|it| it.header.kind == Receipt::KIND) else {
            return Err(no_receipt(task, entries.is_empty()));
        };
        entries.truncate(receipt + 1);
        let (head, proofs) = self.prove_task(&entries).await?;
        Ok(Bundle::new(&self.publish(head).await?, entries.into_iter().zip(proofs)))
    }

    /// Checks that the tree still starts with `old`, as a checkpoint or an anchor recorded it.
    ///
    /// This reads a few stored hashes. [`verify`](Self::verify) ties them to all the records.
    pub async fn check_extends(&self, old: Head) -> Result<()> {
        self.check_grew(self.head().await?, old).await
    }

    pub(super) async fn check_grew(&self, head: Head, old: Head) -> Result<()> {
        if head.size < old.size {
            return Err(truncated(head.size, old.size));
        }
        let proof = self.prove(head, &[Claim::Extends(old.size)]).await?.concat();
        if head.extends(&old, &proof) { Ok(()) } else { Err(rewritten(old.size)) }
    }

    pub(super) async fn prove_task(&self, entries: &[Entry]) -> Result<(Head, Vec<Vec<Digest>>)> {
        let head = self.head().await?;
        let claims: Vec<_> = entries.iter().map(|it| Claim::Includes(it.header.index)).collect();
        let proofs = self.prove(head, &claims).await?;

        let mut earlier = Vec::new();
        for (entry, proof) in entries.iter().zip(&proofs) {
            let index = entry.header.index;
            entry.check()?;
            if !head.includes(index, entry.hash(), proof) {
                let fault = "it, or a tree hash beside it, is not what was signed";
                return Err(bad_record(index, fault));
            }
            let cited = entry.body::<Receipt>()?.map(|it| it.evidence).unwrap_or_default();
            if let Some(&lost) = cited.iter().find(|it| earlier.binary_search(*it).is_err()) {
                return Err(bad_record(lost, "its task's receipt cites it, and it is missing"));
            }
            earlier.push(index);
        }
        Ok((head, proofs))
    }

    async fn prove(&self, head: Head, claims: &[Claim]) -> Result<Vec<Vec<Digest>>> {
        let needed: BTreeSet<u64> = claims.iter().flat_map(|it| it.records(head.size)).collect();
        let hashes = self.store.completed(needed.iter().copied().collect()).await?;
        let completed: BTreeMap<_, _> = needed.into_iter().zip(hashes).collect();
        claims.iter().map(|claim| claim.prove(head.size, &completed)).collect()
    }
}

fn no_receipt(task: TaskId, unknown: bool) -> Problem {
    if unknown {
        let hint = "`avalanche-ai receipts list` shows the ids.";
        Problem::input("unknown-task", format!("the ledger has no {task}"), hint)
    } else {
        let hint = "A task gets its receipt when it ends. Resume it, or cancel it.";
        Problem::input("no-receipt", format!("{task} has not ended"), hint)
    }
}
