//! Block time, throughput, gas, fees and the busiest contracts.

use std::{cmp::Reverse, collections::BTreeMap, ops::RangeInclusive};

use avalanche_ai_chain::{Block, Evm, Transaction};
use avalanche_ai_gate::{Context, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    Address, Decimal, Fact, Period, Problem, Result, Timestamp, U256, text::count,
};
use avalanche_ai_words::grammar::Forms;
use futures::{StreamExt, TryStreamExt, stream};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    basic::gwei,
    history::{Series, Stretch},
};

/// A longer range is sampled evenly.
const MAX_BLOCKS_READ: u64 = 500;
const CONCURRENT_BLOCKS: usize = 120;
const POINTS: usize = 40;
const BUSIEST: usize = 5;
const DEFAULT_PERIOD: Period = Period::from_seconds(3600);

pub(super) struct ChainStats;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    #[serde(flatten)]
    stretch: Stretch,
}

/// What is kept of a block.
struct Sample {
    number: u64,
    time: Timestamp,
    transactions: u64,
    gas: u64,
    base_fee: u128,
    /// The recipients of transactions with calldata.
    called: Vec<Address>,
    counts_limits: bool,
}

impl Tool for ChainStats {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "chain_stats",
        "What were block time, throughput, gas use and fees, and which contracts were busiest? \
         Default range: the last hour.",
    );

    const FORMS: Forms = Forms {
        says: "the chain's statistics",
        example: "How busy was the chain in the past hour?",
        asks: &[
            "!block time",
            "!tps|throughput|congested|congestion|busy|busiest|stats|statistics",
            "transactions per second",
            "gas usage|used|guzzler|consumer",
            "average|avg|median|peak",
            "fee|gas * <range>",
            "fee|gas trend|history",
            "spike|chart|plot|graph",
            "many transactions|txs",
            "most gas|used|active",
            "top contracts",
            "network|chain activity",
            "contracts * used most",
            "transaction counts",
        ],
        roles: &["<_:range>"],
        harmless: "gas fee base price contract block transaction over past last during use high \
            low time c average per why most",
        ..Forms::NONE
    };
}

impl ReadTool for ChainStats {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let network = context.network().name();
        let blocks = args.stretch.blocks(context.evm(), Some(DEFAULT_PERIOD)).await?;
        let samples = sample(&context, blocks).await?;
        let (Some(first), Some(last)) = (samples.first(), samples.last()) else {
            return Ok(Output::new(format!("{network} made no block in that time."))
                .fact(Fact::new(network, "blocks", 0)));
        };
        let length = last.number - first.number + 1;
        let mut fees: Vec<_> = samples.iter().map(|it| it.base_fee).collect();
        fees.sort_unstable();
        let fee = |place: usize| gwei(fees.get(place).copied().unwrap_or_default());
        let (lowest, median, highest) = (fee(0), fee(fees.len() / 2), fee(fees.len() - 1));
        let fact = |name: &str, value: String| Fact::new(network, name, value);
        let mut facts = vec![
            fact("from_block", first.number.to_string()),
            fact("to_block", last.number.to_string()),
            fact("blocks", length.to_string()),
            fact("from_time", format!("{:#}", first.time)),
            fact("to_time", format!("{:#}", last.time)),
            fact("transactions_per_block", mean(&samples, |it| it.transactions.into()).to_string()),
            fact("gas_per_block", mean(&samples, |it| it.gas.into()).truncate(0).to_string())
                .unit("gas"),
            fact("lowest_base_fee", lowest.to_string()).unit("gwei"),
            fact("median_base_fee", median.to_string()).unit("gwei"),
            fact("highest_base_fee", highest.to_string()).unit("gwei"),
        ];
        let mut summary = format!(
            "{network}, blocks {} to {} ({:#} to {:#}):",
            first.number, last.number, first.time, last.time
        );
        if let Some((block_time, throughput)) = pace(&samples) {
            summary +=
                &format!(" a block every {block_time} s, {throughput} transactions a second, and");
            facts.push(fact("block_time", block_time.to_string()).unit("seconds"));
            facts.push(fact("throughput", throughput.to_string()).unit("tx/s"));
        }
        summary += &format!(" a median base fee of {median} gwei ({lowest} to {highest}).");

        let busiest = busiest(&samples);
        if let Some((contract, calls)) = busiest.first() {
            let name =
                context.network().registry().name_of(*contract).map(|name| format!(" ({name})"));
            summary += &format!(
                " Most called: {contract}{}, with {}.",
                name.unwrap_or_default(),
                count(*calls, "call")
            );
        }
        let sampled = (samples.len() as u64) < length;
        let gaps = [
            sampled.then(|| {
                format!(
                    "all but {} evenly spaced blocks, so only the block time is exact.",
                    samples.len()
                )
            }),
            last.counts_limits.then(|| {
                "gas really used: since Helicon a header holds gas limits and a fee bound."
                    .to_owned()
            }),
        ];
        Ok(Output::new(summary)
            .facts(facts)
            .fact(fact("blocks_read", samples.len().to_string()))
            .facts(busiest.iter().map(|(contract, calls)| Fact::new(contract, "calls", calls)))
            .gaps(gaps.into_iter().flatten())
            .with("series", series(&samples)))
    }
}

async fn sample(context: &Context, blocks: RangeInclusive<u64>) -> Result<Vec<Sample>> {
    let Some(span) = blocks.end().checked_sub(*blocks.start()) else { return Ok(Vec::new()) };
    let (first, steps) = (*blocks.start(), span.min(MAX_BLOCKS_READ - 1));
    let numbers = (0..=steps).map(move |step| first + span * step / steps.max(1));
    let evm = context.evm().clone();
    let reads = stream::iter(numbers).map(move |number| read(evm.clone(), number));
    let mut done = 0;
    let counted = reads.buffered(CONCURRENT_BLOCKS).inspect(|_| {
        done += 1;
        context.progress("blocks", done, steps + 1);
    });
    counted.try_collect().await
}

async fn read(evm: Evm, number: u64) -> Result<Sample> {
    let block: Block<Transaction> = evm.full_block(number).await?.ok_or_else(|| {
        Problem::failed(
            "block-not-found",
            format!("the node has no block {number}"),
            "Try a later range.",
        )
    })?;
    let calls = block.transactions.iter().filter(|it| !it.input.is_empty());
    Ok(Sample {
        number,
        time: block.time(),
        transactions: block.transactions.len() as u64,
        gas: block.gas_used,
        base_fee: block.base_fee_per_gas.unwrap_or_default(),
        called: calls.filter_map(|it| it.to).collect(),
        counts_limits: block.settled_height.is_some(),
    })
}

/// A quotient to three places.
fn ratio(dividend: U256, divisor: U256) -> Option<Decimal> {
    Some(Decimal::from_units(dividend.saturating_mul(U256::from(1000)).checked_div(divisor)?, 3))
}

fn total(samples: &[Sample], value: fn(&Sample) -> u128) -> U256 {
    samples.iter().map(|sample| U256::from(value(sample))).sum()
}

fn mean(samples: &[Sample], value: fn(&Sample) -> u128) -> Decimal {
    ratio(total(samples, value), U256::from(samples.len())).unwrap_or_default()
}

/// Seconds for each block, and transactions for each second. The first block only starts the clock.
fn pace(samples: &[Sample]) -> Option<(Decimal, Decimal)> {
    let (first, later) = samples.split_first()?;
    let last = later.last()?;
    let millis = U256::from(u64::try_from(last.time.millis() - first.time.millis()).ok()?);
    let (blocks, thousand) = (U256::from(last.number - first.number), U256::from(1000));
    let transactions = total(later, |it| it.transactions.into()) * blocks * thousand;
    Some((
        ratio(millis, blocks * thousand)?,
        ratio(transactions, millis * U256::from(later.len()))?,
    ))
}

fn busiest(samples: &[Sample]) -> Vec<(Address, usize)> {
    let mut calls = BTreeMap::<Address, usize>::new();
    for contract in samples.iter().flat_map(|sample| &sample.called) {
        *calls.entry(*contract).or_default() += 1;
    }
    let mut calls: Vec<_> = calls.into_iter().collect();
    calls.sort_by_key(|(_, count)| Reverse(*count));
    calls.truncate(BUSIEST);
    calls
}

fn series(samples: &[Sample]) -> [Series; 4] {
    let of =
        |name: &str, unit: &str, value: &dyn Fn(&[Sample]) -> Option<Decimal>, width: usize| {
            let step = samples.len().div_ceil(POINTS).max(1);
            let groups = (0..samples.len())
                .step_by(step)
                .filter_map(|at| samples.get(at..(at + step + width).min(samples.len())));
            let points = groups
                .filter_map(|group| Some((format!("{:#}", group.first()?.time), value(group)?)));
            Series { name: name.to_owned(), unit: unit.to_owned(), points: points.collect() }
        };
    let base_fee = |group: &[Sample]| {
        Some(Decimal::from_units(
            total(group, |it| it.base_fee).checked_div(U256::from(group.len()))?,
            9,
        ))
    };
    [
        of("base fee", "gwei", &base_fee, 0),
        of(
            "transactions per block",
            "",
            &|group| Some(mean(group, |it| it.transactions.into())),
            0,
        ),
        of("gas per block", "gas", &|group| Some(mean(group, |it| it.gas.into()).truncate(0)), 0),
        // An interval needs the block after it as well.
        of("block time", "s", &|group| Some(pace(group)?.0), 1),
    ]
}
