//! A message as both its chains see it, and what that means for its sender.

use avalanche_ai_chain::{CallRequest, ChainError, abi::Abis};
use avalanche_ai_gate::Output;
use avalanche_ai_types::{Address, B256, Bytes, Fact, Id, Result, Timestamp};
use serde::Serialize;

use super::{
    messenger::{Message, Sighting},
    transfer::Order,
};
use crate::l1::peers::{self, placed, warp_id};

/// The most bytes of a retry's calldata that the summary spells out.
const MAX_SHOWN_CALLDATA: usize = 1024;

#[derive(Default)]
pub(super) struct Report {
    pub(super) lines: Vec<String>,
    pub(super) facts: Vec<Fact>,
    pub(super) gaps: Vec<String>,
    /// The messages that it tells of.
    pub(super) told: Vec<B256>,
    retries: Vec<Retry>,
}

/// Where a message stands, or the token transfer in it.
#[derive(Clone, Copy)]
pub(super) enum Status {
    Sent,
    Undeliverable,
    NotDelivered,
    Delivered,
    ExecutionFailed,
    Executed,
    ExecutedOnRetry,
    CallFailed,
    SentToFallback,
    PartlySentToFallback,
    SecondHopPending,
    SecondHopFailed,
    SecondHopUnknown,
}

impl Status {
    fn name(self) -> &'static str {
        match self {
            Self::Sent => "sent",
            Self::Undeliverable => "undeliverable",
            Self::NotDelivered => "not-delivered",
            Self::Delivered => "delivered",
            Self::ExecutionFailed => "execution-failed",
            Self::Executed => "executed",
            Self::ExecutedOnRetry => "executed-on-retry",
            Self::CallFailed => "call-failed",
            Self::SentToFallback => "sent-to-fallback",
            Self::PartlySentToFallback => "partly-sent-to-fallback",
            Self::SecondHopPending => "second-hop-pending",
            Self::SecondHopFailed => "second-hop-failed",
            Self::SecondHopUnknown => "second-hop-unknown",
        }
    }
}

/// A call of `retryMessageExecution`.
#[derive(Serialize)]
struct Retry {
    message_id: B256,
    network: String,
    to: Address,
    data: Bytes,
}

impl From<Report> for Output {
    fn from(report: Report) -> Self {
        let output = Self::new(report.lines.join("\n")).facts(report.facts).gaps(report.gaps);
        output.with("retries", report.retries)
    }
}

pub(super) struct Journey {
    /// The end at which the message was found.
    near: Sighting,
    /// The other end, or why it could not be read.
    far: Result<Sighting, String>,
}

impl Journey {
    pub(super) async fn from_one_end(mut near: Sighting, since: Option<Timestamp>) -> Result<Self> {
        // Only the message itself shows whether it carries tokens that could have gone astray.
        let needs_events = near.is_received;
        near.search(since, needs_events).await?;
        let far = match near.sent.as_ref().or(near.delivery.as_ref()) {
            Some(passage) => other_end(&near, passage.peer, since).await,
            None => Err("no event names it".to_owned()),
        };
        Ok(Self { near, far })
    }

    fn source(&self) -> Option<&Sighting> {
        if self.near.is_source() { Some(&self.near) } else { self.far.as_ref().ok() }
    }

    pub(super) fn destination(&self) -> Option<&Sighting> {
        if self.near.is_source() { self.far.as_ref().ok() } else { Some(&self.near) }
    }

    pub(super) fn message(&self) -> Option<&Message> {
        self.near.sent.as_ref().or(self.near.delivery.as_ref()).map(|passage| &passage.message)
    }

    pub(super) async fn tell(&self, (status, verdict): (Status, String), report: &mut Report) {
        let id = self.near.id;
        report.told.push(id);
        let witness = self.destination().unwrap_or(&self.near);
        report.facts.push(placed(Fact::new(id, "status", status.name()), &witness.chain));
        report.lines.push(format!("ICM message {id} {verdict}"));
        self.steps(report);
        match self.destination() {
            Some(end) if end.failed.is_some() => self.remedy(end, report).await,
            Some(end) if !end.is_received => self.relayers(report),
            _ => {}
        }

        for end in [self.source(), self.destination()].into_iter().flatten() {
            report.gaps.extend(end.searched.as_ref().map(|blocks| {
                format!(
                    "its transaction on {}, which is not {blocks}. Look further back with since=.",
                    end.name()
                )
            }));
        }
        if let Err(why) = &self.far {
            let end = if self.near.is_source() { "destination" } else { "source" };
            report.gaps.push(format!("the {end} chain: {why}"));
        }
    }

    /// What the messengers say of it.
    pub(super) fn verdict(&self) -> (Status, String) {
        let Some(end) = self.destination() else {
            return if self.near.awaits_receipt {
                (
                    Status::Sent,
                    "was sent. Whether it was delivered is unknown: no receipt has come back, \
                  and receipts only travel with later messages."
                        .to_owned(),
                )
            } else {
                (
                    Status::Delivered,
                    "was delivered, as its receipt shows. Whether it executed is unknown: \
                  a receipt also comes back after a failed execution."
                        .to_owned(),
                )
            };
        };
        let name = end.name();
        let delivered_by = end.delivery.as_ref().map(|it| it.transaction);
        match (delivered_by, end.executed_by) {
            _ if !end.is_deployed => (
                Status::Undeliverable,
                format!("cannot be delivered yet: {name} has no messenger at {}.", end.messenger),
            ),
            _ if !end.is_received => (
                Status::NotDelivered,
                format!(
                    "was sent, and has not been delivered to {name}. It waits for a relayer and does \
                 not expire, so do not send it again."
                ),
            ),
            _ if end.failed.is_some() => (
                Status::ExecutionFailed,
                format!(
                    "was delivered to {name}, but its execution failed: it has had no effect there, and \
                 any tokens in it are not credited. Do not send it again; retry it."
                ),
            ),
            (Some(first), Some(later)) if first != later => (
                Status::ExecutedOnRetry,
                format!("failed at first on {name}, and was executed on retry."),
            ),
            _ if self.message().is_some_and(|it| it.payload.is_empty()) => (
                Status::Delivered,
                format!("was delivered to {name}. It has no payload to execute."),
            ),
            _ => (Status::Executed, format!("was delivered to {name} and executed.")),
        }
    }

    fn steps(&self, report: &mut Report) {
        let id = self.near.id;
        let mut step = |end: &Sighting, verb: &str, hash: B256| {
            report.lines.push(format!("- {verb} on {} in transaction {hash}.", end.name()));
            let name = format!("{}_in", verb.to_lowercase());
            report.facts.push(placed(Fact::new(id, name, hash), &end.chain));
        };
        if let Some((end, sent)) = self.source().and_then(|end| Some((end, end.sent.as_ref()?))) {
            step(end, "Sent", sent.transaction);
        }
        if let Some(end) = self.destination() {
            let delivered_by = end.delivery.as_ref().map(|it| it.transaction);
            delivered_by.into_iter().for_each(|hash| step(end, "Delivered", hash));
            let retried_by = end.executed_by.filter(|it| Some(*it) != delivered_by);
            retried_by.into_iter().for_each(|hash| step(end, "Retried", hash));
        }
        if let Some(message) = self.message() {
            let Message { sender, recipient, gasLimit: gas, .. } = message;
            report
                .lines
                .push(format!("- From {sender} to {recipient}, with a limit of {gas} gas."));
            let facts = [
                Fact::new(id, "sender", sender),
                Fact::new(id, "recipient", recipient),
                Fact::new(id, "destination_blockchain", Id(message.destinationChain)),
                Fact::new(id, "required_gas_limit", gas).unit("gas"),
            ];
            report.facts.extend(facts.map(|fact| placed(fact, &self.near.chain)));
        }
    }

    fn relayers(&self, report: &mut Report) {
        let relayers = self.message().map(|it| it.relayers.as_slice()).unwrap_or_default();
        let shown: Vec<_> = relayers.iter().take(5).map(Address::to_string).collect();
        report.lines.push(match relayers.len() {
            0 => "- Any relayer may deliver it. Check that one runs for this pair of chains, and \
                  has gas money on the destination."
                .to_owned(),
            1..=5 => format!("- Only these relayers may deliver it: {}.", shown.join(", ")),
            _ => format!("- Only named relayers may deliver it, such as {}.", shown.join(", ")),
        });
    }

    async fn remedy(&self, end: &Sighting, report: &mut Report) {
        let source = match (&end.delivery, self.source()) {
            (Some(delivery), _) => Some(delivery.peer),
            (None, Some(source)) => warp_id(source.chain.evm()).await.ok().flatten(),
            (None, None) => None,
        };
        let Some(data) = source.zip(self.message()).and_then(|(source, it)| end.retry(source, it))
        else {
            let gap = "the message itself, which retryMessageExecution needs. Give the hash of the \
                       transaction that sent or delivered it.";
            return report.gaps.push(gap.to_owned());
        };
        let (id, to, network) = (end.id, end.messenger, end.name().to_owned());
        let trial = end.chain.evm().call_raw(&CallRequest::new(to, data.clone())).await;
        let outlook = match trial {
            Ok(_) => "would succeed now",
            Err(ChainError::Reverted { data, .. }) => {
                let reason = Fact::new(id, "retry_revert", Abis::standard().explain_revert(&data));
                report.facts.push(placed(reason.untrusted(), &end.chain));
                "would fail now too, so first mend what the recipient objects to"
            }
            Err(_) => "could not be tried",
        };
        let shown = if data.len() <= MAX_SHOWN_CALLDATA {
            data.to_string()
        } else {
            "DATA (`retries` in the output of --json)".to_owned()
        };
        report.lines.push(format!(
            "- Anyone may call retryMessageExecution on the messenger, with no limit on its gas. That \
             {outlook}:\n  avalanche-ai call contract_send --network {network} address={to} data={shown}"
        ));
        report.retries.push(Retry { message_id: id, network, to, data });
    }
}

async fn other_end(
    near: &Sighting,
    peer: Id,
    since: Option<Timestamp>,
) -> Result<Sighting, String> {
    let read = async {
        let chain = peers::find(&near.chain, peer).await?;
        Sighting::read(chain, near.id).await
    };
    let mut far = read.await.map_err(|problem| format!("{problem:#}"))?;
    let needs_events = near.sent.as_ref().is_some_and(|it| Order::of(&it.message).is_some());
    // The state has shown the delivery, so the loss of the events is a gap.
    if (far.is_received || !near.is_source()) && far.search(since, needs_events).await.is_err() {
        far.searched = Some("among the events that the endpoint would give".to_owned());
    }
    Ok(far)
}
