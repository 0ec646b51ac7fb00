//! JSON as evidence needs it: with one meaning, whichever parser reads it.

use std::{fmt, marker::PhantomData};

use avalanche_ai_types::text::quoted;
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, MapAccess, SeqAccess, Visitor, value::MapAccessDeserializer},
};

/// Whether arrays and objects in `json` nest more than `limit` deep. Does not parse or allocate.
pub(crate) fn nests_deeper(json: &[u8], limit: usize) -> bool {
    let (mut depth, mut in_string) = (0_usize, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => drop(bytes.next()),
            b'[' | b'{' if !in_string && depth == limit => return true,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

/// Appends a value made of strings and integers, whose serialization cannot fail.
pub(crate) fn write_plain(out: &mut Vec<u8>, value: &impl Serialize) {
    let _ = serde_json::to_writer(out, value);
}

/// The RFC 8785 form of any JSON value that has no duplicate key and no inexact number.
///
/// It is built while parsing. A `serde_json::Value` would keep the last of two equal keys without
/// a word, and could take forty times the memory of a stranger's file.
pub(crate) struct Canonical(pub(crate) String);

impl<'de> Deserialize<'de> for Canonical {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Canonicalizer).map(Self)
    }
}

struct Canonicalizer;

impl<'de> Visitor<'de> for Canonicalizer {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON with no floats and no integers above 2^53")
    }

    fn visit_unit<E: de::Error>(self) -> Result<String, E> {
        Ok("null".to_owned())
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<String, E> {
        Ok(value.to_string())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<String, E> {
        if number > 1 << 53 {
            return Err(E::invalid_value(de::Unexpected::Unsigned(number), &self));
        }
        Ok(number.to_string())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<String, E> {
        self.visit_u64(number.unsigned_abs()).map(|_| number.to_string())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<String, E> {
        serde_json::to_string(text).map_err(E::custom)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<String, A::Error> {
        let mut out = String::from("[");
        while let Some(Canonical(item)) = items.next_element()? {
            out.extend([if out.len() > 1 { "," } else { "" }, &item]);
        }
        Ok(out + "]")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<String, A::Error> {
        let mut members = std::collections::BTreeMap::<Box<[u16]>, String>::new();
        while let Some(key) = map.next_key::<String>()? {
            let Canonical(value) = map.next_value()?;
            let member = format!("{}:{value}", Self.visit_str::<A::Error>(&key)?);
            if members.insert(key.encode_utf16().collect(), member).is_some() {
                return Err(de::Error::custom(format_args!("duplicate field {}", quoted(&key))));
            }
        }
        Ok(format!("{{{}}}", members.into_values().collect::<Vec<_>>().join(",")))
    }
}

/// A struct that must be written as an object. Derived code also takes an array of its fields.
pub(crate) struct Object<T>(pub(crate) T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Members(PhantomData)).map(Self)
    }
}

struct Members<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for Members<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map))
    }
}

#[cfg(test)]
mod tests {
    use avalanche_ai_types::canonical_json;
    use proptest::{collection, prelude::*, test_runner::RngSeed};
    use serde_json::Value;

    use super::*;

    fn values() -> impl Strategy<Value = Value> {
        let text = || "(?s).{0,4}|[\u{fb33}\u{1f602}\"\\\\\\[{\u{7f}\u{1f}]{0,3}";
        let leaves = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            (-(1_i64 << 53)..=1 << 53).prop_map(Value::from),
            text().prop_map(Value::from),
        ];
        leaves.prop_recursive(4, 32, 5, move |inner| {
            prop_oneof![
                collection::vec(inner.clone(), 0..5).prop_map(Value::from),
                collection::vec((text(), inner), 0..5).prop_map(Value::from_iter),
            ]
        })
    }

    fn depth(value: &Value) -> usize {
        match value {
            Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
            Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn the_reader_canonicalizes_as_the_writer_does(value in values()) {
            let Canonical(read) = serde_json::from_str(&format!("{value:#}")).unwrap();
            prop_assert_eq!(read, canonical_json(&value).unwrap());
        }

        #[test]
        fn depth_ignores_brackets_in_strings(value in values(), limit in 0_usize..4) {
            prop_assert_eq!(nests_deeper(value.to_string().as_bytes(), limit), depth(&value) > limit);
        }
    }

    #[test]
    fn json_with_two_readings_is_refused() {
        let two_keys = r#"[{"a":1,"\u0061":1}]"#;
        for json in [two_keys, "1.0", "1e2", "-0", "9007199254740993", r#""\ud800""#] {
            assert!(serde_json::from_str::<Canonical>(json).is_err(), "{json}");
        }
    }

    #[test]
    fn a_refusal_says_what_is_expected() {
        let float = serde_json::from_str::<Canonical>("1.5").err().unwrap();
        assert!(float.to_string().contains("expected JSON with no floats"), "{float}");
        let array = serde_json::from_str::<Object<Value>>("[]").err().unwrap();
        assert!(array.to_string().contains("expected an object"), "{array}");
    }
}
