//! `batch_pay`: every row of a payment file, under one approval.
//!
//! A line or a column that might change who gets what is never passed over. It is used, or it is
//! checked against what is used, or the file is refused until the caller says what it is.

mod amounts;
mod args;
mod columns;
mod filter;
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

use args::Args;
use avalanche_ai_gate::{
    Cells, Context, Done, Output, Permit, Proposal, Source, Spec, Step, Tool, WriteTool,
};
use avalanche_ai_types::{
    Address, AssetId, AssetInfo, Problem, Result, U256,
    text::{count, one_line, quoted},
};
use avalanche_ai_words::among;
use avalanche_ai_words::grammar::{BLANK, Forms, Lack, need};
use filter::Choice;
use futures::future::{join, join_all};
use known::Known;
use order::Order;
use reading::{Reading, all_sound};
use serde_json::json;

use super::{
    memo::Memo,
    payment::{Payment, totals},
};
use crate::basic::amount_in_words;

const MAX_TEXT_BYTES: u64 = 1 << 20;
/// A workbook may hold a logo and other sheets.
const MAX_WORKBOOK_BYTES: u64 = 8 << 20;

/// The arguments that pick rows, and that are lists.
const ROWS: &[&str] = &["only", "except", "rows"];

pub(super) struct BatchPay;

impl Tool for BatchPay {
    type Args = Args;

    const SPEC: Spec = Spec::write(
        "batch_pay",
        "Pay every row of a CSV file or a spreadsheet under one approval. After an interruption, run it again to \
         pay only the rows not yet paid.",
    );

    const FORMS: Forms = Forms {
        says: "Pay[ {file}][ in {token}][ only to {only}][ except {except}][, only the first {first} rows][, only the last {last} rows][, only rows {rows}][ with the memo \"{memo}\"]",
        example: "Pay payroll.csv except bob, as a dry run",
        asks: &[
            "^ check|validate|verify <file:file> [for mistakes|for errors|for problems|for duplicates] [before (i|we) (pay|run|send) [it]] => dry_run=true",
            "^ turn|convert <file:file> into <from:multisig> batch => export=true",
            "^ pay|send|run|process|execute|distribute|disburse|airdrop|settle|batch|bulk * <file>",
            "^ make|do (payments|payouts|transfers|payroll|dry run) * <file>",
            "!^ export|prepare * <file> => export=true",
            "^ (run|pay|process|do) payroll",
            "^ (batch|bulk|mass) pay|send|transfer|payment|payout",
            "(what is|whats|what|show [me]) total [amount] (of|in|for) <file:file> => dry_run=true",
            "(what|how much) does|would|will <file:file> (add up to|come to|total|cost) => dry_run=true",
            "how many people|rows|payments|recipients are in <file:file> => dry_run=true",
            "are there [any] (bad rows|errors|mistakes|problems|duplicates) in <file:file> => dry_run=true",
            "!^ make|create|build|generate <from:multisig> (batch|transaction builder) [file] for|from|of <file> => export=true",
            "!(do i|do we|does <from:other>) have enough [money|funds|<token:symbol>] (to cover|to pay|for) <file:file> => dry_run=true",
        ],
        roles: &[
            "dry run [of] <file:file> first => dry_run=true",
            "[but] (only|just) <only+:whose> row|line|payment|salary",
            "(do|run) a dry run of <file:file> [first] => dry_run=true",
            "[in|from|of|using|as per|listed in|according to] [file|spreadsheet|sheet|csv] <file:file>",
            "[with] (memo|note|reference|ref) <memo:memo>",
            "(in|using|with) (dollars|usd|euros|stablecoins) => _currency=true",
            "(in|using|with|as) <token:asset>",
            "[but] (except|excluding|exclude|skip|skipping|without|leave out|leaving out|but not|apart from) [for|to] <except+:parties>",
            "[but] [only|just] first <first:count> rows|lines|payments|entries|people|recipients [only] [of|in]",
            "[but] [only|just] last <last:count> rows|lines|payments|entries|people|recipients [only] [of|in]",
            "[but] [only|just] first row|line|payment|entry [only] [of|in] => first=1",
            "[but] [only|just] last row|line|payment|entry [only] [of|in] => last=1",
            "[only|just] row <rows+:number> [only] [of|in]",
            "[only|just] row <rows+:number> and <rows+:number> [only] [of|in]",
            "[only|just] row <_from_row:count> to|through <_to_row:count> [only] [of|in]",
            "[but] (only|just) [to|for|pay] <only+:parties>",
            "@ <token:symbol> (to|according to|as per|using)",
            "for everyone|everybody",
            "(everyone|everybody|all [of] [the]|every row|each row|every recipient|out|to)",
            "(as|in) (a|one|a single) batch",
        ],
        harmless: "payroll payments payment payouts payout salaries people recipients \
            contributors employees staff team vendors invoices addresses rows list batch \
            transfers airdrop pay file",
        needs: &[need("file", "Which file?")],
        build: |mut roles| {
            if roles
                .one("file")
                .is_some_and(|file| [".sol", ".json"].iter().any(|it| file.ends_with(it)))
            {
                return Err(Lack::Other);
            }
            if let Some((first, last)) = roles.take("_from_row").zip(roles.take("_to_row")) {
                roles.set("rows", format!("{first}-{last}"));
            }
            if roles.has("_currency") && !roles.has("token") {
                roles.set("token", BLANK);
                let question = "In which token, such as USDC or USDT?".to_owned();
                return Err(Lack::Question {
                    question,
                    sentence: Self::FORMS.say(&roles.arguments(ROWS)),
                });
            }
            Ok(vec![roles.arguments(ROWS)])
        },
        ..Forms::NONE
    };
}

impl WriteTool for BatchPay {
    async fn prepare(&self, permit: Permit<Args>, from: Address) -> Result<Proposal> {
        let (args, context) = permit.open();
        let file = one_line(&args.file);
        let (network, networks, directory) =
            (context.network(), context.networks(), context.directory());
        let known = Known { args: &args, network, networks, directory, sender: from };
        let mut reading = read(&context, &known)?;
        let holdings = holdings(&reading.orders, &context, from, &file).await?;
        let choice =
            Choice::of(std::mem::take(&mut reading.orders), &known).map_err(|it| it.at(&file))?;
        let payments = choice.kept.iter().filter_map(|order| {
            let (asset, _) = holdings.get(&order.asset)?;
            Some((order.line, payment(order, asset).map(|it| (order.line, it))))
        });
        let payments = all_sound(payments, &file)?;
        let assets: Vec<_> = holdings.values().map(|(asset, _)| asset).collect();
        reading.check_mentions(&assets).map_err(|it| it.at(&file))?;

        let totals = totals(payments.iter().map(|(_, it)| *it))?;
        let sums: Vec<_> =
            totals.iter().map(|(asset, units)| amount_in_words(asset, *units)).collect();
        let mut proposal = Proposal::new(format!(
            "Make {} from {file}, {} in all",
            count(payments.len(), "payment"),
            sums.join(" and ")
        ));
        proposal.notes.extend(reading.notes);
        proposal.notes.extend(reading.unused.iter().map(|it| format!("Not used: {it}.")));
        let left_out =
            choice.left_out.iter().filter_map(|it| Some(describe(it, &holdings.get(&it.asset)?.0)));
        let left_out: Vec<_> = left_out.collect();
        proposal.notes.extend(left_out.iter().map(|it| format!("Left out: {it}.")));
        proposal.notes.extend(args.memo.as_ref().map(Memo::note));
        if !left_out.is_empty() {
            proposal.title += &format!(", leaving out {}", count(left_out.len(), "row"));
        }
        for (asset, held) in holdings.values() {
            proposal =
                proposal.note(format!("The sender holds {}.", amount_in_words(asset, *held)));
        }
        if let Some(lines) = reading.skipped {
            let message = format!("The call leaves {lines} of the file unpaid.");
            proposal = proposal.warning("lines-skipped", message);
        }
        for (code, message) in reading.doubts {
            proposal = proposal.doubt(code, message);
        }
        proposal.memo = json!({"unused": reading.unused, "left_out": left_out});
        proposal.source = Some(Source {
            path: args.file,
            digest: reading.digest,
            continues: args.continues,
            filter: choice.digest,
            cells: Cells {
                lines: payments.iter().map(|(line, _)| *line).collect(),
                ..reading.cells
            },
        });
        Ok(with_steps(proposal, &payments, from))
    }

    fn reads_file(_: &Args) -> bool {
        true
    }

    /// Under a standing approval nobody has seen the screen, so the result names it too.
    fn report(done: &Done, output: Output) -> Output {
        let add =
            |output: Output, name| output.with(name, done.memo.get(name).unwrap_or(&json!([])));
        ["unused", "left_out"].into_iter().fold(output, add)
    }
}

fn read(context: &Context, known: &Known) -> Result<Reading> {
    let Known { args, network, .. } = *known;
    let extension = Path::new(&args.file).extension().unwrap_or_default().to_string_lossy();
    let is_workbook = among(&extension.to_lowercase(), "xlsx xlsm ods");
    let limit = if is_workbook { MAX_WORKBOOK_BYTES } else { MAX_TEXT_BYTES };
    let given = args.token.as_deref().map(|token| network.asset_id(token)).transpose()?;
    let reading = Reading::of(context.read_document(&args.file, limit)?, known)?;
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
    Ok(Payment { to: order.to, asset, units })
}

/// `line 4, 7.25 USDC to 0x… ("Bob")`.
fn describe(order: &Order, asset: &AssetInfo) -> String {
    let Order { line, amount, to, names, .. } = order;
    let name = names.first().map(|it| format!(" ({})", quoted(it))).unwrap_or_default();
    format!("line {line}, {} to {to}{name}", asset.with_symbol(amount))
}

/// Adds a step for each payment, which comes with its line.
fn with_steps(mut proposal: Proposal, payments: &[(usize, Payment)], from: Address) -> Proposal {
    let mut lines = BTreeMap::<_, Vec<String>>::new();
    for &(line, payment @ Payment { to, asset, units }) in payments {
        lines.entry((to, asset.id)).or_default().push(line.to_string());
        let label = format!("line {line}: {} to {to}", amount_in_words(asset, units));
        proposal.steps.push(Step { label, call: payment.call(from) });
    }
    proposal.beneficiaries =
        BTreeSet::from_iter(payments.iter().map(|(_, it)| it.to)).into_iter().collect();
    let duplicates = lines.into_iter().filter(|(_, lines)| lines.len() > 1);
    duplicates.fold(proposal, |proposal, ((to, _), lines)| {
        proposal.doubt(
            "duplicate",
            format!("{to} is paid {} times, in lines {}.", lines.len(), lines.join(", ")),
        )
    })
}
