//! Addresses, hashes, ids and versions, whole or shortened.

use avalanche_ai_words::{Kind, alphanumeric, identifier};

/// Fewer characters of an identifier than this would fit too many others.
const FEWEST_SHOWN: usize = 3;

/// An identifier in the form in which it is compared: hex and bech32 in lower case, no prefixes.
#[derive(Clone, Debug)]
pub(super) struct Identifier {
    pub(super) head: String,
    /// What follows the ellipsis of a shortened one.
    tail: Option<String>,
}

impl Identifier {
    /// Reads the identifier that starts `text`, and gives its length. In "ending in 52FC",
    /// `is_ending` holds.
    pub(super) fn read(text: &str, is_ending: bool) -> Option<(Self, usize)> {
        if let Some(version) = version(text) {
            let head = version.trim_start_matches('v').to_owned();
            return Some((Self { head, tail: None }, version.len()));
        }
        let word = alphanumeric(text);
        if is_ending && word.len() > FEWEST_SHOWN && looks_random(word) {
            return Some((Self { head: String::new(), tail: Some(word.to_owned()) }, word.len()));
        }
        let whole = identifier(text, "").map(|(kind, _)| kind);
        let prefix = match whole {
            Some(Kind::NodeId | Kind::AvaxAddress) if text.get(word.len()..)?.starts_with('-') => {
                word.len() + 1
            }
            _ => 0,
        };
        let head = alphanumeric(text.get(prefix..)?);
        let end = prefix + head.len();
        let rest = text.get(end..)?;
        let dots = ["…", "...", ".."].into_iter().find(|dots| rest.starts_with(dots));
        let tail = dots.and_then(|dots| rest.get(dots.len()..)).map(alphanumeric);
        let is_shortened = tail.is_some_and(|tail| {
            let shown = format!("{head}{tail}");
            tail.len() >= FEWEST_SHOWN
                && looks_random(&shown)
                && shown.contains(char::is_alphabetic)
        });
        let head = head.strip_prefix("0x").or_else(|| head.strip_prefix("0X")).unwrap_or(head);
        // `0x…` stands for any address.
        if (whole.is_none() && !is_shortened) || (head.is_empty() && tail.is_none_or(str::is_empty))
        {
            return None;
        }
        let length = end + dots.zip(tail).map_or(0, |(dots, tail)| dots.len() + tail.len());
        let has_case =
            matches!(whole, Some(Kind::NodeId | Kind::Id)) || (whole.is_none() && !is_hex(head));
        let head = if has_case { head.to_owned() } else { head.to_lowercase() };
        Some((Self { head, tail: tail.map(str::to_owned) }, length))
    }

    /// The same characters as the start of an identifier, as in "starting with 0x60aE".
    pub(super) fn opening(mut self) -> Self {
        if self.head.len() > FEWEST_SHOWN {
            self.tail.get_or_insert_default();
        }
        self
    }

    pub(super) fn is_whole(&self) -> bool {
        self.tail.is_none()
    }

    /// Whether it stands for `whole`, which is the `head` of a whole identifier.
    pub(super) fn stands_for(&self, whole: &str) -> bool {
        let Some(rest) = whole.strip_prefix(&self.head) else { return false };
        match &self.tail {
            None => rest.is_empty(),
            Some(tail) if whole.contains(char::is_uppercase) => rest.ends_with(tail),
            Some(tail) => rest.ends_with(&tail.to_lowercase()),
        }
    }
}

/// `1.13.4` or `v0.8.24`, but not `1.250.000`.
fn version(text: &str) -> Option<&str> {
    let digits = text.strip_prefix('v').unwrap_or(text);
    let run = digits.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.trim_end_matches('.');
    let parts: Vec<&str> = run.splitn(5, '.').collect();
    let is_version = parts.len() > 2
        && parts.iter().all(|part| !part.is_empty())
        && parts.iter().skip(1).any(|part| part.len() != 3);
    text.get(..text.len() - digits.len() + run.len()).filter(|_| is_version)
}

fn is_hex(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether it is no word of prose.
fn looks_random(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit()) || is_hex(word)
}
