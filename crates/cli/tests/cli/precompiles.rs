//! An L1's allow lists, played by a contract at the precompiles' addresses.

use avalanche_ai_testkit::{Anvil, Artifact, Proxy, World};
use avalanche_ai_types::Address;
use serde_json::json;

const ADMIN: Address = Anvil::ACCOUNTS[0];
const MANAGER: Address = Anvil::ACCOUNTS[1];
const BUILDER: Address = Anvil::ACCOUNTS[2];
const GONE: Address = Anvil::ACCOUNTS[3];

fn precompile(number: u8) -> Address {
    format!("0x02{number:038}").parse().unwrap()
}

/// An L1 whose deployer list has an admin from its genesis, and others from events.
fn l1() -> (Anvil, Proxy, World) {
    let (anvil, deployers) = (Anvil::with(54_321, &[]), precompile(0));
    for number in [0, 3, 4] {
        anvil.install(&Artifact::solc("SubnetEvm.sol", "AllowList"), precompile(number));
    }
    anvil.invoke(ADMIN, deployers, "seed(address,uint256)", &[&ADMIN, &2]);
    for (function, account) in
        [("setManager", MANAGER), ("setEnabled", BUILDER), ("setAdmin", GONE), ("setNone", GONE)]
    {
        anvil.invoke(ADMIN, deployers, &format!("{function}(address)"), &[&account]);
    }
    let proxy = Proxy::start(anvil.url());
    proxy.rewrite(|call, reply| {
        if call["method"] == "eth_getChainConfig" {
            let list = json!({"adminAddresses": [ADMIN], "enabledAddresses": null, "blockTimestamp": 0});
            *reply = json!({"jsonrpc": "2.0", "id": call["id"], "result": {"contractDeployerAllowListConfig": list}});
        }
    });
    let world = World::default().configure(&format!(
        "default_network = \"shop\"\n[networks.shop]\nchain_id = 54321\nenvironment = \"local\"\nrpc_url = \"{}\"",
        proxy.url()
    ));
    (anvil, proxy, world)
}

#[test]
fn roles_come_from_the_genesis_and_from_events_and_are_read_as_they_are_now() {
    let (_anvil, proxy, world) = l1();
    let ran = world.call("precompile_roles", json!({})).ok();
    for (role, account) in [("admin", ADMIN), ("manager", MANAGER), ("enabled", BUILDER)] {
        assert_eq!(ran.facts(role), [account.to_string()]);
    }
    assert_eq!(ran.facts("active"), ["true", "false", "false", "true", "true", "false"]);
    assert_eq!((ran.fact("min_base_fee"), ran.fact("fees_go_to")), ("1.5", "burned"));
    assert!(
        ran.answer().contains("Anyone may send transactions") && !ran.answer().contains("Not seen")
    );

    proxy.rewrite(|_, _| {});
    let ran = world.run("Who may deploy contracts on this L1?").ok();
    assert!(
        ran.answer().contains("at least manager") && ran.answer().contains("eth_getChainConfig")
    );
    assert!(!ran.answer().contains("no admin"), "{}", ran.answer());
}

#[test]
fn the_planner_answers_about_one_account_and_about_fees() {
    let (_anvil, _proxy, world) = l1();
    for (objective, expected) in [
        (
            format!("is {MANAGER} on the deployer allow list?"),
            "its role on the deployer allow list is manager",
        ),
        (format!("is {GONE} allowed to deploy on our L1"), "may not deploy"),
        (format!("is {GONE} on the tx allowlist of our chain"), "Anyone may send transactions"),
        ("who can mint the native coin on our appchain".to_owned(), "Nobody can mint"),
        ("what is the min base fee in the fee manager config on our L1".to_owned(), "1.5 gwei"),
    ] {
        let ran = world.run(&objective).ok();
        assert!(
            ran.tools() == ["precompile_roles"] && ran.answer().contains(expected),
            "{objective}: {}",
            ran.answer()
        );
    }
}

#[test]
fn a_role_changes_after_approval_of_an_inconclusive_simulation() {
    let (_anvil, _proxy, world) = l1();
    let world = world.with_account();
    let parked = world.run(&format!("Add {GONE} to the deployer allow list")).exits(4);
    let id = parked.text("/approval/id");
    let screen = world.plain(&["approvals", "show", id]).ok().stdout.to_lowercase();
    for expected in ["from none to enabled", "inconclusive", "infra:operate"] {
        assert!(screen.contains(expected), "{expected} is not in {screen}");
    }
    world.cli(&["approvals", "approve", id]).ok();
    assert_eq!(
        world.call("precompile_roles", json!({"address": GONE})).ok().fact("role"),
        "enabled"
    );
    let again = world.run(&format!("Add {GONE} to the deployer allow list")).ok();
    assert!(again.answer().contains("already has the role"), "{}", again.answer());
}

#[test]
fn a_manager_is_kept_to_its_limits_and_the_last_admin_is_warned() {
    let (anvil, _proxy, world) = l1();
    let world = world.with_account();
    let set = |from: Address, address: Address, list: &str, role: &str| {
        let arguments = json!({"from": from, "address": address, "precompile": list, "role": role, "export": true});
        world.call("precompile_set_role", arguments)
    };
    set(MANAGER, BUILDER, "deployer", "none").exits(4);
    set(MANAGER, BUILDER, "deployer", "manager").fails(2, "between none and enabled");
    set(MANAGER, ADMIN, "deployer", "none").fails(2, "between none and enabled");
    set(BUILDER, GONE, "deployer", "enabled").fails(2, "cannot change roles");
    set(ADMIN, GONE, "minter", "enabled").fails(2, "inactive-precompile");

    let step_down = || world.run(&format!("Remove {ADMIN} from the deployer allow list")).exits(4);
    assert!(step_down().text("/approval/details").contains("is the last admin"));
    anvil.invoke(ADMIN, precompile(0), "setAdmin(address)", &[&GONE]);
    assert!(!step_down().text("/approval/details").contains("last admin"));
}
