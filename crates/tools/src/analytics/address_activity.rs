//! Token flows and counterparties of an address.

mod statement;

use std::{num::NonZeroUsize, ops::ControlFlow};

use avalanche_ai_chain::Order;
use avalanche_ai_gate::{Account, MY_WALLET, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{AssetId, Period, Problem, Result};
use avalanche_ai_words::grammar::{Built, Forms, Lack, Roles};
use schemars::JsonSchema;
use serde::Deserialize;
use statement::{Direction, Statement};

use crate::history::{Format, Stretch, TokenTransfer, scan, widen_for_total};

const MAX_TRANSFERS: usize = 2000;

pub(super) struct AddressActivity;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// Whose flows: an address, a contact's name or "my wallet".
    address: Account,
    /// Only this token: a listed symbol or an address. Default: every ERC-20 token.
    token: Option<String>,
    /// Only what came in, or only what went out.
    direction: Option<Direction>,
    /// Only transfers with this address or contact.
    counterparty: Option<Account>,
    /// Only this many of the latest.
    last: Option<NonZeroUsize>,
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
        says: "the [last {last} ][{token} ][{token!}token ]transfers of {address}[ that went {direction}][, with {counterparty}]\
            [{since!}{until!}{from_block!}{to_block!}{last_blocks!}, in the last 7 days][, as {format}]\
            [{token!}, leaving out AVAX itself and transactions that move no token]",
        example: "What USDC went in and out of my wallet last week?",
        asks: &[
            "last|latest|recent <last:count> [<symbol>] transactions|transfers|txs|payments",
            "!what happened in|on|to|with <address+:account>",
            "anything happen in|on|to|with <address+:account>",
            "everything|all <address+:party> received|sent|spent|paid",
            "much|what <address+:account> (have|has|ve) paid|spent|sent|received",
            "activity|history|statement|inflow|outflow|flow|counterparty|spending|expenses|income|cashflow",
            "in and out",
            "went|came|come|go|gone in|out|into",
            "what [has] left <account>",
            "transfers|transactions|txs|payments of|to|from|for|by|with|into|out|between [of] <account>",
            "<whose> [recent|latest|last|token] [<symbol>] transfers|transactions|txs|payments",
            "recent|latest|outgoing|incoming [<symbol>] transactions|transfers|txs|payments",
            "what|much|who|whom * did|has|have <party> pay|paid|receive|spend|spent|send|sent|get|earn",
            "what <account> [have|has] paid|spent|sent|received",
            "who [has] paid|sent",
            "been (doing|up to)",
            "transact|interact|trade with",
            "<account> and <account> transact|interact|trade",
            "!^ export|download|save * transfers|transactions|history|activity|statement|payments => format=csv",
            "^ transfer history",
            "much|many [<symbol>] went|came|moved from|to <account>",
            "anything|something [new] from|to <other>",
            "last thing|payment|transfer <account> sent|paid|received",
            "last|latest|recent <last,token:money> transactions|transfers|txs|payments",
            "has|have|did <address+:other> move [any] <symbol>",
            "last|latest few [token] transfers|transactions|txs|payments",
            "!<symbol> [been] received by <address+:account> => direction=in",
            "!<symbol> [been] sent by <address+:account> => direction=out",
            "transfers|transactions touch|involve <address+:account>",
            "total <symbol> sent|spent|paid|received",
        ],
        roles: &[
            "<_:range>",
            "as|to|into <_file:file>",
            "[as|to|in|into] csv|spreadsheet [file] => format=csv",
            "token <token:address>",
            "(in and out|in or out|sent and received|send and receive|incoming and outgoing|inflow and outflow|net) => direction=both",
            "did|has|have|does <address+:party> pay|paid|spend|spent|send|sent [out] => direction=out",
            "did|has|have|does <address+:party> (receive|get|earn|been paid) => direction=in",
            "did|has|have|does <address+:party> been|transact|interact",
            "what <address+:account> paid|spent|sent => direction=out",
            "what <address+:account> received => direction=in",
            "who [has] paid|sent [tokens|money|funds|<symbol>] [to] <address+:party> => direction=in",
            "(out of|left) <address+:account> => direction=out",
            "into <address+:account> => direction=in",
            "(between|have|has|did) <address:account> and <counterparty:account>",
            "from|by <_payer:party>",
            "to <_payee:party>",
            "<address:whose>",
            "of <address+:parties>",
            "activity|history|statement|transfers|transactions|txs|payments|flow for <address+:parties>",
            "for <address+:other>",
            "pay|paid|send|sent <_payee:account>",
            "with <counterparty:other>",
            "(outgoing|outflow|spending|expenses|went out|go out|gone out|paid|spent|sent) => direction=out",
            "(incoming|inflow|income|came in|come in|received) => direction=in",
            "<address:other>",
            "<token+:symbol>",
            "<whose> [last|latest|recent] [<count>] [<symbol>] payments => direction=out",
            "(in total|altogether|so far|overall) => _total=true",
        ],
        harmless: "token wallet account address transfer transaction payment lately recently \
            recent money fund over past during move who whom when count many sent send pay paid \
            receive",
        build: calls,
        ..Forms::NONE
    };
}

/// Puts the payer and the payee of a request as the tool has them: from one account's side.
fn calls(mut roles: Roles) -> Built {
    if let Some(file) = roles.take("_file") {
        let hint = format!(
            "End it with \"as CSV\", and send the output to the file: avalanche-ai run \"… as CSV\" > {file}"
        );
        return Err(Lack::refusal("a question writes no file", hint));
    }
    for (party, own_side, other_side) in [("_payer", "out", "in"), ("_payee", "in", "out")] {
        let Some(party) = roles.take(party) else { continue };
        let (role, direction) = match roles.one("address") {
            Some(account) if account != party => ("counterparty", other_side),
            _ => ("address", own_side),
        };
        // "What did alice pay from treasury?" fits neither side.
        if roles.has("counterparty")
            || roles.one("direction").is_some_and(|it| it != direction && it != "both")
        {
            return Err(Lack::Other);
        }
        roles.set(role, party);
        roles.default_to("direction", direction);
    }
    if roles.one("direction") == Some("both") {
        roles.take("direction");
    }
    widen_for_total(&mut roles);
    roles.default_to("address", MY_WALLET);
    Ok(roles.each())
}

impl ReadTool for AddressActivity {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let account = context.contract(&args.address)?;
        let counterparty = args.counterparty.map(|it| context.contract(&it)).transpose()?;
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

        // Look-alikes are told by all the transfers, so the others are dropped only afterwards.
        let mut statement = Statement::read(context.evm(), account, token, transfers).await?;
        statement.narrow(args.direction, counterparty, args.last);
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
