//! The built-in planner, which drives the loop when there is no model. It never guesses.

mod choice;
mod jobs;
mod proviso;
#[cfg(test)]
mod tests;

use avalanche_ai_evidence::record::{PlanStep, ToolResult};
use avalanche_ai_gate::{Missing, ToolInfo};
use avalanche_ai_model::ToolCall;
use avalanche_ai_types::{Problem, Result};
use avalanche_ai_words::{Lexicon, Words};
use choice::Choice;
use serde_json::Value;

use crate::domains::Domains;

/// Turns an objective into calls.
pub(super) struct Planner<'a> {
    pub(super) domains: &'a Domains,
    /// Every tool that the caller may use.
    pub(super) tools: Vec<&'a ToolInfo>,
    pub(super) lexicon: Lexicon,
    pub(super) steps: &'a [PlanStep],
}

/// Why a call cannot be made.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Lack {
    Argument(Missing),
    /// The order is limited in this way, and the tool would act regardless.
    Proviso(&'static str),
}

impl Lack {
    fn remark(self, tool: &str) -> String {
        match self {
            Self::Argument(Missing(what)) => format!("Not done: {tool} needs {what}."),
            Self::Proviso(what) => format!("Not done: {tool} cannot honour {what}."),
        }
    }

    fn problem(self, tool: &ToolInfo) -> Problem {
        match self {
            Self::Argument(Missing(what)) => Problem::input(
                "missing-input",
                format!("{} needs {what}, which the objective does not give", tool.name),
                format!("Add it, or make the call yourself: avalanche-ai call {}", tool.usage()),
            ),
            Self::Proviso(what) => Problem::input(
                "unsupported-proviso",
                format!("the objective names {what}, which {} would not honour", tool.name),
                "A write is made once, on the EVM chain, as soon as it is approved. Ask for just that.",
            ),
        }
    }
}

/// A call that a step is to make, or why it cannot.
struct Planned<'a> {
    step: &'a str,
    tool: &'a ToolInfo,
    arguments: Result<Value, Lack>,
}

impl<'a> Planner<'a> {
    /// The calls of one step, and a remark on each thing that it leaves undone. It is an error if
    /// no step has a call.
    pub(super) fn step(
        &self,
        objective: &str,
        domain: &str,
    ) -> Result<(Vec<ToolCall>, Vec<String>)> {
        let plan = self.plan(objective);
        if plan.iter().all(|it| it.arguments.is_err()) {
            return Err(match plan.first() {
                Some(Planned { tool, arguments: Err(lack), .. }) => lack.problem(tool),
                _ => no_tool(domain),
            });
        }
        let (mut calls, mut remarks) = (Vec::new(), Vec::new());
        for Planned { tool, arguments, .. } in plan.into_iter().filter(|it| it.step == domain) {
            let (id, name) = (format!("call_{}", calls.len()), tool.name.clone());
            match arguments {
                Ok(arguments) => calls.push(ToolCall { id, name, arguments: Ok(arguments) }),
                Err(lack) => remarks.push(lack.remark(&name)),
            }
        }
        Ok((calls, remarks))
    }

    fn plan(&self, objective: &str) -> Vec<Planned<'a>> {
        let words = self.read(objective);
        let choices = match self.jobs(&words) {
            jobs if jobs.len() > 1 => self.assign(jobs),
            _ => {
                let choose = |step| Some((step, self.choose(step, &words, &[&words])?));
                self.step_ids().filter_map(choose).collect()
            }
        };
        let proviso = proviso::of(&words);
        let mut plan: Vec<Planned<'a>> = Vec::new();
        for (step, Choice { tool, calls, .. }) in choices {
            let calls = match (calls, proviso.filter(|_| tool.is_chain_write())) {
                (Ok(_), Some(what)) => vec![Err(Lack::Proviso(what))],
                (Ok(calls), None) => calls.into_iter().map(Ok).collect(),
                (Err(missing), _) => vec![Err(Lack::Argument(missing))],
            };
            for arguments in calls {
                if !plan.iter().any(|it| it.tool.name == tool.name && it.arguments == arguments) {
                    plan.push(Planned { step, tool, arguments });
                }
            }
        }
        plan
    }

    /// Gives each job to its own domain's step, or else to any that has its tool. Writes keep the
    /// order in which they were asked for.
    fn assign(&self, jobs: Vec<Choice<'a>>) -> Vec<(&'a str, Choice<'a>)> {
        let steps: Vec<&'a str> = self.step_ids().collect();
        let (last, mut last_write) = (steps.last().copied().unwrap_or_default(), 0);
        let place = |mut job: Choice<'a>| {
            let is_write = !job.tool.is_read_only();
            let open =
                steps.iter().copied().enumerate().skip(if is_write { last_write } else { 0 });
            let able = open.filter(|(_, step)| self.offers(step, job.tool));
            let Some((index, step)) = able.min_by_key(|(_, step)| *step != job.domain) else {
                job.calls = Err(Missing("a step that this plan lacks, so ask for it by itself"));
                return (last, job);
            };
            if is_write {
                last_write = index;
            }
            (step, job)
        };
        jobs.into_iter().map(place).collect()
    }

    fn offers(&self, domain: &str, tool: &ToolInfo) -> bool {
        self.domains.get(domain).is_ok_and(|domain| domain.mask().admits(tool))
    }

    fn step_ids(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.steps.iter().map(|step| step.domain.as_str())
    }

    fn read(&self, text: &str) -> Words {
        Words::parse(text, &self.lexicon)
    }
}

/// Whether an objective makes its order depend on something, so that it may be right to do nothing.
pub(crate) fn has_condition(words: &Words) -> bool {
    proviso::of(words) == Some(proviso::CONDITION)
}

fn no_tool(domain: &str) -> Problem {
    Problem::input(
        "no-tool",
        format!("the built-in planner found no tool of the {domain} domain for this"),
        format!("See `avalanche-ai domains show {domain}` for what it can do, or set a model."),
    )
}

/// An answer made of the tools' own summaries, and what they could not see.
pub(crate) fn summarize(results: &[ToolResult]) -> String {
    let lines = results.iter().flat_map(|ToolResult { output, .. }| {
        let summary = output.get("summary").and_then(Value::as_str).map(str::to_owned);
        let gaps = output.get("gaps").and_then(Value::as_array).into_iter().flatten();
        summary
            .into_iter()
            .chain(gaps.filter_map(Value::as_str).map(|gap| format!("Not seen: {gap}")))
    });
    lines.collect::<Vec<_>>().join("\n")
}
