//! Whether an objective is an order to write, which a model's words alone cannot carry out.

use avalanche_ai_tools::MAY_ONLY_READ;
use avalanche_ai_types::{Problem, Timestamp};
use avalanche_ai_words::{Words, grammar::Reading};

use super::Job;

/// With one of these, it may be right for a model to do nothing.
const CONDITIONS: &[&str] = &[
    "if",
    "unless",
    "when",
    "whenever",
    "until",
    "once",
    "provided",
    "as soon as",
    "as long as",
    "dry run",
];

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
        let lexicon = self.runtime.lexicon(&self.scope.workspace.directory);
        let [words, answer] =
            [&*self.intent.objective, answer].map(|it| Words::parse(it, &lexicon));
        let requests = self
            .runtime
            .grammar()
            .map(|it| it.read(words.text(), &lexicon, Timestamp::now(), &|_| 0));
        let is_whole_order = |it: &Reading| {
            self.is_chain_write(it.entry.name)
                && it.calls.as_ref().is_ok_and(|calls| {
                    calls.iter().all(|call| {
                        !call.contains_key(MAY_ONLY_READ) && !call.contains_key("dry_run")
                    })
                })
                && it.unexplained.is_empty()
        };
        let is_question = words.text().contains('?');
        let has_amount = !words.amounts().is_empty();
        let is_outright = requests.iter().flatten().flat_map(|it| &it.reading).any(is_whole_order)
            || (words.orders_a_write() && has_amount && !is_question);
        if is_outright && !words.has_any(CONDITIONS) {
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
