//! Reasons to look twice that show in a write's effects and beneficiaries.

use std::collections::HashMap;

use avalanche_ai_types::{Address, AssetId, I256};

use crate::{
    amounts::{show_amount, show_token},
    beneficiary::Origin,
    evm::{EvmPayload, change_of},
    provenance::Provenance,
    request::Warning,
};

/// How many addresses a warning names. A batch can have thousands.
const NAMED: usize = 3;

/// What an approver should look at twice in `payload`.
pub fn warnings(payload: &EvmPayload, known: &Provenance) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let mut warn = |code: &str, message: String| warnings.push(Warning::new(code, message));
    for (address, original) in look_alikes(payload, known) {
        warn(
            "look-alike",
            format!(
                "{address} looks like {original}, and is another address. Compare every digit."
            ),
        );
    }
    let with = |wanted: fn(Origin) -> bool| {
        let matching = payload.beneficiaries.iter().filter(move |it| wanted(it.origin));
        matching.map(|it| it.address).filter(|it| !known.payees.contains(it)).collect::<Vec<_>>()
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
    for allowance in payload.effects.allowances.iter().filter(|it| it.is_unlimited()) {
        let (spender, token) = (allowance.spender, show_token(&payload.assets, allowance.token));
        warn(
            "unlimited-allowance",
            format!("{spender} can take any amount of {token}, now and later."),
        );
    }
    for ((asset, to), units) in payload.payments() {
        let gain = change_of(&payload.effects, to, asset);
        if asset == AssetId::Token(to) {
            warn(
                "token-contract",
                format!("{to} is the token's own contract. Tokens sent there are usually lost."),
            );
        } else if to != payload.sender() && I256::try_from(units).is_ok_and(|units| gain < units) {
            let [sent, kept] = [units, gain.max(I256::ZERO).unsigned_abs()]
                .map(|it| show_amount(&payload.assets, asset, it));
            warn("short-payment", format!("{to} receives {kept} of the {sent} sent."));
        }
    }
    if payload.inconclusive {
        let message = "A precompile that the simulation does not model takes part, so effects may be missing.";
        warn("inconclusive", message.to_owned());
    }
    warnings
}

/// The digits that a hurried reader compares: the first and the last four.
pub fn outer_digits(address: Address) -> (Option<[u8; 2]>, Option<[u8; 2]>) {
    (address.first_chunk().copied(), address.last_chunk().copied())
}

/// Each beneficiary with no name that resembles a known address, or another beneficiary.
fn look_alikes(payload: &EvmPayload, known: &Provenance) -> Vec<(Address, String)> {
    let given = || payload.beneficiaries.iter().map(|it| it.address);
    let familiar = known.named.keys().chain(&known.payees).copied();
    let mut alike = HashMap::<_, Vec<Address>>::new();
    for address in familiar.chain([payload.sender()]).chain(given()) {
        alike.entry(outer_digits(address)).or_default().push(address);
    }
    given()
        .filter(|address| !known.named.contains_key(address))
        .filter_map(|address| {
            let other = alike.get(&outer_digits(address))?.iter().find(|&&it| it != address)?;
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
    use avalanche_ai_types::Effects;

    use super::*;
    use crate::{beneficiary::Beneficiary, samples::*};

    fn said(payload: &EvmPayload, named: &[(Address, &str)]) -> Vec<String> {
        let named = named.iter().map(|&(at, name)| (at, (Origin::Contact, Some(name.to_owned()))));
        let known = Provenance { named: named.collect(), ..Provenance::default() };
        warnings(payload, &known).into_iter().map(|it| it.message).collect()
    }

    fn benefiting(addresses: &[Address], origin: Origin) -> EvmPayload {
        let each = addresses.iter().map(|&address| Beneficiary { address, origin, name: None });
        EvmPayload { beneficiaries: each.collect(), ..opaque(Effects::default()) }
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
