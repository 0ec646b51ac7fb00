//! Finding out where the addresses of a write's beneficiaries came from.

use std::collections::{BTreeSet, HashMap, HashSet};

use avalanche_ai_approval::{EvmPayload, Origin, Provenance};
use avalanche_ai_books::ChainKey;
use avalanche_ai_evidence::record::Intent;
use avalanche_ai_simulate::sandbox;
use avalanche_ai_types::{Address, Result, text::printable};
use avalanche_ai_words::{Lexicon, Words};
use avalanche_ai_workspace::{Caller, NameSource};
use serde_json::Value;

use super::{payees::Payees, rail::EvmWrite};

/// The largest named file that is searched for addresses.
const MAX_FILE_BYTES: u64 = 8 << 20;

impl EvmWrite<'_> {
    /// All that is known of the origins of `addresses`, who gain from `payload`.
    pub(crate) async fn provenance(
        &self,
        payload: &EvmPayload,
        addresses: &[Address],
        intermediaries: Vec<(Address, String)>,
    ) -> Result<Provenance> {
        let (books, chain) = (&self.rail.books, ChainKey::of(&payload.network));
        let payees = Payees(&books.db).like(&chain, addresses).await?;
        let deployed = payees.iter().filter(|it| it.deployed).map(|it| it.address);
        let deployed = deployed.chain(payload.effects.created.iter().copied()).collect();
        let standing = books.standing_approvals.active_for(&chain, payload.sender()).await?;

        let (Caller::Operator { words } | Caller::Client { words }) = self.caller;
        let is_objective =
            self.journal.records::<Intent>()?.pop().is_some_and(|intent| intent.action == "run");
        let words = if is_objective { self.naming_parties(words) } else { words.clone() };
        let mut in_words = addresses_in(&words);
        if !is_objective {
            // Whoever makes a call directly has written all of it, so its calldata counts too.
            let words = words.to_lowercase();
            in_words.extend(addresses.iter().filter(|it| words.contains(&format!("{it:x}"))));
        }
        let in_files = self.addresses_in_named_files(&words).await?;
        Ok(Provenance {
            named: self.named_addresses(),
            intermediaries,
            deployed,
            payees: payees.iter().map(|it| it.address).collect(),
            standing_recipients: standing
                .into_iter()
                .flat_map(|it| it.granted.standing.recipients)
                .collect(),
            in_words,
            in_files,
            is_from_client: matches!(self.caller, Caller::Client { .. }),
        })
    }

    /// The registry's contracts, and the operator's accounts and contacts.
    fn named_addresses(&self) -> HashMap<Address, (Origin, Option<String>)> {
        let network = self.evm.network();
        let registry = network.registry();
        let tokens = registry.tokens().map(|it| (it.symbol.as_str(), it.address));
        let listed = tokens.chain(registry.contracts());
        let mut named: HashMap<_, _> = listed
            .map(|(name, address)| (address, (Origin::Registry, Some(name.to_owned()))))
            .collect();
        for name in self.workspace.directory.on(network.chain_id()) {
            let origin = match name.source {
                NameSource::OwnAccount => Origin::Account,
                NameSource::AddressBook | NameSource::Memory => Origin::Contact,
                // A model or a tool could have chosen these names.
                NameSource::Deployment | NameSource::Repository => continue,
            };
            if let Ok(address) = name.location.evm() {
                named.entry(address).or_insert((origin, Some(name.name.clone())));
            }
        }
        if network.is_sandbox() {
            named.entry(sandbox::ACCOUNT).or_insert((Origin::Account, None));
        }
        named
    }

    /// The objective without the addresses that it only asks about or warns of.
    fn naming_parties(&self, objective: &str) -> String {
        let names = self.workspace.directory.names().iter().map(|it| it.name.clone()).collect();
        Words::parse(objective, &Lexicon { names, ..Lexicon::default() }).naming_parties()
    }

    /// The addresses in the files that the caller's words name. What a tool wrote for the operator
    /// does not count; for a client, whose addresses are all suspect, it makes no difference.
    async fn addresses_in_named_files(&self, words: &str) -> Result<HashSet<Address>> {
        let parsed = Words::parse(words, &Lexicon::default());
        let speaker = Caller::Operator { words: words.to_owned() };
        let given = self
            .arguments
            .get("file")
            .and_then(Value::as_str)
            .filter(|it| speaker.operator_said(it));
        let mut addresses = HashSet::new();
        for path in parsed.files().into_iter().chain(given).collect::<BTreeSet<_>>() {
            // A word that only looks like a file's name is no fault.
            let Ok(document) = self.workspace.read_document(self.caller, path, MAX_FILE_BYTES)
            else {
                continue;
            };
            let text = printable(&document.text().replace('\r', "\n")).into_owned();
            let is_operators = matches!(self.caller, Caller::Operator { .. });
            if !(is_operators
                && self
                    .rail
                    .books
                    .written_files
                    .contains(&self.workspace.files.anywhere(path)?)
                    .await?)
            {
                addresses.extend(addresses_in(&text));
            }
        }
        Ok(addresses)
    }
}

/// The addresses that stand in a text as words of their own, and not within longer hex.
fn addresses_in(text: &str) -> HashSet<Address> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    words.filter_map(|word| word.to_lowercase().parse().ok()).collect()
}
