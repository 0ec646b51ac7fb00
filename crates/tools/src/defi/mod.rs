//! Prices, swaps and lending.

mod aave;
mod exchange;
mod figures;
mod lending_position;
mod oracle_price;
mod pool_state;
mod route;
mod swap;
mod swap_quote;
mod token_approve;
mod trade;
mod trial;
mod wrap;

use avalanche_ai_chain::Evm;
use avalanche_ai_gate::Group;
use avalanche_ai_types::{Result, Timestamp};
pub(crate) use exchange::Market;
pub(crate) use figures::shortfall;
pub(crate) use oracle_price::dollars_in;
pub(crate) use pool_state::pool_tokens;
pub(crate) use route::Quote;
pub(crate) use token_approve::token_address;
pub(crate) use trial::{Arrival, stranger, try_transfer};
pub(crate) use wrap::listed_wrapper;

pub(crate) fn register(tools: &mut Group) {
    tools.read(lending_position::LendingPosition);
    tools.read(oracle_price::OraclePrice);
    tools.read(pool_state::PoolState);
    tools.read(swap_quote::SwapQuote);
    tools.write(swap::Swap);
    tools.write(wrap::Wrap);
    tools.write(token_approve::TokenApprove);
}

/// The time that the next block will have. An idle chain's last block can be hours old.
pub(crate) async fn chain_time(evm: &Evm) -> Result<Timestamp> {
    Ok(Timestamp::from_seconds(evm.head().await?.timestamp.max(Timestamp::now().seconds())))
}
