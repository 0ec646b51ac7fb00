//! Ids, amounts, addresses, capabilities and digests: the vocabulary of every other crate.

mod address;
mod amount;
mod avalanche;
mod capability;
mod digest;
mod effects;
mod fact;
mod id;
mod kind;
mod observed;
mod problem;
pub mod text;
mod time;
mod transaction;
pub mod wire;

pub use address::{parse_address, parse_hash, split_chain_prefix};
pub use alloy_primitives::{Address, B256, Bytes, I256, U256};
pub use amount::{Decimal, NanoAvax, Wei};
pub use avalanche::{AvaxAddress, Chain, Id, NodeId};
pub use capability::{Capability, Environment, Risk, SANDBOX_CHAIN_ID, Verdict};
pub use digest::{CanonicalError, Digest, canonical_json, make_exact};
pub use effects::{
    Allowance, AssetId, AssetInfo, Authority, BalanceChange, Effects, NftTransfer, Transfer,
    UNLISTED_TOKEN, amount_in_words,
};
pub use fact::Fact;
pub use id::{ApprovalId, ConversationId, TaskId, random_bytes};
pub use kind::IdKind;
pub use observed::{ChainIdentity, IdentityKind, Observed, PinnedRead};
pub use problem::{Problem, ProblemKind, Result};
pub use time::{Period, Timestamp};
pub use transaction::UnsignedTx;
