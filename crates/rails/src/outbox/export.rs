//! Transactions that were approved for somebody else to sign, and what has settled them.

use avalanche_ai_approval::{ApprovalRequest, EvmPayload};
use avalanche_ai_books::ChainKey;
use avalanche_ai_evidence::Output;
use avalanche_ai_types::{ApprovalId, B256, Fact, TaskId, Timestamp, Transfer};
use serde::{Deserialize, Serialize};

use super::submission::transfer_of;

/// The outbox's entry for an export. A stored format.
#[derive(Serialize, Deserialize)]
pub(crate) struct Export {
    pub(crate) approval: ApprovalId,
    pub(crate) task: TaskId,
    pub(crate) asked: Timestamp,
    pub(crate) chain: ChainKey,
    /// Those of its transactions that are plain payments.
    pub(crate) transfers: Vec<Transfer>,
    /// The transactions that have paid it, in the order in which they were mined. None while it is open.
    pub(crate) settled_by: Vec<B256>,
    /// The version of its document, if it has one yet.
    #[serde(skip)]
    pub(crate) version: Option<u64>,
}

impl Export {
    pub(crate) fn new(request: &ApprovalRequest, payload: &EvmPayload) -> Self {
        Self {
            approval: request.id,
            task: request.task,
            asked: request.created,
            chain: ChainKey::of(&payload.network),
            transfers: payload.transactions.iter().filter_map(transfer_of).collect(),
            settled_by: Vec::new(),
            version: None,
        }
    }

    pub(crate) fn settlement(&self) -> Option<Settlement> {
        (!self.settled_by.is_empty()).then(|| Settlement { hashes: self.settled_by.clone() })
    }

    pub(crate) fn payments(&self) -> impl Iterator<Item = ExportedPayment> {
        self.transfers.iter().cloned().map(|transfer| ExportedPayment {
            task: self.task,
            transfer,
            settled_by: self.settled_by.clone(),
        })
    }
}

/// A plain payment that was exported for somebody else to sign.
#[derive(Clone, Debug)]
pub struct ExportedPayment {
    /// The task that exported it.
    pub task: TaskId,
    /// What it is to move.
    pub transfer: Transfer,
    /// The transactions with which its export was reconciled. None while that is open.
    pub settled_by: Vec<B256>,
}

/// What can settle only one export: a transaction, or one of several executions in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Part {
    pub(crate) hash: B256,
    pub(crate) execution: Option<usize>,
}

impl Part {
    pub(crate) fn key(self, chain: &ChainKey) -> String {
        match self.execution {
            Some(place) => chain.key(format_args!("{}/{place}", self.hash)),
            None => chain.key(self.hash),
        }
    }
}

/// The transactions that were found to have paid an export, as it was approved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settlement {
    /// Their hashes, in the order in which they were mined.
    pub hashes: Vec<B256>,
}

impl Settlement {
    /// What to say of the export that has this title, in place of "exported, not paid".
    pub fn describe(&self, title: &str) -> String {
        let hashes: Vec<_> = self.hashes.iter().map(B256::to_string).collect();
        format!(
            "Settled: {title}. It was paid as approved, in {}. Do not load its file again.",
            hashes.join(", ")
        )
    }

    pub(crate) fn output(&self, request: &ApprovalRequest) -> Output {
        Output::new(self.describe(&request.title))
            .facts(self.hashes.iter().map(|hash| Fact::new(hash, "status", "mined")))
            .with("settled_by", &self.hashes)
    }
}
