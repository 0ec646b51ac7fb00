//! The tools that every domain has.

mod balance_get;
mod block_get;
mod block_number;
mod calculate;
mod contract_call;
mod id_convert;
mod network_status;
mod result_page;
mod tx_get;

use avalanche_ai_gate::Group;
pub(crate) use avalanche_ai_types::amount_in_words;
use avalanche_ai_types::{Decimal, U256};
pub(crate) use block_number::BlockNumber;
pub use calculate::is_arithmetic;
pub(crate) use tx_get::find_transaction;

pub(crate) fn register(tools: &mut Group) {
    tools.read(balance_get::BalanceGet);
    tools.read(block_get::BlockGet);
    tools.read(calculate::Calculate);
    tools.read(contract_call::ContractCall);
    tools.read(id_convert::IdConvert);
    tools.read(network_status::NetworkStatus);
    tools.read(result_page::ResultPage);
    tools.read(tx_get::TxGet);
}

/// A gas price in gwei, to the last wei.
pub(crate) fn gwei(wei: u128) -> Decimal {
    Decimal::from_units(U256::from(wei), 9)
}
