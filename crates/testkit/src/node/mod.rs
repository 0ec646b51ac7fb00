//! A loopback stand-in for avalanchego's P-Chain, X-Chain, C-Chain `avax`, info and health APIs.
//!
//! It keeps to the real protocol: named parameters, of which unknown ones are ignored; no batches;
//! integers as strings; paging; the node's own errors. Its replies are synthetic, shaped after
//! avalanchego's source. Put a [`Proxy`](crate::Proxy) in front of it for faults.

mod encode;
mod funds;
mod replies;
mod stakes;
mod state;

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use axum::{
    Json, Router,
    body::Bytes,
    extract,
    http::{StatusCode, Uri},
    response::{IntoResponse, Response},
};
pub use encode::{id, node_id};
use serde_json::{Value, json};
pub use state::{AVAX, DAY, Delegator, L1Validator, State, Subnet, Transaction, Utxo, Validator};
use tokio::sync::oneshot;

use crate::{World, background, rpc_error};

/// A scripted node. It stops on drop.
pub struct ScriptedNode {
    url: String,
    state: Arc<Mutex<State>>,
    _stop: oneshot::Sender<()>,
}

impl ScriptedNode {
    /// A healthy node with no validators and no funds. `network` is `local`, `fuji` or `mainnet`.
    pub fn start(network: &'static str) -> Self {
        let state = Arc::new(Mutex::new(State::new(network)));
        let app = Router::new().fallback(handle).with_state(Arc::clone(&state));
        let (url, stop) = background::serve(app);
        Self { url, state, _stop: stop }
    }

    /// Its base URL, for `node_url`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// A `config.toml` that makes it the default network's only endpoint.
    pub fn toml(&self) -> String {
        let (name, url) = (self.state().network, &self.url);
        format!(
            "default_network = \"{name}\"\n[networks.{name}]\n\
             rpc_url = \"{url}/ext/bc/C/rpc\"\nnode_url = \"{url}\"\n"
        )
    }

    /// A user's machine that is set up with [`toml`](Self::toml).
    pub fn world(&self) -> World {
        World::default().configure(&self.toml())
    }

    /// What it answers from, to read or change. It answers nothing while this is held.
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The address of key number `key` on `chain`, which is `'P'`, `'X'` or `'C'`.
    pub fn address(&self, chain: char, key: u8) -> String {
        self.state().address(chain, key)
    }

    /// The time of its last block, in seconds: when it was started, unless that was changed.
    pub fn time(&self) -> u64 {
        self.state().time
    }

    /// Delays every reply.
    pub fn latency(&self, latency: Duration) -> &Self {
        self.state().latency = latency;
        self
    }

    /// Denies having the methods that start with `prefix`.
    pub fn hide(&self, prefix: &str) -> &Self {
        self.state().hidden.push(prefix.into());
        self
    }

    /// Answers `method` with `result`, whatever its parameters.
    pub fn answer(&self, method: &str, result: Value) -> &Self {
        self.state().answers.insert(method.into(), result);
        self
    }

    /// Serves the EVM endpoint `url` as its C-Chain.
    pub fn with_evm(&self, url: &str) -> &Self {
        self.state().evm = Some(url.into());
        self
    }

    /// How often `method` was asked for.
    pub fn count(&self, method: &str) -> usize {
        self.state().asked.iter().filter(|it| *it == method).count()
    }
}

async fn handle(
    extract::State(state): extract::State<Arc<Mutex<State>>>,
    uri: Uri,
    body: Bytes,
) -> Response {
    let (latency, evm) = {
        let state = state.lock().unwrap();
        (state.latency, state.evm.clone())
    };
    tokio::time::sleep(latency).await;
    let call: Value = serde_json::from_slice(&body).unwrap_or_default();
    let service = match (uri.path(), evm) {
        ("/ext/bc/C/rpc", Some(evm)) => {
            return Json(background::post(evm, call).await.unwrap()).into_response();
        }
        ("/ext/bc/P", _) => "platform",
        ("/ext/bc/X", _) => "avm",
        ("/ext/bc/C/avax", _) => "avax",
        ("/ext/info", _) => "info",
        ("/ext/health", _) => "health",
        _ => return (StatusCode::NOT_FOUND, "404 page not found\n").into_response(),
    };
    let mut state = state.lock().unwrap();
    if !state.bootstrapped && uri.path().starts_with("/ext/bc/") {
        let refusal = "API call rejected because chain is not done bootstrapping";
        return (StatusCode::SERVICE_UNAVAILABLE, refusal).into_response();
    }
    let Some(method) = call["method"].as_str() else {
        let message = "json: cannot unmarshal array into Go value of type json2.serverRequest";
        return Json(rpc_error(&Value::Null, -32700, message)).into_response();
    };
    state.asked.push(method.into());
    Json(match state.reply(service, method, &call["params"]) {
        Ok(result) => json!({"jsonrpc": "2.0", "result": result, "id": call["id"]}),
        Err(message) => rpc_error(&call, -32000, &message),
    })
    .into_response()
}
