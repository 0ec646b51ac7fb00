//! From a time to a block.

use avalanche_ai_types::Timestamp;
use futures::future::try_join_all;

use super::{Evm, Result};

/// Blocks asked for in one round trip. With 24, six trips search 240 million blocks.
const PROBES: u64 = 24;

impl Evm {
    /// The last block made at or before `time`, or none if the chain is younger.
    ///
    /// An idle chain makes no blocks, so this searches and does not extrapolate.
    pub async fn block_at(&self, time: Timestamp) -> Result<Option<u64>> {
        let head = self.head().await?;
        if head.time() <= time {
            return Ok(Some(head.number));
        }
        // Blocks below `low` are at or before the time, and those from `high` on are after it.
        let (mut low, mut high) = (0, head.number);
        while low < high {
            let count = PROBES.min(high - low);
            let probes = (1..=count).map(|nth| low + (high - low) * nth / (count + 1));
            let reads: Vec<_> = probes.map(|number| self.made_at(number)).collect();
            for (number, made) in try_join_all(reads).await? {
                if made > time {
                    high = number;
                    break;
                }
                low = number + 1;
            }
        }
        Ok(low.checked_sub(1))
    }

    async fn made_at(&self, number: u64) -> Result<(u64, Timestamp)> {
        Ok((number, self.at(number).header().await?.time()))
    }
}
