//! What a call saw of its endpoints, kept so that verifiers and strangers can check it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Digest;

/// Everything that one call saw.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observed {
    /// Which chain each endpoint said that it was.
    pub identities: Vec<ChainIdentity>,
    /// The reads that any honest node would answer alike.
    pub reads: Vec<PinnedRead>,
}

/// An endpoint's word on which chain it serves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChainIdentity {
    /// The network's name.
    pub network: String,
    /// The endpoint's host.
    pub endpoint: String,
    /// Which id was asked for.
    pub kind: IdentityKind,
    /// The id in the settings, or none where they give none.
    pub expected: Option<u64>,
    /// The id that the endpoint gave.
    #[serde(with = "crate::wire::text")]
    pub reported: u64,
}

/// The two ids by which a node tells its network.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum IdentityKind {
    /// The EVM chain id.
    ChainId,
    /// The Avalanche network id, for P- and X-Chain reads.
    NetworkId,
}

/// A read of a fixed block or of a mined transaction, which can be repeated on another node.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PinnedRead {
    /// The chain that was read.
    pub chain_id: u64,
    /// The host that answered.
    pub endpoint: String,
    /// The JSON-RPC method.
    pub method: String,
    /// Its parameters.
    pub params: Value,
    /// The digest of the reply, less the fields in which honest nodes differ.
    pub digest: Digest,
}
