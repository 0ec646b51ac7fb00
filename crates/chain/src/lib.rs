//! Networks and the read-only transport of Avalanche AI.
//!
//! [`Networks`] resolves a name to a [`Network`]. One tool call reads it through an [`Evm`] or a
//! [`Node`], which leave what they saw in a [`Trace`]. Only a [`Sender`] can change a chain.

pub mod abi;
mod error;
mod evm;
pub mod interfaces;
mod method;
mod network;
pub mod node;
mod sender;
mod trace;
mod transport;
mod untrusted;

pub use error::{ChainError, RpcError};
pub use evm::{
    AccessListItem, Block, COIN_UNITS, CallRequest, Drift, Evm, Fees, Log, LogFilter, Order,
    Receipt, Replayed, Transaction, Window, token_text,
};
pub use method::{Method, NodeMethod};
pub use network::{
    ListedToken, Network, NetworkConfig, Networks, PrimaryNetwork, Registry, TokenConfig,
};
pub use node::Node;
pub use sender::{SendError, Sender};
pub use trace::{MAX_TRACED_READS, Trace};
pub use transport::Embedded;
