//! `swap_quote`: what a swap would pay, by the best route.

use avalanche_ai_chain::{COIN_UNITS, Evm};
use avalanche_ai_gate::{Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_simulate::Fork;
use avalanche_ai_types::{AssetId, AssetInfo, Capability, Decimal, Fact, Result, U256};
use avalanche_ai_words::grammar::{Forms, Lack, need};
use futures::try_join;

use super::{
    exchange::Pool,
    figures::{exact, over, price, shortfall},
    trade::{Trade, TradeArgs},
    trial::try_transfer,
};
use crate::basic::amount_in_words;

/// How many of the worse routes are listed.
const MAX_ALTERNATIVES: usize = 4;

pub(super) struct SwapQuote;

impl Tool for SwapQuote {
    type Args = TradeArgs;

    const SPEC: Spec = Spec {
        capabilities: &[Capability::ChainRead, Capability::ChainSimulate],
        ..Spec::read(
            "swap_quote",
            "What would selling an amount of one token for another pay? The best route over the \
             listed V2- and V3-style exchanges, its price impact and the minimum output.",
        )
    };

    const FORMS: Forms = Forms {
        says: "a quote for {amount} {sell} to {buy}[ on {exchange}][ with {slippage}% slippage]",
        example: "How much USDC would I get for 10 AVAX?",
        asks: &[
            "!quote",
            "^ swap quote|rate|price",
            "get|receive|got * for|from <money>",
            "<money> get|buy|fetch|give|bring",
            "buy|get with <money>",
            "price impact",
            "best route|rate|price",
            "swap|sell|sold|trade|convert <money>",
            "<money> in|into|for <asset>",
            "<money> to <symbol>",
            "much|many <asset> for <money>",
        ],
        roles: &[
            "<amount,sell:money>",
            "<slippage:percent> slippage",
            "slippage [of|at|to] <slippage:percent>",
            "<buy:asset>",
        ],
        common: super::trade::EXCHANGES,
        harmless: "swap sell trade receive worth rate price dex exchange good deal slippage back \
            dont only will execute best would",
        needs: &[
            need("amount", "How much of which token would be sold?"),
            need("buy", "For which token?"),
        ],
        build: |roles| {
            let is_unit = COIN_UNITS.contains(&roles.one("buy").unwrap_or_default());
            if is_unit || !roles.has("sell") || roles.one("sell") == roles.one("buy") {
                Err(Lack::Other)
            } else {
                Ok(roles.each())
            }
        },
    };
}

impl ReadTool for SwapQuote {
    async fn run(&self, permit: Permit<TradeArgs>) -> Result<Output> {
        let (args, context) = permit.open();
        let Trade { sell, buy, slippage, best, others, gaps, note } =
            args.quote(&context, None).await?;
        let (evm, pools) = (context.evm(), &best.route.pools);
        let (tax_in, tax_out) =
            try_join!(tax(evm, &sell, pools.first()), tax(evm, &buy, pools.last()))?;

        let (route, impact, least) =
            (best.route.in_words(), best.impact(), slippage.least(best.bought));
        let rate = price(&over(exact(best.bought, buy.decimals), exact(best.sold, sell.decimals)));
        let subject = format!("{} {} for {}", sell.whole(best.sold), sell.symbol, buy.symbol);
        let fact = |name, value: Decimal, unit: &str| Fact::new(&subject, name, value).unit(unit);
        let mut summary = format!(
            "{} buys {} on {route}: {rate} {} each, with a price impact of {impact}%.",
            amount_in_words(&sell, best.sold),
            amount_in_words(&buy, best.bought),
            buy.symbol,
        );
        summary.extend(note.map(|note| format!(" {note}")));
        let mut facts = vec![
            fact("amount_out", buy.whole(best.bought), &buy.symbol),
            fact("price", rate, &buy.symbol),
            fact("price_impact", impact, "%"),
            Fact::new(&subject, "route", &route),
        ];
        let taxes = [(&sell, tax_in), (&buy, tax_out)].into_iter().filter(|(_, it)| !it.is_zero());
        let taxes: Vec<_> = taxes.collect();
        for (asset, tax) in &taxes {
            summary += &format!(
                " That is before tax: {} keeps {tax}% of a transfer, so less will arrive. \
                 `swap` measures how much.",
                asset.symbol
            );
            facts.push(Fact::new(asset.id, "transfer_tax", tax).unit("%"));
        }
        if taxes.is_empty() {
            let (least, percent) = (buy.whole(least), slippage.percent());
            summary += &format!(" With {percent}% slippage, at least {least} {}.", buy.symbol);
            facts.extend([fact("minimum_out", least, &buy.symbol), fact("slippage", percent, "%")]);
        }
        if let Some(next) = others.first() {
            let (paid, route) = (buy.whole(next.bought), next.route.in_words());
            summary += &format!(" Next best: {paid} {} on {route}.", buy.symbol);
        }
        let alternatives = others.iter().take(MAX_ALTERNATIVES).map(|it| {
            Fact::new(it.route.in_words(), "alternative_out", buy.whole(it.bought))
                .unit(&buy.symbol)
        });
        let unlisted = (!buy.listed)
            .then(|| format!("whether {} can be sold again. token_check tries it.", buy.id));
        Ok(Output::new(summary)
            .facts(facts)
            .facts(best.route.pool_addresses().map(|pool| Fact::new(&subject, "pool", pool)))
            .facts(alternatives)
            .gaps(gaps)
            .gaps(unlisted))
    }
}

/// The percentage that a token keeps when a pool pays some of it out.
async fn tax(evm: &Evm, asset: &AssetInfo, pool: Option<&Pool>) -> Result<Decimal> {
    let (AssetId::Token(token), Some(pool)) = (asset.id, pool) else {
        return Ok(Decimal::default());
    };
    let amount = evm.asset_balance(asset.id, pool.address).await? / U256::from(1000);
    let arrived = try_transfer(&Fork::latest(evm).await?, token, pool.address, amount).await?;
    Ok(arrived.map(|arrived| shortfall(arrived, amount)).unwrap_or_default())
}
