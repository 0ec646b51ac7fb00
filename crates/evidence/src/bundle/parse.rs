//! Reading a stranger's bundle.
//!
//! Layout, key order and string escapes are free, as in any JSON. Whatever two parsers could read
//! differently, and whatever no hash covers, is refused.

use alloy_primitives::hex;
use avalanche_ai_types::{
    Digest, Problem, Result,
    text::{one_line, quoted, shorten},
};
use serde::{Deserialize, Deserializer, de::Error as _};

use super::{Bundle, Content, FORMAT, Item, MAX_BUNDLE_BYTES, too_large};
use crate::{
    Entry, Header, MAX_BODY_DEPTH, Salt,
    json::{Canonical, Object, nests_deeper},
};

/// A body is inside an entry, inside `entries`, inside the bundle.
const MAX_DEPTH: usize = MAX_BODY_DEPTH + 3;

impl Bundle {
    /// Reads a bundle's file. An error says where the fault is.
    pub fn parse(file: &[u8]) -> Result<Self> {
        if file.len() > MAX_BUNDLE_BYTES {
            return Err(too_large("`avalanche-ai receipts export` writes none that large."));
        }
        if nests_deeper(file, MAX_DEPTH) {
            let message = format!("the bundle nests more than {MAX_DEPTH} deep");
            let hint = "`avalanche-ai receipts export` writes none that deep.";
            return Err(Problem::input("bundle-too-deep", message, hint));
        }
        let text = str::from_utf8(file).map_err(|error| {
            malformed(format!("byte {} is not UTF-8 text", error.valid_up_to()))
        })?;

        let mut json = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
        let Object(Whole { checkpoint, entries, .. }) = serde_path_to_error::deserialize(&mut json)
            .map_err(|error| {
                // Both parts repeat the file's own words.
                let clip = |text: String| one_line(&shorten(&text, 240));
                let (path, fault) =
                    (clip(error.path().to_string()), clip(error.inner().to_string()));
                malformed(if path == "." { fault } else { format!("{path}: {fault}") })
            })?;
        json.end().map_err(|error| malformed(error.to_string()))?;
        Ok(Self { checkpoint, items: entries })
    }
}

fn malformed(fault: String) -> Problem {
    let hint = "Use the file exactly as `avalanche-ai receipts export` wrote it.";
    Problem::unverified("bad-bundle", format!("not a valid bundle: {fault}"), hint)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Whole {
    #[serde(rename = "format", deserialize_with = "format")]
    _format: (),
    checkpoint: String,
    entries: Vec<Item>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    #[serde(deserialize_with = "header")]
    header: Header,
    #[serde(default, deserialize_with = "salt")]
    salt: Option<Salt>,
    #[serde(default, deserialize_with = "body")]
    body: Option<String>,
    proof: Vec<Digest>,
}

impl<'de> Deserialize<'de> for Item {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let Object(Fields { header, salt, body, proof }) = Object::deserialize(from)?;
        let content = match (salt, body) {
            (Some(salt), Some(body)) => Content::Shown(Entry::from_parts(header, salt, body)),
            (None, None) => Content::Withheld(header),
            _ => return Err(D::Error::custom("an entry has both `salt` and `body`, or neither")),
        };
        Ok(Self { content, proof })
    }
}

fn format<'de, D: Deserializer<'de>>(from: D) -> Result<(), D::Error> {
    match String::deserialize(from)? {
        format if format == FORMAT => Ok(()),
        other => Err(D::Error::custom(format!("{} is not `{FORMAT}`", quoted(&other)))),
    }
}

/// The header is hashed as we would write it, so it must be what the file says, to the letter.
fn header<'de, D: Deserializer<'de>>(from: D) -> Result<Header, D::Error> {
    let Canonical(given) = Canonical::deserialize(from)?;
    let header: Header = serde_json::from_str(&given).map_err(|error| {
        // Its position would be one in the canonical text, which the reader never sees.
        let error = error.to_string();
        D::Error::custom(error.rsplit_once(" at line ").map_or(&*error, |(fault, _)| fault))
    })?;
    if header.v != Header::VERSION {
        return Err(D::Error::custom(format!("version {} is not known here", header.v)));
    }
    if serde_json::to_string(&header).map_err(D::Error::custom)? != given {
        return Err(D::Error::custom("a field is not in its one valid spelling"));
    }
    Ok(header)
}

fn salt<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Salt>, D::Error> {
    let text = String::deserialize(from)?;
    let salt = hex::decode_to_array(&text).ok().filter(|salt: &Salt| hex::encode(salt) == text);
    salt.map(Some).ok_or_else(|| D::Error::custom("a salt is 32 lower-case hex digits"))
}

fn body<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Canonical::deserialize(from).map(|Canonical(body)| Some(body))
}
