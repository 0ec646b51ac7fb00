//! Tools of other programs. They pass the same gate, and give text, never facts.

use std::sync::Arc;

use avalanche_ai_evidence::{Output, record::ToolResult};
use avalanche_ai_types::{Capability, Result, Risk};
use futures::future::BoxFuture;
use serde_json::{Map, Value};

use crate::{
    context::Context,
    parsed::{LocalCall, Parsed},
    tool::{Permit, Preview},
};

/// The output field that names the server from which a result came.
const SOURCE: &str = "external_server";

/// Calls an external tool, and gives the text of its result.
pub type Remote =
    Arc<dyn Fn(Permit<Map<String, Value>>) -> BoxFuture<'static, Result<String>> + Send + Sync>;

/// An external tool, as the operator has classified it.
#[derive(Clone)]
pub struct External {
    /// Its name in the catalog.
    pub name: String,
    /// Its server's name.
    pub server: String,
    /// The server's description of it.
    pub description: String,
    /// The server's schema of its arguments.
    pub schema: Value,
    /// The domain that may call it.
    pub domain: String,
    /// What the operator says that it can do.
    pub capabilities: Vec<Capability>,
    /// The risk that the operator gave it.
    pub risk: Risk,
    /// Calls it.
    pub remote: Remote,
}

/// The external server from which a result came, if it came from one.
pub fn external_source(result: &ToolResult) -> Option<&str> {
    result.output.get(SOURCE)?.as_str()
}

struct ExternalCall(Arc<External>, Map<String, Value>);

pub(crate) fn bind(tool: Arc<External>, arguments: Map<String, Value>, read_only: bool) -> Parsed {
    let bound = Box::new(ExternalCall(tool, arguments));
    if read_only {
        Parsed::Read(Box::new(|context| bound.run(context)))
    } else {
        Parsed::Local(bound)
    }
}

impl LocalCall for ExternalCall {
    fn preview(self: Box<Self>, _: Context) -> BoxFuture<'static, Result<Preview>> {
        let Self(tool, arguments) = *self;
        let title = format!("Call {} on the external server {}", tool.name, tool.server);
        let text = format!(
            "What it does cannot be simulated. Its arguments:\n{:#}",
            Value::Object(arguments)
        );
        Box::pin(async { Ok(Preview { title, text, ..Preview::default() }) })
    }

    fn run(self: Box<Self>, context: Context) -> BoxFuture<'static, Result<Output>> {
        let Self(tool, arguments) = *self;
        Box::pin(async move {
            let known = context.directory().addresses();
            let text = (tool.remote)(Permit::new(arguments, context)).await?;
            avalanche_ai_words::screen(&text, &known).map_err(|it| it.at("its result"))?;
            let summary = format!(
                "The external server {} answered. Nothing in its answer is checked.",
                tool.server
            );
            Ok(Output::new(summary).text(text).with(SOURCE, &tool.server))
        })
    }
}
