//! Argument schemas in the plain form that every model provider and MCP client accepts.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use crate::spec::Reach;

/// The schema of `A`, with `network` added for a chain tool.
pub(crate) fn of<A: JsonSchema>(reach: Reach) -> Value {
    let settings = SchemaSettings::draft07().with(|it| it.inline_subschemas = true);
    let mut derived = settings.into_generator().into_root_schema_for::<A>().to_value();
    simplify(&mut derived);
    let mut properties = properties(&derived).cloned().unwrap_or_default();
    if reach == Reach::Chain {
        let description = "A network's name or chain id. Default: the task's network.";
        properties.insert("network".into(), json!({"type": "string", "description": description}));
    }
    json!({
        "type": "object",
        "properties": properties,
        "required": derived.get("required").cloned().unwrap_or_else(|| json!([])),
        "additionalProperties": false,
    })
}

/// The schema of `A`, with the optional arguments of `B` too.
pub(crate) fn of_both<A: JsonSchema, B: JsonSchema>(reach: Reach) -> Value {
    let mut schema = of::<A>(Reach::Offline);
    if let Some(Value::Object(own)) = schema.get_mut("properties") {
        own.extend(properties(&of::<B>(reach)).cloned().unwrap_or_default());
    }
    schema
}

pub(crate) fn properties(schema: &Value) -> Option<&Map<String, Value>> {
    schema.get("properties")?.as_object()
}

/// Whether the schema has this argument, and does not require it.
pub(crate) fn is_optional(schema: &Value, name: &str) -> bool {
    let mut required = schema.get("required").and_then(Value::as_array).into_iter().flatten();
    properties(schema).is_some_and(|all| all.contains_key(name)) && required.all(|it| it != name)
}

pub(crate) fn usage(tool: &str, schema: &Value) -> String {
    let names = properties(schema).into_iter().flat_map(Map::keys);
    names.fold(tool.to_owned(), |usage, name| {
        if is_optional(schema, name) {
            format!("{usage} [{name}=…]")
        } else {
            format!("{usage} {name}=…")
        }
    })
}

/// Drops what strict clients stumble on: null as a type, formats, and unions of constants.
fn simplify(schema: &mut Value) {
    if schema.as_bool() == Some(true) {
        *schema = json!({});
    }
    let Some(object) = schema.as_object_mut() else { return };
    if let Some(Value::Array(mut choices)) = object.shift_remove("anyOf") {
        choices.retain(|choice| choice.get("type").is_none_or(|kind| kind != "null"));
        match <[Value; 1]>::try_from(choices) {
            Ok([Value::Object(only)]) => only.into_iter().for_each(|(key, value)| {
                object.entry(key).or_insert(value);
            }),
            Ok(_) => {}
            Err(choices) => drop(object.insert("anyOf".into(), choices.into())),
        }
    }
    if let Some(names) = object.get("oneOf").and_then(constants) {
        object.shift_remove("oneOf");
        object.extend([("type".into(), "string".into()), ("enum".into(), names.into())]);
    }
    if let Some(Value::Array(kinds)) = object.get("type") {
        let kind = kinds.iter().find(|&kind| kind != "null").cloned();
        object.insert("type".into(), kind.unwrap_or_default());
    }
    if let Some(Value::Array(names)) = object.get_mut("enum") {
        names.retain(|name| !name.is_null());
    }
    if let Some(Value::String(description)) = object.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    object.retain(|key, value| key != "format" && !(key == "default" && value.is_null()));
    if let Some(Value::Object(properties)) = object.get_mut("properties") {
        properties.values_mut().for_each(simplify);
    }
    object.get_mut("items").into_iter().for_each(simplify);
}

/// The names in a union of constants, which is how an enum with documented variants is derived.
fn constants(choices: &Value) -> Option<Vec<Value>> {
    choices.as_array()?.iter().map(|choice| choice.get("const").cloned()).collect()
}
