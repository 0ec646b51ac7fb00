//! Who receives value or authority, and whether the operator ever named them.

use std::collections::{BTreeSet, HashMap, HashSet};

use avalanche_ai_evidence::record::Intent;
use avalanche_ai_policy::{Action, ApprovalRequest, Beneficiary, Origin};
use avalanche_ai_simulate::sandbox;
use avalanche_ai_store::{Query, Write};
use avalanche_ai_types::{Address, AssetId, Result, text::printable};
use avalanche_ai_words::{Lexicon, Words};
use futures::future::try_join_all;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{realm::Realm, request::sender};
use crate::{Caller, Context, NameSource};

const PAYEES: &str = "payees";
/// The largest named file that is searched for addresses.
const MAX_FILE_BYTES: u64 = 8 << 20;

/// An address that an approved request paid, empowered or created.
#[derive(Serialize, Deserialize)]
pub(super) struct Payee {
    pub(super) address: Address,
    deployed: bool,
}

/// The digits that a hurried reader compares: the first and the last four.
pub(super) fn likeness(address: Address) -> (Option<[u8; 2]>, Option<[u8; 2]>) {
    (address.first_chunk().copied(), address.last_chunk().copied())
}

fn likeness_tag(realm: &Realm, address: Address) -> String {
    let (first, last) = likeness(address);
    realm.key(alloy_primitives::hex::encode([first, last].map(Option::unwrap_or_default).concat()))
}

/// The writes that make a request's beneficiaries known from now on.
pub(super) fn remember(realm: &Realm, request: &ApprovalRequest) -> Result<Vec<Write>> {
    let paid = request.beneficiaries.iter().map(|it| (it.address, it.origin == Origin::Deployed));
    let created = request.effects.created.iter().map(|&address| (address, true));
    paid.chain(created)
        .map(|(address, deployed)| {
            let write = Write::put(PAYEES, realm.key(address), &Payee { address, deployed })?;
            Ok(write.tags([likeness_tag(realm, address)]))
        })
        .collect()
}

/// Everyone whom the arguments name, or who gains in simulation, in order and once each.
///
/// A token that skims a transfer, or a recipient that passes it on, decides for itself where that
/// goes. Where the bytes or a minimum bound what the sender gives, such gains are not counted.
pub(super) fn gainers(request: &ApprovalRequest, named: &[Address]) -> Vec<Address> {
    let (from, effects) = (sender(request), &request.effects);
    let actions: Option<Vec<_>> = request.transactions.iter().map(Action::of).collect();
    let payments = actions.iter().flatten().filter_map(|action| match *action {
        Action::Pay { asset, to, .. } => Some((asset, to)),
        _ => None,
    });
    let (paid_in, payees): (HashSet<AssetId>, Vec<Address>) = payments.unzip();
    let is_free = |asset: &AssetId| request.minimum.is_none() && !paid_in.contains(asset);

    let with_value =
        request.transactions.iter().filter(|tx| !tx.value.0.is_zero()).filter_map(|tx| tx.to);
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

/// The addresses that stand in a text as words of their own, and not within longer hex.
fn addresses_in(text: &str) -> HashSet<Address> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    words.filter_map(|word| word.to_lowercase().parse().ok()).collect()
}

/// What is known of addresses, apart from the call at hand.
pub(super) struct Acquaintance {
    /// Own accounts, contacts and listed contracts.
    pub(super) named: HashMap<Address, (Origin, Option<String>)>,
    /// The earlier payees that are, or look like, one of those asked about.
    pub(super) payees: HashMap<Address, Payee>,
}

impl Context {
    pub(super) async fn acquaintance(
        &self,
        realm: &Realm,
        asked: &[Address],
    ) -> Result<Acquaintance> {
        let (network, store) = (self.network(), self.gate.store());
        let registry = network.registry();
        let tokens = registry.tokens().map(|it| (it.symbol.as_str(), it.address));
        let listed = tokens.chain(registry.contracts());
        let mut named: HashMap<_, _> = listed
            .map(|(name, address)| (address, (Origin::Registry, Some(name.to_owned()))))
            .collect();
        for name in self.directory().on(network.chain_id()) {
            let origin = match name.source {
                NameSource::OwnAccount => Origin::Account,
                NameSource::AddressBook | NameSource::Memory => Origin::Contact,
                NameSource::Deployment | NameSource::Repository => continue,
            };
            if let Ok(address) = name.location.evm() {
                named.entry(address).or_insert((origin, Some(name.name.clone())));
            }
        }
        if network.is_sandbox() {
            named.entry(sandbox::ACCOUNT).or_insert((Origin::Account, None));
        }
        let tags: BTreeSet<_> = asked.iter().map(|&it| likeness_tag(realm, it)).collect();
        let lookups: Vec<_> =
            tags.into_iter().map(|tag| store.list(Query::all(PAYEES).tag(tag))).collect();
        let mut payees = HashMap::new();
        for document in try_join_all(lookups).await?.into_iter().flatten() {
            let payee: Payee = document.read()?;
            payees.insert(payee.address, payee);
        }
        Ok(Acquaintance { named, payees })
    }

    /// Says of each address where it came from.
    pub(super) async fn trace_origins(
        &self,
        realm: &Realm,
        request: &ApprovalRequest,
        addresses: &[Address],
        known: &Acquaintance,
        intermediaries: &[(Address, String)],
    ) -> Result<Vec<Beneficiary>> {
        let (words, by_word, by_file) = match &self.scope.caller {
            Caller::Operator { words } => (words, Origin::Operator, Origin::File),
            Caller::Client { words } => (words, Origin::McpClient, Origin::McpClient),
        };
        let intent = self.scope.journal.records::<Intent>()?.pop();
        let is_objective = intent.is_some_and(|intent| intent.action == "run");
        let words = if is_objective { self.naming_parties(words) } else { words.clone() };
        let in_files = self.addresses_in_named_files(&words, &request.arguments).await?;
        let standing = self.gate.in_force(realm, sender(request)).await?;
        let (whole, words) = (addresses_in(&words), words.to_lowercase());
        // Whoever makes a call directly has written all of it, its calldata too.
        let is_said = |address: Address| {
            whole.contains(&address) || (!is_objective && words.contains(&format!("{address:x}")))
        };
        let trace = |address: Address| {
            let payee = known.payees.get(&address);
            let is_approved = payee.is_some()
                || standing.iter().any(|it| it.granted.standing.recipients.contains(&address));
            let given = match in_files.contains(&address) {
                _ if is_said(address) => Some(by_word),
                in_file => in_file.then_some(by_file),
            };
            let (origin, name) = if let Some(named) = known.named.get(&address) {
                named.clone()
            } else if let Some((_, name)) = intermediaries.iter().find(|it| it.0 == address) {
                (Origin::Registry, Some(name.clone()))
            } else if payee.is_some_and(|it| it.deployed)
                || request.effects.created.contains(&address)
            {
                (Origin::Deployed, None)
            } else if is_approved && given.is_none_or(|origin| origin == Origin::McpClient) {
                (Origin::Approved, None)
            } else {
                (given.unwrap_or(Origin::Untrusted), None)
            };
            Beneficiary { address, origin, name }
        };
        Ok(addresses.iter().copied().map(trace).collect())
    }

    fn naming_parties(&self, objective: &str) -> String {
        let names = self.directory().names().iter().map(|it| it.name.clone()).collect();
        Words::parse(objective, &Lexicon { names, ..Lexicon::default() }).naming_parties()
    }

    /// The addresses in the files that the caller's words name. What a tool wrote for the operator
    /// does not count; for a client, whose addresses are all suspect, it makes no difference.
    async fn addresses_in_named_files(
        &self,
        words: &str,
        arguments: &Value,
    ) -> Result<HashSet<Address>> {
        let parsed = Words::parse(words, &Lexicon::default());
        let speaker = Caller::Operator { words: words.to_owned() };
        let given =
            arguments.get("file").and_then(Value::as_str).filter(|it| speaker.operator_said(it));
        let mut addresses = HashSet::new();
        for path in parsed.files().into_iter().chain(given).collect::<BTreeSet<_>>() {
            // A word that only looks like a file's name is no fault.
            let Ok(document) = self.read_document(path, MAX_FILE_BYTES) else { continue };
            let text = printable(&document.text().replace('\r', "\n")).into_owned();
            let is_operators = matches!(self.scope.caller, Caller::Operator { .. });
            if !(is_operators && self.was_written(&self.files().anywhere(path)?).await?) {
                addresses.extend(addresses_in(&text));
            }
        }
        Ok(addresses)
    }
}

#[cfg(test)]
mod tests {
    use avalanche_ai_policy::Minimum;
    use avalanche_ai_types::{Effects, U256};

    use super::*;
    use crate::write::samples::*;

    #[test]
    fn a_stored_payee_is_found_by_its_chain_and_its_outer_digits() {
        let realm = serde_json::from_str("\"43113\"").unwrap();
        let address = "0xAbCd000000000000000000000000000000001234".parse().unwrap();
        assert_eq!(likeness_tag(&realm, address), "43113/abcd1234");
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
        assert!(gainers(&ApprovalRequest { minimum, ..opaque(skimmed(TOKEN)) }, &[]).is_empty());
    }
}
