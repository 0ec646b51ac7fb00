//! What the write path keeps, whichever rail a write takes: each task's journal, requests for
//! approval, standing approvals, and the spending that caps count.
//!
//! Each type here owns its collection in the store, and no other code reads or writes that. A
//! method that returns a `Batch` or a `Write` has changed nothing yet. Its caller commits it along
//! with others, so that an approval's use, its transactions and its charge are all durable or none is.

mod approvals;
mod books;
mod chains;
mod clock;
mod database;
mod event;
mod journal;
mod policy_history;
mod signer_history;
mod spending;
mod standing;
mod stored_case;
mod written_files;

pub use approvals::Approvals;
pub use books::Books;
pub use chains::{ChainKey, Chains};
pub use clock::{Clock, ManualClock};
pub use database::Database;
pub use event::{Event, Observer, Stage};
pub use journal::Journal;
pub use policy_history::PolicyHistory;
pub use signer_history::{Revocation, SignerHistory, SignerSeen};
pub use spending::Spending;
pub use standing::{Standing, StandingApprovals, StandingState};
pub use stored_case::{ApprovalRow, StoredCase};
pub use written_files::WrittenFiles;
