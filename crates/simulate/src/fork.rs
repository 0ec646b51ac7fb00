//! A private copy of a chain, on which calls can be tried.

use std::{collections::HashSet, sync::Arc};

use avalanche_ai_chain::{
    Evm, Network,
    interfaces::Erc20::{decimalsCall, symbolCall},
};
use avalanche_ai_types::{Address, Bytes, Problem, Result, U256};

use crate::{
    Call, Outcome, Simulation,
    effects::Report,
    engine::{Env, Key, Lazy, TokenCall, Tx, Value, World},
    gas::run_with_safe_limit,
    node::Node,
};

/// The most transactions in one simulation.
pub const MAX_TRANSACTIONS: usize = 2000;

/// The most calls about which the node is asked what they will read.
const MAX_TELLING: usize = 32;

/// The state of one block, fetched as it is needed. Each run builds on those before it, and a
/// clone goes its own way.
#[derive(Clone)]
pub struct Fork {
    pub(crate) evm: Evm,
    pub(crate) state: Lazy,
}

impl Fork {
    /// Forks at the block that `evm` is pinned to, and follows the pin if the node drops that block.
    pub async fn latest(evm: &Evm) -> Result<Self> {
        Ok(Self::new(evm.clone(), Env::after(evm).await?))
    }

    /// Runs in the block `env`, on the state that `evm` is pinned to.
    pub(crate) fn new(evm: Evm, env: Env) -> Self {
        Self { state: Lazy::new(Arc::new(Node(evm.clone())), env), evm }
    }

    /// The block whose state was forked.
    pub fn block(&self) -> u64 {
        self.state.env.number - 1
    }

    /// Pretends that an account holds `wei`.
    pub fn set_balance(&mut self, account: Address, wei: U256) {
        self.state.set(Key::Balance(account), Value::Word(wei));
    }

    /// Pretends that an account has this runtime code.
    pub fn set_code(&mut self, account: Address, code: Bytes) {
        self.state.set(Key::Code(account), Value::code(code));
    }

    /// Pretends that a storage slot holds `value`.
    pub fn set_storage(&mut self, account: Address, slot: U256, value: U256) {
        self.state.set(Key::Slot(account, slot), Value::Word(value));
    }

    /// Runs calls one after another, with no fees. One that fails changes nothing, and the rest
    /// still run.
    pub async fn run(&mut self, calls: &[Call]) -> Result<Simulation> {
        self.prefetch(calls).await?;
        let (calls, network) = (calls.to_vec(), self.network());
        let job = move |world: &mut World<'_>| {
            let mut report = Report::default();
            for call in &calls {
                let run = run_with_safe_limit(world, call, world.env.base_fee.into())?;
                report.keep(world, call.from, run)?;
            }
            report.finish(world, &network)
        };
        self.state.solve(job).await
    }

    /// Runs one call and keeps nothing of it. Its effects are not measured.
    pub async fn view(&mut self, call: Call) -> Result<Outcome> {
        let tx = Tx::new(call, self.state.env.gas_cap(), self.state.env.base_fee.into());
        self.state.solve(move |world| Ok(world.execute(&tx)?.outcome)).await
    }

    pub(crate) fn network(&self) -> Arc<Network> {
        Arc::clone(self.evm.network())
    }

    /// The first round trip of a run.
    pub(crate) async fn prefetch(&mut self, calls: &[Call]) -> Result<()> {
        if calls.len() > MAX_TRANSACTIONS {
            return Err(Problem::input(
                "too-many-transactions",
                format!(
                    "{} transactions are more than the {MAX_TRANSACTIONS} of one simulation",
                    calls.len()
                ),
                "Split them into several batches.",
            ));
        }
        self.state.prefetch(calls, &telling(calls)).await
    }
}

/// The calls whose access lists tell the most: the first of each function, and for a token those
/// that describe it. The others' reads come out of the first local run, all at once.
pub(crate) fn telling(calls: &[Call]) -> Vec<Call> {
    let mut seen = HashSet::new();
    let described = calls.iter().flat_map(|call| {
        let token = call.to.filter(|&to| TokenCall::read(call.from, to, &call.data).is_some());
        let questions = token.into_iter().flat_map(|token| {
            [
                Call::function(call.from, token, &symbolCall {}),
                Call::function(call.from, token, &decimalsCall {}),
            ]
        });
        questions.chain([call.clone()])
    });
    described
        .filter(|call| call.data.first_chunk::<4>().is_some_and(|&it| seen.insert((call.to, it))))
        .take(MAX_TELLING)
        .collect()
}
