//! `batch_pay`: every row of a payment file, under one approval.

mod amounts;
mod sheet;

use std::collections::{BTreeMap, BTreeSet};

use alloy_sol_types::sol;
use amounts::Mark;
use avalanche_ai_gate::{
    Context, Fill, Missing, Permit, Proposal, Source, Spec, Step, Tool, WriteTool,
    sender_and_export,
};
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{
    Address, AssetId, AssetInfo, Bytes, Decimal, Digest, Problem, Result, TaskId, U256,
    text::{count, one_line, quoted},
};
use avalanche_ai_words::Words;
use futures::future::{join, join_all};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use sheet::{Row, Sheet};

use crate::basic::amount_in_words;

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_FAULTS_SHOWN: usize = 10;

sol! {
    function transfer(address to, uint256 amount);
}

pub(super) struct BatchPay;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// A CSV file with the columns address (or receiver, recipient, to), amount and optionally token.
    file: String,
    /// The token of rows that name none: a listed symbol or an address. Default: the network's coin.
    token: Option<String>,
    /// Settles an amount such as 1,250 or 1.250 that the file leaves ambiguous.
    decimal_mark: Option<Mark>,
    /// A task that left a run unfinished. Only the rows that it has not paid are sent.
    continues: Option<TaskId>,
}

/// A row as far as it can be checked without the chain.
struct Order {
    line: usize,
    to: Address,
    asset: AssetId,
    amount: Decimal,
}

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
        "Pay every row of a CSV file under one approval. After an interruption, run it again to \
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
        let [file] = words.files()[..] else { return Err(Missing("one CSV file")) };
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
        let text = context.read_file(&args.file, MAX_FILE_BYTES)?;
        let sheet = Sheet::parse(&text).map_err(|it| it.at(&file))?;
        let marks = amounts::Marks::of(&sheet, args.decimal_mark);
        let orders = sheet.rows.iter().map(|row| (row.line, order(row, marks, &args, &context)));
        let orders = all_sound(orders, &file)?;

        let ids = BTreeSet::from_iter(orders.iter().map(|order| order.asset));
        let evm = context.evm();
        let reads: Vec<_> =
            ids.iter().map(|id| join(evm.asset(*id), evm.asset_balance(*id, from))).collect();
        let holdings: BTreeMap<_, _> = ids.iter().zip(join_all(reads).await).collect();
        let mut assets = BTreeMap::new();
        for (id, (asset, balance)) in holdings {
            let first_use =
                orders.iter().find(|order| order.asset == *id).map_or(0, |order| order.line);
            let asset = asset
                .map_err(|it| Problem::from(it).at(format_args!("{file}, line {first_use}")))?;
            assets.insert(*id, (asset, balance?));
        }
        let payments = orders.iter().filter_map(|&Order { line, to, asset, amount }| {
            let (asset, _) = assets.get(&asset)?;
            Some((
                line,
                amount.to_units(asset.decimals).map(|units| Payment { line, to, asset, units }),
            ))
        });
        let payments = all_sound(payments, &file)?;

        let totals = totals(&payments)?;
        check_stated_total(&sheet, marks, &totals).map_err(|it| it.at(&file))?;
        let sums: Vec<_> =
            totals.iter().map(|(asset, units)| amount_in_words(asset, *units)).collect();
        let title = format!(
            "Make {} from {file}, {} in all",
            count(payments.len(), "payment"),
            sums.join(" and ")
        );
        let mut proposal =
            Proposal::new(title).note(format!("Read with {} and {marks}.", sheet.separator));
        for (asset, _) in &totals {
            let held = assets.get(&asset.id).map(|(_, balance)| *balance).unwrap_or_default();
            proposal = proposal.note(format!("The sender holds {}.", amount_in_words(asset, held)));
        }
        let digest = Digest::of(&[text.as_bytes()]);
        proposal.source = Some(Source { path: args.file, digest, continues: args.continues });
        Ok(with_steps(proposal, &payments, from))
    }
}

fn order(row: &Row, marks: amounts::Marks, args: &Args, context: &Context) -> Result<Order> {
    let network = context.network();
    row.check()?;
    if let Some(named) = &row.network
        && context.networks().resolve(named)?.name() != network.name()
    {
        let message =
            format!("it is for {}, and this call is on {}", quoted(named), network.name());
        return Err(Problem::input(
            "wrong-network",
            message,
            "Give each network a file of its own.",
        ));
    }
    let to = context.address(&row.address.parse()?)?;
    if to.is_zero() {
        return Err(Problem::input(
            "zero-address",
            "funds sent to the zero address are lost",
            "Correct the row.",
        ));
    }
    let (amount, symbol) = marks.read(&row.amount)?;
    let named = [row.token.as_deref(), symbol].into_iter().flatten().map(|it| network.asset_id(it));
    let mut named = named.collect::<Result<BTreeSet<_>>>()?;
    named.extend(row.is_native.then_some(AssetId::Native));
    let asset = match (named.pop_first(), named.is_empty()) {
        (Some(asset), true) => asset,
        (Some(_), false) => {
            return Err(Problem::input("two-assets", "it names two assets", "Keep one."));
        }
        (None, _) => {
            args.token.as_deref().map_or(Ok(AssetId::Native), |it| network.asset_id(it))?
        }
    };
    Ok(Order { line: row.line, to, asset, amount })
}

/// Every row's value, or one error that names the lines of those that have none.
fn all_sound<T>(rows: impl Iterator<Item = (usize, Result<T>)>, file: &str) -> Result<Vec<T>> {
    let (mut sound, mut faults) = (Vec::new(), Vec::new());
    for (line, row) in rows {
        match row {
            Ok(value) => sound.push(value),
            Err(problem) => faults.push(problem.at(format_args!("line {line}"))),
        }
    }
    let Some(mut problem) = faults.first().cloned() else { return Ok(sound) };
    let shown: Vec<_> = faults.iter().take(MAX_FAULTS_SHOWN).map(ToString::to_string).collect();
    let bad = count(faults.len(), "bad row");
    problem.message = format!("{file} has {bad}, so nothing is sent:\n{}", shown.join("\n"));
    Err(problem)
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

/// A "Total" row that is not the sum means that a row was lost, or is read otherwise than meant.
fn check_stated_total(
    sheet: &Sheet,
    marks: amounts::Marks,
    totals: &[(&AssetInfo, U256)],
) -> Result<()> {
    let Some((line, stated)) = &sheet.total else { return Ok(()) };
    let (stated, _) = marks.read(stated).map_err(|it| it.at(format_args!("line {line}")))?;
    let sum = match totals {
        [(asset, units)] if asset.whole(*units) == stated => return Ok(()),
        [(asset, units)] => format!("add up to {}", asset.whole(*units)),
        _ => "are in several assets".to_owned(),
    };
    let message = format!("line {line} gives a total of {stated}, and the rows {sum}");
    Err(Problem::input("wrong-total", message, "Correct the rows, or remove the total."))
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
