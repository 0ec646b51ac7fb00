//! `token_check`: a token is bought, sent on and sold again on a fork.

use std::cmp::Reverse;

use avalanche_ai_chain::Evm;
use avalanche_ai_gate::{Account, Context, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_simulate::Fork;
use avalanche_ai_types::{
    Address, AssetId, AssetInfo, Capability, Decimal, Fact, Problem, Result, U256, Wei,
};
use avalanche_ai_words::grammar::{Forms, need};
use futures::{future::try_join_all, try_join};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    powers::{Holders, findings},
    suspects::suspects,
};
use crate::{
    defi::{Arrival, Market, Quote, shortfall, stranger, try_transfer},
    history::{TokenTransfer, recent_logs},
    inspection::inspect,
};

/// How many of a token's latest recipients are asked whether they still hold some.
const MAX_HOLDERS: usize = 10;

/// From these percentages on, a tax is grave, a sale is as good as blocked, and a pool is thin.
const HIGH_TAX: u64 = 10;
const CONFISCATION: u64 = 50;
const THIN_POOL: u64 = 5;

/// Why no purchase can be tried, as opposed to a fault.
const NO_MARKET: [&str; 6] = [
    "no-exchange",
    "no-pool",
    "no-liquidity",
    "too-little-liquidity",
    "unknown-token",
    "same-token",
];

pub(super) struct TokenCheck;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The token's address, or a listed symbol.
    token: String,
    /// How many coins the simulated buyer spends. Default: 1.
    amount: Option<Decimal>,
    /// Somebody who holds it, from whom to try a transfer where it cannot be bought.
    holder: Option<Account>,
}

impl Tool for TokenCheck {
    type Args = Args;

    const SPEC: Spec = Spec {
        capabilities: &[Capability::ChainRead, Capability::ChainSimulate],
        ..Spec::read(
            "token_check",
            "Can a token be bought, sent on and sold again, what does it keep as tax, and does it \
             imitate a listed token? By simulation.",
        )
    };

    const FORMS: Forms = Forms {
        says: "whether the token {token} can be bought and sold",
        example: "Is the token 0x… safe to buy?",
        asks: &[
            "!safe to buy|hold|trade",
            "token * safe|risky|ok|real|genuine",
            "is <contract> safe|real|genuine|fake",
            "!honeypot|scam|rug|legit|rugpull",
            "tax",
            "fee on transfer",
            "can|cant|cannot|able|unable * sell|sold",
            "fake|airdrop",
            "real <symbol>",
            "check|vet|screen * token",
            "take * cut",
            "should * buy <other>",
            "trust * (token|<other>)",
        ],
        roles: &["<token+:other>", "<token:contract>"],
        harmless: "token buy sell random coin transfer received sent wallet suspicious pull \
            official contract why would",
        needs: &[need("token", "Which token? Give its address.")],
        ..Forms::NONE
    };
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Passed,
    Caution,
    Danger,
}

struct Report {
    token: Address,
    findings: Vec<(Level, String)>,
    facts: Vec<Fact>,
    gaps: Vec<String>,
}

impl ReadTool for TokenCheck {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let (evm, network) = (context.evm(), context.network());
        let AssetId::Token(token) = network.asset_id(&args.token)? else {
            let message = format!("{} is the chain's own coin, not a token", network.symbol());
            return Err(Problem::input("bad-argument", message, "Give a token's address."));
        };
        let wei = args.amount.unwrap_or(1.into()).to_units(Wei::DECIMALS)?;
        if wei.is_zero() {
            return Err(Problem::input("bad-amount", "the amount is 0", "Give an amount above 0."));
        }
        let (_, asset, symbol, name) = try_join!(
            evm.require_code(token),
            evm.asset(AssetId::Token(token)),
            evm.token_symbol(token),
            evm.token_name(token),
        )?;
        let mut report =
            Report { token, findings: Vec::new(), facts: Vec::new(), gaps: Vec::new() };
        report.identity(&context, &asset, symbol.as_deref());

        let quotes = async {
            let market = Market::open(evm, None).await?;
            Ok::<_, Problem>((market.quotes(&network.coin(), &asset, wei).await?, market.gaps))
        };
        let was_bought = match quotes.await {
            Ok((quotes, gaps)) => {
                report.gaps.extend(gaps);
                report.trade(evm, &asset, &quotes).await?
            }
            Err(problem) if NO_MARKET.contains(&&*problem.code) => {
                let finding = format!("Buying and selling could not be tried: {problem}.");
                report.findings.push((Level::Caution, finding));
                false
            }
            Err(problem) => return Err(problem),
        };
        if !was_bought {
            let holder = args.holder.map(|it| context.contract(&it)).transpose()?;
            report.transfer_from_holder(evm, holder).await?;
        }
        report.powers(evm).await?;
        let claims = [("symbol", symbol), ("name", name)].into_iter();
        report
            .facts
            .extend(claims.filter_map(|(what, it)| Some(Fact::new(token, what, it?).untrusted())));
        Ok(report.finish(&asset))
    }
}

impl Report {
    fn identity(&mut self, context: &Context, asset: &AssetInfo, claimed: Option<&str>) {
        let (network, name) = (context.network(), context.network().name());
        let finding = if asset.listed {
            (Level::Passed, format!("It is the listed {} of {name}.", asset.symbol))
        } else if let Some(real) = claimed.and_then(|it| network.imitated(it)) {
            self.facts.push(Fact::new(self.token, "imitates", &real));
            let genuine = network.registry().contract(&real);
            let genuine = genuine.map_or_else(|| "the coin itself".to_owned(), |it| it.to_string());
            (Level::Danger, format!("Its symbol imitates {real}, which on {name} is {genuine}."))
        } else if claimed.is_some_and(|it| !it.is_ascii()) {
            let finding = "Its symbol has characters from outside ASCII, with which it can pass \
                           for another token's.";
            (Level::Caution, finding.to_owned())
        } else {
            (Level::Passed, "It is not listed, and its symbol resembles no listed one.".to_owned())
        };
        self.findings.push(finding);
    }

    /// Buys, sends on and sells as a new holder. Says whether the purchase worked.
    async fn trade(&mut self, evm: &Evm, asset: &AssetInfo, quotes: &[Quote]) -> Result<bool> {
        // A V3 pool refuses any taxed token, which would look like a blocked sale.
        let tolerant = quotes.iter().find(|it| it.route.allows_for_tax());
        let Some(quote) = tolerant.or(quotes.first()) else { return Ok(false) };
        let (coin, route) = (evm.network().symbol(), quote.route.in_words());
        let (mut fork, buyer) = (Fork::latest(evm).await?, stranger(evm.head().await?.hash));
        let spent = format!("{} {coin}", Wei(quote.sold));
        fork.set_balance(buyer, quote.sold);
        self.facts.extend(quote.route.pool_addresses().map(|it| Fact::new(self.token, "pool", it)));
        if quote.impact() >= THIN_POOL.into() {
            let finding =
                format!("Its pool is thin: {spent} moves the price by {}%.", quote.impact());
            self.findings.push((Level::Caution, finding));
            self.facts.push(Fact::new(self.token, "price_impact", quote.impact()).unit("%"));
        }

        let bought = quote.route.try_swap(&mut fork, buyer, quote.sold).await?;
        let action = format!("Buying for {spent} on {route}");
        let Some(bought) = self.judge("buy", &action, bought, quote.bought) else {
            return Ok(false);
        };
        self.transfer(&fork, "the buyer", buyer, bought).await?;

        let back = quote.route.reversed();
        let due = back.quote_on(&mut fork, bought).await?.unwrap_or_default();
        let sold = back.try_swap(&mut fork, buyer, bought).await?;
        let action = format!("Selling those {} tokens straight back", asset.whole(bought));
        if let Some(returned) = self.judge("sell", &action, sold, due) {
            let finding = format!("The round trip returns {} of {spent}.", Wei(returned));
            self.findings.push((Level::Passed, finding));
            self.facts.push(Fact::new(self.token, "round_trip", Wei(returned)).unit(coin));
        } else {
            let gap = "whether a sale works later: a waiting time looks the same as a honeypot.";
            self.gaps.push(gap.to_owned());
        }
        Ok(true)
    }

    async fn transfer_from_holder(&mut self, evm: &Evm, holder: Option<Address>) -> Result<()> {
        let holders = match holder {
            Some(holder) => vec![holder],
            None => {
                let filter = TokenTransfer::filter(&[self.token], &[], &[]);
                let (logs, _) = recent_logs(evm, filter).await?;
                let transfers = logs.iter().filter_map(TokenTransfer::of);
                transfers.map(|it| it.to).filter(|it| !it.is_zero()).take(MAX_HOLDERS).collect()
            }
        };
        let balances = holders.iter().map(|it| evm.asset_balance(AssetId::Token(self.token), *it));
        let balances = try_join_all(balances.collect::<Vec<_>>()).await?;
        let richest = balances.into_iter().zip(holders).max().filter(|(held, _)| !held.is_zero());
        let Some((held, holder)) = richest else {
            self.gaps.push("transfers, because no holder was found. Name one with holder=.".into());
            return Ok(());
        };
        self.transfer(&Fork::latest(evm).await?, &holder.to_string(), holder, held).await
    }

    async fn transfer(
        &mut self,
        fork: &Fork,
        who: &str,
        holder: Address,
        held: U256,
    ) -> Result<()> {
        let amount = held.div_ceil(U256::from(10));
        let arrived = try_transfer(fork, self.token, holder, amount).await?;
        self.judge("transfer", &format!("A transfer from {who} to a new address"), arrived, amount);
        Ok(())
    }

    /// Who can change what the trials saw.
    async fn powers(&mut self, evm: &Evm) -> Result<()> {
        let found = inspect(evm, self.token).await?;
        let (suspects, untried) = suspects(evm, &found, Vec::new()).await?;
        for finding in findings(evm, &found, &suspects).await? {
            let is_open = matches!(finding.holders, Holders::Anyone);
            let level = if is_open { Level::Danger } else { Level::Caution };
            self.findings.push((level, finding.sentence()));
            self.facts.extend(finding.facts(self.token));
        }
        self.gaps.extend(found.gaps.iter().cloned().chain(untried));
        Ok(())
    }

    /// Records how one trial went, and gives what arrived, if anything did.
    fn judge(&mut self, kind: &str, action: &str, arrival: Arrival, due: U256) -> Option<U256> {
        let arrived = arrival.clone().unwrap_or_default();
        let tax = shortfall(arrived, due);
        let works = !arrived.is_zero() && tax < CONFISCATION.into();
        let fact = |name: &str, value: String| Fact::new(self.token, name, value);
        self.facts.push(fact(&format!("can_{kind}"), works.to_string()));
        let finding = match arrival {
            Err(why) => {
                self.facts.push(fact(&format!("{kind}_failure"), why).untrusted());
                let name = if kind == "sell" { ", as with a honeypot" } else { "" };
                (Level::Danger, format!("{action} fails{name}."))
            }
            Ok(_) => {
                self.facts.push(fact(&format!("{kind}_tax"), tax.to_string()).unit("%"));
                let level =
                    if works && tax < HIGH_TAX.into() { Level::Caution } else { Level::Danger };
                if works && tax.is_zero() {
                    (Level::Passed, format!("{action} works, with no tax."))
                } else {
                    (level, format!("{action} delivers {tax}% less than it should."))
                }
            }
        };
        self.findings.push(finding);
        (!arrived.is_zero()).then_some(arrived)
    }

    fn finish(mut self, asset: &AssetInfo) -> Output {
        self.findings.sort_by_key(|(level, _)| Reverse(*level));
        let token = match self.token.to_string() {
            address if address == asset.symbol => address,
            address => format!("{} ({address})", asset.symbol),
        };
        let headline = match self.findings.first() {
            Some((Level::Danger, _)) => format!("{token} shows signs of danger."),
            Some((Level::Caution, _)) => format!("{token} calls for caution."),
            _ => format!("{token} passed these trials, which does not make it safe."),
        };
        let lines = self.findings.iter().map(|(level, finding)| match level {
            Level::Danger => format!("\n- Danger: {finding}"),
            Level::Caution => format!("\n- Caution: {finding}"),
            Level::Passed => format!("\n- {finding}"),
        });
        let blind = [
            "powers behind functions with unusual names, and holders that the contract does not name.",
            "who can withdraw the liquidity, and rules that depend on the amount, the holder or the time.",
        ];
        Output::new(headline + &lines.collect::<String>())
            .facts(self.facts)
            .gaps(self.gaps)
            .gaps(blind.map(str::to_owned))
    }
}
