//! `icm_message_status`: follows an ICM message from its source chain to its destination.

mod journey;
mod messenger;
mod route;
mod transfer;

use avalanche_ai_chain::{Network, Receipt};
use avalanche_ai_gate::{Context, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{B256, Fact, Id, Problem, Result, Timestamp};
use avalanche_ai_words::grammar::{Forms, need};
use futures::future::join_all;
use journey::Report;
use messenger::{Sighting, delivered, messenger, sent};
use schemars::JsonSchema;
use serde::Deserialize;

use super::peers::{neighbours, placed};
use crate::history::Moment;

/// The most messages of one transaction that are followed.
const MAX_MESSAGES: usize = 10;

pub(super) struct IcmMessageStatus;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The Teleporter message id, in hex or cb58.
    message_id: Option<Id>,
    /// In place of message_id: the transaction that sent or delivered it.
    hash: Option<Id>,
    /// How far back to look for its events: a UTC time, or how long ago, such as 30d. Default: 7d.
    since: Option<Moment>,
}

impl Tool for IcmMessageStatus {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "icm_message_status",
        "What happened to this ICM (Teleporter) message or ICTT transfer: sent, delivered, executed, \
         or delivered but failed? Follows tokens to a second hop or a fallback, and gives the call that retries a failed one.",
    );

    const FORMS: Forms = Forms {
        says: "what became of [the message {message_id}][the message sent in {hash}]",
        example: "Was the ICM message HASH delivered?",
        asks: &[
            "!icm|teleporter|interchain|relayer",
            "!message [id] <hash>",
            "message <id>",
            "!cross chain",
            "deliver",
            "!bridge|ictt|warp * * <hash>",
            "<hash> * bridge|ictt|warp",
            "bridge * arrive|stuck|never",
            "!message in|of|from <hash:transaction>",
            "!message sent in|by <hash+:hash>",
        ],
        roles: &[
            "[source] tx|txn|transaction [hash] is <hash+:hash>",
            "message in|from <hash+:hash>",
            "tx|txn|transaction [hash] <hash+:hash>",
            "<message_id+:hash>",
            "message <message_id:id>",
            "<:time>",
        ],
        harmless: "message transfer token status happen arrive stuck never show showed execute \
            bridge ictt destination reach fail id tx why when where not hasnt track chain decode \
            sent warp",
        needs: &[need(
            "message_id|hash",
            "Which message? Give its id, or the hash of the transaction that sent it.",
        )],
        ..Forms::NONE
    };
}

impl ReadTool for IcmMessageStatus {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        // The two look alike, so whichever is given is tried as both.
        let ((Some(Id(key)), None) | (None, Some(Id(key)))) = (args.message_id, args.hash) else {
            let hint = "Give the message's id, or the hash of the transaction that sent it.";
            return Err(Problem::input(
                "bad-argument",
                "one of message_id and hash is needed",
                hint,
            ));
        };
        let since = args.since.map(|Moment(since)| since);
        let mut report = Report::default();
        let mut here = match look(context.clone(), key).await? {
            Lead::Nothing(here) => here,
            lead => return follow(lead, since, report).await,
        };

        let others = neighbours(&context);
        let looks: Vec<_> = others.iter().map(|it| look_on(&context, it, key)).collect();
        let (mut leads, mut asked) = (Vec::new(), vec![context.network().name()]);
        for (network, lead) in others.iter().zip(join_all(looks).await) {
            match lead {
                Ok(Lead::Nothing(_)) => asked.push(network.name()),
                Ok(lead) => leads.push(lead),
                Err(problem) => report.gaps.push(format!("{}: {problem}", network.name())),
            }
        }
        if let Some(lead) = leads.pop() {
            return follow(lead, since, Report::default()).await;
        }
        // Once its receipt is back, only an event shows that a message was sent from here.
        here.search(since, false).await?;
        if here.is_source() {
            return follow(Lead::Message(here), since, Report::default()).await;
        }
        if let Some(problem) = context.evm().mistaken(key, "a message id or transaction hash").await
        {
            return Err(problem);
        }

        report.lines.push(format!(
            "{key} is not a known ICM message or mined transaction on {}. Check that it is the \
             Teleporter message id and not the Warp one, and that its source or destination chain \
             is set up in config.toml.",
            asked.join(" or ")
        ));
        let name = here.name();
        report.gaps.push(match &here.searched {
            Some(blocks) => format!(
                "whether {name} sent it long ago: its events were searched only {blocks}. Look \
                 further back with since=, or give the sending transaction's hash."
            ),
            None => format!("any message on {name}, which has no messenger at {}.", here.messenger),
        });
        report.facts.push(Fact::new(key, "status", "not-found"));
        Ok(report.into())
    }
}

/// What a chain makes of 32 bytes.
enum Lead {
    Transaction(Box<Context>, Box<Receipt>),
    Message(Box<Sighting>),
    Nothing(Box<Sighting>),
}

async fn look(chain: Context, key: B256) -> Result<Lead> {
    let receipt = async { Ok(chain.evm().receipt(key).await?) };
    let (receipt, sighting) = futures::try_join!(receipt, Sighting::read(chain.clone(), key))?;
    Ok(match receipt {
        Some(receipt) => Lead::Transaction(chain.into(), receipt.into()),
        None if sighting.is_source() || sighting.is_received => Lead::Message(sighting.into()),
        None => Lead::Nothing(sighting.into()),
    })
}

async fn look_on(context: &Context, network: &Network, key: B256) -> Result<Lead> {
    look(context.also_on(network.name())?, key).await
}

async fn follow(lead: Lead, since: Option<Timestamp>, mut report: Report) -> Result<Output> {
    let sightings = match lead {
        Lead::Transaction(chain, receipt) => messages_in(&chain, &receipt, &mut report).await?,
        Lead::Message(sighting) | Lead::Nothing(sighting) => vec![*sighting],
    };
    for sighting in sightings {
        route::tell(sighting, since, &mut report).await?;
    }
    Ok(report.into())
}

/// The messages that a transaction sent or delivered. Another contract's events do not count.
async fn messages_in(
    chain: &Context,
    receipt: &Receipt,
    report: &mut Report,
) -> Result<Vec<Sighting>> {
    let (hash, messenger) = (receipt.transaction_hash, messenger(chain));
    // State from before the transaction would pass for that of a message whose receipt is back.
    if receipt.block_number > chain.evm().pin().await? {
        let message = format!("{hash} is newer than the endpoint's latest block");
        return Err(Problem::failed("node-behind", message, "Ask again in a few seconds."));
    }
    let passages =
        receipt.logs.iter().filter_map(|log| Some((log, sent(log).or_else(|| delivered(log))?)));
    let (real, forged): (Vec<_>, Vec<_>) = passages.partition(|(log, _)| log.address == messenger);
    if real.is_empty() {
        let why = match forged.first() {
            _ if !receipt.succeeded => "reverted, so it sent no ICM message".to_owned(),
            Some((log, _)) => format!(
                "sent no ICM message: its message event comes from {}, and the messenger is {messenger}",
                log.address
            ),
            None => "sent and delivered no ICM message".to_owned(),
        };
        report.lines.push(format!("Transaction {hash} on {} {why}.", chain.network().name()));
        report.facts.push(placed(Fact::new(hash, "status", "no-message"), chain));
    }
    if real.len() > MAX_MESSAGES {
        report
            .gaps
            .push(format!("its messages after the first {MAX_MESSAGES}. Ask by message_id."));
    }
    let mut sightings = Vec::new();
    for (log, passage) in real.into_iter().take(MAX_MESSAGES) {
        let mut sighting = Sighting::read(chain.clone(), passage.id).await?;
        sighting.note(log);
        sightings.push(sighting);
    }
    Ok(sightings)
}
