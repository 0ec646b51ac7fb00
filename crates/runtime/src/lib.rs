//! An agent runtime for Avalanche. An objective in plain words becomes tool calls through a
//! default-deny gate, and ends in a receipt.
//!
//! ```
//! use avalanche_ai_runtime::{Options, Runtime, Setup, Status};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # let home = folder.path();
//! let runtime = Runtime::open(Setup::default().home(home)).await?;
//! let arguments = serde_json::json!({"expression": "0.1 + 0.2"});
//! let task = runtime.call("calculate", arguments, Options::default()).await?;
//!
//! assert_eq!(task.status, Status::Completed);
//! assert_eq!(task.facts[0].value, "0.3");
//! # Ok(())
//! # }
//! ```
//!
//! [`Runtime::run`] takes an objective, and [`Runtime::call`] one tool. Both return a [`Task`],
//! also when it was denied or failed. They return an error only when no task could be recorded.
//!
//! What is documented here keeps working in later releases. Hidden items and the other
//! `avalanche-ai-*` crates serve the command line and the server, and can change.

mod agent;
mod backup;
mod ledger;
mod options;
mod orchestrator;
mod router;
mod runtime;
mod server_config;
mod task;
mod verify;

#[doc(hidden)]
pub mod approvals;
#[doc(hidden)]
pub mod config;
#[doc(hidden)]
pub mod context;
#[doc(hidden)]
pub mod conversation;
#[doc(hidden)]
pub mod doctor;
#[doc(hidden)]
pub mod domains;
#[doc(hidden)]
pub mod external;
#[doc(hidden)]
pub mod home;
#[doc(hidden)]
pub mod listings;
#[doc(hidden)]
pub mod memory;
#[doc(hidden)]
pub mod outbox;
#[doc(hidden)]
pub mod sandbox;
#[doc(hidden)]
pub mod tasks;
mod team;
#[doc(hidden)]
pub mod watch;
#[doc(hidden)]
pub mod worker;

pub use avalanche_ai_evidence::record::{
    ApprovalState, Check, Claim, PlanStep, Receipt, Source, Status, Transaction, TransactionState,
    Usage, Verification,
};
pub use avalanche_ai_gate::{Event, Stage};
pub use avalanche_ai_types::{ApprovalId, Fact, Problem, ProblemKind, TaskId, Timestamp, Verdict};
#[doc(hidden)]
pub use backup::Backup;
pub use options::{Options, Setup};
#[doc(hidden)]
pub use orchestrator::Terms;
pub use runtime::Runtime;
pub use task::{Task, TaskApproval, TaskCall};
pub use tokio_util::sync::CancellationToken;
#[doc(hidden)]
pub use verify::recheck;
