//! Whose token a request carries.

use std::{collections::BTreeSet, sync::Arc};

use avalanche_ai_runtime::config::Role;
use avalanche_ai_types::Problem;
use axum::{
    extract::FromRequestParts,
    http::{Extensions, StatusCode, request::Parts},
};

use super::{
    refusal::{Refusal, Reply},
    route::Documented,
};

/// A token's name and roles. It is in the extensions of every authenticated request.
#[derive(Clone)]
pub(crate) struct Client {
    pub(crate) name: Arc<str>,
    pub(crate) roles: Arc<BTreeSet<Role>>,
}

impl Client {
    pub(crate) fn of(extensions: &Extensions) -> Reply<&Self> {
        extensions.get().ok_or_else(|| Self::unknown("the request has no bearer token"))
    }

    pub(super) fn unknown(message: &str) -> Refusal {
        let hint = "Send `Authorization: Bearer TOKEN`, or open the link that `serve` printed.";
        Refusal::new(StatusCode::UNAUTHORIZED, Problem::denied("unauthorized", message, hint))
    }

    /// The name by which policy and the ledger know it.
    pub(crate) fn actor(&self) -> String {
        format!("http:{}", self.name)
    }

    pub(crate) fn need(&self, role: Role) -> Reply<()> {
        if self.roles.contains(&role) {
            return Ok(());
        }
        let message = format!("the token of {} lacks the {role} role", self.name);
        let hint = "Use a token that has it, or add it under [server.tokens] in config.toml.";
        Err(Problem::denied("missing-role", message, hint).into())
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Client {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Reply<Self> {
        Self::of(&parts.extensions).cloned()
    }
}

impl Documented for Client {}
