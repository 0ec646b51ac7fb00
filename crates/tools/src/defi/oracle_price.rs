//! `oracle_price`: a Chainlink price with its age.

use alloy_sol_types::sol;
use avalanche_ai_chain::{Evm, Network};
use avalanche_ai_gate::{Context, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{
    Address, AssetInfo, Decimal, Fact, Period, Problem, Result, Timestamp, U256, parse_address,
    text::{one_line, quoted, shorten, suggest},
};
use avalanche_ai_words::grammar::{Forms, Lack, need};
use futures::{future::try_join_all, try_join};
use num_rational::BigRational;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    chain_time,
    figures::{exact, over, price, rounded_down},
};

sol! {
    function decimals() returns (uint8);
    function description() returns (string);
    function latestRoundData() returns (uint80 round, int256 answer, uint256 startedAt, uint256 updatedAt, uint80 answeredIn);
}

/// Chainlink's slowest price feeds report once a day.
const SLOWEST_HEARTBEAT: Period = Period::from_days(1);
const PREFIX: &str = "chainlink-";

pub(super) struct OraclePrice;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// A symbol (priced in USD), a pair such as AVAX/BTC, or a feed's address.
    pair: String,
    /// Also give the worth of this many.
    amount: Option<Decimal>,
    /// The age past which a price is stale, such as 1h. Default: by the feed's heartbeat.
    max_age: Option<Period>,
}

impl Tool for OraclePrice {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "oracle_price",
        "What does Chainlink say that an asset costs, and how old is that price? Stale is an error.",
    );

    const FORMS: Forms = Forms {
        says: "Chainlink's price of [{amount} ]{pair}",
        example: "What is the price of AVAX?",
        asks: &[
            "!^ convert <money> to|into usd|dollars",
            "!peg|depeg|pegged",
            "price|worth|value",
            "oracle|chainlink|feed|stale",
            "trading at",
            "going for",
            "in usd|dollars",
            "exchange rate",
            "much is|does|are <symbol>",
            "much is|are <money>",
            "<symbol> cost",
            "cost of <symbol>",
            "<symbol> usd",
            "<symbol> at",
            "many <symbol> is|are <money>",
        ],
        roles: &[
            "<:today>",
            "<_when:time>",
            "feed|oracle [at] <_feed:address>",
            "<_feed:address> feed|oracle",
            "<amount,_base:money>",
            "much|many <_quote:symbol>",
            "in <_quote:symbol>",
            "and <_listed+:symbol>",
            ", <_listed+:symbol>",
            "<_symbol+:symbol>",
        ],
        harmless: "usd dollar cost token coin update last old fresh spot market rate per buy one \
            hold when would",
        needs: &[need("_base|_symbol|_listed|_feed|_quote", "The price of what?")],
        build: |mut roles| {
            if roles.has("_when") {
                let hint = "Ask \"What is the price of AVAX?\" for today's.";
                return Err(Lack::refusal("only the latest price can be read", hint));
            }
            let is_dollar = |it: &&str| it.eq_ignore_ascii_case("USD");
            let mut symbols =
                [roles.all("_base"), roles.all("_symbol"), roles.all("_quote")].concat();
            symbols.retain(|it| !is_dollar(it));
            let dollars =
                roles.one("amount").and_then(|it| it.strip_prefix('$')).map(str::to_owned);
            let mut pairs = match (&symbols[..], &dollars) {
                ([symbol], Some(_)) => vec![format!("USD/{symbol}")],
                ([base, quote], _) => vec![format!("{base}/{quote}")],
                _ => symbols.iter().map(|it| (*it).to_owned()).collect(),
            };
            pairs.extend(
                [roles.all("_listed"), roles.all("_feed")].concat().into_iter().map(str::to_owned),
            );
            if pairs.is_empty()
                || roles.one("amount").is_some_and(|it| it == "all" || it.ends_with('%'))
            {
                return Err(Lack::Other);
            }
            dollars.into_iter().for_each(|amount| roles.set("amount", amount));
            let call = |pair| {
                roles.set("pair", pair);
                roles.arguments(&[])
            };
            Ok(pairs.into_iter().map(call).collect())
        },
        ..Forms::NONE
    };
}

/// A feed that takes part in a price.
#[derive(Clone, Copy)]
struct Leg {
    feed: Address,
    inverted: bool,
    /// The longest time between two of its updates, if the registry says.
    heartbeat: Option<Period>,
}

/// One side of a pair.
struct Side {
    /// As the answer spells it.
    symbol: String,
    /// As the names of feeds spell it.
    priced_as: String,
    /// Whether it is a bridged token that has no feed, and is given the price of the original.
    is_bridged: bool,
}

struct Reading {
    leg: Leg,
    answer: U256,
    decimals: u8,
    updated: Timestamp,
    description: Option<String>,
}

impl ReadTool for OraclePrice {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let (evm, max_age) = (context.evm(), args.max_age);
        let (names, legs) = resolve(context.network(), &args.pair)?;
        let unpaced = legs.iter().filter(|it| it.heartbeat.is_none() && max_age.is_none());
        let mut gaps: Vec<_> = unpaced.map(|it| unknown_heartbeat(it.feed)).collect();
        let now = chain_time(evm).await?;
        let readings =
            try_join_all(legs.into_iter().map(|leg| read(evm, leg, now, max_age))).await?;
        let value: BigRational = readings.iter().map(Reading::value).product();
        let shown = match &readings[..] {
            [only] if !only.leg.inverted => Decimal::from_units(only.answer, only.decimals),
            _ => price(&value),
        };
        let updated = readings.iter().map(|it| it.updated).min().unwrap_or(now);
        let feeds: Vec<_> = readings.iter().map(|it| it.leg.feed.to_string()).collect();
        let (age, feeds) = (now.since(updated), feeds.join(" and "));
        let when = format!("updated {age} ago, at {updated:#}");

        let Some((base, quote)) = names else {
            let claimed = readings.iter().filter_map(|it| it.description.as_deref());
            return Ok(Output::new(format!("The unlisted feed {feeds} says {shown}, {when}."))
                .fact(Fact::new(&feeds, "price", shown))
                .facts(timing(&feeds, updated, age))
                .facts(claimed.map(|it| Fact::new(&feeds, "description", it).untrusted()))
                .gaps(["who runs this feed, and what it prices.".to_owned()])
                .gaps(gaps));
        };
        gaps.extend([&base, &quote].into_iter().filter(|it| it.is_bridged).map(Side::peg));
        let (base, quote) = (base.symbol, quote.symbol);
        let subject = format!("{base}/{quote}");
        let mut summary = format!("1 {base} is {shown} {quote} by Chainlink ({feeds}), {when}.");
        let mut facts = vec![Fact::new(&subject, "price", shown).unit(&quote)];
        if let Some(amount) = args.amount {
            let worth = exact(amount.to_units(amount.places())?, amount.places()) * value;
            let worth = price(&worth);
            summary += &format!(" {amount} {base} is worth {worth} {quote}.");
            facts.push(Fact::new(format!("{amount} {base}"), "worth", worth).unit(&quote));
        }
        let feeds = readings.iter().map(|it| Fact::new(&subject, "feed", it.leg.feed));
        facts.extend(timing(&subject, updated, age).into_iter().chain(feeds));
        Ok(Output::new(summary).facts(facts).gaps(gaps))
    }
}

/// The base units of `asset` that `dollars` are worth, rounded down, and the rate in words.
pub(crate) async fn dollars_in(
    context: &Context,
    asset: &AssetInfo,
    dollars: Decimal,
) -> Result<(U256, String)> {
    let (evm, symbol) = (context.evm(), &asset.symbol);
    let hint = "Give the amount in the asset's own units.";
    // Anybody can give a token the symbol of one that has a feed.
    if !asset.listed {
        let message = format!("{} is not a listed token, so it has no price in dollars", asset.id);
        return Err(Problem::input("unknown-feed", message, hint));
    }
    let with_hint = |mut problem: Problem| {
        hint.clone_into(&mut problem.hint);
        problem
    };
    let (sides, legs) = resolve(context.network(), &format!("{symbol}/usd")).map_err(with_hint)?;
    let now = chain_time(evm).await?;
    let readings = try_join_all(legs.into_iter().map(|leg| read(evm, leg, now, None)))
        .await
        .map_err(with_hint)?;
    let rate: BigRational = readings.iter().map(Reading::value).product();
    let updated = readings.iter().map(|it| it.updated).min().unwrap_or(now);
    let mut basis = format!("1 {symbol} is ${} by Chainlink, as of {updated:#}", price(&rate));
    if let Some((base, _)) = sides.filter(|(base, _)| base.is_bridged) {
        basis += &format!(", if it keeps its peg to {}", base.priced_as.to_uppercase());
    }
    let worth = over(exact(dollars.to_units(dollars.places())?, dollars.places()), rate);
    Ok((rounded_down(&worth, asset.decimals).to_units(asset.decimals)?, basis))
}

fn timing(subject: &str, updated: Timestamp, age: Period) -> [Fact; 2] {
    [
        Fact::new(subject, "age", age.seconds()).unit("seconds"),
        Fact::new(subject, "updated_at", format!("{updated:#}")),
    ]
}

/// What is priced in what, where the registry says, and the feeds whose product is that price.
type Resolved = (Option<(Side, Side)>, Vec<Leg>);

fn resolve(network: &Network, text: &str) -> Result<Resolved> {
    let registry = network.registry();
    let leg = |feed, inverted| Leg { feed, inverted, heartbeat: registry.heartbeat(feed) };
    let mut pair = text.trim().to_lowercase();
    if pair.starts_with("0x") && !pair.contains('/') {
        let feed = parse_address(text.trim())?;
        match registry.name_of(feed) {
            Some(name) => pair = name.to_lowercase(),
            None => return Ok((None, vec![leg(feed, false)])),
        }
    }
    let pair = pair.trim_start_matches(PREFIX);
    let (base, quote) = pair.split_once(['/', '-']).unwrap_or((pair, "usd"));
    let sides = (Side::of(network, base.trim()), Side::of(network, quote.trim()));
    let (base, quote) = (&*sides.0.priced_as, &*sides.1.priced_as);
    let feed = |base, quote, inverted| {
        registry.contract(&format!("{PREFIX}{base}-{quote}")).map(|feed| leg(feed, inverted))
    };
    let direct = feed(base, quote, false).or_else(|| feed(quote, base, true)).map(|it| vec![it]);
    let crossed = || Some(vec![feed(base, "usd", false)?, feed(quote, "usd", true)?]);
    // One feed over itself would put a bridged token at par with its original, whatever it trades at.
    let is_peg = base == quote && (sides.0.is_bridged || sides.1.is_bridged);
    let name = network.name();
    let legs = direct.or_else(crossed).filter(|_| !is_peg).ok_or_else(|| {
        let (wanted, listed) = (format!("{base}-{quote}"), registry.contracts());
        let known = suggest(&wanted, listed.filter_map(|(name, _)| name.strip_prefix(PREFIX)));
        Problem::input(
            "unknown-feed",
            format!(
                "{name} lists no feed for {}",
                quoted(&format!("{}/{}", sides.0.symbol, sides.1.symbol))
            ),
            format!(
                "{known} Give a feed's address, or list it as {PREFIX}BASE-QUOTE under \
                 [networks.{name}.contracts]. swap_quote gives a pool's price."
            ),
        )
    })?;
    Ok((Some(sides), legs))
}

async fn read(evm: &Evm, leg: Leg, now: Timestamp, max_age: Option<Period>) -> Result<Reading> {
    let feed = leg.feed;
    let (_, round, decimals, description) = try_join!(
        evm.require_code(feed),
        evm.try_call(feed, latestRoundDataCall {}),
        evm.try_call(feed, decimalsCall {}),
        evm.try_call(feed, descriptionCall {}),
    )?;
    let Some((round, decimals)) = round.zip(decimals) else {
        let hint = "Give a feed's address. For a token's price in pools, use swap_quote.";
        return Err(Problem::input("not-a-feed", format!("{feed} is not a price feed"), hint));
    };
    let hint = "Do not rely on it. swap_quote gives a pool's price.";
    if !round.answer.is_positive() || round.updatedAt.is_zero() {
        let message = format!("the feed {feed} has no valid price: it answers {}", round.answer);
        return Err(Problem::failed("bad-price", message, hint));
    }
    let updated = Timestamp::from_seconds(round.updatedAt.saturating_to());
    let age = now.since(updated);
    let limit =
        max_age.unwrap_or_else(|| overdue_after(leg.heartbeat.unwrap_or(SLOWEST_HEARTBEAT)));
    if age > limit {
        let pace = leg.heartbeat.map(|it| format!(" (it should report every {it})"));
        let message = format!(
            "the feed {feed} is stale: its last update was {age} ago, at {updated:#}, and the \
             limit is {limit}{}",
            pace.unwrap_or_default()
        );
        return Err(Problem::failed("stale-price", message, hint));
    }
    let description = description.map(|it| shorten(&one_line(&it), 100).into_owned());
    Ok(Reading { leg, answer: round.answer.into_raw(), decimals, updated, description })
}

/// The age at which an update is overdue. A round starts at the heartbeat and takes a moment to be
/// mined, so a fast feed gets a minute more, and a daily one an hour.
fn overdue_after(heartbeat: Period) -> Period {
    let seconds = heartbeat.seconds();
    Period::from_seconds(seconds.saturating_add((seconds / 24).max(60)))
}

fn unknown_heartbeat(feed: Address) -> String {
    let limit = overdue_after(SLOWEST_HEARTBEAT);
    format!("how often {feed} should report, so it counts as stale only after {limit}.")
}

impl Side {
    fn of(network: &Network, name: &str) -> Self {
        let (registry, underlying) = (network.registry(), network.underlying(name));
        // Only the coin's own wrapper is sure to be worth the same.
        if !name.contains('.') && underlying.eq_ignore_ascii_case(network.symbol()) {
            let symbol = underlying.to_uppercase();
            return Self { symbol, priced_as: underlying, is_bridged: false };
        }
        let listed = registry.token(name);
        let symbol = listed.map_or_else(|| name.to_uppercase(), |it| it.symbol.clone());
        let has_feed = |it: &&str| registry.contract(&format!("{PREFIX}{it}-usd")).is_some();
        let original = name.split_once('.').filter(|_| listed.is_some() && !has_feed(&name));
        let original = original.and_then(|(it, _)| [it, &underlying].into_iter().find(has_feed));
        Self { symbol, priced_as: original.unwrap_or(name).into(), is_bridged: original.is_some() }
    }

    fn peg(&self) -> String {
        let (symbol, original) = (&self.symbol, self.priced_as.to_uppercase());
        format!(
            "whether {symbol} keeps its peg. It has no feed of its own, so this is the price of \
             {original}. swap_quote gives what a pool pays for it."
        )
    }
}

impl Reading {
    fn value(&self) -> BigRational {
        let value = exact(self.answer, self.decimals);
        if self.leg.inverted { over(exact(U256::ONE, 0), value) } else { value }
    }
}
