//! Words that limit an order to pay. The planner would drop them, and pay at once.

use avalanche_ai_words::{Words, among};

pub(super) const CONDITION: &str = "a condition";

/// After one of these, "if" and "when" ask for news: "tell me if it worked".
const ASKING: &str = "me us know see check";
const INTERVALS: &str = "hour day week month quarter year";
const LATER: &[&str] = &[
    "tomorrow",
    "tonight",
    "later",
    "next week",
    "next month",
    "in <period>",
    "after <period>",
    "on <time>",
    "at <time>",
    "after <time>",
    "next <time>",
];
const REPEATED: &[&str] =
    &["twice", "<number> times", "recurring", "every <period>", "each <period>", "every <time>"];

/// What kind of limit the objective sets, if any.
pub(super) fn of(words: &Words) -> Option<&'static str> {
    let text = words.text().to_lowercase();
    // Split at spaces alone, so that the words of a file's name stay out of it.
    let plain: Vec<_> =
        text.split_whitespace().map(|it| it.trim_matches(|c: char| !c.is_alphanumeric())).collect();
    let mut pairs = [""].iter().chain(&plain).zip(&plain);
    let is_condition = |(before, word): (&&str, &&str)| {
        (among(word, "if unless when whenever until") && !among(before, ASKING))
            || (*word == "once" && *before != "at")
    };
    if pairs.clone().any(is_condition)
        || words.has_any(&["as soon as", "as long as", "provided that"])
    {
        Some(CONDITION)
    } else if words.has_any(REPEATED)
        || pairs.any(|(before, word)| among(before, "every each") && among(word, INTERVALS))
        || plain.last().is_some_and(|it| among(it, "hourly daily weekly monthly quarterly yearly"))
    {
        Some("a repetition")
    } else if words.has_any(LATER) {
        Some("a later time")
    } else {
        plain.iter().any(|it| among(it, "p-chain x-chain")).then_some("the P- or X-Chain")
    }
}
