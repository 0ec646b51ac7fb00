//! Holdings and payments.

mod batch_pay;
mod budget_status;
mod memo;
mod payees;
mod payment;
mod payment_find;
mod portfolio;
mod safe_inspect;
mod transfer;

use avalanche_ai_gate::Group;

pub(crate) fn register(tools: &mut Group) {
    tools.write(transfer::Transfer).read(budget_status::BudgetStatus);
    tools.write(batch_pay::BatchPay);
    tools.read(payment_find::PaymentFind);
    tools.read(portfolio::Portfolio);
    tools.read(safe_inspect::SafeInspect);
}
