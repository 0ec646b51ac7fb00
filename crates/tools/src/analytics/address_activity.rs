//! Token flows and counterparties of an address.

mod statement;

use std::ops::ControlFlow;

use avalanche_ai_chain::Order;
use avalanche_ai_gate::{Account, MY_WALLET, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{AssetId, Period, Problem, Result};
use avalanche_ai_words::grammar::Forms;
use schemars::JsonSchema;
use serde::Deserialize;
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
    );

    const FORMS: Forms = Forms {
        says: "the [{token} ]transfers of {address}[, as {format}]",
        asks: &[
            "<whose> last|latest|recent <count> transactions|transfers|txs|payments",
            "!what happened in|on|to|with <address+:account>",
            "everything|all <address+:party> received|sent|spent|paid",
            "much|what <address+:account> (have|has|ve) paid|spent|sent|received",
            "activity|history|statement|inflow|outflow|flow|counterparty|spending|expenses|income|cashflow",
            "in and out",
            "went|came|come|go in|out|into",
            "transfers|transactions|txs|payments of|to|from|for|by <account>",
            "<whose> [recent|latest|last] [<symbol>] transfers|transactions|txs|payments",
            "recent|latest|outgoing|incoming transactions|transfers|txs|payments",
            "what|much|who|whom * did|has|have <party> pay|paid|receive|spend|spent|send|sent|get|earn",
            "what <account> [have|has] paid|spent|sent|received",
            "who [has] paid|sent",
            "been (doing|up to)",
            "transact|interact|trade with",
            "!^ export|download * transfers|transactions|history|activity|statement => format=csv",
            "^ transfer history",
        ],
        roles: &[
            "<_:range>",
            "[as|to|in|into] csv|spreadsheet [file] => format=csv",
            "token <token:address>",
            "did|has|have|does <address+:party> pay|paid|receive|spend|spent|send|sent|get|been|transact|interact",
            "what <address+:account> paid|spent|sent|received",
            "of|for <address+:parties>",
            "who [has] paid|sent <address+:party>",
            "<address:other>",
            "<address:whose>",
            "<token+:symbol>",
        ],
        harmless: "token wallet account address transfer transaction payment lately recently \
            recent receive send sent pay paid money fund over past last during move",
        build: |mut roles| {
            roles.default_to("address", MY_WALLET);
            Ok(roles.each())
        },
        ..Forms::NONE
    };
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
