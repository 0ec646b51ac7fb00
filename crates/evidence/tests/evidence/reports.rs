//! What an auditor reads.

use avalanche_ai_evidence::{
    record::{Check, DISCLAIMER, Receipt, Status, Verification},
    report::Report,
};
use avalanche_ai_types::{TaskId, Verdict};

use crate::log::{Log, decision, result};

fn report(log: &Log, task: TaskId, withhold: &[&str]) -> Report {
    let mut bundle = log.bundle(task);
    withhold.iter().for_each(|it| bundle.withhold(&it.parse().unwrap()).unwrap());
    log.verify(bundle.to_json().unwrap()).unwrap()
}

#[test]
fn a_report_tells_the_task_and_keeps_its_verdicts_apart() {
    let mut log = Log::new();
    let task = log.task("X");
    let report = report(&log, task, &[]);
    assert_eq!(
        report.verdicts().collect::<Vec<_>>(),
        [
            (
                "integrity",
                Check::Verified,
                "7 records, complete and unmodified, in a signed ledger of 7"
            ),
            ("policy", Check::Verified, "allow (baseline-allow), and the records bear it out"),
            ("chain-id", Check::Verified, "X"),
        ]
    );
    assert_eq!(
        report.records.iter().map(|event| &event.summary).collect::<Vec<_>>(),
        [
            "X asked on local: X",
            "starting the task: allow (baseline-allow)",
            "call 1 on local, allow (baseline-allow): balance_get address=0x01 depth=[0,-3,null,true]",
            "call 1: It holds 1.5 AVAX.",
            "X",
            "chain-id verified: X",
            "completed; X",
        ]
    );
    assert_eq!(report.disclaimer, DISCLAIMER);
}

#[test]
fn policy_fails_where_the_records_contradict_the_receipt() {
    for (decided, stated, detail) in [
        (Some(Verdict::Deny), Verdict::Allow, "the receipt says allow, but record 0 says deny"),
        (Some(Verdict::Deny), Verdict::Deny, "the call of record 1 ran, but was denied"),
        (None, Verdict::Allow, "the call of record 0 ran, but has no decision"),
    ] {
        let (mut log, task) = (Log::new(), TaskId::random().unwrap());
        if let Some(verdict) = decided {
            log.append(task, &decision(verdict));
        }
        log.append(task, &result());
        log.append(task, &Receipt::new(task, Status::Completed, "", stated));
        let report = report(&log, task, &[]);
        assert_eq!((report.policy.verdict, &*report.policy.detail), (Check::Failed, detail));
        assert!(report.has_failure());
    }
}

#[test]
fn withholding_hides_details_and_never_improves_a_verdict() {
    let (mut log, task) = (Log::new(), TaskId::random().unwrap());
    log.append(task, &decision(Verdict::Deny));
    log.append(task, &result());
    log.append(task, &Verification::new("claims", Check::Failed, "9 AVAX is unsupported"));
    let mut receipt = Receipt::new(task, Status::Completed, "", Verdict::Deny);
    receipt.verifiers.insert("claims".into(), Check::Failed);
    log.append(task, &receipt);

    for hidden in ["decision", "tool-result"] {
        let report = report(&log, task, &[hidden, "verification"]);
        assert_eq!(report.policy.verdict, Check::Unverifiable);
        assert_eq!(report.verifications[0].verdict, Check::Failed);
        assert!(!report.verifications[0].detail.contains("9 AVAX"));
    }
}

#[test]
fn markup_in_any_record_is_text_on_the_page() {
    let mut log = Log::new();
    let task = log.task("</pre><img src=\"//host/x\" onerror='y'>&\u{202e}");
    let page = report(&log, task, &[]).to_html("{}");
    assert!(page.contains(
        "<h1>&lt;/pre&gt;&lt;img src=&quot;//host/x&quot; onerror=&#39;y&#39;&gt;&amp;</h1>"
    ));
    for forbidden in ["<img", "<script", "<link", "url(", "@import", "src=\"", "\u{202e}"] {
        assert!(!page.contains(forbidden), "{forbidden}");
    }
    assert!(page.contains("href=\"data:application/json;base64,e30=\""));
    assert!(page.contains(&DISCLAIMER.replace('\'', "&#39;")));
}

#[test]
fn a_report_says_how_much_is_withheld_and_judges_what_is_not() {
    let mut log = Log::new();
    let task = log.task("X");
    let report = report(&log, task, &["tool-result", "answer"]);
    assert!(report.integrity.detail.ends_with("; 2 withheld"));
    assert_eq!(report.policy.verdict, Check::Verified);
}

#[test]
fn a_verifier_gets_no_details_of_another_or_of_another_verdict() {
    let (mut log, task) = (Log::new(), TaskId::random().unwrap());
    log.append(task, &Verification::new("claims", Check::Failed, "its own"));
    log.append(task, &Verification::new("claims", Check::Verified, "another verdict's"));
    log.append(task, &Verification::new("quorum", Check::Failed, "another verifier's"));
    let mut receipt = Receipt::new(task, Status::Failed, "", Verdict::Allow);
    receipt.verifiers.insert("claims".into(), Check::Failed);
    log.append(task, &receipt);
    assert_eq!(report(&log, task, &[]).verifications[0].detail, "its own");
}

#[test]
fn the_page_shows_the_answer_verdicts_facts_and_records() {
    let mut log = Log::new();
    let task = log.task("X");
    let page = report(&log, task, &[]).to_html("{}");
    for part in [
        r#"<h2>Answer</h2><p class="answer">X</p>"#,
        r#"<strong>chain-id</strong><b class="verified">verified</b>"#,
        "<td>1.5 X<td>X, block 12",
        "<span>call 1: It holds 1.5 AVAX.</span>",
    ] {
        assert!(page.contains(part), "{part}");
    }
}
