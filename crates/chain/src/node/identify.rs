//! Telling what an id or an address is, when it is not what was wanted.

use avalanche_ai_types::{AvaxAddress, Chain, Id, Problem};
use futures::future::{join, join_all};
use serde_json::json;

use super::{Node, Result, TxKind, found};
use crate::{ChainError, NodeMethod, PrimaryNetwork};

/// What a caller wanted an id to be.
#[derive(Clone, Copy)]
pub(super) enum IdKind {
    Subnet,
    Blockchain,
    Transaction,
}

impl IdKind {
    fn noun(self) -> &'static str {
        match self {
            Self::Subnet => "an L1's subnet id",
            Self::Blockchain => "a blockchain id",
            Self::Transaction => "a P-Chain transaction id",
        }
    }
}

/// What an id is, and what to do about it.
type Finding = (String, String);

impl Node {
    /// Which chain of the Primary Network has the blockchain id `id`, if any.
    pub async fn primary_chain(&self, id: Id) -> Option<Chain> {
        if id == Id::ZERO {
            return Some(Chain::P);
        }
        let known = self.network.primary().map_or([None; 2], |it| [it.c_chain, it.x_chain]);
        let chains = [Chain::C, Chain::X].into_iter().zip(known).map(async |(chain, known)| {
            let params = json!({"alias": chain});
            let asked = self.field(NodeMethod::InfoGetBlockchainId, params, "blockchainID");
            let own = if known.is_some() { known } else { asked.await.ok() };
            (own == Some(id)).then_some(chain)
        });
        join_all(chains).await.into_iter().flatten().next()
    }

    /// The error for a transaction id that the P-Chain does not know.
    pub async fn unknown_transaction(&self, id: Id) -> ChainError {
        self.mistaken(id, IdKind::Transaction).await
    }

    /// `addresses` as `chain` writes them, each once. Refuses those of another network.
    pub async fn own_addresses(
        &self,
        addresses: &[AvaxAddress],
        chain: Chain,
    ) -> Result<Vec<AvaxAddress>> {
        let hrp = match self.network.hrp() {
            Some(hrp) => hrp,
            None => {
                let id = self.network_id().await?;
                let primary = PrimaryNetwork::ALL.iter().find(|it| u64::from(it.network_id) == id);
                primary.map_or("custom", |it| it.hrp)
            }
        };
        if let Some(foreign) = addresses.iter().find(|it| it.hrp() != hrp) {
            let home = PrimaryNetwork::ALL.iter().find(|it| it.hrp == foreign.hrp());
            let kind = match home.map(|it| it.name) {
                Some("fuji") => "Fuji",
                name => name.unwrap_or("custom network's"),
            };
            let name = self.network.name();
            let message = format!("{foreign} is a {kind} address and the network is {name}");
            let hint = format!("Name its network, or give an address that starts with P-{hrp}1.");
            return Err(Problem::input("wrong-network-address", message, hint).into());
        }
        let mut own: Vec<_> = addresses.iter().map(|it| it.on(chain)).collect();
        own.sort_unstable();
        own.dedup();
        Ok(own)
    }

    /// The error for an id that is not of the `wanted` kind on this network.
    pub(super) async fn mistaken(&self, id: Id, wanted: IdKind) -> ChainError {
        let (wanted, network) = (wanted.noun(), self.network.name());
        let finding = match well_known(id) {
            Some(finding) => Some(finding),
            None => self.look_up(id).await,
        };
        let problem = match finding {
            Some((kind, hint)) => {
                let message = format!("{id} is {kind}, and {wanted} is needed here");
                Problem::input("wrong-id-kind", message, hint)
            }
            None => Problem::input(
                "unknown-id",
                format!("{id} is not {wanted} that {network} knows"),
                "Check the id, and that it belongs to this network and not to another.",
            ),
        };
        problem.into()
    }

    /// A lookup that fails only makes the error less specific, so its own error is dropped.
    async fn look_up(&self, id: Id) -> Option<Finding> {
        let params = json!({"validationID": id});
        let validation = self.field::<Id>(NodeMethod::PlatformGetL1Validator, params, "subnetID");
        let (transaction, validation) = join(self.platform_tx(id), validation).await;
        let of_subnet = |subnet| format!("Its subnet id is {subnet}.");
        if let Ok(subnet) = validation {
            return Some(("an L1 validator's validation id".into(), of_subnet(subnet)));
        }
        let Some(transaction) = transaction.ok().flatten() else {
            let params = json!({"txID": id, "encoding": "hex"});
            found(self.call::<serde::de::IgnoredAny>(NodeMethod::AvmGetTx, params).await)
                .ok()??;
            let hint = "portfolio shows where an address's funds are, on every chain.";
            return Some(("an X-Chain transaction id".into(), hint.into()));
        };
        Some(match (transaction.kind, transaction.subnet_id) {
            (Some(TxKind::CreateChain), Some(subnet)) => {
                ("a blockchain id".into(), of_subnet(subnet))
            }
            (Some(TxKind::CreateSubnet), _) => {
                ("a subnet id".into(), "Give it as subnet_id.".into())
            }
            (_, subnet) => (
                "a P-Chain transaction id".into(),
                subnet.map_or_else(|| "pchain_tx_get says what it did.".into(), of_subnet),
            ),
        })
    }
}

fn well_known(id: Id) -> Option<Finding> {
    let hint = "validator_search and validator_get cover the Primary Network.";
    if id == Id::ZERO {
        return Some(("the id of the Primary Network and its P-Chain".into(), hint.into()));
    }
    PrimaryNetwork::ALL.iter().find_map(|network| {
        let ids = [
            (network.c_chain, "the blockchain id of the C-Chain"),
            (network.x_chain, "the blockchain id of the X-Chain"),
            (network.avax_asset, "the asset id of AVAX"),
        ];
        let (_, kind) = ids.into_iter().find(|(known, _)| *known == Some(id))?;
        Some((format!("{kind} on {}", network.name), hint.into()))
    })
}
