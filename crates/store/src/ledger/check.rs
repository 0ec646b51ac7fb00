//! Checking the stored records against their hashes, their links and the checkpoint.

use std::sync::atomic::Ordering::Relaxed;

use avalanche_ai_evidence::{
    bad_record,
    tree::{Head, Tip},
};
use avalanche_ai_types::Result;

use super::{Ledger, rewritten, truncated};
use crate::Row;

impl Ledger {
    /// The tree as it is now, after checking the records that this process has not seen yet.
    pub async fn head(&self) -> Result<Head> {
        self.advance(&mut *self.checked.lock().await).await
    }

    /// Checks every record, in constant memory. An error names the first bad one.
    ///
    /// `progress` is told how many have been checked, and of how many.
    pub async fn verify(&self, progress: &mut (dyn FnMut(u64, u64) + Send)) -> Result<Head> {
        // Read before the size, which can then only have grown past it.
        let signed = self.stored_checkpoint().await?.map(|checkpoint| checkpoint.head());
        let size = self.store.size().await?;
        let mut tip = Tip::default();
        self.walk(&mut tip, size, progress).await?;
        if let Some(signed) = signed {
            self.check_grew(tip.head(), signed).await?;
        }
        Ok(tip.head())
    }

    pub(super) async fn advance(&self, checked: &mut Option<Tip>) -> Result<Head> {
        let tip = match checked {
            Some(tip) => tip,
            None => checked.insert(self.signed_tip().await?),
        };
        let size = self.store.size().await?;
        if size < tip.size() {
            return Err(truncated(size, tip.size()));
        }
        self.walk(tip, size, &mut |_, _| ()).await?;
        self.seen.fetch_max(size, Relaxed);
        Ok(tip.head())
    }

    /// The tip at the stored checkpoint, from stored hashes that its root vouches for.
    async fn signed_tip(&self) -> Result<Tip> {
        let Some(checkpoint) = self.stored_checkpoint().await? else { return Ok(Tip::default()) };
        let signed = checkpoint.head();
        let size = self.store.size().await?;
        if size < signed.size {
            return Err(truncated(size, signed.size));
        }
        let completed = self.store.completed(Tip::records(signed.size)).await?;
        let tip = Tip::resume(signed.size, &completed)?;
        if tip.head() != signed {
            return Err(rewritten(signed.size));
        }
        self.signed.fetch_max(signed.size, Relaxed);
        Ok(tip)
    }

    /// Grows `tip` to `size`, checking each record.
    pub(super) async fn walk(
        &self,
        tip: &mut Tip,
        size: u64,
        progress: &mut (dyn FnMut(u64, u64) + Send),
    ) -> Result<()> {
        let mut page = self.page(tip.size(), size).await?;
        while let Some(last) = page.last() {
            // The store reads the next page while this one is hashed.
            let read = self.page(last.entry.header.index + 1, size);
            let check = async {
                page.iter().try_for_each(|row| tip.push_checked(&row.entry, &row.completed))
            };
            let (next, checked) = tokio::join!(read, check);
            checked?;
            progress(tip.size(), size);
            page = next?;
        }
        if tip.size() < size { Err(bad_record(tip.size(), "it is missing")) } else { Ok(()) }
    }

    async fn page(&self, start: u64, end: u64) -> Result<Vec<Row>> {
        if start < end { self.store.rows(start..end).await } else { Ok(Vec::new()) }
    }
}
