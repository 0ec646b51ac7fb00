//! What a completed task leaves in memory.

use avalanche_ai_evidence::record::{Decision, ToolResult};
use avalanche_ai_gate::Scope;
use avalanche_ai_store::Write;
use avalanche_ai_types::{Result, text::shorten};

use super::{Memory, Origin, Tier};

/// Facts that do not change from block to block.
const LASTING: &[&str] = &["decimals", "standard", "subnet_id", "blockchain_id", "vm_id"];
const MAX_LASTING: usize = 8;

/// The task as an episode, its calls as a procedure, and its lasting facts.
pub(crate) fn lessons(
    scope: &Scope,
    objective: &str,
    answer: &str,
    results: &[ToolResult],
) -> Result<Vec<Write>> {
    let task = Some(scope.journal.task());
    let objective = shorten(objective, 300);
    let episode =
        format!("Asked on {}: {objective} Answered: {}", scope.network, shorten(answer, 400));
    let mut memories = vec![Memory::noted(Tier::Episodic, &episode, Origin::Model, task)];

    let mut worked = scope.journal.records::<Decision>()?;
    worked
        .retain(|it| results.iter().any(|result| result.call == it.call && result.error.is_none()));
    let mut tools: Vec<_> = worked.iter().map(|decision| decision.tool.as_str()).collect();
    tools.dedup();
    if !tools.is_empty() {
        // Without its values, one kind of objective makes one procedure.
        let kind: Vec<_> = objective.split_whitespace().map(without_value).collect();
        let procedure = format!("For \"{}\", call {}.", kind.join(" "), tools.join(", then "));
        memories.push(Memory::noted(Tier::Procedural, &procedure, Origin::Model, task));
    }

    let facts = results.iter().flat_map(|result| &result.facts);
    let lasting = facts.filter(|fact| !fact.untrusted && LASTING.contains(&fact.name.as_str()));
    memories.extend(lasting.take(MAX_LASTING).map(|fact| {
        let text = format!("On {}, {fact}", fact.network.as_deref().unwrap_or("any network"));
        Memory::noted(Tier::Semantic, &text, Origin::Tool, task)
    }));
    // A model's answer is not screened like its input, and may hold anything.
    let known = scope.workspace.directory.addresses();
    memories.retain(|memory| avalanche_ai_words::screen(&memory.text, &known).is_ok());
    memories.iter().map(Memory::write).collect()
}

fn without_value(word: &str) -> &str {
    if word.contains(|c: char| c.is_ascii_digit()) { "…" } else { word }
}
