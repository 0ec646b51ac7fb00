//! What follows an answer by default: whatever calls for attention, and one line for all the rest.

use avalanche_ai_evidence::record::Verification;
use avalanche_ai_runtime::{Check, Status, Task, TaskApproval};
use avalanche_ai_types::text::count;
use serde_json::Value;

use super::{
    Page, joined, sheet,
    style::{self, FAINT, WARN},
    task::facts,
};

/// How a tool's summary says that a part of the answer is too long for it, or is a stranger's text.
const POINTS_TO_FACTS: &str = "among the facts";

/// `unread` is a request that waits, whose screen has not been shown yet.
pub(crate) fn closing(page: &mut Page, task: &Task, unread: Option<&TaskApproval>) {
    let error = task.error.as_ref().map_or("", |problem| &problem.message);
    let is_told = |text: &str| task.answer.contains(text) || error.contains(text);
    let mut gaps = Vec::new();
    for call in &task.calls {
        let own = call.output.get("gaps").and_then(Value::as_array).into_iter().flatten();
        for gap in own.filter_map(Value::as_str) {
            if !is_told(gap) && !gaps.contains(&gap) {
                page.text(WARN, format!("Not seen: {gap}"));
                gaps.push(gap);
            }
        }
    }
    for it in task.verifications.iter().filter(|it| !is_told(&it.detail)) {
        if it.verdict != Check::Verified && (task.is_unproven() || !is_moot(it)) {
            let line = format!("{}: {}: {}", it.kind, in_words(it.verdict), it.detail);
            page.text(style::of_check(it.verdict), line);
        }
    }
    let misquotes = |it: &Verification| it.kind == "claims" && it.verdict == Check::Failed;
    if task.answer.contains(POINTS_TO_FACTS) || task.verifications.iter().any(misquotes) {
        facts(page, &task.facts);
        page.gap();
    }
    if let Some(approval) = unread {
        sheet(page, &approval.details);
        page.gap();
        // Again, since a long screen has pushed the answer out of view.
        let way_on = format!("To go on: avalanche-ai approvals approve {}", approval.id);
        return page.text(WARN, format!("{} is awaiting approval. {way_on}", task.id));
    }
    match (&task.receipt, task.status) {
        (Some(_), _) => page.text(FAINT, receipt_line(task)),
        (None, Status::AwaitingApproval) => page.text(WARN, format!("{} is waiting.", task.id)),
        (None, status) => page.text(WARN, format!("{} is {}.", task.id, status.name())),
    }
}

/// Whether there was no chain id to check, since no network answered.
fn is_moot(verification: &Verification) -> bool {
    verification.kind == "chain-id" && verification.facts.is_empty()
}

fn in_words(verdict: Check) -> &'static str {
    match verdict {
        Check::Verified => "verified",
        Check::Unverifiable => "not checked",
        Check::Failed => "failed",
    }
}

fn receipt_line(task: &Task) -> String {
    let status = joined([task.status.name()].into_iter().chain(task.labels()));
    let mut parts = vec![format!("Receipt {}: {status}", task.id)];
    parts.extend((!task.facts.is_empty()).then(|| count(task.facts.len(), "fact")));
    for verdict in [Check::Failed, Check::Unverifiable, Check::Verified] {
        let judged = task.verifications.iter().filter(|it| it.verdict == verdict);
        let kinds = joined(judged.map(|it| &it.kind));
        parts.extend((!kinds.is_empty()).then(|| format!("{kinds} {}", in_words(verdict))));
    }
    parts.push("more in `tasks show`".to_owned());
    parts.join(" · ")
}
