//! Noting who gave an answer and what it was, so that the read can be repeated.

use avalanche_ai_types::PinnedRead;
use serde_json::Value;

use super::essence::{self, Essence};
use crate::{
    ChainError, Method,
    transport::{Answer, Peer, Session},
};

pub(super) fn host<'a>(session: &'a Session, answer: &Answer) -> &'a str {
    session.network.peers.get(answer.peer).map(Peer::host).unwrap_or_default()
}

pub(super) fn trace<T: Essence>(
    session: &Session,
    endpoint: &str,
    method: Method,
    params: Value,
    outcome: Result<&T, &ChainError>,
) {
    session.trace.read(|| {
        Some(PinnedRead {
            chain_id: session.network.chain_id(),
            endpoint: endpoint.to_owned(),
            method: method.name().to_owned(),
            params,
            digest: essence::digest(outcome)?,
        })
    });
}
