//! What stands between a client and a real node: latency, limits, faults and lies.

use std::{
    io,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use alloy_primitives::U64;
use axum::{
    Json, Router,
    body::Body,
    extract::State,
    http::{StatusCode, Uri, header::RETRY_AFTER},
    response::{Html, IntoResponse, Response},
};
use serde_json::{Value, json};
use tokio::{sync::oneshot, time::sleep};

use crate::background;

/// What to do to one HTTP request.
#[derive(Clone, Debug)]
pub enum Fault {
    /// HTTP 429, with `Retry-After` in seconds if given.
    RateLimited(Option<u64>),
    /// An HTML page with this status, as a CDN sends.
    Html(u16),
    /// Plain text with this status.
    Text(u16, String),
    /// Never answer.
    Stall,
    /// Break the connection before the node sees the request.
    DropBefore,
    /// Let the node act on the request, then break the connection.
    DropAfter,
}

type Picker = dyn Fn(&Value) -> bool + Send + Sync;
type Rewrite = dyn Fn(&Value, &mut Value) + Send + Sync;

/// A loopback proxy in front of a JSON-RPC server. It stops on drop.
pub struct Proxy {
    url: String,
    shared: Arc<Mutex<Shared>>,
    _stop: oneshot::Sender<()>,
}

#[derive(Default)]
struct Shared {
    upstream: String,
    latency: Duration,
    batch_limit: Option<usize>,
    log_range: Option<u64>,
    log_fault: Option<(u64, Fault)>,
    window: Option<StateWindow>,
    hidden: Vec<String>,
    /// Each waits for a request with a method that starts with its text.
    faults: Vec<(String, Fault)>,
    rewrite: Option<Arc<Rewrite>>,
    requests: Vec<Vec<Value>>,
    /// The longest chain of answered requests in which each began after the one before had ended.
    round_trips: usize,
}

/// A node that keeps the state of its last blocks only, on a chain that goes on.
#[derive(Clone)]
struct StateWindow {
    kept: u64,
    /// How many blocks are mined after an HTTP request with a call that `moves` picks.
    step: u64,
    moves: Arc<Picker>,
    /// The node's latest block, as of the request in hand.
    head: u64,
}

impl Proxy {
    /// A proxy that passes everything on.
    pub fn start(upstream: &str) -> Self {
        let shared =
            Arc::new(Mutex::new(Shared { upstream: upstream.into(), ..Shared::default() }));
        let app = Router::new().fallback(handle).with_state(Arc::clone(&shared));
        let (url, stop) = background::serve(app);
        Self { url, shared, _stop: stop }
    }

    /// A proxy with the limits of Avalanche's public endpoints.
    pub fn public(upstream: &str) -> Self {
        let proxy = Self::start(upstream);
        proxy.batch_limit(40).log_range(2048);
        for namespace in ["debug_", "trace_", "txpool_", "admin_", "anvil_", "ots_"] {
            proxy.hide(namespace);
        }
        proxy
    }

    /// Its URL.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Delays every HTTP request.
    pub fn latency(&self, latency: Duration) -> &Self {
        self.shared().latency = latency;
        self
    }

    /// Refuses longer batches. With 0 it refuses all.
    pub fn batch_limit(&self, limit: usize) -> &Self {
        self.shared().batch_limit = Some(limit);
        self
    }

    /// Refuses log queries over more blocks.
    pub fn log_range(&self, blocks: u64) -> &Self {
        self.shared().log_range = Some(blocks);
        self
    }

    /// Serves the state of the last `kept` blocks only, and has the anvil behind it mine `step`
    /// blocks each time that it has answered a call which `moves` picks.
    pub fn state_window(
        &self,
        kept: u64,
        step: u64,
        moves: impl Fn(&Value) -> bool + Send + Sync + 'static,
    ) -> &Self {
        self.shared().window = Some(StateWindow { kept, step, moves: Arc::new(moves), head: 0 });
        self
    }

    /// Denies having the methods that start with `prefix`.
    pub fn hide(&self, prefix: &str) -> &Self {
        self.shared().hidden.push(prefix.into());
        self
    }

    /// Spoils the next `times` HTTP requests.
    pub fn fail(&self, times: usize, fault: Fault) -> &Self {
        self.shared().faults.extend(vec![(String::new(), fault); times]);
        self
    }

    /// Spoils every log query over more than `blocks` blocks.
    pub fn fail_logs_over(&self, blocks: u64, fault: Fault) -> &Self {
        self.shared().log_fault = Some((blocks, fault));
        self
    }

    /// Spoils the next HTTP request that holds `method`.
    pub fn fail_on(&self, method: &str, fault: Fault) -> &Self {
        self.shared().faults.push((method.into(), fault));
        self
    }

    /// Shows `rewrite` each JSON-RPC request, and lets it change the whole reply object.
    pub fn rewrite(&self, rewrite: impl Fn(&Value, &mut Value) + Send + Sync + 'static) -> &Self {
        self.shared().rewrite = Some(Arc::new(rewrite));
        self
    }

    /// Passes requests on to another node from now on.
    pub fn reroute(&self, upstream: &str) -> &Self {
        self.shared().upstream = upstream.into();
        self
    }

    /// Ends the latency, the rewriting and the faults that are still to come.
    pub fn heal(&self) -> &Self {
        let mut shared = self.shared();
        (shared.latency, shared.rewrite, shared.faults) = Default::default();
        self
    }

    /// The JSON-RPC requests of each HTTP request so far.
    pub fn requests(&self) -> Vec<Vec<Value>> {
        self.shared().requests.clone()
    }

    /// How often `method` was asked for.
    pub fn count(&self, method: &str) -> usize {
        self.shared().requests.iter().flatten().filter(|call| call["method"] == method).count()
    }

    /// How many requests were made one after the other. Set a latency, so that requests that are
    /// sent together do overlap.
    pub fn round_trips(&self) -> usize {
        self.shared().round_trips
    }

    /// Forgets the requests so far.
    pub fn reset_counts(&self) {
        let mut shared = self.shared();
        shared.requests.clear();
        shared.round_trips = 0;
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock().unwrap()
    }
}

/// A JSON-RPC error reply to `call`, for [`Proxy::rewrite`].
pub fn rpc_error(call: &Value, code: i64, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": call["id"], "error": {"code": code, "message": message}})
}

async fn handle(
    State(shared): State<Arc<Mutex<Shared>>>,
    uri: Uri,
    Json(body): Json<Value>,
) -> Response {
    let calls = body.as_array().cloned().unwrap_or_else(|| vec![body.clone()]);
    let (depth, latency, fault) = {
        let mut shared = shared.lock().unwrap();
        let due = |(method, _): &(String, Fault)| calls.iter().any(|it| is(it, method));
        let fault = shared.faults.iter().position(due).map(|index| shared.faults.remove(index).1);
        let too_wide =
            |(most, _): &(u64, Fault)| calls.iter().any(|it| log_width(it) > Some(*most));
        let fault = fault.or(shared.log_fault.clone().filter(too_wide).map(|(_, fault)| fault));
        shared.requests.push(calls);
        (shared.round_trips + 1, shared.latency, fault)
    };
    if !latency.is_zero() {
        sleep(latency).await;
    }
    let status = |code| StatusCode::from_u16(code).unwrap();
    let response = match fault {
        None => forward(&shared, &uri, body).await,
        Some(Fault::RateLimited(None)) => status(429).into_response(),
        Some(Fault::RateLimited(Some(seconds))) => {
            (status(429), [(RETRY_AFTER, seconds.to_string())]).into_response()
        }
        Some(Fault::Html(code)) => {
            (status(code), Html("<!DOCTYPE html><title>Just a moment...</title>")).into_response()
        }
        Some(Fault::Text(code, text)) => (status(code), text).into_response(),
        Some(Fault::Stall) => std::future::pending().await,
        Some(Fault::DropBefore) => broken(),
        Some(Fault::DropAfter) => {
            forward(&shared, &uri, body).await;
            broken()
        }
    };
    let mut shared = shared.lock().unwrap();
    shared.round_trips = shared.round_trips.max(depth);
    response
}

async fn forward(shared: &Mutex<Shared>, uri: &Uri, body: Value) -> Response {
    let is_batch = body.is_array();
    let calls = if let Value::Array(calls) = body { calls } else { vec![body] };
    let (upstream, mut window) = {
        let shared = shared.lock().unwrap();
        (shared.upstream.clone(), shared.window.clone())
    };
    if let Some(window) = &mut window {
        window.head = number(&ask(&upstream, "eth_blockNumber", json!([])).await).unwrap();
    }
    let (url, rewrite, refusals) = {
        let shared = shared.lock().unwrap();
        if is_batch && shared.batch_limit.is_some_and(|limit| calls.len() > limit) {
            return Json(rpc_error(&Value::Null, -32600, "batch too large")).into_response();
        }
        // Only avalanchego's paths are passed on, so a test can put an API key in any other.
        let path = Some(uri.path()).filter(|it| it.starts_with("/ext/")).unwrap_or_default();
        let refusal = |call| shared.refusal(call).or_else(|| window.as_ref()?.refusal(call));
        let refusals: Vec<_> = calls.iter().map(refusal).collect();
        (format!("{}{path}", shared.upstream), shared.rewrite.clone(), refusals)
    };
    let passed: Vec<_> =
        calls.iter().zip(&refusals).filter(|it| it.1.is_none()).map(|it| it.0).collect();
    let answered = match *passed {
        [] => Ok(json!([])),
        [single] => background::post(url, single.clone()).await.map(|reply| json!([reply])),
        _ => background::post(url, json!(passed)).await,
    };
    let Ok(Value::Array(mut answered)) = answered else {
        return StatusCode::BAD_GATEWAY.into_response();
    };
    if let Some(window) = window.filter(|window| passed.iter().any(|call| (window.moves)(call))) {
        ask(&upstream, "anvil_mine", json!([U64::from(window.step), U64::ZERO])).await;
    }
    let mut replies = Vec::new();
    for (call, refusal) in calls.iter().zip(refusals) {
        let mut reply = refusal.unwrap_or_else(|| {
            answered.remove(answered.iter().position(|it| it["id"] == call["id"]).unwrap())
        });
        if let Some(rewrite) = &rewrite {
            rewrite(call, &mut reply);
        }
        replies.push(reply);
    }
    Json(if is_batch { Value::Array(replies) } else { replies.remove(0) }).into_response()
}

impl Shared {
    /// The error that an Avalanche node with these limits gives to `call`.
    fn refusal(&self, call: &Value) -> Option<Value> {
        if self.hidden.iter().any(|prefix| is(call, prefix)) {
            let method = call["method"].as_str()?;
            let message = format!("the method {method} does not exist/is not available");
            return Some(rpc_error(call, -32601, &message));
        }
        let end = |name| number(&call["params"][0][name]);
        let (from, to, limit) = (end("fromBlock")?, end("toBlock")?, self.log_range?);
        let message =
            format!("requested too many blocks from {from} to {to}, maximum is set to {limit}");
        (to.saturating_sub(from) >= limit).then(|| rpc_error(call, -32000, &message))
    }
}

impl StateWindow {
    fn refusal(&self, call: &Value) -> Option<Value> {
        let block = reads_state(call).then(|| number(call["params"].as_array()?.last()?))??;
        let message = "missing trie node 5f1c (path ) state 0x5f1c is not available, not found";
        (block + self.kept <= self.head).then(|| rpc_error(call, -32000, message))
    }
}

/// Whether a JSON-RPC call needs the state of a block.
pub fn reads_state(call: &Value) -> bool {
    let methods = "eth_getBalance eth_getTransactionCount eth_getCode eth_getStorageAt eth_call \
                   eth_estimateGas eth_createAccessList eth_feeConfig";
    methods.split(' ').any(|method| call["method"] == method)
}

/// How many blocks a log query covers.
fn log_width(call: &Value) -> Option<u64> {
    let end = |name| number(&call["params"][0][name]);
    Some(end("toBlock")?.checked_sub(end("fromBlock")?)? + 1)
}

async fn ask(node: &str, method: &str, params: Value) -> Value {
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    background::post(node.to_owned(), request).await.unwrap()["result"].take()
}

fn number(hex: &Value) -> Option<u64> {
    Some(hex.as_str()?.parse::<U64>().ok()?.to())
}

fn is(call: &Value, prefix: &str) -> bool {
    call["method"].as_str().is_some_and(|method| method.starts_with(prefix))
}

/// A body that fails makes the server close the connection.
fn broken() -> Response {
    let failure = Err::<Vec<u8>, _>(io::Error::other("dropped"));
    Response::new(Body::from_stream(futures::stream::iter([failure])))
}
