//! Why an attempt failed, whether another may help, and how to say so without a secret.

use std::time::Duration;

use avalanche_ai_http::retry_after;
use avalanche_ai_types::{
    Period, Problem,
    text::{one_line, shorten},
};
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::{
    json::{number, text},
    settings::Settings,
};

/// How much of a server's own words an error repeats.
const MAX_QUOTED_CHARS: usize = 500;
/// A path segment or query value of this length could be a key.
const SHORTEST_SECRET: usize = 8;

/// How servers say that a prompt is too long, in lower case.
const OVERFLOW_PHRASES: [&str; 6] = [
    "context_length_exceeded",
    "maximum context length",
    "exceeds the context window",
    "exceeds the available context size",
    "prompt is too long",
    "prompt too long",
];

/// Why one attempt gave no reply. Its strings may hold secrets until [`Failure::problem`].
pub(crate) enum Failure {
    /// No connection was made.
    Unreachable(String),
    /// The connection broke, or the stream ended before the reply did.
    Broken(String),
    /// Nothing arrived for the idle time-out.
    Stalled,
    /// The stream is not what the format prescribes.
    Malformed(String),
    /// The server answered with an error.
    Rejected(Rejection),
    /// The reply reached a token limit.
    CutOff,
    /// The model or its provider's filter declined.
    Refused(String),
    /// The reply passed the limit named.
    TooLarge(String),
}

/// An error as a server stated it, in a response or inside a stream.
pub(crate) struct Rejection {
    status: Option<u16>,
    message: String,
    /// The message, type and code in lower case, to be searched.
    clues: String,
    should_retry: Option<bool>,
    retry_after: Option<Duration>,
}

impl Rejection {
    /// From a response that is not a stream. Its body need not be JSON.
    pub(crate) fn of_response(status: u16, headers: &HeaderMap, body: &[u8]) -> Self {
        let body = serde_json::from_slice(body)
            .unwrap_or_else(|_| String::from_utf8_lossy(body).trim().into());
        let should_retry = headers.get("x-should-retry").and_then(|it| it.to_str().ok());
        Self {
            status: Some(status),
            should_retry: should_retry.and_then(|it| it.parse().ok()),
            retry_after: retry_after(headers),
            ..Self::of_event(&body)
        }
    }

    /// From an error inside a stream, whose code or type may stand in for a status.
    pub(crate) fn of_event(body: &Value) -> Self {
        let places = ["/error/message", "/error", "/message", "/detail", ""];
        let message = match places.iter().map(|it| text(body, it)).find(|it| !it.is_empty()) {
            Some(message) => message.to_owned(),
            None if body.is_string() => String::new(),
            None => body.to_string(),
        };
        let (kind, code) = (text(body, "/error/type"), text(body, "/error/code"));
        let status = number(body, "/error/code")
            .and_then(|it| u16::try_from(it).ok())
            .filter(|it| (400..600).contains(it))
            .or((kind == "invalid_request_error").then_some(400));
        let clues = format!("{message} {kind} {code}").to_lowercase();
        Self { status, message, clues, should_retry: None, retry_after: None }
    }

    pub(crate) fn is_overflow(&self) -> bool {
        // A rate limit may speak of tokens and lengths too.
        self.status == Some(413)
            || (self.status != Some(429) && OVERFLOW_PHRASES.iter().any(|it| self.says(it)))
    }

    /// Whether signed reasoning no longer fits the conversation around it.
    pub(crate) fn is_stale_reasoning(&self) -> bool {
        self.status == Some(400)
            && (self.says("bound to a different conversation")
                || self.says("`signature` in `thinking` block"))
    }

    fn is_out_of_credit(&self) -> bool {
        self.status == Some(402) || self.says("insufficient_quota")
    }

    fn is_transient(&self) -> bool {
        let by_status = matches!(self.status, None | Some(408 | 409 | 429 | 500..));
        self.should_retry.unwrap_or(by_status && !self.is_out_of_credit())
    }

    fn says(&self, phrase: &str) -> bool {
        self.clues.contains(phrase)
    }

    fn explain(&self) -> (&'static str, String, &'static str) {
        let (code, hint) = match self.status {
            _ if self.is_out_of_credit() => ("model-quota", "Add credit to the provider account."),
            Some(401 | 403) => ("model-auth", "Check the key, and that it may use this model."),
            Some(429) => ("model-rate-limited", "Wait, and run it again."),
            Some(200..=399 | 404 | 405) => (
                "model-rejected",
                "Check `name` and `base_url` under [model]. Most base URLs end in /v1.",
            ),
            _ if self.is_transient() => ("model-unavailable", "Run it again later."),
            _ => {
                ("model-rejected", "Check the settings under [model], and that it can call tools.")
            }
        };
        let mut what = match self.status {
            Some(200..300) => "answered with no event stream".to_owned(),
            Some(status) => format!("answered {status}"),
            None => "reported an error".to_owned(),
        };
        if let Some(delay) = self.retry_after.filter(|it| it.as_secs() > 0) {
            what += &format!(" and asked for a wait of {}", Period::from_seconds(delay.as_secs()));
        }
        (code, what, hint)
    }
}

impl Failure {
    /// Whether the same request may succeed later.
    pub(crate) fn is_transient(&self) -> bool {
        match self {
            Self::Unreachable(_) | Self::Broken(_) | Self::Stalled | Self::Malformed(_) => true,
            Self::Rejected(rejection) => rejection.is_transient(),
            Self::CutOff | Self::Refused(_) | Self::TooLarge(_) => false,
        }
    }

    /// The wait that the server asked for.
    pub(crate) fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Rejected(rejection) => rejection.retry_after,
            _ => None,
        }
    }

    /// The failure for a user's eyes. It names the host, and holds no key and no more of the URL.
    pub(crate) fn problem(&self, settings: &Settings) -> Problem {
        let (code, what, hint) = self.explain(settings);
        let mut message = format!("the model at {} {what}", settings.base_url);
        let detail = redact(one_line(self.detail()), settings);
        if !detail.is_empty() {
            message += &format!(": {}", shorten(&detail, MAX_QUOTED_CHARS));
        }
        Problem::failed(code, message, hint)
    }

    fn explain(&self, settings: &Settings) -> (&'static str, String, &'static str) {
        match self {
            Self::Unreachable(_) => (
                "model-unreachable",
                "cannot be reached".to_owned(),
                "Check that the server is running, and `base_url` under [model].",
            ),
            Self::Broken(_) => {
                ("model-unavailable", "broke off its reply".to_owned(), "Run it again later.")
            }
            Self::Stalled => (
                "model-timeout",
                format!(
                    "sent nothing for {}",
                    Period::from_seconds(settings.idle_timeout.as_secs())
                ),
                "Run it again, or raise `idle_timeout` under [model] for a slow server.",
            ),
            Self::Malformed(_) => (
                "model-malformed",
                "sent a malformed reply".to_owned(),
                "Check that `provider` under [model] fits the server, and that it can call tools.",
            ),
            Self::Rejected(rejection) => rejection.explain(),
            Self::CutOff => (
                "model-cut-off",
                "was cut off at a token limit, so nothing in that reply was run".to_owned(),
                "Raise `max_tokens` under [model] or the server's context size, or ask for less.",
            ),
            Self::Refused(_) => {
                ("model-refused", "declined to answer".to_owned(), "Reword the objective.")
            }
            Self::TooLarge(limit) => (
                "model-reply-too-large",
                format!("went past the limit of {limit} for one reply"),
                "Set `max_tokens` under [model], or ask for less at once.",
            ),
        }
    }

    /// The part that came from outside.
    fn detail(&self) -> &str {
        match self {
            Self::Unreachable(it) | Self::Broken(it) | Self::Malformed(it) | Self::Refused(it) => {
                it
            }
            Self::Rejected(rejection) => &rejection.message,
            Self::Stalled | Self::CutOff | Self::TooLarge(_) => "",
        }
    }
}

/// Servers repeat the key and the URL in their errors.
fn redact(text: String, settings: &Settings) -> String {
    let text = match &settings.key {
        Some(key) => text.replace(key, "…"),
        None => text,
    };
    let url = settings.base_url.expose();
    let query = url.query().unwrap_or_default();
    let decoded: Vec<_> = url.query_pairs().map(|(_, value)| value).collect();
    [url.path(), query, url.username(), url.password().unwrap_or_default()]
        .into_iter()
        .chain(url.path().split('/'))
        .chain(query.split(['&', '=']))
        .chain(decoded.iter().map(AsRef::as_ref))
        .filter(|part| part.len() >= SHORTEST_SECRET)
        .fold(text, |text, part| text.replace(part, "…"))
}
