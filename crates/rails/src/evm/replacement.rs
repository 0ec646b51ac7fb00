//! Speeding up or cancelling a transaction, by sending another with its nonce.

use avalanche_ai_types::{B256, Problem, Result, UnsignedTx};

use crate::outbox::submission::{OutboxTx, Submission};

/// The transaction `hash` of a submission. If it is no longer in flight, the error says what became of it.
pub(crate) fn replaceable(submission: &Submission, hash: B256) -> Result<&OutboxTx> {
    let tx = submission.tx(hash).ok_or_else(not_in_flight)?;
    let Some(paid) = tx.paid_by else {
        let mut settled = not_in_flight();
        settled.message = format!("there is nothing left to replace: {}", submission.describe(tx));
        return Some(tx).filter(|it| it.is_in_flight()).ok_or(settled);
    };
    Err(Problem::input(
        "not-in-flight",
        format!("the original is already paid: {paid} was mined, so nothing more was sent"),
        format!(
            "Do not pay it again. `avalanche-ai tasks resume {}` gives its receipt.",
            submission.task
        ),
    ))
}

pub(crate) fn not_in_flight() -> Problem {
    let hint = "Do not pay again before you have looked: `avalanche-ai outbox list --all`.";
    Problem::input("not-in-flight", "the transaction is no longer in flight", hint)
}

/// Binds a replacement to its original's nonce, at fees for which a node's pool will swap them.
pub(crate) fn outbid(transactions: &mut [UnsignedTx], original: Option<&OutboxTx>) -> Result<()> {
    let OutboxTx { unsigned, status, .. } = original.ok_or_else(not_in_flight)?;
    // A pool swaps two transactions if the new one pays a tenth more. A quarter leaves room to spare.
    let raised = |fee: u128| fee.saturating_add(fee / 4).saturating_add(1);
    for tx in transactions {
        tx.nonce = Some(status.nonce);
        tx.max_priority_fee_per_gas =
            tx.max_priority_fee_per_gas.max(raised(unsigned.max_priority_fee_per_gas));
        tx.max_fee_per_gas = tx.max_fee_per_gas.max(raised(unsigned.max_fee_per_gas));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use avalanche_ai_evidence::record::Transaction;
    use avalanche_ai_testkit::payment;
    use avalanche_ai_types::Address;

    use super::*;

    #[test]
    fn a_replacement_takes_the_nonce_and_pays_a_quarter_more_or_todays_fee() {
        let with_fees = |tip, ceiling| UnsignedTx {
            max_priority_fee_per_gas: tip,
            max_fee_per_gas: ceiling,
            ..payment(Address::ZERO, Address::ZERO, 1)
        };
        let status =
            Transaction::signed(B256::ZERO, String::new(), "local".into(), Address::ZERO, 9);
        let original = OutboxTx {
            status,
            unsigned: with_fees(0, 400),
            raw: None,
            paid_by: None,
            is_announced: false,
        };
        let mut replacements = [with_fees(0, 400), with_fees(7, 900)];
        outbid(&mut replacements, Some(&original)).unwrap();
        let bids =
            replacements.map(|it| (it.nonce, it.max_priority_fee_per_gas, it.max_fee_per_gas));
        assert_eq!(bids, [(Some(9), 1, 501), (Some(9), 7, 900)]);
    }
}
