//! Who gets what, in an order that names several payees or several amounts.

use avalanche_ai_chain::COIN_UNITS;
use avalanche_ai_words::grammar::{BLANK, Built, Lack, Roles, share};
use serde_json::json;

/// An amount, and its asset if it names one.
type Sum<'a> = (&'a str, Option<&'a str>);

/// The one call of `transfer` that makes every payment of an order.
pub(super) fn calls(roles: Roles) -> Built {
    let (mut payees, mut sums, mut shape) = (Vec::new(), Vec::<Sum<'_>>::new(), String::new());
    for (role, value) in roles.in_order() {
        match (role, sums.last_mut()) {
            ("to", _) => payees.push(value),
            ("amount", _) => sums.push((value, None)),
            ("token", Some((_, asset @ None))) => *asset = Some(value),
            _ => continue,
        }
        shape.extend(
            role.chars()
                .next()
                .filter(|_| role != "token")
                .map(|it| if it == 't' { 'P' } else { 'A' }),
        );
    }
    // In "100 USDC to alice and 200 to bob", the asset is the only one that was named.
    let only_asset =
        Some(roles.all("token")).filter(|all| all.len() == 1).and_then(|all| all.first().copied());
    let sums = sums.into_iter().map(|(amount, asset)| Some((amount, asset.or(only_asset)?)));
    let sums: Vec<_> = sums.collect::<Option<_>>().ok_or_else(unclear)?;
    // A unit that is parted from its number is no asset.
    if sums.iter().any(|(_, asset)| COIN_UNITS.contains(asset)) {
        return Err(unclear());
    }
    let (each, split) = (roles.has("_each"), roles.has("_split"));
    let payments: Vec<(&str, String, &str)> = match (&payees[..], &sums[..]) {
        _ if each && split => return Err(unclear()),
        ([_], [_]) if split => return Err(unclear()),
        ([_, _, ..], &[(amount, asset)]) => {
            let amount = for_each_payee(&roles, amount, asset, &payees)?;
            payees.iter().map(|&to| (to, amount.clone(), asset)).collect()
        }
        _ if split || (each && sums.len() > 1) => return Err(unclear()),
        (&[to], _) if roles.all("token").len() == sums.len() => {
            sums.iter().map(|&(amount, asset)| (to, amount.to_owned(), asset)).collect()
        }
        _ if shape == "AP".repeat(sums.len()) || shape == "PA".repeat(sums.len()) => payees
            .iter()
            .zip(&sums)
            .map(|(&to, &(amount, asset))| (to, amount.to_owned(), asset))
            .collect(),
        _ => return Err(unclear()),
    };
    let mut arguments = roles.arguments(&[]);
    let mut payments = payments
        .into_iter()
        .map(|(to, amount, token)| json!({"to": to, "amount": amount, "token": token}));
    arguments.extend(payments.next().and_then(|it| it.as_object().cloned()).unwrap_or_default());
    let also: Vec<_> = payments.collect();
    if !also.is_empty() {
        arguments.insert("also".into(), also.into());
    }
    Ok(vec![arguments])
}

/// What each of several payees gets of one amount.
fn for_each_payee(
    roles: &Roles,
    amount: &str,
    asset: &str,
    payees: &[&str],
) -> Result<String, Lack> {
    if roles.has("_each") {
        return Ok(amount.to_owned());
    }
    let names = payees.join(" and ");
    if !roles.has("_split") {
        let question = format!("Is that {amount} {asset} \"each\", or \"split\" between them?");
        let rest =
            avalanche_ai_words::grammar::say("[ with the memo \"{memo}\"]", &roles.arguments(&[]));
        return Err(Lack::Question {
            question,
            sentence: format!("Send {amount} {asset} {BLANK} to {names}{rest}"),
        });
    }
    share(amount, payees.len()).ok_or_else(|| {
        let reason = format!("{amount} {asset} cannot be split into {} exact shares", payees.len());
        Lack::refusal(
            reason,
            "Give each one's amount, as in \"Send 33.34 USDC to alice and 33.33 USDC to bob\".",
        )
    })
}

fn unclear() -> Lack {
    Lack::refusal(
        "it is not clear who is to get which amount",
        "Give each payee an amount, as in \"Send 100 USDC to alice and 200 USDC to bob\".",
    )
}
