//! `contract_inspect` and `contract_risk`, on OpenZeppelin's and Safe's own bytecode.

use alloy_primitives::{Address, Bytes, U256};
use avalanche_ai_testkit::{Anvil, Artifact, Proxy, Token, World, cast};
use serde_json::json;

const ALICE: Address = Anvil::ACCOUNTS[0];
const BOB: Address = Anvil::ACCOUNTS[1];
const CAROL: Address = Anvil::ACCOUNTS[2];

/// A chain behind a public endpoint's limits.
struct Chain {
    anvil: Anvil,
    world: World,
    _node: Proxy,
}

impl Chain {
    fn start() -> Self {
        let anvil = Anvil::start();
        let node = Proxy::public(anvil.url());
        Self { world: World::at(node.url()), anvil, _node: node }
    }

    fn deploy(&self, artifact: &Artifact, types: &str, values: &[&dyn ToString]) -> Address {
        self.anvil.deploy(artifact, &calldata(&format!("f({types})"), values)[4..])
    }

    fn zeppelin(&self, name: &str, types: &str, values: &[&dyn ToString]) -> Address {
        let path = format!("@openzeppelin/contracts/build/contracts/{name}.json");
        self.deploy(&Artifact::npm(&path), types, values)
    }

    fn token(&self) -> Address {
        self.anvil.deploy(&Artifact::solc("Powers.sol", "OwnedToken"), &[])
    }

    /// A Safe that needs two of Alice, Bob and Carol.
    fn safe(&self) -> Address {
        let artifact = |path| {
            Artifact::npm(&format!(
                "@safe-global/safe-smart-account/build/artifacts/contracts/{path}"
            ))
        };
        let singleton = self.anvil.deploy(&artifact("Safe.sol/Safe.json"), &[]);
        let safe = self.deploy(
            &artifact("proxies/SafeProxy.sol/SafeProxy.json"),
            "address",
            &[&singleton],
        );
        let (owners, none) = (format!("[{ALICE},{BOB},{CAROL}]"), Address::ZERO);
        let setup = calldata(
            "setup(address[],uint256,address,bytes,address,address,uint256,address)",
            &[&owners, &2, &none, &"0x", &none, &none, &0, &none],
        );
        assert!(self.anvil.send(ALICE, safe, U256::ZERO, setup).succeeded);
        safe
    }
}

fn calldata(signature: &str, values: &[&dyn ToString]) -> Bytes {
    let values: Vec<String> = values.iter().map(|it| it.to_string()).collect();
    let values = values.iter().map(String::as_str);
    cast(&["calldata", signature].into_iter().chain(values).collect::<Vec<_>>())
        .trim()
        .parse()
        .unwrap()
}

fn owned_by(owner: Address) -> Bytes {
    calldata("initialize(address)", &[&owner])
}

#[test]
fn every_kind_of_proxy_is_followed_to_the_token_behind_it() {
    let chain = Chain::start();
    let (logic, init) = (chain.token(), owned_by(BOB));
    let uups = chain.zeppelin("ERC1967Proxy", "address,bytes", &[&logic, &init]);
    let beacon = chain.zeppelin("UpgradeableBeacon", "address,address", &[&logic, &CAROL]);
    let follower = chain.zeppelin("BeaconProxy", "address,bytes", &[&beacon, &init]);
    let clone = Address::repeat_byte(0xc1);
    let code = format!("0x363d3d373d3d3d363d73{logic:x}5af43d82803e903d91602b57fd5bf3");
    chain.anvil.rpc("anvil_setCode", json!([clone, code]));

    for (proxy, kind) in [(uups, "EIP-1967"), (follower, "beacon"), (clone, "minimal")] {
        let ran = chain.world.run(&format!("What is the contract at {proxy}?")).ok();
        assert_eq!(ran.tools(), ["contract_inspect"]);
        assert_eq!(
            (ran.facts("proxy"), ran.fact("implementation")),
            (vec![kind], &*logic.to_string())
        );
        assert_eq!(ran.facts("standard"), ["ERC-20", "Ownable", "Pausable", "UUPS"]);
    }
    let ran = chain.world.call("contract_risk", json!({"address": follower})).ok();
    assert!(ran.answer().contains(&format!("{beacon}, owned by the single key {CAROL}")));

    let ran = chain.world.call("contract_inspect", json!({"address": chain.safe()})).ok();
    assert_eq!(
        [ran.fact("proxy"), ran.fact("standard"), ran.fact("safe_threshold")],
        ["Safe", "Safe", "2"]
    );
}

#[test]
fn the_recovered_selectors_are_those_of_the_abi_which_then_names_them() {
    let (chain, artifact) = (Chain::start(), Artifact::solc("Powers.sol", "OwnedToken"));
    let (token, abi) = (chain.token(), artifact.abi.to_string());
    let declared = abi.matches(r#""type":"function""#).count().to_string();
    let selector = cast(&["sig", "rebalance(uint256)"]);
    let ran = chain.world.call("contract_inspect", json!({"address": token})).ok();
    assert!(
        ran.text("/calls/0/output/text").contains(&format!("{} ?(uint256)\n", selector.trim()))
    );
    assert_eq!((ran.facts("proxy").len(), ran.fact("claimed_symbol")), (0, "OWN"));

    let ran = chain.world.call("contract_inspect", json!({"address": token, "abi": abi})).ok();
    assert_eq!([ran.fact("functions"), ran.fact("named_functions")], [&declared, &declared]);
}

#[test]
fn a_proxy_whose_slot_lies_is_followed_to_the_code_that_runs() {
    let chain = Chain::start();
    let (shown, real) =
        (chain.anvil.deploy(&Artifact::solc("Stunts.sol", "Stunts"), &[]), chain.token());
    let proxy = chain.deploy(
        &Artifact::solc("Powers.sol", "TwoFaced"),
        "address,address",
        &[&shown, &real],
    );
    let ran = chain.world.call("contract_risk", json!({"address": proxy})).ok();
    assert_eq!([ran.fact("proxy"), ran.fact("implementation")], ["custom", &real.to_string()]);
    assert_eq!(ran.fact("can_upgrade"), "unknown");
    assert!(ran.answer().contains(&format!("names {shown}")), "{}", ran.answer());
}

#[test]
fn a_safe_that_owns_a_token_and_a_timelock_that_can_upgrade_it_are_recognised() {
    let chain = Chain::start();
    let (safe, types) = (chain.safe(), "uint256,address[],address[],address");
    let timelock = chain.zeppelin("TimelockController", types, &[&172_800, &"[]", &"[]", &ALICE]);
    let arguments: [&dyn ToString; 3] = [&chain.token(), &timelock, &owned_by(safe)];
    let proxy = chain.zeppelin("TransparentUpgradeableProxy", "address,address,bytes", &arguments);

    let ran = chain.world.run(&format!("Who can upgrade, mint or pause {proxy}?")).ok();
    assert_eq!(ran.tools(), ["contract_risk"]);
    for power in ["can_mint", "can_pause", "can_block", "can_other"] {
        assert_eq!(ran.facts(power), [safe.to_string()], "{power}");
    }
    // The implementation has an upgrade function of its own, beside the proxy's.
    assert_eq!(ran.facts("can_upgrade"), [ran.fact("proxy_admin"), &safe.to_string()]);
    let answer = ran.answer();
    assert!(
        answer.contains(&format!("owned by the timelock {timelock} (a delay of 2 days)")),
        "{answer}"
    );
    assert!(answer.contains(&format!("the Safe {safe} (2 of 3 owners)")), "{answer}");
    assert!(answer.contains(cast(&["sig", "rebalance(uint256)"]).trim()), "{answer}");
}

#[test]
fn an_open_mint_comes_first_and_a_renounced_owner_is_no_holder() {
    let chain = Chain::start();
    let risk = |address| chain.world.call("contract_risk", json!({"address": address})).ok();
    let ran = risk(Token::new("T", 6).deploy(&chain.anvil));
    assert!(ran.answer().lines().nth(1).unwrap().contains("mint or appoint a minter: ANYONE"));

    let token = chain.token();
    chain.anvil.send(ALICE, token, U256::ZERO, calldata("renounceOwnership()", &[]));
    let ran = risk(token);
    assert_eq!([ran.fact("can_mint"), ran.fact("controller")], ["unknown", "nobody"]);
}

#[test]
fn finding_no_power_is_not_called_safe() {
    let chain = Chain::start();
    let wrapped = chain.anvil.deploy(&Artifact::npm("@uniswap/v2-periphery/build/WETH9.json"), &[]);
    let ran =
        chain.world.run(&format!("is {wrapped} upgradeable and who holds the admin key")).ok();
    assert_eq!(ran.facts("power_not_found"), ["upgrade", "mint", "pause", "block"]);
    assert!(
        ran.answer().contains("does not prove") && ran.answer().contains("Not seen: the source")
    );
    assert!(!ran.answer().to_lowercase().contains("safe"));
}

#[test]
fn role_holders_come_from_recent_grants_and_old_ones_can_be_given() {
    let chain = Chain::start();
    let token = chain.deploy(&Artifact::solc("Powers.sol", "RoleToken"), "address", &[&BOB]);
    let ran = chain.world.call("contract_risk", json!({"address": token})).ok();
    assert_eq!(
        [ran.facts("can_mint"), ran.facts("can_grant")],
        [[BOB.to_string()], [ALICE.to_string()]]
    );

    chain.anvil.mine(3);
    let world = chain.world.configure("networks.local.log_range = 2");
    let ran = world.call("contract_risk", json!({"address": token})).ok();
    assert_eq!(ran.fact("can_mint"), "unknown");
    assert!(ran.answer().contains("roles granted before block 3"), "{}", ran.answer());
    let ran = world.call("contract_risk", json!({"address": token, "holders": [CAROL, BOB]})).ok();
    assert_eq!(ran.facts("can_mint"), [BOB.to_string()]);
}

#[test]
fn the_planner_tells_a_question_of_what_from_one_of_who_can() {
    let chain = Chain::start();
    let token = chain.token().to_string();
    for (objective, tool) in [
        ("what functions does X have", "contract_inspect"),
        ("who is the owner of X", "contract_inspect"),
        ("Is X a proxy?", "contract_inspect"),
        ("can the owner of X mint more?", "contract_risk"),
    ] {
        assert_eq!(
            chain.world.run(&objective.replace('X', &token)).ok().tools(),
            [tool],
            "{objective}"
        );
    }
}

#[test]
fn an_address_with_no_code_is_named_as_such() {
    let chain = Chain::start();
    for tool in ["contract_inspect", "contract_risk"] {
        chain.world.call(tool, json!({"address": BOB})).fails(2, "there is no contract at");
    }
}
