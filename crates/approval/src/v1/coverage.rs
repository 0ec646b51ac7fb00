//! What a standing approval of version 1 covers.

use std::collections::BTreeMap;

use avalanche_ai_types::{
    AssetId, AssetInfo, Capability, Decimal, Problem, Result, Timestamp, U256, UnsignedTx,
    text::{quoted, suggest},
};

use crate::{
    action::Action,
    beneficiary::Origin,
    request::{ApprovalRequest, Payload},
    standing::{Charge, StandingApproval, StandingCap, Window},
};

pub(crate) const STANDING_TOOLS: [&str; 5] =
    ["transfer", "batch_pay", "token_approve", "approval_revoke", "wrap"];

/// Refuses one that could cover nothing or has no bound.
pub(crate) fn check_standing(terms: &StandingApproval) -> Result<()> {
    let bad =
        |message: &str, hint: &str| Err(Problem::input("bad-standing-approval", message, hint));
    if let Some(tool) = terms.tools.iter().find(|it| !STANDING_TOOLS.contains(&it.as_str())) {
        let message = format!("a standing approval cannot cover {}", quoted(tool));
        return bad(&message, &suggest(tool, STANDING_TOOLS));
    }
    if terms.tools.is_empty() {
        return bad("the standing approval names no tool", &suggest("", STANDING_TOOLS));
    }
    if terms.recipients.is_empty() && has_tool(terms, &["transfer", "batch_pay", "token_approve"]) {
        return bad("the standing approval names no recipient", "List who may be paid.");
    }
    if terms.wrapper.is_none() && has_tool(terms, &["wrap"]) {
        return bad("this network has no known wrapped coin", "Leave out the tool `wrap`.");
    }
    if !terms.caps.iter().any(|cap| cap.asset.id == AssetId::Native) {
        let hint = "Add one. It bounds the fees, also where only tokens are paid.";
        return bad("the standing approval has no cap on the chain's coin", hint);
    }
    let bounds = |it: &StandingCap| match it.window {
        Window::Call => false,
        Window::Rolling(period) => period.seconds() > 0,
        Window::Total => true,
    };
    let is_bounded = |id| terms.caps.iter().any(|it| it.asset.id == id && bounds(it));
    if let Some(cap) = terms.caps.iter().find(|cap| !is_bounded(cap.asset.id)) {
        let message = format!("nothing limits how often {} is paid", quoted(&cap.asset.symbol));
        return bad(&message, "Add a total or a rolling cap on it.");
    }
    if terms.expires <= terms.created {
        return bad("the standing approval expires as it is made", "Give a longer period.");
    }
    Ok(())
}

/// What `request` is charged under `terms`, on top of what has been `charged` before.
///
/// Recipients and amounts come from the transactions' bytes, so nothing else in the request can
/// widen what is covered.
pub fn covers(
    terms: &StandingApproval,
    request: &ApprovalRequest,
    charged: &[Charge],
    now: Timestamp,
) -> Result<Vec<Charge>> {
    check_standing(terms)?;
    charges(terms, request, charged, now).map_err(|cause| {
        let message = format!("the standing approval {} does not cover this: {cause}", terms.id);
        Problem::denied("not-covered", message, "Approve the request by hand.")
    })
}

fn charges(
    terms: &StandingApproval,
    request: &ApprovalRequest,
    charged: &[Charge],
    now: Timestamp,
) -> Result<Vec<Charge>, String> {
    let transactions = admitted(terms, request, now)?;
    let mut totals = BTreeMap::new();
    for transaction in transactions {
        let fee = (AssetId::Native, transaction.highest_fee().0);
        for (asset, amount) in counted(terms, outflow(terms, transaction)?).chain([fee]) {
            let total: &mut U256 = totals.entry(asset).or_default();
            *total = total.checked_add(amount).ok_or("its amounts are too large to add")?;
        }
    }
    for (&asset, &amount) in &totals {
        let caps = terms.caps.iter().filter(|cap| cap.asset.id == asset);
        let (left, cap) = caps
            .map(|cap| (cap.left(charged, now), cap))
            .min_by_key(|(left, _)| *left)
            .ok_or_else(|| format!("it has no cap on the token {asset}"))?;
        if amount > left {
            let [amount, left] = [amount, left].map(|units| cap.asset.whole(units));
            return Err(over_cap(amount, left, &cap.asset));
        }
    }
    Ok(totals.into_iter().map(|(asset, amount)| Charge { time: now, asset, amount }).collect())
}

/// What an outflow is charged as. The wrapped coin counts as the coin, and also against any cap
/// of its own.
fn counted(
    terms: &StandingApproval,
    (asset, amount): (AssetId, U256),
) -> impl Iterator<Item = (AssetId, U256)> {
    let is_coin = terms.counts_wrapped && terms.wrapper.map(AssetId::Token) == Some(asset);
    let as_itself = !is_coin || terms.caps.iter().any(|cap| cap.asset.id == asset);
    let assets = [as_itself.then_some(asset), is_coin.then_some(AssetId::Native)];
    assets.into_iter().flatten().map(move |asset| (asset, amount))
}

/// The transactions of a request of the kind that can be covered at all.
fn admitted<'a>(
    terms: &StandingApproval,
    request: &'a ApprovalRequest,
    now: Timestamp,
) -> Result<&'a [UnsignedTx], String> {
    let is_beyond = |capability: &Capability| {
        use Capability::{InfraOperate, LocalExecute, LocalWrite};
        matches!(capability, LocalWrite | LocalExecute | InfraOperate)
    };
    let is_stranger = |origin| matches!(origin, Origin::McpClient | Origin::Untrusted);
    if now >= terms.expires {
        return Err(format!("it expired at {:#}", terms.expires));
    } else if !terms.tools.contains(&request.tool) {
        return Err(format!("{} is not among its tools", quoted(&request.tool)));
    }
    let payload = match &request.payload {
        Payload::Evm(payload) if !request.permissions.iter().any(is_beyond) => payload,
        Payload::Evm(_) | Payload::Local(_) => {
            return Err("it covers transactions and nothing else".to_owned());
        }
    };
    if payload.inconclusive {
        Err("the simulation was inconclusive".to_owned())
    } else if let Some(it) = payload.beneficiaries.iter().find(|it| is_stranger(it.origin)) {
        Err(format!("{} was {}", it.address, it.origin.describe()))
    } else {
        Ok(&payload.transactions)
    }
}

/// What leaves the account by one transaction, apart from its fee.
fn outflow(terms: &StandingApproval, transaction: &UnsignedTx) -> Result<(AssetId, U256), String> {
    if (transaction.from, transaction.chain_id) != (terms.account, terms.chain_id) {
        return Err(format!("it is for {} on chain {}", terms.account, terms.chain_id));
    }
    if transaction.nonce.is_some() {
        return Err("it covers no deployment and no replacement".to_owned());
    }
    let nothing = (AssetId::Native, U256::ZERO);
    let wraps = |wrapper| terms.wrapper == Some(wrapper) && has_tool(terms, &["wrap"]);
    let listed = |to, outflow| match terms.recipients.contains(&to) {
        true => Ok(outflow),
        false => Err(format!("{to} is not among its recipients")),
    };
    match Action::of(transaction) {
        Some(Action::Pay { asset, to, amount }) if has_tool(terms, &["transfer", "batch_pay"]) => {
            listed(to, (asset, amount))
        }
        // A zero amount is harmless only in a known token: to an ERC-721 it is token 0.
        Some(Action::Allow { token, amount: U256::ZERO, .. })
            if has_tool(terms, &["approval_revoke", "token_approve"]) =>
        {
            Ok((AssetId::Token(token), U256::ZERO))
        }
        Some(Action::Allow { token, spender, amount }) if has_tool(terms, &["token_approve"]) => {
            listed(spender, (AssetId::Token(token), amount))
        }
        Some(Action::Wrap { wrapper, amount }) if wraps(wrapper) => {
            Ok(if terms.counts_wrapped { nothing } else { (AssetId::Native, amount) })
        }
        Some(Action::Unwrap { wrapper, .. }) if wraps(wrapper) => Ok(nothing),
        _ => Err("a transaction is not one that its tools make".to_owned()),
    }
}

fn has_tool(terms: &StandingApproval, any_of: &[&str]) -> bool {
    any_of.iter().any(|tool| terms.tools.contains(*tool))
}

fn over_cap(amount: Decimal, left: Decimal, asset: &AssetInfo) -> String {
    let [amount, left] = [amount, left].map(|it| asset.with_symbol(it));
    let fee = if asset.id == AssetId::Native { ", with the highest fee," } else { "" };
    format!("{amount}{fee} is more than the {left} left of its cap")
}
