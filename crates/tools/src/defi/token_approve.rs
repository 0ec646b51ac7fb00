//! `token_approve`: an exact allowance.

use avalanche_ai_chain::{
    CallRequest, ChainError, Evm,
    interfaces::Erc20::{allowanceCall, approveCall},
};
use avalanche_ai_gate::{Account, Context, Permit, Proposal, Spec, Tool, WriteTool};
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{Address, AssetId, Decimal, Problem, Result, U256};
use avalanche_ai_words::grammar::{Forms, Lack, need};
use schemars::JsonSchema;
use serde::Deserialize;

const UNLIMITED: &str = "unlimited";

pub(super) struct TokenApprove;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The token's symbol or address.
    token: String,
    /// Who may spend it: an address, a contact or a listed contract.
    spender: Account,
    /// The new allowance in whole units, which replaces the old one, or `unlimited`.
    amount: String,
}

impl Tool for TokenApprove {
    type Args = Args;

    const SPEC: Spec = Spec::write(
        "token_approve",
        "Let a spender take up to an exact amount of an ERC-20 token.",
    );

    const FORMS: Forms = Forms {
        says: "Approve[ {spender}] to spend[ {amount}][ {token}]",
        example: "Approve 0x… to spend 100 USDC",
        asks: &[
            "^ approve|authorize|authorise",
            "^ allow|permit|let <party> [to] spend|use|take|pull|withdraw|move",
            "^ set|give|grant|change * allowance|approval",
            "^ lower|reduce|raise|increase|limit|cap * allowance|approval * to|at <amount:quantity>",
            "^ lower|reduce|raise|increase|limit|cap * allowance|approval * to|at <amount,token:money>",
            "^ give|grant <party> permission to spend",
            "^ (export|prepare) approval [of] => export=true",
        ],
        roles: &[
            "[for|during] [next] <_expires:period>",
            "until|till <_expires:time>",
            "[up to|at most|a maximum of|max] <amount,token:money>",
            "(unlimited|infinite|max|maximum) [amount] [of] [my|our] => amount=unlimited",
            "to <amount:quantity>",
            "(for|to) [spender|router] <spender:party>",
            "allowance|approval of <spender:other>",
            "@ [spender|router] <spender:party>",
            "<spender:whose> [<token:symbol>] allowance",
            "(to|permission to) spend|use|take|pull|withdraw|move",
            "[on|of|for] [my|our] <token:asset>",
            "[to|of|for] <amount:quantity>",
            "(allowance|approval) [of|to|for]",
            "of mine|ours",
            "(as spender|on my behalf|on our behalf|spending|to|for|of) <money>",
        ],
        needs: &[
            need("spender", "Who may spend it?"),
            need("amount", "How much may they spend?"),
            need("token", "Of which token?"),
        ],
        build: |roles| {
            if roles.has("_expires") {
                let hint = "Approve it with no time limit, and revoke it when the time is up. For payments from here, `avalanche-ai approvals grant` takes --for.";
                return Err(Lack::refusal(
                    "allowances do not expire: one stands until it is revoked",
                    hint,
                ));
            }
            if roles
                .one("amount")
                .is_some_and(|it| it == "all" || it.ends_with('%') || it.starts_with('$'))
            {
                let hint =
                    "Give a number of tokens, as in \"100 USDC\", or say \"unlimited USDC\".";
                return Err(Lack::refusal("an allowance is a fixed amount of a token", hint));
            }
            Ok(roles.each())
        },
        ..Forms::NONE
    };
}

impl WriteTool for TokenApprove {
    async fn prepare(&self, permit: Permit<Args>, from: Address) -> Result<Proposal> {
        let (args, context) = permit.open();
        let unlimited = args.amount.trim().eq_ignore_ascii_case(UNLIMITED);
        let whole: Option<Decimal> = (!unlimited).then(|| args.amount.parse()).transpose()?;
        let (token, spender) =
            (token_address(&context, &args.token)?, context.contract(&args.spender)?);
        let evm = context.evm();
        let (info, current, code) = futures::try_join!(
            evm.asset(AssetId::Token(token)),
            evm.call(token, allowanceCall { owner: from, spender }),
            evm.code(spender),
        )?;
        let amount = whole.map_or(Ok(U256::MAX), |whole| whole.to_units(info.decimals))?;
        let shown = |units| match units {
            U256::MAX => info.with_symbol(UNLIMITED),
            _ => info.with_symbol(info.whole(units)),
        };
        if amount == current {
            return Ok(Proposal::new(format!(
                "{spender} may already spend exactly {} of {from}.",
                shown(amount)
            )));
        }
        let title = format!("Let {spender} spend {}", shown(amount));
        let set = |amount| Call::function(from, token, &approveCall { spender, amount });
        let mut proposal = Proposal::new(&title);
        if !current.is_zero() {
            proposal = proposal.note(format!("This replaces an allowance of {}.", shown(current)));
            if !amount.is_zero() && must_clear_first(evm, &set(amount)).await {
                proposal = proposal.step("Set the allowance to 0 first", set(U256::ZERO));
            }
        }
        if !amount.is_zero() {
            proposal = proposal.beneficiary(spender);
            if code.is_empty() {
                let message = format!(
                    "{spender} is not a contract: whoever has its key can take the tokens at any time."
                );
                proposal = proposal.warning("spender-not-a-contract", message);
            }
        }
        Ok(proposal.step(title, set(amount)))
    }
}

/// Whether a call of `approve` fails as things stand: Tether and its imitators change an allowance
/// only from or to 0.
pub(super) async fn must_clear_first(evm: &Evm, approve: &Call) -> bool {
    let Call { from, to, data, .. } = approve.clone();
    let request = CallRequest { from: Some(from), to, data, ..CallRequest::default() };
    matches!(evm.call_raw(&request).await, Err(ChainError::Reverted { .. }))
}

/// The token that `text` names. The coin has no allowances.
pub(crate) fn token_address(context: &Context, text: &str) -> Result<Address> {
    match context.network().asset_id(text)? {
        AssetId::Token(token) => Ok(token),
        AssetId::Native => {
            let coin = context.network().symbol();
            let message = format!("{coin} is the coin and not a token, so it has no allowances");
            Err(Problem::input("bad-argument", message, format!("Did you mean W{coin}?")))
        }
    }
}
