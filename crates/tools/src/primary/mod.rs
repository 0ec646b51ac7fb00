//! What the tools that read the P- and X-Chains share.

mod holdings;
mod restaked;

use avalanche_ai_chain::Network;
use avalanche_ai_types::{Decimal, Fact, NanoAvax, Period, Problem, Result, Timestamp, U256};
pub(crate) use holdings::Holdings;
pub(crate) use restaked::Restaked;

const DAY: u128 = 86_400;

/// A fact that is an amount of AVAX.
pub(crate) fn avax(subject: impl ToString, name: &str, amount: NanoAvax) -> Fact {
    Fact::new(subject, name, amount).unit("AVAX")
}

/// A fact that is an instant.
pub(crate) fn instant(subject: impl ToString, name: &str, time: Timestamp) -> Fact {
    Fact::new(subject, name, format!("{time:#}"))
}

/// A fact that is a length of time.
pub(crate) fn duration(subject: impl ToString, name: &str, period: Period) -> Fact {
    Fact::new(subject, name, days(period)).unit("days")
}

/// The facts, each at the P- or X-Chain's `height`.
pub(crate) fn at_height(facts: Vec<Fact>, height: u64) -> impl Iterator<Item = Fact> {
    facts.into_iter().map(move |fact| fact.at_height(height))
}

/// Days, to the nearest tenth.
fn days(period: Period) -> Decimal {
    Decimal::from_units(U256::from((u128::from(period.seconds()) * 10 + DAY / 2) / DAY), 1)
}

/// `45.2 days`, or hours and minutes for less than a day.
pub(crate) fn span(period: Period) -> String {
    match days(period) {
        days if days < Decimal::from(1) => {
            Period::from_seconds(period.seconds() / 60 * 60).to_string()
        }
        days if days == Decimal::from(1) => "1 day".to_owned(),
        days => format!("{days} days"),
    }
}

/// `2026-03-01 14:30 UTC`.
pub(crate) fn date(time: Timestamp) -> String {
    format!("{:.16} UTC", format!("{time:#}").replace('T', " "))
}

/// `part` as a percentage of `whole`, cut to two places so that it never rounds up to a threshold.
pub(crate) fn percent(part: u128, whole: u128) -> Decimal {
    let hundredths = (U256::from(part) * U256::from(10_000)).checked_div(U256::from(whole));
    Decimal::from_units(hundredths.unwrap_or_default(), 2)
}

/// A `days` argument as a period.
pub(crate) fn period_of(days: Decimal) -> Result<Period> {
    let millionths = u64::try_from(days.truncate(6).to_units(6)?).ok();
    let seconds = millionths.map(|it| (u128::from(it) * DAY + 500_000) / 1_000_000);
    let seconds = seconds.and_then(|it| u64::try_from(it).ok()).filter(|it| *it > 0);
    seconds.map(Period::from_seconds).ok_or_else(|| {
        Problem::input("bad-period", format!("{days} days is not a usable period"), "Give 30, say.")
    })
}

/// A command line of Ava Labs' `platform-cli`, which makes the P-Chain transactions that this
/// program does not.
pub(crate) fn platform_cli(network: &Network, arguments: &str) -> String {
    let target = match network.network_id() {
        Some(1) => "--network mainnet",
        Some(5) => "--network fuji",
        _ => "--rpc-url NODE_URL",
    };
    format!("platform-cli {arguments} {target} --key-name KEY")
}

/// What a call could not read. The rest of its answer stands, and says that it is partial.
#[derive(Default)]
pub(crate) struct Gaps {
    lines: Vec<String>,
    problems: Vec<Problem>,
    read_any: bool,
}

impl Gaps {
    /// The value, or none after noting that `what` is unknown, and why.
    pub(crate) fn read<T>(
        &mut self,
        what: &str,
        result: Result<T, impl Into<Problem>>,
    ) -> Option<T> {
        self.read_any |= result.is_ok();
        let note = |problem: Problem| {
            self.lines.push(format!("{what}: {problem:#}"));
            self.problems.push(problem);
        };
        result.map_err(Into::into).map_err(note).ok()
    }

    /// The same, for a part of an answer whose main part has been read.
    pub(crate) fn optional<T>(
        &mut self,
        what: &str,
        result: Result<T, impl Into<Problem>>,
    ) -> Option<T> {
        self.read_any = true;
        self.read(what, result)
    }

    /// Notes something that was not looked at.
    pub(crate) fn note(&mut self, gap: impl Into<String>) {
        self.lines.push(gap.into());
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// The gaps. Fails if nothing at all was read, or if an endpoint is on the wrong chain.
    pub(crate) fn finish(self) -> Result<Vec<String>> {
        let is_fatal = |problem: &Problem| !self.read_any || problem.code == "wrong-chain";
        self.problems.into_iter().find(is_fatal).map_or(Ok(self.lines), Err)
    }
}
