//! Repeating what an endpoint or a contract has said, which may be hostile.

use avalanche_ai_types::{
    Problem,
    text::{one_line, shorten},
};

/// The most characters of an endpoint's own words that an error repeats.
const MAX_QUOTED: usize = 300;

/// An endpoint's words, fit to be repeated.
pub(crate) fn clean(text: &str) -> String {
    one_line(&shorten(text.trim(), MAX_QUOTED))
}

pub(crate) fn reverted(reason: &str) -> Problem {
    Problem::failed(
        "reverted",
        format!("the call reverted: {:?} (untrusted text)", clean(reason)),
        "Check the contract's address, the function and its arguments.",
    )
}
