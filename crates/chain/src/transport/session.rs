//! One view's use of a network's endpoints: identity checks, fail-over and retries.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex, atomic::Ordering::Relaxed},
};

use alloy_primitives::U64;
use avalanche_ai_types::{IdentityKind, Problem};
use serde_json::{Value, json};

use super::{BACKOFF, Peer, Reply, Request, lock, parse};
use crate::{ChainError, Method, Network, Trace};

#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) method: Method,
    pub(crate) params: Value,
    pub(crate) expect: Expect,
}

/// How to tell that a node lags, where it would give a wrong answer and no error.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Expect {
    Anything,
    /// The thing is known to exist, so `null` is no answer.
    Present,
    /// The answer is whole only if the node has this block.
    Height(u64),
}

#[derive(Clone)]
pub(crate) struct Answer {
    /// The index of the peer that gave it.
    pub(crate) peer: usize,
    pub(crate) reply: Reply,
}

pub(crate) struct Session {
    pub(crate) network: Arc<Network>,
    pub(crate) trace: Trace,
    /// The one peer to ask, where the point is to hear that peer.
    only: Option<usize>,
    /// The peers that have shown the right chain id. A node can be replaced between two calls, so
    /// this is not kept in the network.
    checked: Mutex<BTreeSet<usize>>,
}

impl Session {
    pub(crate) fn new(network: Arc<Network>, trace: Trace, only: Option<usize>) -> Self {
        Self { network, trace, only, checked: Mutex::default() }
    }

    /// One answer for each call. Each round offers what is still open to every peer in turn.
    pub(crate) async fn send(&self, calls: &[Call]) -> Vec<Answer> {
        let unasked = Err(Problem::internal("no endpoint was asked").into());
        let mut answers = vec![Answer { peer: 0, reply: unasked }; calls.len()];
        let mut open: Vec<_> = calls.iter().zip(&mut answers).collect();
        let mut peers = self.peers();
        for round in 1.. {
            let mut worth_retrying = Vec::new();
            let mut pauses = Vec::new();
            for (index, peer) in peers {
                if open.is_empty() {
                    break;
                }
                let asked: Vec<&Call> = open.iter().map(|(call, _)| *call).collect();
                let replies = self.exchange(index, peer, &asked).await;
                if replies.iter().all(Result::is_ok) && self.only.is_none() {
                    self.network.preferred.store(index, Relaxed);
                }
                let errors = replies.iter().filter_map(|reply| reply.as_ref().err());
                let pause = errors.filter(|it| it.is_passing()).map(ChainError::retry_after).max();
                if let Some(pause) = pause.and_then(|asked| BACKOFF.delay(round, asked)) {
                    worth_retrying.push((index, peer));
                    pauses.push(pause);
                }
                for ((_, answer), reply) in open.iter_mut().zip(replies) {
                    if !says_less(&reply, &answer.reply) {
                        **answer = Answer { peer: index, reply };
                    }
                }
                open.retain(|(_, it)| {
                    it.reply.as_ref().is_err_and(ChainError::is_local_to_endpoint)
                });
            }
            match pauses.into_iter().min() {
                Some(pause) if !open.is_empty() => tokio::time::sleep(pause).await,
                _ => break,
            }
            peers = worth_retrying;
        }
        answers
    }

    /// The peers to ask, starting with the one that last worked.
    fn peers(&self) -> Vec<(usize, &Peer)> {
        let mut peers: Vec<_> = self.network.peers.iter().enumerate().collect();
        peers.rotate_left(self.network.preferred.load(Relaxed));
        peers.retain(|(index, _)| self.only.is_none_or(|only| only == *index));
        peers
    }

    /// One attempt at one peer. The questions that vouch for the answers travel with them.
    async fn exchange(&self, index: usize, peer: &Peer, calls: &[&Call]) -> Vec<Reply> {
        let none = json!([]);
        let ask_id = !lock(&self.checked).contains(&index);
        let ask_height = calls.iter().any(|call| matches!(call.expect, Expect::Height(_)));
        let requests: Vec<Request<'_>> =
            [(ask_id, Method::ChainId), (ask_height, Method::BlockNumber)]
                .into_iter()
                .filter_map(|(ask, method)| ask.then_some((method.name(), &none)))
                .chain(calls.iter().map(|call| (call.method.name(), &call.params)))
                .collect();

        let mut replies = peer.send(&requests).await.into_iter();
        let mut number = |asked: bool, method: Method| {
            let reply = asked.then(|| replies.next()).flatten();
            reply.map(|it| Ok(parse::<U64>(peer.host(), method.name(), &it?)?.to())).transpose()
        };
        let vouched = number(ask_id, Method::ChainId).and_then(|reported| {
            if let Some(reported) = reported {
                self.network.check(IdentityKind::ChainId, peer.host(), reported, &self.trace)?;
                lock(&self.checked).insert(index);
            }
            number(ask_height, Method::BlockNumber)
        });
        let height: Option<u64> = match vouched {
            Ok(height) => height,
            Err(error) => return vec![Err(unvouched(error)); calls.len()],
        };
        let behind = || Err(ChainError::Behind { endpoint: peer.host().to_owned() });
        (calls.iter().zip(replies))
            .map(|(call, reply)| match (call.expect, &reply) {
                (Expect::Present, Ok(raw)) if raw.get() == "null" => behind(),
                (Expect::Height(needed), Ok(_)) if height < Some(needed) => behind(),
                _ => reply,
            })
            .collect()
    }
}

/// Callers can work around a node's own refusal, so a spare that does no better must not hide it.
fn says_less(new: &Reply, old: &Reply) -> bool {
    use ChainError::{LogLimit, MissingMethod, Pruned, Rejected, Unavailable};
    match (old, new) {
        (Err(LogLimit { .. } | Rejected { .. }), Err(new)) => new.is_local_to_endpoint(),
        (Err(Pruned { .. } | MissingMethod { .. }), Err(Unavailable { .. })) => true,
        _ => false,
    }
}

/// An endpoint that refuses even to name its chain is unusable, whatever the call was.
fn unvouched(error: ChainError) -> ChainError {
    match error {
        ChainError::Rejected { .. } | ChainError::MissingMethod { .. } => {
            ChainError::unavailable(error.into(), false)
        }
        other => other,
    }
}
