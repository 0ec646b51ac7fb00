//! The canonical request that an approver reads, and their signature over its fingerprint.

use std::collections::BTreeSet;

use alloy_primitives::B512;
use avalanche_ai_types::{
    ApprovalId, AssetId, AssetInfo, Capability, Digest, Effects, Environment, Result, Risk, TaskId,
    Timestamp, U256, UnsignedTx, wire,
};
use ed25519_dalek::{Signature, Signer as _, SigningKey};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{AddressNames, ApproverKey, Beneficiary, Quorum};

/// One call that waits for approval. A stored and exported format.
///
/// All that the operator reads is rendered from it, and its fingerprint binds every field. A field
/// that is added later must be left out when empty, so that older fingerprints stay the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ApprovalRequest {
    /// Makes this request differ from an otherwise equal one.
    pub id: ApprovalId,
    /// The task that waits.
    pub task: TaskId,
    /// When it was made.
    pub created: Timestamp,
    /// From this instant on, nothing is signed or run under it.
    pub expires: Timestamp,
    /// What the call needs. The signer signs only where this holds `tx:sign`.
    pub permissions: BTreeSet<Capability>,
    /// The tool's risk.
    pub risk: Risk,
    /// Who asked.
    pub actor: String,
    /// Why, in the words of the objective or the operator, never the model's.
    pub reason: String,
    /// The job in a line, as the tool words it.
    pub title: String,
    /// The tool.
    pub tool: String,
    /// The domain on whose behalf it is called.
    pub domain: Option<String>,
    /// The tool's arguments, without floats.
    pub arguments: Value,
    /// The digest of the policy in force.
    pub policy: Digest,
    /// The quorums that policy asks for.
    pub quorums: Vec<Quorum>,
    /// The chain, unless the call is a local one.
    pub network: Option<BoundNetwork>,
    /// The exact transactions, in the order in which they are sent.
    pub transactions: Vec<UnsignedTx>,
    /// What each of them is for, as the tool words it.
    pub labels: Vec<String>,
    /// The least that must come back. Without one, that is all that came back in simulation.
    pub minimum: Option<Minimum>,
    /// What they did in simulation, all together.
    pub effects: Effects,
    /// Whether the simulation could not model all of them. Only a fresh approval covers that.
    pub inconclusive: bool,
    /// The coin, and each token in `effects`.
    pub assets: Vec<AssetInfo>,
    /// Who receives value or authority, and where each address came from.
    pub beneficiaries: Vec<Beneficiary>,
    /// Lines from the tool that help to judge the call, such as how a file was read.
    pub notes: Vec<String>,
    /// Reasons to look twice.
    pub warnings: Vec<Warning>,
    /// For a local call, what it will write or run.
    pub preview: Option<String>,
    /// The names that are shown beside its addresses.
    #[serde(default, skip_serializing_if = "AddressNames::is_empty")]
    pub names: AddressNames,
}

/// The chain to which a request is bound.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BoundNetwork {
    /// Its name here.
    pub name: String,
    /// Its chain id.
    pub chain_id: u64,
    /// What is at stake on it.
    pub environment: Environment,
    /// For the sandbox, a value that each reset changes.
    pub generation: Option<String>,
}

/// The least of an asset by which the sender's balance must rise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Minimum {
    /// What is received.
    pub asset: AssetId,
    /// How much, in base units.
    #[serde(with = "wire::text")]
    pub amount: U256,
}

/// A reason to look twice before approving.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Warning {
    /// A stable name, such as `look-alike`.
    pub code: String,
    /// What to look at, in a sentence.
    pub message: String,
}

/// Something that an approver can sign.
pub trait Approvable: Serialize + Sized {
    /// Signed along with the fingerprint, so that a signature serves one purpose only.
    const PURPOSE: &'static str;

    /// The SHA-256 of the canonical JSON.
    fn fingerprint(&self) -> Result<Digest> {
        Ok(Digest::of_json(self)?)
    }
}

impl Approvable for ApprovalRequest {
    const PURPOSE: &'static str = "avalanche-ai.approval/1";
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
