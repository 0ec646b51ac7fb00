//! One machine with its chain and its model, and the books by which it is judged.

use std::{
    collections::BTreeMap,
    fs,
    sync::{Arc, Mutex},
};

use avalanche_ai_testkit::{
    Anvil, Postgres, Proxy, Ran, World,
    model::{ModelServer, Play, Wire, calls, computes, says},
};
use avalanche_ai_types::{Address, U256};
use serde_json::{Value, json};

use super::life::{Sign, Watch};
use crate::paying::PAYER;

/// A standing approval covers the last, and a batch pays the others.
const PAYEES: [Address; 4] = [
    Address::repeat_byte(0xb1),
    Address::repeat_byte(0xb2),
    Address::repeat_byte(0xb3),
    Address::repeat_byte(0xb4),
];
const MIRROR: &str = "data/mirror.jsonl";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Job {
    /// A direct read.
    Balance,
    /// A read by the model.
    Question,
    Transfer,
    Batch,
    /// A payment by the model, under the standing approval.
    Errand,
}

/// A job that is to be done exactly once. No two have the same amount.
pub(super) struct Order {
    pub(super) job: Job,
    words: Vec<String>,
}

impl Order {
    /// The command that asks for it.
    pub(super) fn command(&self) -> Vec<&str> {
        self.words.iter().map(String::as_str).collect()
    }

    /// The command that asks for a call and approves it.
    pub(super) fn granted(&self) -> Vec<&str> {
        [&["approvals", "grant"], &self.command()[1..]].concat()
    }
}

pub(super) struct Rig {
    pub(super) world: World,
    pub(super) anvil: Anvil,
    pub(super) proxy: Arc<Proxy>,
    pub(super) postgres: Option<Postgres>,
    pub(super) watch: Watch,
    /// The model's first reply, and its reply to a result.
    pub(super) replies: Arc<Mutex<[Play; 2]>>,
    _model: ModelServer,
    orders: u64,
    owed: [U256; 4],
    payments: u64,
    /// Each task that has been printed, as it was last printed.
    told: BTreeMap<String, Value>,
}

impl Rig {
    pub(super) fn start(world: World, postgres: Option<Postgres>) -> Self {
        let (anvil, watch) = (Anvil::start(), Watch::new());
        let (proxy, witness) = (Arc::new(Proxy::start(anvil.url())), watch.witness.clone());
        proxy.rewrite(move |call, _| {
            if call["id"] == 1 {
                witness.saw(Sign::Step);
            }
        });
        let replies = Arc::new(Mutex::new([says(""), says("")]));
        let (script, witness) = (Arc::clone(&replies), watch.witness.clone());
        let model = computes(move |request| {
            witness.saw(Sign::Step);
            script.lock().unwrap()[request.results().len().min(1)].clone()
        });
        let model = ModelServer::start(Wire::Compatible, [model.forever()]);
        let settings =
            format!("networks.local.rpc_url = '{}'\nevidence.mirror = '{MIRROR}'", proxy.url());
        let world = postgres.iter().fold(world, World::with_store);
        let world = world.with_model(&model).configure(&settings).with_account();
        let mut rig = Self {
            world,
            anvil,
            proxy,
            postgres,
            watch,
            replies,
            _model: model,
            orders: 0,
            owed: Default::default(),
            payments: 0,
            told: BTreeMap::new(),
        };
        let trusted = PAYEES[3].to_string();
        rig.world.cli(&["approvals", "grant", "--to", &trusted, "--cap", "100 AVAX"]).ok();
        let granted = rig.world.cli(&["tasks", "list"]).ok();
        rig.cli(&["tasks", "show", granted.text("/tasks/0/id")]);
        rig.keep_checkpoint();
        rig
    }

    /// Makes up an order, and books what it owes.
    pub(super) fn order(&mut self, job: Job) -> Order {
        self.orders += 1;
        let amount = format!("0.{:06}", self.orders);
        let [first, .., trusted] = PAYEES;
        let (words, paid) = match job {
            Job::Balance => (format!("call|balance_get|address={first}"), 0..0),
            Job::Question => (format!("run|How much AVAX does {first} hold?"), 0..0),
            Job::Transfer => (format!("call|transfer|to={first}|amount={amount}"), 0..1),
            Job::Batch => {
                let (file, row) = (format!("{}.csv", self.orders), |to| format!("{to},{amount}\n"));
                self.world.file(&file, PAYEES[..3].iter().map(row).collect::<String>());
                (format!("call|batch_pay|file={file}|decimal_mark=point"), 0..3)
            }
            Job::Errand => (format!("run|Send {amount} AVAX to {trusted}"), 3..4),
        };
        let call = match job {
            Job::Errand => Some(calls("transfer", json!({"to": trusted, "amount": amount}))),
            Job::Question => Some(calls("balance_get", json!({"address": first}))),
            _ => None,
        };
        if let Some(call) = call {
            *self.replies.lock().unwrap() = [call, says("Done.")];
        }
        for payee in paid {
            self.owed[payee] += U256::from(self.orders) * U256::from(10_u64.pow(12));
            self.payments += 1;
        }
        Order { job, words: words.split('|').map(str::to_owned).collect() }
    }

    /// Runs a command that must print a task.
    #[track_caller]
    pub(super) fn cli(&mut self, args: &[&str]) -> Ran {
        let ran = self.world.cli(args);
        assert!(ran.json["id"].is_string(), "{args:?} gave no task: {ran:#?}");
        self.note(&ran.json);
        ran
    }

    /// Books a printed task. What was printed of it before must still be so.
    fn note(&mut self, task: &Value) {
        let id = task["id"].as_str().unwrap().to_owned();
        let Some(before) = self.told.insert(id, task.clone()) else { return };
        let hashes = |it: &Value| {
            let transactions = it["transactions"].as_array().unwrap().iter();
            transactions.map(|it| it["hash"].clone()).collect::<Vec<_>>()
        };
        let is_kept = hashes(task).starts_with(&hashes(&before))
            && (before["approval"].is_null() || !task["approval"].is_null())
            && (before["receipt"].is_null() || before == *task);
        assert!(is_kept, "an acknowledged record is lost: {before:#} became {task:#}");
    }

    /// The task that a command left behind, which must hold whatever the command acknowledged.
    /// `earlier` is the task that it went on with, if it did not start one.
    pub(super) fn left_by(&mut self, ran: &Ran, earlier: Option<&str>) -> Option<Ran> {
        if ran.json["id"].is_string() {
            self.note(&ran.json);
        }
        let task = self.newest(earlier.or(ran.json["id"].as_str()));
        let stored = task.as_ref().map_or(&Value::Null, |task| &task.json);
        let said = |stage| ran.stderr.lines().rev().find_map(|it| it.trim().strip_prefix(stage));
        let is_kept = said("approval  ").is_none_or(|id| stored["approval"]["id"] == id)
            && said("execution  ").is_none_or(|_| stored["transactions"][0].is_object())
            && said("receipt  ").is_none_or(|status| stored["receipt"]["status"] == status);
        assert!(is_kept, "an acknowledged record is lost: {ran:#?} left {stored:#}");
        task
    }

    /// The newest task, which must be `expected` if that is given, and otherwise one not yet seen.
    pub(super) fn newest(&mut self, expected: Option<&str>) -> Option<Ran> {
        self.await_database();
        let listed = self.world.cli(&["tasks", "list", "--limit", "1"]).ok();
        let id = listed.text("/tasks/0/id");
        match expected {
            Some(expected) => assert_eq!(id, expected, "an acknowledged task is lost"),
            None if self.told.contains_key(id) => return None,
            None => {}
        }
        let task = self.cli(&["tasks", "show", id]);
        let status = listed.text("/tasks/0/status");
        assert_eq!(status, task.text("/status"), "the list disagrees with {}", task.stdout);
        Some(task)
    }

    /// Waits until PostgreSQL has seen the last process go, since a commit may be on its way.
    pub(super) fn await_database(&self) {
        let sessions = "SELECT count(*) FROM pg_stat_activity WHERE usename = 'team'";
        while self.postgres.as_ref().is_some_and(|it| it.sql(sessions) != "0") {}
    }

    /// How many of the account's transactions the node has, mined or not.
    pub(super) fn sent(&self) -> u64 {
        let nonce = self.anvil.rpc("eth_getTransactionCount", json!([PAYER, "pending"]));
        nonce.as_str().unwrap().parse::<U256>().unwrap().to()
    }

    /// By the chain alone: every order so far was paid once, and nothing else was sent.
    #[track_caller]
    pub(super) fn assert_paid_once(&self) {
        let paid = (PAYEES.map(|payee| self.anvil.balance(payee)), self.sent());
        assert_eq!(paid, (self.owed, self.payments), "order {} was not paid once", self.orders);
    }

    /// Checks the whole ledger, against the last audit's checkpoint and all that was printed.
    pub(super) fn audit(&mut self) {
        let world = &self.world;
        world.cli(&["evidence", "verify", "--checkpoint", "checkpoint"]).ok();
        let listed = world.cli(&["tasks", "list", "--limit", "100000"]).ok();
        let statuses = listed.each("/tasks", "id").into_iter().zip(listed.each("/tasks", "status"));
        let told = self.told.iter().map(|(id, it)| (&**id, it["receipt"]["status"].as_str()));
        let statuses: BTreeMap<_, _> = statuses.map(|(id, status)| (id, Some(status))).collect();
        assert_eq!(statuses, told.collect(), "a task is lost, unknown or unfinished");

        let ledger = world.plain(&["evidence", "export"]).ok().stdout;
        assert!(
            fs::read_to_string(world.home().join(MIRROR)).unwrap() == ledger,
            "the mirror differs"
        );
        let receipts = ledger.lines().filter(|line| line.contains(r#""kind":"receipt""#));
        assert_eq!(receipts.count(), self.told.len(), "a task has no receipt, or two");
        assert_eq!(world.cli(&["outbox", "list"]).ok().json["transactions"], json!([]));

        let transactions = self.told.values().flat_map(|it| it["transactions"].as_array().unwrap());
        let mined = transactions.filter(|it| it["state"] == "mined");
        let mined: BTreeMap<_, _> = mined.map(|it| (it["nonce"].as_u64(), &it["hash"])).collect();
        assert_eq!(mined.len() as u64, self.sent(), "the ledger lacks a transaction");
        self.assert_paid_once();
        self.keep_checkpoint();
        self.proxy.reset_counts();
    }

    fn keep_checkpoint(&self) {
        self.world.file("checkpoint", self.world.plain(&["evidence", "checkpoint"]).ok().stdout);
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        self.world.plain(&["signer", "lock"]);
    }
}
