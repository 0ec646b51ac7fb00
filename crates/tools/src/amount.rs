//! How much a write moves: a number, a share of the payer's balance, or dollars.

use std::{fmt, str::FromStr};

use avalanche_ai_gate::{Account, Context, Proposal};
use avalanche_ai_simulate::Fork;
use avalanche_ai_types::{
    Address, AssetId, AssetInfo, Decimal, Problem, Result, U256, Wei, serde_as_text, text::quoted,
};

use crate::{basic::amount_in_words, defi::dollars_in};

/// A share is worked out in millionths of a percent.
const SHARE_PLACES: u8 = 6;
const WHOLE: u64 = 100_000_000;
/// Listed tokens that are paid one for a dollar.
const DOLLAR_COINS: [&str; 2] = ["USDC", "USDT"];
/// How often a proposal is made anew to leave more for its fees.
const MAX_FEE_ROUNDS: usize = 5;
/// How the code of an account that is delegated under EIP-7702 starts. It still pays its own fees.
const DELEGATION: [u8; 3] = [0xef, 0x01, 0x00];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Amount {
    /// In whole units.
    Exact(Decimal),
    /// Of the payer's balance, in parts of [`WHOLE`].
    Share(u64),
    Dollars(Decimal),
}

/// Whose balance a share is taken from.
#[derive(Clone, Copy)]
pub(crate) struct Payer {
    pub(crate) address: Address,
    /// The wei that stay behind for fees.
    reserve: U256,
}

/// An amount in base units, as it is at the call's block.
pub(crate) struct Fixed {
    pub(crate) units: U256,
    /// How it was worked out, unless it was given as a number.
    pub(crate) note: Option<String>,
}

impl FromStr for Amount {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if text.eq_ignore_ascii_case("all") {
            Ok(Self::Share(WHOLE))
        } else if let Some(dollars) = text.strip_prefix('$') {
            dollars.trim().parse().map(Self::Dollars)
        } else if let Some(percent) = text.strip_suffix('%') {
            let parts = percent.trim().parse::<Decimal>()?.to_units(SHARE_PLACES)?.saturating_to();
            (1..=WHOLE).contains(&parts).then_some(Self::Share(parts)).ok_or_else(|| {
                let message = format!("{} is no share of a balance", quoted(text));
                Problem::input("bad-amount", message, "Give more than 0% and at most 100%.")
            })
        } else {
            text.parse().map(Self::Exact)
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exact(amount) => amount.fmt(f),
            Self::Share(WHOLE) => f.write_str("all"),
            Self::Share(parts) => {
                write!(f, "{}%", Decimal::from_units(U256::from(parts), SHARE_PLACES))
            }
            Self::Dollars(dollars) => write!(f, "${dollars}"),
        }
    }
}

serde_as_text!(Amount);

impl Amount {
    pub(crate) fn is_share(self) -> bool {
        matches!(self, Self::Share(_))
    }

    /// Whether the shares among `amounts` add up to more than 100%.
    pub(crate) fn exceed_the_whole(amounts: impl Iterator<Item = Self>) -> bool {
        amounts.map(Self::parts).sum::<u64>() > WHOLE
    }

    fn parts(self) -> u64 {
        if let Self::Share(parts) = self { parts } else { 0 }
    }

    /// Refuses a number that is 0, which needs no look at the chain.
    pub(crate) fn check(self) -> Result<()> {
        match self {
            Self::Exact(it) | Self::Dollars(it) if it.is_zero() => {
                Err(Problem::input("bad-amount", "the amount is 0", "Give an amount above 0."))
            }
            _ => Ok(()),
        }
    }

    /// The base units of `asset`, rounded down. With no `payer`, a share is of my wallet's balance.
    pub(crate) async fn fix(
        self,
        context: &Context,
        asset: &AssetInfo,
        payer: Option<Payer>,
    ) -> Result<Fixed> {
        self.check()?;
        let is_dollar =
            asset.listed && DOLLAR_COINS.iter().any(|it| it.eq_ignore_ascii_case(&asset.symbol));
        let (units, basis) = match self {
            Self::Exact(amount) => {
                return Ok(Fixed { units: amount.to_units(asset.decimals)?, note: None });
            }
            Self::Dollars(dollars) if is_dollar => {
                (dollars.to_units(asset.decimals)?, "one for one, at no exchange rate".to_owned())
            }
            Self::Dollars(dollars) => dollars_in(context, asset, dollars).await?,
            Self::Share(parts) => {
                let mine = || context.address(&Account::mine()).map(Payer::new);
                payer.map_or_else(mine, Ok)?.share(context, asset, parts).await?
            }
        };
        let note = format!("The amount \"{self}\" is {}: {basis}.", amount_in_words(asset, units));
        if units.is_zero() {
            let message = format!("the amount \"{self}\" comes to nothing: {basis}");
            return Err(Problem::input("bad-amount", message, "Check the amount and the sender."));
        }
        Ok(Fixed { units, note: Some(note) })
    }
}

impl Payer {
    fn new(address: Address) -> Self {
        Self { address, reserve: U256::ZERO }
    }

    /// So many `parts` of the balance, and what they are parts of.
    async fn share(
        self,
        context: &Context,
        asset: &AssetInfo,
        parts: u64,
    ) -> Result<(U256, String)> {
        let held = context.evm().asset_balance(asset.id, self.address).await?;
        let mut basis = format!("{} holds {}", self.address, amount_in_words(asset, held));
        let reserve = if asset.id == AssetId::Native { self.reserve } else { U256::ZERO };
        if !reserve.is_zero() {
            basis += &format!(", and fees can take up to {} {}", Wei(reserve), asset.symbol);
        }
        Ok((share_of(held.saturating_sub(reserve), parts), basis))
    }
}

fn share_of(units: U256, parts: u64) -> U256 {
    let (parts, whole) = (U256::from(parts), U256::from(WHOLE));
    let (wholes, rest) = units.div_rem(whole);
    wholes * parts + rest * parts / whole
}

/// The proposal that `propose` makes for `amounts` of the assets beside them. If those are all of
/// the sender's coin, it is made again until what stays behind covers its highest fees.
pub(crate) async fn propose_amounts<F: Future<Output = Result<Proposal>>>(
    context: &Context,
    from: Address,
    amounts: &[(Amount, AssetId)],
    propose: impl Fn(Payer) -> F,
) -> Result<Proposal> {
    let of_the_coin = amounts.iter().filter(|(_, asset)| *asset == AssetId::Native);
    let takes_the_coin = of_the_coin.map(|(amount, _)| amount.parts()).sum::<u64>() == WHOLE;
    let is_floating = amounts.iter().any(|(amount, _)| !matches!(amount, Amount::Exact(_)));
    let mut payer = Payer::new(from);
    for _ in 0..MAX_FEE_ROUNDS {
        let proposal = propose(payer).await?;
        let fees =
            if takes_the_coin { highest_fees(context, from, &proposal).await? } else { U256::ZERO };
        if fees <= payer.reserve {
            return Ok(Proposal { is_floating, ..proposal });
        }
        payer.reserve = fees;
    }
    let message = "the fees keep rising, so what is left after them cannot be told";
    Err(Problem::failed("fees-unsettled", message, "Try again, or give the amount as a number."))
}

/// The most that `from` can be charged for a proposal. A Safe's fees are paid by one of its owners.
async fn highest_fees(context: &Context, from: Address, proposal: &Proposal) -> Result<U256> {
    let code = context.evm().code(from).await?;
    if !code.is_empty() && !code.starts_with(&DELEGATION) {
        return Ok(U256::ZERO);
    }
    let calls: Vec<_> = proposal.steps.iter().map(|step| step.call.clone()).collect();
    let mut fork = Fork::latest(context.evm()).await?;
    // Only the fees are wanted here. The gate checks the funds.
    fork.set_balance(from, U256::MAX >> 1);
    let transactions = fork.prepare(&calls).await?.transactions;
    Ok(transactions.iter().fold(U256::ZERO, |sum, tx| sum.saturating_add(tx.highest_fee().0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn a_share_is_rounded_down_and_reads_back_as_itself(units: u128, parts in 1..=WHOLE) {
            let units = U256::from(units);
            assert_eq!(share_of(units, parts), units * U256::from(parts) / U256::from(WHOLE));
            assert_eq!(Amount::Share(parts).to_string().parse(), Ok(Amount::Share(parts)));
        }
    }
}
