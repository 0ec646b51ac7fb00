//! Writes to this machine: preview, approval, and one run.

use avalanche_ai_evidence::record::ApprovalRequested;
use avalanche_ai_policy::Warning;
use avalanche_ai_types::{Problem, Result};
use serde_json::Value;

use super::{
    bound::LocalCall,
    call::{Next, Writing},
    filed::Filed,
    written,
};
use crate::{Stage, catalog::Parsed};

impl Writing<'_> {
    pub(super) async fn propose_local(
        &self,
        call: Box<dyn LocalCall>,
        changed: Option<Warning>,
    ) -> Result<Next> {
        let preview = call.preview(self.context.clone()).await?;
        let mut request = self.request(preview.title, false)?;
        request.preview = Some(preview.text);
        request.warnings = changed.into_iter().chain(preview.warnings).collect();
        request.quorums = self.rule(&request, None)?.approvers;
        let call = self.number;
        self.file(&ApprovalRequested {
            call,
            request,
            block: None,
            by_hand: true,
            memo: Value::Null,
        })
        .await
    }

    pub(super) async fn run_local(&self, filed: &Filed) -> Result<Next> {
        let request = filed.request();
        if !self.gate.is_approved(&filed.case)? {
            return self.park(filed, None);
        }
        self.gate.check_policy_present().await?;
        if let Some(why) = self.rule_again(request, None)? {
            return Ok(Next::AskAgain(why));
        }
        let preview = self.local_call()?.preview(self.context.clone()).await?;
        if request.preview.as_ref() != Some(&preview.text) || request.title != preview.title {
            return Ok(Next::AskAgain("the files have changed".to_owned()));
        }
        let (call, mut using) = (self.local_call()?, filed.using(None)?);
        for path in &preview.writes {
            using.writes.push(written::mark(path)?);
        }
        if !self.commit(using).await? {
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
