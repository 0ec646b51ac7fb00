//! JSON-RPC, from the bottom up: one HTTP endpoint, one peer, the peers of a network, and the
//! queue that turns concurrent reads into batches.

mod batch;
mod http;
mod pace;
mod peer;
mod session;

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use async_trait::async_trait;
use avalanche_ai_http::Backoff;
pub(crate) use batch::{Batcher, Ticket};
pub(crate) use http::{Http, Limits};
pub(crate) use pace::Pace;
pub(crate) use peer::Peer;
use serde::de::DeserializeOwned;
use serde_json::{Value, value::RawValue};
pub(crate) use session::{Answer, Call, Expect, Session};

use crate::{ChainError, Registry, RpcError};

pub(crate) const BACKOFF: Backoff = Backoff {
    retries: 4,
    first: Duration::from_millis(150),
    ceiling: Duration::from_secs(2),
    patience: Duration::from_secs(30),
};

/// A chain that runs inside this process and answers JSON-RPC like any other.
#[async_trait]
pub trait Embedded: Send + Sync {
    /// Answers one request. `params` is a JSON array.
    async fn request(&self, method: &str, params: &Value) -> Result<Value, RpcError>;

    /// The registry of the network that it is a fork of, if it is one.
    fn registry(&self) -> Option<Arc<Registry>> {
        None
    }
}

/// A method and its parameters.
pub(crate) type Request<'a> = (&'static str, &'a Value);

/// One request's result, still as JSON text.
pub(crate) type Reply = Result<Arc<RawValue>, ChainError>;

pub(crate) fn parse<T: DeserializeOwned>(
    endpoint: &str,
    method: &str,
    raw: &RawValue,
) -> Result<T, ChainError> {
    serde_json::from_str(raw.get())
        .map_err(|error| ChainError::malformed(endpoint, &format!("{method}: {error}")))
}

/// No lock of this crate guards data that a panic could leave half-written.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
