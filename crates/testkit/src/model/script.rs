//! What a scripted server can do about a request.

use std::{sync::Arc, time::Duration};

use serde_json::Value;

use super::{Request, rules::Rejection};

/// One behaviour, for one request.
#[derive(Clone)]
#[must_use]
pub struct Play {
    pub(super) action: Action,
    pub(super) headers: Vec<(String, String)>,
    pub(super) delivery: Delivery,
    pub(super) repeats: bool,
}

#[derive(Clone)]
pub(super) enum Action {
    Reply(Turn),
    Reject(Rejection),
    Overflow,
    Respond(u16, String),
    Compute(Arc<dyn Fn(&Request) -> Play + Send + Sync>),
}

#[derive(Clone, Default)]
pub(super) struct Turn {
    pub(super) text: String,
    /// Each tool's name and the text of its arguments.
    pub(super) calls: Vec<(String, String)>,
    pub(super) ending: Ending,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Ending {
    #[default]
    Finished,
    CutOff,
    Refused,
}

/// How the bytes travel. The faults strike after the content and before the reply's ending.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Delivery {
    Whole,
    Bytewise,
    Queued(Duration),
    Silent,
    Stalled,
    Reset,
    Unfinished,
    Garbled,
}

impl Delivery {
    pub(super) fn holds_connection(self) -> bool {
        matches!(self, Self::Silent | Self::Stalled)
    }
}

/// Replies with text.
pub fn says(text: impl Into<String>) -> Play {
    Play::new(Action::Reply(Turn { text: text.into(), ..Turn::default() }))
}

/// Asks for one call.
pub fn calls(tool: &str, arguments: Value) -> Play {
    says("").and_calls(tool, arguments)
}

/// Asks for one call whose arguments need not be JSON.
pub fn calls_raw(tool: &str, arguments: &str) -> Play {
    says("").with_turn(|turn| turn.calls.push((tool.to_owned(), arguments.to_owned())))
}

/// Plays whatever `compute` makes of the request.
pub fn computes(compute: impl Fn(&Request) -> Play + Send + Sync + 'static) -> Play {
    Play::new(Action::Compute(Arc::new(compute)))
}

/// Answers with an error in the service's own shape.
pub fn fails(status: u16, message: &str) -> Play {
    Play::rejecting(Rejection { status, message: message.to_owned() })
}

/// Answers 429 with a `Retry-After`.
pub fn rate_limited(seconds: u64) -> Play {
    fails(429, "Rate limit reached").with_header("retry-after", &seconds.to_string())
}

/// Answers that the prompt is too long, in the service's own words.
pub fn overflows() -> Play {
    Play::new(Action::Overflow)
}

/// Sends nothing at all, until the client hangs up.
pub fn stalls() -> Play {
    says("").delivered(Delivery::Silent)
}

/// Answers with exactly this body.
pub fn responds(status: u16, body: impl Into<String>) -> Play {
    Play::new(Action::Respond(status, body.into()))
}

impl Play {
    /// Adds a call to the reply.
    pub fn and_calls(self, tool: &str, arguments: Value) -> Self {
        self.with_turn(|turn| turn.calls.push((tool.to_owned(), arguments.to_string())))
    }

    /// Plays this for every request from here on.
    pub fn forever(self) -> Self {
        Self { repeats: true, ..self }
    }

    /// Ends the reply at the token limit.
    pub fn cut_off(self) -> Self {
        self.with_turn(|turn| turn.ending = Ending::CutOff)
    }

    /// Ends the reply with a refusal.
    pub fn refused(self) -> Self {
        self.with_turn(|turn| turn.ending = Ending::Refused)
    }

    /// Sends each byte on its own, which splits every character of more than one.
    pub fn bytewise(self) -> Self {
        self.delivered(Delivery::Bytewise)
    }

    /// Sends only keep-alive comments for `wait`, and then the reply.
    pub fn queued_for(self, wait: Duration) -> Self {
        self.delivered(Delivery::Queued(wait))
    }

    /// Falls silent before the reply's ending, until the client hangs up.
    pub fn then_stalls(self) -> Self {
        self.delivered(Delivery::Stalled)
    }

    /// Drops the connection before the reply's ending.
    pub fn then_resets(self) -> Self {
        self.delivered(Delivery::Reset)
    }

    /// Ends the HTTP body properly, but before the reply's ending.
    pub fn unfinished(self) -> Self {
        self.delivered(Delivery::Unfinished)
    }

    /// Sends an event of broken JSON before the reply's ending.
    pub fn garbled(self) -> Self {
        self.delivered(Delivery::Garbled)
    }

    /// Adds a header to the response.
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub(super) fn rejecting(rejection: Rejection) -> Self {
        Self::new(Action::Reject(rejection))
    }

    fn new(action: Action) -> Self {
        Self { action, headers: Vec::new(), delivery: Delivery::Whole, repeats: false }
    }

    fn delivered(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }

    #[expect(clippy::panic, reason = "a mistake in a test's script")]
    fn with_turn(mut self, change: impl FnOnce(&mut Turn)) -> Self {
        let Action::Reply(turn) = &mut self.action else { panic!("only a reply can be changed") };
        change(turn);
        self
    }
}
