//! One run of the real binary under caps on memory and time.

use std::{
    any::Any,
    fmt,
    fs::{self, File},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use avalanche_ai_testkit::{Served, World};
use avalanche_ai_types::text::shorten;
use serde_json::{Value, json};

use crate::measure::{peak_memory_so_far, succeed};

pub(crate) const MEMORY_CAP_MIB: u64 = 1024;
pub(crate) const TIME_CAP: Duration = Duration::from_secs(60);

/// A command, all that it reads, and what it prints once it has done the whole job.
pub(crate) struct Trial {
    world: World,
    way: Way,
    success: String,
    peers: Vec<Box<dyn Any>>,
}

enum Way {
    Command(Vec<String>),
    /// A request to `serve`: its method, path and body.
    Request(&'static str, String, String),
}

pub(crate) struct Outcome {
    pub(crate) took: Duration,
    /// The peak resident memory in MiB.
    pub(crate) memory: f64,
    pub(crate) worked: bool,
    /// What it printed, or nothing if it crashed or a cap ended it.
    pub(crate) said: String,
}

impl Trial {
    pub(crate) fn new(world: World, args: &[&str], success: impl ToString) -> Self {
        world.file("input", "");
        let way =
            Way::Command(args.iter().chain(&["--verbose"]).map(ToString::to_string).collect());
        Self { world, way, success: success.to_string(), peers: Vec::new() }
    }

    pub(crate) fn call(world: World, tool: &str, arguments: Value, success: impl ToString) -> Self {
        Self::new(world, &["call", tool, "--args", &arguments.to_string()], success)
    }

    /// An MCP session of one tool call, whose message is at least `bytes` long.
    pub(crate) fn mcp(world: World, tool: &str, arguments: Value, bytes: usize) -> Self {
        let client = json!({"name": "bench", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        let start = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello});
        let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        let call = json!({"name": tool, "arguments": arguments});
        let call = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call});
        let lines = format!("{start}\n{ready}\n{}\n", padded(call, bytes.saturating_sub(1)));
        Self::new(world, &["mcp"], r#""isError":false"#).file("input", lines)
    }

    pub(crate) fn request(method: &'static str, path: &str, body: String, success: &str) -> Self {
        let way = Way::Request(method, path.to_owned(), body);
        Self { way, ..Self::new(World::default(), &[], success) }
    }

    /// Writes a file in the working directory. The one called `input` is standard input.
    pub(crate) fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.world.file(path, content);
        self
    }

    /// Writes a file in the home folder.
    pub(crate) fn home_file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.world.file(self.world.home().join(path), content);
        self
    }

    /// Keeps a server running for as long as the trial lasts.
    pub(crate) fn beside(mut self, peer: impl Any) -> Self {
        self.peers.push(Box::new(peer));
        self
    }

    /// Runs it on a copy of the home folder, so that each run finds the same.
    pub(crate) fn run(&self) -> Outcome {
        let home = self.world.home().with_file_name("copy");
        succeed(Command::new("cp").arg("-R").arg(self.world.home()).arg(&home));
        let capped = |wrapper: &[&str], inner: Command| {
            let mut command = Command::new("prlimit");
            command.arg(format!("--data={}", MEMORY_CAP_MIB << 20));
            command.arg(format!("--cpu={}", TIME_CAP.as_secs())).args(wrapper);
            command.arg(inner.get_program()).args(inner.get_args()).env_clear();
            command.envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
            command.env("AVALANCHE_AI_HOME", &home).current_dir(self.world.project());
            command
        };
        let outcome = match &self.way {
            Way::Command(args) => {
                let seconds = TIME_CAP.as_secs().to_string();
                let wrapper = ["/usr/bin/time", "-f", "\n%M", "timeout", "-s", "KILL", &seconds];
                let args: Vec<_> = args.iter().map(String::as_str).collect();
                self.complete(capped(&wrapper, self.world.command(&args)))
            }
            Way::Request(method, path, body) => {
                let mut command = capped(&[], Served::command(&self.world));
                let served = Served::spawn(command.stdout(Stdio::piped()).stderr(Stdio::piped()));
                let (request, start) = (served.request(method, path).body(body), Instant::now());
                let said = request.send().json.to_string();
                let (took, memory) = (start.elapsed(), peak_memory_so_far(served.pid()));
                Outcome { took, memory, worked: said.contains(&self.success), said }
            }
        };
        fs::remove_dir_all(home).unwrap();
        outcome
    }

    fn complete(&self, mut command: Command) -> Outcome {
        command.stdin(File::open(self.world.project().join("input")).unwrap());
        let start = Instant::now();
        let output = command.output().expect("prlimit is installed");
        let took = start.elapsed();
        let mut said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let memory = said.lines().last().unwrap().parse::<f64>().unwrap() / 1024.0;
        // Without what GNU time added, whose digits could pass for a limit.
        said.truncate(said.trim_end().rfind('\n').unwrap());
        if !matches!(output.status.code(), Some(0..=5)) {
            said.clear();
        }
        Outcome { took, memory, worked: said.contains(&self.success), said }
    }
}

impl Outcome {
    /// The end of what it printed, fit for a table's cell.
    pub(crate) fn last_words(&self) -> String {
        let lines: Vec<_> = self.said.trim().lines().collect();
        let last = lines[lines.len().saturating_sub(3)..].join(" ").replace('|', "/");
        if last.is_empty() {
            "it crashed, or met a cap".to_owned()
        } else {
            shorten(&last, 400).into()
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ms, {:.0} MiB", self.took.as_millis(), self.memory)
    }
}

/// `text` with spaces after it, up to `bytes`.
pub(crate) fn padded(text: impl ToString, bytes: usize) -> String {
    let text = text.to_string();
    let missing = bytes.saturating_sub(text.len());
    text + &" ".repeat(missing)
}
