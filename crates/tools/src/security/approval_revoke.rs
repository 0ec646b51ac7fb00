//! `approval_revoke`: takes back whatever lets a spender move one token, or every such approval.

use avalanche_ai_chain::{
    CallRequest, ChainError,
    interfaces::{
        Erc20::allowanceCall,
        Erc721::{getApprovedCall, isApprovedForAllCall},
        Permit2,
    },
};
use avalanche_ai_gate::{
    Account, Context, Done, MY_WALLET, Output, Permit, Proposal, Spec, Tool, WriteTool,
};
use avalanche_ai_types::{Address, Decimal, Problem, Result, text::count};
use avalanche_ai_words::grammar::{BLANK, Forms, Lack, need};
use futures::future::{OptionFuture, join_all};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{
    grant::{Grant, Live, Power, is_unlimited, permit2},
    survey::{Survey, Wanted, token_name},
};
use crate::history::Stretch;

pub(super) struct ApprovalRevoke;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The token's symbol or address, or an NFT collection's address.
    token: Option<String>,
    /// The spender or operator: an address, a contact or a listed contract.
    spender: Option<Account>,
    /// One NFT whose own approval is to go too.
    token_id: Option<Decimal>,
    /// Revoke every live approval, or every one of the `token` or the `spender` that is given.
    #[serde(default)]
    all: bool,
    /// Revoke only approvals that have no limit.
    #[serde(default)]
    unlimited_only: bool,
    #[serde(flatten)]
    stretch: Stretch,
}

impl Tool for ApprovalRevoke {
    type Args = Args;

    const SPEC: Spec = Spec::write(
        "approval_revoke",
        "Remove what lets a spender move a token: its ERC-20 allowance, its Permit2 allowance and \
         its standing as an NFT operator, whichever are live. With all=true, every approval that a scan finds.",
    );

    const FORMS: Forms = Forms {
        says: "Revoke[{all?} all][{all!} the][{unlimited_only?} unlimited][ {token}] approval[{all?}s][ for {spender}][ with the token id {token_id}]",
        example: "Revoke the USDC approval for 0x…",
        asks: &[
            "^ revoke|unapprove",
            "^ (remove|cancel|clear|reset|kill|delete|drop|withdraw|zero out|zero|get rid of|take away|take back) * approval|allowance|permission|access",
            "^ stop|prevent|block <spender:party> from spending|using|taking|moving",
        ],
        roles: &[
            "from|on|of|for|in <_mine:me>",
            "[with] token id <token_id:count>",
            "[on|for|of] (token|collection|nft) <token:address>",
            "on|over [my|our] <token:asset>",
            "[for|of|to spend|to use|to] [my|our] <token:symbol>",
            "(for|to|from|of|given to|granted to|held by|i gave [to]|i granted [to]) [spender] <spender:party>",
            "<_whose:whose>",
            "@ [spender] <spender:party>",
            "(all [of]|every|everything|any) => all=true",
            "approvals|allowances|permissions => all=true",
            "unlimited|infinite => unlimited_only=true",
        ],
        harmless: "approval allowance permission access my our token tokens open existing \
            outstanding current spending erc20",
        needs: &[need("spender|all|_whose", "Whose approval? Give the spender.")],
        build: |mut roles| {
            // In "alice's approval for bob" alice is the owner, and in "bob's approval" bob is the spender.
            match roles.take("_whose").filter(|it| it != MY_WALLET) {
                Some(owner) if roles.has("spender") && !roles.has("from") => {
                    roles.set("from", owner)
                }
                Some(spender) if !roles.has("spender") => roles.set("spender", spender),
                Some(_) => {
                    return Err(Lack::refusal("it names two owners", "Name the owner once."));
                }
                None => {}
            }
            match (roles.has("spender"), roles.has("token"), roles.has("all")) {
                (true, true, _) => drop(roles.take("all")),
                (true, false, _) => roles.set("all", "true"),
                (false, _, true) => {}
                (false, _, false) => {
                    roles.set("spender", BLANK);
                    let question = "Whose approval? Give the spender.".to_owned();
                    return Err(Lack::Question {
                        question,
                        sentence: Self::FORMS.say(&roles.arguments(&[])),
                    });
                }
            }
            Ok(roles.each())
        },
        ..Forms::NONE
    };
}

impl WriteTool for ApprovalRevoke {
    async fn prepare(&self, permit: Permit<Args>, owner: Address) -> Result<Proposal> {
        let (args, context) = permit.open();
        let wanted = Wanted::new(&context, owner, args.token.as_deref(), args.spender.as_ref())?;
        let refuse = |message, hint| Err(Problem::input("bad-argument", message, hint));
        match wanted.token.zip(wanted.spender) {
            Some((token, spender)) if !args.all && !args.unlimited_only => {
                one(&context, owner, token, spender, args.token_id).await
            }
            None if !args.all => refuse(
                "it is not clear which approval to revoke",
                "Give `token` and `spender`, or all=true for every approval that matches what is given.",
            ),
            _ if args.token_id.is_some() => refuse(
                "token_id names one approval, so it goes with neither all nor unlimited_only",
                "Give `token`, `spender` and `token_id` alone.",
            ),
            _ => every(&context, wanted, &args).await,
        }
    }

    /// Under a standing approval nobody has seen the screen, so the result names the gaps too.
    fn report(done: &Done, output: Output) -> Output {
        let gaps = done.memo.as_array().into_iter().flatten();
        output.gaps(gaps.filter_map(|it| it.as_str().map(str::to_owned)))
    }
}

async fn one(
    context: &Context,
    owner: Address,
    token: Address,
    spender: Address,
    token_id: Option<Decimal>,
) -> Result<Proposal> {
    let token_id = token_id.map(|id| id.to_units(0)).transpose()?;
    let (evm, registry) = (context.evm(), context.network().registry());
    let permit2 = permit2(&registry);
    let one_nft =
        OptionFuture::from(token_id.map(|id| evm.try_call(token, getApprovedCall { id })));
    let (_, allowance, operator, through_permit2, one_nft) = futures::try_join!(
        evm.require_code(token),
        evm.try_call(token, allowanceCall { owner, spender }),
        evm.try_call(token, isApprovedForAllCall { owner, operator: spender }),
        evm.try_call(permit2, Permit2::allowanceCall { owner, token, spender }),
        async { one_nft.await.transpose() },
    )?;
    if allowance.is_none() && operator.is_none() {
        let message = format!("{token} has neither ERC-20 allowances nor NFT operators");
        return Err(Problem::input(
            "not-a-token",
            message,
            "Check that `token` and `spender` are not swapped.",
        ));
    }
    let powers = [
        allowance.filter(|it| !it.is_zero()).map(|_| Power::Allowance),
        through_permit2.filter(|it| !it.amount.is_zero()).map(|_| Power::Permit2),
        operator.filter(|it| *it).map(|_| Power::Operator),
        token_id.filter(|_| one_nft.flatten() == Some(spender)).map(Power::OneNft),
    ];
    let name = token_name(&registry, token);
    let mut proposal = Proposal::new(format!("Stop {spender} from moving {name}"));
    for power in powers.into_iter().flatten() {
        proposal =
            proposal.step(label(power), Grant { token, spender, power }.revocation(owner, permit2));
    }
    if proposal.steps.is_empty() {
        let unchecked = if operator.is_some() && token_id.is_none() {
            " An approval for a single NFT is checked only with token_id."
        } else {
            ""
        };
        proposal.title = format!(
            "{spender} has no approval from {owner} for {name}, so there is nothing to revoke.{unchecked}"
        );
    }
    Ok(proposal)
}

async fn every(context: &Context, wanted: Wanted, args: &Args) -> Result<Proposal> {
    let (owner, registry) = (wanted.owner, context.network().registry());
    let Survey { mut live, coverage } = wanted.survey(context, args.stretch).await?;
    live.retain(|it| {
        !args.unlimited_only || is_unlimited(it.amount) || it.grant.power == Power::Operator
    });
    let noun = if args.unlimited_only { "unlimited approval" } else { "live approval" };
    let which = format!(" of {owner}{}", wanted.in_words(&registry));
    let searched = coverage.as_ref().map(|it| format!(" {}", it.in_words())).unwrap_or_default();
    let mut gaps = Vec::from_iter(
        coverage.and_then(|it| it.gap()).map(|it| format!("approvals given in {it}")),
    );

    let mut proposal = Proposal::default();
    let calls: Vec<_> =
        live.iter().map(|it| it.grant.revocation(owner, permit2(&registry))).collect();
    let requests: Vec<_> = (calls.iter())
        .map(|it| CallRequest {
            from: Some(owner),
            ..CallRequest::new(it.to.unwrap_or_default(), it.data.clone())
        })
        .collect();
    let trials =
        join_all(requests.iter().map(|it| context.evm().call_raw(it)).collect::<Vec<_>>()).await;
    for ((Live { grant, .. }, call), trial) in live.iter().zip(calls).zip(trials) {
        let what = format!("{} on {}", grant.spender, token_name(&registry, grant.token));
        match trial {
            Ok(_) => proposal = proposal.step(format!("{what}: {}", label(grant.power)), call),
            // A paused token, or one that was planted to stick, must not hold up the others.
            Err(ChainError::Reverted { .. }) => {
                gaps.push(format!("a way to revoke the approval of {what}: the token refuses."));
            }
            Err(error) => return Err(error.into()),
        }
    }

    let found = count(proposal.steps.len(), noun);
    proposal.title = match (proposal.steps.is_empty(), gaps.is_empty()) {
        (true, true) => {
            format!("No {noun}{which} was found{searched}, so there is nothing to revoke.")
        }
        (true, false) => {
            let message = format!(
                "no {noun}{which} that can be revoked was found{searched}, and some may be live"
            );
            return Err(Problem::failed(
                "not-all-revoked",
                message,
                format!("Not seen: {}", gaps.join(" ")),
            ));
        }
        (false, true) => format!("Revoke the {found}{which} found{searched}"),
        (false, false) => format!("Revoke {found}{which} found{searched}, which may not be all"),
    };
    proposal.memo = json!(gaps);
    Ok(gaps
        .iter()
        .fold(proposal, |it, gap| it.warning("not-all-revoked", format!("Not seen: {gap}"))))
}

fn label(power: Power) -> String {
    match power {
        Power::Allowance => "Set its allowance to 0".to_owned(),
        Power::Permit2 => "Set its Permit2 allowance to 0".to_owned(),
        Power::Operator => "Remove it as operator for all tokens".to_owned(),
        Power::OneNft(id) => format!("Clear the approval of NFT {id}"),
    }
}
