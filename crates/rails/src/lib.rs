//! How an approved write reaches its chain.
//!
//! A rail owns what is particular to one kind of transaction: it prepares and simulates a tool's
//! proposal, asks the signer, follows what was sent and compares the result with what was approved.
//! It decides nothing about policy or approval, which the gate checks between those steps.
//!
//! Whatever was approved becomes an entry of the [`Outbox`], which alone can send.

pub mod evm;
mod outbox;

pub use outbox::{
    Outbox,
    export::{ExportedPayment, Settlement},
    submission::{OutboxTx, OwnPayment, Submission},
};
