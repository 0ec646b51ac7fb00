//! Putting a write before policy and its approvers, whether it is for a chain or this machine.

use avalanche_ai_evidence::record::{ApprovalRequested, Decision, Intent, Status};
use avalanche_ai_policy::{self as policy, ApprovalRequest, Money, Target};
use avalanche_ai_types::{ApprovalId, Result, Verdict, text::shorten};

use super::{
    call::{Next, Writing},
    filed::Filed,
    request::sends,
};
use crate::{Reach, Stage, pipeline::Needs, refusal, target};

const MAX_REASON_CHARS: usize = 500;

impl Writing<'_> {
    /// A request for this call, with nothing in it yet of what the call would do.
    pub(super) fn request(&self, title: String, export: bool) -> Result<ApprovalRequest> {
        let (scope, created) = (self.scope(), self.gate.now());
        if self.entry.info.is_chain_write() {
            scope.workspace.directory.check_undisputed()?;
        }
        let Needs { capabilities, risk } = Needs::of(&self.entry.info, export);
        let objective = scope.journal.records::<Intent>()?.pop().map(|it| it.objective);
        Ok(ApprovalRequest {
            id: ApprovalId::random()?,
            task: scope.journal.task(),
            created,
            expires: created.plus(self.gate.policy().approval_expiry()),
            permissions: capabilities.into_iter().collect(),
            risk,
            actor: scope.actor.clone(),
            reason: shorten(&objective.unwrap_or_default(), MAX_REASON_CHARS).into_owned(),
            title,
            tool: self.entry.info.name.clone(),
            domain: scope.mask.as_ref().map(|mask| mask.domain.clone()),
            arguments: self.arguments.clone().into(),
            policy: self.gate.policy().digest(),
            quorums: Vec::new(),
            network: None,
            transactions: Vec::new(),
            labels: Vec::new(),
            minimum: None,
            effects: Default::default(),
            inconclusive: false,
            assets: Vec::new(),
            beneficiaries: Vec::new(),
            notes: Vec::new(),
            warnings: Vec::new(),
            preview: None,
            names: Default::default(),
        })
    }

    /// Asks policy about a request, records the verdict, and fails if it is a denial.
    pub(super) fn rule(
        &self,
        request: &ApprovalRequest,
        money: Option<&Money>,
    ) -> Result<policy::Decision> {
        let (tool, network) = (&self.entry.info, self.context.network());
        let on = if tool.reach == Reach::Chain { target(network) } else { Target::None };
        let needs = Needs::of(tool, request.network.is_some() && !sends(request));
        let ruling = self.gate.ruling(self.scope(), tool, &needs, on, money);
        let decision = Decision {
            call: self.number,
            tool: request.tool.clone(),
            arguments: request.arguments.clone(),
            domain: request.domain.clone(),
            network: request.network.as_ref().map(|it| it.name.clone()),
            verdict: ruling.verdict,
            rules: ruling.rules.clone(),
        };
        let journal = &self.scope().journal;
        if journal.records::<Decision>()?.last() != Some(&decision) {
            journal.note(&decision)?;
        }
        if ruling.verdict == Verdict::Deny { Err(refusal(&ruling)) } else { Ok(ruling) }
    }

    /// Asks policy again about an approved request. Gives the reason if it must be asked anew.
    pub(super) fn rule_again(
        &self,
        request: &ApprovalRequest,
        money: Option<&Money>,
    ) -> Result<Option<String>> {
        let ruling = self.rule(request, money)?;
        Ok(if request.policy != self.gate.policy().digest() {
            Some("the policy has changed".to_owned())
        } else {
            let new = ruling.approvers.iter().find(|quorum| !request.quorums.contains(quorum));
            new.map(|quorum| format!("policy now asks for {}", quorum.in_words()))
        })
    }

    /// Makes a request durable, from which moment approvers can see it. A dry run ends here.
    pub(super) async fn file(&self, asked: &ApprovalRequested) -> Result<Next> {
        self.gate.check_policy_present().await?;
        let mut asked = asked.clone();
        self.gate.warn_of_unexplained(&mut asked).await?;
        if self.is_dry_run()? {
            return self.show(&asked).await;
        }
        self.scope().journal.commit(Filed::opening(&asked)?).await?;
        self.scope().observer.stage(Stage::Approval, asked.request.id.to_string());
        Ok(Next::Read(asked.request.id))
    }

    /// Parks a request that lacks approvers. `aside` is a further sentence.
    pub(super) fn park(&self, filed: &Filed, aside: Option<String>) -> Result<Next> {
        let ApprovalRequest { id, title, .. } = filed.request();
        // That a lone approver has not approved yet goes without saying.
        let tallies = self.gate.tallies(&filed.case).unwrap_or_default();
        let is_lone = filed.case.given.is_empty()
            && matches!(&tallies[..], [(quorum, _)] if quorum.approvers().len() == 1);
        let whose = tallies.iter().filter(|_| !is_lone).map(|(_, tally)| format!(" {tally}."));
        let aside = aside.map(|it| self.context.address_names().annotate(&it));
        let note = format!(
            "Waiting for approval: {title}. Nothing has been done yet.{}{} To go on: avalanche-ai approvals approve {id}",
            whose.collect::<String>(),
            aside.map(|it| format!(" Note that {it}.")).unwrap_or_default(),
        );
        Ok(Next::Wait(Status::AwaitingApproval, note))
    }
}
