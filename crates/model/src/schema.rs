//! Tool schemas in the shape that every provider accepts.
//!
//! One schema that a provider dislikes fails the whole request, and tools from MCP servers bring
//! their own. Loosening is safe, because the gate checks arguments against the real schema.

use serde_json::{Map, Value, json};

const COMBINATORS: [&str; 3] = ["oneOf", "anyOf", "allOf"];

/// An object with `properties` at the root, no alternatives there, and `items` on every array.
pub(crate) fn portable(schema: &Value) -> Value {
    let mut root = schema.as_object().cloned().unwrap_or_default();
    let mut properties = properties_of(schema);
    for keyword in COMBINATORS {
        if let Some(Value::Array(branches)) = root.shift_remove(keyword) {
            for (name, property) in branches.iter().flat_map(properties_of) {
                merge(&mut properties, name, property);
            }
        }
    }
    root.shift_remove("$schema");
    root.insert("type".to_owned(), "object".into());
    root.insert("properties".to_owned(), properties.into());
    let mut root = Value::Object(root);
    give_arrays_items(&mut root);
    root
}

fn properties_of(schema: &Value) -> Map<String, Value> {
    schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default()
}

/// A property that branches define differently, such as a tag, may take any of their forms.
fn merge(properties: &mut Map<String, Value>, name: String, property: Value) {
    let known = properties.entry(name).or_insert_with(|| property.clone());
    if *known == property {
        return;
    }
    match known.get_mut("anyOf").and_then(Value::as_array_mut) {
        Some(forms) => forms.push(property),
        None => *known = json!({ "anyOf": [known, property] }),
    }
}

fn give_arrays_items(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    let is_array = match keywords.get("type") {
        Some(Value::Array(types)) => types.iter().any(|it| it == "array"),
        other => other.is_some_and(|it| it == "array"),
    };
    if is_array {
        keywords.entry("items").or_insert_with(|| json!({}));
    }
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties" | "$defs" | "definitions", Value::Object(schemas)) => {
                schemas.values_mut().for_each(give_arrays_items);
            }
            (keyword, Value::Array(schemas)) if COMBINATORS.contains(&keyword) => {
                schemas.iter_mut().for_each(give_arrays_items);
            }
            ("items" | "additionalProperties", schema) => give_arrays_items(schema),
            _ => {}
        }
    }
}
