//! Building a client, and reading what it returns.

use std::{error::Error, time::Duration};

use avalanche_ai_types::{Problem, Result};
use reqwest::{Client, Response, redirect};

use crate::Endpoint;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A client for one endpoint. It follows no redirect, which could carry a key to another host.
pub fn client(endpoint: &Endpoint) -> Result<Client> {
    let mut builder = Client::builder()
        .user_agent(concat!("avalanche-ai/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .redirect(redirect::Policy::none());
    if !endpoint.is_tls() {
        // Loading the system's root certificates would take longer than a whole local call.
        builder = builder.tls_certs_only([]);
    }
    if endpoint.is_loopback() {
        builder = builder.no_proxy();
    }
    builder.build().map_err(|error| {
        let message = format!("no HTTP client for {endpoint}: {}", describe(error));
        Problem::failed("http-client", message, "Check that the system has root certificates.")
    })
}

/// The root cause of a failed request, without its URL.
pub fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&cause| cause.source());
    causes.last().map(ToString::to_string).unwrap_or_default()
}

/// Why a body could not be read.
#[derive(Debug)]
pub enum BodyError {
    /// It is longer than the limit.
    TooLarge,
    /// The connection broke or timed out.
    Broken(reqwest::Error),
}

/// Reads a whole body of at most `limit` bytes.
pub async fn read_body(mut response: Response, limit: usize) -> Result<Vec<u8>, BodyError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(BodyError::Broken)? {
        if body.len() + chunk.len() > limit {
            return Err(BodyError::TooLarge);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}
