//! Decoded events over any range.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::ControlFlow,
};

use avalanche_ai_chain::{
    Log, LogFilter, Order,
    abi::{Abis, Decoded, decode_event, parse_event},
};
use avalanche_ai_gate::{Account, Context, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    B256, Fact, Period, Problem, Result, parse_hash,
    text::{count, one_line, quoted, suggest},
};
use avalanche_ai_words::grammar::{Forms, need};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::history::{Format, Stretch, csv, scan};

const DEFAULT_EVENTS: usize = 500;
const MAX_EVENTS: usize = 10_000;
/// The rest are in the output's list, where programs find them.
const MAX_EVENT_FACTS: usize = 100;

pub(super) struct LogsScan;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The contract that emits the events: an address, a name or a listed symbol. Default: any.
    address: Option<Account>,
    /// An event's name, its signature such as "Transfer(address,address,uint256)", or its topic.
    event: Option<String>,
    /// Values that the indexed arguments must have, in order: an address, a 32-byte word, or *.
    #[serde(default)]
    topics: Vec<String>,
    /// An ABI or artifact file, for events that are neither standard nor the project's.
    abi: Option<String>,
    #[serde(flatten)]
    stretch: Stretch,
    /// Stop after this many events. Default: 500. At most 10000.
    limit: Option<usize>,
    /// csv gives the events as a spreadsheet.
    #[serde(default)]
    format: Format,
}

#[derive(Serialize)]
struct Event {
    block: u64,
    hash: B256,
    log_index: u64,
    address: String,
    decoded: Option<Decoded>,
    topics: Vec<B256>,
    data: String,
}

impl Tool for LogsScan {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "logs_scan",
        "Which events did a contract emit, decoded, over any range? Default range: the last day.",
    );

    const FORMS: Forms = Forms {
        says: "the [{event} ]events[ of {address}][, as {format}]",
        example: "Show the Transfer events of USDC in the last 500 blocks",
        asks: &[
            "!event|log|emit",
            "^ transfer events|logs => event=Transfer",
            "all|biggest|largest <symbol> transfers => event=Transfer",
            "^ export * events|logs => format=csv",
        ],
        roles: &[
            "<_:range>",
            "[as|to|in] csv|spreadsheet => format=csv",
            "<event:call>",
            "<event:title> event|logs",
            "transfer events|logs => event=Transfer",
            "approval events|logs => event=Approval",
            "abi [in|at|from] <abi:file>",
            "<address:contract>",
            "of|from|on|by|for [contract] <address:party>",
        ],
        harmless: "contract token scan over past last during recent fire count total",
        needs: &[need("address|event", "Of which contract?")],
        ..Forms::NONE
    };
}

impl ReadTool for LogsScan {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let abis = context.abis(args.abi.as_deref())?;
        let limit = args.limit.unwrap_or(DEFAULT_EVENTS);
        if !(1..=MAX_EVENTS).contains(&limit) {
            let message = format!("limit is {limit}, and must be 1 to {MAX_EVENTS}");
            return Err(Problem::input("too-large", message, "Scan the range in parts."));
        }
        let address = args.address.as_ref().map(|it| context.contract(it)).transpose()?;
        let given =
            args.event.as_deref().filter(|it| it.contains('(')).map(parse_event).transpose()?;
        let first = match (&given, args.event.as_deref()) {
            (Some(event), _) => vec![event.selector()],
            (None, Some(event)) => selectors(event, &abis)?,
            (None, None) => Vec::new(),
        };
        let indexed = args.topics.iter().map(|value| topic(value, &context));
        let topics = [Ok(first)].into_iter().chain(indexed).collect::<Result<_>>()?;
        let filter = LogFilter { addresses: address.into_iter().collect(), topics };
        let blocks = args.stretch.blocks(context.evm(), Some(Period::from_days(1))).await?;

        let mut events = Vec::new();
        let coverage = scan(&context, vec![filter], blocks, Order::OldestFirst, |log| {
            let decoded = given.as_ref().and_then(|it| decode_event(it, &log.topics, &log.data));
            events
                .push(Event::of(decoded.or_else(|| abis.decode_log(&log.topics, &log.data)), log));
            if events.len() < limit {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(format!("the limit of {} was reached", count(limit, "event")))
            }
        })
        .await?;
        if let (Some(address), true) = (address, events.is_empty()) {
            context.evm().require_code(address).await?;
        }

        let subject =
            address.map_or_else(|| context.network().name().to_owned(), |it| it.to_string());
        let mut kinds = BTreeMap::<&str, usize>::new();
        for event in &events {
            *kinds.entry(event.name()).or_default() += 1;
        }
        let tally: Vec<_> = kinds.iter().map(|(name, number)| format!("{number} {name}")).collect();
        let tally = match (events.len(), tally.join(", ")) {
            (0, _) => String::new(),
            (..=MAX_EVENT_FACTS, tally) => format!(": {tally}"),
            (_, tally) => format!(": {tally}. The first {MAX_EVENT_FACTS} are listed"),
        };
        let summary = format!(
            "{subject} emitted {} {}{tally}.",
            count(events.len(), "matching event"),
            coverage.in_words()
        );
        let output = Output::new(summary).fact(Fact::new(&subject, "events", events.len())).facts(
            kinds
                .iter()
                .map(|(name, number)| Fact::new(&subject, format!("{name}_events"), number)),
        );
        let output =
            coverage.describe(output).facts(events.iter().take(MAX_EVENT_FACTS).map(Event::fact));
        Ok(match args.format {
            Format::Json => {
                let lines = events.iter().take(MAX_EVENT_FACTS).map(Event::line);
                output.text(lines.collect::<Vec<_>>().join("\n")).with("events", events)
            }
            Format::Csv => {
                let columns =
                    ["block", "transaction", "log_index", "contract", "event", "arguments"];
                output.with("csv", csv(columns, events.iter().map(Event::row))?)
            }
        })
    }
}

/// The topics of every known event of this name, or the topic itself.
fn selectors(event: &str, abis: &Abis) -> Result<Vec<B256>> {
    if event.starts_with("0x") {
        return Ok(vec![parse_hash(event)?]);
    }
    let named = abis.events().filter(|it| it.name.eq_ignore_ascii_case(event));
    let selectors = BTreeSet::from_iter(named.map(|it| it.selector()));
    if selectors.is_empty() {
        let known = BTreeSet::from_iter(abis.events().map(|it| it.name.as_str()));
        let hint = format!(
            "Give its whole signature, or an `abi`. {}",
            suggest(event, known.into_iter().take(40))
        );
        return Err(Problem::input(
            "unknown-event",
            format!("no known ABI has an event {}", quoted(event)),
            hint,
        ));
    }
    Ok(selectors.into_iter().collect())
}

fn topic(value: &str, context: &Context) -> Result<Vec<B256>> {
    Ok(match value.trim() {
        "" | "*" => Vec::new(),
        word if word.len() > 42 && word.starts_with("0x") => vec![parse_hash(word)?],
        account => vec![context.contract(&account.parse()?)?.into_word()],
    })
}

impl Event {
    fn of(decoded: Option<Decoded>, log: Log) -> Self {
        Self {
            block: log.block_number,
            hash: log.transaction_hash,
            log_index: log.log_index,
            address: log.address.to_string(),
            decoded,
            topics: log.topics,
            data: log.data.to_string(),
        }
    }

    fn name(&self) -> &str {
        self.decoded.as_ref().map_or("undecoded", |decoded| &decoded.name)
    }

    fn text(&self) -> String {
        let raw = || format!("topics {:?}, data {}", self.topics, self.data);
        self.decoded.as_ref().map_or_else(raw, ToString::to_string)
    }

    fn line(&self) -> String {
        format!("Block {}: {}, in {}", self.block, one_line(&self.text()), self.hash)
    }

    fn fact(&self) -> Fact {
        let fact = Fact::new(self.hash, "event", format!("{} at {}", self.text(), self.address))
            .at_block(self.block);
        if self.decoded.as_ref().is_some_and(Decoded::has_text) { fact.untrusted() } else { fact }
    }

    fn row(&self) -> [String; 6] {
        let Self { block, hash, log_index, address, .. } = self;
        [
            block.to_string(),
            hash.to_string(),
            log_index.to_string(),
            address.clone(),
            self.name().into(),
            self.text(),
        ]
    }
}
