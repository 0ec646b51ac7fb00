//! The store, and the ledger on top of it.

#![allow(
    clippy::unwrap_used,
    clippy::indexing_slicing,
    clippy::panic,
    reason = "a test fails by panicking"
)]

#[macro_use]
mod suite;
mod ledger;
mod mirror;
mod postgres;
mod sqlite;

use avalanche_ai_evidence::{
    Draft,
    record::{Answer, Receipt, Status},
};
use avalanche_ai_types::{TaskId, Verdict};

fn task() -> TaskId {
    TaskId::random().unwrap()
}

fn answer(task: TaskId, text: impl ToString) -> Draft {
    Draft::new(task, &Answer::new(text.to_string())).unwrap()
}

fn receipt(task: TaskId) -> Draft {
    Draft::new(task, &Receipt::new(task, Status::Completed, "test", Verdict::Allow)).unwrap()
}
