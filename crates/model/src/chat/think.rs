//! Reasoning that a server leaves at the start of the text, between `<think>` and `</think>`.

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

/// Passes on a reply's text without its leading blank space and reasoning, piece by piece.
#[derive(Default)]
pub(super) struct ThinkFilter {
    state: State,
    /// What may yet turn out to be part of a tag.
    held: String,
}

#[derive(Default, PartialEq)]
enum State {
    #[default]
    Start,
    Thinking,
    Speaking,
}

impl ThinkFilter {
    /// The text that `piece` adds for the user.
    pub(super) fn push(&mut self, piece: &str) -> String {
        self.held.push_str(piece);
        let held = std::mem::take(&mut self.held);
        let mut rest = held.as_str();
        while self.state != State::Speaking {
            if self.state == State::Thinking {
                let Some((_, after)) = rest.split_once(CLOSE) else {
                    let tail = rest.floor_char_boundary(rest.len().saturating_sub(CLOSE.len()));
                    self.held = rest.split_at(tail).1.to_owned();
                    return String::new();
                };
                rest = after;
                self.state = State::Start;
            }
            rest = rest.trim_start();
            if let Some(after) = rest.strip_prefix(OPEN) {
                rest = after;
                self.state = State::Thinking;
            } else if OPEN.starts_with(rest) {
                self.held = rest.to_owned();
                return String::new();
            } else {
                self.state = State::Speaking;
            }
        }
        rest.to_owned()
    }
}
