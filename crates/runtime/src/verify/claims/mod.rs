//! `claims`: every number, date and identifier in a model's answer traces to something recorded.
//!
//! This shows where a value came from, not that the sentence around it is true.

mod identifier;
mod layout;
mod mention;
mod number;
mod quantity;
mod sources;
mod spelled;
#[cfg(test)]
mod tests;
mod unit;

use avalanche_ai_evidence::record::{Answer, Check, Claim, Decision, ToolResult};
use avalanche_ai_gate::Caller;
use avalanche_ai_types::{
    Result,
    text::{count, printable, quoted},
};
use sources::Sources;

use super::Judgement;
use crate::orchestrator::Job;

/// Follows each unsupported value in an answer.
const MARK: &str = " [unsupported]";
/// Follows each number that only a stranger's text supports.
const HEARSAY_MARK: &str = " [untrusted]";
/// How many unsupported values a message names.
const MOST_NAMED: usize = 20;

impl Job {
    /// Checks what a model wrote against all that the task has recorded so far.
    pub(crate) fn check_claims(&self, answer: &str) -> Result<Answer> {
        let (Caller::Operator { words } | Caller::Client { words }) = &self.scope.caller;
        let coins = self.runtime.gate().networks().iter().map(|it| it.symbol().to_owned());
        let decisions = self.scope.journal.records::<Decision>()?;
        let results = self.scope.journal.records::<ToolResult>()?;
        Ok(check(answer, &Sources::new(words, coins, &decisions, &results)))
    }
}

pub(super) fn judge(claims: Option<&[Claim]>) -> Result<Judgement, &'static str> {
    let claims = claims.ok_or("no model wrote an answer in this task")?;
    let (verdict, detail) = match unsupported(claims) {
        Some(values) => (Check::Failed, format!("nothing recorded supports {values}")),
        None if claims.is_empty() => (Check::Verified, "the answer states no values".to_owned()),
        None => {
            (Check::Verified, format!("{} traced to the records", count(claims.len(), "value")))
        }
    };
    Ok((verdict, detail, Vec::new()))
}

/// The answer with each of its values traced, and the doubtful ones marked.
fn check(answer: &str, sources: &Sources) -> Answer {
    // Invisible characters could otherwise split a value into parts that each pass.
    let answer = unmarked(&printable(answer));
    let (mut text, mut claims, mut copied) = (String::new(), Vec::new(), 0);
    for mention in mention::all(&answer, sources.symbols()) {
        let value = answer.get(mention.span.clone()).unwrap_or_default();
        let support = sources.support(&mention);
        text += answer.get(copied..mention.span.start).unwrap_or_default();
        claims.push(Claim::new(value, text.len(), support.map(|it| it.source)));
        text += value;
        text += match support {
            None => MARK,
            Some(support) if support.is_untrusted && mention.measures() => HEARSAY_MARK,
            Some(_) => "",
        };
        copied = mention.span.end;
    }
    text += answer.get(copied..).unwrap_or_default();
    Answer { text, claims }
}

fn unmarked(answer: &str) -> String {
    answer.replace(MARK, "").replace(HEARSAY_MARK, "")
}

/// What to tell a model whose answer has unsupported values.
pub(crate) fn correction(claims: &[Claim]) -> Option<String> {
    Some(format!(
        "Your answer was not shown. No fact of this task supports {}. Check each digit and unit \
         against the tool results. Read a missing value with a tool, use `calculate` for \
         arithmetic, and leave out whatever you only remember. Then give the whole answer again, \
         with no mention of this message. You have one chance.",
        unsupported(claims)?
    ))
}

/// The unsupported values, for a sentence.
fn unsupported(claims: &[Claim]) -> Option<String> {
    let mut values = claims.iter().filter(|claim| claim.source.is_none());
    let named: Vec<_> = values.by_ref().take(MOST_NAMED).map(|claim| quoted(&claim.text)).collect();
    match values.count() {
        _ if named.is_empty() => None,
        0 => Some(named.join(", ")),
        others => Some(format!("{} and {}", named.join(", "), count(others, "other value"))),
    }
}
