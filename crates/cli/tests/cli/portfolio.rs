//! Holdings across the C-, P- and X-Chains: anvil behind the scripted node.

use std::time::Duration;

use avalanche_ai_testkit::{
    Anvil, Proxy, Quirk, Token,
    model::{ModelServer, Wire, calls, says},
    node::{AVAX, DAY, Delegator, ScriptedNode, Utxo, Validator, id},
};
use avalanche_ai_types::{Address, U256};
use serde_json::json;

const HOLDER: Address = Address::repeat_byte(0x11);

fn chains() -> (Anvil, ScriptedNode) {
    let (anvil, node) = (Anvil::start(), ScriptedNode::start("local"));
    node.with_evm(anvil.url());
    (anvil, node)
}

fn question(node: &ScriptedNode) -> String {
    format!("Where is my AVAX? My addresses are {HOLDER} and {}", node.address('P', 1))
}

#[test]
fn an_export_that_was_never_imported_is_found_and_counted_once() {
    let (_anvil, node) = chains();
    node.state().utxos.push(Utxo::exported('P', 'C', 1, 60 * AVAX));
    let ran = node.world().run(&format!("{} and {}", question(&node), node.address('X', 1))).ok();
    assert_eq!((ran.tools(), ran.fact("total")), (vec!["portfolio"], "60"));
    assert_eq!((ran.facts("awaiting_import"), ran.fact("complete")), (vec!["60"], "true"));
    let line =
        "Exported from the P-Chain, awaiting import on the C-Chain: 60 AVAX. It is not lost.";
    assert!(
        ran.answer().contains(line) && ran.answer().contains("transfer import --from p --to c")
    );
}

#[test]
fn every_place_adds_to_the_total_in_its_own_decimals() {
    let (anvil, node) = chains();
    anvil.set_balance(HOLDER, U256::from(1));
    let later = node.time() + DAY;
    let directions = [('P', 'C'), ('X', 'C'), ('C', 'P'), ('X', 'P'), ('C', 'X'), ('P', 'X')];
    let exports =
        directions.into_iter().zip(0..).map(|((from, to), n)| Utxo::exported(from, to, 1, 1 << n));
    node.state().utxos = exports.collect();
    node.state().utxos.extend([
        Utxo::new('P', 1, AVAX),
        Utxo { stake_only_until: Some(later), ..Utxo::new('P', 1, 2 * AVAX) },
        Utxo { locktime: later, ..Utxo::new('X', 1, 4 * AVAX) },
        Utxo { keys: vec![1, 2], threshold: 2, ..Utxo::new('P', 1, 1000 * AVAX) },
        Utxo { asset: Some(id(1)), ..Utxo::new('X', 1, 250) },
        Utxo::new('P', 2, 5000 * AVAX),
    ]);
    let delegators = vec![Delegator { key: 1, stake: 8 * AVAX, days_left: 5 }];
    node.state().validators.push(Validator { delegators, ..Validator::new(1) });
    let ran = node.world().run(&question(&node)).ok();
    assert_eq!(ran.fact("total"), "15.000000063000000001");
    assert_eq!((ran.facts("held"), ran.facts("awaiting_import").len()), (vec!["3", "4"], 6));
    let parts = ["locked_stakeable", "locked", "shared", "staked", "asset_balance"];
    assert_eq!(parts.map(|name| ran.fact(name)), ["2", "4", "1000", "8", "2.5"]);
}

#[test]
fn what_could_not_be_checked_is_named() {
    let (_anvil, node) = chains();
    let world = node.world();
    let ran = world.call("portfolio", json!({"address": HOLDER})).ok();
    assert!(
        ran.answer().contains("cannot be derived from a 0x address")
            && ran.fact("complete") == "false"
    );

    node.hide("avax.");
    let ran = world.run(&question(&node)).ok();
    assert!(ran.answer().contains("\n0 AVAX in all on local, as far as could be seen."));
    assert!(ran.answer().contains("Not seen: exports from X-Chain to C-Chain"));
    assert!(!ran.answer().contains("Nothing awaits"));

    let down = avalanche_ai_testkit::World::default();
    down.call("portfolio", json!({"address": HOLDER})).fails(1, "endpoint-unreachable");
}

#[test]
fn odd_tokens_do_not_spoil_the_list() {
    let (anvil, node) = chains();
    let deploy = |symbol, decimals, quirk| {
        let token = Token { quirk, ..Token::new(symbol, decimals) }.deploy(&anvil);
        anvil.mint(token, HOLDER, 1_500_000);
        token
    };
    let usdc = deploy("USDC", 6, Quirk::None);
    let given = [
        deploy("OLD", 5, Quirk::Bytes32Symbol),
        deploy("", 4, Quirk::RevertingSymbol),
        deploy("USDC", 3, Quirk::None),
        Address::repeat_byte(9),
        usdc,
    ];
    let world = node.world().configure(&format!("networks.local.tokens.USDC.address = '{usdc}'"));
    let ran = world.call("portfolio", json!({"address": HOLDER, "tokens": given})).ok();
    let list = format!(
        "0 AVAX, 1.5 USDC, 15 OLD (unlisted, {}), 150 {}, 1500 {}",
        given[0], given[1], given[2]
    );
    assert!(ran.answer().contains(&list), "{}", ran.answer());
    assert!(ran.answer().contains(&format!("Not seen: the balance of {}", given[3])));
}

#[test]
fn fifty_tokens_take_at_most_four_round_trips() {
    let (anvil, node) = chains();
    let code = anvil.rpc("eth_getCode", json!([Token::new("T", 6).deploy(&anvil), "latest"]));
    let tokens: Vec<_> = (100..150).map(Address::repeat_byte).collect();
    tokens.iter().for_each(|token| drop(anvil.rpc("anvil_setCode", json!([token, code]))));
    let proxy = Proxy::public(node.url());
    proxy.latency(Duration::from_millis(400));
    let world = node.world().configure(&node.toml().replace(node.url(), proxy.url()));
    let address = json!([HOLDER, node.address('P', 1)]);
    let ran = world.call("portfolio", json!({"address": address, "tokens": tokens})).ok();
    assert_eq!((ran.facts("balance").len(), ran.fact("complete")), (51, "true"));
    assert!(proxy.round_trips() <= 4, "{} round trips", proxy.round_trips());
}

#[test]
fn a_p_or_x_balance_is_read_by_its_address_or_its_name() {
    let node = ScriptedNode::start("fuji");
    node.state().utxos = vec![Utxo::new('P', 1, 3 * AVAX / 2), Utxo::new('X', 1, 7)];
    let (world, address) = (node.world(), node.address('P', 1));
    assert_eq!(world.run(&format!("balance of {address}")).ok().fact("balance"), "1.5");
    let ran = world.run(&format!("how much is sitting on {}", node.address('X', 1)));
    assert_eq!(ran.ok().fact("balance"), "0.000000007");
    world.cli(&["contacts", "add", "vault", &address]).ok();
    assert_eq!(world.run("X-Chain balance of vault").ok().fact("balance"), "0.000000007");
    world.call("balance_get", json!({"address": address, "block": 5})).fails(2, "only the present");
}

#[test]
fn a_wrong_address_is_explained_and_never_a_balance_of_zero() {
    let (mainnet, fuji) = (ScriptedNode::start("mainnet"), ScriptedNode::start("fuji"));
    let address = "P-fuji1x5f9rxewmzyt6ak6m3t9uzvs2xhrlqgn3lvy89";
    let foreign = "is a Fuji address and the network is mainnet";
    mainnet.world().run(&format!("balance of {address}")).fails(2, foreign);
    for tool in ["portfolio", "stake_get"] {
        mainnet.world().call(tool, json!({"address": address})).fails(2, foreign);
    }
    fuji.world()
        .run(&format!("balance of {}", address.replace("89", "88")))
        .fails(2, "bad checksum");
    fuji.world()
        .run(&format!("P-Chain balance of {HOLDER}"))
        .fails(2, "cannot be derived from a 0x address");
}

#[test]
fn a_model_finds_the_missing_avax_in_one_call() {
    let (_anvil, node) = chains();
    node.state().utxos.push(Utxo::exported('P', 'C', 1, 60 * AVAX));
    let model = ModelServer::start(
        Wire::DeepSeek,
        [
            calls("portfolio", json!({"address": [HOLDER, node.address('P', 1)]})),
            says("Your 60 AVAX awaits an import on the C-Chain."),
        ],
    );
    let ran = node.world().with_model(&model).run(&question(&node)).ok();
    assert_eq!(ran.verdict("claims"), Some("verified"));
    assert!(
        model.requests()[1].last_result().contains("P-Chain to C-Chain awaiting_import: 60 AVAX")
    );
}
