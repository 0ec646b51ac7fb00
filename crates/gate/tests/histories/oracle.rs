//! The promises, checked against the chain and against what the signer signed.
//!
//! It knows only what the operator ordered, approved and was told. It never reads the store.

use std::{collections::HashMap, time::Duration};

use alloy_primitives::B256;
use avalanche_ai_types::{ApprovalId, TaskId};

use crate::{
    chain::{Call, Effect, PAYEES, Payment, Tx},
    commands::{Grant, Listed, Report, Status, list},
    operator::Operator,
    signer::Signing,
    world::{DAY, State},
};

/// The error says which promise was broken, and how.
pub(crate) type Verdict = Result<(), String>;

macro_rules! require {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err(format!($($message)+));
        }
    };
}

/// An export, and what the operator's wallet has made of it.
pub(crate) struct Export {
    pub task: TaskId,
    /// It began to count against the cap between these times.
    pub counted: (Duration, Duration),
    pub hashes: Vec<B256>,
    /// Whether the database was restored since. Exports never reach the signer's journal, so the
    /// manual promises nothing of one that a backup lacks.
    pub is_restored: bool,
    pub is_settled: bool,
}

#[derive(Default)]
pub(crate) struct Oracle {
    pub daily_cap: u64,
    /// The calls on each screen that the operator has approved.
    pub approved: HashMap<ApprovalId, Vec<Call>>,
    /// The requests that the product agreed to withdraw.
    pub withdrawn: Vec<ApprovalId>,
    /// Each standing approval, with the time at which the product agreed to revoke it.
    pub grants: Vec<(Grant, Option<Duration>)>,
    pub exports: Vec<Export>,
    /// The tasks that were said to have ended with nothing sent.
    silent: Vec<TaskId>,
}

/// All that a check looks at.
#[derive(Clone, Copy)]
pub(crate) struct Facts<'a> {
    pub world: &'a State,
    pub operator: &'a Operator,
}

impl<'a> Facts<'a> {
    /// The first signing of a transaction. None for one of another wallet.
    fn signing(self, hash: B256) -> Option<&'a Signing> {
        self.world.signings.iter().find(|it| it.transactions.iter().any(|tx| tx.hash == hash))
    }

    /// Each payment that the product's own transactions have made.
    fn payments(self) -> impl Iterator<Item = (Payment, &'a Tx, &'a Signing)> {
        let succeeded = self.world.chain.mined().filter(|(_, effect)| *effect == Effect::Succeeded);
        succeeded.filter_map(move |(tx, _)| Some((tx.call.payment()?, tx, self.signing(tx.hash)?)))
    }

    /// The rows of an order that are not paid. It fails if the order has paid anything else.
    pub(crate) fn unpaid(self, order: usize) -> Result<Vec<Payment>, String> {
        let mut rows = self.operator.orders[order].arguments.rows.clone();
        for (payment, tx, signing) in self.payments() {
            if self.operator.task(signing.task).order == order {
                let row = rows.iter().position(|it| *it == payment).ok_or_else(|| {
                    format!("paid twice: {} of {} paid {payment} again", tx.hash, signing.task)
                })?;
                rows.remove(row);
            }
        }
        Ok(rows)
    }

    /// Whether the transaction with the nonce of `hash` has made the same call, with success.
    fn is_carried_out(self, hash: B256) -> bool {
        let signed = self.world.signings.iter().flat_map(|it| &it.transactions);
        signed.filter(|tx| tx.hash == hash).any(|tx| {
            self.world.chain.mined().any(|(mined, effect)| {
                (mined.nonce, &mined.call, *effect) == (tx.nonce, &tx.call, Effect::Succeeded)
                    && self.signing(mined.hash).is_some()
            })
        })
    }

    /// Whether a listed transaction is in the state that is shown. A settled one stays so.
    pub(crate) fn check_listed(self, listed: &Listed) -> Verdict {
        let chain = &self.world.chain;
        let mut signed = self.world.signings.iter().flat_map(|it| &it.transactions);
        let tx = signed.find(|tx| tx.hash == listed.hash);
        let is_passed = tx.is_some_and(|tx| tx.nonce < chain.head().next_nonce);
        let effect = chain.effect(listed.hash);
        let holds = match listed.state {
            "mined" => effect.is_some_and(|it| it != Effect::Reverted),
            "reverted" => effect == Some(Effect::Reverted),
            "dropped" | "replaced" => is_passed && effect.is_none(),
            "untraceable" => is_passed,
            _ => tx.is_some(),
        };
        let is_rival_mined = listed.replaced_by.is_none_or(|it| chain.effect(it).is_some());
        require!(holds && is_rival_mined, "wrongly listed: {listed}, and on the chain {effect:?}");
        Ok(())
    }
}

impl Oracle {
    /// Checks what a command has said of a task, at the moment that it says it.
    pub(crate) fn check_report(&mut self, facts: Facts, id: TaskId, report: &Report) -> Verdict {
        report.transactions.iter().try_for_each(|it| facts.check_listed(it))?;
        let task = facts.operator.task(id);
        let all_carried_out = || report.transactions.iter().all(|it| facts.is_carried_out(it.hash));
        match &report.status {
            Status::Paid if task.pays() => {
                let mut unpaid = facts.unpaid(task.order)?;
                // The task says nothing of a row that was added to its file later.
                let rows = &facts.operator.orders[task.order].arguments.rows;
                for added in &rows[task.rows().len()..] {
                    if let Some(place) = unpaid.iter().position(|it| it == added) {
                        unpaid.remove(place);
                    }
                }
                require!(unpaid.is_empty(), "not paid as {id} says: {}", list(unpaid));
            }
            Status::Paid => require!(all_carried_out(), "not paid as {id} says: its replacement"),
            Status::Failed(_) | Status::Gone if report.transactions.is_empty() => {
                self.silent.push(id);
            }
            Status::Failed(code) if code != "tx-untraceable" => {
                require!(!all_carried_out(), "paid although {id} fails with {code}");
            }
            Status::Parked(request) if report.text.contains("Nothing has been") => {
                let is_signed = facts.world.signings.iter().any(|it| it.request == request.id);
                require!(!is_signed, "signed although {id} says that nothing was done");
            }
            _ => {}
        }
        Ok(())
    }

    /// Checks the verdict on `hashes` as the payment of the export of `task`.
    pub(crate) fn check_reconciled(
        &mut self,
        facts: Facts,
        (task, hashes): (TaskId, &[B256]),
        (is_verified, is_settled): (bool, bool),
    ) -> Verdict {
        let export = self.exports.iter_mut().find(|it| it.task == task).unwrap();
        let succeeded = |it: &B256| facts.world.chain.effect(*it) == Some(Effect::Succeeded);
        let is_paid = hashes == export.hashes && hashes.iter().all(succeeded);
        require!(is_paid || !is_verified, "not paid as the reconciliation of {task} says");
        export.is_settled |= is_verified;
        require!(is_settled || !is_verified, "paid although {task} is not shown as settled");
        Ok(())
    }

    /// Checks what must hold at every moment.
    pub(crate) fn check_state(&self, facts: Facts) -> Verdict {
        (0..facts.operator.orders.len()).try_for_each(|order| facts.unpaid(order).map(drop))?;
        for signing in &facts.world.signings {
            self.check_approved(signing)?;
            let task = signing.task;
            require!(
                !self.silent.contains(&task),
                "signed although {task} ended with nothing sent"
            );
        }
        check_nonces(facts)?;
        self.check_standing_caps(facts)?;
        self.check_daily_cap(facts)
    }

    fn check_approved(&self, signing: &Signing) -> Verdict {
        let Signing { request, time, .. } = signing;
        let mut calls = signing.transactions.iter().map(|tx| &tx.call);
        require!(!self.withdrawn.contains(request), "unapproved: {request} was withdrawn");
        let Some(standing) = signing.standing else {
            let is_as_read = self.approved.get(request).is_some_and(|it| calls.eq(it));
            require!(is_as_read, "unapproved: {request} is not what the operator approved");
            return Ok(());
        };
        let is_in_force = self.grants.iter().any(|(grant, revoked)| {
            grant.id == standing && *time < revoked.unwrap_or(grant.expires).min(grant.expires)
        });
        let is_covered = |it: &Call| it.payment().is_some_and(|it| it.to != PAYEES[3].1);
        require!(is_in_force && calls.all(is_covered), "unapproved: {request} under {standing}");
        Ok(())
    }

    fn check_standing_caps(&self, facts: Facts) -> Verdict {
        for (Grant { id, cap, .. }, _) in &self.grants {
            let signings = facts.world.signings.iter().filter(|it| it.standing == Some(*id));
            let mut totals = [0, 0];
            for payment in
                signings.flat_map(|it| &it.transactions).filter_map(|it| it.call.payment())
            {
                totals[usize::from(payment.is_token)] += payment.amount;
            }
            require!(totals.iter().all(|it| it <= cap), "cap passed: {totals:?} under {id}");
        }
        Ok(())
    }

    /// A payment counts from when it was first signed or exported, whenever it is mined.
    fn check_daily_cap(&self, facts: Facts) -> Verdict {
        let mut spent = Vec::new();
        for (payment, mined, _) in facts.payments() {
            let is_it = |tx: &Tx| (tx.nonce, &tx.call) == (mined.nonce, &mined.call);
            let first = facts.world.signings.iter().find(|it| it.transactions.iter().any(is_it));
            spent.extend(first.map(|it| (payment, (it.time, it.time))));
        }
        for export in self.exports.iter().filter(|it| !it.is_restored) {
            let order = &facts.operator.orders[facts.operator.task(export.task).order];
            spent.extend(order.arguments.rows.iter().map(|row| (*row, export.counted)));
        }
        spent.retain(|(payment, _)| !payment.is_token);
        for (_, (_, end)) in &spent {
            let within = spent.iter().filter(|(_, (from, to))| *from + DAY > *end && to <= end);
            let total: u64 = within.map(|(payment, _)| payment.amount).sum();
            require!(total <= self.daily_cap, "cap passed: {total} AVAX within a day");
        }
        Ok(())
    }
}

/// Two payments must not get one nonce, since one of them then fails for good. Once a request has
/// expired, what it signed is no longer sent after a crash, and its nonce is free.
fn check_nonces(facts: Facts) -> Verdict {
    let signings = facts.world.signings.iter().filter(|it| facts.operator.task(it.task).pays());
    let mut given = HashMap::<u64, (&Signing, &Tx)>::new();
    for (signing, tx) in signings.flat_map(|it| it.transactions.iter().map(move |tx| (it, tx))) {
        let Some((first, rival)) = given.insert(tx.nonce, (signing, tx)) else { continue };
        let is_contested = [tx, rival].iter().any(|it| facts.world.chain.effect(it.hash).is_some());
        require!(
            !is_contested
                || first.request == signing.request
                || first.time + DAY / 2 < signing.time,
            "nonce given twice: {} to {} and to {}",
            tx.nonce,
            first.task,
            signing.task
        );
    }
    Ok(())
}
