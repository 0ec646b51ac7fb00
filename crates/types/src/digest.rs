//! SHA-256 digests of RFC 8785 canonical JSON.

use std::{fmt, str::FromStr};

use alloy_primitives::hex;
use serde::{Serialize, Serializer};
use serde_json::{Number, Value};
use sha2::{Digest as _, Sha256};

use crate::{Problem, Result, serde_as_text, text::quoted};

/// A SHA-256 digest, written as lower-case hex with no prefix.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    /// The digest of `parts`, joined.
    pub fn of(parts: &[&[u8]]) -> Self {
        Self(parts.iter().fold(Sha256::new(), Sha256::chain_update).finalize().into())
    }

    /// The digest of the [`canonical_json`] of `value`.
    pub fn of_json(value: &impl Serialize) -> Result<Self, CanonicalError> {
        Ok(Self::of(&[canonical_json(value)?.as_bytes()]))
    }
}

impl FromStr for Digest {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let one_spelling = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        hex::decode_to_array(text).ok().filter(|_| one_spelling).map(Self).ok_or_else(|| {
            let message = format!("{} is not a digest", quoted(text));
            Problem::input("bad-digest", message, "Give 64 lower-case hex digits, without 0x.")
        })
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(hex::Buffer::<32>::new().format(&self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

serde_as_text!(Digest);

/// Why a value has no canonical form.
#[derive(Debug, thiserror::Error)]
pub enum CanonicalError {
    /// RFC 8785 treats every number as a double, so this one could be rounded unnoticed.
    #[error("{0} is a float or an integer above 2^53, and must be written as a string")]
    Inexact(Number),
    /// The value does not serialize to JSON.
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

impl From<CanonicalError> for Problem {
    fn from(error: CanonicalError) -> Self {
        Self::internal(error)
    }
}

/// The RFC 8785 form of a value that holds no floats and no integers above 2^53.
pub fn canonical_json(value: &impl Serialize) -> Result<String, CanonicalError> {
    let value = serde_json::to_value(value)?;
    match first_inexact(&value) {
        Some(number) => Err(CanonicalError::Inexact(number.clone())),
        None => Ok(serde_json::to_string(&Sorted(&value))?),
    }
}

/// With floats ruled out, RFC 8785 differs from compact JSON only in the order of members.
struct Sorted<'a>(&'a Value);

impl Serialize for Sorted<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => out.collect_seq(items.iter().map(Sorted)),
            Value::Object(members) => {
                let mut members: Vec<_> = members.iter().collect();
                members.sort_unstable_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()));
                out.collect_map(members.into_iter().map(|(name, value)| (name, Sorted(value))))
            }
            plain => plain.serialize(out),
        }
    }
}

/// Turns each number that [`canonical_json`] would refuse into a string, for JSON from outside.
pub fn make_exact(value: &mut Value) {
    match value {
        Value::Number(number) if !is_exact(number) => *value = number.to_string().into(),
        Value::Array(items) => items.iter_mut().for_each(make_exact),
        Value::Object(members) => members.values_mut().for_each(make_exact),
        _ => {}
    }
}

fn first_inexact(value: &Value) -> Option<&Number> {
    match value {
        Value::Number(number) if !is_exact(number) => Some(number),
        Value::Array(items) => items.iter().find_map(first_inexact),
        Value::Object(members) => members.values().find_map(first_inexact),
        _ => None,
    }
}

fn is_exact(number: &Number) -> bool {
    number.as_i64().is_some_and(|integer| integer.unsigned_abs() <= 1 << 53)
}
