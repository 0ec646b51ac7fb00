//! What an auditor reads: separate verdicts, and what was asked, decided, approved and done.

mod approvals;
mod html;
mod policy;
mod story;

use avalanche_ai_types::{Fact, Result, Timestamp, text::count};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::{
    Checkpoint, VerifiedBundle,
    record::{Answer, Check, DISCLAIMER, Intent, Receipt, Record, ToolResult, Verification},
};

/// The findings on a bundle whose integrity holds. Text from records is not yet made printable.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// Whether the records are unmodified and complete.
    pub integrity: Finding,
    /// Whether the records bear out the receipt's policy verdict.
    pub policy: Finding,
    /// Whether the approvers' signatures hold. Null if the task has no approval.
    pub approvals: Option<Finding>,
    /// Whether the checker's own endpoint repeats the recorded reads. Null unless that was asked.
    pub recheck: Option<Finding>,
    /// Each verifier's verdict, as it was recorded when the task ran.
    pub verifications: Vec<Verification>,
    /// What was asked, unless it is withheld.
    pub objective: Option<String>,
    /// What was answered, unless it is withheld.
    pub answer: Option<String>,
    /// The facts of the tool results that are not withheld.
    pub facts: Vec<Fact>,
    /// Every record, in order.
    pub records: Vec<Event>,
    /// The indexes of the records whose bodies are withheld.
    pub withheld: Vec<u64>,
    /// The receipt.
    pub receipt: Receipt,
    /// The signed tree that has the records.
    pub checkpoint: Checkpoint,
    /// The key with which it was checked.
    pub key: String,
    /// What none of this attests.
    pub disclaimer: &'static str,
}

/// One verdict, and the reason for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Finding {
    /// The verdict.
    pub verdict: Check,
    /// Why, in a sentence.
    pub detail: String,
}

/// One record, told in a line.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "TimelineRecord")]
#[non_exhaustive]
pub struct Event {
    /// The record's index in the ledger.
    pub index: u64,
    /// When it was made.
    pub time: Timestamp,
    /// Its kind.
    pub kind: String,
    /// What it says, on one printable line.
    pub summary: String,
    /// Its whole body. Null if it is withheld.
    pub body: Option<Value>,
}

impl Report {
    /// Every verdict with its name and reason, in the order in which they are shown.
    pub fn verdicts(&self) -> impl Iterator<Item = (&str, Check, &str)> {
        let own = [
            ("integrity", Some(&self.integrity)),
            ("policy", Some(&self.policy)),
            ("approvals", self.approvals.as_ref()),
            ("recheck", self.recheck.as_ref()),
        ];
        own.into_iter()
            .filter_map(|(name, finding)| finding.map(|it| (name, it.verdict, &*it.detail)))
            .chain(self.verifications.iter().map(|it| (&*it.kind, it.verdict, &*it.detail)))
    }

    /// Whether any verdict is `failed`.
    pub fn has_failure(&self) -> bool {
        self.verdicts().any(|(_, verdict, _)| verdict == Check::Failed)
    }
}

impl VerifiedBundle {
    /// Reads the records, and judges what can be judged from them alone.
    pub fn report(&self) -> Result<Report> {
        let records: Vec<Event> = self.items.iter().map(story::event).collect::<Result<_>>()?;
        let withheld: Vec<u64> =
            records.iter().filter(|it| it.body.is_none()).map(|it| it.index).collect();
        Ok(Report {
            integrity: self.integrity(withheld.len()),
            policy: policy::judge(self)?,
            approvals: approvals::judge(self)?,
            recheck: None,
            verifications: self.verifications()?,
            objective: self.bodies::<Intent>()?.pop().map(|intent| intent.objective),
            answer: self.bodies::<Answer>()?.pop().map(|answer| answer.text),
            facts: self.bodies::<ToolResult>()?.into_iter().flat_map(|it| it.facts).collect(),
            records,
            withheld,
            receipt: self.receipt.clone(),
            checkpoint: self.checkpoint.clone(),
            key: self.key.to_string(),
            disclaimer: DISCLAIMER,
        })
    }

    fn integrity(&self, withheld: usize) -> Finding {
        let mut detail = format!(
            "{}, complete and unmodified, in a signed ledger of {}",
            count(self.items.len(), "record"),
            self.checkpoint.head().size,
        );
        if withheld > 0 {
            detail += &format!("; {withheld} withheld");
        }
        Finding { verdict: Check::Verified, detail }
    }

    /// The verdicts are the receipt's, so that withholding a verifier's record cannot hide one.
    fn verifications(&self) -> Result<Vec<Verification>> {
        let recorded = self.bodies::<Verification>()?;
        let each = self.receipt.verifiers.iter().map(|(kind, &verdict)| {
            let found = recorded.iter().rfind(|it| it.kind == *kind && it.verdict == verdict);
            let bare =
                || Verification::new(kind, verdict, "as the receipt states, with no details");
            found.cloned().unwrap_or_else(bare)
        });
        Ok(each.collect())
    }

    fn bodies<R: Record>(&self) -> Result<Vec<R>> {
        self.entries().filter_map(|entry| entry.body().transpose()).collect()
    }

    fn withholds<R: Record>(&self) -> bool {
        self.items.iter().any(|item| item.header().kind == R::KIND && item.entry().is_none())
    }
}
