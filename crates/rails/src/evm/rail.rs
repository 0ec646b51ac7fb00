//! The rail, and one write on it.

use std::{path::PathBuf, sync::Arc, time::Duration};

use avalanche_ai_books::{Books, Journal, Observer};
use avalanche_ai_chain::Evm;
use avalanche_ai_evidence::{Output, record::ApprovalRequested};
use avalanche_ai_types::{ApprovalId, Result};
use avalanche_ai_workspace::{Caller, Workspace};
use serde_json::{Map, Value};

use super::{
    deployments::Deployments,
    memo::Memo,
    proposal::Done,
    recovery::Recovery,
    runs::collection::{Runs, ending},
    tracker::Tracker,
};
use crate::outbox::Outbox;

/// What all writes to EVM chains share.
pub struct EvmRail {
    /// Approvals, spending and the rest.
    pub books: Arc<Books>,
    /// Where approved transactions go.
    pub outbox: Arc<Outbox>,
    /// The folder that exported batch files go to.
    pub exports: PathBuf,
    /// How long one call waits for its transactions to be mined.
    pub mining_wait: Duration,
}

impl EvmRail {
    /// Sends and follows what is in the outbox.
    pub fn tracker(&self) -> Tracker<'_> {
        Tracker { books: &self.books, outbox: &self.outbox }
    }

    /// Brings the database up to date with the signer's journal.
    pub fn recovery(&self) -> Recovery<'_> {
        Recovery { books: &self.books, outbox: &self.outbox }
    }

    /// The contracts that were deployed from here.
    pub fn deployments(&self) -> Deployments<'_> {
        Deployments(&self.books)
    }

    /// Ends the run that was paid in the background under `approval`, now that its caller is told.
    pub async fn end_run(&self, approval: ApprovalId) -> Result<()> {
        match ending(&self.books.db, approval).await? {
            Some(write) => self.books.db.commit(write).await,
            None => Ok(()),
        }
    }
}

/// One call of a task, as this rail needs to know it.
#[derive(Clone, Copy)]
pub struct EvmWrite<'a> {
    /// The rail.
    pub rail: &'a EvmRail,
    /// The call's view of its chain.
    pub evm: &'a Evm,
    /// The task's records.
    pub journal: &'a Journal,
    /// The task's names and files.
    pub workspace: &'a Workspace,
    /// Whose words the task started from.
    pub caller: &'a Caller,
    /// Who is told of progress.
    pub observer: &'a Observer,
    /// The call's number in its task.
    pub call: u32,
    /// The tool's name.
    pub tool: &'a str,
    /// Its arguments.
    pub arguments: &'a Map<String, Value>,
    /// Whether the task goes on without its caller. Nobody is then told that a run is paid, so it
    /// stays unfinished, and the caller's next call for the same is still known for a retry.
    pub in_background: bool,
    /// Lets the tool add to the account of what was done.
    pub report: fn(&Done, Output) -> Output,
}

impl<'a> EvmWrite<'a> {
    pub(crate) fn runs(&self) -> Runs<'a> {
        Runs {
            books: &self.rail.books,
            outbox: &self.rail.outbox,
            files: &self.workspace.files,
            start: self.journal.started().unwrap_or_else(|| self.rail.books.db.now()),
            mining_wait: self.rail.mining_wait,
        }
    }

    /// The memo of a request, in today's format whichever release asked for it.
    pub(crate) async fn memo(&self, asked: &ApprovalRequested) -> Result<Memo> {
        let mut memo = Memo::of(asked)?;
        if memo.run.is_none() {
            memo.run = self.runs().upgraded_instalment(asked).await?;
        }
        Ok(memo)
    }
}
