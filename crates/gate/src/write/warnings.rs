//! Reasons to look twice that show in a request's effects and beneficiaries.

use std::collections::{BTreeMap, HashMap};

use avalanche_ai_policy::{Action, ApprovalRequest, Origin, Warning};
use avalanche_ai_types::{Address, AssetId, I256, U256};

use super::{
    beneficiaries::{Acquaintance, likeness},
    compare::change_of,
    request::sender,
    screen::{amount, token},
};

/// How many addresses a warning names. A batch can have thousands.
const NAMED: usize = 3;

pub(super) fn of(request: &ApprovalRequest, known: &Acquaintance) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let mut warn = |code: &str, message| warnings.push(Warning { code: code.to_owned(), message });
    for (address, original) in look_alikes(request, known) {
        warn(
            "look-alike",
            format!(
                "{address} looks like {original}, and is another address. Compare every digit."
            ),
        );
    }
    let with = |wanted: fn(Origin) -> bool| {
        let matching = request.beneficiaries.iter().filter(move |it| wanted(it.origin));
        matching
            .map(|it| it.address)
            .filter(|it| !known.payees.contains_key(it))
            .collect::<Vec<_>>()
    };
    if let Some(who) = some_of(&with(|origin| origin == Origin::McpClient)) {
        warn("client-beneficiary", format!("An MCP client gave {who}. You did not."));
    }
    let is_person = |origin| {
        matches!(origin, Origin::Operator | Origin::File | Origin::Contact | Origin::McpClient)
    };
    if let Some(who) = some_of(&with(is_person)) {
        warn(
            "first-time-recipient",
            format!("Nothing has been approved for {who} on this network before."),
        );
    }
    for allowance in request.effects.allowances.iter().filter(|it| it.is_unlimited()) {
        let (spender, token) = (allowance.spender, token(&request.assets, allowance.token));
        warn(
            "unlimited-allowance",
            format!("{spender} can take any amount of {token}, now and later."),
        );
    }
    for ((asset, to), units) in payments(request) {
        let gain = change_of(&request.effects, to, asset);
        if asset == AssetId::Token(to) {
            warn(
                "token-contract",
                format!("{to} is the token's own contract. Tokens sent there are usually lost."),
            );
        } else if to != sender(request) && I256::try_from(units).is_ok_and(|units| gain < units) {
            let [sent, kept] = [units, gain.max(I256::ZERO).unsigned_abs()]
                .map(|it| amount(&request.assets, asset, it));
            warn("short-payment", format!("{to} receives {kept} of the {sent} sent."));
        }
    }
    if request.inconclusive {
        let message = "A precompile that the simulation does not model takes part, so effects may be missing.";
        warn("inconclusive", message.to_owned());
    }
    warnings
}

/// What the bytes of plain payments add up to, by asset and recipient.
pub(super) fn payments(request: &ApprovalRequest) -> BTreeMap<(AssetId, Address), U256> {
    let mut sums = BTreeMap::<_, U256>::new();
    for action in request.transactions.iter().filter_map(Action::of) {
        if let Action::Pay { asset, to, amount } = action {
            let sum = sums.entry((asset, to)).or_default();
            *sum = sum.saturating_add(amount);
        }
    }
    sums
}

/// Each beneficiary with no name that resembles a known address, or another beneficiary.
fn look_alikes(request: &ApprovalRequest, known: &Acquaintance) -> Vec<(Address, String)> {
    let given = || request.beneficiaries.iter().map(|it| it.address);
    let familiar = known.named.keys().chain(known.payees.keys()).copied();
    let mut alike = HashMap::<_, Vec<Address>>::new();
    for address in familiar.chain([sender(request)]).chain(given()) {
        alike.entry(likeness(address)).or_default().push(address);
    }
    given()
        .filter(|address| !known.named.contains_key(address))
        .filter_map(|address| {
            let other = alike.get(&likeness(address))?.iter().find(|&&it| it != address)?;
            let name = known.named.get(other).and_then(|(_, name)| name.as_ref());
            Some((
                address,
                name.map_or_else(|| other.to_string(), |name| format!("{name} ({other})")),
            ))
        })
        .collect()
}

fn some_of(addresses: &[Address]) -> Option<String> {
    let named: Vec<_> = addresses.iter().take(NAMED).map(Address::to_string).collect();
    match addresses.len().saturating_sub(NAMED) {
        _ if named.is_empty() => None,
        0 => Some(named.join(", ")),
        more => Some(format!("{} and {more} more", named.join(", "))),
    }
}

#[cfg(test)]
mod tests {
    use avalanche_ai_policy::Beneficiary;
    use avalanche_ai_types::Effects;

    use super::*;
    use crate::write::samples::*;

    fn said(request: &ApprovalRequest, named: &[(Address, &str)]) -> Vec<String> {
        let named = named.iter().map(|&(at, name)| (at, (Origin::Contact, Some(name.to_owned()))));
        let known = Acquaintance { named: named.collect(), payees: HashMap::new() };
        of(request, &known).into_iter().map(|it| it.message).collect()
    }

    fn benefiting(addresses: &[Address], origin: Origin) -> ApprovalRequest {
        let each = addresses.iter().map(|&address| Beneficiary { address, origin, name: None });
        ApprovalRequest { beneficiaries: each.collect(), ..opaque(Effects::default()) }
    }

    #[test]
    fn a_look_alike_shares_both_ends_with_another_address() {
        let differing_at = |byte: usize| {
            let mut address = ANN;
            address.0[byte] = 0;
            address
        };
        let warned = |address| said(&benefiting(&[address], Origin::Approved), &[(ANN, "Ann")]);
        let twin = differing_at(2);
        let warning =
            format!("{twin} looks like Ann ({ANN}), and is another address. Compare every digit.");
        assert_eq!(warned(twin), [warning]);
        for address in [ANN, BOB, differing_at(1), differing_at(18)] {
            assert!(warned(address).is_empty(), "{address}");
        }
    }

    #[test]
    fn new_recipients_are_named_up_to_three() {
        let all = [ANN, BOB, CONTRACT, Address::repeat_byte(0x55)];
        let new =
            |who: &str| format!("Nothing has been approved for {who} on this network before.");
        let three = format!("{ANN}, {BOB}, {CONTRACT}");
        assert_eq!(said(&benefiting(&all[..3], Origin::File), &[]), [new(&three)]);
        assert_eq!(said(&benefiting(&all, Origin::File), &[]), [new(&(three + " and 1 more"))]);
        assert_eq!(
            said(&benefiting(&[ANN], Origin::McpClient), &[]),
            [format!("An MCP client gave {ANN}. You did not."), new(&ANN.to_string())]
        );
    }

    #[test]
    fn a_payment_is_short_when_another_receives_less_than_is_sent() {
        let paid = |to, units| said(&payment(to, 5, moves(&[(ME, to, units, TOKEN)])), &[]);
        assert_eq!(paid(ANN, 4), [format!("{ANN} receives 4 TOK of the 5 TOK sent.")]);
        assert!([paid(ANN, 5), paid(ANN, 6), paid(ME, 5)].iter().all(Vec::is_empty));
    }
}
