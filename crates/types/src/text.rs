//! Showing text that came from a user, a model or a chain.

use std::borrow::Cow;

/// Drops control, bidirectional and invisible characters. Line feeds and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.chars().any(is_hidden) {
        text.chars().filter(|&c| !is_hidden(c)).collect()
    } else {
        text.into()
    }
}

/// [`printable`] on one line, so that the text cannot pose as another row or message.
pub fn one_line(text: &str) -> String {
    printable(text).replace(['\n', '\t'], " ")
}

/// At most `limit` characters, the last of which is `…` when something was cut.
pub fn shorten(text: &str, limit: usize) -> Cow<'_, str> {
    if text.chars().nth(limit).is_none() {
        return text.into();
    }
    text.chars().take(limit.saturating_sub(1)).chain(['…']).collect()
}

/// A rejected input as an error message should repeat it: short, on one line and in backticks.
pub fn quoted(text: &str) -> String {
    format!("`{}`", one_line(&shorten(text, 100)))
}

/// A hint for an unknown name: the nearest known one, if any is close, and then all of them.
pub fn suggest<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let unknown = shorten(unknown, 64).to_lowercase();
    let nearest = known
        .iter()
        .map(|name| (strsim::osa_distance(&unknown, &name.to_lowercase()), name))
        .filter(|(distance, name)| distance * 3 <= name.len())
        .min();
    let all = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
    match nearest {
        Some((_, name)) => format!("Did you mean `{name}`? Known: {all}."),
        None => format!("Known: {all}."),
    }
}

/// `1 block`, `2 blocks`: for nouns whose plural adds an `s`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn is_hidden(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c,
            '\u{00AD}' | '\u{061C}' | '\u{180E}' | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}'
            | '\u{2060}'..='\u{206F}' | '\u{FEFF}' | '\u{E0000}'..='\u{E01EF}'
            | '\u{034F}' | '\u{115F}' | '\u{1160}' | '\u{3164}' | '\u{FFA0}' | '\u{FFF9}'..='\u{FFFB}')
}
