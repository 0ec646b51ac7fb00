//! Machines that share one PostgreSQL.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
};

use avalanche_ai_testkit::{
    Anvil, Postgres, Proxy, Served, World,
    model::{ModelServer, Wire, says, stalls},
};
use serde_json::{Value, json};

use crate::paying::{PAYEE, PAYER, avax};

const QUESTION: &str = "What is the balance of my wallet on the sandbox?";

/// Runs `work` on each item at once.
fn at_once<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    thread::scope(|scope| {
        let threads: Vec<_> = items.into_iter().map(|item| scope.spawn(|| work(item))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// Three machines with a server each. The first has the account's signer, and none has a
/// passphrase or Ann's key.
struct Team {
    servers: [Served; 3],
    machines: [World; 3],
    ann: World,
}

impl Team {
    fn start(postgres: &Postgres, node: &str, policy: &str) -> Self {
        let ann = World::default().with_passphrase("Ann's own words");
        let key = format!("ann={}", ann.cli(&["signer", "approver", "ann"]).ok().text("/key"));
        let first = World::at(node).policy(policy).with_store(postgres);
        let (second, third) = (first.teammate(), first.teammate());
        let first = first.with_account();
        first.cli(&["signer", "enrol", "--approver", &key]).ok();
        first.cli(&["signer", "unlock", "--for", "5m"]).ok();
        let enrolment = format!("data/signer/accounts/{PAYER}/enrolment.json");
        for other in [&second, &third] {
            let copy = other.home().join(&enrolment);
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::copy(first.home().join(&enrolment), copy).unwrap();
        }
        let machines = [first, second, third];
        let serve = |world| {
            let mut command = Served::command(world);
            command.env_remove("AVALANCHE_AI_PASSPHRASE").env("AVALANCHE_AI_TOKEN", Served::TOKEN);
            Served::spawn(&mut command)
        };
        Self { servers: machines.each_ref().map(serve), machines, ann }
    }

    /// Asks a server to pay, has Ann sign on her own machine, and gives the task's path.
    fn ask(&self, server: usize, whole: u32) -> String {
        let arguments = json!({"to": PAYEE, "amount": whole.to_string()});
        let call = json!({"tool": "transfer", "arguments": arguments});
        let task = self.servers[server].post("calls?wait=true", call).ok();
        let id = task.text("/approval/id");
        self.ann.file(id, self.machines[server].plain(&["approvals", "export", id]).ok().stdout);
        let signature =
            self.ann.file("signed", self.ann.plain(&["approvals", "sign", id]).ok().stdout);
        let signature = signature.to_str().unwrap();
        self.machines[server]
            .cli(&["approvals", "approve", id, "--no-resume", "--signature", signature])
            .ok();
        format!("tasks/{}", task.text("/id"))
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.machines[0].plain(&["signer", "lock"]);
    }
}

fn resume(server: &Served, task: &str) {
    server.post(&format!("{task}/resume?wait=true"), json!({}));
}

#[track_caller]
fn assert_paid(anvil: &Anvil, whole: u64, transactions: u64) {
    assert_eq!(anvil.balance(PAYEE), avax(whole));
    let nonce = anvil.rpc("eth_getTransactionCount", json!([PAYER, "pending"]));
    assert_eq!(nonce, format!("{transactions:#x}"));
}

#[test]
fn three_servers_and_a_terminal_keep_one_unbroken_ledger_over_tls() {
    let postgres = Postgres::with_tls();
    let url = postgres.url_at(&format!("localhost:{}", postgres.port()));
    let url = format!("store.url = '{url}?sslrootcert={}'", postgres.authority().display());
    let first = World::default().configure(&url);
    let machines = [first.teammate(), first.teammate(), first.teammate()];
    let servers = machines.each_ref().map(Served::start);
    let mut tasks = at_once(0..36, |n| {
        let sum = json!({"expression": format!("{n} + 1")});
        match servers.get(n % 4) {
            Some(server) => {
                let call = json!({"tool": "calculate", "arguments": sum});
                server.post("calls?wait=true", call).ok().text("/id").to_owned()
            }
            None => first.call("calculate", sum).ok().id().to_owned(),
        }
    });
    let sessions = "SELECT count(*) FROM pg_stat_activity WHERE usename = 'team'";
    assert!(postgres.sql(sessions).parse::<usize>().unwrap() <= 5 * servers.len());
    tasks.sort();
    for server in &servers {
        let listed = server.get("tasks?status=completed&limit=100").ok();
        let mut listed = listed.each("/tasks", "id");
        listed.sort_unstable();
        assert_eq!(listed, tasks);
    }
    first.cli(&["evidence", "verify"]).ok();
    first.file("bundle.json", servers[2].get(&format!("tasks/{}/bundle", tasks[0])).ok().body);
    first
        .cli(&["verify", "bundle.json", "--key", first.cli(&["evidence", "key"]).text("/key")])
        .ok();
}

#[test]
fn a_machine_with_no_key_another_key_or_another_policy_runs_nothing() {
    let postgres = Postgres::start();
    let first = World::default().with_store(&postgres);
    let served = Served::start(&first);
    let stranger = World::default();
    stranger.cli(&["evidence", "key"]).ok();
    stranger.cli(&["store", "adopt-policy"]).fails(2, "no-team-store");
    stranger.with_store(&postgres).run(QUESTION).fails(5, "wrong-key");
    World::default().with_store(&postgres).run(QUESTION).fails(1, "ledger-key-missing");

    let rule = "[[rule]]\nid = 'no-mcp'\nwhy = 'None.'\nverdict = 'deny'\nwhen = { actor = 'mcp' }";
    let second = first.teammate().policy(rule);
    second.run(QUESTION).fails(1, "policy-differs");
    second.cli(&["store", "adopt-policy"]).ok();
    second.run(QUESTION).ok();
    let refused = served.post("tasks?wait=true", json!({"objective": QUESTION}));
    assert_eq!(refused.text("/error/code"), "policy-differs");
    first.policy(rule).run(QUESTION).ok();
}

#[test]
fn tasks_outlive_a_killed_server_and_a_database_restart() {
    let model = ModelServer::start(Wire::Compatible, [stalls(), says("Done.").forever()]);
    let postgres = Postgres::start();
    let first = World::default().with_model(&model).with_store(&postgres);
    let second = first.teammate();
    let (doomed, survivor) = (Served::start(&first), Served::start(&second));
    let task = doomed.post("tasks", json!({"objective": QUESTION})).status(202);
    model.wait_for_requests(1);
    second.cli(&["tasks", "resume", task.text("/id")]).fails(1, "task-busy");
    drop(doomed);
    survivor.until(&format!("tasks/{}", task.text("/id")), "/status", "completed");

    postgres.restart();
    let task = survivor.post("tasks?wait=true", json!({"objective": QUESTION})).ok();
    assert_eq!(task.text("/status"), "completed");
    first.cli(&["evidence", "verify"]).ok();
}

#[test]
fn an_approval_that_servers_race_for_is_paid_once() {
    let (postgres, anvil) = (Postgres::start(), Anvil::start());
    let team = Team::start(&postgres, anvil.url(), "");
    let beside_the_signer = [(); 2].map(|()| Served::start(&team.machines[0]));
    let task = team.ask(1, 3);
    at_once(team.servers.iter().chain(&beside_the_signer), |server| resume(server, &task));
    team.servers[2].until(&task, "/status", "completed");
    assert_paid(&anvil, 3, 1);
}

#[test]
fn payments_approved_on_any_server_reach_the_one_signer_and_share_nonces_and_a_cap() {
    let (postgres, anvil) = (Postgres::start(), Anvil::start());
    let cap = "[[rule]]\nid = 'daily-cap'\nwhy = 'Budget.'\nverdict = 'deny'\n\
        when = { above = '10 AVAX', per = '24h' }";
    let team = Team::start(&postgres, anvil.url(), cap);
    let _rival = Served::start(&team.machines[0]);
    // Locked, so that each is within the cap when it is asked for.
    team.machines[0].cli(&["signer", "lock"]).ok();
    let tasks = [0, 1, 2].map(|server| team.ask(server, 4));
    team.machines[0].cli(&["signer", "unlock", "--for", "5m"]).ok();
    at_once(tasks.iter().zip(&team.servers), |(task, server)| resume(server, task));

    team.servers[1].until("tasks?status=completed", "/tasks/1/status", "completed");
    team.servers[2].until("tasks?status=denied", "/tasks/0/status", "denied");
    assert_paid(&anvil, 8, 2);
}

#[test]
fn a_standing_approval_serves_a_server_that_has_no_signer() {
    let (postgres, anvil) = (Postgres::start(), Anvil::start());
    let team = Team::start(&postgres, anvil.url(), "");
    let (first, payee) = (&team.machines[0], PAYEE.to_string());
    first.cli(&["signer", "enrol", "--approver", "operator"]).ok();
    first.cli(&["signer", "unlock", "--for", "5m"]).ok();
    first.cli(&["approvals", "grant", "--to", &payee, "--cap", "5 AVAX"]).ok();
    let enrolment = format!("data/signer/accounts/{PAYER}/enrolment.json");
    fs::copy(first.home().join(&enrolment), team.machines[1].home().join(&enrolment)).unwrap();

    let call = json!({"tool": "transfer", "arguments": {"to": PAYEE, "amount": "2"}});
    let task = team.servers[1].post("calls?wait=true", call).ok();
    team.servers[1].until(&format!("tasks/{}", task.text("/id")), "/status", "completed");
    assert_paid(&anvil, 2, 1);
}

/// Restarts the database while the node answers the first call of a payment that `is_moment` picks.
fn pays_once_across_a_restart_at(is_moment: fn(&Value) -> bool) {
    let (postgres, anvil) = (Arc::new(Postgres::start()), Anvil::start());
    let proxy = Proxy::start(anvil.url());
    let team = Team::start(&postgres, proxy.url(), "");
    team.machines[0].cli(&["signer", "lock"]).ok();
    let task = team.ask(0, 3);
    let (database, restarted) = (Arc::downgrade(&postgres), Arc::new(AtomicBool::new(false)));
    let once = Arc::clone(&restarted);
    proxy.rewrite(move |call, _| {
        if is_moment(call) && !once.swap(true, Relaxed) {
            database.upgrade().unwrap().restart();
        }
    });
    team.machines[0].cli(&["signer", "unlock", "--for", "5m"]).ok();
    resume(&team.servers[0], &task);

    let task = team.servers[1].until(&task, "/status", "completed");
    assert!(restarted.load(Relaxed));
    assert_eq!(task.each("/transactions", "state"), ["mined"]);
    assert_paid(&anvil, 3, 1);
    team.machines[2].cli(&["evidence", "verify"]).ok();
}

#[test]
fn a_database_restart_just_before_signing_pays_once() {
    pays_once_across_a_restart_at(|call| call["params"] == json!([PAYER, "pending"]));
}

#[test]
fn a_database_restart_just_after_sending_pays_once() {
    pays_once_across_a_restart_at(|call| call["method"] == "eth_sendRawTransaction");
}
