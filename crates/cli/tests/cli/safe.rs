//! `safe_inspect`, against Safe's own bytecode.

use avalanche_ai_testkit::{Anvil, Artifact, World};
use avalanche_ai_types::{Address, U256};
use serde_json::json;

fn artifact(path: &str, name: &str) -> Artifact {
    Artifact::npm(&format!(
        "@safe-global/safe-smart-account/build/artifacts/contracts/{path}{name}.sol/{name}.json"
    ))
}

#[test]
fn a_safe_shows_its_owners_and_whatever_can_act_without_them() {
    let (anvil, [alice, bob, carol, module]) = (Anvil::start(), Anvil::ACCOUNTS);
    let singleton = anvil.deploy(&artifact("", "Safe"), &[]);
    let safe = anvil.create(&artifact("proxies/", "SafeProxy"), "(address)", &[&singleton]);
    let handler = anvil.deploy(&artifact("handler/", "TokenCallbackHandler"), &[]);
    let (setup, zero) =
        ("setup(address[],uint256,address,bytes,address,address,uint256,address)", Address::ZERO);
    anvil.invoke(
        alice,
        safe,
        setup,
        &[&format!("[{alice},{bob},{carol}]"), &2, &zero, &"0x", &handler, &zero, &0, &zero],
    );
    anvil.set_balance(safe, U256::from(2_500_000_000_000_000_000_u64));

    let world = World::on(&anvil);
    let ran = world.run(&format!("Who are the owners of the Safe at {safe}?")).ok();
    assert_eq!(ran.facts("owner"), [alice, bob, carol].map(|it| it.to_string()));
    assert_eq!(
        ["threshold", "nonce", "version", "balance"].map(|it| ran.fact(it)),
        ["2", "0", "1.5.0", "2.5"]
    );
    assert_eq!(
        (ran.fact("fallback_handler"), ran.fact("singleton_listed")),
        (&*handler.to_string(), "false")
    );
    assert!(ran.answer().contains("It has no modules.\nIt has no guard."), "{}", ran.answer());

    let guard = anvil.deploy(&artifact("examples/guards/", "DebugTransactionGuard"), &[]);
    for (function, address) in
        [("enableModule", module), ("setGuard", guard), ("setModuleGuard", guard)]
    {
        anvil.invoke(safe, safe, &format!("{function}(address)"), &[&address]);
    }
    let world = world.configure(&format!("networks.local.contracts.safe-v150 = \"{singleton}\""));
    let ran = world.run(&format!("does multisig {safe} have any modules?")).ok();
    assert!(
        ran.answer().contains(&format!("Module {module} can move its funds")),
        "{}",
        ran.answer()
    );
    assert_eq!(
        [ran.fact("guard"), ran.fact("module_guard")],
        [guard.to_string(), guard.to_string()]
    );
    assert_eq!(ran.fact("singleton_listed"), "true");

    world.call("safe_inspect", json!({"address": alice})).fails(2, "it has no code");
    world.call("safe_inspect", json!({"address": handler})).fails(2, "not-a-safe");
}
