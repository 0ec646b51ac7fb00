//! Holdings and payments.

mod batch_pay;
mod portfolio;

use avalanche_ai_gate::Group;

pub(crate) fn register(tools: &mut Group) {
    tools.write(batch_pay::BatchPay);
    tools.read(portfolio::Portfolio);
}
