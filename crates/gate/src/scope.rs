//! On whose behalf, and within which bounds, calls are made.

use std::sync::Arc;

use avalanche_ai_books::{Journal, Observer};
use avalanche_ai_workspace::{Caller, Workspace};

use crate::info::Mask;

/// The setting of a task's calls.
#[derive(Clone)]
pub struct Scope {
    /// Where the calls are recorded.
    pub journal: Journal,
    /// The name that policy rules and the ledger know the caller by.
    pub actor: String,
    /// Whose words the task started from.
    pub caller: Caller,
    /// The network of a call that names none.
    pub network: String,
    /// The domain's bounds. A direct call has none unless its caller sets one.
    pub mask: Option<Mask>,
    /// Whether every tool that can change something is refused.
    pub read_only: bool,
    /// Whether every write is only shown, whatever its arguments say.
    pub dry_run: bool,
    /// Whether the task goes on without its caller, who may be about to ask for the same again.
    /// No standing approval is then used, and a run stays unfinished although it is paid.
    pub in_background: bool,
    /// Whether the task was cancelled too late to stop a payment. It then begins no further write.
    pub was_cancelled: bool,
    /// Names and files.
    pub workspace: Arc<Workspace>,
    /// Who is told of progress.
    pub observer: Observer,
}
