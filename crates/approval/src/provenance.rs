//! Who gains from a write, and where each of their addresses came from.
//!
//! A model reads text from strangers, so an address that only the model has come up with may be an
//! attacker's. Policy therefore denies any beneficiary that cannot be traced to the operator.

use std::collections::{HashMap, HashSet};

use avalanche_ai_types::{Address, AssetId};

use crate::{
    action::Action,
    beneficiary::{Beneficiary, Origin},
    evm::EvmPayload,
};

/// All that is known of where addresses came from.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// The operator's accounts and contacts, and the registry's contracts.
    pub named: HashMap<Address, (Origin, Option<String>)>,
    /// Contracts that the tool found by asking a contract of the registry, with their names.
    pub intermediaries: Vec<(Address, String)>,
    /// Contracts that were deployed from here, or that this write deploys.
    pub deployed: HashSet<Address>,
    /// The beneficiaries of earlier approvals that are, or look like, one of this write's.
    pub payees: HashSet<Address>,
    /// The recipients of the sender's active standing approvals.
    pub standing_recipients: HashSet<Address>,
    /// The addresses that the caller wrote out.
    pub in_words: HashSet<Address>,
    /// The addresses in the files that the caller named.
    pub in_files: HashSet<Address>,
    /// Whether the caller is an MCP client, whose words are not the operator's.
    pub is_from_client: bool,
}

impl Provenance {
    /// `address`, with the most trustworthy origin that it has.
    pub fn trace(&self, address: Address) -> Beneficiary {
        let (in_words, in_files) =
            (self.in_words.contains(&address), self.in_files.contains(&address));
        let (origin, name) = if let Some(named) = self.named.get(&address) {
            named.clone()
        } else if let Some((_, name)) = self.intermediaries.iter().find(|it| it.0 == address) {
            (Origin::Registry, Some(name.clone()))
        } else if self.deployed.contains(&address) {
            (Origin::Deployed, None)
        } else if in_words && !self.is_from_client {
            (Origin::Operator, None)
        } else if in_files && !self.is_from_client {
            (Origin::File, None)
        } else if self.payees.contains(&address) || self.standing_recipients.contains(&address) {
            (Origin::Approved, None)
        } else if in_words || in_files {
            (Origin::McpClient, None)
        } else {
            (Origin::Untrusted, None)
        };
        Beneficiary { address, origin, name }
    }
}

/// Everyone whom the arguments name, or who gains in simulation, in order and once each.
///
/// A token that skims a transfer, or a recipient that passes it on, decides for itself where that
/// goes. Where the bytes or a minimum bound what the sender gives, such gains are not counted.
pub fn gainers(payload: &EvmPayload, named: &[Address]) -> Vec<Address> {
    let (from, effects) = (payload.sender(), &payload.effects);
    let actions: Option<Vec<_>> = payload.transactions.iter().map(Action::of).collect();
    let payments = actions.iter().flatten().filter_map(|action| match *action {
        Action::Pay { asset, to, .. } => Some((asset, to)),
        _ => None,
    });
    let (paid_in, payees): (HashSet<AssetId>, Vec<Address>) = payments.unzip();
    let is_free = |asset: &AssetId| payload.minimum.is_none() && !paid_in.contains(asset);

    let with_value =
        payload.transactions.iter().filter(|tx| !tx.value.0.is_zero()).filter_map(|tx| tx.to);
    let sent = effects
        .transfers
        .iter()
        .filter(|it| it.from == from && !it.amount.is_zero() && is_free(&it.asset));
    let richer =
        effects.balance_changes.iter().filter(|it| it.change.is_positive() && is_free(&it.asset));
    let allowed = effects.allowances.iter().filter(|it| it.owner == from && !it.amount.is_zero());
    let found = payees
        .into_iter()
        .chain(with_value)
        .chain(sent.map(|it| it.to))
        .chain(richer.map(|it| it.account))
        .chain(allowed.map(|it| it.spender))
        .chain(effects.nft_transfers.iter().map(|it| it.to))
        .chain(effects.authority.iter().filter(|it| it.granted).map(|it| it.holder))
        .filter(|address| !address.is_zero());
    let mut seen = HashSet::from([from]);
    named.iter().copied().chain(found).filter(|&address| seen.insert(address)).collect()
}

#[cfg(test)]
mod tests {
    use avalanche_ai_types::{Effects, U256};

    use super::*;
    use crate::{evm::Minimum, samples::*};

    #[test]
    fn an_address_has_the_most_trustworthy_of_its_origins() {
        let mut known = Provenance::default();
        let mut after = |learn: fn(&mut Provenance)| {
            learn(&mut known);
            known.trace(ANN).origin
        };
        assert_eq!(after(|it| it.in_words.extend([BOB])), Origin::Untrusted);
        assert_eq!(
            after(|it| (it.in_files, it.is_from_client) = ([ANN].into(), true)),
            Origin::McpClient
        );
        assert_eq!(
            after(|it| std::mem::swap(&mut it.in_files, &mut it.in_words)),
            Origin::McpClient
        );
        assert_eq!(after(|it| it.standing_recipients.extend([ANN])), Origin::Approved);
        assert_eq!(
            after(|it| (it.payees, it.standing_recipients) = ([ANN].into(), [].into())),
            Origin::Approved
        );
        assert_eq!(after(|it| it.in_files.extend([ANN])), Origin::Approved);
        assert_eq!(after(|it| (it.in_words, it.is_from_client) = ([].into(), false)), Origin::File);
        assert_eq!(after(|it| it.in_words.extend([ANN])), Origin::Operator);
        assert_eq!(after(|it| it.deployed.extend([ANN])), Origin::Deployed);
        assert_eq!(after(|it| it.intermediaries.push((ANN, "pool".into()))), Origin::Registry);
        assert_eq!(after(|it| it.named.extend([(ANN, (Origin::Contact, None))])), Origin::Contact);
    }

    #[test]
    fn whoever_gets_value_or_authority_is_a_beneficiary() {
        let unannounced = Effects { transfers: Vec::new(), ..moves(&[(ME, ANN, 1, TOKEN)]) };
        for effects in [
            moves(&[(ME, ANN, 1, TOKEN), (ANN, ME, 1, TOKEN)]),
            moves(&[(BOB, ANN, 1, COIN)]),
            unannounced,
            allows(ME, ANN, U256::ONE),
            gives_nft(ME, ANN),
            empowers(ANN, true),
        ] {
            assert_eq!(gainers(&opaque(effects.clone()), &[]), [ANN], "{effects:?}");
        }
        assert_eq!(gainers(&call(ANN, 1, &[1], Effects::default()), &[BOB, ME, BOB]), [BOB, ANN]);
    }

    #[test]
    fn whoever_gets_nothing_is_not() {
        for effects in [
            moves(&[(ME, ANN, 0, TOKEN)]),
            moves(&[(ME, Address::ZERO, 1, TOKEN)]),
            moves(&[(BOB, ANN, 1, TOKEN), (ANN, ME, 1, TOKEN)]),
            allows(ME, ANN, U256::ZERO),
            allows(BOB, ANN, U256::ONE),
            empowers(ANN, false),
        ] {
            assert!(gainers(&opaque(effects.clone()), &[]).is_empty(), "{effects:?}");
        }
    }

    #[test]
    fn a_skim_counts_only_where_nothing_bounds_the_loss() {
        let skimmed = |asset| moves(&[(ME, ANN, 4, TOKEN), (ME, BOB, 1, asset)]);
        assert_eq!(gainers(&payment(ANN, 5, skimmed(TOKEN)), &[]), [ANN]);
        assert_eq!(gainers(&payment(ANN, 5, skimmed(COIN)), &[]), [ANN, BOB]);
        let minimum = Some(Minimum { asset: COIN, amount: U256::ONE });
        assert!(gainers(&EvmPayload { minimum, ..opaque(skimmed(TOKEN)) }, &[]).is_empty());
    }
}
