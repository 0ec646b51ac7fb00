//! The words that a typed word may be a form of.

use crate::stem::among;

const SHORT: [(&str, &str); 9] = [
    ("u", "you"),
    ("ur", "your"),
    ("rn", "now"),
    ("atm", "now"),
    ("thru", "through"),
    ("msg", "message"),
    ("addy", "address"),
    ("gimme", "give"),
    ("wats", "whats"),
];
const IRREGULAR: [(&str, &str); 13] = [
    ("held", "hold"),
    ("frozen", "freeze"),
    ("paid", "pay"),
    ("sent", "send"),
    ("sold", "sell"),
    ("bought", "buy"),
    ("given", "give"),
    ("taken", "take"),
    ("took", "take"),
    ("spent", "spend"),
    ("built", "build"),
    ("made", "make"),
    ("withdrawn", "withdraw"),
];

/// A word, and each word that it could be an inflection of.
pub(super) fn with_roots(word: &str) -> Vec<String> {
    let meant =
        |table: &[(&str, &'static str)]| table.iter().find(|it| it.0 == word).map(|it| it.1);
    let word = meant(&SHORT).unwrap_or(word);
    let mut all = vec![word.to_owned()];
    all.extend(meant(&IRREGULAR).map(str::to_owned));
    for (ending, root_ending) in [
        ("s", ""),
        ("es", ""),
        ("ies", "y"),
        ("ed", ""),
        ("ed", "e"),
        ("ied", "y"),
        ("ing", ""),
        ("ing", "e"),
    ] {
        let Some(root) = word.strip_suffix(ending).filter(|root| root.len() >= 2) else { continue };
        all.push(format!("{root}{root_ending}"));
        if let [.., one, other] = root.as_bytes()
            && one == other
            && root_ending.is_empty()
        {
            all.extend(root.get(..root.len() - 1).map(str::to_owned));
        }
    }
    all.retain(|it| it.len() > 2 || it == word || among(it, "tx id l1 vm go do"));
    all
}
