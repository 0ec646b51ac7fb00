//! Which subnet a call is about.

use avalanche_ai_gate::Context;
use avalanche_ai_types::{Id, Problem, Result};

/// The subnet that the arguments name, or else that of the call's network.
pub(super) async fn subnet_id(
    context: &Context,
    subnet: Option<Id>,
    blockchain: Option<Id>,
) -> Result<Id> {
    let network = context.network();
    match (subnet, blockchain, network.subnet_id(), network.blockchain_id()) {
        (Some(_), Some(_), ..) => Err(Problem::input(
            "bad-argument",
            "subnet_id and blockchain_id are both given",
            "Give one.",
        )),
        (Some(id), ..) => Ok(id),
        (None, None, Some(id), _) if id != Id::ZERO => Ok(id),
        (None, Some(chain), ..) | (None, None, None, Some(chain)) => {
            Ok(context.node().subnet_of(chain).await?)
        }
        _ => Err(Problem::input(
            "missing-input",
            format!("no subnet id is given, and network {} is not set up as an L1", network.name()),
            "Give the L1's subnet id, or set `subnet_id` under its [networks.NAME] and name it.",
        )),
    }
}

/// How an objective names an L1. What stands in an id's place is passed on, to be read or refused:
/// if it were dropped, the answer would be about the network's own L1.
pub(super) const IDS: &[&str] = &[
    "blockchain|chain [id] <blockchain_id+:id>",
    "<subnet_id+:id>",
    "blockchain [id] <blockchain_id:identifier>",
    "subnet|l1 [id] <subnet_id:identifier>",
];
