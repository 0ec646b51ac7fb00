//! What stands between a request and its route.

use std::{net::IpAddr, time::Duration};

use avalanche_ai_types::{Problem, Result, text::quoted};
use axum::{
    body::{Body, BodyDataStream, HttpBody},
    extract::{Request, State},
    http::{
        HeaderMap, HeaderValue, StatusCode,
        header::{AUTHORIZATION, CONTENT_LENGTH, HOST, ORIGIN},
        uri::Authority,
    },
    middleware::Next,
    response::Response,
};
use futures::StreamExt;
use tokio::time::timeout;

use super::{
    admission::Admitted,
    client::Client,
    extract::App,
    refusal::{Refusal, Reply},
};

const MAX_REQUEST_BYTES: usize = 1 << 20;
const MAX_UPLOAD_TIME: Duration = Duration::from_secs(30);
/// How long the rest of a refused body is thrown away. A sender who is cut off sees no reply.
const DISCARD_TIME: Duration = Duration::from_secs(2);

const HARDENING: [(&str, &str); 8] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
         font-src 'self'; connect-src 'self'; manifest-src 'self'; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("permissions-policy", "camera=(), geolocation=(), microphone=(), payment=(), usb=()"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

/// The names by which the server may be addressed. Any other may be a web page's own, pointed at
/// this machine.
pub(super) struct Hosts {
    listening: IpAddr,
    named: Vec<String>,
}

impl Hosts {
    pub(super) fn new(listening: IpAddr, named: &[String]) -> Result<Self> {
        let is_host = |name: &str| name.parse::<Authority>().is_ok_and(|it| it.host() == name);
        if let Some(bad) = named.iter().find(|name| !is_host(name) || name.contains('*')) {
            let message = format!("server.hosts has {}, which is not a host name", quoted(bad));
            let hint = "Write it as in \"treasury.example.com\": no scheme, port or wildcard.";
            return Err(Problem::input("bad-config", message, hint));
        }
        Ok(Self { listening, named: named.to_vec() })
    }

    /// Ports are not compared, since tunnels and containers change them.
    fn admits(&self, authority: &Authority) -> bool {
        let host = authority.host();
        let own = |ip: IpAddr| {
            ip.is_loopback() || ip == self.listening || self.listening.is_unspecified()
        };
        let known = host.eq_ignore_ascii_case("localhost")
            || host.trim_matches(['[', ']']).parse().is_ok_and(own)
            || self.named.iter().any(|name| name.eq_ignore_ascii_case(host));
        known && !authority.as_str().contains('@')
    }

    fn check(&self, headers: &HeaderMap) -> Result<()> {
        let mut hosts = headers.get_all(HOST).iter().map(|it| Authority::try_from(it.as_bytes()));
        let host = match (hosts.next(), hosts.next()) {
            (Some(Ok(host)), None) if self.admits(&host) => host,
            _ => {
                let message = "the Host header does not name this server";
                let hint = "Use the address that `serve` printed, or add the name to server.hosts.";
                return Err(Problem::denied("foreign-host", message, hint));
            }
        };
        let is_own = |origin: &HeaderValue| {
            let site = origin.to_str().ok().and_then(|it| it.split_once("://"));
            matches!(site, Some(("http" | "https", site)) if host == site)
        };
        if headers.get_all(ORIGIN).iter().all(is_own) {
            return Ok(());
        }
        let hint = "Only the server's own pages may call it. A proxy must pass on the Host header.";
        Err(Problem::denied("foreign-origin", "the request comes from another site's page", hint))
    }
}

/// Refuses a foreign Host or Origin.
pub(super) async fn check_site(State(app): App, request: Request, next: Next) -> Reply<Response> {
    app.hosts.check(request.headers())?;
    Ok(next.run(request).await)
}

/// Puts the token's [`Client`] in the request, and for the log in the response. The reply ends
/// early if the token stops being good.
pub(super) async fn authenticate(
    State(app): App,
    mut request: Request,
    next: Next,
) -> Reply<Response> {
    let header = request.headers().get(AUTHORIZATION).and_then(|it| it.to_str().ok());
    let (_, token) = header
        .and_then(|it| it.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .ok_or_else(|| Client::unknown("the request has no bearer token"))?;
    let Admitted { client, lapse } = app.admit(token.trim()).await?;
    request.extensions_mut().insert(client.clone());
    let mut response = lapse.run_until_cancelled(next.run(request)).await.ok_or_else(|| {
        Client::unknown("the token expired or was revoked while the request was open")
    })?;
    response.extensions_mut().insert(client);
    // Only a stream of events has no known length, and it can stay open for hours.
    if response.body().size_hint().exact().is_some() {
        return Ok(response);
    }
    let lapsed = async move { lapse.cancelled().await };
    Ok(response.map(|body| Body::from_stream(body.into_data_stream().take_until(lapsed))))
}

/// Reads the whole body, within the limits of size and time.
pub(super) async fn limit_body(request: Request, next: Next) -> Reply<Response> {
    let (parts, body) = request.into_parts();
    let declared = parts.headers.get(CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse().ok());
    let read = read_body(body.into_data_stream(), declared.unwrap_or(0));
    let bytes = timeout(MAX_UPLOAD_TIME, read).await.map_err(|_| {
        let message = format!("the body took over {} seconds to arrive", MAX_UPLOAD_TIME.as_secs());
        Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            Problem::input("too-slow", message, "Send it again."),
        )
    })??;
    Ok(next.run(Request::from_parts(parts, Body::from(bytes))).await)
}

async fn read_body(mut chunks: BodyDataStream, declared: usize) -> Reply<Vec<u8>> {
    let mut bytes = Vec::new();
    while declared.max(bytes.len()) <= MAX_REQUEST_BYTES {
        match chunks.next().await {
            Some(Ok(chunk)) => bytes.extend_from_slice(&chunk),
            Some(Err(error)) => {
                return Err(Refusal::malformed(format!("the body broke off: {error}")));
            }
            None => return Ok(bytes),
        }
    }
    tokio::spawn(timeout(
        DISCARD_TIME,
        async move { while let Some(Ok(_)) = chunks.next().await {} },
    ));
    let message = format!("the body is over {MAX_REQUEST_BYTES} bytes");
    let hint = "Put long input in a file in the server's working directory, and name the file.";
    Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, Problem::input("too-large", message, hint)))
}

/// Adds each hardening header that the response has not set itself.
pub(super) async fn harden(mut response: Response) -> Response {
    for (name, value) in HARDENING {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
