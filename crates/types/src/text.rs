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

/// A hint for an unknown name: the nearest known one, if any is close, and then up to 100.
pub fn suggest<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let unknown = shorten(unknown, 64).to_lowercase();
    let nearest = known
        .iter()
        .map(|name| (strsim::osa_distance(&unknown, &name.to_lowercase()), name))
        .filter(|(distance, name)| distance * 3 <= name.len())
        .min();
    let all = match known.split_at_checked(100) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ if known.is_empty() => "none".to_owned(),
        _ => known.join(", "),
    };
    match nearest {
        Some((_, name)) => format!("Did you mean `{name}`? Known: {all}."),
        None => format!("Known: {all}."),
    }
}

/// A hint for a TOML error at `offset`, if its line shows a slip that the parser's words hide.
pub fn toml_hint(text: &str, offset: usize) -> Option<&'static str> {
    let start = text.get(..offset)?.rfind('\n').map_or(0, |end| end + 1);
    let line = text.get(start..)?.lines().next()?.trim_start_matches('\u{FEFF}');
    if line.starts_with("```") {
        Some("Remove the ``` lines that were copied with it.")
    } else if line.contains(['‘', '’', '“', '”']) {
        Some("The line has curly quotes. Type straight ones.")
    } else if line.contains(|c: char| !c.is_ascii() && (c.is_whitespace() || is_hidden(c))) {
        Some("The line has a no-break space or an invisible character. Type it again.")
    } else if line.contains('"') && line.contains(":\\") {
        Some("Put a Windows path in single quotes, as in 'C:\\tools'.")
    } else {
        None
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
