//! A person who cannot see the chain, believes the program, and does as it advises. So a task that
//! wrongly says "not paid" leads to a double payment, and one that wrongly says "paid" to none.

use avalanche_ai_testkit::Ran;

use super::rig::{Job, Order, Rig};
use crate::paying::{approval, warnings};

impl Rig {
    /// Takes an order to its end, from the task that a fault left of it, if any.
    pub(super) fn see_through(&mut self, order: &Order, mut left: Option<Ran>) {
        for _ in 0..3 {
            let task = left.take().unwrap_or_else(|| self.cli(&order.command()));
            let ended = self.finish(task);
            let may_be_paid = |state: &&str| ["mined", "untraceable"].contains(state);
            // A file that is run again leaves out the rows that are paid.
            let is_risky = order.job != Job::Batch
                && ended.each("/transactions", "state").iter().any(may_be_paid);
            if ended.text("/status") != "failed" || is_risky {
                return;
            }
        }
        panic!("{:?} fails although nothing is wrong any more", order.command());
    }

    /// Takes a task to its receipt.
    pub(super) fn finish(&mut self, mut task: Ran) -> Ran {
        for _ in 0..6 {
            if !task.json["receipt"].is_null() {
                return task;
            }
            let is_asking = task.json["status"] == "awaiting-approval"
                && task.json["approval"]["state"] == "pending";
            if task.answer().contains("Any other payment from this account") {
                self.pay_another();
            }
            task = match is_asking {
                true if self.is_repeat(&task) => self.cli(&["approvals", "deny", approval(&task)]),
                true => self.cli(&["approvals", "approve", approval(&task)]),
                false => self.cli(&["tasks", "resume", task.id()]),
            };
        }
        panic!("a task does not end: {}", task.stdout);
    }

    /// Makes an unrelated payment, which takes the account's next nonce.
    pub(super) fn pay_another(&mut self) {
        let order = self.order(Job::Transfer);
        let task = self.cli(&order.granted());
        self.see_through(&order, Some(task));
    }

    /// Only a file is ever run again while its first task is open.
    fn is_repeat(&self, task: &Ran) -> bool {
        task.tools() == ["batch_pay"] && warnings(&self.world, task).contains(&"repeat".to_owned())
    }
}
