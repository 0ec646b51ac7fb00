//! Telling what an id or an address is, when it is not what was wanted.

use std::sync::Arc;

use avalanche_ai_types::{Address, AvaxAddress, B256, Chain, Id, Problem, U256};
use futures::future::{join, join_all};
use serde::de::IgnoredAny;
use serde_json::json;

use super::{Node, Result, TxKind};
use crate::{ChainError, Evm, NodeMethod, PrimaryNetwork, Trace};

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
        self.mistaken(id, "a P-Chain transaction id").await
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

    /// The error for an id that is not the `wanted` kind of id on this network.
    pub(super) async fn mistaken(&self, id: Id, wanted: &str) -> ChainError {
        let unknown = || {
            Problem::input(
                "unknown-id",
                format!("{id} is not {wanted} that {} knows", self.network.name()),
                "Check the id, and that it belongs to this network and not to another.",
            )
        };
        let finding = match padded(id) {
            None => self.identify(id).await,
            finding => finding,
        };
        let problem = finding.map(|it| wrong_kind(&id.to_string(), it, wanted));
        problem.unwrap_or_else(unknown).into()
    }

    /// What 32 bytes name on any chain of this network. A lookup that fails only makes an error
    /// less specific, so its own error is dropped.
    async fn identify(&self, id: Id) -> Option<Finding> {
        if let Some(finding) = well_known(id) {
            return Some(finding);
        }
        let (on_p_chain, on_evm) = join(self.on_p_chain(id), self.on_evm(id)).await;
        match on_p_chain.or(on_evm) {
            None => self.moves_funds(id).await,
            finding => finding,
        }
    }

    async fn on_p_chain(&self, id: Id) -> Option<Finding> {
        let params = json!({"validationID": id});
        let validation = self.field::<Id>(NodeMethod::PlatformGetL1Validator, params, "subnetID");
        let (transaction, validation) = join(self.platform_tx(id), validation).await;
        let of_subnet = |subnet| format!("Its subnet id is {subnet}.");
        if let Ok(subnet) = validation {
            return Some(("an L1 validator's validation id".into(), of_subnet(subnet)));
        }
        let transaction = transaction.ok()??;
        Some(match (transaction.kind, transaction.subnet_id.filter(|it| *it != Id::ZERO)) {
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

    async fn on_evm(&self, Id(hash): Id) -> Option<Finding> {
        let evm = Evm::new(Arc::clone(&self.network), Trace::default());
        let (kind, tool) = match join(evm.transaction(hash), evm.block_by_hash(hash)).await {
            (Ok(Some(_)), _) => ("an EVM transaction hash", "tx_get"),
            (_, Ok(Some(_))) => ("an EVM block hash", "block_get"),
            _ => return None,
        };
        Some((kind.into(), format!("{tool} takes it as hash={hash}.")))
    }

    /// An X-Chain transaction, or an import or export of the C-Chain, which is no EVM transaction.
    async fn moves_funds(&self, id: Id) -> Option<Finding> {
        let params = json!({"txID": id, "encoding": "hex"});
        let get = |method| self.call::<IgnoredAny>(method, params.clone());
        let kind = match join(get(NodeMethod::AvmGetTx), get(NodeMethod::AvaxGetAtomicTx)).await {
            (Ok(_), _) => "an X-Chain transaction id",
            (_, Ok(_)) => "the id of a C-Chain import or export",
            _ => return None,
        };
        Some((kind.into(), "portfolio shows where an address's funds are, on every chain.".into()))
    }
}

impl Evm {
    /// The error for a hash that is not the `wanted` kind of hash, if it names something else.
    pub async fn mistaken(&self, hash: B256, wanted: &str) -> Option<Problem> {
        let id = Some(Id(hash)).filter(|id| *id != Id::ZERO)?;
        let node = Node::new(Arc::clone(self.network()), Trace::default());
        // A transaction that has just reached the node is what was wanted after all.
        let finding = node.identify(id).await.filter(|(kind, _)| kind != wanted)?;
        Some(wrong_kind(&hash.to_string(), finding, wanted))
    }
}

fn wrong_kind(id: &str, (kind, hint): Finding, wanted: &str) -> Problem {
    Problem::input("wrong-id-kind", format!("{id} is {kind}, and {wanted} is needed here"), hint)
}

/// A real id is a hash, so one that starts with 12 zero bytes is a shorter value in a `bytes32`.
fn padded(Id(word): Id) -> Option<Finding> {
    let address =
        Some(Address::from_word(word)).filter(|it| it.into_word() == word && !it.is_zero())?;
    let kind = match u64::try_from(U256::from_be_bytes(word.0)) {
        Ok(number) => format!("the number {number}, such as an EVM chain id, padded to 32 bytes"),
        Err(_) => format!("the EVM address {address}, padded to 32 bytes"),
    };
    Some((kind, "An id or hash cannot be derived from it.".into()))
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
