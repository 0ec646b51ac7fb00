//! The I/O of the agent loop: replies from the model or the planner, and calls through the gate.

use std::sync::Arc;

use avalanche_ai_evidence::record::{ModelTurn, Status, ToolResult, Usage};
use avalanche_ai_gate::{Call, Event, Outcome, Scope, Stage, ToolInfo, view};
use avalanche_ai_model::{
    AssistantMessage, CallResult, Model, ModelError, Progress, Prompt, Reply, ToolCall, ToolSpec,
};
use avalanche_ai_types::{Problem, ProblemKind, Result};
use serde_json::Value;

use super::{
    Run,
    planner::{self, IF_IT_WRITES},
    prompt,
    run::Next,
};
use crate::{
    Runtime,
    memory::{Memory, Origin, Tier},
    orchestrator::{Job, Stop, Work},
    verify::claims,
};

/// A cautious guess that holds for hex and JSON, which take more tokens than prose.
const CHARS_PER_TOKEN: u64 = 3;

/// What chooses the calls and words the answer.
pub(crate) enum Driver {
    Model(Arc<dyn Model>),
    Planner,
}

impl Driver {
    pub(crate) fn of(runtime: &Runtime) -> Result<Self> {
        Ok(runtime.model()?.map_or(Self::Planner, Self::Model))
    }

    pub(crate) fn name(&self) -> String {
        match self {
            Self::Model(model) => model.name(),
            Self::Planner => "built-in planner".to_owned(),
        }
    }

    /// How much of a conversation is worth sending: a third of the window, up to 20,000 tokens.
    pub(crate) fn history_chars(&self) -> usize {
        let Self::Model(model) = self else { return 0 };
        let tokens = (model.context_window() / 3).min(20_000);
        usize::try_from(tokens * CHARS_PER_TOKEN).unwrap_or(usize::MAX)
    }
}

impl Job {
    /// Runs the loop until it stops.
    pub(crate) async fn drive(&self, mut run: Run, driver: &Driver) -> Result<Stop> {
        loop {
            let next = run.next(&self.runtime.config().limits);
            match next.or_else(|problem| standing_draft(&run, problem).map(Next::Close))? {
                Next::Open(domain) => {
                    let detail = format!("{domain}, with {}", driver.name());
                    self.scope.observer.stage(Stage::ToolExecution, detail);
                    run.open(&self.step_briefing(&domain, &run).await?);
                }
                Next::Ask(domain) => match driver {
                    Driver::Model(model) => {
                        if let Err(problem) = self.ask(model.as_ref(), &domain, &mut run).await {
                            self.close(standing_draft(&run, problem)?, driver, &mut run)?;
                        }
                    }
                    Driver::Planner => self.plan(&domain, &mut run)?,
                },
                Next::Call(domain, calls) => {
                    if matches!(driver, Driver::Planner)
                        && let Some(answer) = self.cut_short(&calls, &run)?
                    {
                        self.close(answer, driver, &mut run)?;
                        continue;
                    }
                    if let Some(id) = self.needless(&calls, driver, &run)? {
                        run.called(
                            CallResult { id, content: String::new(), is_error: false },
                            None,
                        );
                        continue;
                    }
                    if let Some(waiting) = self.call(&domain, calls, &mut run).await? {
                        return Ok(waiting);
                    }
                }
                Next::Close(answer) => self.close(answer, driver, &mut run)?,
                Next::Finish => {
                    let (answer, failure) = run.finish();
                    return Ok(Stop::Done { answer, failure });
                }
            }
        }
    }

    async fn ask(&self, model: &dyn Model, domain: &str, run: &mut Run) -> Result<()> {
        let system = prompt::system(self.runtime.domains().get(domain)?);
        let tools: Vec<ToolSpec> = self.offered(domain)?.into_iter().map(prompt::spec).collect();
        let room = model.context_window().saturating_mul(CHARS_PER_TOKEN) / 5 * 4;
        let fixed = system.len() + tools.iter().map(prompt::size).sum::<usize>();
        while (fixed + json_size(&run.messages())) as u64 > room && run.compact() {}
        // Nothing is sent to a model that the ledger does not already hold.
        self.save(Work::Agent(Box::new(run.clone())), Status::Running).await?;

        let Reply { message, usage } = loop {
            let messages = run.messages();
            let prompt = Prompt { system: &system, tools: &tools, messages: &messages };
            match model.reply(prompt, &|progress| self.hear(progress)).await {
                Ok(reply) => break reply,
                Err(ModelError::Overflow) if run.compact() => {}
                Err(error) => return Err(error.into()),
            }
        };
        let (journal, calls) = (&self.scope.journal, message.calls.len());
        journal.note(&ModelTurn { usage: counted(usage), calls, failed: false })?;
        let spent = crate::task::usage(&journal.records::<ModelTurn>()?);
        run.replied(message, spent.input_tokens.saturating_add(spent.output_tokens));
        Ok(())
    }

    fn hear(&self, progress: Progress<'_>) {
        let Scope { observer, journal, .. } = &self.scope;
        match progress {
            Progress::Text(text) => observer.tell(Event::Text { text: text.to_owned() }),
            Progress::Retrying { delay, cause } => observer.tell(Event::Notice {
                message: format!("{cause}; trying again in {:.1} s", delay.as_secs_f32()),
            }),
            // Recorded at once, since the task may be stopped before the next attempt ends. A
            // ledger that cannot be written fails the task at its next record.
            Progress::Wasted(usage) => {
                journal.note(&ModelTurn { usage: counted(usage), calls: 0, failed: true }).ok();
            }
        }
    }

    fn plan(&self, domain: &str, run: &mut Run) -> Result<()> {
        let mut reply = AssistantMessage::default();
        if !run.has_replied() {
            if run.script.is_none() {
                run.script = Some(self.rest_of_script(domain)?);
            }
            let step = run.script.as_mut().and_then(|script| script.steps.pop_front());
            reply.calls = step.map(|(_, calls)| calls).unwrap_or_default();
        }
        if reply.calls.is_empty() {
            let mut results = self.step_results(run)?;
            // A read that only showed that its function writes is no part of the answer.
            let is_last = results.len() == 1;
            results.retain(|result| is_last || !changes_state(result));
            reply.text = planner::summarize(&results);
        }
        run.replied(reply, 0);
        Ok(())
    }

    /// The id of the planner's next call, if the read before it has already done all that was asked.
    fn needless(&self, left: &[ToolCall], driver: &Driver, run: &Run) -> Result<Option<String>> {
        let next = left
            .first()
            .filter(|it| matches!(driver, Driver::Planner) && it.id.ends_with(IF_IT_WRITES));
        let Some(next) = next.filter(|_| run.writing.is_none()) else { return Ok(None) };
        Ok((!self.step_results(run)?.last().is_some_and(changes_state)).then(|| next.id.clone()))
    }

    /// The step's answer if a call has failed: the ones that are `left` may have depended on it.
    fn cut_short(&self, left: &[ToolCall], run: &Run) -> Result<Option<String>> {
        let results = self.step_results(run)?;
        Ok(results.iter().any(|result| result.error.is_some() && !changes_state(result)).then(
            || {
                let left: Vec<_> = left.iter().map(|call| call.name.as_str()).collect();
                let done = planner::summarize(&results);
                format!("{done}\nNot done, since an earlier call failed: {}.", left.join(", "))
                    .trim_start()
                    .to_owned()
            },
        ))
    }

    /// Runs the leading reads together, or else the first call alone. Gives the stop if it must wait.
    async fn call(
        &self,
        domain: &str,
        asked: Vec<ToolCall>,
        run: &mut Run,
    ) -> Result<Option<Stop>> {
        let gate = self.runtime.gate();
        let scope =
            Scope { mask: Some(self.runtime.domains().get(domain)?.mask()), ..self.scope.clone() };
        let mut calls = Vec::new();
        for ToolCall { id, name, arguments } in asked {
            // The gate refuses and records arguments that did not parse, with the reason given here.
            let call = Call { tool: name, arguments: arguments.unwrap_or_else(Value::String) };
            if gate.is_read(&call) {
                calls.push((id, call));
            } else if calls.is_empty() {
                let work = |number| {
                    let mut saved = run.clone();
                    saved.writing = Some(number);
                    Work::Agent(Box::new(saved))
                };
                let written = self.write(&scope, call, run.writing, work).await?;
                return Ok(written.map(|result| self.relay(id, &result, run)).err());
            } else {
                break;
            }
        }
        let (ids, calls): (Vec<_>, Vec<_>) = calls.into_iter().unzip();
        for (id, outcome) in ids.into_iter().zip(gate.call_all(&scope, calls).await?) {
            let Outcome::Ended(result) = outcome else {
                return Err(Problem::internal("a read has to wait"));
            };
            self.relay(id, &result, run);
        }
        Ok(None)
    }

    fn relay(&self, id: String, result: &ToolResult, run: &mut Run) {
        let content = view(result, 0, self.runtime.gate().view_limit());
        run.called(CallResult { id, content, is_error: result.error.is_some() }, Some(result.call));
    }

    fn close(&self, answer: String, driver: &Driver, run: &mut Run) -> Result<()> {
        if matches!(driver, Driver::Model(_))
            && run.draft().is_none()
            && let Some(correction) = claims::correction(&self.check_claims(&answer)?.claims)
        {
            let message = "the draft has unsupported values; asking for a correction".to_owned();
            self.scope.observer.tell(Event::Notice { message });
            run.send_back(answer, correction);
            return Ok(());
        }
        let results = self.step_results(run)?;
        let mut errors = results.iter().filter_map(|result| result.error.clone());
        // A model can work around a failed call. The planner cannot.
        let recovered =
            matches!(driver, Driver::Model(_)) && results.iter().any(|it| it.error.is_none());
        let mut failure: Option<Problem> = errors.next_back().filter(|_| !recovered);
        // The caller did not choose the tool, so its name is not their bad input.
        if let Some(problem) = failure.as_mut().filter(|it| it.code == "unknown-tool") {
            problem.kind = ProblemKind::Failed;
        }
        if !run.later_domains().is_empty() && !answer.is_empty() {
            let task = Some(self.scope.journal.task());
            let note = Memory::noted(Tier::Working, &answer, Origin::Model, task);
            self.scope.journal.write(note.write()?);
        }
        run.close(answer, failure);
        Ok(())
    }

    fn offered(&self, domain: &str) -> Result<Vec<&ToolInfo>> {
        let mask = self.runtime.domains().get(domain)?.mask();
        Ok(self.usable().filter(|tool| mask.admits(tool)).collect())
    }

    fn usable(&self) -> impl Iterator<Item = &ToolInfo> {
        let tools = self.runtime.gate().catalog().tools();
        tools.filter(|tool| tool.is_read_only() || !self.scope.read_only)
    }

    fn step_results(&self, run: &Run) -> Result<Vec<ToolResult>> {
        let mut results = self.scope.journal.records::<ToolResult>()?;
        results.retain(|result| run.step_calls().contains(&result.call));
        results.sort_by_key(|result| result.call);
        Ok(results)
    }
}

fn changes_state(result: &ToolResult) -> bool {
    result.output.get("changes_state") == Some(&Value::Bool(true))
}

/// If a correction cannot be had, the first answer stands, and its unsupported values are marked.
fn standing_draft(run: &Run, problem: Problem) -> Result<String> {
    run.draft().map(str::to_owned).ok_or(problem)
}

/// A server's count is outside input, and the ledger takes no integer above 2^53.
fn counted(usage: avalanche_ai_model::Usage) -> Usage {
    let mut counted = Usage::default();
    [counted.input_tokens, counted.cached_tokens, counted.output_tokens] =
        [usage.input, usage.cached, usage.output].map(|it| it.min(1 << 40));
    counted
}

fn json_size(value: &impl serde::Serialize) -> usize {
    serde_json::to_string(value).map_or(0, |text| text.len())
}
