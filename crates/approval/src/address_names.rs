//! The names that are shown beside addresses.

use std::collections::BTreeMap;

use avalanche_ai_types::{Address, Result, UNLISTED_TOKEN, text::one_line};
use serde::{Deserialize, Serialize};

/// The length of `0x` and 40 digits.
const ADDRESS_CHARS: usize = 42;

/// What the operator or the registry calls some addresses. No name here comes from a chain.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AddressNames(BTreeMap<Address, String>);

impl AddressNames {
    /// Whether it has no name.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `acme (0x…)`, or the address alone.
    pub fn show(&self, address: Address) -> String {
        match self.0.get(&address) {
            Some(name) => format!("{} ({address})", one_line(name)),
            None => address.to_string(),
        }
    }

    /// `text` with a name beside each address that has one. Doing it twice changes nothing more.
    ///
    /// What stands in quotes or backticks is data or a command, and stays as it is. An unlisted
    /// token gets no name either, so that nothing makes it look listed.
    pub fn annotate(&self, text: &str) -> String {
        let (mut annotated, mut done) = (String::new(), 0);
        for (start, address) in unquoted_addresses(text) {
            let Some(name) = self.0.get(&address) else { continue };
            let before = text.get(done..start).unwrap_or_default();
            if !before.ends_with(&format!("{} (", one_line(name)))
                && !before.trim_end().ends_with(UNLISTED_TOKEN)
            {
                annotated.extend([before, &self.show(address)]);
                done = start + ADDRESS_CHARS;
            }
        }
        annotated + text.get(done..).unwrap_or_default()
    }

    /// Only the names of the addresses in `text`.
    #[must_use]
    pub fn mentioned_in(&self, text: &str) -> Self {
        let addresses = text.lines().flat_map(unquoted_addresses);
        addresses.filter_map(|(_, it)| Some((it, self.0.get(&it)?.clone()))).collect()
    }

    /// Adds the names of addresses that have none yet.
    #[must_use]
    pub fn or(mut self, names: impl IntoIterator<Item = (Address, String)>) -> Self {
        for (address, name) in names {
            self.0.entry(address).or_insert(name);
        }
        self
    }
}

/// Of two names for one address, the earlier wins.
impl FromIterator<(Address, String)> for AddressNames {
    fn from_iter<I: IntoIterator<Item = (Address, String)>>(names: I) -> Self {
        Self::default().or(names)
    }
}

/// Each address that is a word of its own outside quotes and backticks, and where it starts.
fn unquoted_addresses(text: &str) -> Vec<(usize, Address)> {
    let (mut found, mut quote, mut previous) = (Vec::new(), None, ' ');
    let mut chars = text.char_indices();
    while let Some((start, c)) = chars.next() {
        match (quote, c) {
            (Some('"'), '\\') => drop(chars.next()),
            (Some(open), _) if open == c => quote = None,
            (None, '"' | '`') => quote = Some(c),
            (None, '0') if previous.is_whitespace() || previous == '(' => {
                let rest = text.get(start..).unwrap_or_default();
                let word = rest.split(|c: char| !c.is_alphanumeric()).next();
                let address = word.filter(|it| it.len() == ADDRESS_CHARS).map(str::parse);
                found.extend(address.and_then(Result::ok).map(|address| (start, address)));
            }
            _ => {}
        }
        previous = c;
    }
    found
}
