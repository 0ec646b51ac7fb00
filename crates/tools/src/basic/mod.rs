//! The tools that every domain has.

mod result_page;

use avalanche_ai_gate::Group;

pub(crate) fn register(tools: &mut Group) {
    tools.read(result_page::ResultPage);
}
