//! Who may approve, and how many of them must.

use std::{fmt, str::FromStr};

use alloy_primitives::hex;
use avalanche_ai_types::{Problem, Result, serde_as_text, text::quoted};
use ed25519_dalek::{Signature, VerifyingKey};
use serde::{Deserialize, Serialize};

/// An approver's Ed25519 public key, written as `ed25519:` and 64 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ApproverKey([u8; 32]);

impl ApproverKey {
    pub(crate) fn verifies(self, message: &[u8], signature: &Signature) -> bool {
        VerifyingKey::from_bytes(&self.0)
            .is_ok_and(|it| it.verify_strict(message, signature).is_ok())
    }
}

impl From<VerifyingKey> for ApproverKey {
    fn from(key: VerifyingKey) -> Self {
        Self(key.to_bytes())
    }
}

impl FromStr for ApproverKey {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        text.trim()
            .strip_prefix("ed25519:")
            .and_then(|digits| hex::decode_to_array(digits).ok())
            .and_then(|bytes| VerifyingKey::from_bytes(&bytes).ok())
            .filter(|key| !key.is_weak())
            .map(Self::from)
            .ok_or_else(|| {
                Problem::input(
                    "bad-approver-key",
                    format!("{} is not an approver's public key", quoted(text)),
                    "Give ed25519: and 64 hex digits, as `avalanche-ai signer list` prints it.",
                )
            })
    }
}

impl fmt::Display for ApproverKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("ed25519:{}", hex::encode(self.0)))
    }
}

impl fmt::Debug for ApproverKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

serde_as_text!(ApproverKey);

/// A person who can approve. The key is the identity, and the name is for people.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Approver {
    /// What they are called.
    pub name: String,
    /// What their approvals are checked with.
    pub key: ApproverKey,
}

/// M of N approvers, where 1 ≤ M ≤ N and no key appears twice.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "UncheckedQuorum")]
pub struct Quorum {
    needed: usize,
    approvers: Vec<Approver>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UncheckedQuorum {
    needed: usize,
    approvers: Vec<Approver>,
}

impl TryFrom<UncheckedQuorum> for Quorum {
    type Error = Problem;

    fn try_from(quorum: UncheckedQuorum) -> Result<Self> {
        Self::new(quorum.needed, quorum.approvers)
    }
}

impl Quorum {
    /// `needed` of `approvers`.
    pub fn new(needed: usize, approvers: Vec<Approver>) -> Result<Self> {
        let mut seen = std::collections::BTreeMap::new();
        for Approver { name, key } in &approvers {
            if let Some(other) = seen.insert(key, name) {
                return Err(Problem::input(
                    "bad-quorum",
                    format!("approvers {} and {} have the same key", quoted(other), quoted(name)),
                    "List each person once, with a key of their own.",
                ));
            }
        }
        if !(1..=approvers.len()).contains(&needed) {
            return Err(Problem::input(
                "bad-quorum",
                format!("{needed} of {} approvers is not a quorum", approvers.len()),
                "Ask for at least one approval, and no more than there are approvers.",
            ));
        }
        Ok(Self { needed, approvers })
    }

    /// How many must approve.
    pub fn needed(&self) -> usize {
        self.needed
    }

    /// Who may.
    pub fn approvers(&self) -> &[Approver] {
        &self.approvers
    }

    /// `2 of the 3 approvers: ann, ben, cy`, to follow "needs".
    pub fn in_words(&self) -> String {
        let names = self.names();
        match (self.needed, self.approvers.len()) {
            (1, 1) => format!("the approval of {names}"),
            (2, 2) => format!("both approvers: {names}"),
            (needed, all) if needed == all => format!("all {all} approvers: {names}"),
            (needed, all) => format!("{needed} of the {all} approvers: {names}"),
        }
    }

    fn names(&self) -> String {
        self.approvers.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(", ")
    }
}

/// Prints `2 of alice, bob, carol`.
impl fmt::Display for Quorum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.needed, self.names())
    }
}
