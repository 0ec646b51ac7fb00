//! `doctor --live`, against anvil behind the scripted node.

use avalanche_ai_testkit::{
    Anvil, Ran, Token,
    node::{AVAX, ScriptedNode, Transaction, Validator, id},
};
use serde_json::json;

fn status<'a>(ran: &'a Ran, tool: &str) -> Option<&'a str> {
    let place = ran.each("/checks", "name").iter().position(|it| *it == format!("tool {tool}"))?;
    Some(ran.each("/checks", "status")[place])
}

#[test]
fn every_chain_read_is_tried_with_samples_from_the_network() {
    let (anvil, node) = (Anvil::start(), ScriptedNode::start("local"));
    let token = Token::new("USDC", 6).deploy(&anvil);
    anvil.mint(token, Anvil::ACCOUNTS[1], 5);
    node.with_evm(anvil.url()).state().add_l1(&[(1, AVAX)]);
    node.state().validators.push(Validator::new(1));
    node.state().transactions.insert(id(1), Transaction::new(25, json!({})));
    let world = node.world().configure(&format!("networks.local.tokens.USDC.address = '{token}'"));
    assert_eq!(status(&world.cli(&["doctor", "-n", "local"]).ok(), "tx_get"), None);

    let ran = world.cli(&["doctor", "--live", "-n", "local"]).ok();
    let tools = "balance_get tx_get contract_call validator_get validator_search node_health \
                 stake_get staking_reward pchain_tx_get l1_validators portfolio";
    for tool in tools.split(' ') {
        assert_eq!(status(&ran, tool), Some("ok"), "{tool}: {}", ran.stdout);
    }
    assert_eq!(status(&ran, "wrap"), None);

    node.hide("platform.getValidatorFeeState");
    let ran = world.cli(&["doctor", "--live", "-n", "local"]).exits(1);
    assert_eq!(status(&ran, "l1_validators"), Some("failed"));
}
