//! Counting what the product was made to go through. A check proves nothing if the case that it is
//! for never comes up, so a run fails unless each of these kinds has occurred.

use crate::{
    commands::{Command, Reply, Status},
    events::GROUPS,
    oracle::Facts,
    story::Story,
};

const OUTCOMES: &[&str] = &[
    "crash AfterCommit",
    "crash AfterSend",
    "crash AtRead",
    "crash BeforeCommit",
    "crash BeforeSend",
    "crash between signing and its commit",
    "export not verified",
    "export verified",
    "listed dropped",
    "listed mined",
    "listed replaced",
    "listed unknown",
    "listed untraceable",
    "processes overlap",
    "replacement paid",
    "request withdrawn",
    "signed under a standing approval",
    "standing approval revoked",
    "task failed approval-expired",
    "task failed denied",
    "task failed nonce-used",
    "task failed revised-file",
    "task paid",
    "task paid by an earlier one",
    "warning changed",
    "warning partly-paid",
    "warning repeat",
];

/// Every event, and the outcomes that the checks are about.
pub(crate) fn kinds() -> impl Iterator<Item = String> {
    let events = GROUPS.iter().copied().flatten().map(|(event, _)| format!("{event:?}"));
    events.chain(OUTCOMES.iter().map(ToString::to_string))
}

pub(crate) fn count(story: &mut Story, facts: Facts, command: &Command, reply: &Reply) {
    match (command, reply) {
        (Command::Task(id, ..), Reply::Task(report)) => {
            let task = facts.operator.task(*id);
            let kind = if task.pays() { "task" } else { "replacement" };
            match &report.status {
                Status::Parked(request) => {
                    request.warnings.iter().for_each(|it| story.count(format!("warning {}", it.0)));
                }
                Status::Paid if !report.is_sender => story.count("task paid by an earlier one"),
                Status::Paid => story.count(format!("{kind} paid")),
                Status::Exported => story.count("task exported"),
                Status::Failed(code) => story.count(format!("{kind} failed {code}")),
                Status::Gone | Status::Running => {}
            }
            report.transactions.iter().for_each(|it| story.count(format!("listed {}", it.state)));
            let mut signed = facts.world.signings.iter().filter(|it| it.task == *id);
            if signed.any(|it| it.standing.is_some()) {
                story.count("signed under a standing approval");
            }
        }
        (Command::Withdraw(_), Reply::Accepted) => story.count("request withdrawn"),
        (Command::Revoke(_), Reply::Accepted) => story.count("standing approval revoked"),
        (_, Reply::Reconciled { is_verified: true, .. }) => story.count("export verified"),
        (_, Reply::Reconciled { .. }) => story.count("export not verified"),
        _ => {}
    }
}
