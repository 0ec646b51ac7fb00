//! The sandbox behind a pool that can hold transactions back, and replies that can be false.

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use avalanche_ai_chain::{Embedded, RpcError};
use avalanche_ai_simulate::{
    Call,
    sandbox::{Sandbox, impersonate},
};
use avalanche_ai_types::{B256, SANDBOX_CHAIN_ID, UnsignedTx, Wei};
use serde_json::{Value, json};

pub(crate) const SEND: &str = "eth_sendRawTransaction";

type Reply = Result<Value, RpcError>;
type Rewrite = dyn Fn(&Value, Value) -> Reply + Send + Sync;

pub(crate) struct Node {
    pub sandbox: Arc<Sandbox>,
    pool: Mutex<Option<Vec<Value>>>,
    rewrites: Mutex<Vec<(&'static str, Box<Rewrite>)>>,
}

impl Node {
    pub(super) fn new(sandbox: Arc<Sandbox>) -> Self {
        Self { sandbox, pool: Mutex::default(), rewrites: Mutex::default() }
    }

    /// From now on, takes transactions and does not mine them.
    pub(crate) fn hold(&self) {
        *self.pool.lock().unwrap() = Some(Vec::new());
    }

    /// The different transactions that were offered while it held them back.
    pub(crate) fn held(&self) -> Vec<Value> {
        self.pool.lock().unwrap().clone().unwrap()
    }

    pub(crate) async fn mine(&self, held: usize) {
        self.sandbox.request(SEND, &self.held()[held]).await.unwrap();
    }

    /// Changes each result of `method`, given its parameters.
    pub(crate) fn rewrite(
        &self,
        method: &'static str,
        rewrite: impl Fn(&Value, Value) -> Reply + Send + Sync + 'static,
    ) {
        self.rewrites.lock().unwrap().push((method, Box::new(rewrite)));
    }

    pub(crate) fn refuse(&self, method: &'static str, words: &'static str) {
        self.rewrite(method, move |_, _| Err(RpcError::new(words)));
    }

    pub(crate) fn heal(&self) {
        *self.pool.lock().unwrap() = None;
        self.rewrites.lock().unwrap().clear();
    }

    /// Mines a call as another wallet would send it.
    pub(crate) async fn transact(&self, Call { from, to, value, data }: Call) -> B256 {
        let count = self.ask("eth_getTransactionCount", json!([from, "latest"])).await;
        let nonce = serde_json::from_value::<alloy_primitives::U64>(count).unwrap().to();
        let tx = UnsignedTx {
            chain_id: SANDBOX_CHAIN_ID,
            from,
            to,
            value: Wei(value),
            data,
            gas_limit: 500_000,
            max_fee_per_gas: 100_000_000_000,
            max_priority_fee_per_gas: 0,
            nonce: None,
        };
        serde_json::from_value(self.ask(SEND, json!([impersonate(&tx, nonce)])).await).unwrap()
    }

    pub(crate) async fn ask(&self, method: &str, params: Value) -> Value {
        self.sandbox.request(method, &params).await.unwrap()
    }
}

#[async_trait]
impl Embedded for Node {
    async fn request(&self, method: &str, params: &Value) -> Reply {
        let held = self.pool.lock().unwrap().as_mut().filter(|_| method == SEND).map(|pool| {
            if !pool.contains(params) {
                pool.push(params.clone());
            }
        });
        let result = match held {
            Some(()) => json!(B256::ZERO),
            None => self.sandbox.request(method, params).await?,
        };
        let rewrites = self.rewrites.lock().unwrap();
        let mut rewrites = rewrites.iter().filter(|(name, _)| *name == method);
        rewrites.try_fold(result, |result, (_, rewrite)| rewrite(params, result))
    }
}
