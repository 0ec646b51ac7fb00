//! The one way to change a chain.

use std::sync::Arc;

use alloy_primitives::keccak256;
use avalanche_ai_types::{B256, Bytes, Environment, Problem};
use serde_json::json;

use crate::{
    ChainError, Method, Network, Networks, Trace,
    transport::{Call, Expect, Session},
};

/// Broadcasts signed transactions. Only the outbox holds one.
pub struct Sender(Vec<Arc<Network>>);

/// Why a send did not succeed, by what is known of the transaction afterwards.
#[derive(Clone, Debug, PartialEq)]
pub enum SendError {
    /// This attempt gave the bytes to no node.
    NotSent(Problem),
    /// A node refused them, in these words. After an earlier attempt with the same bytes,
    /// `nonce too low` may mean that they are mined.
    Rejected(String),
    /// A node may have taken them.
    Unknown(Problem),
}

impl Sender {
    /// A sender for these networks and no others. It takes them exclusively, so code that is only
    /// lent the networks, as tools and the rest of the runtime are, cannot make one.
    pub fn new(networks: &mut Networks) -> Self {
        Self(networks.iter().cloned().collect())
    }

    /// Offers `signed` once, to an endpoint that has just shown the right chain id, and gives the
    /// hash of the bytes. A node that already has them counts as taking them.
    pub async fn send(&self, network: &Arc<Network>, signed: &Bytes) -> Result<B256, SendError> {
        if !self.0.iter().any(|own| Arc::ptr_eq(own, network)) {
            return Err(SendError::NotSent(Problem::internal(
                "a sender was given another's network",
            )));
        }
        if network.environment() == Environment::Mainnet {
            return Err(SendError::NotSent(Problem::denied(
                "deny-mainnet-state-change",
                format!("nothing is ever sent to {}, a production chain", network.name()),
                "Use export=true, and sign in a wallet or multisig.",
            )));
        }
        let session = Session::new(Arc::clone(network), Trace::default(), None);
        let probe =
            Call { method: Method::BlockNumber, params: json!([]), expect: Expect::Anything };
        let lost = || Problem::internal("a request was lost");
        let checked =
            session.send(&[probe]).await.pop().ok_or_else(|| SendError::NotSent(lost()))?;
        checked.reply.map_err(|error| SendError::NotSent(error.into()))?;
        let peer = network.peers.get(checked.peer).ok_or_else(|| SendError::NotSent(lost()))?;

        let reply = peer.send(&[("eth_sendRawTransaction", &json!([signed]))]).await.pop();
        match reply.ok_or_else(|| SendError::Unknown(lost()))? {
            Ok(_) => Ok(keccak256(signed)),
            Err(ChainError::Rejected { message, .. }) => {
                let lower = message.to_lowercase();
                let says = |phrases: &[&str]| phrases.iter().any(|it| lower.contains(it));
                if says(ALREADY_KNOWN) {
                    Ok(keccak256(signed))
                } else if says(REFUSED) {
                    Err(SendError::Rejected(message))
                } else {
                    // A gateway's own error, such as a time-out, says nothing of the node behind it.
                    let message = format!("{} answered the send with {message:?}", peer.host());
                    let hint = "`avalanche-ai outbox list` shows what became of the transaction.";
                    Err(SendError::Unknown(Problem::failed("rpc-error", message, hint)))
                }
            }
            Err(error) => Err(SendError::Unknown(error.into())),
        }
    }
}

const ALREADY_KNOWN: &[&str] = &["already known", "known transaction", "already imported"];

/// Words of the errors with which a node's pool turns a transaction down.
const REFUSED: &[&str] = &[
    "nonce",
    "insufficient",
    "underpriced",
    "gas",
    "fee",
    "invalid",
    "allow list",
    "oversized",
    "not supported",
    "replay-protected",
    "decode",
];
