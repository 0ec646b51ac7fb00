//! Whether approvers really signed what ran. Whose keys they are is for the auditor to know.

use std::collections::{BTreeMap, BTreeSet};

use avalanche_ai_approval::{Approvable, Approval, Payload, Quorum, Signatories, v1};
use avalanche_ai_types::{Result, SANDBOX_CHAIN_ID, TaskId, Verdict};

use super::Finding;
use crate::{
    VerifiedBundle,
    record::{
        ApprovalGiven, ApprovalRequested, ApprovalState, ApprovalUsed, Case, Check, Decision,
        StandingGranted, ToolResult,
    },
};

/// `None` if nothing was signed, and nothing ran that had to be.
pub(super) fn judge(bundle: &VerifiedBundle) -> Result<Option<Finding>> {
    let finding = |verdict, detail| Ok(Some(Finding { verdict, detail }));
    let hides_calls = bundle.withholds::<Decision>() || bundle.withholds::<ToolResult>();
    if bundle.withholds::<ApprovalRequested>()
        || bundle.withholds::<ApprovalGiven>()
        || bundle.withholds::<ApprovalUsed>()
        || bundle.withholds::<StandingGranted>()
        || (hides_calls && bundle.receipt.policy > Verdict::Allow)
    {
        return finding(Check::Unverifiable, "approvals, or their calls, are withheld".to_owned());
    }

    let mut signatures = Vec::new();
    for granted in bundle.bodies::<StandingGranted>()? {
        if let Some(fault) = unsigned(&granted.standing, &granted.signatures, &[])? {
            return finding(Check::Failed, format!("{}: {fault}", granted.standing.id));
        }
        signatures.extend(granted.signatures);
    }
    let (mut approved, mut doubt) = (BTreeSet::new(), None);
    for case in Case::all(bundle.entries())? {
        let id = case.asked.request.id;
        let its_own =
            case.standing.as_ref().map_or_else(|| case.signatures(), |it| it.signatures.clone());
        if case.state == ApprovalState::Used {
            approved.insert(case.asked.call);
            if its_own.is_empty() && is_rehearsal(&case) {
                doubt = Some(format!("{id} was approved with no key, as a rehearsal"));
                continue;
            }
        }
        if let Some(fault) = fault(&case, &its_own, bundle.receipt.id)? {
            return finding(Check::Failed, format!("{id}: {fault}"));
        }
        signatures.extend(its_own);
    }

    let keys: BTreeSet<String> = signatures.iter().map(|it| it.approver().to_string()).collect();
    match unapproved_call(bundle, &approved)?.or(doubt) {
        Some(doubt) => finding(Check::Unverifiable, doubt),
        None if keys.is_empty() => Ok(None),
        None => finding(Check::Verified, format!("signed by {}", Vec::from_iter(keys).join(", "))),
    }
}

fn is_rehearsal(case: &Case) -> bool {
    match &case.asked.request.payload {
        Payload::Local(_) => false,
        // The mode is the writer's word. Only the chain id shows that no funds were at stake.
        Payload::Evm(payload) => payload.network.chain_id == SANDBOX_CHAIN_ID,
    }
}

fn fault(case: &Case, signatures: &[Approval], task: TaskId) -> Result<Option<String>> {
    let (request, used) = (&case.asked.request, case.state == ApprovalState::Used);
    if request.task != task {
        return Ok(Some(format!("it was asked for in {}", request.task)));
    }
    if used && signatures.is_empty() {
        return Ok(Some("it was used, and nobody signed it".to_owned()));
    }
    let quorums = if used { &request.quorums[..] } else { &[] };
    let Some(StandingGranted { standing, .. }) = &case.standing else {
        return unsigned(request, signatures, quorums);
    };
    // What other tasks were charged is not in the bundle, so this call is judged by itself.
    // Today's rules may be stricter, and must not condemn what was rightly signed under version 1.
    let uncovered = v1::covers(standing, request, &[], request.created).err();
    Ok(unsigned(standing, signatures, quorums)?.or(uncovered.map(|problem| problem.message)))
}

/// What is wrong with `signatures` as an approval of `subject` by `quorums`.
fn unsigned(
    subject: &impl Approvable,
    signatures: &[Approval],
    quorums: &[Quorum],
) -> Result<Option<String>> {
    let signatories = Signatories::of(subject, signatures)?;
    let forged = signatures.iter().find(|it| !signatories.contains(it.approver()));
    let forged = forged.map(|it| format!("the signature of {} is not over it", it.approver()));
    Ok(forged.or_else(|| {
        signatories.unmet(quorums).map(|quorum| format!("it needs {}", quorum.in_words()))
    }))
}

/// This is a doubt and no failure, since a write that finds nothing to do asks for no approval.
fn unapproved_call(bundle: &VerifiedBundle, approved: &BTreeSet<u32>) -> Result<Option<String>> {
    let decisions = bundle.bodies::<Decision>()?;
    let verdicts: BTreeMap<_, _> = decisions.iter().map(|it| (it.call, it.verdict)).collect();
    let found = bundle.bodies::<ToolResult>()?.into_iter().find(|result| {
        result.error.is_none()
            && verdicts.get(&result.call) == Some(&Verdict::RequireApproval)
            && !approved.contains(&result.call)
    });
    Ok(found.map(|it| format!("call {} needed approval, and ended without using one", it.call)))
}
