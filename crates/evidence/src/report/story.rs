//! Each kind of record, told in a line.

use avalanche_ai_types::{
    Result,
    text::{count, one_line, shorten},
};
use serde_json::Value;

use super::Event;
use crate::{
    Entry, Header,
    bundle::Item,
    record::{
        Answer, ApprovalClosed, ApprovalGiven, ApprovalRequested, ApprovalUsed, Comparison,
        Decision, Intent, ModelTurn, Plan, PolicyCheck, Recall, Receipt, Record, StandingGranted,
        TaskState, ToolResult, Transactions, Verification, Waiting,
    },
};

const MAX_SUMMARY_CHARS: usize = 600;

impl Event {
    /// Tells a record that has its body.
    pub fn of(entry: &Entry) -> Result<Self> {
        told(&entry.header, Some(entry))
    }
}

pub(super) fn event(item: &Item) -> Result<Event> {
    told(item.header(), item.entry())
}

fn told(header: &Header, entry: Option<&Entry>) -> Result<Event> {
    let summary = entry.map_or(Ok("withheld".to_owned()), summary)?;
    Ok(Event {
        index: header.index,
        time: header.time,
        kind: header.kind.to_string(),
        summary: one_line(&shorten(&summary, MAX_SUMMARY_CHARS)),
        body: entry.map(Entry::body_value).transpose()?,
    })
}

fn summary(entry: &Entry) -> Result<String> {
    let told = match &*entry.header.kind {
        Intent::KIND => entry
            .body()?
            .map(|it: Intent| format!("{} asked{}: {}", it.actor, on(it.network), it.objective)),
        PolicyCheck::KIND => entry.body()?.map(|it: PolicyCheck| {
            format!("starting the task: {} ({})", it.verdict, it.rules.join(", "))
        }),
        Plan::KIND => entry.body()?.map(plan),
        Recall::KIND => entry
            .body()?
            .map(|it: Recall| format!("{} recalled from memory", count(it.entries.len(), "item"))),
        ModelTurn::KIND => entry.body()?.map(|it: ModelTurn| match it.failed {
            true => "the model gave a reply that could not be used".to_owned(),
            false => format!("the model replied with {}", count(it.calls, "call")),
        }),
        Decision::KIND => entry.body()?.map(decision),
        ToolResult::KIND => entry.body()?.map(result),
        TaskState::KIND => {
            entry.body()?.map(|it: TaskState| format!("state saved: {}", it.status.name()))
        }
        Answer::KIND => entry.body()?.map(|it: Answer| it.text),
        Verification::KIND => entry
            .body()?
            .map(|it: Verification| format!("{} {}: {}", it.kind, it.verdict.name(), it.detail)),
        Receipt::KIND => entry.body()?.map(receipt),
        _ => of_a_write(entry)?,
    };
    // A kind from a later version is still shown.
    Ok(told.unwrap_or_else(|| entry.body_text().to_owned()))
}

fn of_a_write(entry: &Entry) -> Result<Option<String>> {
    Ok(match &*entry.header.kind {
        ApprovalRequested::KIND => entry.body()?.map(|it: ApprovalRequested| {
            format!("call {} asks for {}: {}", it.call, it.request.id, it.request.title)
        }),
        ApprovalGiven::KIND => entry.body()?.map(|it: ApprovalGiven| match it.signature {
            Some(signature) => {
                format!("{} signed {} with {}", it.approver, it.id, signature.approver())
            }
            None => format!("{} was approved with no key, as a rehearsal", it.id),
        }),
        ApprovalUsed::KIND => entry.body()?.map(|it: ApprovalUsed| match it.standing {
            Some(granted) => {
                format!("{} was used under the standing {}", it.id, granted.standing.id)
            }
            None => format!("{} was used", it.id),
        }),
        ApprovalClosed::KIND => entry
            .body()?
            .map(|it: ApprovalClosed| format!("{} is {}: {}", it.id, it.state.name(), it.reason)),
        StandingGranted::KIND => entry.body()?.map(|StandingGranted { standing, signatures }| {
            format!("the standing {} has {}", standing.id, count(signatures.len(), "signature"))
        }),
        Transactions::KIND => entry.body()?.map(|it: Transactions| {
            let each = it.transactions.iter().map(|it| format!("{} {}", it.hash, it.state.name()));
            format!("call {}: {}", it.call, each.collect::<Vec<_>>().join(", "))
        }),
        Comparison::KIND => entry.body()?.map(|it: Comparison| format!("{}: {}", it.id, it.detail)),
        Waiting::KIND => entry.body()?.map(|it: Waiting| it.note),
        _ => None,
    })
}

fn on(network: Option<String>) -> String {
    network.map(|name| format!(" on {name}")).unwrap_or_default()
}

fn plan(plan: Plan) -> String {
    let domains: Vec<&str> = plan.steps.iter().map(|step| &*step.domain).collect();
    let domains = if domains.is_empty() { "no domain".to_owned() } else { domains.join(", then ") };
    format!("{domains}, driven by {}", plan.driver)
}

fn decision(decision: Decision) -> String {
    let Decision { call, tool, arguments, network, verdict, rules, .. } = decision;
    let pair = |(name, value): (&String, &Value)| match value {
        Value::String(word) if word.chars().all(|c| c.is_alphanumeric() || c == '.') => {
            format!(" {name}={word}")
        }
        _ => format!(" {name}={value}"),
    };
    let pairs: String = arguments.as_object().into_iter().flatten().map(pair).collect();
    format!("call {call}{}, {verdict} ({}): {tool}{pairs}", on(network), rules.join(", "))
}

fn result(result: ToolResult) -> String {
    match (result.error, result.output.get("summary").and_then(Value::as_str)) {
        (Some(error), _) => format!("call {} ended in {}: {error}", result.call, error.code),
        (None, Some(summary)) => format!("call {}: {summary}", result.call),
        (None, None) => format!("call {} gave {}", result.call, count(result.facts.len(), "fact")),
    }
}

fn receipt(receipt: Receipt) -> String {
    let parts = [receipt.status.name().to_owned()].into_iter().chain(receipt.labels);
    parts.chain(receipt.error.map(|error| error.message)).collect::<Vec<_>>().join("; ")
}
