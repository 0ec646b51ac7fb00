//! What has happened in a history: as lines for a reader, and as counts.

use std::{collections::BTreeMap, fmt, time::Duration};

/// How often each kind of event has occurred.
pub(crate) type Counts = BTreeMap<String, u64>;

#[derive(Default)]
pub(crate) struct Story {
    lines: Vec<(Duration, String)>,
    pub counts: Counts,
}

impl Story {
    pub(crate) fn tell(&mut self, time: Duration, line: impl ToString) {
        self.lines.push((time, line.to_string()));
    }

    pub(crate) fn count(&mut self, kind: impl ToString) {
        *self.counts.entry(kind.to_string()).or_default() += 1;
    }
}

/// Ids are random, so they are numbered as they first appear. Hashes are cut short.
impl fmt::Display for Story {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut ids = [("task-", Vec::new()), ("approval-", Vec::new())];
        let is_gap = |c: char| !c.is_ascii_alphanumeric() && c != '-';
        let is_hex = |it: &&str| it.len() > 10 && it.chars().all(|c| c.is_ascii_hexdigit());
        for (time, line) in &self.lines {
            let (seconds, millis) = (time.as_secs(), time.subsec_millis());
            write!(
                f,
                "{:4}:{:02}:{:02}.{millis:03}  ",
                seconds / 3600,
                seconds / 60 % 60,
                seconds % 60
            )?;
            for piece in line.split_inclusive(is_gap) {
                let word = piece.trim_end_matches(is_gap);
                let mut short = match word.strip_prefix("0x").filter(is_hex) {
                    Some(_) => word.chars().take(8).collect(),
                    None => word.to_owned(),
                };
                for (prefix, seen) in &mut ids {
                    if let Some(id) = word.strip_prefix(*prefix).filter(is_hex) {
                        if !seen.contains(&id) {
                            seen.push(id);
                        }
                        short = format!(
                            "{prefix}{}",
                            seen.iter().position(|it| *it == id).unwrap() + 1
                        );
                    }
                }
                write!(f, "{short}{}", piece.strip_prefix(word).unwrap())?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
