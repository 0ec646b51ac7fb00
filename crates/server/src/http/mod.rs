//! The HTTP API and the dashboard's files. `docs/api.md` is their manual.

mod admission;
mod api;
mod assets;
mod background;
mod client;
mod connections;
mod extract;
mod feed;
mod guard;
mod guesses;
mod log;
mod metrics;
mod openapi;
mod refusal;
mod route;
mod tokens;
mod work;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use avalanche_ai_runtime::{CancellationToken, Runtime, approvals::Keys};
use avalanche_ai_types::{Problem, Result, Timestamp};
use axum::{
    Router,
    middleware::{from_fn, from_fn_with_state},
    routing::any,
};
pub(crate) use client::Client;
use serde_json::json;
pub use tokens::{TOKEN_LIFETIME, check_token_name, new_token, revoke_token};
use tokio::net::TcpListener;

use self::{
    admission::Admission, guard::Hosts, guesses::Guesses, log::Log, metrics::Metrics,
    refusal::Refusal, work::Work,
};
use crate::{
    mcp::{Bounds, Mcp},
    places::Places,
};

/// How long running tasks get to end when the server stops. The rest are left to be taken over.
const GRACE: Duration = Duration::from_secs(25);

/// Gives the keys on this machine, with a passphrase to try on them. This crate handles no key.
pub type OpenKeys = Box<dyn Fn(String) -> Result<Arc<dyn Keys>> + Send + Sync>;

/// What a server needs besides the runtime.
pub struct Settings {
    /// Where it listens.
    pub listen: SocketAddr,
    /// What opens a key with a passphrase.
    pub keys: OpenKeys,
    /// Whether requests that succeed are left out of the log.
    pub quiet: bool,
}

/// A server that listens, and does not answer yet.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    token: Option<String>,
    shared: Arc<Shared>,
}

/// What all requests share.
pub(crate) struct Shared {
    runtime: Runtime,
    admission: Admission,
    hosts: Hosts,
    keys: OpenKeys,
    guesses: Guesses,
    places: Places,
    work: Work,
    mcp: Mcp,
    log: Log,
    metrics: Metrics,
    started: Timestamp,
    stopping: CancellationToken,
}

impl Server {
    /// Opens the port.
    pub async fn bind(runtime: Runtime, settings: Settings) -> Result<Self> {
        let Settings { listen, keys, quiet } = settings;
        let refuse = |error| {
            let hint = "Stop what is using it, or choose another with --listen.";
            Problem::failed("cannot-listen", format!("cannot listen on {listen}: {error}"), hint)
        };
        let config = &runtime.config().server;
        let is_reachable = !listen.ip().is_loopback() || !config.hosts.is_empty();
        let (admission, token) = Admission::new(config, is_reachable)?;
        let hosts = Hosts::new(listen.ip(), &config.hosts)?;
        let listener = TcpListener::bind(listen).await.map_err(refuse)?;
        let address = listener.local_addr().map_err(refuse)?;
        let shared = Shared {
            places: Places::new(config.max_tasks),
            work: Work::default(),
            mcp: Mcp::new(runtime.clone(), Bounds::default())?,
            runtime,
            admission,
            hosts,
            keys,
            guesses: Guesses::default(),
            log: Log::start(quiet),
            metrics: Metrics::default(),
            started: Timestamp::now(),
            stopping: CancellationToken::new(),
        };
        Ok(Self { listener, address, token, shared: Arc::new(shared) })
    }

    /// Where it listens, with the port that the system chose in place of 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The token that it made for this run, if neither the settings nor the environment have one.
    pub fn token(&self) -> Option<&str> {
        self.token.as_deref()
    }

    /// Answers requests until `stop` completes, and then lets running tasks end.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let Self { listener, address, shared, .. } = self;
        let serving =
            tokio::spawn(connections::serve(listener, router(&shared), shared.stopping.clone()));
        shared.log.info("listening", json!({ "address": address }));
        tokio::select! {
            () = stop => {}
            never = background::run(&shared) => match never {},
        }

        shared.stopping.cancel();
        shared.log.info("stopping", json!({ "running": shared.places.taken() }));
        let _late = tokio::time::timeout(GRACE, async {
            let _ = serving.await;
            tokio::join!(shared.places.all_free(), shared.mcp.stop());
        })
        .await;
        shared.log.info("stopped", json!({ "unfinished": shared.places.taken() }));
        shared.log.flush().await;
    }
}

fn router(shared: &Arc<Shared>) -> Router {
    let (open, guarded) = api::table().into_routers();
    let mcp = shared.mcp.clone().over_http(shared.places.clone(), shared.stopping.child_token());
    let guarded = guarded
        .route_service("/mcp", mcp)
        .route("/api/{*rest}", any(async || Refusal::no_route()))
        .method_not_allowed_fallback(async || Refusal::wrong_method())
        .layer(from_fn(guard::limit_body))
        .layer(from_fn_with_state(shared.clone(), guard::authenticate));
    open.method_not_allowed_fallback(async || Refusal::wrong_method())
        .merge(guarded)
        .fallback(assets::serve)
        .layer(from_fn_with_state(shared.clone(), guard::check_site))
        .layer(from_fn_with_state(shared.clone(), log::observe))
        .layer(axum::middleware::map_response(guard::harden))
        .with_state(shared.clone())
}
