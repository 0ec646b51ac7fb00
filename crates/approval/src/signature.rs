//! An approver's signature over a fingerprint.

use std::collections::BTreeSet;

use alloy_primitives::B512;
use avalanche_ai_types::{Digest, Result};
use ed25519_dalek::{Signature, Signer as _, SigningKey};
use serde::{Deserialize, Serialize};

use crate::approver::{ApproverKey, Quorum};

/// Something that an approver can sign.
pub trait Approvable: Serialize + Sized {
    /// Signed along with the fingerprint, so that a signature serves one purpose only.
    const PURPOSE: &'static str;

    /// The SHA-256 of the canonical JSON.
    fn fingerprint(&self) -> Result<Digest> {
        Ok(Digest::of_json(self)?)
    }
}

fn signed_bytes<T: Approvable>(subject: &T) -> Result<Vec<u8>> {
    Ok(format!("{}\n{}\n", T::PURPOSE, subject.fingerprint()?).into_bytes())
}

/// An approver's signature. It means nothing until [`Signatories::of`] has checked it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Approval {
    approver: ApproverKey,
    signature: B512,
}

impl Approval {
    /// Approves `subject`.
    pub fn sign(key: &SigningKey, subject: &impl Approvable) -> Result<Self> {
        let signature = key.sign(&signed_bytes(subject)?).to_bytes().into();
        Ok(Self { approver: key.verifying_key().into(), signature })
    }

    /// Whose signature it claims to be.
    pub fn approver(&self) -> ApproverKey {
        self.approver
    }
}

/// The keys whose signatures over one subject have been checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signatories(BTreeSet<ApproverKey>);

impl Signatories {
    /// Those who approved exactly `subject`. Any other signature counts for nothing, and a key
    /// counts once.
    pub fn of(subject: &impl Approvable, approvals: &[Approval]) -> Result<Self> {
        let message = signed_bytes(subject)?;
        let valid = approvals.iter().filter(|Approval { approver, signature }| {
            approver.verifies(&message, &Signature::from_bytes(&signature.0))
        });
        Ok(Self(valid.map(Approval::approver).collect()))
    }

    /// Whether `key` is among them.
    pub fn contains(&self, key: ApproverKey) -> bool {
        self.0.contains(&key)
    }

    /// How many more approvals `quorum` needs. Zero when it is met.
    pub fn missing(&self, quorum: &Quorum) -> usize {
        let given = quorum.approvers().iter().filter(|it| self.contains(it.key)).count();
        quorum.needed().saturating_sub(given)
    }

    /// `Needs 2 of the 3 approvers: ann, ben, cy; has 1 (ann)`.
    pub fn tally(&self, quorum: &Quorum) -> String {
        let signed = quorum.approvers().iter().filter(|it| self.contains(it.key));
        let has = match signed.map(|it| it.name.as_str()).collect::<Vec<_>>().as_slice() {
            [] => "none yet".to_owned(),
            names => format!("{} ({})", names.len(), names.join(", ")),
        };
        format!("Needs {}; has {has}", quorum.in_words())
    }

    /// The first of `quorums` that is not met.
    pub fn unmet<'a>(&self, quorums: impl IntoIterator<Item = &'a Quorum>) -> Option<&'a Quorum> {
        quorums.into_iter().find(|quorum| self.missing(quorum) > 0)
    }
}
