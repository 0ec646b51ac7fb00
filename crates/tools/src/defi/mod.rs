//! Prices, swaps and lending.

mod token_approve;
mod wrap;

use avalanche_ai_gate::Group;
pub(crate) use token_approve::token_address;

pub(crate) fn register(tools: &mut Group) {
    tools.write(wrap::Wrap);
    tools.write(token_approve::TokenApprove);
}
