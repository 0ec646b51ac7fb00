//! The addresses that approved requests have paid, empowered or created.

use std::collections::BTreeSet;

use avalanche_ai_approval::{EvmPayload, Origin, outer_digits};
use avalanche_ai_books::{ChainKey, Database};
use avalanche_ai_store::{Query, Write};
use avalanche_ai_types::{Address, Result};
use futures::future::try_join_all;
use serde::{Deserialize, Serialize};

const PAYEES: &str = "payees";

/// A stored format.
#[derive(Serialize, Deserialize)]
pub(crate) struct Payee {
    pub(crate) address: Address,
    pub(crate) deployed: bool,
}

/// The payees of every chain. Each is tagged with its outer digits, so that one lookup finds both
/// an address and those that look like it.
pub(crate) struct Payees<'a>(pub(crate) &'a Database);

impl Payees<'_> {
    /// The writes that make a payload's beneficiaries known from now on.
    pub(crate) fn remember(&self, payload: &EvmPayload) -> Result<Vec<Write>> {
        let chain = ChainKey::of(&payload.network);
        let paid =
            payload.beneficiaries.iter().map(|it| (it.address, it.origin == Origin::Deployed));
        let created = payload.effects.created.iter().map(|&address| (address, true));
        let write = |(address, deployed)| {
            let write = Write::put(PAYEES, chain.key(address), &Payee { address, deployed })?;
            Ok(write.tags([tag(&chain, address)]))
        };
        paid.chain(created).map(write).collect()
    }

    /// The payees that are, or look like, one of `addresses`.
    pub(crate) async fn like(&self, chain: &ChainKey, addresses: &[Address]) -> Result<Vec<Payee>> {
        let tags: BTreeSet<_> = addresses.iter().map(|&it| tag(chain, it)).collect();
        let lookups: Vec<_> =
            tags.into_iter().map(|tag| self.0.list::<Payee>(Query::all(PAYEES).tag(tag))).collect();
        Ok(try_join_all(lookups).await?.into_iter().flatten().collect())
    }
}

fn tag(chain: &ChainKey, address: Address) -> String {
    let (first, last) = outer_digits(address);
    chain.key(alloy_primitives::hex::encode([first, last].map(Option::unwrap_or_default).concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_payee_is_found_by_its_chain_and_its_outer_digits() {
        let chain = serde_json::from_str("\"43113\"").unwrap();
        let address = "0xAbCd000000000000000000000000000000001234".parse().unwrap();
        assert_eq!(tag(&chain, address), "43113/abcd1234");
    }
}
