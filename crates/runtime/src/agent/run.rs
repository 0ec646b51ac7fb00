//! The loop as a state machine without I/O. Its state is stored, so a task can stop in one process
//! and go on in another.

use avalanche_ai_model::{AssistantMessage, CallResult, Message, ToolCall};
use avalanche_ai_types::{Problem, Result, text::shorten};
use serde::{Deserialize, Serialize};

use super::planner::Script;
use crate::config::Limits;

const MAX_CALLS_PER_TURN: usize = 32;
/// Asking the same twice can be a retry. A third time in a row is a loop.
const MAX_REPEATS: usize = 2;
/// What compaction leaves of a result.
const TRIMMED_CHARS: usize = 300;

/// The state of a task's agent loop.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Run {
    /// The domains whose steps have not ended, the current one first.
    domains: Vec<String>,
    /// Earlier turns of the conversation.
    history: Vec<Message>,
    /// What every step is told: the objective, the context and recalled memories.
    briefing: String,
    /// The current step's messages. Empty until it is opened.
    messages: Vec<Message>,
    /// Results of the last reply's calls, while some of them are still to run.
    results: Vec<CallResult>,
    /// The gate's numbers for the current step's calls.
    step_calls: Vec<u32>,
    /// The step's first answer, once the model has been asked to correct it.
    #[serde(default)]
    draft: Option<String>,
    /// The gate's number for the next call, once that call is a write that has begun.
    #[serde(default)]
    pub(super) writing: Option<u32>,
    /// What the built-in planner has left to do. None with a model, and in format version 1.
    #[serde(default)]
    pub(crate) script: Option<Script>,
    answers: Vec<String>,
    failure: Option<Problem>,
    tokens: u64,
}

/// What the driver has to do next.
#[derive(Debug, PartialEq)]
pub(super) enum Next {
    /// Start this domain's step.
    Open(String),
    /// Get the next reply in this domain.
    Ask(String),
    /// Run calls, or the first few of them, in this domain.
    Call(String, Vec<ToolCall>),
    /// Close the step, which ended in this text.
    Close(String),
    /// Nothing.
    Finish,
}

impl Run {
    pub(crate) fn new(domains: Vec<String>, history: Vec<Message>, briefing: String) -> Self {
        Self {
            domains,
            history,
            briefing,
            messages: Vec::new(),
            results: Vec::new(),
            step_calls: Vec::new(),
            draft: None,
            writing: None,
            script: None,
            answers: Vec::new(),
            failure: None,
            tokens: 0,
        }
    }

    /// What has to happen next, or the budget that forbids it.
    pub(super) fn next(&self, limits: &Limits) -> Result<Next> {
        let Some(domain) = self.domains.first().cloned() else { return Ok(Next::Finish) };
        match self.messages.last() {
            None => Ok(Next::Open(domain)),
            Some(Message::Assistant(reply)) if reply.calls.is_empty() => {
                Ok(Next::Close(reply.text.trim().to_owned()))
            }
            Some(Message::Assistant(reply)) => {
                self.check_calls(reply)?;
                Ok(Next::Call(
                    domain,
                    reply.calls.iter().skip(self.results.len()).cloned().collect(),
                ))
            }
            Some(_) => self.check_budgets(limits).map(|()| Next::Ask(domain)),
        }
    }

    /// Starts a step. `extra` tells it what the earlier ones found.
    pub(super) fn open(&mut self, extra: &str) {
        self.messages = vec![Message::User(format!("{extra}{}", self.briefing))];
    }

    /// Takes a reply, with which the task has spent `tokens` in all.
    pub(super) fn replied(&mut self, reply: AssistantMessage, tokens: u64) {
        self.tokens = tokens;
        self.messages.push(Message::Assistant(reply));
    }

    /// Takes the result of the next call, which the gate numbered if it got that far.
    pub(super) fn called(&mut self, result: CallResult, number: Option<u32>) {
        self.step_calls.extend(number);
        self.writing = None;
        self.results.push(result);
        if self.replies().next_back().is_some_and(|reply| reply.calls.len() <= self.results.len()) {
            self.messages.push(Message::Results(std::mem::take(&mut self.results)));
        }
    }

    /// Sends the step's answer back with a `correction`.
    pub(super) fn send_back(&mut self, answer: String, correction: String) {
        self.draft = Some(answer);
        self.messages.push(Message::User(correction));
    }

    /// The answer that was sent back, if the step has had its one correction.
    pub(super) fn draft(&self) -> Option<&str> {
        self.draft.as_deref()
    }

    /// Ends the step with its answer. A failed step ends the run: later ones may depend on it.
    pub(super) fn close(&mut self, answer: String, failure: Option<Problem>) {
        self.answers.extend(Some(answer).filter(|answer| !answer.is_empty()));
        self.messages.clear();
        self.results.clear();
        self.step_calls.clear();
        self.draft = None;
        let ended = if failure.is_some() { self.domains.len() } else { 1 };
        self.domains = self.domains.iter().skip(ended).cloned().collect();
        self.failure = failure;
    }

    /// The steps' answers as one, and why the run failed.
    pub(super) fn finish(self) -> (String, Option<Problem>) {
        let answers = self.answers.join("\n\n");
        let Some(Script { opening, closing, lack, .. }) = self.script else {
            return (answers, self.failure);
        };
        let mut parts = vec![opening, answers, closing];
        parts.retain(|part| !part.is_empty());
        (parts.join("\n"), self.failure.or(lack))
    }

    /// All that the model is to be sent.
    pub(super) fn messages(&self) -> Vec<Message> {
        [self.history.as_slice(), &self.messages].concat()
    }

    pub(super) fn step_calls(&self) -> &[u32] {
        &self.step_calls
    }

    pub(super) fn later_domains(&self) -> &[String] {
        self.domains.get(1..).unwrap_or_default()
    }

    pub(super) fn has_answer(&self) -> bool {
        !self.answers.is_empty()
    }

    pub(super) fn has_replied(&self) -> bool {
        self.replies().next().is_some()
    }

    /// Makes the messages shorter, losing the least useful part first: the older half of the
    /// conversation, then the oldest whole result. False when nothing is left to lose.
    pub(super) fn compact(&mut self) -> bool {
        // Turns are pairs of messages, so an even number goes.
        let older_half = self.history.len().div_ceil(4) * 2;
        let shrunk = self.history.drain(..older_half.min(self.history.len())).count() > 0
            || self.trim_a_result();
        if shrunk {
            // Signed reasoning is bound to the exact messages before it.
            for message in &mut self.messages {
                if let Message::Assistant(reply) = message {
                    reply.forget_reasoning();
                }
            }
        }
        shrunk
    }

    fn trim_a_result(&mut self) -> bool {
        let mut results = self.messages.iter_mut().flat_map(|message| match message {
            Message::Results(results) => results.as_mut_slice(),
            _ => &mut [],
        });
        let long = results.find(|result| result.content.chars().count() > 2 * TRIMMED_CHARS);
        long.map(|result| {
            let start = shorten(&result.content, TRIMMED_CHARS);
            result.content = format!("{start}\n[cut to fit the context window]");
        })
        .is_some()
    }

    fn replies(&self) -> impl DoubleEndedIterator<Item = &AssistantMessage> {
        self.messages.iter().filter_map(|message| match message {
            Message::Assistant(reply) => Some(reply),
            _ => None,
        })
    }

    fn check_calls(&self, reply: &AssistantMessage) -> Result<()> {
        let hint = "Say the objective another way, or use a more capable model.";
        if reply.calls.len() > MAX_CALLS_PER_TURN {
            let count = reply.calls.len();
            let message =
                format!("the model asked for {count} calls at once, over {MAX_CALLS_PER_TURN}");
            return Err(Problem::failed("model-loop", message, hint));
        }
        let asks = |reply: &AssistantMessage| -> Vec<_> {
            reply.calls.iter().map(|call| (call.name.clone(), call.arguments.clone())).collect()
        };
        let latest = asks(reply);
        if self.replies().rev().take_while(|earlier| asks(earlier) == latest).count() > MAX_REPEATS
        {
            return Err(Problem::failed("model-loop", "the model keeps repeating one call", hint));
        }
        Ok(())
    }

    fn check_budgets(&self, limits: &Limits) -> Result<()> {
        let (code, message, key) = if self.replies().count() as u64 >= u64::from(limits.max_turns) {
            (
                "turn-budget",
                format!("the model had no answer after {} turns", limits.max_turns),
                "max_turns",
            )
        } else if self.tokens >= limits.max_tokens {
            (
                "token-budget",
                format!("the task used {} tokens, and may use {}", self.tokens, limits.max_tokens),
                "max_tokens",
            )
        } else {
            return Ok(());
        };
        let hint = format!("Narrow the objective, or raise limits.{key} in config.toml.");
        Err(Problem::failed(code, message, hint))
    }
}
