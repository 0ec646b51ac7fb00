//! The sandbox's JSON-RPC: what our own transport asks, and no more. Questions about the time
//! before a fork go to the forked network.

use std::sync::Arc;

use alloy_primitives::{Log, U64};
use async_trait::async_trait;
use avalanche_ai_chain::{ChainError, Embedded, Method, Registry, RpcError};
use avalanche_ai_types::{Address, B256, Bytes, Problem, SANDBOX_CHAIN_ID, U256};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    Sandbox,
    archive::{Archive, Block},
    mining::REFUSED,
    snapshot::{BASE_FEE, Snapshot},
};
use crate::{
    Call, Status,
    engine::{Key, Source, Tx},
    gas::run_with_safe_limit,
};

type Reply<T = Value> = Result<T, RpcError>;

#[async_trait]
impl Embedded for Sandbox {
    async fn request(&self, method: &str, params: &Value) -> Reply {
        if method == "eth_sendRawTransaction" {
            return match self.submit(&param(params, 0)?).await {
                Err(problem) if problem.code == REFUSED => Err(RpcError::new(problem.message)),
                hash => Ok(json!(hash?)),
            };
        }
        let method = method.parse().map_err(|_| RpcError::no_method(method))?;
        Request { archive: self.archive().await?, method, params }.answer().await
    }

    fn registry(&self) -> Option<Arc<Registry>> {
        self.seen_origin().as_ref().map(|(_, evm)| evm.network().registry())
    }
}

fn param<T: DeserializeOwned>(params: &Value, index: usize) -> Reply<T> {
    T::deserialize(params.get(index).unwrap_or(&Value::Null))
        .map_err(|error| RpcError::new(format!("invalid argument {index}: {error}")))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    from: Address,
    to: Option<Address>,
    value: U256,
    data: Bytes,
    gas: Option<U64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Filter {
    from_block: U64,
    to_block: U64,
    #[serde(default)]
    address: Vec<Address>,
    #[serde(default)]
    topics: Vec<Option<Vec<B256>>>,
}

impl Filter {
    fn matches(&self, log: &Log) -> bool {
        let topic_matches = |(index, any): (usize, &Option<Vec<B256>>)| {
            log.topics()
                .get(index)
                .is_some_and(|topic| any.as_ref().is_none_or(|it| it.contains(topic)))
        };
        (self.address.is_empty() || self.address.contains(&log.address))
            && self.topics.iter().enumerate().all(topic_matches)
    }
}

struct Request<'a> {
    archive: Archive,
    method: Method,
    params: &'a Value,
}

impl Request<'_> {
    async fn answer(&self) -> Reply {
        let account = || param(self.params, 0);
        match self.method {
            Method::ChainId => Ok(json!(U64::from(SANDBOX_CHAIN_ID))),
            Method::ClientVersion => {
                Ok(json!(concat!("avalanche-ai-sandbox/", env!("CARGO_PKG_VERSION"))))
            }
            Method::BlockNumber => Ok(json!(U64::from(self.archive.head.block))),
            Method::GasPrice | Method::BaseFee => Ok(json!(U64::from(BASE_FEE))),
            Method::MaxPriorityFeePerGas => Ok(json!(U64::ZERO)),
            Method::GetBalance => self.state(Key::Balance(account()?), 1).await,
            Method::GetTransactionCount => self.state(Key::Nonce(account()?), 1).await,
            Method::GetCode => self.state(Key::Code(account()?), 1).await,
            Method::GetStorageAt => {
                self.state(Key::Slot(account()?, param(self.params, 1)?), 2).await
            }
            Method::Call | Method::EstimateGas => self.call().await,
            Method::GetBlockByNumber => self.by_number().await,
            Method::GetBlockByHash
            | Method::GetTransactionByHash
            | Method::GetTransactionReceipt => self.by_hash().await,
            Method::GetLogs => self.logs().await,
            // Only a hint of what to fetch, for which the origin's state is close enough.
            Method::CreateAccessList if let Some(fork) = &self.archive.head.fork => {
                self.forward(json!([self.params.get(0), U64::from(fork.block)])).await
            }
            other => Err(RpcError::no_method(other.name())),
        }
    }

    /// The block that a parameter names. Every tag but `earliest` means the latest.
    fn number(&self, index: usize) -> Reply<u64> {
        match self.params.get(index).and_then(Value::as_str) {
            Some("earliest") => Ok(0),
            Some(text) if text.starts_with("0x") => Ok(param::<U64>(self.params, index)?.to()),
            _ => Ok(self.archive.head.block),
        }
    }

    fn is_inherited(&self, number: u64) -> bool {
        self.archive.head.fork.as_ref().is_some_and(|fork| number <= fork.block)
    }

    async fn forward(&self, params: Value) -> Reply {
        let Some(origin) = self.archive.origin()? else { return Ok(Value::Null) };
        origin.request(self.method, params).await.map_err(|error| match error {
            ChainError::Reverted { data, .. } => RpcError::reverted(&data),
            ChainError::Pruned { .. } => RpcError::new("the forked network has pruned that state"),
            ChainError::LogLimit { .. } => RpcError::new("too many blocks for the forked network"),
            ChainError::MissingMethod { method, .. } => RpcError::no_method(method),
            other => Problem::from(other).into(),
        })
    }

    async fn state(&self, key: Key, block_param: usize) -> Reply {
        let number = self.number(block_param)?;
        if self.is_inherited(number) {
            return self.forward(self.params.clone()).await;
        }
        let values =
            Snapshot::at(&self.archive, number).await?.read(std::slice::from_ref(&key)).await?;
        let value = values.first().ok_or_else(|| Problem::internal("a read was lost"))?;
        Ok(match key {
            Key::Balance(_) | Key::Nonce(_) => json!(value.word()),
            _ => json!(value.bytes()),
        })
    }

    async fn call(&self) -> Reply {
        let number = self.number(1)?;
        if self.is_inherited(number) {
            return self.forward(self.params.clone()).await;
        }
        let Message { from, to, value, data, gas } = param(self.params, 0)?;
        let snapshot = Snapshot::at(&self.archive, number).await?;
        let time = snapshot.block.time;
        let mut state = snapshot.engine(number, time);
        let cap = state.env.gas_cap();
        let tx =
            Tx::new(Call { from, to, value, data }, gas.map_or(cap, |gas| cap.min(gas.to())), 0);
        let estimate = self.method == Method::EstimateGas;
        let outcome = state
            .solve(move |world| {
                let run = if estimate {
                    run_with_safe_limit(world, &tx.call, 0)
                } else {
                    world.execute(&tx)
                };
                Ok(run?.outcome)
            })
            .await?;
        match outcome.status {
            Status::Success if estimate => Ok(json!(U64::from(outcome.gas_limit))),
            Status::Success => Ok(json!(outcome.output)),
            Status::Reverted => Err(RpcError::reverted(&outcome.output)),
            Status::Halted(why) => Err(RpcError::new(format!("EVM error: {why}"))),
        }
    }

    async fn by_number(&self) -> Reply {
        let number = self.number(0)?;
        if self.is_inherited(number) {
            return self.forward(self.params.clone()).await;
        }
        Ok(self.archive.block(number).await?.map_or(Value::Null, |(block, _)| self.spell(&block)))
    }

    async fn by_hash(&self) -> Reply {
        let hash = param(self.params, 0)?;
        if let Some(block) = self.archive.find(hash).await? {
            let is_that_kind = (block.hash == hash) == (self.method == Method::GetBlockByHash);
            return Ok(if is_that_kind { self.spell(&block) } else { Value::Null });
        }
        // What the origin has mined since the fork did not happen here.
        let found = self.forward(self.params.clone()).await?;
        let number = found.get("blockNumber").or_else(|| found.get("number"));
        let number = number.and_then(|it| U64::deserialize(it).ok());
        Ok(if number.is_some_and(|it| self.is_inherited(it.to())) { found } else { Value::Null })
    }

    fn spell(&self, block: &Block) -> Value {
        match self.method {
            Method::GetTransactionByHash => block.transaction().into(),
            Method::GetTransactionReceipt => block.receipt().into(),
            _ => block.to_json(self.params.get(1) == Some(&Value::Bool(true))),
        }
    }

    async fn logs(&self) -> Reply {
        let filter: Filter = param(self.params, 0)?;
        let (first, last) =
            (filter.from_block.to(), self.archive.head.block.min(filter.to_block.to()));
        let mut logs = Vec::new();
        if let Some(fork) = self.archive.head.fork.as_ref().filter(|fork| first <= fork.block) {
            let mut earlier: serde_json::Map<_, _> = param(self.params, 0)?;
            earlier.insert("toBlock".into(), json!(U64::from(last.min(fork.block))));
            logs = self.forward(json!([earlier])).await?.as_array().cloned().unwrap_or_default();
        }
        for block in self.archive.blocks_with_logs(first, last).await? {
            logs.extend(block.logs(|log| filter.matches(log)));
        }
        Ok(logs.into())
    }
}
