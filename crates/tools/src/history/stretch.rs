//! A range of the past, given in blocks or in time.

use std::{fmt, ops::RangeInclusive, str::FromStr};

use avalanche_ai_chain::Evm;
use avalanche_ai_types::{Period, Problem, Result, Timestamp, serde_as_text};
use futures::future::try_join;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Span;
use crate::basic::BlockNumber;

/// A time, or how long ago it was.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment(pub(crate) Timestamp);

impl FromStr for Moment {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let ago = text.trim().trim_end_matches(" ago").parse::<Period>();
        ago.map(|ago| Timestamp::now().minus(ago)).or_else(|_| text.parse()).map(Self)
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

serde_as_text!(Moment);

/// The range arguments. Add them to a tool's with `#[serde(flatten)]`.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct Stretch {
    /// The first block.
    from_block: Option<BlockNumber>,
    /// The last block. Default: the latest.
    to_block: Option<BlockNumber>,
    /// In place of from_block: a UTC time such as 2026-03-01, or how long ago, such as 7d.
    since: Option<Moment>,
    /// In place of to_block: a time, which is itself left out.
    until: Option<Moment>,
    /// In place of from_block: how many blocks, counting back from the last.
    last_blocks: Option<u64>,
}

impl Stretch {
    /// The blocks, which are none if no block was made in the time given. With no start given, the
    /// range is the `default` time before its last block, or else the whole chain.
    pub(crate) async fn blocks(
        self,
        evm: &Evm,
        default: Option<Period>,
    ) -> Result<RangeInclusive<u64>> {
        self.check()?;
        let last = async {
            match self.until {
                Some(Moment(until)) => Ok(before(evm, until).await?),
                None => self
                    .to_block
                    .unwrap_or_default()
                    .view(evm)
                    .await?
                    .pin()
                    .await
                    .map(Some)
                    .map_err(Problem::from),
            }
        };
        let first = async {
            match (self.from_block, self.since) {
                (Some(block), _) => Ok(Some(block.view(evm).await?.pin().await?)),
                (_, Some(Moment(since))) => first_from(evm, since).await.map(Some),
                _ => Ok(None),
            }
        };
        let (first, Some(last)) = try_join(first, last).await? else {
            return Ok(RangeInclusive::new(1, 0));
        };
        let first = match (first, self.last_blocks, default) {
            (Some(first), ..) if first > last && self.since.is_none() => {
                return Err(reversed(format!("block {first}"), format!("block {last}")));
            }
            (Some(first), ..) => first,
            (_, Some(count), _) => (last + 1).saturating_sub(count),
            (.., Some(period)) => {
                first_from(evm, evm.at(last).header().await?.time().minus(period)).await?
            }
            _ => 0,
        };
        Ok(first..=last)
    }

    /// As [`Self::blocks`], for a scan whose findings are put together with the latest state.
    pub(crate) async fn span(self, evm: &Evm, default: Option<Period>) -> Result<Span> {
        let is_open =
            self.until.is_none() && self.to_block.unwrap_or_default() == BlockNumber::default();
        Ok(Span { blocks: self.blocks(evm, default).await?, is_open })
    }

    fn check(self) -> Result<()> {
        let starts = [self.from_block.is_some(), self.since.is_some(), self.last_blocks.is_some()];
        if starts.into_iter().filter(|given| *given).count() > 1
            || (self.to_block.is_some() && self.until.is_some())
        {
            let hint =
                "Give one of from_block, since and last_blocks, and one of to_block and until.";
            return Err(Problem::input("bad-range", "one end of the range is given twice", hint));
        }
        match (self.since, self.until) {
            (Some(Moment(since)), Some(Moment(until))) if since > until => {
                Err(reversed(format!("{since:#}"), format!("{until:#}")))
            }
            _ => Ok(()),
        }
    }
}

async fn before(evm: &Evm, time: Timestamp) -> Result<Option<u64>> {
    if time == Timestamp::default() {
        return Ok(None);
    }
    Ok(evm.block_at(Timestamp::from_millis(time.millis() - 1)).await?)
}

async fn first_from(evm: &Evm, time: Timestamp) -> Result<u64> {
    Ok(before(evm, time).await?.map_or(0, |block| block + 1))
}

fn reversed(start: String, end: String) -> Problem {
    let message = format!("the range is reversed: it starts at {start} and ends at {end}");
    Problem::input("reversed-range", message, "Swap its ends.")
}
