//! How a runtime is opened, and how a task is started.

use std::{num::NonZeroUsize, path::PathBuf};

use avalanche_ai_gate::{Event, Observer};
use avalanche_ai_types::{ConversationId, Result};
use tokio_util::sync::CancellationToken;

use crate::home::Home;

/// Where a [`Runtime`](crate::Runtime) finds its settings and the project.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub(crate) home: Option<PathBuf>,
    pub(crate) profile: Option<String>,
    pub(crate) project: Option<PathBuf>,
    pub(crate) waits: Observer,
}

impl Setup {
    /// The home folder. Default: `AVALANCHE_AI_HOME`, or else the platform's data folder.
    #[must_use]
    pub fn home(self, folder: impl Into<PathBuf>) -> Self {
        Self { home: Some(folder.into()), ..self }
    }

    /// A profile, which has its own settings, policy and ledger.
    #[must_use]
    pub fn profile(self, name: impl Into<String>) -> Self {
        Self { profile: Some(name.into()), ..self }
    }

    /// The folder in which tools find files and artifacts. Default: the working directory. In
    /// the root or a user's home folder, they reach only files that the operator names.
    #[must_use]
    pub fn project(self, folder: impl Into<PathBuf>) -> Self {
        Self { project: Some(folder.into()), ..self }
    }

    /// Tells `listener` when this process has to wait for another.
    #[doc(hidden)]
    #[must_use]
    pub fn on_wait(self, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { waits: Observer::new(listener), ..self }
    }

    /// The profile's folder, for commands that must work even when its settings do not load.
    #[doc(hidden)]
    pub fn locate(&self) -> Result<Home> {
        Home::locate(self.home.clone(), self.profile.as_deref())
    }
}

/// The options of one task.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) network: Option<String>,
    pub(crate) default_network: Option<String>,
    pub(crate) domain: Option<String>,
    pub(crate) max_steps: Option<NonZeroUsize>,
    pub(crate) verifiers: Vec<String>,
    pub(crate) actor: Option<String>,
    pub(crate) from_client: bool,
    pub(crate) read_only: bool,
    pub(crate) again: bool,
    pub(crate) dry_run: bool,
    pub(crate) stored_from_start: bool,
    /// Whether the background worker resumes the task, and not somebody who asked for that.
    pub(crate) by_worker: bool,
    pub(crate) conversation: Option<ConversationId>,
    pub(crate) observer: Observer,
    pub(crate) cancel: CancellationToken,
}

impl Options {
    /// The network, by name or chain id. Default: the objective's, or else the settings'.
    #[must_use]
    pub fn network(self, network: impl Into<String>) -> Self {
        Self { network: Some(network.into()), ..self }
    }

    /// Keeps the task to one domain, in place of routing.
    #[must_use]
    pub fn domain(self, id: impl Into<String>) -> Self {
        Self { domain: Some(id.into()), ..self }
    }

    /// The most domains that the plan may have.
    #[must_use]
    pub fn max_steps(self, steps: NonZeroUsize) -> Self {
        Self { max_steps: Some(steps), ..self }
    }

    /// Asks for a verifier's verdict even where it would not apply by itself.
    #[must_use]
    pub fn verify(mut self, kind: impl Into<String>) -> Self {
        self.verifiers.push(kind.into());
        self
    }

    /// The name by which policy and the ledger know the caller. Default: `operator`. Give
    /// a program `app:` and its name, so that rules can match it.
    #[must_use]
    pub fn actor(self, name: impl Into<String>) -> Self {
        Self { actor: Some(name.into()), ..self }
    }

    /// Marks the task as another agent's: its words cannot vouch for a beneficiary or a file.
    #[must_use]
    pub fn untrusted(self) -> Self {
        Self { from_client: true, ..self }
    }

    /// Has the gate refuse every tool that can change something.
    #[must_use]
    pub fn read_only(self) -> Self {
        Self { read_only: true, ..self }
    }

    /// Makes the task's writes even if the same ones are still unfinished, as `again=true` does.
    #[must_use]
    pub fn again(self) -> Self {
        Self { again: true, ..self }
    }

    /// Has every write of the task only show its approval screen, as `dry_run=true` does.
    #[must_use]
    pub fn dry_run(self) -> Self {
        Self { dry_run: true, ..self }
    }

    /// Hands each progress event to `listener`, which must not block.
    #[must_use]
    pub fn on_event(self, listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { observer: Observer::new(listener), ..self }
    }

    /// Ends the task as cancelled, with a receipt, when `token` is cancelled.
    #[must_use]
    pub fn cancel_on(self, token: CancellationToken) -> Self {
        Self { cancel: token, ..self }
    }

    /// The network to use if neither [`network`](Self::network) nor the objective names one.
    #[doc(hidden)]
    #[must_use]
    pub fn default_network(self, network: impl Into<String>) -> Self {
        Self { default_network: Some(network.into()), ..self }
    }

    /// Stores the task before its id is told, so that any process can find it by that id.
    #[doc(hidden)]
    #[must_use]
    pub fn stored_from_start(self) -> Self {
        Self { stored_from_start: true, ..self }
    }

    /// Makes the task a turn of a conversation.
    #[doc(hidden)]
    #[must_use]
    pub fn conversation(self, id: ConversationId) -> Self {
        Self { conversation: Some(id), ..self }
    }
}
