//! A verified bundle, for its auditor.

use avalanche_ai_evidence::report::Report;
use avalanche_ai_types::text::shorten;

use super::{
    Cell, Page, joined,
    style::{self, FAINT, PLAIN, WARN},
    task::facts,
};

const MAX_SUMMARY_CHARS: usize = 300;

pub(crate) fn report(page: &mut Page, report: &Report) {
    let receipt = &report.receipt;
    let status = [receipt.status.name()].into_iter().chain(receipt.labels.iter().map(|it| &**it));
    let rows = [
        ("status", Some(Cell::new(style::of_status(receipt.status), joined(status)))),
        ("asked", report.objective.as_ref().map(Cell::from)),
        ("answered", report.answer.as_ref().map(Cell::from)),
        ("driven by", Some((&receipt.driver).into())),
        ("withheld", (!report.withheld.is_empty()).then(|| withheld(&report.withheld))),
        ("key", Some((&report.key).into())),
    ];
    page.heading(format!("Receipt {}", receipt.id));
    page.rows(rows.into_iter().filter_map(|(name, cell)| Some([Cell::new(FAINT, name), cell?])));

    page.heading("Records");
    page.rows(report.records.iter().map(|event| {
        let style = if event.body.is_some() { PLAIN } else { WARN };
        [
            Cell::new(FAINT, event.index),
            Cell::new(FAINT, format!("{:#}", event.time)),
            (&event.kind).into(),
            Cell::new(style, shorten(&event.summary, MAX_SUMMARY_CHARS)),
        ]
    }));
    facts(page, &report.facts);

    page.heading("Verdicts");
    page.rows(report.verdicts().map(|(name, verdict, detail)| {
        [name.into(), Cell::new(style::of_check(verdict), verdict.name()), Cell::new(FAINT, detail)]
    }));
    page.gap();
    page.text(FAINT, report.disclaimer);
}

fn withheld(indexes: &[u64]) -> Cell {
    Cell::new(WARN, format!("the bodies of records {}", joined(indexes)))
}
