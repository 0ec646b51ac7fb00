//! `payment_find`: whether a payment was made.

mod coin;
mod own;
mod verdict;

use std::{num::NonZeroUsize, ops::ControlFlow};

use avalanche_ai_chain::{Evm, Order, Transaction};
use avalanche_ai_gate::{Account, Context, MY_WALLET, Output, Permit, ReadTool, Spec, Tool};
use avalanche_ai_simulate::{Basis, mined_effects};
use avalanche_ai_types::{
    Address, AssetId, B256, Decimal, Fact, Period, Problem, Result, Transfer, parse_hash,
    text::count,
};
use avalanche_ai_words::grammar::{Forms, Lack, need};
use futures::future::{OptionFuture, try_join_all};
use schemars::JsonSchema;
use serde::Deserialize;
use verdict::{Candidate, Fate, Seen, Wanted};

use crate::{
    carried::Carried,
    defi::listed_wrapper,
    history::{Span, Stretch, TokenTransfer, scan, widen_for_total},
};

/// The most token transfers, and the most coin transfers, that one call weighs.
const MAX_CANDIDATES: usize = 500;

pub(super) struct PaymentFind;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Args {
    /// The payee: an address, a contact or "my wallet".
    to: Option<Account>,
    /// The payer. Without one, only recent coin payments can be found.
    from: Option<Account>,
    /// The exact amount, in whole units.
    amount: Option<Decimal>,
    /// The coin's or a listed token's symbol, or a token's address. Default: the coin and all listed.
    token: Option<String>,
    /// Look only at this transaction.
    hash: Option<String>,
    /// Only this many of the latest.
    last: Option<NonZeroUsize>,
    #[serde(flatten)]
    stretch: Stretch,
}

impl Tool for PaymentFind {
    type Args = Args;

    const SPEC: Spec = Spec::read(
        "payment_find",
        "Was this payment made? Finds it by its parties or checks a transaction's hash. Forged \
         events, look-alike addresses and failed transactions do not count. Default range: 7 days.",
    );

    const FORMS: Forms = Forms {
        says: "[{hash!}{last!}payments][the last {last} payments][the payment {hash}][ of {amount}][ {token}][ from {from}][ to {to}]\
            [{hash!}{since!}{until!}{from_block!}{to_block!}{last_blocks!}, in the last 7 days]",
        example: "Did I pay 0x… 100 USDC last month?",
        asks: &[
            "<to:other> * (never|didnt|did not|hasnt|has not) get|got|receive * <money>",
            "was|were|is <to:party> [last|being|getting] paid|reimbursed|refunded",
            "has|have|did <to:party> been|get|gotten paid|reimbursed|refunded",
            "<to:account> (got|been|get) paid",
            "did|has|have <to:party> receive|get|got <money>",
            "did|has|have <to:party> receive|get|got * payment|salary|invoice|transfer|money",
            "did|has|have|had <from:party> pay|paid <party>",
            "did|has|have|had <from:party> pay|paid|send|sent|transfer <money>",
            "did|has|have|had <from:party> send|sent <party>",
            "did|has|have|had <from:account> * pay|paid|send|sent <money>",
            "did|has|have|had <from:account> pay|paid * invoice|bill|rent|salary",
            "whether|if <from:party> paid|sent <party>",
            "whether|if <to:party> (was|got|has been) paid",
            "^ find|search * payment|transfer",
            "payment|transfer|invoice * arrive|receive|land|paid|made|clear",
            "payment|transfer * (go|went|come|came) through|in",
            "<money> * arrive|land|paid|sent",
            "payment <hash>",
            "payment to|from|of",
            "!much [<symbol>] [have|has|had|did] <from:account> [have] pay|paid|send|sent [to] <to:account>",
            "anything|something|money|funds [been] sent|paid to|by|from <account>",
            "did|has|have <from:account> send|sent|pay|paid anything|something|money",
            "!many times [has|have|did] <from:account> pay|paid <to:account>",
            "often does|do|did <from:account> pay <to:account>",
            "is <from:whose> <money> in",
            "money * arrive",
            "was|were <to:other> sent <money>",
            "!did|has|have <from:whose> <money> arrive|land|come|clear",
            "!<money> went|go|gone|moved from <account> to",
            "!<from:other> swears|says|claims [that] he|she|they paid|sent|payed <money>",
            "payments [that] <from:account> [have] made|sent => _all=true",
        ],
        roles: &[
            "<from:whose> <money> payment|transfer",
            "<hash:transaction>",
            "invoice|bill [number|no] <:number>",
            "<amount,token:money>",
            "<_:range>",
            "by mistake",
            "from|by <from:party>",
            "to <to:party>",
            "pay|paid|send|sent <to:party>",
            "<from:whose> payment|transfer",
            "<token:symbol>",
            "(in total|altogether|so far|overall) => _total=true",
        ],
        harmless: "pay paid payment send sent transfer invoice bill rent salary their back try \
            last timed attempt receive money fund recently claim go out through when total twice \
            count who true",
        needs: &[need("to|from|hash", "To whom, or from whom?")],
        build: |mut roles| {
            // "Did my transfer arrive?" does not say which.
            if roles.in_order().eq([("from", MY_WALLET)]) {
                return Err(Lack::Other);
            }
            // In "Has acme been paid?", with no amount to go by, a stranger's payment is no answer.
            if !["amount", "hash"].iter().any(|it| roles.has(it))
                && roles.one("to") != Some(MY_WALLET)
            {
                roles.default_to("from", MY_WALLET);
            }
            widen_for_total(&mut roles);
            Ok(roles.each())
        },
        ..Forms::NONE
    };
}

impl ReadTool for PaymentFind {
    async fn run(&self, permit: Permit<Args>) -> Result<Output> {
        let (args, context) = permit.open();
        let party = |account: Option<Account>| account.map(|it| context.contract(&it)).transpose();
        let asset = args.token.map(|it| context.network().asset_id(&it)).transpose()?;
        let wanted = Wanted {
            from: party(args.from)?,
            to: party(args.to)?,
            asset,
            amount: args.amount,
            last: args.last,
            wrapper: listed_wrapper(context.network()),
        };
        if let Some(asset) = asset {
            let decimals = context.evm().asset(asset).await?.decimals;
            args.amount.map(|amount| amount.to_units(decimals)).transpose()?;
        }
        match args.hash {
            Some(hash) => in_transaction(context.evm(), &wanted, parse_hash(&hash)?).await,
            None if wanted.from.or(wanted.to).is_some() => {
                in_range(&context, &wanted, args.stretch).await
            }
            None => Err(Problem::input(
                "bad-argument",
                "payment_find needs `to`, `from` or `hash`",
                "Say who was to be paid, who paid, or in which transaction.",
            )),
        }
    }
}

async fn in_transaction(evm: &Evm, wanted: &Wanted, hash: B256) -> Result<Output> {
    let (transaction, receipt) = futures::try_join!(evm.transaction(hash), evm.receipt(hash))?;
    let unpaid = |status, why: &str| {
        Ok(Output::new(format!("Not paid: transaction {hash} {why}"))
            .fact(Fact::new("payment", "status", status)))
    };
    let (transaction, receipt) = match (receipt, transaction) {
        (Some(receipt), Some(transaction)) if receipt.succeeded => (transaction, receipt),
        (Some(receipt), None) if receipt.succeeded => {
            let message = format!("the node has a receipt for {hash}, and not the transaction");
            return Err(Problem::failed("node-behind", message, "Try again shortly."));
        }
        (Some(_), _) => {
            return unpaid("failed", "was mined and failed. It moved nothing but its fee.");
        }
        (None, Some(_)) => {
            return unpaid("pending", "is pending. It may still be mined, so do not pay again.");
        }
        (None, None) => {
            let why = format!(
                "is unknown to {}'s endpoint. Check the network; a signed transaction can still arrive later.",
                evm.network().name()
            );
            return unpaid("not-found", &why);
        }
    };
    let (block, carried) =
        (receipt.block_number, Carried::find(evm, &transaction, &receipt).await?);
    let mined = mined_effects(evm, &[receipt])
        .await?
        .pop()
        .ok_or_else(|| Problem::internal("a receipt has no effects"))?;
    let transfers =
        mined.effects.transfers.into_iter().filter(|it| wanted.concerns(it.from, it.to));
    let candidates = transfers.map(|transfer| {
        let fate = if carried.is_overhead(&transfer) { Fate::Overhead } else { Fate::Mined };
        Candidate { transfer, hash, block, fate }
    });
    let seen = Seen { candidates: candidates.collect(), carried: &carried, exports: Vec::new() };
    let output = wanted.judge(evm, seen, &format!("in transaction {hash}")).await?;
    let output = output.facts(carried.facts(hash));
    Ok(match mined.basis {
        Basis::Logs(why) => output.gaps([format!(
            "coins that its inner calls moved, since it could not be replayed: {why}"
        )]),
        Basis::Receipt | Basis::Replay => output,
    })
}

async fn in_range(context: &Context, wanted: &Wanted, stretch: Stretch) -> Result<Output> {
    let (evm, coin) = (context.evm(), context.network().symbol());
    let span = stretch.span(evm, Some(Period::from_days(7))).await?;
    let (first, last) = (*span.blocks.start(), *span.blocks.end());
    let is_open = span.is_open;
    // Every contract is scanned, and a payer's other payees too, so that forgeries can be named.
    let payees = wanted.to.filter(|_| wanted.from.is_none());
    let filter = TokenTransfer::filter(&[], wanted.from.as_slice(), payees.as_slice());
    let mut candidates = Vec::new();
    let coverage = scan(context, vec![filter], span, Order::NewestFirst, |log| {
        let transfer = TokenTransfer::of(&log).filter(|it| wanted.concerns(it.from, it.to));
        candidates.extend(transfer.map(|TokenTransfer { token, from, to, units, block, hash }| {
            let transfer = Transfer { asset: AssetId::Token(token), from, to, amount: units };
            Candidate { transfer, hash, block, fate: Fate::Mined }
        }));
        if candidates.len() < MAX_CANDIDATES {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(format!("one call weighs at most {MAX_CANDIDATES} transfers"))
        }
    })
    .await?;
    let blocks = first..=last.max(*coverage.seen.end());

    let (mut gaps, mut place) = (Vec::new(), coverage.in_words());
    // Before the slow search for coins, during which the node may drop this block too.
    let sender =
        OptionFuture::from(wanted.from.map(|from| nonce_at_pin(evm, from))).await.transpose()?;
    if matches!(wanted.asset, None | Some(AssetId::Native)) {
        let found = coin::search(evm, wanted.from, blocks.clone()).await?;
        let concerned = found
            .transactions
            .iter()
            .rev()
            .filter(|it| it.to.is_some_and(|to| wanted.concerns(it.from, to)));
        let mut reads: Vec<_> = concerned.map(|it| mined(evm, it)).collect();
        if reads.len() > MAX_CANDIDATES {
            reads.truncate(MAX_CANDIDATES);
            gaps.push(format!("payments in {coin} before the latest {MAX_CANDIDATES}."));
        }
        candidates.extend(try_join_all(reads).await?.into_iter().flatten());
        if let Some((start, why)) = found.stopped {
            place = format!("{place} (for {coin}, only from block {start})");
            gaps.push(format!(
                "payments in {coin} in blocks {first} to {}, because {why}.",
                start.saturating_sub(1)
            ));
        }
        gaps.push(format!("{coin} that a contract such as a Safe sent, which leaves no event. Give the transaction's hash to check one."));
    }
    let searched = Span { blocks, is_open };
    let exports = own::add(context, wanted, &searched, &mut candidates).await?;
    if let Some((from, (block, mined))) = wanted.from.zip(sender) {
        let waiting = evm.pending_nonce(from).await?.saturating_sub(mined);
        let waiting = usize::try_from(waiting).unwrap_or(usize::MAX);
        gaps.extend((waiting > 0).then(|| {
            let waiting = count(waiting, "pending transaction");
            format!(
                "{waiting} of {from}, not mined by block {block}. Do not pay again before that."
            )
        }));
        if is_open && block > *searched.blocks.end() {
            gaps.push(format!(
                "blocks after {}, which were made during the search.",
                searched.blocks.end()
            ));
        }
    }
    let seen = Seen { candidates, carried: &Carried::default(), exports };
    Ok(coverage.describe(wanted.judge(evm, seen, &place).await?).gaps(gaps))
}

/// The pinned block, and how many transactions the account had sent by then.
async fn nonce_at_pin(evm: &Evm, account: Address) -> Result<(u64, u64)> {
    let nonce = evm.nonce(account).await?;
    Ok((evm.pin().await?, nonce))
}

async fn mined(evm: &Evm, transaction: &Transaction) -> Result<Option<Candidate>> {
    let &Transaction { hash, from, to, value, .. } = transaction;
    Ok(evm.receipt(hash).await?.zip(to).map(|(receipt, to)| {
        let transfer = Transfer { asset: AssetId::Native, from, to, amount: value };
        Candidate { transfer, hash, block: receipt.block_number, fate: Fate::of(&receipt) }
    }))
}
