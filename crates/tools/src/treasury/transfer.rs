//! `transfer`: a payment of the coin or of an ERC-20 token, or a few under one approval.

use std::collections::HashSet;

use avalanche_ai_gate::{Account, Context, Permit, Proposal, Spec, Tool, WriteTool};
use avalanche_ai_types::{Address, AssetId, AssetInfo, Problem, Result, U256, text::count};
use avalanche_ai_words::grammar::{Forms, need};
use futures::future::try_join_all;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    memo::Memo,
    payment::{MAX_PAYMENTS, Payment, totals},
};
use crate::{
    amount::{Amount, Payer, propose_amounts},
    basic::amount_in_words,
};

pub(super) struct Transfer;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The recipient: an address or a contact.
    to: Account,
    /// How much: whole units such as 1.5, `all`, a share of the balance such as 50%, or dollars
    /// such as $50.
    amount: Amount,
    /// A token's symbol or address. Default: the network's coin.
    token: Option<String>,
    /// A note for the approver and the receipt, such as an invoice number. It does not go on chain.
    memo: Option<Memo>,
    /// Further payments under the same approval.
    #[serde(default)]
    also: Vec<Further>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Further {
    to: Account,
    amount: Amount,
    /// Default: the first payment's.
    token: Option<String>,
}

/// A payment whose amount is not in base units yet.
struct Order {
    to: Address,
    amount: Amount,
    asset: AssetInfo,
    /// The sender's balance of a token, read in the same round trip as its decimals.
    held: Option<U256>,
}

impl Tool for Transfer {
    type Args = Args;

    const SPEC: Spec = Spec::write(
        "transfer",
        "Send an amount of the coin or of an ERC-20 token to one recipient, or to a few.",
    );

    const FORMS: Forms = Forms {
        says: "Send[ {amount}][ {token}][ to {to}][ and {also.amount} {also.token} to {also.to}][ with the memo \"{memo}\"]",
        example: "Send 5 AVAX to 0x…",
        asks: &[
            "^ empty|sweep|drain [my|our] [remaining|rest of [my|our]] <token:symbol> into|to <party> => amount=all",
            "^ settle <money> with <to:party>",
            "^ <to+:parties> get <money> each",
            "^ send|pay|transfer|reimburse|refund|tip|wire|remit|xfer|forward|donate|gift",
            "^ give <other> * <money>",
            "^ give [back] [<party>] <money>",
            "^ move|fund|shoot|airdrop|distribute|sweep|drop|put|throw|toss|route|shift * <money>",
            "^ top up <to:party> with|by <money>",
            "^ split|divide|share <money> => _split=true",
            "^ (make|do|issue|execute) payment|transfer|payout",
            "^ (export|prepare|draft|build|create|generate) [unsigned] payment|transfer|transaction => export=true",
            "^ export|prepare|draft <money> to <other> => export=true",
            "^ <to+:parties> (should|must|needs to|is to|are to) (get|receive|get paid)",
            "^ <money> (should|must|needs to|is to) go",
            "^ use <from:party> to send|pay|transfer",
            "^ (make|do|issue|execute) <amount,token:money> payment|transfer",
            "^ export|prepare|draft <amount,token:money> payment|transfer => export=true",
            "^ have|let <from:other> send|pay|transfer",
            "^ <from:other> (should|must) send|pay|transfer",
            "^ <other> get|gets <money>",
            "^ get <money> to <other>",
            ", payroll|payouts|bonuses|salaries <other> <money>",
            "i|we owe <to:party> <amount,token:money> [for <memo:purpose>] (,|so|, so) [please] pay|reimburse|repay him|her|them|it [back]",
            "^ settle [up] with <to:party> <money>",
            "!^ preview <amount,token:money> payment|transfer => dry_run=true",
        ],
        roles: &[
            "[and] <to+:other> get|gets <amount+,token+:money>",
            "to both <to+:parties>",
            "[with|and] (memo|note|reference|ref|description|message|comment) [of|saying] <memo:memo>",
            "[with] (reference|ref) <memo:token>",
            "[it is|its|it s|this is|that is] for|as|re <memo:purpose>",
            "@ <memo:purpose>",
            "<amount:quantity> of <from:whose> <token:asset>",
            "from <from:party>",
            "[of|with|for] <amount,token:money>",
            "and|plus <amount+,token+:money>",
            ", <amount+,token+:money>",
            "@ [back|out] [my|our] [friend|colleague|contractor|vendor|supplier] <to:parties>",
            "[over|back] to|into <to+:parties>",
            "<money> for|in <to+:other>",
            "and <amount+:quantity> for <to+:other>",
            ", <amount+:quantity> for <to+:other>",
            "between|among|amongst|across <to+:parties>",
            "to each of <to+:parties> => _each=true",
            "and <amount+:quantity> to <party>",
            ", <amount+:quantity> to <party>",
            "and [send|pay] <to+:party> <amount+,token+:money>",
            "and <to+:other> <amount+:quantity>",
            ", <to+:other> <amount+,token+:money>",
            ", <to+:other> <amount+:quantity>",
            "as a test",
            "<amount:quantity>",
            "[in|of] <token:symbol>",
            "(each|apiece|per person) => _each=true",
            "[split|divided|shared] (equally|evenly) => _split=true",
            "split|divided|shared => _split=true",
            "(sending|paying|that sends|to send)",
        ],
        needs: &[
            need("to", "Who is to be paid?"),
            need("amount", "How much?"),
            need("token", "Of which asset, such as AVAX or USDC?"),
        ],
        build: super::payees::calls,
        ..Forms::NONE
    };
}

impl WriteTool for Transfer {
    async fn prepare(&self, permit: Permit<Args>, from: Address) -> Result<Proposal> {
        let (Args { to, amount, token, memo, also }, context) = permit.open();
        if also.len() >= MAX_PAYMENTS {
            let message = format!("there are more than {MAX_PAYMENTS} payments");
            return Err(Problem::input("too-large", message, "Split them."));
        }
        let all = [Further { to, amount, token: None }].into_iter().chain(also);
        let reads: Vec<_> = all.map(|it| it.order(&context, token.as_deref(), from)).collect();
        let orders = try_join_all(reads).await?;
        check_shares(&orders)?;
        let amounts: Vec<_> = orders.iter().map(|it| (it.amount, it.asset.id)).collect();
        let propose = |payer| propose(&context, &orders, payer);
        let mut proposal = propose_amounts(&context, from, &amounts, propose).await?;
        proposal.notes.extend(memo.as_ref().map(Memo::note));
        Ok(proposal)
    }
}

impl Further {
    async fn order(
        self,
        context: &Context,
        first_token: Option<&str>,
        from: Address,
    ) -> Result<Order> {
        let to = context.address(&self.to)?;
        self.amount.check()?;
        let token = self.token.as_deref().or(first_token);
        let id = token.map_or(Ok(AssetId::Native), |token| context.network().asset_id(token))?;
        let (asset, held) = futures::join!(context.evm().asset(id), async {
            // For the coin, the simulation checks value and fee together.
            match id {
                AssetId::Native => None,
                AssetId::Token(_) => context.evm().asset_balance(id, from).await.ok(),
            }
        });
        Ok(Order { to, amount: self.amount, asset: asset?, held })
    }
}

/// Shares of one balance are each taken from the whole of it. Beside a number, a share could be of
/// the balance or of what the number leaves.
fn check_shares(orders: &[Order]) -> Result<()> {
    for share in orders.iter().filter(|it| it.amount.is_share()) {
        let same = || orders.iter().filter(|it| it.asset.id == share.asset.id);
        let fault = if same().any(|it| !it.amount.is_share()) {
            "could be counted before or after the other payments of it"
        } else if Amount::exceed_the_whole(same().map(|it| it.amount)) {
            "and the other shares of it are more than the whole balance"
        } else {
            continue;
        };
        return Err(Problem::input(
            "ambiguous-amount",
            format!("\"{}\" of {} {fault}", share.amount, share.asset.symbol),
            "Give each amount of that asset as a number, or each as a share, up to 100% in all.",
        ));
    }
    Ok(())
}

async fn propose(context: &Context, orders: &[Order], payer: Payer) -> Result<Proposal> {
    let fixing: Vec<_> =
        orders.iter().map(|it| it.amount.fix(context, &it.asset, Some(payer))).collect();
    let (mut proposal, mut payments, mut seen) = (Proposal::default(), Vec::new(), HashSet::new());
    for (Order { to, asset, .. }, fixed) in orders.iter().zip(try_join_all(fixing).await?) {
        let payment = Payment { to: *to, asset, units: fixed.units };
        let shown = amount_in_words(asset, fixed.units);
        proposal = proposal
            .step(format!("Send {shown} to {to}"), payment.call(payer.address))
            .beneficiary(*to);
        proposal.notes.extend(fixed.note);
        if !seen.insert((to, asset.id)) {
            let message = format!("{to} is paid {} more than once.", asset.symbol);
            proposal = proposal.warning("duplicate", message);
        }
        payments.push(payment);
    }
    let (evm, totals) = (context.evm(), totals(payments.into_iter())?);
    for &(asset, total) in &totals {
        if let Some(held) = orders.iter().find(|it| it.asset.id == asset.id).and_then(|it| it.held)
            && held < total
        {
            let purpose = format!("for {}", amount_in_words(asset, total));
            return Err(evm.too_little(payer.address, (asset, held), &purpose).await);
        }
    }
    let title = match &proposal.steps[..] {
        [only] => only.label.clone(),
        steps => {
            let sums: Vec<_> =
                totals.iter().map(|(asset, units)| amount_in_words(asset, *units)).collect();
            format!("Make {}, {} in all", count(steps.len(), "payment"), sums.join(" and "))
        }
    };
    Ok(Proposal { title, is_batch: orders.len() > 1, ..proposal })
}
