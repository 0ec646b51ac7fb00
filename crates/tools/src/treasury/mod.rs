//! Holdings and payments.

mod batch_pay;
mod payment_find;
mod portfolio;
mod safe_inspect;

use avalanche_ai_gate::Group;

pub(crate) fn register(tools: &mut Group) {
    tools.write(batch_pay::BatchPay);
    tools.read(payment_find::PaymentFind);
    tools.read(portfolio::Portfolio);
    tools.read(safe_inspect::SafeInspect);
}
