//! Colours, by meaning. The streams drop them for a pipe or under `NO_COLOR`.

use anstyle::{AnsiColor, Style};
use avalanche_ai_runtime::{Check, Status, Verdict};

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const WARN: Style = AnsiColor::Yellow.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();

pub(crate) fn of_status(status: Status) -> Style {
    match status {
        Status::Completed => GOOD,
        Status::Running | Status::AwaitingApproval | Status::Cancelled => WARN,
        Status::Denied | Status::Failed => BAD,
    }
}

pub(crate) fn of_verdict(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Allow => GOOD,
        Verdict::RequireApproval => WARN,
        Verdict::Deny => BAD,
    }
}

pub(crate) fn of_check(check: Check) -> Style {
    match check {
        Check::Verified => GOOD,
        Check::Unverifiable => WARN,
        Check::Failed => BAD,
    }
}
