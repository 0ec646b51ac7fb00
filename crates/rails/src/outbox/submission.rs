//! Signed transactions, stored before they are first sent.

use avalanche_ai_approval::Action;
use avalanche_ai_books::ChainKey;
use avalanche_ai_chain::{Log, Receipt};
use avalanche_ai_evidence::record::{Transaction, TransactionState};
use avalanche_ai_types::{
    Address, ApprovalId, B256, Bytes, TaskId, Timestamp, Transfer, UnsignedTx,
};
use serde::{Deserialize, Serialize};

/// The signed transactions of one approval. A stored format, which changes only under its chain's lock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    /// The approval that was consumed for them.
    pub approval: ApprovalId,
    /// Its task.
    pub task: TaskId,
    /// When they were signed.
    pub time: Timestamp,
    /// The name of their network.
    pub network: String,
    /// Their sender.
    pub from: Address,
    #[serde(rename = "realm")]
    pub(crate) chain: ChainKey,
    /// For a speed-up or a cancellation, the transaction whose nonce it takes.
    pub(crate) replaces: Option<B256>,
    #[serde(rename = "parcels")]
    pub(crate) txs: Vec<OutboxTx>,
}

/// One signed transaction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutboxTx {
    /// What is known of it.
    pub status: Transaction,
    /// What was approved.
    pub unsigned: UnsignedTx,
    /// The only bytes that are ever sent for it. None if it came back from the signer's journal
    /// without them, or after its approval had ended.
    pub(crate) raw: Option<Bytes>,
    /// The successful transaction that made its call: itself, or a speed-up.
    #[serde(rename = "carried_by")]
    pub(crate) paid_by: Option<B256>,
    /// Whether it pays a token that, in simulation, announced the payment with an event. Such a
    /// token has paid nothing if a receipt has no event of it, though the transaction succeeded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_announced: bool,
}

/// A plain payment in the outbox.
#[derive(Clone, Debug)]
pub struct OwnPayment {
    /// Its transaction.
    pub hash: B256,
    /// What it is to move.
    pub transfer: Transfer,
    /// Whether it could still be mined when it was last looked at.
    pub in_flight: bool,
}

impl Submission {
    /// Where each of its transactions stands.
    pub fn transactions(&self) -> Vec<Transaction> {
        self.txs.iter().map(|tx| tx.status.clone()).collect()
    }

    /// Whether any of them may still be mined.
    pub fn is_open(&self) -> bool {
        self.txs.iter().any(OutboxTx::is_in_flight)
    }

    pub(crate) fn tx(&self, hash: B256) -> Option<&OutboxTx> {
        self.txs.iter().find(|tx| tx.status.hash == hash)
    }

    /// What is known of a transaction that has not made its call, in a clause.
    pub(crate) fn describe(&self, tx: &OutboxTx) -> String {
        let status = &tx.status;
        let state = match status.state {
            TransactionState::Signed => "is signed, and no node has taken it".to_owned(),
            TransactionState::Unknown => {
                "was sent with no answer, so its outcome is unknown".to_owned()
            }
            TransactionState::Pending => "is pending".to_owned(),
            TransactionState::Mined => "was mined, and the token paid nothing".to_owned(),
            TransactionState::Reverted => format!(
                "was mined in block {} and reverted, after spending {} gas",
                status.block.unwrap_or_default(),
                status.gas_used.unwrap_or_default()
            ),
            state => format!("is {}", state.name()),
        };
        let which = if self.txs.len() > 1 { format!(" ({})", status.label) } else { String::new() };
        let detail = status.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
        format!("transaction {}{which} on {} {state}{detail}", status.hash, status.network)
    }
}

impl OutboxTx {
    /// Whether the transaction of `receipt`, which has its call, did what the call was for.
    pub(crate) fn is_paid_in(&self, receipt: &Receipt) -> bool {
        let is_announcement = |log: &Log| Some(log.address) == self.unsigned.to;
        receipt.succeeded && (!self.is_announced || receipt.logs.iter().any(is_announcement))
    }

    pub(crate) fn is_in_flight(&self) -> bool {
        self.status.state.is_in_flight()
    }

    /// Whether its call is certain not to have been made, now or later.
    pub(crate) fn is_unpaid(&self) -> bool {
        let is_certain = !self.is_in_flight() && self.status.state != TransactionState::Untraceable;
        is_certain && self.paid_by.is_none()
    }

    pub(crate) fn payment(&self) -> Option<OwnPayment> {
        let (hash, in_flight) = (self.status.hash, self.is_in_flight());
        Some(OwnPayment { hash, transfer: transfer_of(&self.unsigned)?, in_flight })
    }

    pub(crate) fn becomes(&mut self, state: TransactionState, detail: Option<String>) {
        (self.status.state, self.status.detail) = (state, detail);
    }

    pub(crate) fn note_receipt(&mut self, receipt: &Receipt) {
        self.becomes(
            if receipt.succeeded { TransactionState::Mined } else { TransactionState::Reverted },
            None,
        );
        // The ledger takes no integer above 2^53, whatever a node says.
        let exact = |number: u64| (number <= 1 << 53).then_some(number);
        self.status.block = exact(receipt.block_number);
        self.status.gas_used = exact(receipt.gas_used);
        self.status.fee_wei = receipt.fee();
        self.paid_by = self.is_paid_in(receipt).then_some(self.status.hash);
    }
}

/// The transactions in flight, by nonce. Of those that share one, the newest.
pub(crate) fn in_flight(newest_first: &[Submission]) -> Vec<&OutboxTx> {
    let txs = newest_first.iter().flat_map(|submission| &submission.txs);
    let mut txs: Vec<_> = txs.filter(|tx| tx.is_in_flight()).collect();
    txs.sort_by_key(|tx| tx.status.nonce);
    txs.dedup_by_key(|tx| tx.status.nonce);
    txs
}

/// What a transaction moves, if it is a plain payment.
pub(crate) fn transfer_of(transaction: &UnsignedTx) -> Option<Transfer> {
    let Action::Pay { asset, to, amount } = Action::of(transaction)? else { return None };
    Some(Transfer { asset, from: transaction.from, to, amount })
}
