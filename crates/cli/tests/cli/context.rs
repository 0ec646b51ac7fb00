//! Context and memory, as tasks use them.

use avalanche_ai_testkit::{
    Anvil, World,
    model::{ModelServer, Wire, says},
};
use serde_json::{Value, json};

fn account(number: usize) -> String {
    Anvil::ACCOUNTS[number].to_string()
}

fn setting(world: &World, key: &str) -> Value {
    let shown = world.cli(&["context", "show"]).ok();
    shown.json["context"].as_array().unwrap().iter().find(|it| it["key"] == key).unwrap().clone()
}

#[test]
fn my_wallet_and_contacts_resolve() {
    let anvil = Anvil::start();
    let world = World::on(&anvil);
    world.run("what is the balance of my wallet").fails(2, "context set account");
    world.cli(&["context", "set", "account", &account(0).to_lowercase()]).ok();
    world.cli(&["contacts", "add", "Acme Ltd", &account(1)]).ok();

    assert_eq!(
        world.run("what is the balance of my wallet").ok().text("/facts/0/subject"),
        account(0)
    );
    assert_eq!(
        world.run("How much AVAX does acme ltd hold?").ok().text("/facts/0/subject"),
        account(1)
    );

    world.call("balance_get", json!({"address": "Acme Ldt"})).fails(2, "Did you mean `Acme Ltd`");
    world.cli(&["contacts", "remove", "acme ltd"]).ok();
    assert!(world.cli(&["contacts", "list"]).each("/contacts", "name").is_empty());
}

#[test]
fn a_contact_needs_a_name_and_a_sound_address() {
    let world = World::default();

    world.cli(&["contacts", "add", "bob", "0x1234"]).fails(2, "hex digits");
    world.cli(&["contacts", "add", &account(0), &account(1)]).fails(2, "bad-name");
    world.cli(&["contacts", "add", "my wallet", &account(1)]).fails(2, "bad-name");
    world.cli(&["contacts", "add", "bob", &account(0), &account(1)]).fails(2, "not one address");
}

#[test]
fn a_later_layer_overrides_an_earlier_one_and_show_says_so() {
    let world = World::default();
    for layer in ["user", "project", "network"] {
        world.cli(&["context", "set", "tone", layer, "--layer", layer]).ok();
    }

    let tone = setting(&world, "tone");
    assert_eq!((&tone["value"], &tone["layer"]), (&json!("user"), &json!("user")));
    assert_eq!(tone["overrides"][0]["layer"], "network");
    assert_eq!(tone["overrides"][1]["layer"], "project");
    assert!(tone["origin"].as_str().unwrap().starts_with("operator"));

    world.cli(&["context", "unset", "tone"]).ok();
    assert_eq!(setting(&world, "tone")["value"], "network");
    world.cli(&["context", "set", "network", "sandbox"]).ok();
    assert_eq!(setting(&world, "tone")["value"], "project");
}

#[test]
fn a_task_adds_the_last_two_layers() {
    let world = World::default();
    let task = world.call("calculate", json!({"expression": "6 * 7"})).ok();

    let shown = world.cli(&["context", "show", "--task", task.id()]).ok();

    let layers = shown.each("/context", "layer");
    assert!(layers.contains(&"task") && layers.contains(&"execution"));
}

#[test]
fn deployments_of_foundry_and_hardhat_projects_have_names_on_their_own_chain() {
    let anvil = Anvil::start();
    let created = json!({"transactionType": "CREATE", "contractName": "Vault", "contractAddress": account(2)});
    let broadcast = json!({"chain": 43112, "transactions": [created]});
    let projects = [
        vec![
            ("foundry.toml", json!(null)),
            ("broadcast/Deploy.s.sol/43112/run-latest.json", broadcast),
        ],
        vec![
            ("hardhat.config.ts", json!(null)),
            (
                "ignition/deployments/chain-43112/deployed_addresses.json",
                json!({"Main#Vault": account(2)}),
            ),
        ],
        vec![
            ("hardhat.config.js", json!(null)),
            ("deployments/dev/.chainId", json!(43112)),
            ("deployments/dev/Vault.json", json!({"address": account(2)})),
        ],
    ];

    for files in projects {
        let world = World::on(&anvil);
        for (path, content) in files {
            world.file(path, content.to_string());
        }
        assert_eq!(world.run("balance of Vault").ok().text("/facts/0/subject"), account(2));
        world
            .call("balance_get", json!({"address": "Vault", "network": "sandbox"}))
            .fails(2, "unknown-name");
    }
}

#[test]
fn what_one_process_remembers_the_next_one_recalls_and_records() {
    let model = ModelServer::start(Wire::Compatible, [says("On the 25th.").forever()]);
    let world = World::default().with_model(&model);
    let kept = world.cli(&["memory", "remember", "payroll is due on the last Friday"]).ok();
    world.cli(&["memory", "remember", "the validator runs in Frankfurt"]).ok();

    let task = world.run("when are the payrolls due?");

    assert!(
        model.requests()[0].mentions("last Friday") && !model.requests()[0].mentions("Frankfurt")
    );
    assert_eq!(task.each("/memories", "id"), [kept.id()]);
    assert_eq!(task.each("/memories", "origin"), ["operator"]);
    world.cli(&["memory", "forget", kept.id()]).ok();
    assert!(
        !world.cli(&["memory", "recall", "payroll"]).each("/memories", "id").contains(&kept.id())
    );
}

#[test]
fn a_remembered_label_names_an_address_and_tasks_leave_lessons() {
    let anvil = Anvil::start();
    let world = World::on(&anvil);
    world.run(&format!("Remember that the cold wallet is {}", account(3))).ok();

    for _ in 0..2 {
        assert_eq!(
            world.run("balance of the cold wallet").ok().text("/facts/0/subject"),
            account(3)
        );
    }

    let recalled = world.cli(&["memory", "recall", "cold", "wallet"]).ok();
    let mut tiers = recalled.each("/memories", "tier");
    tiers.sort_unstable();
    assert_eq!(tiers, ["episodic", "long-term", "procedural"]);
}

#[test]
fn recall_puts_the_rarer_word_first() {
    let world = World::default();
    for text in
        ["invoice from acme", "invoice from globex", "invoice from initech", "lunch with umbrella"]
    {
        world.cli(&["memory", "remember", text]).ok();
    }

    let recalled = world.cli(&["memory", "recall", "umbrella invoices"]).ok();

    assert_eq!(recalled.text("/memories/0/text"), "lunch with umbrella");
    assert_eq!(recalled.each("/memories", "id").len(), 4);
}
