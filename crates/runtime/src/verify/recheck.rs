//! A bundle's pinned reads, repeated on the checker's own endpoint.

use avalanche_ai_chain::{Evm, Networks, Replayed, Trace};
use avalanche_ai_evidence::{
    VerifiedBundle,
    record::{Check, Record, ToolResult},
    report::{Finding, Report},
};
use avalanche_ai_types::{PinnedRead, Problem, Result, text::count};

use super::replay;
use crate::{Setup, config::Config};

/// Whether `network` gives the answers that `bundle`, the subject of `report`, records.
/// Reads the settings if there are any, and creates nothing.
pub async fn recheck(
    setup: &Setup,
    network: &str,
    bundle: &VerifiedBundle,
    report: &Report,
) -> Result<Finding> {
    let home = setup.locate()?;
    let networks = Networks::new(Config::load(&home)?.networks);
    let network = networks.map_err(|it| it.at(home.config().display()))?.resolve(network)?;
    if network.is_sandbox() {
        let message = "the sandbox is a rehearsal, and no witness to anything";
        return Err(Problem::input("bad-network", message, "Name a network with an endpoint."));
    }
    let results: Vec<ToolResult> =
        bundle.entries().filter_map(|entry| entry.body().transpose()).collect::<Result<_>>()?;
    let (reads, elsewhere): (Vec<&PinnedRead>, Vec<_>) = (results.iter())
        .flat_map(|result| &result.observed.reads)
        .partition(|read| read.chain_id == network.chain_id());

    let name = network.name().to_owned();
    let replayed = replay::all(&Evm::new(network, Trace::default()), &reads).await;
    let withholds =
        report.records.iter().any(|it| it.kind == ToolResult::KIND && it.body.is_none());
    let gaps = [
        replayed.iter().find_map(|it| match it {
            Replayed::Unanswered(problem) => Some(problem.message.clone()),
            _ => None,
        }),
        elsewhere.first().map(|read| {
            format!(
                "{} of other chains, such as chain id {}",
                count(elsewhere.len(), "read"),
                read.chain_id
            )
        }),
        withholds.then(|| "a tool's result is withheld".to_owned()),
        replay::unrecorded(&results),
    ];
    Ok(judge(&name, &reads, &replayed, gaps.into_iter().flatten().collect()))
}

fn judge(
    network: &str,
    reads: &[&PinnedRead],
    replayed: &[Replayed],
    gaps: Vec<String>,
) -> Finding {
    let all = count(reads.len(), "pinned read");
    let with = |outcome| reads.iter().zip(replayed).filter(move |(_, it)| **it == outcome);
    let (verdict, detail) = if let Some((read, _)) = with(Replayed::Differs).next() {
        let (differing, first) = (with(Replayed::Differs).count(), replay::describe(read));
        (
            Check::Failed,
            format!("{network} answers {differing} of {all} differently, first {first}"),
        )
    } else if !gaps.is_empty() {
        let (agreeing, gaps) = (with(Replayed::Agrees).count(), gaps.join("; "));
        (
            Check::Unverifiable,
            format!("{network} confirms {agreeing} of {all}; not checked: {gaps}"),
        )
    } else if reads.is_empty() {
        (Check::Unverifiable, "the bundle has no pinned reads".to_owned())
    } else {
        (Check::Verified, format!("{network} gives the same answers to {all}"))
    };
    Finding { verdict, detail }
}
