//! Whose words a task started from.

use serde::{Deserialize, Serialize};

/// Who is asking.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Caller {
    /// The operator, whose words can name a beneficiary or a file.
    Operator {
        /// The objective or the call, and in a conversation their earlier turns.
        words: String,
    },
    /// Another agent, over MCP. Its words are never the operator's.
    Client {
        /// The objective or the call.
        words: String,
    },
}

impl Caller {
    /// Whether the operator wrote `text` as a whole word, such as a file's path.
    pub fn operator_said(&self, text: &str) -> bool {
        let Self::Operator { words } = self else { return false };
        let joins = |c: char| c.is_alphanumeric() || matches!(c, '/' | '\\' | '_' | '-');
        words.match_indices(text).any(|(at, _)| {
            let (before, after) = (words.get(..at), words.get(at + text.len()..));
            !before.is_some_and(|it| it.ends_with(|c| joins(c) || c == '.'))
                && !after.is_some_and(|it| it.trim_start_matches('.').starts_with(joins))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_operator_said_only_their_own_whole_words() {
        let said = |words: &str| Caller::Operator { words: words.into() }.operator_said("a.csv");
        for words in ["a.csv", "Pay a.csv.", "file=a.csv, now", "Not data.csv: \"a.csv\""] {
            assert!(said(words), "{words}");
        }
        for words in ["data.csv", "x/a.csv", "x.a.csv", "my-a.csv", "a.csv2", "Pay a.csv.bak"] {
            assert!(!said(words), "{words}");
        }
        assert!(!Caller::Client { words: "a.csv".into() }.operator_said("a.csv"));
    }
}
