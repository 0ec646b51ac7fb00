//! JSON as Go reads it: numbers of any size, field names in any letter case, the last repeat wins.

use std::{collections::HashSet, fmt};

use avalanche_ai_types::{
    Address, U256, parse_address,
    text::{quoted, suggest},
};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::findings::Findings;

/// A value that is not read yet, and where it is.
pub(super) struct Node<'a> {
    pub(super) path: String,
    raw: &'a RawValue,
}

/// An object's members, in order, repeats included.
pub(super) struct Table<'a> {
    pub(super) path: String,
    members: Vec<(String, &'a RawValue)>,
}

impl<'a> Node<'a> {
    /// A whole file, whose paths start with `root`.
    pub(super) fn parse(text: &'a str, root: &str, findings: &mut Findings) -> Option<Self> {
        let fix = "Mend the syntax. JSON has no comments, trailing commas or single quotes.";
        let raw = serde_json::from_str(text)
            .map_err(|error| findings.error(root, format!("is not valid JSON: {error}"), fix));
        Some(Self { path: root.to_owned(), raw: raw.ok()? })
    }

    fn expect<T>(&self, value: Option<T>, what: &str, findings: &mut Findings) -> Option<T> {
        if value.is_none() {
            let problem = format!("cannot be read from {}", quoted(self.raw.get()));
            findings.error(&self.path, problem, format!("Write {what}."));
        }
        value
    }

    /// None for `null`.
    pub(super) fn present(self) -> Option<Self> {
        (self.raw.get() != "null").then_some(self)
    }

    fn text(&self) -> Option<String> {
        serde_json::from_str(self.raw.get()).ok()
    }

    pub(super) fn table(&self, findings: &mut Findings) -> Option<Table<'a>> {
        let members = serde_json::from_str(self.raw.get()).ok();
        let Members(members) = self.expect(members, "an object, in braces", findings)?;
        let table = Table { path: self.path.clone(), members };
        let mut seen = HashSet::new();
        for (key, _) in &table.members {
            if !seen.insert(key.trim_start_matches("0x").to_lowercase()) {
                findings.warn(&table.path_of(key), "is given twice, and one is lost", "Keep one.");
            }
        }
        Some(table)
    }

    pub(super) fn list(&self, findings: &mut Findings) -> Vec<Self> {
        let items = serde_json::from_str::<Vec<&RawValue>>(self.raw.get()).ok();
        let items = self.expect(items, "a list, in square brackets", findings).unwrap_or_default();
        let item = |(index, raw)| Self { path: format!("{}[{index}]", self.path), raw };
        items.into_iter().enumerate().map(item).collect()
    }

    /// A bare number, as everything under `config` must be.
    pub(super) fn integer<T: TryFrom<U256>>(&self, findings: &mut Findings) -> Option<T> {
        let what = format!(
            "a whole number from 0 to 2^{} - 1 in plain digits, without quotes",
            size_of::<T>() * 8
        );
        self.expect(digits(self.raw.get(), 10), &what, findings)
    }

    /// A number in hex or decimal, as the header's fields and balances are.
    pub(super) fn quantity<T: TryFrom<U256>>(&self, findings: &mut Findings) -> Option<T> {
        let text = self.text().unwrap_or_else(|| self.raw.get().to_owned());
        let number = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            Some(hex) => digits(hex, 16),
            None => digits(if text.is_empty() { "0" } else { &text }, 10),
        };
        let what = format!(
            "a whole number of at most {} bits, such as \"0x7A1200\" or \"8000000\"",
            size_of::<T>() * 8
        );
        self.expect(number, &what, findings)
    }

    pub(super) fn flag(&self, findings: &mut Findings) -> Option<bool> {
        self.expect(self.raw.get().parse().ok(), "true or false, without quotes", findings)
    }

    /// Checks for `0x` and hex, of `length` bytes if that is given, and tells whether there are any.
    pub(super) fn bytes(&self, length: Option<usize>, findings: &mut Findings) -> bool {
        let is_hex = |text: &String| match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            Some(hex) => {
                is_hex(hex) && length.map_or(hex.len().is_multiple_of(2), |it| hex.len() == it * 2)
            }
            None => text.is_empty() && length.is_none(),
        };
        let count =
            length.map_or_else(|| "an even number of".to_owned(), |it| (it * 2).to_string());
        let text = self.expect(
            self.text().filter(is_hex),
            &format!("0x and {count} hex digits"),
            findings,
        );
        text.is_some_and(|it| it.len() > "0x".len())
    }

    /// Checks one member of an account's storage.
    pub(super) fn slot(&self, key: &str, findings: &mut Findings) {
        let is_word = |text: &str| {
            let hex = text.strip_prefix("0x").unwrap_or(text);
            is_hex(hex) && hex.len() <= 64 && hex.len().is_multiple_of(2)
        };
        let value = self.text().filter(|value| is_word(key) && is_word(value));
        self.expect(value, "its slot and its value as 0x and 64 hex digits", findings);
    }

    pub(super) fn address(&self, findings: &mut Findings) -> Option<Address> {
        let text = self.text().unwrap_or_else(|| self.raw.get().to_owned());
        address(&text, true, &self.path, findings)
    }
}

impl<'a> Table<'a> {
    pub(super) fn path_of(&self, key: &str) -> String {
        let is_plain =
            (1..=66).contains(&key.len()) && key.bytes().all(|it| it.is_ascii_alphanumeric());
        if is_plain {
            format!("{}.{key}", self.path)
        } else {
            format!("{}[{}]", self.path, quoted(key))
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub(super) fn members(&self) -> impl DoubleEndedIterator<Item = (&str, Node<'a>)> {
        self.members.iter().map(|(key, raw)| (key.as_str(), Node { path: self.path_of(key), raw }))
    }

    /// A field. One that is `null` is absent.
    pub(super) fn get(&self, name: &str) -> Option<Node<'a>> {
        let (key, raw) = self.members.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(name))?;
        Node { path: self.path_of(key), raw }.present()
    }

    pub(super) fn require(
        &self,
        name: &str,
        fix: &str,
        findings: &mut Findings,
    ) -> Option<Node<'a>> {
        let node = self.get(name);
        if node.is_none() {
            findings.error(&self.path_of(name), "is missing", fix);
        }
        node
    }

    /// Warns of each key that is not `known`, since the node skips it in silence.
    pub(super) fn allow_only(&self, known: &[&str], findings: &mut Findings) {
        for (key, _) in &self.members {
            if !known.iter().any(|it| it.eq_ignore_ascii_case(key)) {
                let hint = suggest(key, known.iter().copied());
                let fix =
                    hint.split_once(" Known:").map_or("Remove it, or check its place.", |it| it.0);
                findings.warn(
                    &self.path_of(key),
                    "is not a Subnet-EVM setting, and is ignored",
                    fix,
                );
            }
        }
    }
}

/// An address, which only `alloc` may give without its `0x`.
pub(super) fn address(
    text: &str,
    needs_prefix: bool,
    path: &str,
    findings: &mut Findings,
) -> Option<Address> {
    let prefixed = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    let hex =
        prefixed.or((!needs_prefix).then_some(text)).filter(|it| it.len() == 40 && is_hex(it));
    let Some(hex) = hex else {
        findings.error(
            path,
            format!("{} is not an address", quoted(text)),
            "Write 0x and 40 hex digits.",
        );
        return None;
    };
    if let Err(problem) = parse_address(&format!("0x{hex}")) {
        findings.warn(path, problem.message, problem.hint);
    }
    hex.parse().ok()
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|it| it.is_ascii_hexdigit())
}

fn digits<T: TryFrom<U256>>(text: &str, radix: u32) -> Option<T> {
    let is_plain = !text.is_empty() && text.chars().all(|it| it.is_digit(radix));
    U256::from_str_radix(text, radix.into()).ok().filter(|_| is_plain)?.try_into().ok()
}

struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
