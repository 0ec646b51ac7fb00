//! The OpenAPI 3.1 document.

use std::collections::BTreeMap;

use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use super::{refusal::Refusal, route::Route};

const JSON: &str = "application/json";

/// The document while routes are added.
pub(super) struct Document {
    /// Apart from `written`, since a field that may be left out of a request is always in a reply.
    read: SchemaGenerator,
    written: SchemaGenerator,
    paths: BTreeMap<&'static str, Map<String, Value>>,
}

/// One route's part of the document.
pub(super) struct Operation<'a> {
    document: &'a mut Document,
    parameters: Vec<Value>,
    body: Option<Value>,
    responses: Map<String, Value>,
}

impl Default for Document {
    fn default() -> Self {
        let settings = SchemaSettings::draft2020_12()
            .with(|it| it.definitions_path = "/components/schemas".into());
        Self {
            read: settings.clone().for_deserialize().into_generator(),
            written: settings.for_serialize().into_generator(),
            paths: BTreeMap::new(),
        }
    }
}

impl Document {
    pub(super) fn add(&mut self, route: &Route, describe: fn(&mut Operation<'_>)) {
        let mut operation =
            Operation { document: self, parameters: Vec::new(), body: None, responses: Map::new() };
        describe(&mut operation);
        operation.json::<Refusal>("4XX", "The request was refused.");
        operation.json::<Refusal>("5XX", "The server, or something that it needs, failed.");
        let Operation { parameters, body, responses, .. } = operation;
        let security: Vec<_> = route.role.iter().map(|role| json!({ "token": [role] })).collect();
        let fields = [
            ("operationId", Some(route.name.into())),
            ("summary", Some(route.summary.into())),
            ("security", Some(security.into())),
            ("parameters", (!parameters.is_empty()).then(|| parameters.into())),
            ("requestBody", body),
            ("responses", Some(responses.into())),
        ];
        let fields = fields.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let methods = self.paths.entry(route.path).or_default();
        methods.insert(route.method.as_str().to_lowercase(), fields.collect());
    }

    pub(super) fn finish(mut self) -> Value {
        let mut schemas = BTreeMap::from_iter(self.written.take_definitions(true));
        for (name, schema) in self.read.take_definitions(true) {
            let other = schemas.insert(name.clone(), schema.clone());
            debug_assert!(other.is_none_or(|it| it == schema), "two schemas are named {name}");
        }
        json!({
            "openapi": "3.1.0",
            "info": {
                "title": "Avalanche AI",
                "version": "1",
                "description": "Each operation's security requirement names the role that it needs.",
            },
            "paths": self.paths,
            "components": {
                "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
                "schemas": schemas,
            },
        })
    }
}

impl Operation<'_> {
    /// Each field of `T` is a parameter in `place`: `path`, `query` or `header`.
    pub(super) fn parameters<T: JsonSchema>(&mut self, place: &str) {
        let schema = T::json_schema(&mut self.document.read);
        let required = schema.get("required").and_then(Value::as_array);
        let fields = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
        for (name, field) in fields {
            let mut field = field.as_object().cloned().unwrap_or_default();
            let description = field.shift_remove("description").unwrap_or_else(|| "".into());
            self.parameters.push(json!({
                "name": name,
                "in": place,
                "required": required.is_some_and(|names| names.iter().any(|it| it == name)),
                "description": description,
                "schema": without_null(field),
            }));
        }
    }

    pub(super) fn body<T: JsonSchema>(&mut self) {
        let schema = self.document.read.subschema_for::<T>();
        self.body = Some(json!({ "required": true, "content": { JSON: { "schema": schema } } }));
    }

    pub(super) fn json<T: JsonSchema>(&mut self, status: &str, description: &str) {
        let schema = self.document.written.subschema_for::<T>();
        self.response(status, description, JSON, schema.into());
    }

    /// Server-sent events, each with a `T` as its data.
    pub(super) fn events<T: JsonSchema>(&mut self) {
        let data = self.document.written.subschema_for::<T>();
        let event = json!({
            "type": "object",
            "properties": {
                "id": { "type": "string" },
                "data": { "type": "string", "contentMediaType": JSON, "contentSchema": data },
            },
        });
        self.response(
            "200",
            "Server-sent events. The schema is that of one.",
            "text/event-stream",
            event,
        );
    }

    pub(super) fn response(&mut self, status: &str, description: &str, media: &str, schema: Value) {
        let content = json!({ media: { "schema": schema } });
        self.responses
            .insert(status.into(), json!({ "description": description, "content": content }));
    }
}

/// An optional parameter is left out, never null.
fn without_null(mut schema: Map<String, Value>) -> Value {
    schema.retain(|_, value| !value.is_null());
    if let Some(Value::Array(types)) = schema.get("type") {
        let other = types.iter().find(|it| *it != "null").cloned();
        schema.extend(other.map(|it| ("type".to_owned(), it)));
    }
    let choices = schema.get("anyOf").and_then(Value::as_array);
    choices.and_then(|it| it.first()).cloned().unwrap_or(schema.into())
}
