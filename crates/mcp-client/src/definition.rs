//! What a server says of one of its tools, all of which a model would read.

use avalanche_ai_types::{Digest, Problem, Result, text::quoted};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const MAX_BYTES: usize = 16 << 10;

/// A tool's name, description and schema.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    /// Its name on its server.
    pub name: String,
    /// Its description.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub schema: Value,
}

impl Definition {
    /// The digest by which it is pinned. The order of keys does not count.
    pub fn digest(&self) -> Digest {
        let mut whole = serde_json::json!([self.name, self.description, self.schema]);
        whole.sort_all_objects();
        Digest::of(&[whole.to_string().as_bytes()])
    }

    /// Refuses a definition that would swell or break every request to a model.
    pub fn check(&self) -> Result<()> {
        let is_union = ["oneOf", "anyOf", "allOf"].iter().any(|key| self.schema.get(key).is_some());
        let cause = if self.description.len() + self.schema.to_string().len() > MAX_BYTES {
            format!("its description and schema are over {MAX_BYTES} bytes")
        } else if is_union || self.schema.get("type").is_none_or(|kind| kind != "object") {
            "its schema is not a plain object, which model providers insist on".to_owned()
        } else {
            return Ok(());
        };
        let message = format!("{} cannot be used: {cause}", quoted(&self.name));
        Err(Problem::input("bad-external-tool", message, "Ask the server's makers to change it."))
    }
}

impl From<rmcp::model::Tool> for Definition {
    fn from(tool: rmcp::model::Tool) -> Self {
        let schema = tool.schema_as_json_value();
        Self {
            name: tool.name.into(),
            description: tool.description.unwrap_or_default().into(),
            schema,
        }
    }
}
