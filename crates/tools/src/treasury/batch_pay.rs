//! `batch_pay`: every row of a payment file, under one approval.
//!
//! A line or a column that might change who gets what is never passed over. It is used, or it is
//! checked against what is used, or the file is refused until the caller says what it is.

mod amounts;
mod args;
mod columns;
mod heading;
mod known;
mod lines;
mod order;
mod reading;
mod records;
mod remarks;
mod table;
#[cfg(test)]
mod tests;
mod totals;
mod units;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use alloy_sol_types::sol;
use args::Args;
use avalanche_ai_gate::{
    Context, Done, Fill, Missing, Output, Permit, Proposal, Source, Spec, Step, Tool, WriteTool,
    sender_and_export,
};
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{
    Address, AssetId, AssetInfo, Bytes, Problem, Result, U256,
    text::{count, one_line, quoted},
};
use avalanche_ai_words::{Words, among};
use futures::future::{join, join_all};
use known::Known;
use order::Order;
use reading::{Reading, all_sound};
use serde_json::json;

use crate::basic::amount_in_words;

const MAX_TEXT_BYTES: u64 = 1 << 20;
/// A workbook may hold a logo and other sheets.
const MAX_WORKBOOK_BYTES: u64 = 8 << 20;

sol! {
    function transfer(address to, uint256 amount);
}

pub(super) struct BatchPay;

struct Payment<'a> {
    line: usize,
    to: Address,
    asset: &'a AssetInfo,
    units: U256,
}

impl Tool for BatchPay {
    type Args = Args;

    const SPEC: Spec = Spec::write(
        "batch_pay",
        "Pay every row of a CSV file or a spreadsheet under one approval. After an interruption, run it again to \
         pay only the rows not yet paid.",
        &[
            "pay * <file>",
            "send * <file>",
            "airdrop",
            "batch",
            "payroll",
            "payout",
            "payments",
            "csv",
            "<file>",
        ],
    );

    fn fill(words: &Words) -> Fill {
        let verbs = [
            "pay",
            "send",
            "airdrop",
            "batch",
            "distribute",
            "disburse",
            "run",
            "export",
            "make",
            "process",
        ];
        if !words.orders(&verbs) || (words.files().is_empty() && !words.amounts().is_empty()) {
            return Ok(Vec::new());
        }
        let [file] = words.files()[..] else { return Err(Missing("one CSV file or spreadsheet")) };
        let token = match words.symbols()[..] {
            [] => None,
            [token] => Some(token),
            _ => return Err(Missing("a token column in the file, to pay in several tokens")),
        };
        Ok(vec![sender_and_export(words, json!({"file": file, "token": token}))])
    }
}

impl WriteTool for BatchPay {
    async fn prepare(&self, permit: Permit<Args>, from: Address) -> Result<Proposal> {
        let (args, context) = permit.open();
        let file = one_line(&args.file);
        let reading = read(&args, &context, from)?;
        let holdings = holdings(&reading.orders, &context, from, &file).await?;
        let payments = reading.orders.iter().filter_map(|order| {
            let (asset, _) = holdings.get(&order.asset)?;
            Some((order.line, payment(order, asset)))
        });
        let payments = all_sound(payments, &file)?;
        let assets: Vec<_> = holdings.values().map(|(asset, _)| asset).collect();
        reading.check_mentions(&assets).map_err(|it| it.at(&file))?;

        let totals = totals(&payments)?;
        let sums: Vec<_> =
            totals.iter().map(|(asset, units)| amount_in_words(asset, *units)).collect();
        let mut proposal = Proposal::new(format!(
            "Make {} from {file}, {} in all",
            count(payments.len(), "payment"),
            sums.join(" and ")
        ));
        proposal.notes.extend(reading.notes);
        proposal.notes.extend(reading.unused.iter().map(|it| format!("Not used: {it}.")));
        for (asset, held) in holdings.values() {
            proposal =
                proposal.note(format!("The sender holds {}.", amount_in_words(asset, *held)));
        }
        for (code, message) in reading.warnings {
            proposal = proposal.warning(code, message);
        }
        proposal.memo = json!({"unused": reading.unused});
        proposal.source =
            Some(Source { path: args.file, digest: reading.digest, continues: args.continues });
        Ok(with_steps(proposal, &payments, from))
    }

    /// Under a standing approval nobody has seen the screen, so the result names it too.
    fn report(done: &Done, output: Output) -> Output {
        output.with("unused", done.memo.get("unused").unwrap_or(&json!([])))
    }
}

fn read(args: &Args, context: &Context, sender: Address) -> Result<Reading> {
    let extension = Path::new(&args.file).extension().unwrap_or_default().to_string_lossy();
    let is_workbook = among(&extension.to_lowercase(), "xlsx xlsm ods");
    let limit = if is_workbook { MAX_WORKBOOK_BYTES } else { MAX_TEXT_BYTES };
    let (network, networks, directory) =
        (context.network(), context.networks(), context.directory());
    let given = args.token.as_deref().map(|token| network.asset_id(token)).transpose()?;
    let known = Known { args, network, networks, directory, sender };
    let reading = Reading::of(context.read_document(&args.file, limit)?, &known)?;
    match args.token.as_deref().zip(given) {
        Some((token, given)) if reading.orders.iter().all(|order| order.asset != given) => {
            Err(Problem::input(
                "two-assets",
                format!(
                    "the call says to pay in {}, and every row of {} names another asset",
                    quoted(token),
                    one_line(&args.file)
                ),
                "Nothing is converted. Correct the file, or leave `token` out.",
            ))
        }
        _ => Ok(reading),
    }
}

/// Each asset that is paid, with the sender's balance of it.
async fn holdings(
    orders: &[Order],
    context: &Context,
    from: Address,
    file: &str,
) -> Result<BTreeMap<AssetId, (AssetInfo, U256)>> {
    let first_uses: BTreeMap<_, _> = orders.iter().rev().map(|it| (it.asset, it.line)).collect();
    let evm = context.evm();
    let reads: Vec<_> =
        first_uses.keys().map(|id| join(evm.asset(*id), evm.asset_balance(*id, from))).collect();
    let mut holdings = BTreeMap::new();
    for ((id, line), (asset, balance)) in first_uses.iter().zip(join_all(reads).await) {
        let asset =
            asset.map_err(|it| Problem::from(it).at(format_args!("{file}, line {line}")))?;
        holdings.insert(*id, (asset, balance?));
    }
    Ok(holdings)
}

fn payment<'a>(order: &Order, asset: &'a AssetInfo) -> Result<Payment<'a>> {
    order.units.iter().try_for_each(|unit| unit.check(asset))?;
    let units = order.amount.to_units(asset.decimals)?;
    Ok(Payment { line: order.line, to: order.to, asset, units })
}

fn totals<'a>(payments: &[Payment<'a>]) -> Result<Vec<(&'a AssetInfo, U256)>> {
    let mut totals = BTreeMap::new();
    for Payment { asset, units, .. } in payments {
        let (_, total) = totals.entry(asset.id).or_insert((*asset, U256::ZERO));
        *total = total.checked_add(*units).ok_or_else(|| {
            Problem::input("bad-amount", "the amounts add up to more than can exist", "Check them.")
        })?;
    }
    Ok(totals.into_values().collect())
}

fn with_steps(mut proposal: Proposal, payments: &[Payment], from: Address) -> Proposal {
    let mut lines = BTreeMap::<_, Vec<String>>::new();
    for &Payment { line, to, asset, units } in payments {
        lines.entry((to, asset.id)).or_default().push(line.to_string());
        proposal.steps.push(Step {
            label: format!("line {line}: {} to {to}", amount_in_words(asset, units)),
            call: match asset.id {
                AssetId::Native => Call { from, to: Some(to), value: units, data: Bytes::new() },
                AssetId::Token(token) => {
                    Call::function(from, token, &transferCall { to, amount: units })
                }
            },
        });
    }
    proposal.beneficiaries =
        BTreeSet::from_iter(payments.iter().map(|it| it.to)).into_iter().collect();
    let duplicates = lines.into_iter().filter(|(_, lines)| lines.len() > 1);
    duplicates.fold(proposal, |proposal, ((to, _), lines)| {
        proposal.warning(
            "duplicate",
            format!("{to} is paid {} times, in lines {}.", lines.len(), lines.join(", ")),
        )
    })
}
