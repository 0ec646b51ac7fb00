//! `tx_explain` against `cast run`, each a whole process, on a distant node.

use std::{process::Command, time::Duration};

use alloy_sol_types::{SolCall, SolValue, sol};
use avalanche_ai_chain::interfaces::Erc20::transferCall;
use avalanche_ai_testkit::{Anvil, Artifact, Proxy, Token, World, foundry};
use avalanche_ai_types::{Address, Bytes, U256};
use serde_json::json;

use crate::measure::{Figure, Scale, side_by_side, succeed};

sol! {
    function mint(address to, uint256 amount);
}

pub(crate) fn run(scale: Scale) -> Vec<Figure> {
    let (anvil, payer) = (Anvil::start(), Anvil::ACCOUNTS[0]);
    let proxy = Artifact::npm("@openzeppelin/contracts/build/contracts/ERC1967Proxy.json");
    let mint = Bytes::from(mintCall { to: payer, amount: U256::from(1_000_000) }.abi_encode());
    let token =
        anvil.deploy(&proxy, &(Token::new("T", 6).deploy(&anvil), mint).abi_encode_params());
    anvil.rpc("evm_setAutomine", json!([false]));
    let pay = |payee: u8| {
        let data = Bytes::from(
            transferCall { to: Address::repeat_byte(payee), amount: U256::ONE }.abi_encode(),
        );
        let transaction = json!({"from": payer, "to": token, "data": data, "gas": "0x30000"});
        anvil.rpc("eth_sendTransaction", json!([transaction])).as_str().unwrap().to_owned()
    };
    let hashes: Vec<String> = (0x20..0x2a).map(pay).collect();
    anvil.mine(1);
    let node = Proxy::public(anvil.url());
    node.latency(Duration::from_millis(50));
    let world = World::at(node.url());

    let figures = [("first", &hashes[0]), ("tenth", &hashes[9])].map(|(place, hash)| {
        let mut trips = 0;
        let explain = || {
            node.reset_counts();
            let ran = world.call("tx_explain", json!({"hash": hash})).ok();
            assert_eq!(ran.json["calls"][0]["output"]["replayed"], true);
            trips = node.round_trips();
        };
        // Offline, it looks up no signatures. Neither side keeps state between runs.
        let mut cast = Command::new(foundry("cast"));
        cast.args(["run", hash, "--rpc-url", node.url(), "--no-rpc-rate-limit"])
            .current_dir(world.project());
        cast.env("FOUNDRY_OFFLINE", "true").env("FOUNDRY_NO_STORAGE_CACHING", "true");
        cast.env("HOME", world.project());
        let (ours, theirs) = side_by_side(scale.pick(9, 1), explain, || succeed(&mut cast));
        Figure::new(
            format!(
                "`tx_explain` of a proxied token's transfer, {place} in its block, 50 ms latency"
            ),
            format!("{} ms, {trips} round trips", ours.as_millis()),
            format!("no slower than `cast run`: {} ms", theirs.as_millis()),
            ours <= theirs,
        )
    });
    figures.into()
}
