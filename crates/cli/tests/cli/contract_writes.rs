//! Deploying, calling, approving, revoking and wrapping, from the order to the mined transaction.

use avalanche_ai_testkit::{Anvil, Artifact, Ran, Token, World};
use avalanche_ai_types::{Address, U256};
use serde_json::{Value, json};

const ALICE: Address = Anvil::ACCOUNTS[0];
const BOB: Address = Anvil::ACCOUNTS[1];

/// A world whose default network is the sandbox, as a fork of `anvil`, and whose wallet is Alice's.
fn rehearsing(anvil: &Anvil, settings: &str) -> World {
    let world = World::on(anvil).configure(settings).configure("default_network = \"sandbox\"");
    world.cli(&["sandbox", "reset", "--fork", "local"]).ok();
    world.cli(&["context", "set", "account", &ALICE.to_string()]).ok();
    world
}

fn listed(symbol: &str, token: Address) -> String {
    format!("networks.local.tokens.{symbol}.address = \"{token}\"\n")
}

/// Approves a parked task, and checks that what was mined is what was approved.
#[track_caller]
fn carry_out(world: &World, parked: Ran) -> Ran {
    let parked = parked.exits(4);
    let done = world.cli(&["approvals", "approve", parked.text("/approval/id")]).ok();
    assert_eq!(done.verdict("tx-outcome"), Some("verified"), "{}", done.stdout);
    done
}

#[track_caller]
fn read(world: &World, contract: impl ToString, function: &str, args: Value) -> String {
    let call = json!({"to": contract.to_string(), "function": function, "args": args});
    world.call("simulate", call).ok().fact("returned").to_owned()
}

#[test]
fn a_contract_of_the_project_is_deployed_by_name_and_then_called() {
    let world = World::default().configure("default_network = \"sandbox\"");
    let Artifact { abi, bytecode } = Token::artifact();
    world.file("foundry.toml", "");
    world.file(
        "out/TestToken.sol/TestToken.json",
        json!({"abi": abi, "bytecode": {"object": bytecode}}).to_string(),
    );
    let wallet: Address = world.cli(&["sandbox"]).text("/address").parse().unwrap();
    let token = wallet.create(0);

    let deployed = carry_out(&world, world.run("Deploy TestToken(\"Gold, pure\", GLD, 2, 0, 0)"));
    assert!(deployed.answer().contains(&token.to_string()), "{}", deployed.answer());
    assert_eq!(read(&world, token, "name", json!([])), "Gold, pure");
    carry_out(&world, world.run(&format!("Execute mint({BOB}, 250) on {token}")));
    assert_eq!(read(&world, token, "balanceOf", json!([BOB])), "250");
}

#[test]
fn a_deployment_that_cannot_work_is_refused_before_anyone_is_asked() {
    let world = World::default().configure("default_network = \"sandbox\"");
    let Artifact { abi, bytecode } = Token::artifact();
    world.file("token.json", json!({"abi": abi, "bytecode": bytecode}).to_string());
    world.file("interface.json", json!({"abi": [], "bytecode": "0x"}).to_string());
    world.file("unlinked.json", json!({"abi": [], "bytecode": "0x73__$abc$__00"}).to_string());
    let refusals = [
        (json!({}), 2, "not clear what to deploy"),
        (json!({"artifact": "token.json"}), 2, "it takes 5 arguments, not 0"),
        (json!({"artifact": "interface.json"}), 2, "no-bytecode"),
        (json!({"artifact": "unlinked.json"}), 2, "unlinked-library"),
        (json!({"artifact": "Vault"}), 2, "unknown-artifact"),
        (
            json!({"bytecode": "0x00", "constructor": "uint8", "args": [256]}),
            2,
            "not a valid uint8",
        ),
        (json!({"bytecode": "0x00", "value": "10000"}), 2, "insufficient-funds"),
        (json!({"bytecode": "0x5f5ffd"}), 1, "would revert"),
    ];
    for (arguments, code, cause) in refusals {
        assert!(
            world.call("contract_deploy", arguments).fails(code, cause).json["approval"].is_null()
        );
    }
}

#[test]
fn a_call_that_cannot_work_is_refused_before_anyone_is_asked() {
    let anvil = Anvil::start();
    let artifact = Artifact::solc("Stunts.sol", "Stunts");
    let stunts = anvil.deploy(&artifact, &[]);
    let world = rehearsing(&anvil, "");
    world.file("stunts.json", artifact.abi.to_string());
    let typo = ALICE.to_string().replace("f39F", "F39F");
    let refusals = [
        (
            json!({"address": stunts, "function": "take", "args": [9], "abi": "stunts.json"}),
            1,
            "TooLate(taken: 0)",
        ),
        (
            json!({"address": stunts, "function": "tickets", "abi": "stunts.json"}),
            2,
            "contract_call",
        ),
        (json!({"address": stunts}), 2, "no function"),
        (json!({"address": BOB, "function": "spawn()"}), 2, "no-code"),
        (json!({"address": stunts, "function": "f(address)", "args": [typo]}), 2, "checksum"),
        (json!({"address": stunts, "function": "spawn()", "value": "-1"}), 2, "negative"),
        (
            json!({"address": stunts, "function": "spawn()", "value": "20000"}),
            2,
            "insufficient-funds",
        ),
    ];
    for (arguments, code, cause) in refusals {
        assert!(
            world.call("contract_send", arguments).fails(code, cause).json["approval"].is_null()
        );
    }
}

#[test]
fn an_allowance_is_set_in_the_tokens_own_units_and_revoked() {
    let anvil = Anvil::start();
    let token = Token::new("USDC", 6).deploy(&anvil);
    let world = rehearsing(&anvil, &listed("USDC", token));
    let allowance = || read(&world, token, "allowance", json!([ALICE, BOB]));
    let order = format!("Approve {BOB} to spend 12.5 USDC");

    let parked = world.run(&order);
    let screen = world.plain(&["approvals", "show", parked.text("/approval/id")]).ok().stdout;
    assert!(screen.contains("12.5 USDC") && screen.contains("is not a contract"), "{screen}");
    carry_out(&world, parked);
    assert_eq!(allowance(), "12500000");
    assert!(world.run(&order).ok().answer().contains("already"));

    carry_out(&world, world.run(&format!("Revoke the USDC approval for {BOB}")));
    assert_eq!(allowance(), "0");
    assert!(
        world
            .run(&format!("Revoke my USDC allowance from {BOB}"))
            .ok()
            .answer()
            .contains("nothing to revoke")
    );
}

#[test]
fn a_bad_allowance_is_refused_with_its_cause() {
    let anvil = Anvil::start();
    let token = Token::new("USDC", 6).deploy(&anvil);
    let world = rehearsing(&anvil, &listed("USDC", token));
    let (bob, zero) = (BOB.to_string(), Address::ZERO.to_string());
    let refusals = [
        ("USDC", &*bob, "", "empty"),
        ("USDC", &bob, "-1", "negative"),
        ("USDC", &bob, "1,250", "comma"),
        ("USDC", &bob, "0.0000001", "too-precise"),
        ("USDC", &zero, "1", "zero address"),
        ("USDC", "P-avax18jma8ppw3nhx5r4ap8clazz0dps7rv5ukulre5", "1", "P-"),
        ("AVAX", &bob, "1", "WAVAX"),
        (&bob, &bob, "1", "no-code"),
    ];
    for (token, spender, amount, cause) in refusals {
        world
            .call("token_approve", json!({"token": token, "spender": spender, "amount": amount}))
            .fails(2, cause);
    }
}

#[test]
fn a_token_that_changes_allowances_only_through_zero_gets_two_transactions() {
    let anvil = Anvil::start();
    let token = anvil.deploy(&Artifact::solc("Allowances.sol", "StrictToken"), &[]);
    anvil.approve(token, ALICE, BOB, U256::ONE);
    let world = rehearsing(&anvil, "");
    let parked =
        world.call("token_approve", json!({"token": token, "spender": BOB, "amount": "unlimited"}));
    assert_eq!(carry_out(&world, parked).each("/transactions", "state"), ["mined", "mined"]);
    assert_eq!(read(&world, token, "allowance", json!([ALICE, BOB])), U256::MAX.to_string());
}

#[test]
fn nft_and_permit2_approvals_are_revoked_too() {
    let anvil = Anvil::start();
    let nft = anvil.deploy(&Artifact::solc("Stunts.sol", "TestNft"), &[]);
    let permit2 = anvil.deploy(&Artifact::solc("Allowances.sol", "Permit2Allowances"), &[]);
    let token = Token::new("USDC", 6).deploy(&anvil);
    let send = |to: Address, call: &[&str]| {
        anvil.send(
            ALICE,
            to,
            U256::ZERO,
            avalanche_ai_testkit::cast(&[&["calldata"], call].concat())
                .parse::<avalanche_ai_types::Bytes>()
                .unwrap(),
        )
    };
    let bob = BOB.to_string();
    send(nft, &["setApprovalForAll(address,bool)", &bob, "true"]);
    send(nft, &["approve(address,uint256)", &bob, "7"]);
    send(
        permit2,
        &["approve(address,address,uint160,uint48)", &token.to_string(), &bob, "5", "4000000000"],
    );
    let world = rehearsing(&anvil, &format!("networks.local.contracts.permit2 = \"{permit2}\""));

    carry_out(
        &world,
        world.call("approval_revoke", json!({"token": nft, "spender": BOB, "token_id": 7})),
    );
    assert_eq!(read(&world, nft, "isApprovedForAll", json!([ALICE, BOB])), "false");
    assert_eq!(
        read(&world, nft, "getApproved(uint256)(address)", json!([7])),
        Address::ZERO.to_string()
    );
    carry_out(&world, world.call("approval_revoke", json!({"token": token, "spender": BOB})));
    assert_eq!(
        read(
            &world,
            permit2,
            "allowance(address,address,address)(uint160)",
            json!([ALICE, token, BOB])
        ),
        "0"
    );
    world
        .call("approval_revoke", json!({"token": permit2, "spender": BOB}))
        .fails(2, "not-a-token");
}

#[test]
fn coins_are_wrapped_and_unwrapped_one_for_one() {
    let anvil = Anvil::start();
    let wavax = anvil.deploy(&Artifact::npm("@uniswap/v2-periphery/build/WETH9.json"), &[]);
    let usdc = Token::new("USDC", 6).deploy(&anvil);
    let world = rehearsing(&anvil, &(listed("WAVAX", wavax) + &listed("USDC", usdc)));
    carry_out(&world, world.run("Wrap 1.5 AVAX"));
    carry_out(&world, world.run("Unwrap 0.5 WAVAX"));
    assert_eq!(read(&world, wavax, "balanceOf", json!([ALICE])), "1000000000000000000");

    world.run("Unwrap 2 WAVAX").fails(2, "holds 1 WAVAX");
    world.run("Wrap 5 USDC").fails(2, "Only the coin can be wrapped");
    world.call("wrap", json!({"amount": "0"})).fails(2, "bad-amount");
    world.call("wrap", json!({"amount": "20000"})).fails(2, "insufficient-funds");
}
