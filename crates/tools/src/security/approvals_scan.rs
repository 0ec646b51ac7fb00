//! `approvals_scan`: who can still move an address's tokens.

use avalanche_ai_chain::Registry;
use avalanche_ai_gate::{Account, MY_WALLET, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_types::{AssetInfo, Decimal, Fact, Result, U256, text::count};
use avalanche_ai_words::grammar::Forms;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{
    grant::{Grant, Live, Power, is_unlimited},
    or_base_units, party,
    survey::{Survey, Wanted},
};
use crate::{basic::amount_in_words, history::Stretch};

/// The most approvals that the summary spells out. The facts hold all of them.
const MAX_LINES: usize = 15;

pub(super) struct ApprovalsScan;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// Whose tokens: an address or a contact's name. Default: my wallet.
    address: Option<Account>,
    /// Only this token or NFT collection: a listed symbol or an address. Default: all.
    token: Option<String>,
    /// Only this spender. With an ERC-20 `token` too, the allowance is read with no scan.
    spender: Option<Account>,
    #[serde(flatten)]
    stretch: Stretch,
}

impl Tool for ApprovalsScan {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "approvals_scan",
        "Which ERC-20, NFT and Permit2 approvals of an address are still live, and how much can \
         each take? Default range: the whole chain, newest first, as far as the budget goes.",
    );

    const FORMS: Forms = Forms {
        says: "the live [{token} ]approvals of {address}[ for {spender}]",
        example: "Who can spend my tokens?",
        asks: &[
            "!approval|allowance|spender",
            "drain",
            "can|could|may <spender:other> [still] spend|take|move|use|pull|withdraw|access|touch",
            "can|could <spender:party> spend|take|pull my|our|from",
            "who|what|which * can|could [still] spend|take|move|pull|withdraw|touch",
            "allowed|permission|approved|authorized to spend",
            "access to <whose>",
            "i|we [have] approved",
            "has|did|have <account> approve",
            "is <other> [still] approved",
            "wallet * safe|secure|exposed|compromised",
            "wallet * at risk",
            "from spending <whose>",
            "much of <address:whose> <token+:symbol> can|could|may <spender:account> spend|take|pull",
            "can|could * [still] take|spend|drain <whose> tokens|funds",
            "!did|have <address:me> revoke <spender:other>",
            "<spender:other> can|could [still] spend|take|move <whose>",
            "is <spender:other> [still] allowed to take|pull|move|use",
        ],
        roles: &[
            "who|whom has|have|did <address:account> approve|grant",
            "<spender:whose> [<token+:symbol>] allowance|approval on|over|for|of|from|against <address:whose>",
            "allowance|approval of <spender:other> on|over|from <address:whose>",
            "<_:range>",
            "does|has <spender:party> [still] (have|got|hold) * on|over|for|from|to <whose>",
            "is <spender:party> [still] allowed|approved|authorized",
            "stop|prevent <spender:party> from",
            "has|did|have <address:party> approve|grant|give|given",
            "approve|grant|gave|give|given [to] <spender:other>",
            "does|do <address:party> have * for|to|on <other>",
            "(from|drain|in|of|by) <address:account>",
            "<address:whose>",
            "do <address:me> have",
            "token <token:address>",
            "for|on <address:other>",
            "for|to|on <spender:party>",
            "<address:other>",
            "<token+:symbol>",
        ],
        harmless: "token wallet account address open live active outstanding risky dangerous \
            unlimited infinite contract scan review audit spend fund erc20 nft grant old existing \
            left stop dont when count",
        build: |mut roles| {
            roles.default_to("address", MY_WALLET);
            Ok(roles.each())
        },
        ..Forms::NONE
    };
}

impl ReadTool for ApprovalsScan {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let owner = context.contract(&args.address.unwrap_or_else(Account::mine))?;
        let wanted = Wanted::new(&context, owner, args.token.as_deref(), args.spender.as_ref())?;
        let (evm, registry) = (context.evm(), context.network().registry());
        let Survey { live, coverage } = wanted.survey(&context, args.stretch).await?;

        let which = wanted.in_words(&registry);
        let mut none = None;
        let found = match (live.len(), wanted.token.zip(wanted.spender)) {
            (0, Some((token, spender))) if coverage.is_none() => {
                let asset = or_base_units(token, evm.try_token(token).await?.as_ref());
                let nothing = amount_in_words(&asset, U256::ZERO);
                none = Some(
                    Fact::new(format!("{spender} on {token}"), "allowance", 0).unit(asset.symbol),
                );
                format!("{spender} can take {nothing} from {owner}: it has no live approval.")
            }
            (0, _) => format!("No live approval of {owner}{which} was found."),
            (number, _) => format!("{owner} has {}{which}:", count(number, "live approval")),
        };
        let mut lines = vec![found];
        lines.extend(live.iter().take(MAX_LINES).map(|it| line(it, &registry)));
        if let Some(more) = live.len().checked_sub(MAX_LINES).filter(|it| *it > 0) {
            lines.push(format!("- And {more} more, among the facts."));
        }
        let spenders =
            if wanted.spender.is_some() { "that spender" } else { "every listed spender" };
        let checked = coverage.as_ref().map(|it| {
            format!(
                "Checked: approval events {}, and every listed token with {spenders}. ",
                it.in_words()
            )
        });
        lines.push(format!(
            "{}The allowances are those of block {}.",
            checked.unwrap_or_default(),
            evm.pin().await?
        ));
        lines.extend(live.first().map(|Live { grant, .. }| {
            let id = grant.token_id().map(|id| format!(" token_id={id}")).unwrap_or_default();
            format!(
                "To revoke the first: avalanche-ai call approval_revoke token={} spender={}{id} \
                 from={owner} network={}",
                grant.token,
                grant.spender,
                context.network().name(),
            )
        }));
        let earlier =
            coverage.iter().filter(|it| it.is_whole() && *it.seen.start() > 0).map(|it| {
                format!("approvals before block {}, other than listed ones.", it.seen.start())
            });
        let output = Output::new(lines.join("\n"))
            .fact(Fact::new(owner, "live_approvals", live.len()))
            .facts(live.iter().flat_map(facts).chain(none))
            .with("approvals", live.iter().map(row).collect::<Vec<_>>());
        let signed = "permits and orders that are signed but not yet used, which leave no trace.";
        let output = coverage.iter().fold(output, |output, it| it.describe(output));
        Ok(output.gaps(earlier).gaps([signed.to_owned()]))
    }
}

fn line(live: &Live, registry: &Registry) -> String {
    let Grant { token, spender, power } = live.grant;
    let who = party(registry, spender, Some(live.spender_has_code));
    let amounts = || {
        let asset = asset(live);
        let limit = if is_unlimited(live.amount) {
            let kind =
                if asset.listed { &asset.symbol } else { &format!("the unlisted token {token}") };
            format!("any amount of {kind}")
        } else {
            amount_in_words(&asset, live.amount)
        };
        (limit, asset.whole(live.at_risk))
    };
    match power {
        Power::Allowance => {
            let (limit, now) = amounts();
            format!("- {who} can take {limit}; {now} is within its reach now.")
        }
        Power::Permit2 => {
            let ((limit, now), until) = (amounts(), live.expires.unwrap_or_default());
            format!(
                "- {who} can take {limit} through Permit2 until {until:#}; {now} is within its reach now."
            )
        }
        Power::Operator => format!("- {who} can take every NFT of the collection {token}."),
        Power::OneNft(id) => format!("- {who} can take NFT {id} of the collection {token}."),
    }
}

fn asset(live: &Live) -> AssetInfo {
    or_base_units(live.grant.token, live.asset.as_ref())
}

/// The limit and what is at risk, for an approval that has amounts.
fn amounts(live: &Live) -> Option<(String, Decimal)> {
    let asset = asset(live);
    let limit = match live.amount {
        amount if is_unlimited(amount) => "unlimited".to_owned(),
        amount => asset.whole(amount).to_string(),
    };
    matches!(live.grant.power, Power::Allowance | Power::Permit2)
        .then(|| (limit, asset.whole(live.at_risk)))
}

fn facts(live: &Live) -> Vec<Fact> {
    let Grant { token, spender, power } = live.grant;
    let (subject, unit) = (format!("{spender} on {token}"), asset(live).symbol);
    let Some((limit, at_risk)) = amounts(live) else {
        let which = live.grant.token_id().map_or_else(|| "all".to_owned(), |id| id.to_string());
        return vec![Fact::new(subject, power.name(), which)];
    };
    let expires = live.expires.map(|it| Fact::new(&subject, "expires", format!("{it:#}")));
    let amounts = [
        Fact::new(&subject, power.name(), limit).unit(&unit),
        Fact::new(&subject, "at_risk", at_risk).unit(unit),
    ];
    amounts.into_iter().chain(expires).collect()
}

fn row(live: &Live) -> serde_json::Value {
    let (amount, at_risk) = amounts(live).unzip();
    json!({
        "kind": live.grant.power.name(),
        "token": live.grant.token.to_string(),
        "spender": live.grant.spender.to_string(),
        "token_id": live.grant.token_id().as_ref().map(U256::to_string),
        "amount": amount,
        "at_risk": at_risk,
        "expires": live.expires,
    })
}
