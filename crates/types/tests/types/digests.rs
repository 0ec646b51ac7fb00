use std::fs;

use avalanche_ai_testkit::shared;
use avalanche_ai_types::{CanonicalError, Digest, canonical_json, make_exact};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{refusal, seeded};

#[test]
fn a_digest_is_the_sha_256_of_its_parts_and_has_one_spelling() {
    let abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(Digest::of(&[b"a", b"", b"bc"]).to_string(), abc);
    assert_eq!(abc.parse(), Ok(Digest::of(&[b"abc"])));
    for other in [abc.to_uppercase(), format!("0x{abc}"), format!("{abc}00")] {
        assert_eq!(refusal::<Digest>(&other).code, "bad-digest");
    }
}

#[test]
fn keys_sort_by_utf_16_and_only_control_characters_are_escaped() {
    let value = json!({ "\u{FB33}": 1, "😂": [-2, null], "a": "é/\n\u{1}" });
    let expected = "{\"a\":\"é/\\n\\u0001\",\"😂\":[-2,null],\"\u{FB33}\":1}";
    assert_eq!(canonical_json(&value).unwrap(), expected);
}

#[test]
fn a_number_that_could_be_rounded_is_refused_until_it_is_made_a_string() {
    let limit = 1i64 << 53;
    assert_eq!(canonical_json(&[limit, -limit]).unwrap(), format!("[{limit},-{limit}]"));
    for number in [json!(limit + 1), json!(-limit - 1), json!(u64::MAX), json!(1.5)] {
        let mut value = json!({ "in": [number] });
        assert!(matches!(canonical_json(&value), Err(CanonicalError::Inexact(_))));
        make_exact(&mut value);
        assert_eq!(canonical_json(&value).unwrap(), format!(r#"{{"in":["{number}"]}}"#));
    }
}

#[test]
#[ignore = "reads ../shared"]
fn the_rfc_8785_vectors_match_or_are_refused_for_their_floats() {
    let vectors = shared("vectors/jcs");
    let read = |side: &str, name: &str| {
        fs::read_to_string(vectors.join(side).join(format!("{name}.json"))).unwrap()
    };
    let canonical = |text: String| canonical_json(&serde_json::from_str::<Value>(&text).unwrap());
    for name in ["arrays", "french", "unicode", "weird"] {
        assert_eq!(canonical(read("input", name)).unwrap(), read("output", name));
    }
    for name in ["structures", "values"] {
        assert!(matches!(canonical(read("input", name)), Err(CanonicalError::Inexact(_))));
    }
    let without_float = read("input", "structures").replace("56.0", "56");
    assert_eq!(canonical(without_float).unwrap(), read("output", "structures"));
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<Option<bool>>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        ".{0,6}".prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((".{0,3}", inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn exact_json_survives_its_canonical_form_in_any_key_order(mut value in any_json()) {
        make_exact(&mut value);
        let canonical = canonical_json(&value).unwrap();
        prop_assert_eq!(&serde_json::from_str::<Value>(&canonical).unwrap(), &value);
        prop_assert_eq!(&serde_json_canonicalizer::to_string(&value).unwrap(), &canonical);
        value.sort_all_objects();
        prop_assert_eq!(canonical_json(&value).unwrap(), canonical);
    }
}
