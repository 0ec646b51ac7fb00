//! Named verifiers. Each answers `verified`, `failed` or `unverifiable`.

mod chain_id;
pub(crate) mod claims;
mod quorum;
mod recheck;
mod replay;
mod tx_outcome;

use avalanche_ai_evidence::record::{Check, Claim, ToolResult, Verification};
use avalanche_ai_types::text::{quoted, shorten};
use futures::future::{BoxFuture, join_all};
pub use recheck::recheck;

use crate::orchestrator::Job;

/// What a verifier judges: a task that has done its work.
pub(crate) struct Subject<'a> {
    pub(crate) job: &'a Job,
    pub(crate) results: &'a [ToolResult],
    /// The values in the answer, if a model wrote one.
    pub(crate) claims: Option<&'a [Claim]>,
}

/// A verifier's verdict and its reason.
type Judgement = (Check, String, Vec<avalanche_ai_types::Fact>);

struct Verifier {
    kind: &'static str,
    /// What to do when it fails.
    remedy: &'static str,
    /// Gives the reason instead when the task has nothing for it to judge.
    judge: for<'a> fn(&'a Subject<'a>) -> BoxFuture<'a, Result<Judgement, &'static str>>,
}

const VERIFIERS: &[Verifier] = &[
    Verifier {
        kind: "chain-id",
        remedy: "Correct the network's URL or chain id in config.toml. `avalanche-ai doctor` checks both.",
        judge: |subject| Box::pin(async { chain_id::judge(subject.results) }),
    },
    Verifier {
        kind: "claims",
        remedy: "Rely on the table of facts and not on the marked values, or ask again.",
        judge: |subject| Box::pin(async { claims::judge(subject.claims) }),
    },
    Verifier {
        kind: "tx-outcome",
        remedy: "Do not pay again before you have looked: `avalanche-ai call tx_explain hash=…`.",
        judge: |subject| Box::pin(async { tx_outcome::judge(&subject.job.scope.journal) }),
    },
    Verifier {
        kind: "quorum",
        remedy: "One of the endpoints is wrong. Ask a node that you trust, and take the other out of config.toml.",
        judge: |subject| {
            Box::pin(quorum::judge(subject.job.runtime.gate().networks(), subject.results))
        },
    },
];

/// The names that a caller gave, cut to what the ledger keeps of them.
pub(crate) fn asked(given: &[String]) -> Vec<String> {
    given.iter().map(|kind| shorten(kind, 64).into_owned()).collect()
}

/// The verifiers that must give a verdict on a task: `chain-id`, and those that were asked for.
pub(crate) fn expected(given: &[String]) -> Vec<String> {
    let mut kinds = vec!["chain-id".to_owned()];
    for kind in asked(given) {
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }
    kinds
}

/// The verdicts of every verifier that applies or is expected. Having nothing to judge, or being
/// unknown, makes an expected one `unverifiable`.
pub(crate) async fn all(subject: &Subject<'_>) -> Vec<Verification> {
    let expected = &subject.job.intent.expected;
    let judged = join_all(VERIFIERS.iter().map(|verifier| (verifier.judge)(subject))).await;
    let known =
        VERIFIERS.iter().zip(judged).filter_map(|(Verifier { kind, .. }, judged)| match judged {
            Ok((verdict, detail, facts)) => {
                let mut verification = Verification::new(*kind, verdict, detail);
                verification.facts = facts;
                Some(verification)
            }
            Err(why) => expected
                .iter()
                .any(|it| it == kind)
                .then(|| Verification::new(*kind, Check::Unverifiable, why)),
        });
    let unknown = expected.iter().filter(|kind| find(kind).is_none()).map(|kind| {
        Verification::new(
            kind,
            Check::Unverifiable,
            format!("there is no verifier {}", quoted(kind)),
        )
    });
    known.chain(unknown).collect()
}

/// What to do when a verifier has failed.
pub(crate) fn remedy(kind: &str) -> &'static str {
    find(kind).map(|verifier| verifier.remedy).unwrap_or_default()
}

fn find(kind: &str) -> Option<&'static Verifier> {
    VERIFIERS.iter().find(|verifier| verifier.kind == kind)
}
