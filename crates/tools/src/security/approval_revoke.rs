//! `approval_revoke`: takes back whatever lets a spender move one token.

use alloy_sol_types::sol;
use avalanche_ai_gate::{
    Account, Fill, Missing, Permit, Proposal, Spec, Tool, WriteTool, sender_and_export,
};
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{Address, Decimal, Problem, Result};
use avalanche_ai_words::{MY_WALLET, Words};
use futures::future::OptionFuture;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::grant::permit2;
use crate::defi::token_address;

sol! {
    function allowance(address owner, address spender) returns (uint256);
    function approve(address spender, uint256 amountOrTokenId);
    function isApprovedForAll(address owner, address operator) returns (bool);
    function setApprovalForAll(address operator, bool approved);
    function getApproved(uint256 tokenId) returns (address);

    interface Permit2 {
        struct Pair { address token; address spender; }
        function allowance(address owner, address token, address spender) returns (uint160 amount, uint48 expiration, uint48 nonce);
        function lockdown(Pair[] pairs);
    }
}

pub(super) struct ApprovalRevoke;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The token's symbol or address, or an NFT collection's address.
    token: String,
    /// The spender or operator: an address, a contact or a listed contract.
    spender: Account,
    /// One NFT whose own approval is to go too.
    token_id: Option<Decimal>,
}

impl Tool for ApprovalRevoke {
    type Args = Args;

    const SPEC: Spec = Spec::write(
        "approval_revoke",
        "Remove what lets a spender move a token: its ERC-20 allowance, its Permit2 allowance and \
         its standing as an NFT operator, whichever are live.",
        &[
            "revoke * approval",
            "revoke * allowance",
            "revoke",
            "remove * approval",
            "remove * allowance",
            "cancel * approval",
            "cancel * allowance",
            "stop * from spending",
            "prevent * from spending",
        ],
    );

    fn fill(words: &Words) -> Fill {
        // "Stop" by itself could be about anything.
        let stops = words.orders(&["stop", "prevent"]) && words.has("<account> from spending");
        if !stops && !words.orders(&["revoke", "remove", "cancel"]) {
            return Ok(Vec::new());
        }
        if stops && !words.amounts().is_empty() {
            return Err(Missing("an order with no amount, since it removes the whole allowance"));
        }
        let token = match words.symbols()[..] {
            [symbol] => Some(symbol),
            _ => words.account_after(&["token", "collection", "nft", "on"]),
        };
        let token = token.ok_or(Missing("a token's symbol, or `token` and its address"))?;
        // In "revoke USDC from X", X is the spender, so only a second account can be the owner.
        let mut others = words.accounts();
        others.retain(|&it| it != token && it != MY_WALLET);
        let owner = words.account_after(&["from"]).filter(|_| others.len() > 1);
        others.retain(|&it| Some(it) != owner);
        let [spender] = others[..] else { return Err(Missing("one spender's address or name")) };
        Ok(vec![sender_and_export(
            words,
            json!({"token": token, "spender": spender, "from": owner}),
        )])
    }
}

impl WriteTool for ApprovalRevoke {
    async fn prepare(&self, permit: Permit<Args>, owner: Address) -> Result<Proposal> {
        let (args, context) = permit.open();
        let (token, spender) =
            (token_address(&context, &args.token)?, context.contract(&args.spender)?);
        let token_id = args.token_id.map(|id| id.to_units(0)).transpose()?;
        let (evm, registry) = (context.evm(), context.network().registry());
        let permit2 = permit2(&registry);
        let one_nft = OptionFuture::from(
            token_id.map(|id| evm.try_call(token, getApprovedCall { tokenId: id })),
        );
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

        let name =
            registry.token_at(token).map_or_else(|| token.to_string(), |it| it.symbol.clone());
        let mut proposal = Proposal::new(format!("Stop {spender} from moving {name}"));
        if allowance.is_some_and(|amount| !amount.is_zero()) {
            let call = approveCall { spender, amountOrTokenId: Default::default() };
            proposal = proposal.step("Set its allowance to 0", Call::function(owner, token, &call));
        }
        if through_permit2.is_some_and(|it| !it.amount.is_zero()) {
            let call = Permit2::lockdownCall { pairs: vec![Permit2::Pair { token, spender }] };
            proposal = proposal
                .step("Set its Permit2 allowance to 0", Call::function(owner, permit2, &call));
        }
        if operator == Some(true) {
            let call = setApprovalForAllCall { operator: spender, approved: false };
            proposal = proposal
                .step("Remove it as operator for all tokens", Call::function(owner, token, &call));
        }
        if let Some(id) = token_id.filter(|_| one_nft.flatten() == Some(spender)) {
            let call = approveCall { spender: Address::ZERO, amountOrTokenId: id };
            proposal = proposal.step(
                format!("Clear the approval of NFT {id}"),
                Call::function(owner, token, &call),
            );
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
}
