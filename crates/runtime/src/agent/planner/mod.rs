//! The built-in planner, which drives the loop when there is no model. It reads an objective with
//! the tools' own grammar, and never guesses: a write with a word left over is not proposed.

mod errands;
mod refusals;
mod reply;
mod script;
#[cfg(test)]
mod tests;
mod unsupported;

use avalanche_ai_chain::Network;
use avalanche_ai_evidence::record::{PlanStep, ToolResult};
use avalanche_ai_gate::{Catalog, Directory, upkeep_forms};
use avalanche_ai_types::{Result, Timestamp};
use avalanche_ai_words::{
    Lexicon,
    grammar::{Grammar, Mood, Reading, Request},
};
pub(crate) use errands::Errand;
pub(crate) use script::{IF_IT_WRITES, Script};
use serde_json::Value;

use crate::domains::Domains;

/// What is added to a tool's score if its domain was routed to first, or later, or if every domain
/// has it. A word that asks for a tool counts 10.
const MAIN_DOMAIN: i32 = 7;
const LATER_DOMAIN: i32 = 5;
const EVERY_DOMAIN: i32 = 3;
/// The same for the tool of a conversation's last turn, which "and bob?" is most likely meant for.
const LAST_TURN: i32 = 8;

/// The forms of every tool, of the runtime's own errands, and of the orders that it must refuse.
pub(crate) fn grammar(catalog: &Catalog) -> Result<Grammar> {
    let tools = catalog.tools().filter_map(|tool| tool.forms);
    Grammar::new(tools.chain(upkeep_forms()).chain(errands::ENTRIES).chain(unsupported::ENTRIES))
}

/// Turns an objective into calls.
pub(crate) struct Planner<'a> {
    pub(crate) grammar: &'a Grammar,
    pub(crate) catalog: &'a Catalog,
    pub(crate) domains: &'a Domains,
    pub(crate) lexicon: Lexicon,
    pub(crate) directory: &'a Directory,
    pub(crate) network: &'a Network,
    /// The domains that the objective's keywords lead to, or the one that the caller chose.
    pub(crate) routed: &'a [PlanStep],
    pub(crate) is_domain_chosen: bool,
    pub(crate) max_steps: usize,
    /// The objective of the conversation's last turn.
    pub(crate) last_turn: Option<&'a str>,
}

/// What an objective comes to.
#[derive(Debug)]
pub(crate) enum Plan {
    /// Calls of tools, through the gate.
    Script(Script),
    /// Something that the runtime does itself, with how it was understood.
    Errand(Errand, String),
}

impl Planner<'_> {
    /// The error says what was not understood, and what to type instead.
    pub(crate) fn plan(&self, objective: &str) -> Result<Plan> {
        let requests = self.read(objective, self.last_tool());
        let readings = self.accept(&requests)?;
        match Errand::among(&readings)? {
            Some((errand, understood)) => Ok(Plan::Errand(errand, understood)),
            None => self.script(&readings).map(Plan::Script),
        }
    }

    fn last_tool(&self) -> Option<&'static str> {
        let last = self.read(self.last_turn?, None).pop()?.reading?.entry;
        (last.mood == Mood::Question).then_some(last.name)
    }

    fn read(&self, text: &str, last_tool: Option<&str>) -> Vec<Request> {
        let favour = |name: &str| {
            let group = self.catalog.tool(name).map_or("basic", |tool| tool.group.as_str());
            let place = self.routed.iter().position(|step| step.domain == group);
            let routed = match place {
                Some(0) => MAIN_DOMAIN,
                Some(_) => LATER_DOMAIN,
                None if group == "basic" => EVERY_DOMAIN,
                None => 0,
            };
            routed + if last_tool == Some(name) { LAST_TURN } else { 0 }
        };
        self.grammar.read(text, &self.lexicon, Timestamp::now(), &favour)
    }
}

fn is_order(reading: &Reading) -> bool {
    reading.entry.mood == Mood::Order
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
