//! Accepting connections. `axum::serve` would keep a silent one for ever, and any number of them.

use std::{pin::pin, sync::Arc, time::Duration};

use avalanche_ai_runtime::CancellationToken;
use axum::{Router, serve::Listener};
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{net::TcpListener, sync::Semaphore};

/// Further ones wait in the system's queue.
const MAX_CONNECTIONS: u16 = 4096;
/// Longer than most proxies keep an idle connection, so that they are the ones to close it.
const MAX_WAIT_FOR_HEADERS: Duration = Duration::from_secs(75);

/// Serves `router` until `stopping` is cancelled, and returns when every reply has been sent.
pub(super) async fn serve(mut listener: TcpListener, router: Router, stopping: CancellationToken) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS.into()));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(MAX_WAIT_FOR_HEADERS);
    while let Some(Ok(place)) = stopping.run_until_cancelled(places.clone().acquire_owned()).await
        && let Some((stream, _)) =
            stopping.run_until_cancelled(Listener::accept(&mut listener)).await
    {
        // Otherwise each small event of a stream would wait for the last one's acknowledgement.
        let _ = stream.set_nodelay(true);
        let service = TowerToHyperService::new(router.clone());
        let (connection, stopping) =
            (http.serve_connection(TokioIo::new(stream), service), stopping.clone());
        tokio::spawn(async move {
            let mut connection = pin!(connection);
            if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
            }
            drop(place);
        });
    }
    drop(listener);
    let _all = places.acquire_many(MAX_CONNECTIONS.into()).await;
}
