//! One call's view of an EVM chain.

mod clock;
mod essence;
mod funds;
mod pin;
mod pinning;
mod replay;
mod reply;
mod request;
mod scan;
mod token;
mod tracing;

use std::{ops::RangeInclusive, sync::Arc};

use alloy_primitives::{U64, U128};
use alloy_sol_types::SolCall;
use avalanche_ai_types::{Address, B256, Bytes, Problem, U256};
use essence::Essence;
use futures::future::join;
use pin::Pin;
pub use pinning::Drift;
pub use replay::Replayed;
pub use reply::{AccessListItem, Block, Log, Receipt, Transaction};
pub use request::{CallRequest, LogFilter};
pub use scan::{Order, Window};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
pub use token::{COIN_UNITS, token_text};
use tracing::{host, trace};

use crate::{
    ChainError, Method, Network, Trace,
    transport::{Batcher, Call, Expect, Session, parse},
};

type Result<T> = std::result::Result<T, ChainError>;

/// Reads one network at one block. Clones are cheap and share the pin.
///
/// The first read of state pins the view to the latest block, where it stays until the node drops
/// that block's state. Reads that are awaited together, as with
/// `join!` or `try_join_all`, share one round trip.
#[derive(Clone)]
pub struct Evm {
    batcher: Arc<Batcher>,
    pin: Arc<Pin>,
    /// The block chosen with [`Evm::at`].
    at: Option<u64>,
}

/// What gas costs now, in wei.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fees {
    /// The latest block's base fee, or the next one's if that is higher.
    pub base_fee: u128,
    /// The tip that the node suggests.
    pub tip: u128,
}

impl Fees {
    /// A fee ceiling that still holds after the base fee has doubled.
    pub fn ceiling(self) -> u128 {
        self.base_fee.saturating_mul(2).saturating_add(self.tip)
    }
}

impl Evm {
    /// A view that has done no I/O yet.
    pub fn new(network: Arc<Network>, trace: Trace) -> Self {
        Self::over(Session::new(network, trace, None))
    }

    fn over(session: Session) -> Self {
        let pin = Arc::new(Pin::new(session.network.reads_at_once()));
        Self { batcher: Arc::new(Batcher::new(session)), pin, at: None }
    }

    /// The same view, with its reads of state at `block`.
    #[must_use]
    pub fn at(&self, block: u64) -> Self {
        Self { at: Some(block), ..self.clone() }
    }

    /// A view with the same trace and no pin yet, to see what has happened since.
    #[must_use]
    pub fn fresh(&self) -> Self {
        Self::new(Arc::clone(self.network()), self.batcher.session.trace.clone())
    }

    /// The network that it reads.
    pub fn network(&self) -> &Arc<Network> {
        &self.batcher.session.network
    }

    /// The block at which state is read.
    pub async fn header(&self) -> Result<Arc<Block>> {
        let Some(number) = self.at else { return self.head().await };
        let params = json!([U64::from(number), false]);
        self.read(Method::GetBlockByNumber, params, Expect::Present).await.map(Arc::new)
    }

    /// An account's wei.
    pub async fn balance(&self, account: Address) -> Result<U256> {
        self.state(Method::GetBalance, [json!(account)]).await
    }

    /// How many transactions an account has had mined.
    pub async fn nonce(&self, account: Address) -> Result<u64> {
        Ok(self.state::<U64, 1>(Method::GetTransactionCount, [json!(account)]).await?.to())
    }

    /// An account's next nonce, counting what waits in the node's pool. Not pinned.
    pub async fn pending_nonce(&self, account: Address) -> Result<u64> {
        Ok(self
            .request::<U64>(Method::GetTransactionCount, json!([account, "pending"]))
            .await?
            .to())
    }

    /// An account's code, which is empty unless it is a contract.
    pub async fn code(&self, account: Address) -> Result<Bytes> {
        self.state(Method::GetCode, [json!(account)]).await
    }

    /// One word of an account's storage.
    pub async fn storage(&self, account: Address, slot: U256) -> Result<U256> {
        self.state(Method::GetStorageAt, [json!(account), json!(B256::from(slot))]).await
    }

    /// Runs a message and gives what it returns.
    pub async fn call_raw(&self, request: &CallRequest) -> Result<Bytes> {
        self.state(Method::Call, [request.to_json()]).await
    }

    /// Calls a function declared with `sol!`.
    pub async fn call<C: SolCall>(&self, contract: Address, call: C) -> Result<C::Return> {
        let data = self.call_raw(&CallRequest::new(contract, call.abi_encode())).await?;
        match C::abi_decode_returns_validate(&data) {
            Ok(value) => Ok(value),
            Err(_) => Err(self.unexpected_return(contract, C::SIGNATURE, &data).await),
        }
    }

    /// Calls a function that the contract may lack: a revert or a return of another shape is none.
    pub async fn try_call<C: SolCall>(
        &self,
        contract: Address,
        call: C,
    ) -> Result<Option<C::Return>> {
        let data = self.probe(contract, call.abi_encode()).await?;
        Ok(data.and_then(|data| C::abi_decode_returns_validate(&data).ok()))
    }

    /// Explains why `data` is not what `function` should return.
    pub async fn unexpected_return(
        &self,
        contract: Address,
        function: &str,
        data: &[u8],
    ) -> ChainError {
        if data.is_empty()
            && let Err(error) = self.require_code(contract).await
        {
            return error;
        }
        Problem::failed(
            "unexpected-return",
            format!("{contract} answered {function} with {} bytes of another shape", data.len()),
            "Check that it is the right kind of contract, and the function's return types.",
        )
        .into()
    }

    /// A contract's code. Fails with `no-code` if there is none.
    pub async fn require_code(&self, contract: Address) -> Result<Bytes> {
        let code = self.code(contract).await?;
        if code.is_empty() {
            let (network, block) = (self.network().name(), self.pin().await?);
            let message =
                format!("there is no contract at {contract} on {network} at block {block}");
            return Err(
                Problem::input("no-code", message, "Check the address and the network.").into()
            );
        }
        Ok(code)
    }

    /// The gas that the node thinks a message needs. Nodes differ, so this is not traced.
    pub async fn estimate_gas(&self, request: &CallRequest) -> Result<u64> {
        let params = |block: u64| json!([request.to_json(), U64::from(block)]);
        let estimate = |block| self.request::<U64>(Method::EstimateGas, params(block));
        Ok(self.at_pin(estimate).await?.to())
    }

    /// What gas costs now.
    pub async fn fees(&self) -> Result<Fees> {
        let price = async |method| self.request::<U128>(method, json!([])).await.map(|it| it.to());
        let (base_fee, tip) = join(self.base_fee(), price(Method::MaxPriorityFeePerGas)).await;
        let base_fee = base_fee?;
        let tip: u128 = match tip {
            Err(ChainError::MissingMethod { .. }) => {
                u128::saturating_sub(price(Method::GasPrice).await?, base_fee)
            }
            tip => tip?,
        };
        Ok(Fees { base_fee, tip })
    }

    /// The base fee that a transaction must be ready to pay now.
    ///
    /// An idle L1 makes no blocks, so its last header does not show that `minBaseFee` was raised
    /// since. Avalanche's nodes give the next block's fee, and other nodes refuse the question.
    pub async fn base_fee(&self) -> Result<u128> {
        let (head, next) =
            join(self.head(), self.request::<U128>(Method::BaseFee, json!([]))).await;
        Ok(head?.base_fee_per_gas.unwrap_or_default().max(next.map_or(0, |fee| fee.to())))
    }

    /// A block with its transactions' hashes, or none if it is past the head.
    pub async fn block(&self, number: u64) -> Result<Option<Block>> {
        self.numbered(number, false).await
    }

    /// A block with its transactions in full, or none if it is past the head.
    pub async fn full_block(&self, number: u64) -> Result<Option<Block<Transaction>>> {
        self.numbered(number, true).await
    }

    /// The block with this hash.
    pub async fn block_by_hash(&self, hash: B256) -> Result<Option<Block>> {
        self.lookup(Method::GetBlockByHash, json!([hash, false])).await
    }

    /// A transaction, mined or pending, if the node knows it. Not limited by the pin.
    pub async fn transaction(&self, hash: B256) -> Result<Option<Transaction>> {
        self.lookup(Method::GetTransactionByHash, json!([hash])).await
    }

    /// A transaction's receipt, if it is mined. Not limited by the pin.
    pub async fn receipt(&self, hash: B256) -> Result<Option<Receipt>> {
        self.lookup(Method::GetTransactionReceipt, json!([hash])).await
    }

    /// The matching logs of `blocks`, in order, from one query. [`Evm::scan`] copes with an
    /// endpoint that refuses it.
    pub async fn logs(&self, filter: &LogFilter, blocks: RangeInclusive<u64>) -> Result<Vec<Log>> {
        let (from, to) = blocks.into_inner();
        self.read(Method::GetLogs, json!([filter.to_json(from, to)]), Expect::Height(to)).await
    }

    /// Any other read. It is batched and its endpoint is checked, but it is not pinned or traced.
    pub async fn request<T: DeserializeOwned>(&self, method: Method, params: Value) -> Result<T> {
        let answer = self.batcher.ask(Call { method, params, expect: Expect::Anything }).await?;
        parse(host(&self.batcher.session, &answer), method.name(), &answer.reply.clone()?)
    }

    /// What a call returns, or none if it reverts.
    async fn probe(&self, contract: Address, data: Vec<u8>) -> Result<Option<Bytes>> {
        match self.call_raw(&CallRequest::new(contract, data)).await {
            Err(ChainError::Reverted { .. }) => Ok(None),
            returned => returned.map(Some),
        }
    }

    async fn numbered<T: Essence>(&self, number: u64, full: bool) -> Result<Option<Block<T>>> {
        if number > self.head().await?.number {
            return Ok(None);
        }
        self.read(Method::GetBlockByNumber, json!([U64::from(number), full]), Expect::Present).await
    }

    async fn lookup<T: Essence>(&self, method: Method, params: Value) -> Result<Option<T>> {
        match self.read(method, params, Expect::Anything).await {
            // Before Helicon, a node has this error for what it has seen and not yet accepted.
            Err(ChainError::Behind { .. }) => Ok(None),
            found => found,
        }
    }

    async fn state<T: Essence, const N: usize>(
        &self,
        method: Method,
        params: [Value; N],
    ) -> Result<T> {
        let at = |block: u64| params.iter().cloned().chain([json!(U64::from(block))]).collect();
        self.at_pin(|block| self.read(method, at(block), Expect::Anything)).await
    }

    async fn read<T: Essence>(&self, method: Method, params: Value, expect: Expect) -> Result<T> {
        let session = &self.batcher.session;
        let call = Call { method, params: params.clone(), expect };
        let answer = if method == Method::GetLogs {
            // Replies can be huge, and a node works through a batch one request at a time.
            session.send(&[call]).await.pop().ok_or_else(|| Problem::internal("a call was lost"))?
        } else {
            self.batcher.ask(call).await?
        };
        let endpoint = host(session, &answer);
        let outcome = answer.reply.and_then(|raw| parse(endpoint, method.name(), &raw));
        trace(session, endpoint, method, params, outcome.as_ref());
        outcome
    }
}
