//! Checking an export against mined transactions, as a call that policy rules on and the ledger records.

use avalanche_ai_evidence::record::{ApprovalRequested, ApprovalState, Case, Decision};
use avalanche_ai_rails::evm::Reconciliation;
use avalanche_ai_types::{B256, Capability, Problem, Result, Risk, TaskId};
use serde_json::json;

use crate::{
    context::Context,
    gate::Gate,
    ruling::{Needs, allowed, target},
    scope::Scope,
};

/// The name by which policy and the ledger know a reconciliation.
pub const RECONCILE: &str = "reconcile";

impl Gate {
    /// The requests among a task's `cases` that were exported.
    pub fn exports(task: TaskId, cases: Vec<Case>) -> Result<Vec<ApprovalRequested>> {
        let used =
            cases.into_iter().filter(|case| case.state == ApprovalState::Used).map(|it| it.asked);
        let exports: Vec<_> = used.filter(|it| it.request.is_export()).collect();
        if exports.is_empty() {
            let hint = "Only a call with export=true, once approved, has something to reconcile.";
            return Err(Problem::input("not-exported", format!("{task} exported nothing"), hint));
        }
        Ok(exports)
    }

    /// Records, as a call in `scope`, how the transactions `hashes` compare with the one of
    /// `exports` that they fit best.
    pub async fn reconcile(
        &self,
        scope: &Scope,
        exports: &[ApprovalRequested],
        hashes: &[B256],
    ) -> Result<()> {
        // It is the operator's own command, and so in no domain.
        let scope = &Scope { mask: None, ..scope.clone() };
        let (journal, network) = (&scope.journal, self.networks().resolve(&scope.network)?);
        let needs = Needs {
            tool: RECONCILE.to_owned(),
            capabilities: vec![Capability::ChainRead],
            risk: Risk::Low,
        };
        let (call, ruling) =
            (journal.next_call(), needs.ruling(self.policy(), scope, target(&network), None));
        journal.note(&Decision {
            call,
            tool: RECONCILE.to_owned(),
            arguments: json!({"task": exports.first().map(|it| it.request.task), "hashes": hashes}),
            domain: None,
            network: Some(scope.network.clone()),
            verdict: ruling.verdict,
            rules: ruling.rules.clone(),
        })?;
        let context = Context::new(&self.services, scope, needs, network);
        let reconciliation =
            Reconciliation { rail: &self.services.evm, evm: context.evm(), journal };
        let output = match allowed(&ruling) {
            Ok(()) => reconciliation.best_fit(exports, hashes).await,
            Err(denial) => Err(denial),
        };
        journal.note(&context.conclude(call, output)).map(drop)
    }
}
