//! Writes to this machine: preview, approval, and one run.

use avalanche_ai_approval::{ApprovalRequest, LocalPayload, Payload, Warning};
use avalanche_ai_books::{Stage, StoredCase};
use avalanche_ai_evidence::record::ApprovalRequested;
use avalanche_ai_types::{Problem, Result};
use serde_json::Value;

use super::call::{Next, WriteCall};
use crate::parsed::{LocalCall, Parsed};

impl WriteCall<'_> {
    pub(super) async fn propose_local(
        &self,
        call: Box<dyn LocalCall>,
        changed: Option<Warning>,
    ) -> Result<Next> {
        let preview = call.preview(self.context.clone()).await?;
        let mut request =
            self.request(preview.title, Payload::Local(LocalPayload { preview: preview.text }))?;
        request.warnings = changed.into_iter().chain(preview.warnings).collect();
        request.quorums = self.rule(&request, false).await?;
        let asked = ApprovalRequested {
            call: self.number,
            request,
            block: None,
            by_hand: true,
            memo: Value::Null,
        };
        self.submit(asked, self.scope().dry_run).await
    }

    /// Runs an open request if it is approved, and would still do what the approver read.
    pub(super) async fn run_local(
        &self,
        stored: &StoredCase,
        payload: &LocalPayload,
    ) -> Result<Next> {
        let (books, request) = (self.books(), stored.request());
        if !books.approvals.is_approved(&stored.case)? {
            return self.park(stored, None);
        }
        books.policy_history.check_present().await?;
        if let Some(why) = self.rule_again(request, false).await? {
            return Ok(Next::AskAgain(why));
        }
        let preview = self.local_call()?.preview(self.context.clone()).await?;
        if payload.preview != preview.text || request.title != preview.title {
            return Ok(Next::AskAgain("the files have changed".to_owned()));
        }
        let (call, mut using) = (self.local_call()?, stored.using(None)?);
        for path in &preview.writes {
            using.writes.push(books.written_files.add(path)?);
        }
        // The approval is used up before the call runs, so that a crash cannot make it run twice.
        if !self.scope().journal.try_commit(using).await? {
            return Ok(Next::Read(request.id));
        }
        self.scope().observer.stage(Stage::Execution, &request.title);
        Ok(Next::End(call.run(self.context.clone()).await))
    }

    fn local_call(&self) -> Result<Box<dyn LocalCall>> {
        match self.parse()? {
            Parsed::Local(call) => Ok(call),
            _ => Err(Problem::internal("a local request names another kind of tool")),
        }
    }
}

/// The error of a local call whose approval is used, and which has no result: its process died.
pub(super) fn interrupted(request: &ApprovalRequest) -> Problem {
    Problem::failed(
        "interrupted",
        format!("{} was interrupted, and may have run in whole or in part", request.tool),
        "It is never run twice. Look at what it left, and ask again if need be.",
    )
}
