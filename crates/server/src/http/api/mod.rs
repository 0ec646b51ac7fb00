//! The handlers. Each module adds its routes to the table.

mod approvals;
mod conversations;
mod events;
mod evidence;
mod knowledge;
mod server;
mod setup;
mod spending;
mod tasks;

use schemars::JsonSchema;
use serde::Deserialize;

use super::route::Table;

const MAX_PAGE_ITEMS: u8 = 200;

pub(super) fn table() -> Table {
    let mut table = Table::default();
    tasks::routes(&mut table);
    events::routes(&mut table);
    conversations::routes(&mut table);
    approvals::routes(&mut table);
    spending::routes(&mut table);
    evidence::routes(&mut table);
    setup::routes(&mut table);
    knowledge::routes(&mut table);
    server::routes(&mut table);
    table
}

/// The most items to return.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "u64")]
#[schemars(inline, extend("minimum" = 1, "maximum" = MAX_PAGE_ITEMS, "default" = 50))]
struct Limit(u8);

impl Default for Limit {
    fn default() -> Self {
        Self(50)
    }
}

impl TryFrom<u64> for Limit {
    type Error = String;

    fn try_from(limit: u64) -> Result<Self, String> {
        let within = u8::try_from(limit).ok().filter(|it| (1..=MAX_PAGE_ITEMS).contains(it));
        within.map(Self).ok_or_else(|| format!("{limit} is not from 1 to {MAX_PAGE_ITEMS}"))
    }
}

impl From<Limit> for usize {
    fn from(limit: Limit) -> Self {
        limit.0.into()
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OnNetwork {
    /// A network's name or chain id. Default: the default network.
    network: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Selection {
    /// Only approvals that can still be used, or transactions in flight.
    #[serde(default)]
    open: bool,
    #[serde(default)]
    limit: Limit,
}
