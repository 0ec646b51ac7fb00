//! The other chain of a question that spans two.

use alloy_sol_types::sol;
use avalanche_ai_chain::{Evm, Network};
use avalanche_ai_gate::Context;
use avalanche_ai_types::{Fact, Id, Problem, Result};
use futures::future::join_all;

use super::precompile::WARP;

sol! {
    function getBlockchainID() returns (bytes32);
}

/// A chain's own word on its blockchain id, if Warp is active.
pub(super) async fn warp_id(evm: &Evm) -> Result<Option<Id>> {
    Ok(evm.try_call(WARP, getBlockchainIDCall {}).await?.map(Id))
}

/// The networks that could exchange messages with the call's. A public default is among them only
/// if it is known to be on the same Avalanche network.
pub(super) fn neighbours(context: &Context) -> Vec<&Network> {
    let here = context.network();
    let could_talk = |other: &&Network| match (here.network_id(), other.network_id()) {
        _ if other.name() == here.name() || other.is_sandbox() || here.is_sandbox() => false,
        (Some(ours), Some(theirs)) => ours == theirs,
        _ => other.is_configured(),
    };
    context.networks().iter().map(|it| &**it).filter(could_talk).collect()
}

/// The network that is the blockchain `id`: one whose settings say so, or else a neighbour that
/// says so itself.
pub(super) async fn find(context: &Context, id: Id) -> Result<Context> {
    let declared = context.networks().iter().filter(|it| it.blockchain_id() == Some(id));
    if let Some(network) = declared.max_by_key(|it| it.is_configured()) {
        let (there, name) = (context.also_on(network.name())?, network.name());
        return match warp_id(there.evm()).await? {
            Some(actual) if actual != id => Err(Problem::failed(
                "wrong-chain",
                format!("{name} is set up as blockchain {id}, and its endpoint says {actual}"),
                format!("Correct `blockchain_id` or `rpc_url` under [networks.{name}]."),
            )),
            _ => Ok(there),
        };
    }
    let mut candidates = neighbours(context);
    candidates.push(context.network());
    candidates.retain(|it| it.blockchain_id().is_none());
    let answers: Vec<_> = candidates.iter().map(|it| claiming(context, it, id)).collect();
    join_all(answers).await.into_iter().flatten().next().ok_or_else(|| {
        Problem::input(
            "unknown-blockchain",
            format!("no network that is set up answers as blockchain {id}"),
            format!(
                "Add it to config.toml with its chain_id, rpc_url and blockchain_id = \"{id}\"."
            ),
        )
    })
}

async fn claiming(context: &Context, network: &Network, id: Id) -> Option<Context> {
    let there = context.also_on(network.name()).ok()?;
    (warp_id(there.evm()).await.ok()? == Some(id)).then_some(there)
}

/// A fact with the network and block of the chain that it was read from.
pub(super) fn placed(fact: Fact, chain: &Context) -> Fact {
    let fact = fact.on(chain.network().name());
    match chain.evm().pinned_block() {
        Some(block) => fact.at_block(block),
        None => fact,
    }
}
