//! Token calls that succeed and do nothing. ERC-20 lets a token return `false` in place of
//! reverting, and some report success and move nothing.

use avalanche_ai_approval::{Action, change_of};
use avalanche_ai_chain::Evm;
use avalanche_ai_simulate::{Outcome, Simulation};
use avalanche_ai_types::{AssetId, B256, Problem, Result, UnsignedTx};

const TRANSFER_FROM: [u8; 4] = [0x23, 0xb8, 0x72, 0xdd];

/// Fails if a token refuses one of `transactions` without reverting.
pub(crate) async fn check(
    evm: &Evm,
    transactions: &[UnsignedTx],
    simulation: &Simulation,
) -> Result<()> {
    for ((tx, outcome), number) in transactions.iter().zip(&simulation.outcomes).zip(1..) {
        // Other contracts have functions of the same names, whose results mean something else.
        if let Some((token, refusal)) = tx.to.zip(refusal(tx, outcome))
            && evm.try_token(token).await?.is_some()
        {
            let which = match transactions.len() {
                1 => "the transaction".to_owned(),
                total => format!("transaction {number} of {total}"),
            };
            return Err(Problem::failed(
                "token-refused",
                format!("{which} would be mined and do nothing: the token {token} {refusal}"),
                "Nothing was sent. `avalanche-ai call token_check token=…` shows what may stop it.",
            ));
        }
    }
    Ok(())
}

fn refusal(tx: &UnsignedTx, outcome: &Outcome) -> Option<String> {
    let action = Action::of(tx);
    let returns_a_bool = tx.data.starts_with(&TRANSFER_FROM)
        || matches!(
            action,
            Some(Action::Allow { .. } | Action::Pay { asset: AssetId::Token(_), .. })
        );
    if returns_a_bool && outcome.output[..] == B256::ZERO[..] {
        return Some("returns false".to_owned());
    }
    let Some(Action::Pay { asset: asset @ AssetId::Token(_), to, amount }) = action else {
        return None;
    };
    let is_owed = to != tx.from && !amount.is_zero();
    (is_owed && !change_of(&outcome.effects, to, asset).is_positive())
        .then(|| format!("gives {to} nothing"))
}
