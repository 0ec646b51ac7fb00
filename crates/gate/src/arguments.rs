//! From the JSON that a caller sent to a tool's typed arguments.

use avalanche_ai_chain::abi::split_list;
use avalanche_ai_types::{
    Address, Problem, Result, make_exact,
    text::{quoted, shorten},
};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{info::ToolInfo, schema};

/// Room for a source file or a large contract's init code.
const MAX_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 32;

/// Makes arguments fit for the ledger: bounded, exact and free of secrets.
pub(crate) fn admit(arguments: Value, pays: bool, known: &[Address]) -> Result<Map<String, Value>> {
    // By now 9.999999999999999999 is 10.0, and nothing shows that it was rounded.
    let mut named = arguments.as_object().into_iter().flatten();
    if let Some((name, _)) =
        named.find(|(_, value)| pays && (value.is_f64() || lists_a_float(value)))
    {
        let message =
            format!("{} is a JSON number, or holds one, which may have been rounded", quoted(name));
        return Err(Problem::input("bad-argument", message, "Put it in quotes, as in \"1.5\"."));
    }
    let mut arguments = if arguments.is_null() { Map::new().into() } else { arguments };
    check_numbers_and_depth(&arguments, 0)?;
    make_exact(&mut arguments);
    let text = arguments.to_string();
    if text.len() > MAX_BYTES {
        let message = format!("the arguments are {} bytes, over {MAX_BYTES}", text.len());
        return Err(Problem::input("too-large", message, "Split the job, or pass a file."));
    }
    // Escaped line breaks would glue the words of a seed phrase together.
    avalanche_ai_words::screen(&text.replace("\\n", " ").replace("\\t", " "), known)?;
    match arguments {
        Value::Object(arguments) => Ok(arguments),
        other => Err(Problem::input(
            "bad-argument",
            format!("the arguments are not a JSON object: {}", shorten(&other.to_string(), 300)),
            "Name each one, as in {\"address\": \"0x…\"}.",
        )),
    }
}

/// Whether a list of payments, perhaps still as text, gives an amount as a JSON fraction.
fn lists_a_float(value: &Value) -> bool {
    match value {
        Value::String(text) => {
            serde_json::from_str(text).is_ok_and(|it: Value| !it.is_string() && lists_a_float(&it))
        }
        Value::Array(items) => items.iter().any(lists_a_float),
        _ => value.get("amount").is_some_and(Value::is_f64),
    }
}

fn check_numbers_and_depth(value: &Value, depth: usize) -> Result<()> {
    let inner = |value| check_numbers_and_depth(value, depth + 1);
    match value {
        _ if depth > MAX_DEPTH => {
            let message = format!("the arguments are nested more than {MAX_DEPTH} deep");
            Err(Problem::input("too-deep", message, "Flatten them."))
        }
        Value::Number(number) if number.is_f64() && !survived_parsing(&number.to_string()) => {
            let message = format!("the number {number} may have lost digits on its way as JSON");
            Err(Problem::input("bad-argument", message, "Put it in quotes."))
        }
        Value::Array(items) => items.iter().try_for_each(inner),
        Value::Object(members) => members.values().try_for_each(inner),
        _ => Ok(()),
    }
}

/// A double holds 15 significant digits for certain.
fn survived_parsing(float: &str) -> bool {
    let digits = float.trim_start_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit);
    !float.contains('e') && digits.count() <= 15
}

/// Parses everything but `network`.
pub(crate) fn parse<A: DeserializeOwned>(tool: &ToolInfo, given: &Map<String, Value>) -> Result<A> {
    let refuse = |message: String| {
        let hint = format!("Usage: {}", tool.usage());
        Problem::input("bad-argument", shorten(&message, 600), hint)
    };
    let properties = schema::properties(tool.schema());
    let mut arguments = Map::new();
    for (name, value) in given.iter().filter(|(name, value)| *name != "network" && !value.is_null())
    {
        let Some(property) = properties.and_then(|properties| properties.get(name)) else {
            return Err(refuse(format!("{} has no argument {}", tool.name, quoted(name))));
        };
        arguments.insert(name.clone(), coerce(value.clone(), property));
    }
    serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|error| {
        let at_top = error.path().iter().next().is_none();
        refuse(if at_top { format!("{}: {error}", tool.name) } else { error.to_string() })
    })
}

/// The arguments of an external tool, which its own server checks.
pub(crate) fn coerce_all(tool: &ToolInfo, given: &Map<String, Value>) -> Map<String, Value> {
    let typed = given.iter().map(|(name, value)| {
        let schema = schema::properties(tool.schema()).and_then(|all| all.get(name));
        let value = match (schema, value) {
            // The gate keeps fractions as text, and no built-in tool takes a float.
            (Some(schema), Value::String(text))
                if schema.get("type").is_some_and(|it| it == "number") =>
            {
                text.parse().map_or_else(|_| value.clone(), Value::Number)
            }
            _ => coerce(value.clone(), schema.unwrap_or(&Value::Null)),
        };
        (name.clone(), value)
    });
    typed.collect()
}

/// Gives a value the type that its schema asks for. On the command line everything is text, and
/// models mix up `5` and `"5"`. What does not convert is left for the parser to refuse.
fn coerce(value: Value, schema: &Value) -> Value {
    let items = schema.get("items").unwrap_or(&Value::Null);
    match (schema.get("type").and_then(Value::as_str), value) {
        (Some("string"), value @ (Value::Number(_) | Value::Bool(_))) => value.to_string().into(),
        (Some("string"), Value::String(text)) => {
            let names = schema.get("enum").and_then(Value::as_array).into_iter().flatten();
            let mut names = names.filter_map(Value::as_str);
            names.find(|name| name.eq_ignore_ascii_case(&text)).unwrap_or(&text).into()
        }
        (Some("object"), Value::Object(members)) => {
            let typed = |(name, value)| {
                let member = schema::properties(schema).and_then(|all| all.get(&name));
                (name, coerce(value, member.unwrap_or(&Value::Null)))
            };
            Value::Object(members.into_iter().map(typed).collect())
        }
        (Some("integer" | "boolean" | "object"), Value::String(text)) => {
            json_in(&text).unwrap_or(Value::String(text))
        }
        (Some("array"), Value::Array(list)) => {
            list.into_iter().map(|it| coerce(it, items)).collect()
        }
        (Some("array"), Value::String(text)) => match json_in(&text) {
            Some(list @ Value::Array(_)) => coerce(list, schema),
            _ => {
                let inner = text.trim().strip_prefix('[').and_then(|it| it.strip_suffix(']'));
                let is_one_list = inner.is_some() && split_list(&text).len() == 1;
                let list = split_list(inner.filter(|_| is_one_list).unwrap_or(&text));
                list.into_iter().map(|item| coerce(item, items)).collect()
            }
        },
        (Some("array"), one) => vec![coerce(one, items)].into(),
        (_, value) => value,
    }
}

fn json_in(text: &str) -> Option<Value> {
    let mut value = serde_json::from_str(text).ok()?;
    check_numbers_and_depth(&value, 0).ok()?;
    make_exact(&mut value);
    Some(value)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn refusal(arguments: Value) -> Option<String> {
        admit(arguments, false, &[]).err().map(|problem| problem.code.into_owned())
    }

    #[test]
    fn size_and_depth_are_admitted_up_to_their_limits() {
        let sized = |bytes: usize| json!({"a": "?".repeat(bytes - r#"{"a":""}"#.len())});
        assert_eq!(refusal(sized(MAX_BYTES)), None);
        assert_eq!(refusal(sized(MAX_BYTES + 1)).unwrap(), "too-large");
        let nested = |depth| (0..depth).fold(json!(1), |inner, _| json!({"a": inner}));
        assert_eq!(refusal(nested(MAX_DEPTH)), None);
        for depth in [MAX_DEPTH + 1, MAX_DEPTH + 2] {
            assert_eq!(refusal(nested(depth)).unwrap(), "too-deep");
        }
    }

    #[test]
    fn a_number_is_admitted_as_text_only_if_it_kept_its_digits() {
        let admitted = |number: &str| {
            let arguments = json!({"a": [number.parse::<Value>().unwrap()]});
            admit(arguments, false, &[]).ok().map(|it| it["a"][0].clone())
        };
        for exact in ["1.5", "-0.00123456789012345", "18446744073709551615"] {
            assert_eq!(admitted(exact), Some(exact.into()));
        }
        for doubtful in ["0.1234567890123456", "1e30"] {
            assert_eq!(admitted(doubtful), None, "{doubtful}");
        }
        assert!(admit(json!({"amount": 1.5}), true, &[]).is_err());
        assert!(admit(json!({"amount": 2}), true, &[]).is_ok());
    }

    #[test]
    fn a_value_gets_the_type_that_its_schema_asks_for() {
        let of = |kind: &str| json!({"type": kind});
        let list = |items: Value| json!({"type": "array", "items": items});
        let choice = json!({"type": "string", "enum": ["erc20", "erc721"]});
        for (schema, given, typed) in [
            (of("string"), json!(5), json!("5")),
            (of("integer"), json!("5"), json!(5)),
            (of("integer"), json!("five"), json!("five")),
            (of("boolean"), json!("true"), json!(true)),
            (choice.clone(), json!("ERC721"), json!("erc721")),
            (choice, json!("Other"), json!("Other")),
            (list(of("integer")), json!(["1", 2]), json!([1, 2])),
            (list(of("integer")), json!(1), json!([1])),
            (list(of("string")), json!("a, b"), json!(["a", "b"])),
            (list(of("string")), json!("[a, b]"), json!(["a", "b"])),
            (list(of("string")), json!("[a], [b]"), json!(["[a]", "[b]"])),
            (list(json!({})), json!(r#"[1, "a\",b"]"#), json!([1, "a\",b"])),
        ] {
            assert_eq!(coerce(given.clone(), &schema), typed, "{given} as {schema}");
        }
    }
}
