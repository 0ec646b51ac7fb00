//! Events, activity and statistics over ranges of blocks.

mod address_activity;
mod block_at_time;
mod chain_stats;
mod logs_scan;

use avalanche_ai_gate::Group;

pub(crate) fn register(tools: &mut Group) {
    tools.read(address_activity::AddressActivity);
    tools.read(block_at_time::BlockAtTime);
    tools.read(chain_stats::ChainStats);
    tools.read(logs_scan::LogsScan);
}
