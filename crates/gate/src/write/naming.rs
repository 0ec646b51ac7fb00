//! Putting names beside the addresses of a write.

use avalanche_ai_chain::Network;
use avalanche_ai_policy::{AddressNames, ApprovalRequest};
use avalanche_ai_types::{Address, AssetId, Result};

use super::screen::screen;
use crate::{Account, Context, Directory, Name, NameSource};

/// What an account of the operator's is called when it is not "my wallet".
const OWN_ACCOUNT: &str = "my account";

impl Directory {
    /// The names that can be trusted on a network: the registry's, and then the operator's. Those of
    /// deployments are left out, since a tool or a model could have chosen them.
    pub fn address_names(&self, network: &Network) -> AddressNames {
        let registry = network.registry();
        let tokens = registry.tokens().map(|it| (it.symbol.as_str(), it.address));
        let listed = tokens.chain(registry.contracts()).map(|(name, at)| (at, name.to_owned()));
        let trusted = || self.on(network.chain_id()).filter(|it| it.source.is_operators());
        // A name that an earlier entry has taken means another address.
        let given = trusted().filter_map(|Name { name, location, .. }| {
            let (address, account) = (location.evm().ok()?, name.parse().ok()?);
            let means = matches!(account, Account::Named(_))
                && self.address(&account, network).is_ok_and(|it| it == address);
            means.then(|| (address, name.clone()))
        });
        let own = trusted().filter(|it| it.source == NameSource::OwnAccount);
        let own = own.filter_map(|it| Some((it.location.evm().ok()?, OWN_ACCOUNT.to_owned())));
        listed.chain(given).chain(own).collect()
    }
}

impl Context {
    pub(super) fn address_names(&self) -> AddressNames {
        self.directory().address_names(self.network())
    }

    /// Names the addresses in a request's text, and keeps in it the names that its screen needs.
    pub(super) fn name_addresses(&self, request: &mut ApprovalRequest) -> Result<()> {
        let names = self.address_names().or(names_in(request));
        let warnings = request.warnings.iter_mut().map(|it| &mut it.message);
        let lines = request.labels.iter_mut().chain(&mut request.notes).chain(warnings);
        for text in lines.chain([&mut request.title]) {
            *text = names.annotate(text);
        }
        request.names = names.mentioned_in(&screen(request)?);
        Ok(())
    }
}

/// The names that a request's beneficiaries and listed tokens carry. A request of release 0.1.0 has
/// no others.
pub(super) fn names_in(request: &ApprovalRequest) -> impl Iterator<Item = (Address, String)> {
    let tokens = request.assets.iter().filter_map(|asset| match asset.id {
        AssetId::Token(token) if asset.listed => Some((token, asset.symbol.clone())),
        _ => None,
    });
    let named = request.beneficiaries.iter().filter_map(|it| Some((it.address, it.name.clone()?)));
    tokens.chain(named.filter(|(address, name)| *name != address.to_string()))
}
