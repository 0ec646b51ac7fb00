//! Token flows and counterparties of an address.

mod statement;

use std::ops::ControlFlow;

use avalanche_ai_chain::Order;
use avalanche_ai_gate::{Account, Fill, MY_WALLET, Missing, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{AssetId, Period, Problem, Result};
use avalanche_ai_words::Words;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use statement::Statement;

use crate::history::{Format, Stretch, TokenTransfer, scan};

const MAX_TRANSFERS: usize = 2000;

pub(super) struct AddressActivity;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// Whose flows: an address, a contact's name or "my wallet".
    address: Account,
    /// Only this token: a listed symbol or an address. Default: every ERC-20 token.
    token: Option<String>,
    #[serde(flatten)]
    stretch: Stretch,
    /// csv gives the transfers as a spreadsheet.
    #[serde(default)]
    format: Format,
}

impl Tool for AddressActivity {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "address_activity",
        "Which ERC-20 tokens went in and out of an address, and with whom? Forged and zero-value \
         transfers are flagged and not counted. Default range: the last 7 days.",
        &[
            "activity",
            "in and out",
            "went in",
            "went out",
            "inflow",
            "outflow",
            "flows",
            "counterparty",
            "history",
            "statement",
            "transfers of <account>",
            "transfers to <account>",
            "transfers from <account>",
            "transactions of <account>",
            "what did * pay",
            "what did * receive",
            "did * spend",
            "recent transactions",
            "recent transfers",
            "who paid",
            "transfers for <account>",
            "transactions for <account>",
            "much * did * receive",
            "much * did * send",
            "what <account> paid",
            "what <account> spent",
            "what <account> sent",
            "what <account> received",
            "who sent",
            "been doing",
            "been up to",
            "transact with",
            "interact with",
            "trade with",
        ],
    );

    fn fill(words: &Words) -> Fill {
        let ours = words.has_any(&["did we", "did i", "our", "my"]).then_some(MY_WALLET);
        let address = words
            .accounts()
            .first()
            .copied()
            .or(ours)
            .ok_or(Missing("an address or a contact's name"))?;
        let token = words.symbols().first().copied();
        let arguments =
            json!({"address": address, "token": token, "format": Format::in_words(words)});
        Ok(vec![Stretch::fill(words, arguments)])
    }
}

impl ReadTool for AddressActivity {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let account = context.contract(&args.address)?;
        let token = match args
            .token
            .as_deref()
            .map(|it| context.network().asset_id(it))
            .transpose()?
        {
            None => None,
            Some(AssetId::Token(token)) => Some(token),
            Some(AssetId::Native) => {
                return Err(Problem::input(
                    "no-coin-history",
                    format!(
                        "{} moves without events, so a node cannot list its transfers",
                        context.network().symbol()
                    ),
                    "Use balance_get at two blocks for the net change, or payment_find for one payment.",
                ));
            }
        };
        let blocks = args.stretch.blocks(context.evm(), Some(Period::from_days(7))).await?;
        let (tokens, account_only) = (token.as_slice(), [account]);
        let filters = vec![
            TokenTransfer::filter(tokens, &account_only, &[]),
            TokenTransfer::filter(tokens, &[], &account_only),
        ];

        let mut transfers = Vec::new();
        let coverage = scan(&context, filters, blocks, Order::NewestFirst, |log| {
            transfers.extend(TokenTransfer::of(&log));
            if transfers.len() < MAX_TRANSFERS {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(format!("one call lists at most {MAX_TRANSFERS} transfers"))
            }
        })
        .await?;
        transfers.reverse();

        let statement = Statement::read(context.evm(), account, token, transfers).await?;
        let coin = context.network().symbol();
        let blind = token
            .is_none()
            .then(|| format!("transfers of {coin} itself, which leave no events, and NFTs."));
        let output = Output::new(statement.summary(&coverage.in_words())).facts(statement.totals());
        let output = coverage.describe(output).gaps(blind).facts(statement.details());
        Ok(match args.format {
            Format::Json => output.with("transfers", statement.lines()),
            Format::Csv => output.with("csv", statement.csv()?),
        })
    }
}
