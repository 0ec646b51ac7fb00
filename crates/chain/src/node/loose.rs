//! Readers for avalanchego's JSON, where most numbers are strings and an empty list may be null.

use std::{fmt::Display, str::FromStr};

use avalanche_ai_types::Timestamp;
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::Value;

/// A string or a number.
pub(super) fn scalar<'de, D, T>(from: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: Display>,
{
    optional(from)?.ok_or_else(|| D::Error::custom("it is missing"))
}

/// A string, a number or null.
pub(super) fn optional<'de, D, T>(from: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err: Display>,
{
    let text = match Value::deserialize(from)? {
        Value::Null => return Ok(None),
        Value::String(text) => text,
        other => other.to_string(),
    };
    text.parse().map(Some).map_err(D::Error::custom)
}

/// Seconds since 1970.
pub(super) fn time<'de, D: Deserializer<'de>>(from: D) -> Result<Timestamp, D::Error> {
    scalar(from).map(Timestamp::from_seconds)
}

/// Seconds since 1970, or null.
pub(super) fn optional_time<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<Timestamp>, D::Error> {
    Ok(optional(from)?.map(Timestamp::from_seconds))
}

/// A value for which null means the default.
pub(super) fn nullable<'de, D, T>(from: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Option::deserialize(from).map(Option::unwrap_or_default)
}
