//! A task: its answer, the runtime's own table of facts, the verdicts and the receipt.

use avalanche_ai_gate::{dry_run_screen, is_dry_run};
use avalanche_ai_runtime::{Fact, Receipt, Task, tasks::TaskRow};
use avalanche_ai_types::text::shorten;

use super::{
    Cell, Page, joined, sheet,
    style::{self, FAINT, WARN},
};

const MAX_FACTS: usize = 60;
const MAX_VALUE_CHARS: usize = 200;

/// All of a task.
pub(crate) fn task(page: &mut Page, task: &Task) {
    answer(page, task);
    details(page, task);
}

/// What the caller came for.
pub(crate) fn answer(page: &mut Page, task: &Task) {
    if !task.answer.is_empty() {
        page.line(&task.answer);
    }
    // With no model to retell it, a call's text, such as a file or a trace, is part of the answer.
    let untold =
        task.calls.iter().filter(|call| task.usage.output_tokens == 0 && !is_dry_run(&call.output));
    for text in untold
        .filter_map(|call| call.output.get("text")?.as_str())
        .filter(|it| !it.trim().is_empty())
    {
        page.gap();
        page.line(text.trim_end());
    }
    for screen in task.calls.iter().filter_map(|call| dry_run_screen(&call.output)) {
        sheet(page, screen);
        page.gap();
    }
    for call in &task.calls {
        super::chart::charts(page, &call.output);
    }
}

/// What follows the answer, in full.
pub(crate) fn details(page: &mut Page, task: &Task) {
    if let Some(approval) = task.approval.as_ref().filter(|it| it.state.is_open()) {
        sheet(page, &approval.details);
    }
    facts(page, &task.facts);
    ending(page, task);
}

/// The verdicts and the receipt, in full.
pub(crate) fn ending(page: &mut Page, task: &Task) {
    verifications(page, task);
    match &task.receipt {
        Some(ended) => receipt(page, task, ended),
        None => {
            page.gap();
            page.text(WARN, format!("{} is {}.", task.id, task.status.name()));
        }
    }
}

pub(super) fn facts(page: &mut Page, facts: &[Fact]) {
    let (shown, hidden) = facts.split_at(facts.len().min(MAX_FACTS));
    for group in shown.chunk_by(|a, b| place(a) == place(b)) {
        page.heading(format!("Facts{}", group.first().map(place).unwrap_or_default()));
        for about in group.chunk_by(|a, b| a.subject == b.subject) {
            page.rows(about.first().map(|fact| [(&fact.subject).into()]));
            page.rows(about.iter().map(|fact| {
                [
                    Cell::new(FAINT, format!("  {}", fact.name)),
                    shorten(&fact.reading(), MAX_VALUE_CHARS).into(),
                ]
            }));
        }
    }
    if !hidden.is_empty() {
        page.text(FAINT, format!("  … and {} more. --json has them all.", hidden.len()));
    }
}

fn place(fact: &Fact) -> String {
    let network = fact.network.as_ref().map(|name| format!(" on {name}"));
    let block = fact.block.map(|block| format!(" at block {block}"));
    let height = fact.height.map(|height| format!(" at height {height}"));
    [network, block, height].into_iter().flatten().collect()
}

pub(crate) fn verifications(page: &mut Page, task: &Task) {
    if !task.verifications.is_empty() {
        page.heading("Verification");
        page.rows(task.verifications.iter().map(|it| {
            let verdict = Cell::new(style::of_check(it.verdict), it.verdict.name());
            [(&it.kind).into(), verdict, Cell::new(FAINT, &it.detail)]
        }));
    }
}

pub(crate) fn receipt(page: &mut Page, task: &Task, receipt: &Receipt) {
    let label = |name| Cell::new(FAINT, name);
    let status = joined([receipt.status.name()].into_iter().chain(task.labels()));
    let usage = match (task.usage.input_tokens, task.usage.output_tokens) {
        (0, 0) => String::new(),
        (input, output) => format!(", {input} tokens in and {output} out"),
    };
    page.heading(format!("Receipt {}", receipt.id));
    page.rows([
        [label("status"), Cell::new(style::of_status(receipt.status), status)],
        [label("policy"), Cell::new(style::of_verdict(receipt.policy), receipt.policy)],
        [label("driven by"), format!("{}{usage}", receipt.driver).into()],
        [label("evidence"), format!("{} records", receipt.evidence.len()).into()],
    ]);
    page.text(FAINT, format!("  {}", receipt.disclaimer.replace(". ", ".\n  ")));
}

pub(crate) fn task_rows(page: &mut Page, rows: &[TaskRow]) {
    let rows = rows.iter().map(|row| {
        [
            row.id.into(),
            Cell::new(style::of_status(row.status), row.status.name()),
            format!("{:#}", row.created).into(),
            row.network.as_deref().unwrap_or_default().into(),
            shorten(&row.objective, 70).into(),
        ]
    });
    page.table(["id", "status", "started", "network", "objective"], rows, "None yet.");
}
