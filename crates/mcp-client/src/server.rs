//! A connection that is made on first use, and made anew after any failure.

use std::{fmt::Display, process::Stdio, sync::Arc, time::Duration};

use avalanche_ai_types::{
    Digest, Problem, Result,
    text::{one_line, shorten},
};
use rmcp::{
    RoleClient, ServiceError, ServiceExt,
    model::{CallToolRequestParams, CallToolResult, ContentBlock, ResourceContents},
    service::{ClientCacheConfig, RunningService},
    transport::{
        StreamableHttpClientTransport, TokioChildProcess,
        streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use serde_json::{Map, Value};
use tokio::{process::Command, sync::Mutex};

use crate::{Definition, ServerConfig, config::Way};

const MAX_MESSAGE_BYTES: usize = 4 << 20;
const MAX_LIST_PAGES: usize = 10;
/// Of one result. The rest is dropped, and the result says so.
const MAX_RESULT_CHARS: usize = 64 << 10;
const MAX_ERROR_CHARS: usize = 500;

type Session = Arc<RunningService<RoleClient, ()>>;

/// An external server.
pub struct Server {
    name: String,
    config: ServerConfig,
    session: Mutex<Option<Session>>,
}

/// Why a call has no result.
#[derive(Debug)]
pub enum CallError {
    /// The tool is gone, or is no longer what was pinned. It was not called.
    Changed,
    /// The server failed, or the tool did.
    Other(Problem),
}

impl Server {
    /// A server that has not been started or contacted yet.
    pub fn new(name: String, config: ServerConfig) -> Self {
        Self { name, config, session: Mutex::default() }
    }

    /// What it offers now.
    pub async fn tools(&self) -> Result<Vec<Definition>> {
        let list = |session: Session| async move {
            session.list_all_tools_with_max_pages(MAX_LIST_PAGES).await
        };
        Ok(self.ask(list).await?.items.into_iter().map(Definition::from).collect())
    }

    /// The text of a tool's result, if the tool's definition is still the `pinned` one.
    pub async fn call(
        &self,
        tool: &str,
        pinned: Digest,
        arguments: Map<String, Value>,
    ) -> Result<String, CallError> {
        let mut offered = self.tools().await.map_err(CallError::Other)?;
        offered.retain(|it| it.name == tool);
        if offered.is_empty() || offered.iter().any(|it| it.digest() != pinned) {
            return Err(CallError::Changed);
        }
        let call = CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments);
        let result = self.ask(|session| async move { session.call_tool(call).await }).await;
        let result = result.map_err(CallError::Other)?;
        if result.is_error == Some(true) {
            return Err(CallError::Other(self.failure(format_args!("says: {:?}", text(&result)))));
        }
        Ok(text(&result))
    }

    async fn ask<T, F>(&self, request: impl FnOnce(Session) -> F) -> Result<T>
    where
        F: Future<Output = Result<T, ServiceError>>,
    {
        let asking = async {
            request(self.session().await?).await.map_err(|error| match error {
                ServiceError::McpError(error) => {
                    self.failure(format_args!("says: {:?}", error.message))
                }
                // The transport's own words may hold the URL.
                _ => self.failure(format_args!(
                    "broke off, could not be understood, or sent over {} MiB at once",
                    MAX_MESSAGE_BYTES >> 20
                )),
            })
        };
        let limit = self.config.timeout;
        let answer = tokio::time::timeout(Duration::from(limit), asking).await;
        let answer =
            answer.unwrap_or_else(|_| Err(self.failure(format_args!("did not answer in {limit}"))));
        if answer.is_err() {
            // Dropping the session ends its process.
            self.session.lock().await.take();
        }
        answer
    }

    async fn session(&self) -> Result<Session> {
        let mut kept = self.session.lock().await;
        if let Some(session) = kept.as_ref().filter(|session| !session.is_transport_closed()) {
            return Ok(Arc::clone(session));
        }
        let session = self.connect().await?;
        // A cached tool list would hide a change.
        session.set_response_cache_config(ClientCacheConfig::disabled()).await;
        Ok(Arc::clone(kept.insert(Arc::new(session))))
    }

    async fn connect(&self) -> Result<RunningService<RoleClient, ()>> {
        match &self.config.way {
            Way::Child { command, args, env, pass_env } => {
                let mut child = Command::new(command);
                let passed =
                    pass_env.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
                child.args(args).env_clear().envs(passed).envs(env).kill_on_drop(true);
                let child = TokioChildProcess::builder(child).stderr(Stdio::null());
                let (transport, _) = child
                    .max_line_length(MAX_MESSAGE_BYTES)
                    .spawn()
                    .map_err(|error| self.failure(format_args!("could not be started: {error}")))?;
                ().serve(transport)
                    .await
                    .map_err(|_| self.failure("ended or erred before its handshake"))
            }
            Way::Http { url, token_env } => {
                let mut config =
                    StreamableHttpClientTransportConfig::with_uri(url.expose().as_str())
                        .max_sse_event_size(MAX_MESSAGE_BYTES)
                        .max_json_response_size(MAX_MESSAGE_BYTES);
                if let Some(name) = token_env {
                    let token = std::env::var(name);
                    config = config.auth_header(token.map_err(|_| {
                        self.failure(format_args!("needs {name}, which is not set"))
                    })?);
                }
                let transport = StreamableHttpClientTransport::with_client(
                    avalanche_ai_http::client(url)?,
                    config,
                );
                ().serve(transport).await.map_err(|_| {
                    self.failure(format_args!("at {url} is down or refused the handshake"))
                })
            }
        }
    }

    fn failure(&self, what: impl Display) -> Problem {
        let what = one_line(&shorten(&what.to_string(), MAX_ERROR_CHARS));
        let hint = format!(
            "Check the call, and [mcp.servers.{}] in config.toml. A child gets no variable, not even PATH, unless `pass_env` names it.",
            self.name
        );
        Problem::failed(
            "external-server",
            format!("the external server {} {what}", self.name),
            hint,
        )
    }
}

fn text(result: &CallToolResult) -> String {
    let mut parts: Vec<String> = result.content.iter().map(part).collect();
    if parts.is_empty() {
        parts.extend(result.structured_content.as_ref().map(Value::to_string));
    }
    let whole = parts.join("\n");
    match shorten(&whole, MAX_RESULT_CHARS) {
        kept if kept.len() == whole.len() => whole,
        kept => format!("{kept}\n[the rest of its {} bytes was dropped]", whole.len()),
    }
}

fn part(block: &ContentBlock) -> String {
    match block {
        ContentBlock::Text(text) => text.text.clone(),
        ContentBlock::ResourceLink(link) => format!("[a link to {}]", link.uri),
        ContentBlock::Resource(embedded)
            if let ResourceContents::TextResourceContents { text, .. } = &embedded.resource =>
        {
            text.clone()
        }
        _ => "[content that is not text]".to_owned(),
    }
}
