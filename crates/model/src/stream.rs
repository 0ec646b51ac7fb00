//! Reading a response: its events within the limits of time and size, or its error.

use std::time::Duration;

use avalanche_ai_http::{describe, read_body};
use futures::{StreamExt, stream};
use reqwest::Response;
use serde_json::Value;
use sse_stream::SseStream;
use tokio::time::timeout;

use crate::{
    failure::{Failure, Rejection},
    wire::{Decoder, Flow, Size},
};

/// The most bytes in one stream. Each token comes wrapped in a few hundred bytes of JSON.
const MAX_STREAM_BYTES: usize = 64 << 20;
/// The most bytes that are read of an error.
const MAX_ERROR_BYTES: usize = 64 << 10;

/// Feeds a response's events to `decoder` until the reply or the stream ends.
pub(crate) async fn decode(
    response: Response,
    idle_timeout: Duration,
    decoder: &mut dyn Decoder,
    say: &(dyn Fn(&str) + Sync),
) -> Result<(), Failure> {
    let (status, headers) = (response.status(), response.headers().clone());
    let rejected =
        |body: &[u8]| Failure::Rejected(Rejection::of_response(status.as_u16(), &headers, body));
    if !status.is_success() {
        let body = timeout(idle_timeout, read_body(response, MAX_ERROR_BYTES)).await;
        return Err(rejected(&body.ok().and_then(Result::ok).unwrap_or_default()));
    }
    let mut body = Body { response, idle_timeout, length: 0, head: Vec::new(), failure: None };
    let outcome = feed(&mut body, decoder, say).await;
    // Content-Type cannot be trusted, but no event stream starts as JSON or HTML does.
    if matches!(body.head.trim_ascii_start().first(), Some(b'{' | b'<')) {
        return Err(rejected(&body.head));
    }
    body.failure.map_or(outcome, Err)
}

async fn feed(
    body: &mut Body,
    decoder: &mut dyn Decoder,
    say: &(dyn Fn(&str) + Sync),
) -> Result<(), Failure> {
    let chunks = stream::unfold(body, |body| async {
        let chunk = body.next().await?;
        Some((Ok::<_, std::convert::Infallible>(chunk), body))
    });
    let mut events = SseStream::from_bytes_stream(chunks.boxed());
    while let Some(event) = events.next().await {
        let event = event.map_err(|error| Failure::Malformed(format!("event stream: {error}")))?;
        let data = event.data.as_deref().unwrap_or_default().trim();
        Size::default().add(data.len())?;
        let flow = match data {
            "" => Flow::More,
            "[DONE]" => Flow::Done,
            json => decoder.event(&parse(json)?, say)?,
        };
        if flow == Flow::Done {
            break;
        }
    }
    Ok(())
}

fn parse(json: &str) -> Result<Value, Failure> {
    let event: Value = serde_json::from_str(json)
        .map_err(|error| Failure::Malformed(format!("an event is not JSON: {error}")))?;
    if event.get("error").is_some_and(|error| !error.is_null()) {
        return Err(Failure::Rejected(Rejection::of_event(&event)));
    }
    Ok(event)
}

/// The bytes of a stream. Any byte counts as a sign of life, also one of a keep-alive comment.
struct Body {
    response: Response,
    idle_timeout: Duration,
    length: usize,
    /// The first bytes, in case they are an error and no stream.
    head: Vec<u8>,
    /// Why the bytes stopped early.
    failure: Option<Failure>,
}

impl Body {
    async fn next(&mut self) -> Option<bytes::Bytes> {
        self.read().await.unwrap_or_else(|failure| {
            self.failure = Some(failure);
            None
        })
    }

    async fn read(&mut self) -> Result<Option<bytes::Bytes>, Failure> {
        let chunk = timeout(self.idle_timeout, self.response.chunk())
            .await
            .map_err(|_| Failure::Stalled)?
            .map_err(|error| Failure::Broken(describe(error)))?;
        let Some(chunk) = chunk else { return Ok(None) };
        self.length += chunk.len();
        if self.length > MAX_STREAM_BYTES {
            return Err(Failure::TooLarge(format!("{} MiB of stream", MAX_STREAM_BYTES >> 20)));
        }
        self.head.extend(chunk.iter().take(MAX_ERROR_BYTES - self.head.len()));
        Ok(Some(chunk))
    }
}
