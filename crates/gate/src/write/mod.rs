//! Calls that change something: prepare → simulate → approval → run, exactly once or not at all.
//!
//! A write is a series of durable steps, and [`Gate::write`](crate::Gate::write) goes on from the
//! last one in any process:
//!
//! 1. `propose` simulates, asks policy and records the request.
//! 2. `approvals` or `standing` authorize it.
//! 3. `execute` checks everything again, and commits the signed bytes with the approval's use.
//! 4. `settle` sends those bytes and follows them, and `conclude` tells what came of them.

mod approvals;
mod asking;
mod beneficiaries;
pub(crate) mod bound;
mod call;
mod compare;
mod conclude;
mod deployments;
mod dossier;
mod dry_run;
mod execute;
mod export;
mod filed;
mod local;
mod lost_policy;
mod naming;
mod nonces;
mod old_journal;
mod outbox;
mod own_payments;
mod propose;
mod realm;
mod reconcile;
mod repeats;
mod request;
mod restored;
mod runs;
mod safe;
mod safe_batch;
#[cfg(test)]
mod samples;
mod screen;
mod settle;
mod settlement;
mod shortfall;
mod spending;
mod standing;
mod taker;
pub(crate) mod tool;
mod unpaid;
mod upkeep;
mod warnings;
mod wind_up;
mod witness;
mod written;

use std::{path::PathBuf, sync::Arc, time::Duration};

pub use avalanche_ai_policy::Minimum;
use avalanche_ai_signer_client::SignerClient;
use avalanche_ai_simulate::sandbox::Sandbox;
pub use deployments::Deployment;
pub use dossier::RECOVERED_STATE;
pub use dry_run::dry_run_screen;
pub use dry_run::is_dry_run;
pub use filed::ApprovalRow;
pub use outbox::Shipment;
pub use own_payments::{ExportedPayment, OwnPayment};
pub use reconcile::RECONCILE;
pub use screen::{WARNING, screen, standing_screen};
pub use settlement::Settlement;
pub use standing::Standing;
pub use tool::{Cells, Done, DoneStep, LocalTool, Preview, Proposal, Source, Step, WriteTool};
pub(crate) use upkeep::catalog as upkeep_catalog;
pub use upkeep::{ANCHOR, CANCEL, SPEED_UP, anchored_head, upkeep_forms};

use crate::{Clock, Observer};

/// What the gate needs in order to carry writes out.
pub struct Means {
    /// The way to the signer's process.
    pub signer: SignerClient,
    /// The chain that rehearsals run on.
    pub sandbox: Arc<Sandbox>,
    /// The folder that exported batch files go to.
    pub exports: PathBuf,
    /// Where the policy was loaded from, so that a long-lived process notices when it is gone.
    pub policy_file: PathBuf,
    /// How long one call waits for its transactions to be mined.
    pub mining_wait: Duration,
    /// Where the time is read.
    pub clock: Clock,
    /// Who is told when this process has to wait for another.
    pub waits: Observer,
}
