//! On whose behalf, and within which bounds, calls are made.

use std::{path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};

use crate::{Directory, Files, Journal, Mask, Observer};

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

/// What a task knows of the operator and the working directory.
#[derive(Debug)]
pub struct Workspace {
    /// Names for addresses.
    pub directory: Directory,
    /// The project folder.
    pub files: Files,
    /// Where a Foundry or Hardhat project in that folder keeps its build artifacts.
    pub artifacts: Option<PathBuf>,
    /// The Solidity compiler that the settings name.
    pub solc: Option<PathBuf>,
}

/// The setting of a task's calls.
#[derive(Clone)]
pub struct Scope {
    /// Where the calls are recorded.
    pub journal: Journal,
    /// The name that policy rules and the ledger know the caller by.
    pub actor: String,
    /// Whose words the task started from.
    pub caller: Caller,
    /// The network of a call that names none.
    pub network: String,
    /// The domain's bounds. A direct call has none unless its caller sets one.
    pub mask: Option<Mask>,
    /// Whether every tool that can change something is refused.
    pub read_only: bool,
    /// Whether every write is only shown, whatever its arguments say.
    pub dry_run: bool,
    /// Whether the task goes on without its caller, who may be about to ask for the same again.
    /// No standing approval is then used, and a run stays unfinished although it is paid.
    pub in_background: bool,
    /// Names and files.
    pub workspace: Arc<Workspace>,
    /// Who is told of progress.
    pub observer: Observer,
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
