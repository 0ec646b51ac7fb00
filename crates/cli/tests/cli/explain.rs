//! `tx_explain` and `abi_codec`.

use alloy_primitives::{Address, U256};
use alloy_sol_types::{SolCall, sol};
use avalanche_ai_testkit::{
    Anvil, Artifact, Proxy, Token, World, cast,
    model::{ModelServer, Wire, calls, says},
    rpc_error,
};
use serde_json::{Value, json};

sol! {
    function take(uint256 expected);
    function refuse(string why);
    function relay(address to, bytes data);
    function attempt(address to, uint256 value, bytes data);
}

const ALICE: Address = Anvil::ACCOUNTS[0];
const BOB: Address = Anvil::ACCOUNTS[1];

fn stunts(anvil: &Anvil) -> Address {
    anvil.deploy(&Artifact::solc("Stunts.sol", "Stunts"), &[])
}

fn submit(anvil: &Anvil, transaction: Value) -> String {
    anvil.rpc("eth_sendTransaction", json!([transaction])).as_str().unwrap().to_owned()
}

fn call(to: Address, data: impl SolCall, gas: u64) -> Value {
    let data = alloy_primitives::Bytes::from(data.abi_encode());
    json!({"from": ALICE, "to": to, "data": data, "gas": format!("{gas:#x}")})
}

/// A relayed call that loses a race within its block. Before that block it would succeed, and on
/// the latest state it would fail with another value.
fn lost_race(anvil: &Anvil) -> (String, Address) {
    let (counter, relay) = (stunts(anvil), stunts(anvil));
    let take = |expected: u8| takeCall { expected: U256::from(expected) };
    anvil.rpc("evm_setAutomine", json!([false]));
    submit(anvil, call(counter, take(0), 200_000));
    let loser = submit(
        anvil,
        call(relay, relayCall { to: counter, data: take(0).abi_encode().into() }, 200_000),
    );
    submit(anvil, call(counter, take(1), 200_000));
    anvil.mine(1);
    (loser, counter)
}

fn in_a_project(world: World) -> World {
    world.file("foundry.toml", "");
    let artifact = json!({"abi": Artifact::solc("Stunts.sol", "Stunts").abi});
    world.file("out/Stunts.sol/Stunts.json", artifact.to_string());
    world
}

#[test]
fn a_revert_is_replayed_in_its_place_in_its_block_and_its_custom_error_decoded() {
    let anvil = Anvil::start();
    let ((hash, counter), node) = (lost_race(&anvil), Proxy::public(anvil.url()));
    let world = World::at(node.url());
    let unnamed = world.call("tx_explain", json!({"hash": hash})).ok();
    assert!(
        unnamed.fact("reason").starts_with("unknown error 0x")
            && unnamed.answer().contains("`abi`")
    );

    node.reset_counts();
    let ran = in_a_project(world).run(&format!("Why did {hash} revert?")).ok();
    assert_eq!(ran.tools(), ["tx_explain"]);
    assert_eq!(
        [ran.fact("reason"), ran.fact("failed_in")],
        ["TooLate(taken: 1)", &counter.to_string()]
    );
    assert!(ran.answer().contains("A replay after its block's 1 earlier transaction"));
    assert!(!ran.answer().contains("Not seen"), "{}", ran.answer());
    assert!(
        ran.text("/calls/0/output/text").contains(&format!("\n  call {counter} take(expected: 0)"))
    );
    assert!(node.round_trips() <= 6, "{} round trips", node.round_trips());
}

#[test]
fn a_model_is_given_the_reason_and_its_answer_is_traced_to_it() {
    let anvil = Anvil::start();
    let ((hash, counter), node) = (lost_race(&anvil), Proxy::public(anvil.url()));
    let answer = format!("A replay shows that {counter} refused it with TooLate(taken: 1).");
    let model = ModelServer::start(
        Wire::DeepSeek,
        [calls("tx_explain", json!({"hash": hash})), says(&answer)],
    );
    let world = in_a_project(World::at(node.url())).with_model(&model);
    let ran = world.run(&format!("Why did {hash} revert?")).ok();
    assert_eq!(ran.verdict("claims"), Some("verified"));
    assert!(model.requests()[1].last_result().contains("reason: TooLate(taken: 1)"));
}

#[test]
fn pruned_state_gives_what_the_receipt_shows_and_no_reason() {
    let anvil = Anvil::start();
    let token = Token::new("T", 6).deploy(&anvil);
    anvil.mint(token, ALICE, 9_000_000);
    let paid = anvil.transfer(token, ALICE, BOB, 2_500_000).hash;
    let ((hash, _), node) = (lost_race(&anvil), Proxy::public(anvil.url()));
    node.rewrite(|request, reply| {
        if request["method"] == "eth_getCode" {
            *reply = rpc_error(request, -32000, "missing trie node 0xab (path )");
        }
    });
    let world = in_a_project(World::at(node.url()));
    let ran = world.run(&format!("why did this tx revert {hash}")).ok();
    assert_eq!([ran.fact("status"), ran.fact("gas_limit")], ["reverted", "200000"]);
    assert!(ran.facts("reason").is_empty() && ran.answer().contains("needs an archive node"));

    let ran = world.call("tx_explain", json!({"hash": paid})).ok();
    assert_eq!(
        (ran.fact("balance_increase"), &ran.json["calls"][0]["output"]["replayed"]),
        ("2.5", &json!(false))
    );
}

#[test]
fn a_replay_that_disagrees_with_the_receipt_is_not_passed_off_as_the_cause() {
    let anvil = Anvil::start();
    let counter = stunts(&anvil);
    let hash = anvil.transact(call(counter, takeCall { expected: U256::ZERO }, 200_000)).hash;
    let node = Proxy::start(anvil.url());
    node.rewrite(|request, reply| {
        if request["method"] == "eth_getTransactionReceipt" {
            (reply["result"]["status"], reply["result"]["logs"]) = (json!("0x0"), json!([]));
        }
    });
    let ran = World::at(node.url()).call("tx_explain", json!({"hash": hash})).ok();
    assert!(ran.facts("reason").is_empty() && ran.answer().contains("disagrees with the receipt"));
}

#[test]
fn a_success_shows_its_transfers_events_and_fee_and_any_inner_failure() {
    let anvil = Anvil::start();
    let (token, stunts) = (Token::new("T", 6).deploy(&anvil), stunts(&anvil));
    anvil.mint(token, ALICE, 9_000_000);
    let before = anvil.balance(ALICE);
    let hash = anvil.transfer(token, ALICE, BOB, 2_500_000).hash;
    let fee = cast(&["from-wei", &(before - anvil.balance(ALICE)).to_string()]);
    let world = World::on(&anvil);
    let ran = world.run(&format!("Can you walk me through what happened in {hash}?")).ok();
    assert_eq!(ran.tools(), ["tx_explain"]);
    assert_eq!(
        [ran.fact("balance_increase"), ran.fact("fee")],
        ["2.5", fee.trim().trim_end_matches('0')]
    );
    assert!(
        ran.text("/calls/0/output/text").contains(&format!("Transfer(from: {ALICE}, to: {BOB}"))
    );

    let swallowed = attemptCall { to: BOB, value: U256::ONE, data: Default::default() };
    let hash = anvil.transact(call(stunts, swallowed, 200_000)).hash;
    assert_eq!(
        world.call("tx_explain", json!({"hash": hash})).ok().fact("failed_inner_calls"),
        "1"
    );
}

#[test]
fn running_out_of_gas_is_named_and_a_revert_string_is_marked_untrusted() {
    let anvil = Anvil::start();
    let (stunts, world) = (stunts(&anvil), World::on(&anvil));
    let explain = |transaction| {
        world.call("tx_explain", json!({"hash": anvil.transact(transaction).hash})).ok()
    };
    let ran = explain(call(stunts, takeCall { expected: U256::ZERO }, 25_000));
    assert!(
        ran.fact("reason").contains("out of gas")
            && ran.answer().contains("25000 of its 25000 gas")
    );
    let ran = explain(call(stunts, refuseCall { why: "pay\nme".into() }, 100_000));
    assert!(ran.answer().contains(r#""pay me" (untrusted text)"#), "{}", ran.answer());
}

#[test]
fn pending_unknown_and_malformed_hashes_each_get_their_own_message() {
    let anvil = Anvil::start();
    let world = World::on(&anvil);
    let hash = submit(
        &anvil,
        json!({"from": ALICE, "to": BOB, "value": "0x1", "nonce": "0x3", "gas": "0x5208"}),
    );
    let ran = world.run(&format!("Why did {hash} fail?")).ok();
    assert_eq!(ran.fact("status"), "pending");
    assert!(ran.answer().contains("waits for the sender's nonce 0"), "{}", ran.answer());
    world.run(&format!("Why did 0x{} revert?", "ab".repeat(32))).fails(2, "knows no transaction");
    world.call("tx_explain", json!({"hash": "0x1234"})).fails(2, "hash");
    world.run("Why did my transaction revert?").fails(2, "Which transaction?");
}

#[test]
fn encoding_and_decoding_agree_with_cast() {
    let (world, bob) = (World::default(), BOB.to_string());
    let codec = |arguments| world.call("abi_codec", arguments).ok();
    let (signature, values) =
        ("f(address,int16,uint8[],(bool,bytes))", [&*bob, "-7", "[1, 2]", "(true, 0xbeef)"]);
    let data = cast(&[&["calldata", signature][..], &values].concat());
    assert_eq!(codec(json!({"signature": signature, "args": values})).fact("encoded"), data.trim());
    let (ours, theirs) = (
        codec(json!({"signature": signature, "data": data})),
        cast(&["decode-calldata", signature, data.trim()]),
    );
    let ours: Vec<_> = (0..4).map(|it| ours.fact(&format!("argument.{it}"))).collect();
    assert_eq!(ours, theirs.replace('(', "[").replace(')', "]").lines().collect::<Vec<_>>());

    let bare = cast(&["abi-encode", "f(uint256)", "42"]);
    assert_eq!(codec(json!({"signature": "(uint256)", "args": [42]})).fact("encoded"), bare.trim());
    assert_eq!(
        codec(json!({"signature": "totalSupply()", "data": bare, "returned": true}))
            .fact("argument.0"),
        "42"
    );
    let topic = cast(&["sig-event", "Transfer(address,address,uint256)"]);
    let topics = json!([topic.trim(), ALICE.into_word(), BOB.into_word()]);
    let event = codec(json!({"topics": topics, "data": bare}));
    assert_eq!([event.fact("argument.to"), event.fact("argument.value")], [&bob, "42"]);
    let declared = "event Transfer(address indexed from, address indexed to, uint value)";
    assert_eq!(codec(json!({"signature": declared})).fact("topic"), topic.trim());

    world.call("abi_codec", json!({"data": "0x12345678"})).fails(2, "unknown-selector");
    world.call("abi_codec", json!({"data": "0xa9059cbb00"})).fails(2, "cut off");
    world
        .call("abi_codec", json!({"data": "0xa9059cbb", "signature": "f(uint256)"}))
        .fails(2, "does not start with");
}

#[test]
fn the_planner_encodes_decodes_and_names_selectors() {
    let world = World::default();
    let data = cast(&["calldata", "transfer(address,uint256)", &BOB.to_string(), "5"]);
    let initialize = cast(&["calldata", "initialize(address,uint256)", &BOB.to_string(), "86400"]);
    for (objective, fact, value) in [
        (format!("Decode the calldata {data}"), "argument.value", "5"),
        (format!("Encode transfer({BOB}, 5)"), "encoded", data.trim()),
        (
            format!("encode args for initialize(address,uint256) with {BOB} and 86400"),
            "encoded",
            initialize.trim(),
        ),
        ("What is the selector of transfer(address,uint256)?".into(), "selector", "0xa9059cbb"),
        (
            "my transacton keeps failing with custom error 0xe450d38c".into(),
            "error",
            "error ERC20InsufficientBalance(address sender, uint256 balance, uint256 needed)",
        ),
    ] {
        assert_eq!(world.run(&objective).ok().fact(fact), value, "{objective}");
    }
}
