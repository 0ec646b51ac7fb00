//! `swap`: a trade with an exact allowance, a minimum output and a deadline.

use avalanche_ai_chain::{
    COIN_UNITS, Evm,
    interfaces::Erc20::{allowanceCall, approveCall},
};
use avalanche_ai_gate::{Context, Minimum, Permit, Proposal, Spec, Tool, WriteTool};
use avalanche_ai_simulate::{Call, Fork};
use avalanche_ai_types::{
    Address, AssetId, Decimal, Period, Problem, Result, Timestamp, U256, text::quoted,
};
use avalanche_ai_words::grammar::{Forms, Lack, need};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    chain_time,
    figures::shortfall,
    route::{Quote, Terms},
    token_approve::must_clear_first,
    trade::{Slippage, Trade, TradeArgs},
    trial::try_transfer,
};
use crate::{
    amount::{Payer, propose_amounts},
    basic::amount_in_words,
};

/// The time that a swap approved at the last moment has to be mined.
const TIME_TO_MINE: Period = Period::from_seconds(600);
const MAX_DEADLINE: Period = Period::from_days(30);

/// From these percentages on, the approver is warned.
const HIGH_IMPACT: u64 = 3;
const HIGH_SLIPPAGE: u64 = 3;

pub(super) struct Swap;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    #[serde(flatten)]
    trade: TradeArgs,
    /// In place of slippage: the least to accept, in whole units.
    min_output: Option<Decimal>,
    /// How long from now it stays valid, such as 20m. Default: as long as it can be approved.
    deadline: Option<Period>,
}

impl Tool for Swap {
    type Args = Args;

    const SPEC: Spec = Spec::write(
        "swap",
        "Sell an exact amount of one token for another by the best listed route, with an exact \
         allowance, a minimum output and a deadline. The sender receives the output.",
    );

    const FORMS: Forms = Forms {
        says: "Swap[ {amount}][ {sell}][ for {buy}][ with at least {min_output} {buy}][ with {slippage}% slippage][ on {exchange}][ with a deadline of {deadline}]",
        example: "Swap 10 AVAX for USDC",
        asks: &[
            "^ swap|sell|trade",
            "^ exchange|convert|turn|change|dump <money>",
            "^ buy|purchase",
            "^ use|spend <amount,sell:money> (to buy|to get|on) [some] <buy:asset>",
            "^ (export|prepare) swap [of] => export=true",
            "^ (do|make|execute) swap [of]",
        ],
        roles: &[
            "buy|purchase <amount,sell:money> worth of <buy:asset>",
            "buy|purchase <_wanted,buy:money>",
            "(for|to|into) (at least|a minimum of|no less than) <min_output,buy:money>",
            "[with|and get|to get|and receive] (at least|minimum [of|output|out]|min [out]|no less than) <min_output,_least:money> [back|out]",
            "for|to|into <_wanted,buy:money>",
            "[with|using] <amount,sell:money>",
            "(for|to|into|buy|purchase|get) [some] <buy:asset>",
            "with|using|for <sell:asset>",
            "<amount:quantity>",
            "@ [my|our] <sell:asset>",
            "[with|at|and] [max|maximum] <slippage:percent> [max] slippage [tolerance]",
            "[with|and] [keep|set] [max|maximum] slippage [tolerance] [of|at|to|under|below] <slippage:percent>",
            "(with deadline [of]|deadline [of]|valid for|within) <deadline:period>",
            "(at [the] best price|by [the] best route|at market [price])",
        ],
        common: super::trade::EXCHANGES,
        needs: &[
            need("amount|_wanted", "How much is to be sold?"),
            need("sell|_wanted", "Which token is to be sold?"),
            need("buy", "For which token?"),
        ],
        build: |roles| {
            let buy = roles.one("buy").unwrap_or_default();
            if COIN_UNITS.contains(&buy) {
                return Err(Lack::Other);
            }
            if roles.has("_wanted") {
                let hint = "Give the amount to sell, as in \"Swap 10 AVAX for at least 200 USDC\".";
                return Err(Lack::refusal(
                    "a swap sells an exact amount, and cannot buy one",
                    hint,
                ));
            }
            if roles.all("exchange").len() > 1 {
                return Err(Lack::refusal(
                    "it names more than one exchange",
                    "Name one, or none to get the best.",
                ));
            }
            if roles.one("_least").is_some_and(|least| least != buy) {
                let hint = format!("Give it in {buy}, which is what comes back.");
                return Err(Lack::refusal("the minimum is in another token than is bought", hint));
            }
            Ok(roles.each())
        },
        ..Forms::NONE
    };
}

impl WriteTool for Swap {
    async fn prepare(&self, permit: Permit<Args>, from: Address) -> Result<Proposal> {
        let (args, context) = permit.open();
        if args.min_output.is_some() && args.trade.slippage.is_some() {
            let message = "both slippage and min_output are given";
            return Err(Problem::input("bad-argument", message, "Give one of them."));
        }
        let amounts = [(args.trade.amount, context.network().asset_id(&args.trade.sell)?)];
        propose_amounts(&context, from, &amounts, |payer| args.propose(&context, payer)).await
    }
}

impl Args {
    async fn propose(&self, context: &Context, payer: Payer) -> Result<Proposal> {
        let (evm, deadline) = (context.evm(), deadline(context, self.deadline).await?);
        let (trade, from) = (self.trade.quote(context, Some(payer)).await?, payer.address);
        let (Trade { sell, buy, .. }, amount) = (&trade, trade.best.sold);
        let (sold, held) = (amount_in_words(sell, amount), evm.asset_balance(sell.id, from).await?);
        if held < amount {
            return Err(evm.too_little(from, (sell, held), &format!("to sell {sold}")).await);
        }

        let (quote, expected) = rehearse(evm, &trade, from).await?;
        let least = match self.min_output {
            Some(least) => least.to_units(buy.decimals)?,
            None => trade.slippage.least(expected),
        };
        let [shown_least, shown_expected] = [least, expected].map(|it| amount_in_words(buy, it));
        if least > expected {
            let message = format!("{sold} buys {shown_expected}, less than {shown_least}");
            return Err(Problem::failed("below-minimum", message, "Wait, or accept less."));
        }
        if least < Slippage::MAX.least(expected) {
            let message = format!("{shown_least} is too little to protect {shown_expected}");
            return Err(Problem::input("bad-slippage", message, "Give a higher min_output."));
        }

        let (route, slippage, impact) = (&quote.route, shortfall(least, expected), quote.impact());
        let title = format!("Swap {sold} for at least {shown_least}");
        let mut proposal = Proposal::new(&title)
            .beneficiary(route.exchange.router)
            .note(format!(
                "Expected: {shown_expected} on {}. Price impact {impact}%, slippage {slippage}%.",
                route.in_words()
            ))
            .note(format!("Deadline: {deadline:#}. Until then the minimum stays as it is."));
        // Whoever made an unlisted token can set its price, and take what is paid for it.
        if let (AssetId::Token(token), false) = (buy.id, buy.listed) {
            proposal = proposal.beneficiary(token);
        }
        proposal.minimum = Some(Minimum { asset: buy.id, amount: least });
        let pool_name = format!("a pool of {}", route.exchange.name);
        proposal.intermediaries =
            route.pool_addresses().map(|it| (it, pool_name.clone())).collect();
        proposal.notes.extend(trade.note.clone());
        proposal.notes.extend(trade.gaps.iter().map(|gap| format!("Not compared: {gap}")));
        proposal = warn(proposal, &trade, quote, expected, slippage);
        if let AssetId::Token(token) = sell.id {
            proposal = allow(proposal, evm, token, from, quote, &sold).await?;
        }
        let deadline = U256::from(deadline.seconds());
        Ok(proposal.step(title, route.call(Terms { trader: from, amount, least, deadline })))
    }
}

/// The approved bytes cannot change, so by default they stay good for as long as they can be
/// approved. The minimum output, and the simulation after approval, protect the price.
async fn deadline(context: &Context, given: Option<Period>) -> Result<Timestamp> {
    let now = chain_time(context.evm()).await?;
    match given {
        None => Ok(now.plus(context.approval_expiry()).plus(TIME_TO_MINE)),
        Some(period) if period.seconds() > 0 && period <= MAX_DEADLINE => Ok(now.plus(period)),
        Some(period) => {
            let message = format!("a deadline of {period} is not between 1s and {MAX_DEADLINE}");
            Err(Problem::input("bad-deadline", message, "Give a period such as 20m."))
        }
    }
}

/// The route to take, and what it delivers to `trader` in simulation.
async fn rehearse<'a>(evm: &Evm, trade: &'a Trade, trader: Address) -> Result<(&'a Quote, U256)> {
    let (fork, best) = (Fork::latest(evm).await?, &trade.best);
    let first = best.route.try_swap(&mut fork.clone(), trader, best.sold).await?;
    if let Ok(arrived) = first
        && arrived >= best.bought
    {
        return Ok((best, best.bought));
    }
    // Something is kept on the way. Only some routers can hold a minimum against that.
    let quotes: Vec<_> = [best].into_iter().chain(&trade.others).collect();
    let mut found = None;
    for quote in quotes {
        if quote.route.allows_for_tax()
            && let Ok(arrived) = quote.route.try_swap(&mut fork.clone(), trader, quote.sold).await?
            && arrived > found.map_or(U256::ZERO, |(_, most)| most)
        {
            found = Some((quote, arrived));
        }
    }
    if let Some(found) = found {
        return Ok(found);
    }
    let (asset, tax) = match (&first, trade.sell.id) {
        (Ok(arrived), _) => (&trade.buy, shortfall(*arrived, best.bought)),
        (Err(_), AssetId::Token(token)) => {
            let arrived = try_transfer(&fork, token, trader, best.sold).await?;
            (&trade.sell, arrived.map(|it| shortfall(it, best.sold)).unwrap_or_default())
        }
        (Err(_), AssetId::Native) => (&trade.sell, Decimal::default()),
    };
    let route = best.route.in_words();
    Err(match first {
        Err(why) if tax.is_zero() => Problem::failed(
            "reverted",
            format!("the swap on {route} fails at any price: {}", quoted(&why)),
            "More slippage would not help. token_check shows whether a token can be traded.",
        ),
        _ => Problem::failed(
            "transfer-tax",
            format!("{} keeps {tax}% of a transfer, which {route} cannot allow for", asset.symbol),
            "More slippage would not help. Such a token needs a V2-style pool.",
        ),
    })
}

fn warn(
    mut proposal: Proposal,
    Trade { buy, .. }: &Trade,
    quote: &Quote,
    expected: U256,
    slippage: Decimal,
) -> Proposal {
    if expected < quote.bought {
        let message = format!(
            "A token taxes transfers: {}% less arrives than the {} that the exchange quotes. The \
             minimum is worked out from what arrives.",
            shortfall(expected, quote.bought),
            amount_in_words(buy, quote.bought),
        );
        proposal = proposal.warning("transfer-tax", message);
    }
    if quote.impact() >= HIGH_IMPACT.into() {
        let message = format!("The size of this trade worsens its price by {}%.", quote.impact());
        proposal = proposal.warning("high-price-impact", message);
    }
    if slippage >= HIGH_SLIPPAGE.into() {
        let message = format!("Whoever trades just before this swap can take {slippage}% of it.");
        proposal = proposal.warning("high-slippage", message);
    }
    if !buy.listed {
        let message =
            format!("{} is not listed. token_check tries whether it can be sold.", buy.id);
        proposal = proposal.warning("unlisted-token", message);
    }
    proposal
}

/// Adds the steps that let the router take what is sold, unless it already may.
async fn allow(
    mut proposal: Proposal,
    evm: &Evm,
    token: Address,
    owner: Address,
    quote: &Quote,
    sold: &str,
) -> Result<Proposal> {
    let (spender, name) = (quote.route.exchange.router, &quote.route.exchange.name);
    let current = evm.call(token, allowanceCall { owner, spender }).await?;
    if current >= quote.sold {
        return Ok(proposal);
    }
    let set = |amount| Call::function(owner, token, &approveCall { spender, amount });
    if !current.is_zero() && must_clear_first(evm, &set(quote.sold)).await {
        proposal = proposal.step("Set the allowance to 0 first", set(U256::ZERO));
    }
    Ok(proposal.step(format!("Let the router of {name} spend {sold}"), set(quote.sold)))
}
