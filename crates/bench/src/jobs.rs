//! Jobs of any size, for [`crate::limits`] and [`crate::scale`].

use avalanche_ai_runtime::context::{Contact, Layer, Setting};
use avalanche_ai_store::{Batch, Store, Write};
use avalanche_ai_testkit::{
    World,
    model::{ModelServer, Play, Wire, calls, computes, says},
};
use avalanche_ai_types::{Address, Digest};
use serde_json::{Value, json};

use crate::{ledger, trial::Trial};

/// The progress line of a task that ended well.
pub(crate) const COMPLETED: &str = "receipt  completed";
/// The progress line of a write that reached its approval screen.
pub(crate) const PROPOSED: &str = "approval  approval-";
pub(crate) const QUESTION: &str = "What is the balance of my wallet?";

pub(crate) fn sandbox() -> World {
    World::default().configure("default_network = 'sandbox'")
}

/// Addresses that look as unlike each other as real ones do.
pub(crate) fn address(number: usize) -> Address {
    format!("{:.40}", Digest::of(&[number.to_string().as_bytes()]).to_string()).parse().unwrap()
}

pub(crate) fn addresses(count: usize) -> Vec<Address> {
    (0..count).map(address).collect()
}

pub(crate) fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

pub(crate) fn call(tool: &str, arguments: Value) -> Trial {
    Trial::call(sandbox(), tool, arguments, COMPLETED)
}

/// Simulates a call of `function`, with `abi` in a file.
pub(crate) fn with_abi(function: &str, abi: String) -> Trial {
    call("simulate", json!({"to": address(0), "function": function, "abi": "abi.json"}))
        .file("abi.json", abi)
}

pub(crate) fn simulation(count: usize) -> Trial {
    let payments: Vec<_> = (0..count).map(|it| json!({"to": address(it), "value": "1"})).collect();
    call("simulate", json!({ "calls": payments }))
}

pub(crate) fn pay(world: World, file: String) -> Trial {
    Trial::call(world, "batch_pay", json!({"file": "pay.csv"}), PROPOSED).file("pay.csv", file)
}

pub(crate) fn payments(rows: usize) -> String {
    format!("address,amount\n{}", lines(rows, |row| format!("{},0.01", address(row))))
}

pub(crate) fn check_genesis(file: String) -> Trial {
    call("genesis_check", json!({"file": "genesis.json"})).file("genesis.json", file)
}

pub(crate) fn genesis(accounts: usize) -> String {
    let funded =
        |number| (format!("{:x}", address(number)), json!({"balance": "0xde0b6b3a7640000"}));
    let alloc: Value = (0..accounts).map(funded).collect();
    let allowed = json!({"blockTimestamp": 0, "adminAddresses": addresses(accounts)});
    let config = json!({"chainId": 778_899, "txAllowListConfig": allowed});
    json!({"config": config, "alloc": alloc, "gasLimit": "0x7a1200", "difficulty": "0x0"})
        .to_string()
}

/// A world whose address book has `payee-0` and so on. Adding each by command would take minutes.
pub(crate) fn with_contacts(count: usize) -> World {
    let (world, mut batch) = (sandbox(), Batch::default());
    for number in 0..count {
        let (key, value) = (Contact::key(&format!("payee-{number}")), address(number).to_string());
        let id = format!("user\n\n{key}");
        let setting = Setting { key, value, layer: Layer::User, origin: "operator".into() };
        let stored = json!({"scope": "", "setting": setting});
        batch.writes.push(Write::put("context", id, &stored).unwrap());
    }
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        ledger::open(&world).await.commit(batch).await.unwrap();
    });
    world
}

/// The sandbox, with a model that answers every request by `play`.
pub(crate) fn with_model(play: Play) -> (World, ModelServer) {
    let model = ModelServer::start(Wire::Compatible, [play.forever()]);
    let world = sandbox().with_model(&model);
    (world.configure("model.context_window = 1000000\nlimits.max_tokens = 100000000"), model)
}

pub(crate) fn answered_by(play: Play) -> Trial {
    let (world, model) = with_model(play);
    Trial::new(world, &["run", QUESTION], COMPLETED).beside(model)
}

/// Asks for `count` sums, `at_once` in each reply, and then answers.
pub(crate) fn sums(count: usize, at_once: usize) -> Play {
    computes(move |request| {
        let done = request.results().len();
        if done >= count {
            return says("Done.");
        }
        let sum = |number| json!({"expression": format!("{number} + 1")});
        let others = done + 1..count.min(done + at_once);
        others.fold(calls("calculate", sum(done)), |play, it| play.and_calls("calculate", sum(it)))
    })
}

/// Verifies the bundle of a task that made `count` calls, after `edit`.
pub(crate) fn verify_bundle(count: usize, edit: impl FnOnce(String) -> String) -> Trial {
    let (world, _model) = with_model(sums(count, 25));
    let task = world.run(QUESTION).ok();
    let bundle = world.plain(&["receipts", "export", task.id()]).ok().stdout;
    let key = world.plain(&["evidence", "key"]).ok().stdout;
    Trial::new(world, &["verify", "bundle.json", "--key", key.trim()], task.id())
        .file("bundle.json", edit(bundle))
}
