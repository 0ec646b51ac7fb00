//! `transfer`: one payment, of the coin or of an ERC-20 token.

use alloy_sol_types::sol;
use avalanche_ai_gate::{
    Account, Fill, Missing, Permit, Proposal, Spec, Tool, WriteTool, sender_and_export,
};
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{Address, AssetId, Decimal, Problem, Result};
use avalanche_ai_words::Words;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

sol! {
    function transfer(address to, uint256 amount);
}

pub(super) struct Transfer;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The recipient: an address or a contact.
    to: Account,
    /// How much, in whole units such as 1.5.
    amount: Decimal,
    /// A token's symbol or address. Default: the network's coin.
    token: Option<String>,
}

impl Tool for Transfer {
    type Args = Args;

    const SPEC: Spec = Spec::write(
        "transfer",
        "Send an amount of the coin or of an ERC-20 token to one recipient.",
        &[
            "send",
            "pay",
            "transfer",
            "send <amount>",
            "pay <amount>",
            "transfer <amount>",
            "pay <account>",
        ],
    );

    fn fill(words: &Words) -> Fill {
        let exports =
            words.orders(&["export", "prepare"]) && words.has_any(&["transfer", "payment"]);
        if !words.orders(&["send", "pay", "transfer"]) && !exports {
            return Ok(Vec::new());
        }
        let [amount] = &words.amounts()[..] else {
            return Err(Missing("one amount with its asset, such as 1.5 AVAX"));
        };
        let sender = words.account_after(&["from"]);
        let mut others = words.accounts();
        others.retain(|&it| it != amount.symbol && Some(it) != sender);
        let [to] = others[..] else { return Err(Missing("one recipient's address or name")) };
        Ok(vec![sender_and_export(
            words,
            json!({"to": to, "amount": amount.number, "token": amount.symbol}),
        )])
    }
}

impl WriteTool for Transfer {
    async fn prepare(&self, permit: Permit<Args>, from: Address) -> Result<Proposal> {
        let (Args { to, amount, token }, context) = permit.open();
        let to = context.address(&to)?;
        if amount.is_zero() {
            return Err(Problem::input("bad-amount", "the amount is 0", "Give an amount above 0."));
        }
        let id = token.map_or(Ok(AssetId::Native), |token| context.network().asset_id(&token))?;
        let (asset, held) = futures::try_join!(context.evm().asset(id), async {
            // For the coin, the simulation checks value and fee together.
            match id {
                AssetId::Native => Ok(None),
                AssetId::Token(_) => Ok(context.evm().asset_balance(id, from).await.ok()),
            }
        })?;
        let (units, symbol) = (amount.to_units(asset.decimals)?, &asset.symbol);
        if let Some(held) = held.filter(|&held| held < units) {
            let purpose = format!("for {amount} {symbol}");
            return Err(context.evm().too_little(from, (&asset, held), &purpose).await);
        }
        let call = match id {
            AssetId::Native => Call { from, to: Some(to), value: units, ..Call::default() },
            AssetId::Token(token) => {
                Call::function(from, token, &transferCall { to, amount: units })
            }
        };
        let title = format!("Send {amount} {symbol} to {to}");
        let note = format!("{amount} {symbol} is {units} base units.");
        Ok(Proposal::new(&title).step(title, call).beneficiary(to).note(note))
    }
}
