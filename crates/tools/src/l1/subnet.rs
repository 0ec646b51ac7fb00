//! Which subnet a call is about.

use avalanche_ai_gate::Context;
use avalanche_ai_types::{Id, Problem, Result};
use avalanche_ai_words::{Kind, Words};
use serde_json::Value;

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

/// `arguments` once for each id of an objective, or once for the network's own L1. An id is a
/// subnet's unless the objective calls it a chain's.
pub(super) fn id_arguments(words: &Words, arguments: Value) -> Vec<Value> {
    let with_id = |id: &avalanche_ai_words::Value| {
        let name = if id.follows(&["blockchain", "chain"]) { "blockchain_id" } else { "subnet_id" };
        let mut arguments = arguments.as_object().cloned().unwrap_or_default();
        arguments.insert(name.to_owned(), id.text.clone().into());
        Value::Object(arguments)
    };
    let mut calls: Vec<_> = words.of(Kind::Id).map(with_id).collect();
    if calls.is_empty() {
        // What stands in an id's place is passed on, to be read or refused. If it were dropped,
        // the answer would be about the network's own L1.
        let could_be_id = |it: &&avalanche_ai_words::Value| match it.kind {
            Kind::Number | Kind::Hash | Kind::Hex | Kind::NodeId | Kind::AvaxAddress => true,
            Kind::Account => it.text.starts_with("0x"),
            _ => false,
        };
        let named = words.values().iter().filter(|it| it.follows(&["subnet", "blockchain", "l1"]));
        calls.extend(named.filter(could_be_id).map(with_id));
    }
    if calls.is_empty() { vec![arguments] } else { calls }
}
