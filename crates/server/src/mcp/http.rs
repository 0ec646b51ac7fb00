//! MCP over streamable HTTP. The HTTP server's token, Host and Origin checks stand before it.

use std::sync::Arc;

use axum::http::request::Parts;
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
};
use tokio_util::sync::CancellationToken;

use super::{Context, Mcp};
use crate::{http::Client, places::Places};

impl Mcp {
    /// The service to mount. Each call takes one of `places`, and sessions end when `stopping` is
    /// cancelled.
    pub(crate) fn over_http(
        self,
        places: Places,
        stopping: CancellationToken,
    ) -> StreamableHttpService<Self, LocalSessionManager> {
        let config =
            StreamableHttpServerConfig::default().disable_allowed_hosts().disable_allowed_origins();
        let server = Self { places: Some(places), ..self };
        StreamableHttpService::new(
            move || Ok(server.clone()),
            Arc::default(),
            config.with_cancellation_token(stopping),
        )
    }
}

/// The token with which a request came, if it came over HTTP.
pub(super) fn token(context: &Context) -> Option<&Client> {
    context.extensions.get::<Parts>()?.extensions.get()
}
