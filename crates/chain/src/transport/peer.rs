//! Something that answers EVM JSON-RPC.

use std::sync::{Arc, OnceLock};

use avalanche_ai_types::Problem;
use futures::future::join_all;
use serde_json::value::to_raw_value;

use super::{Embedded, Http, Reply, Request};
use crate::ChainError;

const EMBEDDED_HOST: &str = "embedded";

pub(crate) enum Peer {
    Remote(Box<Http>),
    Embedded(OnceLock<Arc<dyn Embedded>>),
}

impl Peer {
    pub(crate) fn host(&self) -> &str {
        match self {
            Self::Remote(http) => &http.host,
            Self::Embedded(_) => EMBEDDED_HOST,
        }
    }

    /// One attempt, with one reply for each request.
    pub(crate) async fn send(&self, requests: &[Request<'_>]) -> Vec<Reply> {
        match self {
            Self::Remote(http) => http.send_all(requests).await,
            Self::Embedded(chain) => join_all(requests.iter().map(|it| ask(chain, *it))).await,
        }
    }
}

async fn ask(chain: &OnceLock<Arc<dyn Embedded>>, (method, params): Request<'_>) -> Reply {
    let chain = chain.get().ok_or_else(|| Problem::internal("the sandbox is not attached"))?;
    match chain.request(method, params).await {
        Ok(result) => Ok(to_raw_value(&result).map_err(Problem::internal)?.into()),
        Err(error) => Err(match error.data.clone().map(serde_json::from_value::<Problem>) {
            Some(Ok(problem)) => problem.into(),
            _ => ChainError::from_rpc(EMBEDDED_HOST, method, &error),
        }),
    }
}
