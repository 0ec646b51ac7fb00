//! An address's EIP-3770 prefix has to agree with the network.

use avalanche_ai_testkit::{Anvil, World};
use serde_json::json;

use crate::{
    export::on_mainnet,
    paying::{PAYEE, PAYER},
};

#[test]
fn avax_is_mainnet_in_arguments_and_objectives() {
    let anvil = Anvil::with(43114, &[]);
    let world = on_mainnet(anvil.url());
    let export = |to: String| {
        let from = format!("avax:{PAYER}");
        world.call("transfer", json!({"to": to, "amount": "2", "from": from, "export": true}))
    };

    let asked = [
        export(format!("avax:{PAYEE}")),
        export(format!("eip155:43114:{PAYEE}")),
        world.run(&format!("Send 2 AVAX from avax:{PAYER} to avax:{PAYEE}, unsigned")),
    ];

    for parked in asked {
        assert_eq!(parked.exits(4).text("/approval/title"), format!("Send 2 AVAX to {PAYEE}"));
    }
    for prefix in ["eth", "fuji", "eip155:1"] {
        export(format!("{prefix}:{PAYEE}")).fails(2, "another chain than mainnet");
    }
}

#[test]
fn an_objective_with_an_address_of_another_chain_is_refused_and_a_label_is_no_prefix() {
    let world = World::default().configure("default_network = 'sandbox'");
    let send = |to: &str| world.run(&format!("Send 2 AVAX {to}{PAYEE}"));

    for to in ["to eth:", "to ETH:", "to (arb1:", "to xlayer:"] {
        send(to).fails(2, "another chain than sandbox");
    }
    for to in ["to:", "to Bob:", "to avax:"] {
        assert_eq!(send(to).exits(4).text("/approval/title"), format!("Send 2 AVAX to {PAYEE}"));
    }
    world.cli(&["contacts", "add", "bob", &format!("avax:{PAYEE}")]).ok();
    world.cli(&["contacts", "add", "eve", &format!("eth:{PAYEE}")]).fails(2, "the chain `eth`");
}

#[test]
fn an_address_of_mainnet_is_refused_on_fuji() {
    let anvil = Anvil::with(43113, &[]);
    let settings = format!("default_network = 'fuji'\nnetworks.fuji.rpc_url = '{}'", anvil.url());
    let world = World::default().configure(&settings);
    let balance =
        |prefix| world.call("balance_get", json!({"address": format!("{prefix}:{PAYER}")}));

    balance("avax").fails(2, "another chain than fuji");
    balance("Fuji").ok();
}
