//! The HTTP API and the dashboard's files. `docs/api.md` is their manual.

mod api;
mod assets;
mod cancel;
mod connections;
mod extract;
mod feed;
mod guard;
mod keys;
mod log;
mod metrics;
mod openapi;
mod refusal;
mod route;
mod tokens;
mod upkeep;
mod work;

use std::{net::SocketAddr, sync::Arc, time::Duration};

use avalanche_ai_runtime::{CancellationToken, Runtime};
use avalanche_ai_types::{Problem, Result, Timestamp};
use axum::{
    Router,
    middleware::{from_fn, from_fn_with_state},
    routing::any,
};
pub use keys::Keys;
use serde_json::json;
pub(crate) use tokens::Client;
pub use tokens::{Tokens, new_token};
use tokio::net::TcpListener;

use self::{guard::Hosts, keys::Vault, log::Log, metrics::Metrics, refusal::Refusal, work::Work};
use crate::mcp::{Bounds, Mcp};

/// How long running tasks get to end when the server stops. The rest are left to be taken over.
const GRACE: Duration = Duration::from_secs(25);

/// What a server needs besides the runtime.
pub struct Settings {
    /// Where it listens.
    pub listen: SocketAddr,
    /// Who may call it.
    pub tokens: Tokens,
    /// What opens a key with a passphrase.
    pub keys: Arc<dyn Keys>,
    /// Whether requests that succeed are left out of the log.
    pub quiet: bool,
}

/// A server that listens, and does not answer yet.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    shared: Arc<Shared>,
}

/// What all requests share.
pub(crate) struct Shared {
    runtime: Runtime,
    tokens: Tokens,
    hosts: Hosts,
    vault: Vault,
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
        let Settings { listen, tokens, keys, quiet } = settings;
        let refuse = |error| {
            let hint = "Stop what is using it, or choose another with --listen.";
            Problem::failed("cannot-listen", format!("cannot listen on {listen}: {error}"), hint)
        };
        let config = &runtime.config().server;
        tokens.check_strength(!listen.ip().is_loopback() || !config.hosts.is_empty())?;
        let hosts = Hosts::new(listen.ip(), &config.hosts)?;
        let listener = TcpListener::bind(listen).await.map_err(refuse)?;
        let address = listener.local_addr().map_err(refuse)?;
        let shared = Shared {
            work: Work::new(config.max_tasks),
            mcp: Mcp::new(runtime.clone(), Bounds::default())?,
            runtime,
            tokens,
            hosts,
            vault: Vault::new(keys),
            log: Log::start(quiet),
            metrics: Metrics::default(),
            started: Timestamp::now(),
            stopping: CancellationToken::new(),
        };
        Ok(Self { listener, address, shared: Arc::new(shared) })
    }

    /// Where it listens, with the port that the system chose in place of 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Answers requests until `stop` completes, and then lets running tasks end.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let Self { listener, address, shared } = self;
        let serving =
            tokio::spawn(connections::serve(listener, router(&shared), shared.stopping.clone()));
        shared.log.info("listening", json!({ "address": address }));
        tokio::select! {
            () = stop => {}
            never = upkeep::run(&shared) => match never {},
        }

        shared.stopping.cancel();
        shared.log.info("stopping", json!({ "running": shared.work.running() }));
        let _late = tokio::time::timeout(GRACE, async {
            let _ = serving.await;
            tokio::join!(shared.work.idle(), shared.mcp.stop());
        })
        .await;
        shared.log.info("stopped", json!({ "unfinished": shared.work.running() }));
        shared.log.flush().await;
    }
}

fn router(shared: &Arc<Shared>) -> Router {
    let (open, guarded) = api::table().into_routers();
    let guarded = guarded
        .route_service("/mcp", shared.mcp.clone().over_http(shared.stopping.child_token()))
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
