//! The engine and the sandbox, against anvil and real bytecode.

#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a test fails by panicking")]

mod effects;
mod fetching;
mod prepare;
mod protocols;
mod replay;
mod rules;
mod sandbox;

use std::collections::BTreeMap;

use alloy_sol_types::{SolCall, sol};
use avalanche_ai_chain::{
    Evm, Networks, Trace,
    interfaces::Erc20::{approveCall, balanceOfCall, transferCall, transferFromCall},
};
use avalanche_ai_simulate::{Call, Fork, Simulation};
use avalanche_ai_testkit::{Anvil, Artifact};
use avalanche_ai_types::{Address, AssetId, Effects, U256};
use serde_json::json;

sol! {
    function mint(address to, uint256 amount);

    function take(uint256 expected);
    function refuse(string why);
    function demandGas(uint256 least);
    function attempt(address to, uint256 value, bytes data);
    function relay(address to, bytes data);
    function spawn();
}

const ALICE: Address = Anvil::ACCOUNTS[0];
const BOB: Address = Anvil::ACCOUNTS[1];
/// Has never been used.
const CAROL: Address = Address::repeat_byte(0xca);

/// The built-in networks, with `node` at `url`.
fn networks(url: &str, chain_id: u64) -> Networks {
    let node = json!({"chain_id": chain_id, "rpc_url": url});
    Networks::new(BTreeMap::from([("node".into(), serde_json::from_value(node).unwrap())])).unwrap()
}

fn evm_on(url: &str, chain_id: u64) -> Evm {
    Evm::new(networks(url, chain_id).resolve("node").unwrap(), Trace::default())
}

fn evm(url: &str) -> Evm {
    evm_on(url, 43_112)
}

async fn fork(url: &str) -> Fork {
    Fork::latest(&evm(url)).await.unwrap()
}

async fn run(anvil: &Anvil, calls: &[Call]) -> Simulation {
    fork(anvil.url()).await.run(calls).await.unwrap()
}

fn deploy(anvil: &Anvil, name: &str) -> Address {
    anvil.deploy(&Artifact::solc("Stunts.sol", name), &[])
}

fn n(number: u128) -> U256 {
    U256::from(number)
}

fn pay(from: Address, to: Address, wei: u128) -> Call {
    Call { from, to: Some(to), value: n(wei), ..Call::default() }
}

fn call(to: Address, function: impl SolCall) -> Call {
    Call::function(ALICE, to, &function)
}

fn creation(code: impl AsRef<[u8]>) -> Call {
    Call { from: ALICE, data: code.as_ref().to_vec().into(), ..Call::default() }
}

/// The balance changes of one asset.
fn changes(effects: &Effects, asset: AssetId) -> BTreeMap<Address, i128> {
    let of_asset = effects.balance_changes.iter().filter(|it| it.asset == asset);
    of_asset.map(|it| (it.account, it.change.try_into().unwrap())).collect()
}
