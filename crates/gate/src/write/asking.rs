//! Putting a write before policy and its approvers, whichever rail it takes.

use avalanche_ai_approval::{AddressNames, ApprovalRequest, Mode, Origin, Payload, Quorum};
use avalanche_ai_books::{Stage, StoredCase};
use avalanche_ai_evidence::record::{ApprovalRequested, Decision, Intent, Status};
use avalanche_ai_policy::Target;
use avalanche_ai_types::{ApprovalId, Problem, Result, Verdict, text::shorten};

use super::{
    call::{Next, WriteCall},
    dry_run,
};
use crate::{
    context::Context,
    ruling::{refusal, target},
    spec::Reach,
};

const MAX_REASON_CHARS: usize = 500;

impl WriteCall<'_> {
    /// A request for this call, which policy has not seen yet.
    pub(super) fn request(&self, title: String, payload: Payload) -> Result<ApprovalRequest> {
        let Context { services, scope, needs, .. } = &self.context;
        let objective = scope.journal.records::<Intent>()?.pop().map(|it| it.objective);
        let created = self.books().db.now();
        Ok(ApprovalRequest {
            id: ApprovalId::random()?,
            task: scope.journal.task(),
            created,
            expires: created.plus(services.policy.approval_expiry()),
            permissions: needs.capabilities.iter().copied().collect(),
            risk: needs.risk,
            actor: scope.actor.clone(),
            reason: shorten(&objective.unwrap_or_default(), MAX_REASON_CHARS).into_owned(),
            title,
            tool: needs.tool.clone(),
            domain: scope.mask.as_ref().map(|mask| mask.domain.clone()),
            arguments: self.arguments.clone().into(),
            policy: services.policy.digest(),
            quorums: Vec::new(),
            payload,
            notes: Vec::new(),
            warnings: Vec::new(),
            names: AddressNames::default(),
        })
    }

    /// Asks policy about a request and all that it moves, and records the verdict. Gives the quorums
    /// that must approve it, and fails if it is denied.
    pub(super) async fn rule(
        &self,
        request: &ApprovalRequest,
        is_replacement: bool,
    ) -> Result<Vec<Quorum>> {
        let Context { services, scope, needs, .. } = &self.context;
        let money = self.books().spending.money(request, is_replacement).await?;
        let on = match self.entry.info.reach {
            Reach::Chain => target(self.context.network()),
            Reach::Offline => Target::None,
        };
        let ruling = needs.ruling(&services.policy, scope, on, money.as_ref());
        let decision = Decision {
            call: self.number,
            tool: request.tool.clone(),
            arguments: request.arguments.clone(),
            domain: request.domain.clone(),
            network: request.network().map(|it| it.name.clone()),
            verdict: ruling.verdict,
            rules: ruling.rules.clone(),
        };
        if scope.journal.records::<Decision>()?.last() != Some(&decision) {
            scope.journal.note(&decision)?;
        }
        if ruling.verdict != Verdict::Deny {
            return Ok(ruling.approvers);
        }
        let mut denial = refusal(&ruling);
        if money.is_some_and(|it| it.beneficiaries.iter().any(|it| it.origin == Origin::Untrusted))
        {
            "If you mean it, give the address yourself, or run `avalanche-ai contacts add NAME 0x…`."
                .clone_into(&mut denial.hint);
        }
        Err(denial)
    }

    /// Asks policy again about an approved request. Gives the reason if it must be asked anew.
    pub(super) async fn rule_again(
        &self,
        request: &ApprovalRequest,
        is_replacement: bool,
    ) -> Result<Option<String>> {
        let quorums = self.rule(request, is_replacement).await?;
        if request.policy != self.context.services.policy.digest() {
            return Ok(Some("the policy has changed".to_owned()));
        }
        let new = quorums.iter().find(|quorum| !request.quorums.contains(quorum));
        Ok(new.map(|quorum| format!("policy now asks for {}", quorum.in_words())))
    }

    /// Makes a request durable, from which moment approvers can see it. A dry run ends here.
    pub(super) async fn submit(
        &self,
        mut asked: ApprovalRequested,
        is_dry_run: bool,
    ) -> Result<Next> {
        // A retry that had joined a run gets here if that run has failed since.
        if self.scope().was_cancelled {
            let message = "the task was cancelled, so nothing more was asked for or sent";
            return Err(Problem::failed(
                "cancelled",
                message,
                "Ask again if it is still to be paid.",
            ));
        }
        self.books().policy_history.check_present().await?;
        self.context.services.evm.recovery().warn_of_unexplained(&mut asked).await?;
        if is_dry_run {
            let standing = self.books().standing_approvals.covering(&asked).await?.ok();
            return Ok(Next::End(Ok(dry_run::screen_of(&asked.request, standing.as_ref())?)));
        }
        self.scope().journal.commit(StoredCase::opening(&asked)?).await?;
        self.scope().observer.stage(Stage::Approval, asked.request.id.to_string());
        Ok(Next::Read(asked.request.id))
    }

    /// Parks a request that lacks approvers. `aside` is a further sentence.
    pub(super) fn park(&self, stored: &StoredCase, aside: Option<String>) -> Result<Next> {
        let ApprovalRequest { id, title, .. } = stored.request();
        // That a lone approver has not approved yet goes without saying.
        let tallies = self.books().approvals.tallies(&stored.case).unwrap_or_default();
        let is_lone = stored.case.given.is_empty()
            && matches!(&tallies[..], [(quorum, _)] if quorum.approvers().len() == 1);
        let whose = tallies.iter().filter(|_| !is_lone).map(|(_, tally)| format!(" {tally}."));
        let aside = aside.map(|it| self.context.address_names().annotate(&it));
        let export = match stored.request().mode() {
            Some(Mode::Export) => " Approving only exports it, for a wallet to sign.",
            Some(Mode::Send | Mode::Rehearse) | None => "",
        };
        let note = format!(
            "Waiting for approval: {title}. Nothing has been done yet.{export}{}{} To go on: avalanche-ai approvals approve {id}",
            whose.collect::<String>(),
            aside.map(|it| format!(" Note that {it}.")).unwrap_or_default(),
        );
        Ok(Next::Wait(Status::AwaitingApproval, note))
    }
}
