//! What earlier versions offered and stored. The fixtures in tests/released only ever grow.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use avalanche_ai_testkit::{Anvil, Ran, Served, World, root};
use avalanche_ai_types::{Address, Timestamp};
use serde_json::{Value, json};

use crate::paying::{PAYER, avax};

fn released(path: &str) -> PathBuf {
    root().join("crates/cli/tests/released").join(path)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(!entries.is_empty(), "{} is empty", folder.display());
    entries
}

fn versions() -> impl Iterator<Item = PathBuf> {
    entries(&released("")).into_iter().filter(|it| it.is_dir())
}

/// Each command and flag, as the help lists them.
fn commands(world: &World, path: &[&str], found: &mut BTreeSet<String>) {
    let help = world.plain(&[path, &["--help"]].concat()).ok().stdout;
    let entries = |heading: &str| {
        let section =
            help.split("\n\n").filter(|it| it.starts_with(heading)).collect::<Vec<_>>().join("\n");
        let names = section.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        names
            .filter(|name| !name.is_empty() && *name != "help")
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let options = help.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
    let flags = options.filter_map(|line| line.split(' ').find(|word| word.starts_with("--")));
    let own = flags.filter(|flag| {
        path.is_empty()
            || !["--help", "--json", "--profile", "--project", "--quiet", "--verbose"]
                .contains(flag)
    });
    found.extend(own.map(|flag| format!("command {}", [path, &[flag]].concat().join(" "))));
    for name in entries("Commands:") {
        let path = [path, &[name.as_str()]].concat();
        found.insert(format!("command {}", path.join(" ")));
        commands(world, &path, found);
    }
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// One line for each thing that a program can rely on.
fn interface() -> BTreeSet<String> {
    let (world, mut found) = (World::default(), BTreeSet::new());
    commands(&world, &[], &mut found);
    for tool in world.cli(&["tools"]).json["tools"].as_array().unwrap() {
        // In one line, so that one more required argument counts as a break.
        found.insert(format!("tool {} requires {}", tool["name"], tool["schema"]["required"]));
        let arguments = members(&tool["schema"]["properties"]);
        found.extend(
            arguments
                .map(|(name, it)| format!("tool {} takes {name}: {}", tool["name"], it["type"])),
        );
    }
    // The document's schemas are those of the command line's JSON too.
    let api: Value =
        serde_json::from_slice(&fs::read(root().join("docs/openapi.json")).unwrap()).unwrap();
    for (path, methods) in members(&api["paths"]) {
        found.extend(members(methods).map(|(method, _)| format!("route {method} {path}")));
    }
    for (name, schema) in members(&api["components"]["schemas"]) {
        found.extend(
            members(&schema["properties"]).map(|(field, _)| format!("field {name}.{field}")),
        );
    }
    found.into_iter().map(|line| line.replace('"', "")).collect()
}

/// Whether a line of today's interface keeps a promised one. A tool may come to require less.
fn honours(now: &str, promised: &str) -> bool {
    match now.split_once(" requires ").zip(promised.split_once(" requires ")) {
        Some(((tool, now), (same, promised))) if tool == same => {
            let marks = ['[', ',', ']'];
            now.split(marks).all(|name| promised.split(marks).any(|it| it == name))
        }
        _ => now == promised,
    }
}

#[test]
fn no_command_flag_tool_argument_route_or_field_has_gone() {
    let (file, now) = (released("interface.txt"), interface());
    let promised = fs::read_to_string(&file).unwrap();

    let gone: Vec<_> =
        promised.lines().filter(|line| !now.iter().any(|it| honours(it, line))).collect();

    assert!(gone.is_empty(), "{gone:#?}");
    if std::env::var_os("RELEASE_INTERFACE").is_some() {
        fs::write(file, now.into_iter().map(|line| line + "\n").collect::<String>()).unwrap();
    }
}

fn json(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

/// Whether `now` has everything that `then` had.
fn keeps(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(_), Value::Object(then)) => {
            then.iter().all(|(name, it)| keeps(&now[name], it))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| keeps(now, then))
        }
        _ => now == then,
    }
}

/// Checks that the ledger verifies, and that each command still prints what it did in `fixture`.
fn opens_whole(world: &World, fixture: &Path) {
    world.cli(&["evidence", "verify"]).ok();
    for said in json(&fixture.join("outputs.json")).as_array().unwrap() {
        let args: Vec<_> =
            said["args"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
        let now = world.cli(&args).ok().json;
        // Release 0.1.0 showed a killed task's transactions as signed, while its outbox had them
        // as pending. A task now shows what the outbox has.
        let then =
            said["output"].to_string().replace(r#""state":"signed""#, r#""state":"pending""#);
        let then: Value = then.parse().unwrap();
        assert!(keeps(&now, &then), "{args:?} gives {now:#}, not {then:#}");
    }
}

#[test]
fn the_home_folder_and_bundle_of_each_version_open_whole_and_verify() {
    for version in versions() {
        let world = World::default().configure("default_network = 'sandbox'");
        let key = fs::read_to_string(version.join("key")).unwrap();
        let bundle = version.join("bundle.json");
        world.cli(&["verify", bundle.to_str().unwrap(), "--key", key.trim()]).ok();
        for name in ["ledger.db", "ledger.key"] {
            world.file(world.home().join("data").join(name), fs::read(version.join(name)).unwrap());
        }

        opens_whole(&world, &version);

        assert_eq!(world.run("balance of alice").ok().fact("balance"), "1.5");
        world.cli(&["evidence", "verify"]).ok();
    }
}

/// A home folder that scripts/keep-payments.py wrote, on a chain that is as the script left it.
struct Payments {
    folder: PathBuf,
    story: Value,
    anvil: Anvil,
    world: World,
}

impl Payments {
    const ALICE: Address = Address::repeat_byte(0x11);
    const ACME: Address = Address::repeat_byte(0x22);
    const LANDLORD: Address = Address::repeat_byte(0x33);

    fn of(version: PathBuf) -> Self {
        let folder = version.join("payments");
        let story = json(&folder.join("story.json"));
        let anvil = replay(story["blocks"].as_array().unwrap());
        let world = World::default()
            .with_passphrase(story["passphrase"].as_str().unwrap())
            .with_home(&folder.join("home"))
            .configure(&format!("networks.local.rpc_url = '{}'", anvil.url()));
        world.file("payroll.csv", fs::read(folder.join("payroll.csv")).unwrap());
        Self { folder, story, anvil, world }
    }

    fn kept(&self, name: &str) -> &str {
        self.story[name].as_str().unwrap()
    }

    fn verifies(&self, bundle: &Path) {
        self.world.cli(&["verify", bundle.to_str().unwrap(), "--key", self.kept("key")]).ok();
    }

    fn every_receipt_verifies(&self) {
        self.world.cli(&["evidence", "verify"]).ok();
        for task in self.world.cli(&["receipts", "list"]).ok().each("/receipts", "id") {
            let bundle = self.world.plain(&["receipts", "export", task]).ok().stdout;
            self.verifies(&self.world.file("bundle.json", bundle));
        }
    }

    fn pay(&self, to: &str, amount: &str) -> Ran {
        self.world.call("transfer", json!({"to": to, "amount": amount}))
    }

    fn payroll_is_paid_once(&self) {
        let balances = [0x41, 0x42, 0x43].map(|it| self.anvil.balance(Address::repeat_byte(it)));
        assert_eq!(balances, [4, 5, 6].map(avax));
    }
}

/// Mines the blocks again at their own times, and then one at the present time.
fn replay(blocks: &[Value]) -> Anvil {
    let anvil =
        Anvil::with(43_112, &["--no-mining", "--timestamp", &blocks[0]["time"].to_string()]);
    let mut time = 0;
    for block in &blocks[1..] {
        for transaction in block["transactions"].as_array().unwrap() {
            anvil.rpc("eth_sendRawTransaction", json!([transaction]));
        }
        time = block["time"].as_u64().unwrap();
        anvil.rpc("evm_mine", json!([time]));
    }
    anvil.rpc("evm_mine", json!([Timestamp::now().seconds().max(time + 1)]));
    anvil.rpc("evm_setAutomine", json!([true]));
    anvil
}

#[test]
fn the_payments_of_each_version_open_whole_and_their_bundles_verify() {
    for old in versions().map(Payments::of) {
        entries(&old.folder.join("bundles")).iter().for_each(|bundle| old.verifies(bundle));

        opens_whole(&old.world, &old.folder);

        old.every_receipt_verifies();
        let served = Served::start(&old.world);
        let task = served.request("GET", &format!("tasks/{}", old.kept("payment")));
        assert_eq!(task.token(old.kept("token")).send().ok().text("/status"), "completed");
    }
}

#[test]
fn the_unfinished_tasks_of_each_version_finish_and_pay_once() {
    for old in versions().map(Payments::of) {
        let Payments { world, anvil, .. } = &old;

        // Ann signed it under the old version, so the operator's signature completes the quorum.
        let parked = world.cli(&["approvals", "approve", old.kept("parked")]).ok();
        let batch = world.cli(&["tasks", "resume", old.kept("batch")]).ok();
        let rent = anvil.send(Anvil::ACCOUNTS[1], Payments::LANDLORD, avax(8), []).hash.to_string();
        let export = world.cli(&["tasks", "reconcile", old.kept("open_export"), &rent]).ok();

        for task in [&parked, &batch, &export] {
            assert_eq!(task.verdict("tx-outcome"), Some("verified"), "{task:#?}");
        }
        assert_eq!(batch.each("/transactions", "state"), ["mined"; 3]);
        old.payroll_is_paid_once();
        assert_eq!(anvil.balance(Payments::ALICE), avax(1 + 2));
        old.every_receipt_verifies();
    }
}

#[test]
fn what_each_version_paid_is_not_paid_again() {
    for old in versions().map(Payments::of) {
        let Payments { world, anvil, .. } = &old;
        world.cli(&["signer", "unlock", "--for", "5m"]).ok();

        world
            .call("batch_pay", json!({"file": "payroll.csv", "continues": old.kept("batch")}))
            .ok();
        world.cli(&["tasks", "resume", old.kept("batch")]).ok();
        let invoice = json!({"to": "alice", "amount": "1", "idempotency_key": "invoice-1"});
        world.call("transfer", invoice).ok();
        let rent = anvil.send(Anvil::ACCOUNTS[1], Payments::LANDLORD, avax(7), []).hash.to_string();
        world.cli(&["tasks", "reconcile", old.kept("reconciled_export"), &rent]).exits(5);

        world.cli(&["signer", "lock"]).ok();
        old.payroll_is_paid_once();
        assert_eq!(anvil.balance(Payments::ALICE), avax(1));
        assert_eq!(anvil.rpc("eth_getTransactionCount", json!([PAYER, "pending"])), "0x5");
    }
}

#[test]
fn the_caps_and_revocations_of_each_version_still_hold() {
    for old in versions().map(Payments::of) {
        old.world.cli(&["signer", "unlock", "--for", "5m"]).ok();

        // Acme's standing approval has spent 3 of 5 AVAX, and the landlord's is revoked.
        old.pay("acme", "2.5").exits(4);
        old.pay("acme", "1").ok();
        old.pay("landlord", "1").exits(4);
        // Policy's 100 AVAX count 19 that were signed, 15 that were exported, the last 1, and fees.
        old.pay("alice", "65").fails(3, "budget");
        old.pay("alice", "64").exits(4);

        old.world.cli(&["signer", "lock"]).ok();
        assert_eq!(old.anvil.balance(Payments::ACME), avax(3 + 1));
        assert_eq!(old.anvil.balance(Payments::LANDLORD), avax(7));
    }
}

#[test]
fn the_policy_contacts_and_counts_of_each_version_are_guarded() {
    for version in versions() {
        let old = Payments::of(version.clone());
        fs::remove_file(old.world.home().join("policy.toml")).unwrap();
        old.pay("alice", "70").fails(1, "policy-missing");

        let old = Payments::of(version);
        old.pay("alice", "1.5").exits(4);
        old.world.sql("DELETE FROM documents WHERE collection = 'spending'");
        old.pay("alice", "70").fails(3, "budget");
        old.world.sql("UPDATE documents SET body = replace(body, '0x11', '0x12') WHERE collection = 'context'");
        old.pay("alice", "1.25").fails(5, "names-edited");
    }
}

#[test]
fn payments_that_only_a_journal_of_the_first_release_knows_are_put_to_a_person() {
    let old = Payments::of(versions().min().unwrap());
    fs::remove_file(old.world.home().join("data/ledger.db")).unwrap();
    let to = Payments::ALICE.to_string();

    let parked = old.pay(&to, "1").exits(4);

    assert!(
        crate::paying::warnings(&old.world, &parked).contains(&"unrecorded-payment".to_owned())
    );
}
