//! From context to the names that tools resolve: "my wallet", contacts and deployments.

use avalanche_ai_gate::{
    Account, Directory, Files, Location, MY_WALLET, Name, NameSource, Workspace,
};
use avalanche_ai_simulate::sandbox;
use avalanche_ai_types::{Address, Problem, Result, SANDBOX_CHAIN_ID, text::quoted};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Layer, Layers, Resolved, repository};
use crate::Runtime;

/// The key of the default account.
pub const ACCOUNT: &str = "account";
const CONTACT: &str = "contacts.";

/// An entry of the address book.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Contact {
    /// The name.
    pub name: String,
    /// Its address, or its addresses on the EVM side and on the P- and X-Chains.
    pub address: String,
}

impl Contact {
    /// The context key under which the address book keeps a name.
    pub fn key(name: &str) -> String {
        format!("{CONTACT}{}", name.trim())
    }
}

impl Resolved {
    /// The name that the setting gives to an address, if it is a contact or a deployment.
    pub(crate) fn name(&self) -> Option<&str> {
        let key = &self.winner.key;
        key.strip_prefix(CONTACT).or_else(|| Some(repository::deployment(key)?.1))
    }
}

impl Layers {
    /// The address book.
    pub fn contacts(&self) -> Vec<Contact> {
        let contacts = self.resolved().into_iter().filter_map(|Resolved { winner, .. }| {
            Some(Contact {
                name: winner.key.strip_prefix(CONTACT)?.to_owned(),
                address: winner.value,
            })
        });
        contacts.collect()
    }

    /// The account that was set as the default, or else the signer's only one.
    pub fn default_account(&self) -> Option<Address> {
        let mut set = self.get(ACCOUNT).into_iter().flat_map(str::split_whitespace);
        set.find_map(|it| it.parse().ok()).or(match self.accounts[..] {
            [only] => Some(only),
            _ => None,
        })
    }

    /// The signer's accounts. The only one is "my wallet" unless a default is set, and the others
    /// go by their addresses.
    fn signer_names(&self) -> impl Iterator<Item = Name> {
        let default = self.default_account();
        self.accounts.iter().map(move |&address| Name {
            name: if Some(address) == default { MY_WALLET.to_owned() } else { address.to_string() },
            location: Location::Evm(address),
            chain_id: None,
            source: NameSource::OwnAccount,
        })
    }

    fn names(&self) -> Vec<Name> {
        let mut names = Vec::new();
        for Resolved { winner, .. } in self.resolved() {
            let (name, chain_id, source) = match (winner.key.as_str(), winner.layer) {
                (key, Layer::Repository) => match repository::deployment(key) {
                    Some((chain_id, name)) => (name, Some(chain_id), NameSource::Repository),
                    None => continue,
                },
                (ACCOUNT, _) => (MY_WALLET, None, NameSource::OwnAccount),
                (key, _) => match key.strip_prefix(CONTACT) {
                    Some(name) => (name, None, NameSource::AddressBook),
                    None => continue,
                },
            };
            let locations = winner.value.split_whitespace().filter_map(|it| it.parse().ok());
            names.extend(locations.map(|location| Name {
                name: name.to_owned(),
                location,
                chain_id,
                source,
            }));
        }
        names
    }
}

impl Runtime {
    /// What the gate needs of a task's context.
    pub(crate) async fn workspace(&self, layers: &Layers) -> Result<Workspace> {
        let mut names = layers.names();
        let funded = Name {
            name: MY_WALLET.to_owned(),
            location: Location::Evm(sandbox::ACCOUNT),
            chain_id: Some(SANDBOX_CHAIN_ID),
            source: NameSource::OwnAccount,
        };
        // The operator's own account holds something on the sandbox only if that is a fork.
        let is_fork = self.sandbox().refresh().await?.is_some();
        names.insert(if is_fork { names.len() } else { 0 }, funded);
        // After the sandbox's account, so that making a key does not leave rehearsals unfunded.
        names.extend(layers.signer_names());
        let (labels, mut book) = self.labels().await?;
        names.extend(labels);
        book.extend(layers.book.clone());
        let dispute = self.dispute(&book, layers.ledger_size).await?;
        names.extend(self.gate().deployment_names().await?);
        // What the operator wrote down comes first, then what was deployed from here, and last what
        // a file in the project says.
        names.sort_by_key(|name| {
            (!name.source.is_operators(), name.source == NameSource::Repository)
        });
        Ok(Workspace {
            directory: Directory::new(names).disputed(dispute),
            files: Files::new(layers.project.clone(), self.protected()),
            artifacts: layers.get(repository::ARTIFACTS).map(|folder| layers.project.join(folder)),
            solc: self
                .config()
                .solc
                .as_ref()
                .map(|it| self.home().config().with_file_name("").join(it)),
        })
    }

    /// Refuses text that holds a seed phrase or a private key.
    pub(crate) fn screen(&self, text: &str, layers: &Layers) -> Result<()> {
        let named = layers.names().into_iter().filter_map(|name| name.location.evm().ok());
        let known: Vec<_> = named.chain(layers.accounts.iter().copied()).collect();
        avalanche_ai_words::screen(text, &known)
    }
}

/// Whether a key's value is an address that payments go to or come from.
pub(super) fn is_address_key(key: &str) -> bool {
    key == ACCOUNT || key.starts_with(CONTACT)
}

/// Checks the value of a key that names addresses, and gives it in its standard spelling.
pub(super) fn normalize(key: &str, value: &str) -> Result<String> {
    match key.strip_prefix(CONTACT).map(|name| (name, name.parse())) {
        Some((_, Ok(Account::Named(name)))) if !name.eq_ignore_ascii_case(MY_WALLET) => {}
        Some((name, _)) => {
            let message = format!("{} cannot be a contact's name", quoted(name));
            return Err(Problem::input(
                "bad-name",
                message,
                "Give the name first, then the address.",
            ));
        }
        None if key == ACCOUNT => {}
        None => return Ok(value.to_owned()),
    }
    let words = value.split([' ', ',']).filter(|word| !word.is_empty());
    match words.map(str::parse).collect::<Result<Vec<Location>>>()?.as_slice() {
        [one] => Ok(one.to_string()),
        [evm @ Location::Evm(_), avax @ Location::Avax(_)]
        | [avax @ Location::Avax(_), evm @ Location::Evm(_)] => Ok(format!("{evm} {avax}")),
        _ => Err(Problem::input(
            "bad-address",
            format!("{} is not one address", quoted(value)),
            "Give a 0x address, a P- or X-Chain address, or one of each.",
        )),
    }
}
