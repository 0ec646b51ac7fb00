//! `policy.toml` as it is written.

use std::{collections::BTreeMap, fmt};

use avalanche_ai_approval::ApproverKey;
use avalanche_ai_types::{Period, Problem, Verdict};
use serde::{Deserialize, Deserializer, de};
use toml::Spanned;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    pub approval_expiry: Option<Spanned<Period>>,
    #[serde(default)]
    pub addresses: BTreeMap<String, Spanned<List>>,
    #[serde(default)]
    pub approvers: BTreeMap<String, ApproverKey>,
    #[serde(default)]
    pub rule: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rule {
    pub id: Spanned<String>,
    pub why: Spanned<String>,
    pub verdict: Verdict,
    pub when: When,
    pub approvers: Option<Spanned<List>>,
    pub quorum: Option<Spanned<usize>>,
    #[serde(default)]
    pub matches: Vec<Spanned<Example>>,
    #[serde(default)]
    pub misses: Vec<Spanned<Example>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct When {
    pub capability: Option<Spanned<Condition>>,
    pub tool: Option<Spanned<Condition>>,
    pub domain: Option<Spanned<Condition>>,
    pub actor: Option<Spanned<Condition>>,
    pub network: Option<Spanned<Condition>>,
    pub environment: Option<Spanned<Condition>>,
    #[serde(alias = "recipient")]
    pub to: Option<Spanned<Condition>>,
    pub contract: Option<Spanned<Condition>>,
    pub asset: Option<Spanned<Condition>>,
    pub above: Option<Spanned<List>>,
    pub per: Option<Spanned<Period>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Example {
    #[serde(default)]
    pub capability: List,
    pub tool: Option<String>,
    pub domain: Option<String>,
    pub actor: Option<String>,
    #[serde(default)]
    pub network: Option<Word>,
    pub environment: Option<avalanche_ai_types::Environment>,
    #[serde(alias = "recipient")]
    pub to: Option<String>,
    pub contract: Option<String>,
    pub amount: Option<String>,
    pub spent: Option<String>,
}

/// A string, or an integer such as a chain id.
#[derive(Deserialize)]
pub(super) struct Word(#[serde(with = "avalanche_ai_types::wire::text")] pub String);

/// One value, or an array of them.
#[derive(Default)]
pub(super) struct List(pub Vec<String>);

/// A [`List`], or `{ not = list }`.
pub(super) struct Condition {
    pub values: Vec<String>,
    pub negated: bool,
}

impl<'de> Deserialize<'de> for List {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Condition::deserialize(from)? {
            Condition { values, negated: false } => Ok(Self(values)),
            Condition { negated: true, .. } => Err(de::Error::custom("`not` has no meaning here")),
        }
    }
}

impl<'de> Deserialize<'de> for Condition {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(ConditionVisitor)
    }
}

struct ConditionVisitor;

impl<'de> de::Visitor<'de> for ConditionVisitor {
    type Value = Condition;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string, an array of strings, or { not = [..] }")
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Condition, E> {
        Ok(Condition { values: vec![value.trim().to_owned()], negated: false })
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Condition, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Condition, A::Error> {
        let words = Vec::<Word>::deserialize(de::value::SeqAccessDeserializer::new(items))?;
        let values = words.iter().map(|word| word.0.trim().to_owned()).collect();
        Ok(Condition { values, negated: false })
    }

    fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<Condition, A::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Not {
            not: List,
        }
        let Not { not } = Not::deserialize(de::value::MapAccessDeserializer::new(table))?;
        Ok(Condition { values: not.0, negated: true })
    }
}

/// The problem of a file that does not say a policy.
pub(super) fn bad(message: impl Into<String>, hint: impl Into<String>) -> Problem {
    Problem::input("bad-policy", message, hint)
}
