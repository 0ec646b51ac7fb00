//! A caller's own words about a payment.

use std::{fmt, str::FromStr};

use avalanche_ai_types::{Problem, Result, serde_as_text, text::one_line};

const MAX_CHARS: usize = 200;

/// It is kept with the call's arguments, and is in no transaction.
pub(super) struct Memo(String);

impl Memo {
    /// The line for the approval screen. It is quoted, since a model may have written it.
    pub(super) fn note(&self) -> String {
        format!("Memo: {:?}. It stays in the task's records, and does not go on chain.", self.0)
    }
}

impl FromStr for Memo {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        if text.chars().count() > MAX_CHARS {
            let message = format!("a memo has at most {MAX_CHARS} characters");
            return Err(Problem::input("too-large", message, "Shorten it."));
        }
        Ok(Self(one_line(text)))
    }
}

impl fmt::Display for Memo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

serde_as_text!(Memo);
