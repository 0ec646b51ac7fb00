//! Whether an objective is an order to write, which a model's words alone cannot carry out.

use avalanche_ai_types::Problem;
use avalanche_ai_words::Words;

use super::Job;
use crate::agent;

/// How a model says that it has acted.
const DEEDS: &[&str] = &[
    "i sent",
    "i have sent",
    "i paid",
    "i have paid",
    "i transferred",
    "i have transferred",
    "i swapped",
    "i have swapped",
    "i deployed",
    "i have deployed",
    "i approved",
    "i have approved",
    "i revoked",
    "i have revoked",
    "been sent",
    "successfully",
];

/// How surely an objective orders a write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    None,
    /// It may, or the answer reads as if it had.
    Perhaps,
    /// It does, outright. The task is not done unless a write is.
    Plain,
}

impl Job {
    pub(super) fn order(&self, answer: &str) -> Order {
        let read = |text| self.runtime.words(text, &self.scope.workspace.directory);
        let (words, answer) = (read(&self.intent.objective), read(answer));
        let tools = self.runtime.gate().catalog().tools().filter(|tool| tool.is_chain_write());
        let mut fills = tools.map(|tool| (tool.fill)(&words));
        let is_question = words.text().contains('?');
        let has_amount = !words.amounts().is_empty();
        let is_outright = fills.any(|calls| calls.is_ok_and(|calls| !calls.is_empty()))
            || (words.orders_a_write() && has_amount && !is_question);
        if is_outright && !agent::has_condition(&words) {
            Order::Plain
        } else if is_outright
            || words.orders_a_write()
            || (has_amount && !is_question && !words.accounts().is_empty())
            || tells_of_a_deed(&answer)
        {
            Order::Perhaps
        } else {
            Order::None
        }
    }
}

fn tells_of_a_deed(answer: &Words) -> bool {
    let opening = answer.text().split(|c: char| !c.is_alphabetic()).find(|it| !it.is_empty());
    opening.is_some_and(|it| ["sent", "paid"].contains(&&*it.to_lowercase()))
        || answer.has_any(DEEDS)
}

/// The error of an order that the model answered with words alone.
pub(super) fn not_carried_out() -> Problem {
    Problem::failed(
        "not-done",
        "the objective is an order, and the model made no transaction for it",
        "Nothing was sent. Answer what it asks, or make the call yourself: `avalanche-ai tools` lists them.",
    )
}
