//! The typed parts of a request. Unlike axum's own, they refuse with the error document.

use std::sync::Arc;

use axum::{
    Json,
    body::Bytes,
    extract::{self, FromRequest, FromRequestParts, Request, State},
    http::request::Parts,
};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{
    Shared,
    openapi::Operation,
    refusal::{Refusal, Reply},
    route::Documented,
};

/// What all requests share.
pub(super) type App = State<Arc<Shared>>;

impl Documented for App {}

/// The parameters in the path, as the fields of `T`.
pub(super) struct Path<T>(pub(super) T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Path<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Reply<Self> {
        let path = extract::Path::from_request_parts(parts, state).await;
        path.map(|it| Self(it.0)).map_err(|error| Refusal::malformed(error.body_text()))
    }
}

impl<T: JsonSchema> Documented for Path<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.parameters::<T>("path");
    }
}

/// The query string, as the fields of `T`.
pub(super) struct Query<T>(pub(super) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Reply<Self> {
        let query = extract::Query::try_from_uri(&parts.uri);
        query.map(|it| Self(it.0)).map_err(|error| Refusal::malformed(error.body_text()))
    }
}

impl<T: JsonSchema> Documented for Query<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.parameters::<T>("query");
    }
}

/// A JSON object. Its content type is not looked at: a form on another site has no token to send.
pub(super) struct Body<T>(pub(super) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Body<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Reply<Self> {
        let bytes = Bytes::from_request(request, state).await;
        let bytes = bytes.map_err(|error| Refusal::malformed(error.body_text()))?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii_start();
        // Serde would also fill a struct from an array.
        if !json.starts_with(b"{") {
            return Err(Refusal::malformed("the body is not a JSON object"));
        }
        let body = Json::from_bytes(json);
        body.map(|it| Self(it.0)).map_err(|error| Refusal::malformed(error.body_text()))
    }
}

impl<T: JsonSchema> Documented for Body<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.body::<T>();
    }
}

impl<T: JsonSchema> Documented for Json<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.json::<T>("200", "Done.");
    }
}
