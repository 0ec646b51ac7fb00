//! The rows that a caller chose to pay. The whole file is still read and checked.

use avalanche_ai_types::{
    Digest, Problem, Result,
    text::{count, quoted, suggest},
};

use super::{args::Args, known::Known, order::Order};

/// A file's rows, split by the caller's choice.
pub(super) struct Choice {
    pub(super) kept: Vec<Order>,
    pub(super) left_out: Vec<Order>,
    /// What tells this choice from others. None if it leaves nothing out.
    pub(super) digest: Option<Digest>,
}

impl Choice {
    /// A row is paid if it is in a place and has a payee that are asked for, and is not excepted.
    pub(super) fn of(orders: Vec<Order>, known: &Known) -> Result<Self> {
        let args = known.args;
        let places = places(args, orders.len())?;
        let only = args.only.as_ref().map(|it| lines_of(it, &orders, known)).transpose()?;
        let except = lines_of(&args.except, &orders, known)?;
        let (mut kept, mut left_out) = (Vec::new(), Vec::new());
        for (order, place) in orders.into_iter().zip(1..) {
            let is_placed = places
                .as_ref()
                .is_none_or(|it| it.iter().any(|&(first, last)| (first..=last).contains(&place)));
            let is_named = only.as_ref().is_none_or(|lines| lines.contains(&order.line));
            if is_placed && is_named && !except.contains(&order.line) {
                kept.push(order);
            } else {
                left_out.push(order);
            }
        }
        if kept.is_empty() {
            let hint =
                "A row is paid only if it passes every one of only, except, first, last and rows.";
            return Err(Problem::input("no-rows", "the choice of rows leaves none to pay", hint));
        }
        let digest = Digest::of_json(&(&args.only, &args.except, &places))?;
        Ok(Self { kept, digest: (!left_out.is_empty()).then_some(digest), left_out })
    }
}

/// The stretches of rows that `first`, `last` and `rows` ask for together, if any is given.
fn places(args: &Args, rows: usize) -> Result<Option<Vec<(usize, usize)>>> {
    let check = |asked: String, first: usize, last: usize| {
        if first > 0 && last <= rows {
            return Ok((first, last));
        }
        let message = format!("the call asks for {asked}, and it has {}", count(rows, "payment"));
        Err(Problem::input("no-such-row", message, "Count payments from 1, without the header."))
    };
    let first = args.first.map(|it| check(format!("the first {it} rows"), 1, it.get()));
    let last = args
        .last
        .map(|it| check(format!("the last {it} rows"), (rows + 1).saturating_sub(it.get()), rows));
    let listed = args.rows.iter().flatten().map(|it| check(format!("row {it}"), it.first, it.last));
    let all = first.into_iter().chain(last).chain(listed).collect::<Result<Vec<_>>>()?;
    Ok((!all.is_empty() || args.rows.is_some()).then_some(all))
}

/// The lines that pay any of `payees`, each of whom has to be in the file.
fn lines_of(payees: &[String], orders: &[Order], known: &Known) -> Result<Vec<usize>> {
    let mut lines = Vec::new();
    for payee in payees {
        let address = known.is_payee(payee).then(|| known.address(payee)).transpose()?;
        let is_meant = |order: &&Order| {
            Some(order.to) == address || order.names.iter().any(|it| folded(it) == folded(payee))
        };
        let found: Vec<_> = orders.iter().filter(is_meant).collect();
        let Some(first) = found.first() else {
            let names = orders.iter().flat_map(|it| &it.names).map(String::as_str).take(50);
            let hint = format!(
                "Give an address, a contact or a whole name from the file. {}",
                suggest(payee, names)
            );
            return Err(Problem::input(
                "unknown-name",
                format!("no row pays {}", quoted(payee)),
                hint,
            ));
        };
        if let Some(other) = found.iter().find(|it| it.to != first.to) {
            let message = format!(
                "{} could be {} in line {}, or {} in line {}",
                quoted(payee),
                first.to,
                first.line,
                other.to,
                other.line
            );
            return Err(Problem::input("ambiguous-name", message, "Give the address, or both."));
        }
        lines.extend(found.iter().map(|it| it.line));
    }
    Ok(lines)
}

/// A name without its letter case and spacing.
fn folded(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}
