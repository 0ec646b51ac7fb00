//! `funds_trace`: where tokens went, hop by hop.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    ops::ControlFlow,
};

use avalanche_ai_chain::{Evm, Order};
use avalanche_ai_gate::{Account, Context, MY_WALLET, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    Address, AssetId, Fact, Period, Problem, Result, U256, parse_hash, text::count,
};
use avalanche_ai_words::grammar::Forms;
use futures::{future::try_join_all, try_join};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    or_base_units, party,
    trail::{Leg, Purse, Trail, movement},
};
use crate::{
    basic::amount_in_words,
    defi::pool_tokens,
    history::{Span, Stretch, TokenTransfer, assets_of, scan},
};

const DEFAULT_HOPS: u8 = 3;
const MAX_HOPS: u8 = 8;

/// The most addresses that one hop follows, and the most transfers that it takes.
const MAX_WIDTH: usize = 20;
const MAX_TRANSFERS: usize = 200;

/// The most transfers, and the most ends, that the summary spells out.
const MAX_LINES: usize = 12;

pub(super) struct FundsTrace;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// Follow what left this address in the range: an address, a contact's name or "my wallet".
    address: Option<Account>,
    /// Follow what moved in this transaction.
    hash: Option<String>,
    /// Only this token: a listed symbol or an address. Default: the listed tokens.
    token: Option<String>,
    /// How many transfers deep, up to 8. Default: 3.
    hops: Option<u8>,
    #[serde(flatten)]
    stretch: Stretch,
}

impl Tool for FundsTrace {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "funds_trace",
        "Where did the tokens that left an address, or moved in a transaction, go over the next \
         hops? Default range for the first hop: the last 7 days.",
    );

    const FORMS: Forms = Forms {
        says: "where the [{token}][{token!}tokens] went[ from {address}][ in {hash}][, for {hops} hops]",
        example: "Trace the USDC stolen from 0x…",
        asks: &[
            "trace * funds|money|tokens|stolen",
            "trace * <symbol>",
            "trace * from|leaving",
            "!hop",
            "follow * money|funds|tokens",
            "follow * <symbol>",
            "where did * go|end",
            "end up",
            "stolen|stole|launder|drained",
            "track * stolen|funds|money",
            "funds|money|loot * pass through",
        ],
        roles: &[
            "<_:range>",
            "<hops:count> hop [deep]",
            "<hash:transaction>",
            "token <token:address>",
            "from|of|left|leaving <address:party>",
            "<address:other>",
            "<address:whose>",
            "<token:symbol>",
        ],
        harmless: "fund money token wallet hack hacked attacker thief transaction tx move moved \
            sent left trace where who went go taken address",
        build: |mut roles| {
            if roles.has("hash") {
                roles.take("address");
            } else {
                roles.default_to("address", MY_WALLET);
            }
            Ok(roles.each())
        },
        ..Forms::NONE
    };
}

/// Why the trail stops at an address.
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    /// Nothing more left it.
    Resting,
    /// A pool or a listed contract, whose transfers are other people's.
    Mixed,
    Burnt,
    NotFollowed,
}

struct Tracer<'a> {
    context: &'a Context,
    trail: Trail,
    ends: BTreeMap<Purse, End>,
    gaps: Vec<String>,
}

impl ReadTool for FundsTrace {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let hops = args.hops.unwrap_or(DEFAULT_HOPS);
        if !(1..=MAX_HOPS).contains(&hops) {
            let message = format!("{hops} hops is not between 1 and {MAX_HOPS}");
            return Err(Problem::input("bad-argument", message, "Go on from where a trace ends."));
        }
        let tokens = tokens(&context, args.token.as_deref())?;
        let origin = args.address.map(|it| context.contract(&it)).transpose()?;
        let mut tracer = Tracer {
            context: &context,
            trail: Trail::default(),
            ends: BTreeMap::new(),
            gaps: Vec::new(),
        };
        let (start, coverage) = match (args.hash, origin) {
            (Some(hash), _) => (tracer.start_in(&hash, &tokens, origin).await?, None),
            (None, Some(origin)) => {
                let span = args.stretch.span(context.evm(), Some(Period::from_days(7))).await?;
                let filters = vec![TokenTransfer::filter(&tokens, &[origin], &[])];
                let coverage = scan(&context, filters, span, Order::NewestFirst, |log| {
                    if let Some((place, transfer)) = movement(&log) {
                        tracer.trail.start(place, transfer);
                    }
                    within_budget(tracer.trail.legs.len())
                })
                .await?;
                (format!("out of {origin} {}", coverage.in_words()), Some(coverage))
            }
            (None, None) => {
                let message = "funds_trace needs address or hash";
                return Err(Problem::input("bad-argument", message, "Give one of them."));
            }
        };
        for hop in 2..=hops {
            tracer.follow(hop).await?;
        }
        let others = if args.token.is_some() { "other" } else { "unlisted" };
        let blind = format!(
            "{} itself and {others} tokens, what swaps and bridges gave in return, and who owns an \
             address. Where funds mix, the traced ones are taken to leave first.",
            context.network().symbol()
        );
        let output = tracer.finish(&start).await?.gaps([blind]);
        Ok(match coverage {
            Some(coverage) => coverage.describe(output),
            None => output,
        })
    }
}

/// Any contract can emit transfers about anybody, so only listed or named tokens count.
fn tokens(context: &Context, given: Option<&str>) -> Result<Vec<Address>> {
    let network = context.network();
    let listed: Vec<_> = network.registry().tokens().map(|it| it.address).collect();
    match given.map(|it| network.asset_id(it)).transpose()? {
        Some(AssetId::Token(token)) => Ok(vec![token]),
        Some(AssetId::Native) => Err(Problem::input(
            "no-coin-history",
            format!(
                "{} moves without events, so a node cannot list its transfers",
                network.symbol()
            ),
            "tx_explain shows where it went within one transaction.",
        )),
        None if listed.is_empty() => {
            let message = format!("{} lists no tokens", network.name());
            Err(Problem::input("unknown-token", message, "Give token=0x…."))
        }
        None => Ok(listed),
    }
}

fn within_budget(transfers: usize) -> ControlFlow<String> {
    if transfers < MAX_TRANSFERS {
        ControlFlow::Continue(())
    } else {
        ControlFlow::Break(format!("one hop takes at most {MAX_TRANSFERS} transfers"))
    }
}

impl Tracer<'_> {
    /// Starts from a transaction's transfers, less those that only pass on an earlier one.
    async fn start_in(
        &mut self,
        hash: &str,
        tokens: &[Address],
        origin: Option<Address>,
    ) -> Result<String> {
        let (evm, hash) = (self.context.evm(), parse_hash(hash)?);
        let Some(receipt) = evm.receipt(hash).await? else {
            let (code, state, hint) = match evm.transaction(hash).await? {
                Some(_) => ("pending-transaction", "is still pending", "Try again shortly."),
                None => ("unknown-transaction", "is unknown", "Check the hash and the network."),
            };
            let message = format!("the transaction {hash} {state} on {}", evm.network().name());
            return Err(Problem::input(code, message, hint));
        };
        let mut paid = BTreeSet::new();
        for (place, transfer) in receipt.logs.iter().filter_map(movement) {
            let is_first = !paid.contains(&(transfer.token, transfer.from));
            paid.insert((transfer.token, transfer.to));
            if tokens.contains(&transfer.token) && origin.map_or(is_first, |it| it == transfer.from)
            {
                self.trail.start(place, transfer);
            }
        }
        Ok(format!("in {hash}"))
    }

    /// The purses that have had traced tokens since they were last looked at, the fullest first,
    /// each with its first block. Those that cannot be followed get their end.
    async fn open_purses(&mut self) -> Result<Vec<(Purse, u64)>> {
        let mut open: Vec<_> =
            self.trail.resting().filter(|it| !self.ends.contains_key(&it.0)).collect();
        open.sort_by_key(|(_, units, _)| Reverse(*units));
        let evm = self.context.evm();
        let ends: Vec<_> = open.iter().map(|((_, holder), ..)| dead_end(evm, *holder)).collect();
        let mut followed = Vec::new();
        for ((purse, _, block), end) in open.into_iter().zip(try_join_all(ends).await?) {
            match end {
                Some(end) => drop(self.ends.insert(purse, end)),
                None => followed.push((purse, block)),
            }
        }
        Ok(followed)
    }

    async fn follow(&mut self, hop: u8) -> Result<()> {
        let mut open = self.open_purses().await?;
        open.truncate(MAX_WIDTH);
        let Some(first) = open.iter().map(|(_, block)| *block).min() else { return Ok(()) };
        let purses: BTreeSet<Purse> = open.into_iter().map(|(purse, _)| purse).collect();
        let (tokens, holders): (BTreeSet<_>, BTreeSet<_>) = purses.iter().copied().unzip();
        let filter = TokenTransfer::filter(&Vec::from_iter(tokens), &Vec::from_iter(holders), &[]);
        let span = Span { blocks: first..=self.context.evm().pin().await?, is_open: true };
        let (mut taken, mut is_spent) = (0, false);
        let coverage = scan(self.context, vec![filter], span, Order::OldestFirst, |log| {
            if let Some((place, transfer)) = movement(&log)
                && purses.contains(&(transfer.token, transfer.from))
                && !self.trail.carry(hop, place, &transfer).is_zero()
            {
                taken += 1;
                let receiver = (transfer.token, transfer.to);
                if self.ends.get(&receiver) == Some(&End::Resting) {
                    self.ends.remove(&receiver);
                }
                is_spent = !self.trail.resting().any(|it| purses.contains(&it.0));
            }
            if is_spent { ControlFlow::Break(String::new()) } else { within_budget(taken) }
        })
        .await?;
        let is_whole = coverage.is_whole() || is_spent;
        if !is_whole {
            self.gaps.push(format!("hop {hop} after block {}.", coverage.seen.end()));
        }
        let end = if is_whole { End::Resting } else { End::NotFollowed };
        self.ends.extend(purses.into_iter().map(|purse| (purse, end)));
        Ok(())
    }

    async fn finish(mut self, start: &str) -> Result<Output> {
        if self.trail.legs.is_empty() {
            return Ok(Output::new(format!("No such tokens moved {start}.")));
        }
        self.open_purses().await?;
        let (evm, registry) = (self.context.evm(), self.context.network().registry());
        let mut legs: Vec<&Leg> = self.trail.legs.values().collect();
        legs.sort_by_key(|leg| (leg.hop, Reverse(leg.traced)));
        let assets = assets_of(evm, legs.iter().map(|leg| leg.transfer.token).collect()).await?;
        let asset = |token| or_base_units(token, assets.get(&token));
        let mut resting: Vec<_> =
            self.trail.resting().map(|(purse, units, _)| (purse, units)).collect();
        resting.sort_by_key(|(_, units)| Reverse(*units));
        let states: Vec<_> =
            resting.iter().take(MAX_LINES).map(|(purse, _)| state(evm, *purse)).collect();
        let states = try_join_all(states).await?;

        let mut lines =
            vec![format!("{} traced from what moved {start}:", count(legs.len(), "transfer"))];
        lines.extend(legs.iter().take(MAX_LINES).map(|Leg { hop, transfer, traced }| {
            let TokenTransfer { token, from, to, block, .. } = transfer;
            let amount = amount_in_words(&asset(*token), *traced);
            format!("- Hop {hop}: {amount} from {from} to {to}, in block {block}.")
        }));
        lines.push("Where the trail ends:".to_owned());
        lines.extend(resting.iter().zip(states).map(|(&(purse, units), (has_code, held))| {
            let asset = asset(purse.0);
            let end = match self.ends.get(&purse).unwrap_or(&End::NotFollowed) {
                End::Resting => format!("not sent on; it holds {} now", asset.whole(held)),
                End::Mixed => "swapped or pooled with other people's funds".to_owned(),
                End::Burnt => "burnt".to_owned(),
                End::NotFollowed => {
                    format!("not followed further; it holds {} now", asset.whole(held))
                }
            };
            let who = party(&registry, purse.1, Some(has_code));
            format!("- {} at {who}: {end}.", amount_in_words(&asset, units))
        }));
        if legs.len().max(resting.len()) > MAX_LINES {
            lines.push("The rest are among the facts.".to_owned());
        }
        let amount = |subject: String, name, token, units| {
            let asset = asset(token);
            Fact::new(subject, name, asset.whole(units)).unit(asset.symbol)
        };
        let ends =
            resting.iter().map(|&((token, at), it)| amount(at.to_string(), "ends_here", token, it));
        let moves = legs.iter().map(|Leg { hop, transfer, traced }| {
            let TokenTransfer { token, from, to, hash, block, .. } = transfer;
            let subject = format!("hop {hop}: {from} to {to} in {hash}");
            amount(subject, "traced", *token, *traced).at_block(*block)
        });
        Ok(Output::new(lines.join("\n")).facts(ends).facts(moves).gaps(self.gaps))
    }
}

async fn dead_end(evm: &Evm, holder: Address) -> Result<Option<End>> {
    if holder.is_zero() {
        return Ok(Some(End::Burnt));
    }
    let is_listed = evm.network().registry().name_of(holder).is_some();
    Ok((is_listed || pool_tokens(evm, holder).await?.is_some()).then_some(End::Mixed))
}

/// Whether a purse's holder is a contract, and what it holds now.
async fn state(evm: &Evm, (token, holder): Purse) -> Result<(bool, U256)> {
    let (code, held) =
        try_join!(evm.code(holder), evm.asset_balance(AssetId::Token(token), holder))?;
    Ok((!code.is_empty(), held))
}
