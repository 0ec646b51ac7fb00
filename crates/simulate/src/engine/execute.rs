//! One transaction through revm.

use std::{convert::Infallible, marker::PhantomData};

use alloy_eips::eip2930::AccessList;
use avalanche_ai_types::{Address, B256, U256};
use revm::{
    Context,
    context::{
        BlockEnv, CfgEnv, ContextTr, Evm, JournalTr, TransactionType, TxEnv,
        journaled_state::account::JournaledAccountTr,
        result::{EVMError, ExecutionResult, HaltReason},
    },
    database_interface::WrapDatabaseRef,
    handler::{EthFrame, FrameResult, Handler, MainnetContext, instructions::EthInstructions},
    inspector::InspectorHandler,
    interpreter::{InitialAndFloorGas, interpreter::EthInterpreter},
    state::EvmState,
};

use super::{
    World,
    precompiles::Precompiles,
    tracer::{Lasting, Tracer},
};
use crate::{Call, Outcome, Status, rules::Rules};

/// The most gas that a call with no limit of its own gets, whatever a block would allow.
const MAX_GAS: u64 = 50_000_000;

/// The block in which transactions run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Env {
    pub(crate) chain_id: u64,
    pub(crate) number: u64,
    pub(crate) time: u64,
    pub(crate) coinbase: Address,
    pub(crate) base_fee: u64,
    pub(crate) gas_limit: u64,
    pub(crate) rules: Rules,
}

impl Env {
    pub(crate) fn gas_cap(&self) -> u64 {
        self.gas_limit.min(MAX_GAS)
    }
}

/// A call with its gas settled.
#[derive(Clone, Debug)]
pub(crate) struct Tx {
    pub(crate) call: Call,
    pub(crate) gas_limit: u64,
    /// What is really paid for each unit of gas, which contracts can read.
    pub(crate) gas_price: u128,
    pub(crate) access_list: AccessList,
}

impl Tx {
    pub(crate) fn new(call: Call, gas_limit: u64, gas_price: u128) -> Self {
        Self { call, gas_limit, gas_price, access_list: AccessList::default() }
    }

    pub(crate) fn fee(&self, gas: u64) -> U256 {
        U256::from(gas) * U256::from(self.gas_price)
    }
}

/// A transaction that has run, and whose changes are not kept yet.
pub(crate) struct Execution {
    /// Without its effects, which take measuring.
    pub(crate) outcome: Outcome,
    pub(crate) lasting: Lasting,
    pub(crate) state: EvmState,
}

pub(super) type Ctx<'a> = MainnetContext<WrapDatabaseRef<&'a World<'a>>>;
type Machine<'a> =
    Evm<Ctx<'a>, Tracer, EthInstructions<EthInterpreter, Ctx<'a>>, Precompiles, EthFrame>;

pub(super) fn execute(world: &World<'_>, tx: &Tx) -> Execution {
    let rules = world.env.rules;
    let mut machine: Machine<'_> = Evm::new_with_inspector(
        context(world, tx),
        Tracer::default(),
        EthInstructions::new_mainnet_with_spec(rules.spec),
        Precompiles::new(rules),
    );
    let result = Unbilled(PhantomData).inspect_run(&mut machine);
    let gas_used = result.as_ref().map_or(0, |result| result.gas().total_gas_spent());
    let (status, output, logs) = match result {
        Ok(ExecutionResult::Success { output, logs, .. }) => {
            (Status::Success, output.into_data(), logs)
        }
        Ok(ExecutionResult::Revert { output, .. }) => (Status::Reverted, output, Vec::new()),
        Ok(ExecutionResult::Halt { reason, .. }) => {
            (Status::Halted(reason.to_string()), Default::default(), Vec::new())
        }
        Err(invalid) => (Status::Halted(invalid.to_string()), Default::default(), Vec::new()),
    };
    let Tracer { frames, omitted, lasting, .. } = machine.inspector;
    let outcome = Outcome {
        status,
        output,
        gas_used,
        gas_charged: rules.gas_charged(gas_used, tx.gas_limit),
        gas_limit: tx.gas_limit,
        logs,
        trace: frames,
        frames_omitted: omitted,
        effects: Default::default(),
        precompiles: machine.precompiles.asked.into_iter().collect(),
    };
    Execution { outcome, lasting, state: machine.ctx.journaled_state.finalize() }
}

fn context<'a>(world: &'a World<'a>, tx: &Tx) -> Ctx<'a> {
    let env = world.env;
    let mut cfg = CfgEnv::new_with_spec(env.rules.spec).with_chain_id(env.chain_id);
    cfg.disable_base_fee = true;
    cfg.disable_block_gas_limit = true;
    let block = BlockEnv {
        number: U256::from(env.number),
        beneficiary: env.coinbase,
        timestamp: U256::from(env.time),
        gas_limit: env.gas_limit,
        basefee: env.base_fee,
        difficulty: U256::ONE,
        prevrandao: Some(B256::with_last_byte(1)),
        ..BlockEnv::default()
    };
    let tx = TxEnv {
        tx_type: TransactionType::Eip2930.into(),
        caller: tx.call.from,
        gas_limit: tx.gas_limit,
        gas_price: tx.gas_price,
        kind: tx.call.to.into(),
        value: tx.call.value,
        data: tx.call.data.clone(),
        nonce: world.nonce(tx.call.from),
        chain_id: Some(env.chain_id),
        access_list: tx.access_list.clone(),
        ..TxEnv::default()
    };
    let context: Ctx<'a> = Context::new(WrapDatabaseRef(world), env.rules.spec);
    context.with_cfg(cfg).with_block(block).with_tx(tx)
}

/// Ethereum's handler without its billing, which [`World`] does by Avalanche's rules, and without
/// its demands on the sender, which may be a contract.
struct Unbilled<'a>(PhantomData<Machine<'a>>);

type Step = Result<(), EVMError<Infallible>>;

impl<'a> Handler for Unbilled<'a> {
    type Evm = Machine<'a>;
    type Error = EVMError<Infallible>;
    type HaltReason = HaltReason;

    fn validate_against_state_and_deduct_caller(
        &self,
        evm: &mut Self::Evm,
        _: &mut InitialAndFloorGas,
    ) -> Step {
        let (sender, is_call) = (evm.ctx.tx.caller, evm.ctx.tx.kind.is_call());
        let calls_another = evm.ctx.tx.kind.to() != Some(&sender);
        let journal = evm.ctx.journal_mut();
        let mut account = journal.load_account_with_code_mut(sender)?.data;
        if is_call {
            account.bump_nonce();
        }
        let is_contract = account.code().is_some_and(|code| !code.is_empty() && !code.is_eip7702());
        // A Safe sends a call from within its own execution, which has already read its singleton
        // from slot 0. With those two cold, it could not receive coins with the 2,300 gas of
        // Solidity's `transfer`, which is how WAVAX pays out.
        if is_contract && calls_another {
            let singleton = journal.sload(sender, U256::ZERO)?.data;
            journal.load_account(Address::from_word(singleton.into()))?;
        }
        Ok(())
    }

    fn refund(&self, _: &mut Self::Evm, result: &mut FrameResult, _: i64) -> Step {
        result.gas_mut().set_refund(0);
        Ok(())
    }

    fn reimburse_caller(&self, _: &mut Self::Evm, _: &mut FrameResult) -> Step {
        Ok(())
    }

    fn reward_beneficiary(&self, _: &mut Self::Evm, _: &mut FrameResult) -> Step {
        Ok(())
    }
}

impl InspectorHandler for Unbilled<'_> {
    type IT = EthInterpreter;
}
