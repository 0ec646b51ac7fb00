//! The values of a request, by the role that each has in it.

use std::ops::Range;

use serde_json::{Map, Value};

/// The arguments of one call.
pub type Arguments = Map<String, Value>;

/// What the words of a request have given each role, in the order in which they were said.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Roles(pub(super) Vec<Filled>);

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Filled {
    pub(super) role: &'static str,
    pub(super) text: String,
    pub(super) tokens: Range<usize>,
    pub(super) is_unknown: bool,
}

impl Roles {
    /// Each role and value, in the order in which they were said.
    pub fn in_order(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.0.iter().map(|it| (it.role, it.text.as_str()))
    }

    /// The values of a role, each once.
    pub fn all(&self, role: &str) -> Vec<&str> {
        let mut seen = std::collections::HashSet::new();
        self.in_order().filter(|it| it.0 == role && seen.insert(it.1)).map(|it| it.1).collect()
    }

    /// The first value of a role.
    pub fn one(&self, role: &str) -> Option<&str> {
        self.in_order().find(|it| it.0 == role).map(|it| it.1)
    }

    /// Whether a role has a value.
    pub fn has(&self, role: &str) -> bool {
        self.one(role).is_some()
    }

    /// Takes a role away, and gives its first value.
    pub fn take(&mut self, role: &str) -> Option<String> {
        let value = self.one(role).map(str::to_owned);
        self.0.retain(|it| it.role != role);
        value
    }

    /// Gives a role this value alone.
    pub fn set(&mut self, role: &'static str, value: impl Into<String>) {
        self.take(role);
        self.0.push(Filled { role, text: value.into(), tokens: 0..0, is_unknown: false });
    }

    /// Gives a role this value, unless it has one.
    pub fn default_to(&mut self, role: &'static str, value: &str) {
        if !self.has(role) {
            self.set(role, value);
        }
    }

    /// The names that no contact has.
    pub fn unknown_names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|it| it.is_unknown).map(|it| it.text.as_str())
    }

    /// One call, in which each of `lists` is a list and any other role has its first value. A role
    /// whose name starts with `_` only shapes the request, and is no argument.
    pub fn arguments(&self, lists: &[&str]) -> Arguments {
        let mut arguments = Arguments::new();
        for (role, text) in self.in_order().filter(|it| !it.0.starts_with('_')) {
            arguments.entry(role).or_insert_with(|| match text {
                _ if lists.contains(&role) => self.all(role).into(),
                "true" => true.into(),
                text => text.into(),
            });
        }
        arguments
    }

    /// One call for each combination of the roles' values, as in "the AVAX and USDC of alice and bob".
    pub fn each(&self) -> Vec<Arguments> {
        let first = self.arguments(&[]);
        first.keys().fold(vec![first.clone()], |calls, role| match &self.all(role)[..] {
            [_] => calls,
            values => {
                let with = |call: &Arguments, value: &str| {
                    let mut call = call.clone();
                    call.insert(role.clone(), value.into());
                    call
                };
                let all = calls.iter().flat_map(|call| values.iter().map(move |it| with(call, it)));
                all.take(super::MOST_CALLS + 1).collect()
            }
        })
    }
}
