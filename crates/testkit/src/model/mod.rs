//! A scripted model server that speaks the real wire formats on loopback.
//!
//! It checks each request as the real service would, records it, and plays the script's next
//! behaviour. A request that it rejects uses up none of the script.
//!
//! ```text
//! let model = ModelServer::start(Wire::Anthropic, [
//!     rate_limited(0),
//!     calls("balance_get", json!({ "address": address })),
//!     computes(|request| says(format!("I read {}", request.last_result()))),
//! ]);
//! // Write `model.toml()` to config.toml, and set `model.env()` in the environment.
//! ```

mod events;
mod request;
mod rules;
mod script;
mod socket;

use std::{
    collections::VecDeque,
    io,
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

pub use request::Request;
use rules::Rejection;
use script::Action;
pub use script::{
    Play, calls, calls_raw, computes, fails, overflows, rate_limited, responds, says, stalls,
};

/// The variable that [`ModelServer::toml`] names for the key.
pub const KEY_VARIABLE: &str = "SCRIPTED_MODEL_KEY";
/// The only key that a server accepts. No output or file should ever hold it.
pub const KEY: &str = "sk-scripted-7Qm2vX9rLk4TzB8w";

/// Long enough for a loaded machine: a test that waits this long has failed.
const PATIENCE: Duration = Duration::from_secs(120);

/// The service that a server stands in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    /// Chat completions with no key and no reasoning, as from llama.cpp or vLLM.
    Compatible,
    /// Chat completions with `reasoning_content`, which has to come back.
    DeepSeek,
    /// Chat completions that refuse `max_tokens` and reasoning.
    OpenAi,
    /// Chat completions with no key, with `reasoning`, and whole calls that all have index 0.
    Ollama,
    /// The Messages API, with signed thinking that has to come back unchanged.
    Anthropic,
}

impl Wire {
    /// The strictest service of each format.
    pub const BOTH: [Self; 2] = [Self::DeepSeek, Self::Anthropic];
    /// Every service.
    pub const ALL: [Self; 5] =
        [Self::Compatible, Self::DeepSeek, Self::OpenAi, Self::Ollama, Self::Anthropic];

    fn provider(self) -> &'static str {
        match self {
            Self::Compatible => "openai-compatible",
            Self::DeepSeek => "deepseek",
            Self::OpenAi => "openai",
            Self::Ollama => "ollama",
            Self::Anthropic => "anthropic",
        }
    }

    fn needs_key(self) -> bool {
        !matches!(self, Self::Compatible | Self::Ollama)
    }

    fn base_path(self) -> &'static str {
        if matches!(self, Self::DeepSeek | Self::Anthropic) { "" } else { "/v1" }
    }
}

/// A running server. It has its own threads, and stops when dropped.
pub struct ModelServer {
    address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    wire: Wire,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    script: VecDeque<Play>,
    requests: Vec<Request>,
    rejections: Vec<String>,
    context_window: Option<usize>,
    hang_ups: usize,
    stopped: bool,
}

impl ModelServer {
    /// Starts a server that plays one behaviour of `script` for each request.
    #[expect(clippy::expect_used, reason = "a test fails by panicking")]
    pub fn start(wire: Wire, script: impl IntoIterator<Item = Play>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free loopback port");
        let address = listener.local_addr().expect("the listener's address");
        let state = State { script: script.into_iter().collect(), ..State::default() };
        let shared = Arc::new(Shared { wire, state: Mutex::new(state), changed: Condvar::new() });
        let server = Self { address, shared: Arc::clone(&shared) };
        thread::spawn(move || {
            for socket in listener.incoming().flatten().take_while(|_| !shared.state().stopped) {
                let shared = Arc::clone(&shared);
                // An I/O error means that the client has gone, which is its right.
                thread::spawn(move || shared.serve(socket).ok());
            }
        });
        server
    }

    /// Rejects a request of more than `tokens` as too long, at four bytes of its body a token.
    #[must_use]
    pub fn with_context_window(self, tokens: usize) -> Self {
        self.shared.state().context_window = Some(tokens);
        self
    }

    /// Adds behaviours to the end of the script.
    pub fn then(&self, script: impl IntoIterator<Item = Play>) {
        self.shared.state().script.extend(script);
    }

    /// The value for `base_url`.
    pub fn base_url(&self) -> String {
        format!("http://{}{}", self.address, self.shared.wire.base_path())
    }

    /// The `[model]` table for this server. More keys may be appended to it.
    pub fn toml(&self) -> String {
        let (wire, url) = (self.shared.wire, self.base_url());
        let provider = wire.provider();
        let mut table =
            format!("[model]\nprovider = {provider:?}\nbase_url = {url:?}\nname = \"scripted\"\n");
        if wire.needs_key() {
            table += &format!("api_key_env = {KEY_VARIABLE:?}\n");
        }
        table
    }

    /// The environment that [`Self::toml`] needs.
    pub fn env(&self) -> [(&'static str, &'static str); 1] {
        [(KEY_VARIABLE, KEY)]
    }

    /// The requests that were accepted, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.state().requests.clone()
    }

    /// Why each rejected request was. Scripted faults are not among them.
    pub fn rejections(&self) -> Vec<String> {
        self.shared.state().rejections.clone()
    }

    /// Blocks until `count` requests have been accepted.
    pub fn wait_for_requests(&self, count: usize) {
        self.wait("the request", |state| state.requests.len() >= count);
    }

    /// Blocks until the client has closed a stalled connection.
    pub fn wait_for_hang_up(&self) {
        self.wait("the hang-up", |state| state.hang_ups > 0);
    }

    fn wait(&self, what: &str, done: impl Fn(&State) -> bool) {
        let Shared { changed, .. } = &*self.shared;
        let waited = changed.wait_timeout_while(self.shared.state(), PATIENCE, |it| !done(it));
        let (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        assert!(done(&state), "{what} never came; rejected: {:?}", state.rejections);
    }
}

impl Drop for ModelServer {
    fn drop(&mut self) {
        self.shared.state().stopped = true;
        // Wakes the accepting thread, so that it sees the flag.
        TcpStream::connect(self.address).ok();
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self, mut socket: TcpStream) -> io::Result<()> {
        socket.set_nodelay(true)?;
        socket.set_read_timeout(Some(PATIENCE))?;
        let request = socket::read_request(&socket)?;
        let (number, mut play) = self.admit(&request);
        loop {
            play = match play.action {
                Action::Compute(compute) => compute(&request),
                Action::Reject(rejection) => {
                    let body = rejection.body(self.wire);
                    let response = (rejection.status, play.headers.as_slice());
                    return socket::respond(&mut socket, response, &[body], play.delivery);
                }
                Action::Overflow => Play::rejecting(Rejection::overflow(self.wire)),
                Action::Respond(status, body) => {
                    let response = (status, play.headers.as_slice());
                    return socket::respond(&mut socket, response, &[body], play.delivery);
                }
                Action::Reply(turn) => {
                    let events = events::of(self.wire, &turn, &request, number);
                    socket::respond(&mut socket, (200, &play.headers), &events, play.delivery)?;
                    if play.delivery.holds_connection() {
                        self.state().hang_ups += 1;
                        self.changed.notify_all();
                    }
                    return Ok(());
                }
            };
        }
    }

    /// The request's number, from 1, and what to do about it.
    fn admit(&self, request: &Request) -> (usize, Play) {
        let mut state = self.state();
        let next = rules::check(self.wire, request, state.context_window).and_then(|()| {
            let play = state.script.pop_front();
            play.ok_or_else(|| Rejection::invalid("the script has no behaviour left"))
        });
        let play = match next {
            Ok(play) => {
                state.requests.push(request.clone());
                if play.repeats {
                    state.script.push_front(play.clone());
                }
                play
            }
            Err(rejection) => {
                state.rejections.push(rejection.message.clone());
                Play::rejecting(rejection)
            }
        };
        self.changed.notify_all();
        (state.requests.len(), play)
    }
}
