//! MCP on standard input and output.
//!
//! The SDK's own transport passes over a line that is not JSON in silence. This one answers it.

use std::{
    io::{self, BufRead, Read, Write},
    thread,
};

use avalanche_ai_types::{Problem, Result};
use rmcp::{
    RoleServer, ServiceExt,
    model::{ClientJsonRpcMessage, ErrorCode, ServerJsonRpcMessage},
    service::ServerInitializeError,
    transport::Transport,
};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::{MAX_MESSAGE_BYTES, Mcp};

const BACKLOG: usize = 64;

impl Mcp {
    /// Serves one client until it closes standard input.
    pub async fn serve_stdio(&self) -> Result<()> {
        let (outgoing, to_write) = mpsc::channel(BACKLOG);
        let (read, incoming) = mpsc::channel(BACKLOG);
        let (written, all_written) = oneshot::channel::<()>();
        let errors = outgoing.downgrade();
        thread::spawn(move || read_lines(&read, &errors));
        thread::spawn(move || {
            write_lines(to_write);
            drop(written);
        });
        let outcome = match self.clone().serve(Lines { incoming, outgoing }).await {
            Ok(service) => service.waiting().await.map(drop).map_err(Problem::internal),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Problem::input(
                "mcp-handshake",
                format!("the client did not start an MCP session: {error}"),
                "`avalanche-ai mcp config CLIENT` prints a client's configuration.",
            )),
        };
        let _ = all_written.await;
        outcome
    }
}

struct Lines {
    incoming: mpsc::Receiver<ClientJsonRpcMessage>,
    outgoing: mpsc::Sender<Vec<u8>>,
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let outgoing = self.outgoing.clone();
        async move {
            outgoing
                .send(serde_json::to_vec(&message)?)
                .await
                .map_err(|_| io::ErrorKind::BrokenPipe.into())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_lines(mut lines: mpsc::Receiver<Vec<u8>>) {
    while let Some(mut line) = lines.blocking_recv() {
        line.push(b'\n');
        if io::stdout().write_all(&line).is_err() {
            return;
        }
    }
}

fn read_lines(messages: &mpsc::Sender<ClientJsonRpcMessage>, errors: &mpsc::WeakSender<Vec<u8>>) {
    let mut stdin = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        let message = match (&mut stdin).take(MAX_MESSAGE_BYTES as u64).read_until(b'\n', &mut line)
        {
            Ok(0) | Err(_) => return,
            Ok(MAX_MESSAGE_BYTES) if !line.ends_with(b"\n") => {
                let _ = stdin.skip_until(b'\n');
                let message = format!("the message is over {MAX_MESSAGE_BYTES} bytes");
                Err(error(&Value::Null, ErrorCode::INVALID_REQUEST, &message))
            }
            Ok(_) if line.trim_ascii().is_empty() => continue,
            Ok(_) => parse(&line),
        };
        let delivered = match message {
            Ok(message) => messages.blocking_send(message).is_ok(),
            Err(reply) => {
                errors.upgrade().is_some_and(|errors| errors.blocking_send(reply).is_ok())
            }
        };
        if !delivered {
            return;
        }
    }
}

/// The message in a line, or the error to answer it with.
fn parse(line: &[u8]) -> std::result::Result<ClientJsonRpcMessage, Vec<u8>> {
    serde_json::from_slice(line).map_err(|_| match serde_json::from_slice::<Value>(line) {
        Ok(json) => {
            let id = json.get("id").unwrap_or(&Value::Null);
            error(id, ErrorCode::INVALID_REQUEST, "the line is not one JSON-RPC 2.0 message of MCP")
        }
        Err(cause) => {
            error(&Value::Null, ErrorCode::PARSE_ERROR, &format!("the line is not JSON: {cause}"))
        }
    })
}

fn error(id: &Value, code: ErrorCode, message: &str) -> Vec<u8> {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
        .to_string()
        .into()
}
