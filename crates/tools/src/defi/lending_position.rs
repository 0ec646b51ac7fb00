//! `lending_position`: an Aave v3 account, or the pool's rates.

use avalanche_ai_chain::Network;
use avalanche_ai_gate::{Account, MY_WALLET, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{Address, AssetId, Fact, Problem, Result, U256, text::quoted};
use avalanche_ai_words::grammar::{Forms, Lack};
use futures::future::try_join_all;
use num_rational::BigRational;
use num_traits::{Signed, Zero};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    aave::{Aave, Position, Stake},
    figures::{exact, over, percent, price, rest, rounded},
};
use crate::basic::amount_in_words;

const POOL: &str = "aave-v3-pool";

pub(super) struct LendingPosition;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// Whose position: an address, a contact's name or "my wallet". Leave it out for rates.
    address: Option<Account>,
    /// Give this reserve's rates: a symbol or an address. Default, with no address: all.
    token: Option<String>,
    /// Another Aave v3 pool than the listed one.
    pool: Option<Account>,
}

impl Tool for LendingPosition {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "lending_position",
        "An Aave v3 account's collateral, debt, rates, health factor and liquidation prices. With \
         no address, a reserve's supply and borrow rates.",
    );

    const FORMS: Forms = Forms {
        says: "[the Aave position of {address}][{address!}Aave's rates][ for {token}]",
        example: "How close am I to liquidation?",
        asks: &[
            "!^ supply|borrow|deposit|lend rate|apy|apr",
            "liquidation|liquidate|underwater => _position=true",
            "!health factor => _position=true",
            "liquidation price => _position=true",
            "collateral|debt|loan|position|ltv|owe => _position=true",
            "aave|borrow|lend|lending",
            "apy|apr|interest|yield * <contract>",
            "<contract> * apy|apr|interest|yield",
            "supply|borrow|lending|deposit rate|apy|apr",
            "benqi => _other=true",
            "!price * liquidate",
        ],
        roles: &[
            "aave => _aave=true",
            "(can i borrow|i|we borrowed|supplied|lent) => _position=true",
            "of|for <address+:other>",
            "<address+:other>",
            "<address:whose>",
            "close|safe|healthy is <address:party>",
            "<token+:symbol>",
        ],
        harmless: "close risk safe healthy price rate v3 more drop fall far margin call earn \
            supplied wallet account danger near ratio market cost day when pay what would",
        build: |mut roles| {
            if roles.has("_other") && !roles.has("_aave") {
                return Err(Lack::refusal(
                    "only Aave v3 can be read",
                    "Ask \"What is my Aave position?\"",
                ));
            }
            if roles.has("_position") {
                roles.default_to("address", MY_WALLET);
            }
            // A position is given whole, with every token in it.
            if roles.has("address") {
                roles.take("token");
            }
            Ok(roles.each())
        },
        ..Forms::NONE
    };
}

/// Lines of a summary, with the facts behind them.
#[derive(Default)]
struct Report {
    lines: Vec<String>,
    facts: Vec<Fact>,
    gaps: Vec<String>,
}

impl ReadTool for LendingPosition {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let network = context.network();
        let user = args.address.as_ref().map(|it| context.contract(it)).transpose()?;
        let pool = match &args.pool {
            Some(pool) => context.contract(pool)?,
            None => network.registry().contract(POOL).ok_or_else(|| {
                let name = network.name();
                let hint = format!("List it as {POOL} under [networks.{name}.contracts].");
                Problem::input("no-lending-pool", format!("{name} lists no Aave v3 pool"), hint)
            })?,
        };
        let (aave, mut report) = (Aave::open(context.evm(), pool).await?, Report::default());
        let tokens = match (&args.token, user) {
            (Some(token), _) => vec![reserve_token(network, &aave, token)?],
            (None, None) => aave.tokens.clone(),
            (None, Some(_)) => Vec::new(),
        };
        if let Some(user) = user {
            report.position(user, &aave.position(user).await?);
        }
        if user.is_none() || !tokens.is_empty() {
            report.rates(&aave, tokens).await?;
        }
        Ok(Output::new(report.lines.join("\n")).facts(report.facts).gaps(report.gaps))
    }
}

fn reserve_token(network: &Network, aave: &Aave, text: &str) -> Result<Address> {
    let token = match network.asset_id(text)? {
        AssetId::Native => network.asset_id(&format!("W{}", network.symbol()))?,
        token => token,
    };
    aave.tokens.iter().copied().find(|it| AssetId::Token(*it) == token).ok_or_else(|| {
        let message = format!("the Aave pool {} has no reserve of {}", aave.pool, quoted(text));
        Problem::input("unknown-reserve", message, "Leave out `token` to list its reserves.")
    })
}

impl Report {
    async fn rates(&mut self, aave: &Aave, tokens: Vec<Address>) -> Result<()> {
        let reserves = aave.reserves(tokens).await?;
        let totals: Vec<_> = reserves.iter().map(|it| aave.totals(it)).collect();
        let totals = try_join_all(totals).await?;
        self.lines.push("Aave v3's rates, which change with every loan:".to_owned());
        for (reserve, (supplied, borrowed)) in reserves.iter().zip(totals) {
            let (asset, earned, paid) =
                (&reserve.asset, reserve.supply_apy(), reserve.borrow_apy());
            let (ltv, threshold) = (reserve.loan_to_value(), reserve.threshold());
            let used = percent(&over(exact(borrowed, 0), exact(supplied, 0)));
            let restriction = reserve.restriction().map(|it| format!(" It is {it}."));
            self.lines.push(format!(
                "- {}: supplying earns {earned}% a year and borrowing costs {paid}% (APY). {used}% \
                 of {} is lent out. Loan to value {ltv}%, liquidation threshold {threshold}%.{}",
                asset.symbol,
                amount_in_words(asset, supplied),
                restriction.unwrap_or_default(),
            ));
            let shares = [
                ("supply_apy", earned),
                ("borrow_apy", paid),
                ("utilization", used),
                ("loan_to_value", ltv),
                ("liquidation_threshold", threshold),
            ];
            self.facts
                .extend(shares.map(|(name, it)| Fact::new(&asset.symbol, name, it).unit("%")));
            let total = Fact::new(&asset.symbol, "total_supplied", asset.whole(supplied));
            self.facts.push(total.unit(&asset.symbol));
        }
        self.gaps.push("reward programmes, and lenders other than Aave v3.".to_owned());
        Ok(())
    }

    fn position(&mut self, user: Address, position: &Position) {
        let Position { currency, stakes, health, .. } = position;
        let [collateral, debt, borrowable] =
            [&position.collateral, &position.debt, &position.borrowable].map(|it| rounded(it, 2));
        self.facts.extend(health.map(|it| Fact::new(user, "health_factor", it)));
        let totals =
            [("collateral", collateral), ("debt", debt), ("available_to_borrow", borrowable)];
        self.facts.extend(totals.map(|(name, it)| Fact::new(user, name, it).unit(currency)));
        if stakes.is_empty() {
            return self.lines.push(format!("{user} has nothing supplied or borrowed on Aave v3."));
        }
        let standing = match health.map(|it| it.truncate(4)) {
            None => "has no debt on Aave v3, so it cannot be liquidated".to_owned(),
            Some(health) if health < 1.into() => {
                format!("can be liquidated now: its health factor on Aave v3 is {health}, below 1")
            }
            Some(health) => {
                format!("has a health factor of {health} on Aave v3; below 1 it can be liquidated")
            }
        };
        self.lines.push(format!(
            "{user} {standing}. Collateral {collateral} {currency}, debt {debt} {currency}, \
             {borrowable} {currency} left to borrow."
        ));
        stakes.iter().for_each(|stake| self.stake(stake));
        if let Some(health) = health.filter(|it| *it >= 1.into()) {
            self.liquidation_prices(position, health.to_units(18).unwrap_or(U256::MAX));
        }
    }

    fn stake(&mut self, Stake { reserve, supplied, borrowed, threshold, .. }: &Stake) {
        let (asset, symbol) = (&reserve.asset, &reserve.asset.symbol);
        if !supplied.is_zero() {
            let (amount, apy) = (amount_in_words(asset, *supplied), reserve.supply_apy());
            let role = if threshold.is_zero() { "not as collateral" } else { "as collateral" };
            self.lines.push(format!("- Supplied {amount} {role}, earning {apy}% a year."));
            self.facts.push(Fact::new(symbol, "supplied", asset.whole(*supplied)).unit(symbol));
            self.facts.push(Fact::new(symbol, "supply_apy", apy).unit("%"));
        }
        if !borrowed.is_zero() {
            let (amount, apy) = (amount_in_words(asset, *borrowed), reserve.borrow_apy());
            self.lines.push(format!("- Owes {amount}; the variable rate is {apy}% a year."));
            self.facts.push(Fact::new(symbol, "borrowed", asset.whole(*borrowed)).unit(symbol));
            self.facts.push(Fact::new(symbol, "borrow_apy", apy).unit("%"));
        }
    }

    /// For each asset, the price at which weighted collateral equals debt.
    fn liquidation_prices(&mut self, position: &Position, health: U256) {
        // What each unit of an asset's price adds to the margin. It can be on both sides.
        let exposure = |it: &Stake| {
            let decimals = it.reserve.asset.decimals;
            exact(it.supplied, decimals) * &it.threshold - exact(it.borrowed, decimals)
        };
        let margin: BigRational = position.stakes.iter().map(|it| exposure(it) * &it.price).sum();
        let ours = over(&margin + &position.debt, position.debt.clone());
        if rest(over(ours, exact(health, 18))).abs() > exact(U256::ONE, 3) {
            let gap = "liquidation prices, because the reserves do not add up to the pool's own \
                       health factor.";
            return self.gaps.push(gap.to_owned());
        }
        let (currency, before) = (&position.currency, self.lines.len());
        for stake in &position.stakes {
            let (symbol, change) =
                (&stake.reserve.asset.symbol, over(margin.clone(), exposure(stake)));
            let critical = &stake.price - &change;
            if change.is_zero() || !critical.is_positive() {
                continue;
            }
            let way = if change.is_positive() { "falls" } else { "rises" };
            let (now, critical) = (price(&stake.price), price(&critical));
            let change = percent(&over(change.abs(), stake.price.clone()));
            self.lines.push(format!(
                "Liquidation starts if {symbol} {way} {change}%, from {now} to {critical} {currency}."
            ));
            self.facts.extend([
                Fact::new(symbol, "liquidation_price", critical).unit(currency),
                Fact::new(symbol, "price", now).unit(currency),
                Fact::new(symbol, "move_to_liquidation", change).unit("%"),
            ]);
        }
        self.lines.push(if self.lines.len() == before {
            "No one price can bring liquidation alone, but interest adds to the debt.".to_owned()
        } else {
            "Each assumes that other prices stand still. Interest adds to the debt.".to_owned()
        });
    }
}
