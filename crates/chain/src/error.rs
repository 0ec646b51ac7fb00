//! Why a read failed, sorted by what a caller can do about it.

use std::time::Duration;

use avalanche_ai_types::{Bytes, Problem};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Method,
    abi::Abis,
    method::instead_of,
    untrusted::{clean, reverted},
};

/// The code of an HTTP error that carries no JSON-RPC answer.
pub(crate) const ERROR_PAGE: &str = "endpoint-error";

/// The code of a request that got no answer in time.
pub(crate) const TIMEOUT: &str = "endpoint-timeout";

/// A JSON-RPC error object.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct RpcError {
    /// The code. Avalanche nodes use -32000 for nearly everything.
    pub code: i64,
    /// The node's words.
    pub message: String,
    /// Revert data, or whatever else the node attached.
    pub data: Option<Value>,
}

impl RpcError {
    /// A general error, with code -32000.
    pub fn new(message: impl Into<String>) -> Self {
        Self { code: -32000, message: message.into(), data: None }
    }

    /// The error with which a node reports a revert.
    pub fn reverted(data: &Bytes) -> Self {
        Self { code: 3, message: "execution reverted".into(), data: Some(data.to_string().into()) }
    }

    /// The error with which a node reports that it lacks a method.
    pub fn no_method(method: &str) -> Self {
        Self { code: -32601, ..Self::new(format!("the method {method} does not exist")) }
    }

    pub(crate) fn mentions(&self, phrases: &[&str]) -> bool {
        let message = self.message.to_lowercase();
        phrases.iter().any(|phrase| message.contains(phrase))
    }

    pub(crate) fn is_rate_limit(&self) -> bool {
        self.code == 429 || self.mentions(&["rate limit", "too many requests", "request limit"])
    }

    fn revert_data(&self) -> Option<Bytes> {
        let data = self.data.as_ref()?;
        data.get("data").unwrap_or(data).as_str()?.parse().ok()
    }

    /// The whole number that follows `phrase` in the message.
    fn number_after(&self, phrase: &str) -> Option<u64> {
        let (_, rest) = self.message.split_once(phrase)?;
        rest.trim_start().split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    }
}

/// For an embedded chain, whose problems reach the caller whole.
impl From<Problem> for RpcError {
    fn from(problem: Problem) -> Self {
        Self { data: serde_json::to_value(&problem).ok(), ..Self::new(problem.message) }
    }
}

/// Why a read failed. Endpoints are named by their host.
#[derive(Clone, Debug, PartialEq)]
pub enum ChainError {
    /// The EVM reverted or halted. This is the chain's answer, and not a fault of the endpoint.
    Reverted {
        /// What the contract returned. Empty after a halt.
        data: Bytes,
        /// The node's words.
        message: String,
    },
    /// The node no longer has the state of that block.
    Pruned {
        /// The host.
        endpoint: String,
    },
    /// The node does not have that block yet.
    Behind {
        /// The host.
        endpoint: String,
    },
    /// The node does not serve the method.
    MissingMethod {
        /// The host.
        endpoint: String,
        /// The method.
        method: &'static str,
    },
    /// A log query is known to be too large. Most providers say so with an error of another kind.
    LogLimit {
        /// The host.
        endpoint: String,
        /// The longest range that it takes, if it said.
        max_blocks: Option<u64>,
    },
    /// The node answered with another error.
    Rejected {
        /// The host.
        endpoint: String,
        /// The method.
        method: &'static str,
        /// The node's words, cleaned.
        message: String,
    },
    /// No usable answer came: the endpoint is down, slow, overloaded or no node at all.
    Unavailable {
        /// What happened.
        problem: Box<Problem>,
        /// Whether asking the same endpoint again may help.
        passing: bool,
        /// How long it asked to be left alone.
        retry_after: Option<Duration>,
    },
    /// Anything else, such as an endpoint on the wrong chain.
    Other(Box<Problem>),
}

impl ChainError {
    /// Sorts a node's error. Nodes agree on no codes, so this goes by their wording.
    pub(crate) fn from_rpc(endpoint: &str, method: &'static str, error: &RpcError) -> Self {
        let endpoint = endpoint.to_owned();
        let message = clean(&error.message);
        let runs_code = [Method::Call, Method::EstimateGas, Method::CreateAccessList]
            .iter()
            .any(|it| it.name() == method);
        // Reverts come first: a contract chooses its reason, and could imitate any other error.
        if runs_code && (error.code == 3 || error.mentions(HALTED)) {
            Self::Reverted { data: error.revert_data().unwrap_or_default(), message }
        } else if error.is_rate_limit() {
            Self::rate_limited(&endpoint, None)
        } else if let Some(requested) = error.number_after("but requested was") {
            // Anvil has one error for both ends of its history.
            match error.number_after("block height is") {
                Some(height) if requested <= height => Self::Pruned { endpoint },
                _ => Self::Behind { endpoint },
            }
        } else if error.mentions(PRUNED) {
            Self::Pruned { endpoint }
        } else if error.mentions(BEHIND) {
            Self::Behind { endpoint }
        } else if method == Method::GetLogs.name()
            && let max_blocks @ Some(_) = error.number_after("maximum is set to")
        {
            Self::LogLimit { endpoint, max_blocks }
        } else if error.code == -32601 || error.mentions(NO_METHOD) {
            Self::MissingMethod { endpoint, method }
        } else {
            Self::Rejected { endpoint, method, message }
        }
    }

    pub(crate) fn rate_limited(endpoint: &str, retry_after: Option<Duration>) -> Self {
        let wait = retry_after.map(|it| format!(" and asks for a pause of {} s", it.as_secs()));
        let problem = Problem::failed(
            "rate-limited",
            format!("{endpoint} is limiting the rate of requests{}", wait.unwrap_or_default()),
            "Try again later, lower the network's `requests_per_second`, or use another endpoint.",
        );
        Self::Unavailable { problem: Box::new(problem), passing: true, retry_after }
    }

    pub(crate) fn unavailable(problem: Problem, passing: bool) -> Self {
        Self::Unavailable { problem: Box::new(problem), passing, retry_after: None }
    }

    pub(crate) fn malformed(endpoint: &str, cause: &str) -> Self {
        let message = format!("{endpoint} sent a reply that cannot be read: {}", clean(cause));
        let hint = "Check that the network's URL is that of a node's JSON-RPC API.";
        Self::unavailable(Problem::failed("bad-reply", message, hint), false)
    }

    /// Whether the same endpoint may answer after a pause.
    pub(crate) fn is_passing(&self) -> bool {
        matches!(self, Self::Behind { .. } | Self::Unavailable { passing: true, .. })
    }

    /// Whether another endpoint may answer.
    pub(crate) fn is_local_to_endpoint(&self) -> bool {
        !matches!(self, Self::Reverted { .. } | Self::Other(_))
    }

    /// Whether the endpoint turned the request down for a reason that is not understood here.
    pub(crate) fn is_refusal(&self) -> bool {
        match self {
            Self::Unavailable { problem, passing, .. } => !passing && problem.code == ERROR_PAGE,
            other => matches!(other, Self::Rejected { .. }),
        }
    }

    pub(crate) fn is_timeout(&self) -> bool {
        matches!(self, Self::Unavailable { problem, .. } if problem.code == TIMEOUT)
    }

    pub(crate) fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::Unavailable { retry_after, .. } => *retry_after,
            _ => None,
        }
    }
}

const HALTED: &[&str] = &[
    "revert",
    "invalid opcode",
    "invalid jump",
    "stack underflow",
    "stack limit reached",
    "return data out of bounds",
    "gas uint64 overflow",
    "write protection",
    "out of gas",
    "evm error",
];
const PRUNED: &[&str] = &[
    "missing trie node",
    "historical state",
    "state not available",
    "state is not available",
    "pruned",
];
const BEHIND: &[&str] = &[
    "cannot query unfinalized data",
    "after last accepted block",
    "header not found",
    "block not found",
    "unknown block",
    "beyond current head",
];
const NO_METHOD: &[&str] = &[
    "can't find method",
    "can't find service",
    "method not found",
    "method not allowed",
    "does not exist/is not available",
    "unsupported method",
];

impl From<Problem> for ChainError {
    fn from(problem: Problem) -> Self {
        Self::Other(Box::new(problem))
    }
}

impl From<ChainError> for Problem {
    fn from(error: ChainError) -> Self {
        match error {
            ChainError::Reverted { data, message } if data.is_empty() => reverted(&message),
            ChainError::Reverted { data, .. } => Abis::standard().revert_problem(&data),
            ChainError::Pruned { endpoint } => Self::failed(
                "state-pruned",
                format!("{endpoint} no longer has the state of that block"),
                "Ask about a recent block, or use an archive node.",
            ),
            ChainError::Behind { endpoint } => Self::failed(
                "node-behind",
                format!("{endpoint} does not have that block yet"),
                "Check the block number. If it is right, the node is lagging: try again shortly.",
            ),
            ChainError::MissingMethod { endpoint, method } => Self::failed(
                "method-unavailable",
                format!("{endpoint} does not serve {method}"),
                instead_of(method),
            ),
            ChainError::LogLimit { endpoint, max_blocks } => Self::failed(
                "log-limit",
                match max_blocks {
                    Some(max) => format!("{endpoint} gives logs for at most {max} blocks at once"),
                    None => format!("{endpoint} refuses a log query of that size"),
                },
                "Ask for a shorter range, or narrow the query by address or event.",
            ),
            ChainError::Rejected { endpoint, method, message } => Self::failed(
                "rpc-error",
                format!("{endpoint} refused {method}: {message:?}"),
                "Check the arguments. If they are right, try another endpoint.",
            ),
            ChainError::Unavailable { problem, .. } | ChainError::Other(problem) => *problem,
        }
    }
}

impl std::fmt::Display for ChainError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(&Problem::from(self.clone()), f)
    }
}

impl std::error::Error for ChainError {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wordings_of_avalanche_nodes_are_told_apart() {
        for (method, message, code) in [
            ("eth_call", "cannot query unfinalized data", "node-behind"),
            ("eth_call", "block not found: not accepted yet: block 9", "node-behind"),
            ("eth_getLogs", "requested to block 9 after last accepted block 8", "node-behind"),
            (
                "eth_getLogs",
                "requested too many blocks from 1 to 9, maximum is set to 2",
                "log-limit",
            ),
            ("eth_getBalance", "missing trie node 5f1c (path )", "state-pruned"),
            ("eth_call", "invalid opcode: INVALID", "reverted"),
            ("eth_call", "insufficient funds for gas * price + value", "rpc-error"),
            (
                "platform.getStake",
                "rpc: can't find method \"platform.GetStake\"",
                "method-unavailable",
            ),
            // A contract must not be able to pose as a fault of the node.
            ("eth_call", "execution reverted: rate limit", "reverted"),
            ("eth_call", "execution reverted: missing trie node", "reverted"),
        ] {
            let error = ChainError::from_rpc("host", method, &RpcError::new(message));
            assert_eq!(Problem::from(error).code, code, "{message}");
        }
    }
}
