//! Telling a write that failed its simulation for want of funds, which a revert often hides.

use std::collections::BTreeMap;

use alloy_sol_types::SolCall;
use avalanche_ai_chain::{Evm, interfaces::Erc20::transferCall};
use avalanche_ai_simulate::Call;
use avalanche_ai_types::{Address, AssetId, Problem, U256, amount_in_words};
use futures::future::try_join;

/// The `problem` of simulating `calls`, or a better one if `from` cannot afford them.
pub(crate) async fn explain(evm: &Evm, from: Address, calls: &[Call], problem: Problem) -> Problem {
    match &*problem.code {
        "insufficient-funds" => evm.naming_twins(problem, from, &evm.network().coin()).await,
        "reverted" => missing_token(evm, from, calls).await.unwrap_or(problem),
        _ => problem,
    }
}

/// The refusal for the first token of which `calls` pay more than `from` holds.
async fn missing_token(evm: &Evm, from: Address, calls: &[Call]) -> Option<Problem> {
    let mut totals = BTreeMap::<Address, U256>::new();
    for call in calls.iter().filter(|call| !call.data.is_empty()) {
        // Any other call might bring in the tokens that a later one pays out.
        let payment = transferCall::abi_decode(&call.data).ok()?;
        let total = totals.entry(call.to?).or_default();
        *total = total.saturating_add(payment.amount);
    }
    for (token, total) in totals {
        let id = AssetId::Token(token);
        let (asset, held) = try_join(evm.asset(id), evm.asset_balance(id, from)).await.ok()?;
        if held < total {
            let purpose = format!("for {}", amount_in_words(&asset, total));
            return Some(evm.too_little(from, (&asset, held), &purpose).await);
        }
    }
    None
}
