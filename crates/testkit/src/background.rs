//! A runtime of the kit's own, so that its helpers block alike in plain and in async tests.

use std::sync::{LazyLock, mpsc};

use reqwest::Client;
use serde_json::Value;
use tokio::{
    runtime::{Builder, Runtime},
    sync::oneshot,
};

pub(crate) static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap());

pub(crate) static CLIENT: LazyLock<Client> =
    LazyLock::new(|| Client::builder().no_proxy().tls_certs_only([]).build().unwrap());

pub(crate) fn wait<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    let (done, result) = mpsc::channel();
    RUNTIME.spawn(async move { done.send(work.await).ok() });
    result.recv().unwrap()
}

pub(crate) async fn post(url: String, body: Value) -> reqwest::Result<Value> {
    CLIENT.post(url).json(&body).send().await?.json().await
}

/// Serves `app` on a free loopback port until the sender is dropped. Returns its URL.
pub(crate) fn serve(app: axum::Router) -> (String, oneshot::Sender<()>) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (stop, stopped) = oneshot::channel();
    RUNTIME.spawn(async move {
        let server = axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), app);
        server.with_graceful_shutdown(async { stopped.await.unwrap_or_default() }).await
    });
    (url, stop)
}
