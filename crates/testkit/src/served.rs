//! `avalanche-ai serve` on a free loopback port, and a client for it.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command},
    sync::{Arc, Mutex},
    thread::JoinHandle,
    time::{Duration, Instant},
};

use reqwest::{Response, header::HeaderMap};
use serde_json::{Deserializer, Value};

use crate::{
    World,
    background::{CLIENT, wait},
    world::{each_at, text_at},
};

/// Long enough for a loaded machine. Only a failing test waits for it.
const PATIENCE: Duration = Duration::from_secs(60);

/// A running server. It is killed when it is dropped.
pub struct Served {
    child: Child,
    url: String,
    token: String,
    log: Arc<Mutex<Vec<String>>>,
    log_reader: Option<JoinHandle<()>>,
}

impl Served {
    /// The token of [`Self::start`], which has every role.
    pub const TOKEN: &str = "the-token-of-a-test-server";

    /// Serves `world` with [`Self::TOKEN`].
    pub fn start(world: &World) -> Self {
        Self::spawn(Self::command(world).env("AVALANCHE_AI_TOKEN", Self::TOKEN))
    }

    /// The command that serves `world`, with no token set.
    pub fn command(world: &World) -> Command {
        world.command(&["serve", "--listen", "127.0.0.1:0", "--json"])
    }

    /// Starts a [`Self::command`]. Requests carry the token that it prints, if it prints one.
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let (stdout, stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        let printed =
            Deserializer::from_reader(stdout).into_iter::<Value>().next().unwrap().unwrap();
        let url = printed["url"].as_str().unwrap_or_else(|| panic!("no server: {printed}")).into();
        let token = printed["token"].as_str().unwrap_or(Self::TOKEN).into();
        let log = Arc::<Mutex<Vec<String>>>::default();
        let lines = log.clone();
        let log_reader = Some(std::thread::spawn(move || {
            for line in BufReader::new(stderr).lines().map_while(Result::ok) {
                lines.lock().unwrap().push(line);
            }
        }));
        Self { child, url, token, log, log_reader }
    }

    /// `http://127.0.0.1:PORT`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The token that requests carry.
    pub fn token(&self) -> &str {
        &self.token
    }

    /// The server's process.
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// A request with the token. A path that does not start with `/` is under `/api/v1/`.
    pub fn request(&self, method: &str, path: &str) -> Asking {
        let base = if path.starts_with('/') { "" } else { "/api/v1/" };
        let url = format!("{}{base}{path}", self.url);
        let request = reqwest::Request::new(method.parse().unwrap(), url.parse().unwrap());
        Asking(request).token(&self.token)
    }

    /// Gets `path`.
    pub fn get(&self, path: &str) -> Answered {
        self.request("GET", path).send()
    }

    /// Posts `body` to `path`.
    pub fn post(&self, path: &str, body: Value) -> Answered {
        self.request("POST", path).body(body.to_string()).send()
    }

    /// Gets `path` until its reply has `value` at a JSON pointer.
    #[track_caller]
    pub fn until(&self, path: &str, pointer: &str, value: impl Into<Value>) -> Answered {
        let (value, started) = (value.into(), Instant::now());
        loop {
            let answered = self.get(path);
            if answered.json.pointer(pointer) == Some(&value) {
                return answered;
            }
            assert!(started.elapsed() < PATIENCE, "{pointer} is not {value}: {answered:#?}");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// Asks the server to stop, as a service manager does.
    #[cfg(unix)]
    pub fn ask_to_stop(&self) {
        let kill = format!("kill -TERM {}", self.pid());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Waits for the server to exit, and returns its exit code and the lines of its log.
    pub fn ended(mut self) -> (Option<i32>, Vec<String>) {
        let code = self.child.wait().unwrap().code();
        self.log_reader.take().unwrap().join().unwrap();
        (code, self.log.lock().unwrap().clone())
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        if std::thread::panicking() {
            eprintln!("the server's log:\n{}", self.log.lock().unwrap().join("\n"));
        }
    }
}

/// A request that is not sent yet.
pub struct Asking(reqwest::Request);

impl Asking {
    /// Sets a header, in place of any of that name.
    #[must_use]
    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.0.headers_mut().insert(name, value.parse().unwrap());
        self
    }

    /// Carries another token.
    #[must_use]
    pub fn token(self, token: &str) -> Self {
        self.header("authorization", &format!("Bearer {token}"))
    }

    /// Carries no token.
    #[must_use]
    pub fn without_token(mut self) -> Self {
        self.0.headers_mut().remove("authorization");
        self
    }

    /// Sets the body, and says that it is JSON.
    #[must_use]
    pub fn body(mut self, body: impl ToString) -> Self {
        *self.0.body_mut() = Some(body.to_string().into());
        self.header("content-type", "application/json")
    }

    /// Sends it, and reads the whole reply.
    pub fn send(self) -> Answered {
        let response = self.open();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let bytes = wait(response.bytes()).unwrap();
        let json = serde_json::from_slice(&bytes).unwrap_or_default();
        Answered { status, headers, body: String::from_utf8_lossy(&bytes).into_owned(), json }
    }

    /// Sends it, and reads the reply as server-sent events.
    pub fn events(self) -> Events {
        let response = self.open();
        assert_eq!(response.status(), 200);
        Events { response: Some(response), unread: Vec::new() }
    }

    fn open(mut self) -> Response {
        *self.0.timeout_mut() = Some(PATIENCE);
        wait(async move { CLIENT.execute(self.0).await }).unwrap()
    }
}

/// The id, if any, and the data of each event of a stream.
pub struct Events {
    response: Option<Response>,
    unread: Vec<u8>,
}

impl Iterator for Events {
    type Item = (Option<String>, Value);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let Some(end) = self.unread.windows(2).position(|it| it == b"\n\n") else {
                let mut response = self.response.take()?;
                let (chunk, response) = wait(async move { (response.chunk().await, response) });
                self.unread.extend(chunk.unwrap()?);
                self.response = Some(response);
                continue;
            };
            let event = String::from_utf8(self.unread.drain(..end + 2).collect()).unwrap();
            let field = |name| event.lines().find_map(|line| line.strip_prefix(name));
            // MCP opens a stream with an event that has an id and no data.
            if let Some(data) = field("data: ").filter(|it| !it.is_empty()) {
                return Some((field("id: ").map(Into::into), data.parse().unwrap()));
            }
        }
    }
}

/// A server's reply.
#[derive(Debug)]
pub struct Answered {
    /// The status.
    pub status: u16,
    headers: HeaderMap,
    /// The body.
    pub body: String,
    /// The body as JSON, or null.
    pub json: Value,
}

impl Answered {
    /// Checks the status.
    #[track_caller]
    pub fn status(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.body);
        self
    }

    /// Checks that the status is 200.
    #[track_caller]
    pub fn ok(self) -> Self {
        self.status(200)
    }

    /// Checks the status, and that the body is the error document with this code.
    #[track_caller]
    pub fn refused(self, status: u16, code: &str) -> Self {
        assert_eq!((self.status, self.text("/error/code")), (status, code), "{}", self.body);
        assert!(!self.text("/error/message").is_empty() && !self.text("/error/hint").is_empty());
        self
    }

    /// A header, or nothing.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// The string at a JSON pointer.
    #[track_caller]
    pub fn text(&self, pointer: &str) -> &str {
        text_at(&self.json, pointer)
    }

    /// The `field` of each item of the list at a JSON pointer.
    #[track_caller]
    pub fn each(&self, pointer: &str, field: &str) -> Vec<&str> {
        each_at(&self.json, pointer, field)
    }
}
