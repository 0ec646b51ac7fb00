//! The JSON of a request and of a standing approval, whose SHA-256 is the fingerprint.

use std::collections::BTreeSet;

use avalanche_ai_types::{
    Address, ApprovalId, AssetInfo, Capability, Digest, Effects, Result, Risk, TaskId, Timestamp,
    UnsignedTx,
};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::Value;

use crate::{
    address_names::AddressNames,
    approver::Quorum,
    beneficiary::Beneficiary,
    evm::{BoundNetwork, EvmPayload, Minimum, Mode},
    request::{ApprovalRequest, LocalPayload, Payload, Warning},
    signature::Approvable,
    standing::{StandingApproval, StandingCap},
};

impl Approvable for ApprovalRequest {
    const PURPOSE: &'static str = "avalanche-ai.approval/1";
}

impl Approvable for StandingApproval {
    const PURPOSE: &'static str = "avalanche-ai.standing-approval/1";
}

/// One flat object serves every payload, with the fields of the others left empty.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename = "ApprovalRequest")]
struct Request {
    id: ApprovalId,
    task: TaskId,
    created: Timestamp,
    expires: Timestamp,
    permissions: BTreeSet<Capability>,
    risk: Risk,
    actor: String,
    reason: String,
    title: String,
    tool: String,
    domain: Option<String>,
    arguments: Value,
    policy: Digest,
    quorums: Vec<Quorum>,
    network: Option<BoundNetwork>,
    transactions: Vec<UnsignedTx>,
    labels: Vec<String>,
    minimum: Option<Minimum>,
    effects: Effects,
    inconclusive: bool,
    assets: Vec<AssetInfo>,
    beneficiaries: Vec<Beneficiary>,
    notes: Vec<String>,
    warnings: Vec<Warning>,
    preview: Option<String>,
    #[serde(default, skip_serializing_if = "AddressNames::is_empty")]
    names: AddressNames,
}

impl Request {
    fn of(request: ApprovalRequest) -> Result<Self, &'static str> {
        let ApprovalRequest {
            id,
            task,
            created,
            expires,
            permissions,
            risk,
            actor,
            reason,
            title,
            tool,
            domain,
            arguments,
            policy,
            quorums,
            payload,
            notes,
            warnings,
            names,
        } = request;
        let common = Self {
            id,
            task,
            created,
            expires,
            permissions,
            risk,
            actor,
            reason,
            title,
            tool,
            domain,
            arguments,
            policy,
            quorums,
            network: None,
            transactions: Vec::new(),
            labels: Vec::new(),
            minimum: None,
            effects: Effects::default(),
            inconclusive: false,
            assets: Vec::new(),
            beneficiaries: Vec::new(),
            notes,
            warnings,
            preview: None,
            names,
        };
        match payload {
            Payload::Local(LocalPayload { preview }) => {
                Ok(Self { preview: Some(preview), ..common })
            }
            Payload::Evm(payload) => {
                let EvmPayload {
                    mode,
                    network,
                    transactions,
                    labels,
                    minimum,
                    effects,
                    inconclusive,
                    assets,
                    beneficiaries,
                } = *payload;
                // The fingerprint would otherwise be that of a request in another mode.
                if mode != common.mode_on(&network) {
                    return Err("the request's mode does not fit its permissions and network");
                }
                let network = Some(network);
                Ok(Self {
                    network,
                    transactions,
                    labels,
                    minimum,
                    effects,
                    inconclusive,
                    assets,
                    beneficiaries,
                    ..common
                })
            }
        }
    }

    /// The mode has no field of its own: an export is a request that does not ask for `tx:sign`.
    fn mode_on(&self, network: &BoundNetwork) -> Mode {
        Mode::of(network, !self.permissions.contains(&Capability::TxSign))
    }

    fn has_evm_fields(&self) -> bool {
        let lists = [
            self.transactions.len(),
            self.labels.len(),
            self.assets.len(),
            self.beneficiaries.len(),
        ];
        lists != [0; 4]
            || self.minimum.is_some()
            || self.inconclusive
            || self.effects != Effects::default()
    }

    /// Refuses a mixture of payloads. Dropping the stray fields would change the fingerprint, and
    /// keeping them would have an approver sign what the screen does not show.
    fn read(mut self) -> Result<ApprovalRequest, &'static str> {
        let payload = match (self.network.take(), self.preview.take()) {
            (None, Some(preview)) if !self.has_evm_fields() => {
                Payload::Local(LocalPayload { preview })
            }
            (Some(network), None) if !self.transactions.is_empty() => {
                Payload::Evm(Box::new(EvmPayload {
                    mode: self.mode_on(&network),
                    network,
                    transactions: self.transactions,
                    labels: self.labels,
                    minimum: self.minimum,
                    effects: self.effects,
                    inconclusive: self.inconclusive,
                    assets: self.assets,
                    beneficiaries: self.beneficiaries,
                }))
            }
            _ => return Err("a request has either a preview, or a network and transactions"),
        };
        Ok(ApprovalRequest {
            id: self.id,
            task: self.task,
            created: self.created,
            expires: self.expires,
            permissions: self.permissions,
            risk: self.risk,
            actor: self.actor,
            reason: self.reason,
            title: self.title,
            tool: self.tool,
            domain: self.domain,
            arguments: self.arguments,
            policy: self.policy,
            quorums: self.quorums,
            payload,
            notes: self.notes,
            warnings: self.warnings,
            names: self.names,
        })
    }
}

impl Serialize for ApprovalRequest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Request::of(self.clone()).map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ApprovalRequest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Request::deserialize(deserializer)?.read().map_err(de::Error::custom)
    }
}

/// Serde checks it against [`StandingApproval`], so a field that is added there fails to compile
/// until it has a place here.
#[derive(Serialize, Deserialize)]
#[serde(remote = "StandingApproval", deny_unknown_fields)]
struct Standing {
    id: ApprovalId,
    created: Timestamp,
    expires: Timestamp,
    reason: String,
    account: Address,
    chain_id: u64,
    tools: BTreeSet<String>,
    recipients: BTreeSet<Address>,
    wrapper: Option<Address>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    counts_wrapped: bool,
    caps: Vec<StandingCap>,
    #[serde(default, skip_serializing_if = "AddressNames::is_empty")]
    names: AddressNames,
}

impl Serialize for StandingApproval {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Standing::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for StandingApproval {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Standing::deserialize(deserializer)
    }
}
