//! Checking a receipt's bundle.

use avalanche_ai_evidence::{Bundle, MAX_BUNDLE_BYTES, VerifierKey, report::Report};
use avalanche_ai_gate::{Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    Fact, Result,
    text::{count, quoted},
};
use avalanche_ai_words::grammar::{Forms, need};
use schemars::JsonSchema;
use serde::Deserialize;

pub(super) struct ReceiptVerify;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The bundle, as `receipts export` wrote it.
    file: String,
    /// The ledger's verifier key, `name+id+key`. It must come from the operator, never the bundle.
    key: String,
}

impl Tool for ReceiptVerify {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "receipt_verify",
        "Is this receipt bundle complete, unmodified and signed by this ledger key, and what does \
         it record?",
    )
    .offline();

    const FORMS: Forms = Forms {
        says: "whether the bundle {file} verifies",
        example: "Verify the receipt bundle.json with the key KEY",
        asks: &["!verify|check|validate * receipt|bundle", "bundle <file>"],
        roles: &["<file:file>", "(with [key]|key [is]|against [key]) <key:token>"],
        harmless: "genuine valid authentic ledger verifier",
        needs: &[
            need("file", "Which file is the bundle?"),
            need("key", "With which key? `evidence key` prints the ledger's."),
        ],
        ..Forms::NONE
    };
}

impl ReadTool for ReceiptVerify {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let key: VerifierKey = args.key.parse()?;
        let file = context.read_file(&args.file, MAX_BUNDLE_BYTES as u64)?;
        let report = Bundle::parse(file.as_bytes())
            .and_then(|bundle| bundle.verify(&key)?.report())
            .map_err(|problem| problem.at(quoted(&args.file)))?;
        Ok(output(&report))
    }
}

/// The bundle's own facts and words are a stranger's, so none becomes a trusted fact of this task.
fn output(report: &Report) -> Output {
    let (task, status) = (report.receipt.id, report.receipt.status.name());
    let outcome =
        if report.has_failure() { "A check of it FAILED" } else { "No check of it failed" };
    let summary = format!(
        "The bundle of {task} is complete, unmodified and signed by the given key. Its status is \
         {status}, and policy's verdict was {}. {outcome}. {}",
        report.receipt.policy, report.disclaimer,
    );
    let plain = |name: &str| name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    let verdicts = report.verdicts().map(|(name, verdict, _)| {
        let name = if plain(name) && name.len() <= 24 { name } else { "unknown verifier" };
        Fact::new(task, name, verdict.name())
    });
    let told = report.records.iter().map(|event| {
        let line = format!("{}: {}", event.kind, event.summary);
        Fact::new(task, format!("record {}", event.index), line).untrusted()
    });
    let withheld = report.withheld.len();
    Output::new(summary)
        .fact(Fact::new(task, "status", status))
        .fact(Fact::new(task, "records", report.records.len()))
        .facts(verdicts)
        .facts(told)
        .gaps(
            (withheld > 0).then(|| format!("The bundle withholds {}.", count(withheld, "record"))),
        )
        .with("integrity", &report.integrity)
        .with("policy", &report.policy)
        .with("approvals", &report.approvals)
        .with("verifications", &report.verifications)
        .with("withheld", &report.withheld)
}
