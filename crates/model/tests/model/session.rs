//! A client, its scripted server and a conversation between them.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use avalanche_ai_model::{
    CallResult, Message, Model, ModelConfig, ModelError, Progress, Prompt, Reply, ToolSpec,
    from_config,
};
use avalanche_ai_testkit::model::{ModelServer, Play, Wire, responds};
use avalanche_ai_types::Problem;
use serde_json::{Value, json};

pub(crate) struct Session {
    pub(crate) server: ModelServer,
    pub(crate) model: Arc<dyn Model>,
    pub(crate) system: String,
    pub(crate) tools: Vec<ToolSpec>,
    pub(crate) messages: Vec<Message>,
    /// The pieces of text since the last retry.
    pub(crate) streamed: Mutex<Vec<String>>,
    pub(crate) delays: Mutex<Vec<Duration>>,
}

impl Session {
    pub(crate) fn new(wire: Wire, script: impl IntoIterator<Item = Play>) -> Self {
        Self::with(wire, "", script)
    }

    /// With more keys under `[model]`.
    pub(crate) fn with(wire: Wire, keys: &str, script: impl IntoIterator<Item = Play>) -> Self {
        let server = ModelServer::start(wire, script);
        let schema = json!({ "type": "object", "properties": { "address": { "type": "string" } } });
        Self {
            model: model(&(server.toml() + keys), &server.env()).unwrap().unwrap(),
            server,
            system: "Be exact.".into(),
            tools: vec![ToolSpec {
                name: "balance_get".into(),
                description: "Reads.".into(),
                schema,
            }],
            messages: vec![Message::User("How much?".into())],
            streamed: Mutex::default(),
            delays: Mutex::default(),
        }
    }

    pub(crate) async fn ask(&self) -> Result<Reply, ModelError> {
        let prompt = Prompt { system: &self.system, tools: &self.tools, messages: &self.messages };
        let listen = |progress: Progress<'_>| match progress {
            Progress::Text(text) => self.streamed.lock().unwrap().push(text.into()),
            Progress::Wasted(_) => {}
            Progress::Retrying { delay, .. } => {
                self.streamed.lock().unwrap().clear();
                self.delays.lock().unwrap().push(delay);
            }
        };
        self.model.reply(prompt, &listen).await
    }

    /// Asks, stores the reply as a chat would, and answers it.
    pub(crate) async fn turn(&mut self) -> Reply {
        let reply = self.ask().await.unwrap();
        let stored = serde_json::to_string(&Message::Assistant(reply.message.clone())).unwrap();
        self.messages.push(serde_json::from_str(&stored).unwrap());
        let results = reply.message.calls.iter().map(|call| CallResult {
            id: call.id.clone(),
            content: call.arguments.clone().err().unwrap_or_else(|| "1.5 AVAX".into()),
            is_error: call.arguments.is_err(),
        });
        self.messages.push(match results.len() {
            0 => Message::User("And now?".into()),
            _ => Message::Results(results.collect()),
        });
        reply
    }

    pub(crate) async fn problem(&self) -> Problem {
        self.ask().await.unwrap_err().into()
    }

    pub(crate) fn last_body(&self) -> Value {
        self.server.requests().pop().unwrap().body
    }

    pub(crate) fn streamed_text(&self) -> String {
        self.streamed.lock().unwrap().concat()
    }
}

/// The model of a `[model]` table, or of no table if `toml` is empty.
pub(crate) fn model(toml: &str, env: &[(&str, &str)]) -> Result<Option<Arc<dyn Model>>, Problem> {
    let config: Option<ModelConfig> =
        toml.strip_prefix("[model]").map(|table| toml::from_str(table).unwrap());
    from_config(config.as_ref(), |name| Some(env.iter().find(|it| it.0 == name)?.1.to_owned()))
}

/// A stream of exactly these events.
pub(crate) fn streams(events: impl IntoIterator<Item = Value>) -> Play {
    responds(200, events.into_iter().map(|it| format!("data: {it}\n\n")).collect::<String>())
}

/// Each call's name and arguments.
pub(crate) fn calls_of(reply: &Reply) -> Vec<(&str, Value)> {
    reply.message.calls.iter().map(|it| (&*it.name, it.arguments.clone().unwrap())).collect()
}
