//! The rail for the C-Chain and other EVM chains.
//!
//! | Step | Module |
//! | --- | --- |
//! | Prepare and simulate a proposal, less what earlier `runs` have paid | `prepare` |
//! | Check an approved request again, give out nonces and ask the signer | `sign` |
//! | Send, and find out what became of each transaction | `tracker` |
//! | Compare the result with what was approved, and report it | `conclude` |
//! | The same for an export, which somebody else has had mined | `reconcile` |
//! | Put back what a restored database has lost | `recovery` |

mod compare;
mod conclude;
mod deployments;
mod export;
mod memo;
mod nonce_use;
mod nonces;
mod origins;
mod payees;
mod prepare;
mod proposal;
mod rail;
mod reconcile;
mod recovery;
mod repeats;
mod replacement;
mod runs;
mod safe;
mod sign;
mod simulation;
mod tracker;
mod used;

pub use conclude::Progress;
pub use deployments::{Deployment, Deployments};
pub use prepare::{Intake, Prepared, Simulated};
pub use proposal::{Cells, Done, DoneStep, Options, Proposal, Source, Step};
pub use rail::{EvmRail, EvmWrite};
pub use reconcile::Reconciliation;
pub use recovery::{CaughtUp, Recovery, record::RECOVERED_STATE};
pub use runs::run::RETRY_WINDOW;
pub use sign::{LockedWrite, Unsigned};
pub use tracker::Tracker;
