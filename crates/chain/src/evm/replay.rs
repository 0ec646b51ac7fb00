//! Repeating a traced read, to see whether another node agrees.

use std::sync::Arc;

use alloy_primitives::U64;
use avalanche_ai_types::{Bytes, Digest, PinnedRead, Problem, U256, text::quoted};
use serde_json::{Value, json};

use super::{Block, Evm, Log, Receipt, Result, Transaction, essence, essence::Essence};
use crate::{
    ChainError, Method, Network, Trace,
    transport::{Expect, Session},
};

/// How a node's answer compares with a recorded one.
#[derive(Clone, Debug, PartialEq)]
pub enum Replayed {
    /// It is the same.
    Agrees,
    /// It is another answer.
    Differs,
    /// The node gave none: it is down, lags, or no longer has the state.
    Unanswered(Problem),
}

impl Replayed {
    fn of(read: &PinnedRead, digest_now: Result<Digest>) -> Self {
        match digest_now {
            Ok(digest) if digest == read.digest => Self::Agrees,
            Ok(_) => Self::Differs,
            Err(error) => Self::Unanswered(error.into()),
        }
    }
}

impl Evm {
    /// One view for each of the network's endpoints, with its host. Each asks that endpoint alone.
    pub fn each_endpoint(network: &Arc<Network>) -> Vec<(String, Self)> {
        let view =
            |index| Self::over(Session::new(Arc::clone(network), Trace::default(), Some(index)));
        (network.endpoints().into_iter().enumerate())
            .map(|(index, host)| (host.to_owned(), view(index)))
            .collect()
    }

    /// Repeats `read`, which may come from a stranger's bundle.
    pub async fn replay(&self, read: &PinnedRead) -> Replayed {
        Replayed::of(read, self.digest_now(read).await)
    }

    /// Repeats a read of state at this view's block, in place of its own.
    pub(super) async fn replay_at_pin(&self, read: &PinnedRead) -> Replayed {
        let digest_at = |block: u64| async move {
            let mut read = read.clone();
            if let Some(last) = read.params.as_array_mut().and_then(|params| params.last_mut()) {
                *last = json!(U64::from(block));
            }
            self.digest_now(&read).await
        };
        Replayed::of(read, self.at_pin(digest_at).await)
    }

    async fn digest_now(&self, read: &PinnedRead) -> Result<Digest> {
        let method: Method = read.method.parse()?;
        let network = self.network();
        if read.chain_id != network.chain_id() {
            let (name, id, other) = (network.name(), network.chain_id(), read.chain_id);
            let message = format!("the read was made on chain id {other}, and {name} is {id}");
            return Err(
                Problem::input("wrong-chain", message, "Name a network of that chain.").into()
            );
        }
        let params = &read.params;
        let block = match method {
            Method::GetBlockByHash
            | Method::GetTransactionByHash
            | Method::GetTransactionReceipt => None,
            Method::GetBlockByNumber => Some(params.get(0)),
            Method::GetLogs => Some(params.pointer("/0/toBlock")),
            _ => Some(params.as_array().and_then(|params| params.last())),
        };
        let block =
            block.map(|it| it.and_then(number).ok_or_else(|| not_pinned(read))).transpose()?;
        let expect = block.map_or(Expect::Anything, Expect::Height);
        let full = params.get(1) == Some(&Value::Bool(true));
        match method {
            Method::GetBalance | Method::GetTransactionCount | Method::GetStorageAt => {
                self.digest_as::<U256>(method, params, expect).await
            }
            Method::GetCode | Method::Call => self.digest_as::<Bytes>(method, params, expect).await,
            Method::GetBlockByNumber | Method::GetBlockByHash if full => {
                self.digest_as::<Block<Transaction>>(method, params, expect).await
            }
            Method::GetBlockByNumber | Method::GetBlockByHash => {
                self.digest_as::<Block>(method, params, expect).await
            }
            Method::GetTransactionByHash => {
                self.digest_as::<Transaction>(method, params, expect).await
            }
            Method::GetTransactionReceipt => {
                self.digest_as::<Receipt>(method, params, expect).await
            }
            Method::GetLogs => self.digest_as::<Vec<Log>>(method, params, expect).await,
            _ => Err(not_pinned(read)),
        }
    }

    async fn digest_as<T: Essence>(
        &self,
        method: Method,
        params: &Value,
        expect: Expect,
    ) -> Result<Digest> {
        let outcome = self.read::<Option<T>>(method, params.clone(), expect).await;
        essence::digest(outcome.as_ref()).ok_or_else(|| {
            outcome.err().unwrap_or_else(|| {
                let message = "the node does not have that block or mined transaction";
                Problem::failed("not-found", message, "Use a node with the whole history.").into()
            })
        })
    }
}

pub(super) fn number(block: &Value) -> Option<u64> {
    block.as_str()?.parse::<U64>().ok().map(|number| number.to())
}

fn not_pinned(read: &PinnedRead) -> ChainError {
    let message = format!("this {} is not a read of a fixed block", quoted(&read.method));
    Problem::input("not-pinned", message, "Only pinned reads can be repeated.").into()
}
