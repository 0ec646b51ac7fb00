//! What the signer is asked, and what it answers.

use avalanche_ai_approval::{Approval, ApprovalRequest, Quorum, StandingApproval};
use avalanche_ai_types::{Address, B256, Bytes, Problem};
use serde::{Deserialize, Serialize};

/// Asks for signatures on some of the transactions of an approved request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignRequest {
    /// The account that sends them.
    pub account: Address,
    /// The request, exactly as it was approved.
    pub request: ApprovalRequest,
    /// Why they may be signed.
    pub authorization: Authorization,
    /// Which of them, at which nonces. Nonces must rise with the index, over all askings.
    pub slots: Vec<Slot>,
    /// What a database that loses this request needs in order to get it back. The signer keeps it
    /// in its journal, unread.
    #[serde(rename = "dossier", default, skip_serializing_if = "Option::is_none")]
    pub recovery: Option<String>,
}

/// What entitles a request to be signed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Authorization {
    /// Signatures over the request itself.
    Fresh(Vec<Approval>),
    /// A standing approval that covers it, and the signatures over that.
    Standing(Box<StandingApproval>, Vec<Approval>),
}

/// One transaction of a request, and the nonce that it gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot {
    /// Its place in the request, from 0.
    pub index: usize,
    /// The nonce.
    pub nonce: u64,
}

/// The fact that one transaction of a request was signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    /// Its place in the request.
    pub index: usize,
    /// The one nonce that it will ever have.
    pub nonce: u64,
    /// Its hash.
    pub hash: B256,
}

/// A transaction that is ready to send.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SignedTx {
    /// Which it is.
    pub signature: Signature,
    /// The bytes for `eth_sendRawTransaction`.
    pub raw: Bytes,
}

/// Why no transaction of a [`SignRequest`] came back.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SignError {
    /// No signer is running for this account. Ask again, with the same nonces, once one is.
    Locked(Address),
    /// A quorum, the account's own or the request's, is not met yet.
    NeedsApprovals {
        /// The quorum.
        quorum: Quorum,
        /// How many more of it must approve.
        missing: usize,
    },
    /// Some were signed before with other nonces, or before the approval ended, and may have been
    /// sent. This lists all that were ever signed for the request. While the approval lasts, asking
    /// with these nonces gives the same bytes again.
    AlreadySigned(Vec<Signature>),
    /// The signer refused (kind `denied`), or failed.
    Other(Problem),
}

impl From<Problem> for SignError {
    fn from(problem: Problem) -> Self {
        Self::Other(problem)
    }
}

impl From<SignError> for Problem {
    fn from(error: SignError) -> Self {
        match error {
            SignError::Locked(account) => Self::failed(
                "signer-locked",
                format!("the signer of {account} is locked"),
                "Run `avalanche-ai signer unlock --for 15m`, then resume the task.",
            ),
            SignError::NeedsApprovals { quorum, missing } => Self::denied(
                "quorum-not-met",
                format!("it needs {}; {missing} more must approve", quorum.in_words()),
                "Have the others approve the same request.",
            ),
            SignError::AlreadySigned(before) => {
                let first =
                    before.first().map(|it| format!(", as {} with nonce {}", it.hash, it.nonce));
                Self::denied(
                    "already-signed",
                    format!("this request was signed before{}", first.unwrap_or_default()),
                    "Look that transaction up. Paying again needs a new approval.",
                )
            }
            SignError::Other(problem) => problem,
        }
    }
}
