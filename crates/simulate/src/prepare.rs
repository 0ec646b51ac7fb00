//! From plain calls to the exact transactions that are approved, and checking those again later.

use std::collections::BTreeMap;

use avalanche_ai_types::{Address, Problem, Result, U256, UnsignedTx, Wei};

use crate::{
    Call, Fork, Outcome, Simulation,
    effects::Report,
    engine::{Key, Tx, Value, World},
    gas::run_with_safe_limit,
};

/// Transactions that are ready for approval, and what they would do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prepared {
    /// One for each call.
    pub transactions: Vec<UnsignedTx>,
    /// Every outcome in it is a success.
    pub simulation: Simulation,
}

impl Fork {
    /// Gives each call a gas limit and a fee ceiling of twice the base fee plus the node's tip.
    ///
    /// Fails with `reverted` if a call would, and with `insufficient-funds` if a sender could not
    /// cover the values and the highest fees of all its calls. A contract, such as a Safe, pays no
    /// fees.
    pub async fn prepare(&mut self, calls: &[Call]) -> Result<Prepared> {
        let evm = self.evm.clone();
        let (fetched, fees) = tokio::join!(self.prefetch(calls), evm.fees());
        let fees = fetched.and(fees.map_err(Problem::from))?;
        let (calls, network) = (calls.to_vec(), self.network());
        let job = move |world: &mut World<'_>| {
            let (mut report, mut purse) = (Report::default(), Purse::default());
            let mut transactions = Vec::with_capacity(calls.len());
            for call in &calls {
                purse.cover_value(world, call.from, call.value);
                let run = run_with_safe_limit(world, call, fees.base_fee.saturating_add(fees.tip))?;
                let tx = UnsignedTx {
                    chain_id: world.env.chain_id,
                    from: call.from,
                    to: call.to,
                    value: Wei(call.value),
                    data: call.data.clone(),
                    gas_limit: run.outcome.gas_limit,
                    max_fee_per_gas: fees.ceiling(),
                    max_priority_fee_per_gas: fees.tip,
                    nonce: call.to.is_none().then(|| world.nonce(call.from)),
                };
                purse.reserve_fee(world, &tx);
                report.keep(world, call.from, run)?;
                transactions.push(tx);
            }
            let simulation = report.finish(world, &network)?;
            all_succeed(&simulation.outcomes)?;
            purse.check(network.symbol())?;
            Ok(Prepared { transactions, simulation })
        };
        self.state.solve(job).await
    }

    /// Runs transactions exactly as they were approved. Fails as [`prepare`](Self::prepare) does,
    /// and with `nonce-used` if one is bound to a nonce that its sender has passed.
    pub async fn recheck(&mut self, transactions: &[UnsignedTx]) -> Result<Simulation> {
        let calls: Vec<Call> = transactions.iter().map(Call::from).collect();
        self.prefetch(&calls).await?;
        let (transactions, network) = (transactions.to_vec(), self.network());
        let job = move |world: &mut World<'_>| {
            let (mut report, mut purse) = (Report::default(), Purse::default());
            for tx in &transactions {
                take_bound_nonce(world, tx)?;
                purse.cover_value(world, tx.from, tx.value.0);
                purse.reserve_fee(world, tx);
                let offered = tx.max_priority_fee_per_gas.saturating_add(world.env.base_fee.into());
                let price = offered.min(tx.max_fee_per_gas);
                let run = world.execute(&Tx::new(tx.into(), tx.gas_limit, price))?;
                report.keep(world, tx.from, run)?;
            }
            let mut simulation = report.finish(world, &network)?;
            all_succeed(&simulation.outcomes)?;
            purse.check(network.symbol())?;
            let base_fee = world.env.base_fee;
            if let Some(tx) = transactions.iter().find(|tx| tx.max_fee_per_gas < base_fee.into()) {
                simulation.gaps.push(format!(
                    "The base fee, {base_fee} wei, is above the fee ceiling of {} wei, so mining \
                     waits until it falls.",
                    tx.max_fee_per_gas
                ));
            }
            Ok(simulation)
        };
        self.state.solve(job).await
    }
}

fn take_bound_nonce(world: &mut World<'_>, tx: &UnsignedTx) -> Result<()> {
    let Some(bound) = tx.nonce else { return Ok(()) };
    let next = world.nonce(tx.from);
    if bound < next {
        return Err(Problem::failed(
            "nonce-used",
            format!("the transaction is bound to nonce {bound}, and {} is at {next}", tx.from),
            "Ask for it again, to have it prepared with the current nonce.",
        ));
    }
    world.set(Key::Nonce(tx.from), Value::Word(U256::from(bound)));
    Ok(())
}

fn all_succeed(outcomes: &[Outcome]) -> Result<()> {
    let mut failures = outcomes.iter().zip(1..).filter_map(|(it, n)| Some((n, it.failure()?)));
    let Some((number, why)) = failures.next() else { return Ok(()) };
    let which = match outcomes.len() {
        1 => "the transaction".to_owned(),
        total => format!("transaction {number} of {total}"),
    };
    Err(Problem::failed(
        "reverted",
        format!("{which} would revert: {why:?} (untrusted text)"),
        "Nothing was sent. The `simulate` tool shows the calls that lead to the revert.",
    ))
}

/// Follows what senders must hold. Fees are set aside at their ceiling, as a node does for queued
/// transactions. A sender who runs short is lent the rest, so that the error can name the total.
#[derive(Default)]
struct Purse(BTreeMap<Address, Needs>);

#[derive(Default)]
struct Needs {
    held: U256,
    values: U256,
    fees: U256,
    lent: U256,
    /// The most that was lacking at any point.
    short: U256,
}

impl Purse {
    /// Makes sure that the call, which runs next, does not fail for want of its value.
    fn cover_value(&mut self, world: &mut World<'_>, sender: Address, value: U256) {
        let held = world.balance(sender);
        let needs = self.0.entry(sender).or_insert(Needs { held, ..Needs::default() });
        let lacking = value.saturating_sub(held);
        needs.values = needs.values.saturating_add(value);
        needs.lent = needs.lent.saturating_add(lacking);
        world.credit(sender, lacking);
    }

    /// Follows [`cover_value`](Self::cover_value), before the transaction is committed.
    fn reserve_fee(&mut self, world: &World<'_>, tx: &UnsignedTx) {
        let needs = self.0.entry(tx.from).or_default();
        if !world.has_code(tx.from) {
            needs.fees = needs.fees.saturating_add(tx.highest_fee().0);
        }
        let due = tx.value.0.saturating_add(needs.fees).saturating_add(needs.lent);
        needs.short = needs.short.max(due.saturating_sub(world.balance(tx.from)));
    }

    fn check(&self, coin: &str) -> Result<()> {
        let Some((sender, needs)) = self.0.iter().find(|(_, needs)| !needs.short.is_zero()) else {
            return Ok(());
        };
        let [held, values, fees, short] =
            [needs.held, needs.values, needs.fees, needs.short].map(Wei);
        Err(Problem::input(
            "insufficient-funds",
            format!(
                "{sender} holds {held} {coin}, too little for {values} {coin} plus a fee of at \
                 most {fees} {coin}"
            ),
            format!("Add {short} {coin} to the account, or send less."),
        ))
    }
}
