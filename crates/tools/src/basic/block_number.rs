//! The `block` argument.

use std::{fmt, str::FromStr};

use avalanche_ai_chain::Evm;
use avalanche_ai_types::{IdKind, Problem, Result, serde_as_text, text::quoted};

/// A block's number, in decimal or hex, or `latest`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BlockNumber(Option<u64>);

impl BlockNumber {
    /// `evm`, reading at this block. Fails with `block-not-found` past the head.
    pub(crate) async fn view(self, evm: &Evm) -> Result<Evm> {
        let head = evm.head().await?.number;
        match self.0 {
            None => Ok(evm.clone()),
            Some(block) if block <= head => Ok(evm.at(block)),
            Some(block) => Err(Problem::input(
                "block-not-found",
                format!("{} has no block {block}: its latest is {head}", evm.network().name()),
                "Check the number and the network.",
            )),
        }
    }
}

impl FromStr for BlockNumber {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.eq_ignore_ascii_case("latest") {
            return Ok(Self(None));
        }
        let number = text
            .strip_prefix("0x")
            .map_or_else(|| text.parse(), |hex| u64::from_str_radix(hex, 16));
        number.map(|number| Self(Some(number))).map_err(|_| {
            let message = format!("{} is not a block number", quoted(text));
            let hint = "Give digits with no separators, or `latest`.";
            IdKind::Number.explain(
                "a block number",
                text,
                Problem::input("bad-block", message, hint),
            )
        })
    }
}

impl fmt::Display for BlockNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(number) => number.fmt(f),
            None => f.write_str("latest"),
        }
    }
}

serde_as_text!(BlockNumber);
