//! Preparing and simulating payments on a distant node with the public endpoints' limits.

use std::{collections::BTreeMap, time::Duration};

use alloy_sol_types::{SolCall, SolValue, sol};
use avalanche_ai_chain::{Evm, Networks, Trace};
use avalanche_ai_simulate::{Call, Fork};
use avalanche_ai_testkit::{Anvil, Artifact, Proxy, Token};
use avalanche_ai_types::{Address, Bytes, U256};
use serde_json::json;

use crate::measure::{Figure, Scale, median, time};

sol! {
    function mint(address to, uint256 amount);
    function transfer(address to, uint256 amount);
}

const PAYER: Address = Anvil::ACCOUNTS[0];
const GOAL: Duration = Duration::from_secs(2);

pub(crate) fn run(scale: Scale) -> Vec<Figure> {
    let anvil = Anvil::start();
    // Behind a proxy contract, as USDC is, which puts one more level into its reads.
    let proxy = Artifact::npm("@openzeppelin/contracts/build/contracts/ERC1967Proxy.json");
    let mint = Bytes::from(mintCall { to: PAYER, amount: U256::from(1_000_000) }.abi_encode());
    let token =
        anvil.deploy(&proxy, &(Token::new("T", 6).deploy(&anvil), mint).abi_encode_params());
    let node = Proxy::public(anvil.url());
    node.latency(Duration::from_millis(50));

    let rows: u8 = scale.pick(200, 10);
    let payees = || (1..=rows).map(Address::repeat_byte);
    let coins =
        payees().map(|to| Call { from: PAYER, to: Some(to), value: U256::ONE, ..Call::default() });
    let tokens =
        payees().map(|to| Call::function(PAYER, token, &transferCall { to, amount: U256::ONE }));
    let batches: [(_, Vec<_>); 2] = [("AVAX", coins.collect()), ("token", tokens.collect())];

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let figures = batches.map(|(asset, calls)| {
        let once = |_| {
            node.reset_counts();
            time(|| runtime.block_on(prepare(node.url(), &calls)))
        };
        let took = median((0..scale.pick(9, 1)).map(once).collect());
        let what =
            format!("{rows} {asset} payments prepared and simulated, 50 ms latency, batches of 40");
        let measured = format!("{} ms, {} round trips", took.as_millis(), node.round_trips());
        Figure::new(what, measured, "under 2 s", took < GOAL)
    });
    figures.into()
}

/// From a cold start: no connection, no pin and no state.
async fn prepare(url: &str, calls: &[Call]) {
    let config = serde_json::from_value(json!({"rpc_url": url})).unwrap();
    let networks = Networks::new(BTreeMap::from([("local".into(), config)])).unwrap();
    let evm = Evm::new(networks.resolve("local").unwrap(), Trace::default());
    let prepared = Fork::latest(&evm).await.unwrap().prepare(calls).await.unwrap();
    assert_eq!(prepared.simulation.effects.transfers.len(), calls.len());
}
