//! Choosing a gas limit: room for state to change, but not so much that it is paid for.

use avalanche_ai_types::Result;

use crate::{
    Call, Status,
    engine::{Execution, Tx, World},
};

/// Covers a storage slot that is emptied between simulation and mining, and so costs more to set.
const LEAST_HEADROOM: u64 = 25_000;

/// The search for a limit stops when it is this close.
const PRECISION: u64 = 2_000;

/// Runs `call` under a safe gas limit.
///
/// The limit is under twice the gas used, because after Helicon half of it is always charged,
/// unless the call does something else with so little: one that checks `gasleft()`, or that loses
/// much to the 63/64 rule.
pub(crate) fn run_with_safe_limit(
    world: &World<'_>,
    call: &Call,
    price: u128,
) -> Result<Execution> {
    let cap = world.env.gas_cap();
    let run = |limit| world.execute(&Tx::new(call.clone(), limit, price));
    let mut ample = run(cap)?;
    let used = ample.outcome.gas_used;
    let floor = world.env.rules.least_gas_limit(call.data.len(), world.env.gas_limit);
    let runs_code = call.to.is_none_or(|to| world.has_code(to))
        || ample.outcome.trace.first().is_some_and(|frame| frame.gas_used > 0);
    let free = used.saturating_mul(2).saturating_sub(1);
    let padded = if runs_code { used + (used / 4).max(LEAST_HEADROOM) } else { used };
    let [padded, free] = [padded.min(free), free].map(|limit| limit.max(floor).min(cap));

    // Trying a limit proves nothing about a failed call, nor about one that will be run again.
    if !ample.outcome.succeeded() || world.is_guessing() {
        ample.outcome.gas_limit = padded;
        ample.outcome.gas_charged = world.env.rules.gas_charged(used, padded);
        return Ok(ample);
    }
    for limit in [padded, free] {
        let trial = run(limit)?;
        if alike(&trial, &ample) {
            return Ok(trial);
        }
    }
    let (mut short, mut enough) = (free, cap);
    while enough - short > PRECISION {
        let limit = short.midpoint(enough).min(short.saturating_mul(2));
        if alike(&run(limit)?, &ample) { enough = limit } else { short = limit }
    }
    let padded = run((enough + LEAST_HEADROOM).min(cap))?;
    if alike(&padded, &ample) { Ok(padded) } else { run(enough) }
}

/// Success alone is not enough: a contract may catch an inner call that ran out of gas.
fn alike(one: &Execution, other: &Execution) -> bool {
    let shape = |run: &Execution| {
        let outcome = &run.outcome;
        let failed = outcome.trace.iter().filter(|frame| frame.status != Status::Success).count();
        (
            outcome.succeeded(),
            outcome.logs.len(),
            outcome.trace.len() + outcome.frames_omitted,
            failed,
        )
    };
    shape(one) == shape(other)
}
