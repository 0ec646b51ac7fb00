//! One attempt at one HTTP endpoint.

use std::{
    sync::{Arc, Mutex, OnceLock},
    time::{Duration, Instant},
};

use avalanche_ai_http::{BodyError, Endpoint, client, describe, read_body, retry_after};
use avalanche_ai_types::Problem;
use futures::future::{BoxFuture, FutureExt, join_all};
use reqwest::{Client, StatusCode};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, value::RawValue};
use tokio::sync::Semaphore;

use super::{Reply, Request, lock, pace::Pace};
use crate::{
    ChainError, Method, RpcError,
    error::{ERROR_PAGE, TIMEOUT},
    untrusted::clean,
};

/// The longest reply that is read.
const MAX_REPLY_BYTES: usize = 32 << 20;

/// A passing fault can look like a refused batch, and must not slow a server down for good.
const LOWERED_FOR: Duration = Duration::from_secs(60);

/// What a network's settings allow each of its endpoints to be asked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) timeout: Duration,
    pub(crate) batch: usize,
    pub(crate) concurrency: usize,
}

pub(crate) struct Http {
    endpoint: Endpoint,
    pub(crate) host: String,
    client: OnceLock<Result<Client, Problem>>,
    timeout: Duration,
    batch_limit: usize,
    /// A lower limit that the endpoint has forced, and when.
    lowered: Mutex<Option<(usize, Instant)>>,
    concurrency: usize,
    slots: Semaphore,
    pace: Arc<Pace>,
}

enum Failure {
    /// Fewer requests at once may work.
    TooMuch(ChainError),
    Other(ChainError),
}

#[derive(Serialize)]
struct Outgoing<'a> {
    jsonrpc: &'static str,
    id: usize,
    method: &'static str,
    params: &'a Value,
}

#[derive(Deserialize)]
struct Incoming {
    #[serde(default)]
    id: Value,
    #[serde(default, deserialize_with = "present")]
    result: Option<Box<RawValue>>,
    error: Option<RpcError>,
}

/// Keeps a `null` result, which is an answer, apart from a missing one.
fn present<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Box<RawValue>>, D::Error> {
    Deserialize::deserialize(from).map(Some)
}

impl Http {
    pub(crate) fn new(endpoint: Endpoint, limits: Limits, pace: Arc<Pace>) -> Self {
        Self {
            host: endpoint.to_string(),
            endpoint,
            client: OnceLock::new(),
            timeout: limits.timeout,
            batch_limit: limits.batch.min(pace.burst()),
            lowered: Mutex::default(),
            concurrency: limits.concurrency,
            slots: Semaphore::new(limits.concurrency),
            pace,
        }
    }

    /// How many calls it can be sent without one having to wait for long.
    pub(crate) fn capacity(&self) -> usize {
        self.batch_limit.saturating_mul(self.concurrency).min(self.pace.burst())
    }

    /// One reply for each request, in order. Batches within the limit are sent concurrently.
    pub(super) fn send_all<'a>(&'a self, requests: &'a [Request<'a>]) -> BoxFuture<'a, Vec<Reply>> {
        let chunks = requests.chunks(self.batch_limit());
        let sent =
            join_all(chunks.map(async |chunk| match self.post(&self.endpoint, chunk).await {
                Ok(replies) => replies,
                Err(Failure::TooMuch(_)) if chunk.len() > 1 => {
                    let limit = self.batch_limit().min(chunk.len() / 2);
                    *lock(&self.lowered) = Some((limit, Instant::now()));
                    self.send_all(chunk).await
                }
                Err(Failure::TooMuch(error) | Failure::Other(error)) => {
                    vec![Err(error); chunk.len()]
                }
            }));
        sent.map(|chunks| chunks.into_iter().flatten().collect()).boxed()
    }

    fn batch_limit(&self) -> usize {
        let lowered = lock(&self.lowered).filter(|(_, since)| since.elapsed() < LOWERED_FOR);
        lowered.map_or(self.batch_limit, |(limit, _)| limit)
    }

    /// Sends one request to `path` below the endpoint.
    pub(crate) async fn send_to(&self, path: &str, request: Request<'_>) -> Reply {
        match self.post(&self.endpoint.join(path), &[request]).await {
            Ok(mut replies) => replies.pop().unwrap_or_else(|| Err(self.unanswered())),
            Err(Failure::TooMuch(error) | Failure::Other(error)) => Err(error),
        }
    }

    async fn post(&self, to: &Endpoint, requests: &[Request<'_>]) -> Result<Vec<Reply>, Failure> {
        let client = self.client.get_or_init(|| client(&self.endpoint)).as_ref();
        let client = client.map_err(|problem| Failure::Other(problem.clone().into()))?;
        let outgoing: Vec<_> = (requests.iter().zip(1..))
            .map(|(&(method, params), id)| Outgoing { jsonrpc: "2.0", id, method, params })
            .collect();
        let post = client.post(to.expose()).timeout(self.timeout);
        let post = if let [single] = &*outgoing { post.json(single) } else { post.json(&outgoing) };

        let _slot = self.slots.acquire().await;
        let limited = |pause| Failure::Other(ChainError::rate_limited(&self.host, pause));
        self.pace.turn(requests.len()).await.map_err(|pause| limited(Some(pause)))?;
        let response = post.send().await.map_err(|error| self.broken(error))?;
        let status = response.status();
        let pause = retry_after(response.headers()).filter(|_| !status.is_success());
        if let Some(pause) = pause {
            self.pace.pause(pause);
        }
        if status == StatusCode::TOO_MANY_REQUESTS {
            return Err(limited(pause));
        }
        let body = read_body(response, MAX_REPLY_BYTES).await.map_err(|error| match error {
            BodyError::TooLarge => Failure::TooMuch(self.too_large(requests)),
            BodyError::Broken(error) => self.broken(error),
        })?;
        let incoming = if body.trim_ascii_start().starts_with(b"[") {
            serde_json::from_slice(&body)
        } else {
            serde_json::from_slice(&body).map(|single: Incoming| vec![single])
        };
        match incoming {
            Ok(incoming) if status.is_success() || is_rpc_error(status, &incoming) => {
                self.pair(requests, incoming)
            }
            _ => Err(self.error_page(status, pause, &body)),
        }
    }

    /// Matches replies to requests by id, since a batch may be answered in any order.
    fn pair(&self, asked: &[Request<'_>], got: Vec<Incoming>) -> Result<Vec<Reply>, Failure> {
        let errors = || got.iter().filter_map(|it| it.error.as_ref());
        let is_about_batch = |it: &RpcError| it.mentions(&["batch"]) && !it.mentions(&["revert"]);
        if asked.len() > 1 && (got.len() < asked.len() || errors().any(is_about_batch)) {
            return Err(if errors().any(|it| it.is_rate_limit() && !is_about_batch(it)) {
                Failure::Other(ChainError::rate_limited(&self.host, None))
            } else {
                Failure::TooMuch(self.unanswered())
            });
        }
        let mut replies = vec![None; asked.len()];
        for Incoming { id, result, error } in got {
            // A node that cannot read a request reports that without its id.
            let id = id.as_u64().or((asked.len() == 1 && error.is_some()).then_some(1));
            let index = id.and_then(|id| usize::try_from(id).ok()?.checked_sub(1));
            let slot = index.and_then(|index| replies.get_mut(index).zip(asked.get(index)));
            let Some((slot, (method, _))) = slot else { continue };
            *slot = match error {
                Some(error) => {
                    let error = RpcError { message: self.scrub(&error.message), ..error };
                    Some(Err(ChainError::from_rpc(&self.host, method, &error)))
                }
                None => result.map(|raw| Ok(raw.into())),
            };
        }
        Ok(replies.into_iter().map(|it| it.unwrap_or_else(|| Err(self.unanswered()))).collect())
    }

    fn unanswered(&self) -> ChainError {
        ChainError::malformed(&self.host, "it holds no answer to the request")
    }

    fn too_large(&self, requests: &[Request<'_>]) -> ChainError {
        let endpoint = self.host.clone();
        if requests.iter().any(|(method, _)| *method == Method::GetLogs.name()) {
            return ChainError::LogLimit { endpoint, max_blocks: None };
        }
        let message = format!("{endpoint} sent a reply of more than {} MiB", MAX_REPLY_BYTES >> 20);
        Problem::failed("reply-too-large", message, "Ask for less at once.").into()
    }

    fn broken(&self, error: reqwest::Error) -> Failure {
        let host = &self.host;
        Failure::Other(if error.is_timeout() {
            let message = format!("{host} did not answer within {} s", self.timeout.as_secs());
            let hint = "Try again, raise the network's `timeout`, or use another endpoint.";
            ChainError::unavailable(Problem::failed(TIMEOUT, message, hint), false)
        } else {
            let nobody_listens = error.is_connect() && self.endpoint.is_loopback();
            let message = format!("{host} cannot be reached: {}", describe(error));
            let hint = "Check that the node is running, and the network's URL in config.toml.";
            let problem = Problem::failed("endpoint-unreachable", message, hint);
            ChainError::unavailable(problem, !nobody_listens)
        })
    }

    fn error_page(&self, status: StatusCode, pause: Option<Duration>, body: &[u8]) -> Failure {
        let text = String::from_utf8_lossy(body);
        let said = match text.trim() {
            "" => "an empty body".to_owned(),
            page if page.starts_with('<') => "an HTML page".to_owned(),
            text => format!("{:?}", clean(&self.scrub(text))),
        };
        let hint = match status.as_u16() {
            300..=399 => "Redirects are not followed. Put the final URL in config.toml.",
            401 | 403 => "Check the URL's API key, and the node's `http-allowed-hosts`.",
            500..=599 => "The node is starting, overloaded or down. Try again, or use another.",
            _ => "Check the URL's path. An Avalanche node serves its EVM at /ext/bc/C/rpc.",
        };
        let message = format!("{} answered HTTP {status} with {said}, not JSON-RPC", self.host);
        let code = if status.is_success() { "bad-reply" } else { ERROR_PAGE };
        let error = ChainError::Unavailable {
            problem: Box::new(Problem::failed(code, message, hint)),
            passing: status.is_server_error() || status == StatusCode::REQUEST_TIMEOUT,
            retry_after: pause,
        };
        if matches!(status.as_u16(), 400 | 413) || said.to_lowercase().contains("batch") {
            Failure::TooMuch(error)
        } else {
            Failure::Other(error)
        }
    }

    /// Takes the parts of the URL that could be a key out of text in which a server echoes them.
    fn scrub(&self, text: &str) -> String {
        let url = self.endpoint.expose();
        let parts = [url.username(), url.password().unwrap_or_default(), url.path()];
        (parts.into_iter().chain(url.query()))
            .flat_map(|part| part.split(['/', '&', '=']))
            .filter(|part| part.len() >= 8)
            .fold(text.to_owned(), |text, part| text.replace(part, "…"))
    }
}

/// Whether an HTTP error carries JSON-RPC errors that are about the request, as some gateways do.
fn is_rpc_error(status: StatusCode, incoming: &[Incoming]) -> bool {
    matches!(status.as_u16(), 400 | 405 | 413 | 500) && incoming.iter().any(|it| it.error.is_some())
}
