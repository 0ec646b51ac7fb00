//! The one error document, and its status.

use avalanche_ai_types::{Problem, ProblemKind};
use axum::{
    Json,
    http::{
        HeaderValue, StatusCode,
        header::{RETRY_AFTER, WWW_AUTHENTICATE},
    },
    response::{IntoResponse, Response},
};
use schemars::JsonSchema;
use serde::Serialize;

/// What a handler returns.
pub(crate) type Reply<T> = Result<T, Refusal>;

/// Why a request was not carried out.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Error")]
pub(crate) struct Refusal {
    pub(super) error: Problem,
    #[serde(skip)]
    status: StatusCode,
    #[serde(skip)]
    retry_seconds: Option<u64>,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, error: Problem) -> Self {
        Self { error, status, retry_seconds: None }
    }

    /// A limit of rate or concurrency is reached.
    pub(super) fn too_many(error: Problem, retry_seconds: u64) -> Self {
        Self { error, status: StatusCode::TOO_MANY_REQUESTS, retry_seconds: Some(retry_seconds) }
    }

    /// The request does not have the documented shape.
    pub(super) fn malformed(message: impl Into<String>) -> Self {
        Problem::input("bad-request", message, SEE_DOCUMENT).into()
    }

    pub(super) fn no_route() -> Self {
        let problem = Problem::input("unknown-route", "there is no such route", SEE_DOCUMENT);
        Self::new(StatusCode::NOT_FOUND, problem)
    }

    pub(super) fn wrong_method() -> Self {
        let message = "the route does not take this method";
        let problem = Problem::input("bad-method", message, "The Allow header lists its methods.");
        Self::new(StatusCode::METHOD_NOT_ALLOWED, problem)
    }
}

const SEE_DOCUMENT: &str = "/api/v1/openapi.json describes every route.";

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        let status = match (problem.kind, &*problem.code) {
            (_, "unknown-task" | "unknown-approval" | "unknown-key" | "unknown-memory") => {
                StatusCode::NOT_FOUND
            }
            (_, "task-busy" | "conflict" | "no-receipt" | "already-decided") => {
                StatusCode::CONFLICT
            }
            (_, "bad-approval" | "wrong-passphrase") => StatusCode::FORBIDDEN,
            (ProblemKind::Input, _) => StatusCode::BAD_REQUEST,
            (ProblemKind::Denied, _) => StatusCode::FORBIDDEN,
            (ProblemKind::Unverified, _) | (_, "internal") => StatusCode::INTERNAL_SERVER_ERROR,
            (ProblemKind::Failed, _) => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self::new(status, problem)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = (self.status, Json(&self)).into_response();
        if let Some(seconds) = self.retry_seconds {
            response.headers_mut().insert(RETRY_AFTER, seconds.into());
        }
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        // For the log.
        response.extensions_mut().insert(self.error);
        response
    }
}
