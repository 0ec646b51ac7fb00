//! MCP clients: the official TypeScript one, and bare lines for what it would never send.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdin, ChildStdout, Command, Stdio},
};

use serde_json::{Map, Value, json};

use crate::root;

/// A process that reads and writes one JSON value to a line. It is killed on drop.
pub struct JsonLines {
    /// The process.
    pub child: Child,
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
}

impl JsonLines {
    /// Starts `command`.
    pub fn spawn(command: &mut Command) -> Self {
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::inherit());
        let mut child = command.spawn().unwrap();
        Self {
            input: child.stdin.take(),
            output: BufReader::new(child.stdout.take().unwrap()),
            child,
        }
    }

    /// Starts an MCP server, and goes through the handshake.
    pub fn mcp(command: &mut Command) -> Self {
        let mut server = Self::spawn(command);
        let client = json!({"name": "bare", "version": "1"});
        server.request(
            "initialize",
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
        );
        server.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        server
    }

    /// Writes one line.
    pub fn send(&mut self, line: impl std::fmt::Display) {
        self.input.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// Reads one line, which must be JSON.
    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|error| panic!("{error} in {line:?}"))
    }

    /// Makes a JSON-RPC request, and returns its reply.
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        std::iter::repeat_with(|| self.receive())
            .find(|message| message["method"].is_null())
            .unwrap()
    }

    /// Closes its input, and waits for it to end.
    pub fn hang_up(&mut self) -> Option<i32> {
        self.input = None;
        self.child.wait().unwrap().code()
    }
}

impl Drop for JsonLines {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The official TypeScript SDK's client, which checks every reply against the protocol's schemas.
pub struct McpClient(JsonLines);

impl McpClient {
    /// A client of the server that `command` starts.
    pub fn stdio(command: &Command) -> Self {
        let text = |it: &std::ffi::OsStr| it.to_str().unwrap().to_owned();
        let env =
            command.get_envs().filter_map(|(name, value)| Some((text(name), text(value?).into())));
        Self::connect(&json!({
            "command": text(command.get_program()),
            "args": command.get_args().map(text).collect::<Vec<_>>(),
            "env": env.collect::<Map<_, _>>(),
            "cwd": command.get_current_dir(),
        }))
    }

    /// A client of the server at `url`.
    pub fn http(url: &str, token: &str) -> Self {
        Self::connect(&json!({"url": url, "token": token}))
    }

    fn connect(server: &Value) -> Self {
        Self(JsonLines::spawn(
            Command::new("node").arg(root().join("tooling/mcp-client.mjs")).arg(server.to_string()),
        ))
    }

    /// Gives the client an order, as tooling/mcp-client.mjs describes.
    pub fn order(&mut self, order: &Value) -> Value {
        self.begin(order);
        self.0.receive()
    }

    /// Gives an order, and does not wait for its outcome.
    pub fn begin(&mut self, order: &Value) {
        self.0.send(order);
    }

    /// The result of one of the client's methods, such as `listTools`.
    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.order(&json!({"method": method, "params": params}));
        assert!(reply["error"].is_null(), "{reply}");
        reply["result"].take()
    }

    /// The result of a tool call.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.ask("callTool", json!({"name": tool, "arguments": arguments}))
    }
}
