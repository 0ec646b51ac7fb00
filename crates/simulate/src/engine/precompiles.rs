//! Ethereum's precompiles and Avalanche's own.

use std::collections::BTreeSet;

use avalanche_ai_types::Address;
use revm::{
    context::ContextTr,
    handler::{EthPrecompiles, PrecompileProvider, precompile_output_to_interpreter_result},
    interpreter::{CallInputs, Gas, InstructionResult, InterpreterResult},
    precompile::secp256r1::P256VERIFY_OSAKA as P256_VERIFY,
    primitives::{AddressSet, hardfork::SpecId},
};

use super::{Answer, Key, execute::Ctx};
use crate::rules::Rules;

pub(super) struct Precompiles {
    rules: Rules,
    ethereum: EthPrecompiles,
    /// Stateful precompiles are not among these: Avalanche charges for them as for cold accounts.
    warm: AddressSet,
    /// The stateful precompiles for which the node answered.
    pub(super) asked: BTreeSet<Address>,
}

impl Precompiles {
    pub(super) fn new(rules: Rules) -> Self {
        let ethereum = EthPrecompiles::new(rules.spec);
        let mut warm = ethereum.warm_addresses().clone();
        warm.extend(rules.retired_precompiles());
        warm.extend(rules.granite.then_some(*P256_VERIFY.address()));
        Self { rules, ethereum, warm, asked: BTreeSet::new() }
    }

    fn stateful(&mut self, context: &Ctx<'_>, call: &CallInputs) -> Answer {
        if self.rules.granite && (call.scheme.is_delegate_call() || call.scheme.is_call_code()) {
            return Answer { reverted: true, gas: call.gas_limit, ..Answer::default() };
        }
        let (from, to) = (call.caller, call.bytecode_address);
        self.asked.insert(to);
        context.db().0.answer(Key::Precompile { from, to, input: call.input.bytes(context) })
    }
}

impl<'a> PrecompileProvider<Ctx<'a>> for Precompiles {
    type Output = InterpreterResult;

    fn set_spec(&mut self, _: SpecId) -> bool {
        false
    }

    fn run(
        &mut self,
        context: &mut Ctx<'a>,
        call: &CallInputs,
    ) -> Result<Option<InterpreterResult>, String> {
        let address = call.bytecode_address;
        if self.rules.granite && address == *P256_VERIFY.address() {
            let output = P256_VERIFY
                .execute(&call.input.as_bytes(context), call.gas_limit, call.reservoir)
                .map_err(|error| error.to_string())?;
            return Ok(Some(precompile_output_to_interpreter_result(output, call.gas_limit)));
        }
        let answer = if self.rules.is_stateful_precompile(address) {
            self.stateful(context, call)
        } else if self.rules.retired_precompiles().any(|retired| retired == address) {
            Answer { reverted: true, ..Answer::default() }
        } else {
            return self.ethereum.run(context, call);
        };
        let mut gas = Gas::new(call.gas_limit);
        let result = match (gas.record_regular_cost(answer.gas), answer.reverted) {
            (false, _) => InstructionResult::PrecompileOOG,
            (true, true) => InstructionResult::Revert,
            (true, false) => InstructionResult::Return,
        };
        Ok(Some(InterpreterResult::new(result, answer.output, gas)))
    }

    fn warm_addresses(&self) -> &AddressSet {
        &self.warm
    }
}
