//! Approving and denying over HTTP.

use avalanche_ai_approval::ApprovalRequest;
use avalanche_ai_signer::{Cost, Keyring, Passphrase};
use avalanche_ai_signer_client::Folder;
use avalanche_ai_testkit::{Answered, Anvil, Served, World};
use serde_json::{Value, json};

use crate::api_guards::with_team;

const CAP: &str = r#"
[[rule]]
id = "daily-cap"
why = "The day's budget."
verdict = "deny"
when = { above = "10 AVAX", per = "24h" }
"#;

/// A server that is not given the passphrase.
fn serve(world: &World) -> Served {
    let mut command = Served::command(world);
    Served::spawn(
        command.env("AVALANCHE_AI_TOKEN", Served::TOKEN).env_remove("AVALANCHE_AI_PASSPHRASE"),
    )
}

/// Asks to pay, and returns the request for approval.
fn ask(served: &Served, amount: &str, network: &str) -> Answered {
    let arguments = json!({"to": Anvil::ACCOUNTS[1], "amount": amount, "network": network});
    let task = served.post("calls?wait=true", json!({"tool": "transfer", "arguments": arguments}));
    assert_eq!(task.text("/status"), "awaiting-approval", "{}", task.body);
    served.get(&format!("approvals/{}", task.text("/approval/id"))).ok()
}

fn approve(served: &Served, case: &Answered, mut consent: Value) -> Answered {
    consent
        .as_object_mut()
        .unwrap()
        .entry("fingerprint")
        .or_insert(case.text("/fingerprint").into());
    served.post(&format!("approvals/{}/approve?wait=true", case.text("/id")), consent)
}

/// The approver's signature, made outside the server.
fn sign(world: &World, case: &Answered) -> Value {
    let request: ApprovalRequest = serde_json::from_value(case.json["request"].clone()).unwrap();
    let folder = Folder::new(world.home().join("data/signer"));
    let passphrase = Passphrase::new(World::PASSPHRASE.into()).unwrap();
    let approvers = folder.approvers().unwrap();
    let key = Keyring::new(folder, Cost::STANDARD).open_approver(&approvers, &passphrase).unwrap();
    json!(key.approve(&request).unwrap())
}

fn sent(anvil: &Anvil) -> Value {
    anvil.rpc("eth_getTransactionCount", json!([Anvil::ACCOUNTS[0], "pending"]))
}

#[test]
fn the_passphrase_pays_once_and_leaves_the_account_locked() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let served = serve(&world);
    let case = ask(&served, "1.5", "local");
    assert_eq!(served.get("approvals?open=true").each("/approvals", "id"), [case.text("/id")]);
    assert!(case.text("/details").contains("1.5 AVAX") && case.json["needs_signature"] == true);
    assert_eq!(case.json["quorums"][0]["missing"], 1);

    approve(&served, &case, json!({})).refused(403, "bad-approval");
    let other = json!({"passphrase": World::PASSPHRASE, "fingerprint": "00".repeat(32)});
    approve(&served, &case, other).refused(403, "bad-approval");
    let task = approve(&served, &case, json!({"passphrase": World::PASSPHRASE})).ok();
    assert_eq!((task.text("/status"), task.text("/transactions/0/state")), ("completed", "mined"));
    approve(&served, &case, json!({"passphrase": World::PASSPHRASE}))
        .refused(409, "already-decided");

    assert_eq!(
        served.get("outbox").each("/transactions", "hash"),
        task.each("/transactions", "hash")
    );
    assert!(served.get("approvals?open=true").each("/approvals", "id").is_empty());
    let used = served.get(&format!("approvals/{}", case.text("/id")));
    assert_eq!(
        (used.text("/state"), &used.json["quorums"][0]["approvers"][0]["signed"]),
        ("used", &json!(true))
    );
    assert!(!world.home_holds(World::PASSPHRASE));

    let next = ask(&served, "2", "local");
    let parked = approve(&served, &next, json!({"signature": sign(&world, &next)})).ok();
    assert_eq!(
        (parked.text("/status"), parked.text("/approval/state")),
        ("awaiting-approval", "approved")
    );
    assert_eq!(sent(&anvil), "0x1");
}

#[test]
fn a_signature_from_elsewhere_is_paid_once_the_signer_is_unlocked() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let served = serve(&world);
    let (case, other) = (ask(&served, "1", "local"), ask(&served, "2", "local"));

    approve(&served, &case, json!({"signature": sign(&world, &other)}))
        .refused(403, "bad-approval");
    approve(&served, &case, json!({"signature": sign(&world, &case)})).ok();
    assert_eq!(sent(&anvil), "0x0");
    world.cli(&["signer", "unlock", "--for", "2m"]).ok();
    served.until(&format!("tasks/{}", case.text("/task")), "/status", "completed");
    world.cli(&["signer", "lock"]).ok();
    assert_eq!(sent(&anvil), "0x1");
}

#[test]
fn wrong_passphrases_shut_out_their_token_alone_even_when_they_race() {
    let anvil = Anvil::start();
    let world = with_team(World::on(&anvil).with_account());
    let served = serve(&world);
    let case = ask(&served, "1", "local");
    let guess =
        || approve(&served, &case, json!({"passphrase": "a guess"})).text("/error/code").to_owned();
    let codes = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(guess)).map(|it| it.join().unwrap())
    });
    assert_eq!(codes.iter().filter(|code| *code == "wrong-passphrase").count(), 5, "{codes:?}");

    let right = json!({"passphrase": World::PASSPHRASE, "fingerprint": case.text("/fingerprint")});
    approve(&served, &case, right.clone()).refused(429, "too-many-attempts");
    assert_eq!(sent(&anvil), "0x0");
    let path = format!("approvals/{}/approve", case.text("/id"));
    served.request("POST", &path).token("approver").body(right).send().status(202);

    let task = format!("tasks/{}", case.text("/task"));
    let (_, end) = served.request("GET", &format!("{task}/events")).events().last().unwrap();
    assert_eq!(end["task"]["status"], "completed");
    let timeline = served.get(&format!("{task}/timeline"));
    let place = timeline.each("/records", "kind").iter().position(|it| *it == "approval-given");
    assert_eq!(timeline.json["records"][place.unwrap()]["body"]["actor"], "http:approver");
}

#[test]
fn a_rehearsal_needs_no_key_and_counts_against_its_cap_unless_it_is_denied() {
    let world = World::default().policy(CAP);
    let served = serve(&world);
    let (paid, refused) = (ask(&served, "1", "sandbox"), ask(&served, "2", "sandbox"));
    assert_eq!(paid.json["needs_signature"], false);

    assert_eq!(approve(&served, &paid, json!({})).ok().text("/status"), "completed");
    let path = format!("approvals/{}", refused.text("/id"));
    let task = served.post(&format!("{path}/deny"), json!({"reason": "too much"})).ok();
    assert_eq!(task.text("/status"), "denied");
    assert_eq!(served.get(&path).text("/reason"), "refused by http:owner: too much");
    approve(&served, &refused, json!({})).refused(409, "already-decided");

    let budgets = served.get("budgets?network=sandbox").ok();
    assert_eq!(budgets.text("/budgets/0/limit"), "10");
    assert!(budgets.text("/budgets/0/spent").starts_with("1."), "{}", budgets.body);
}

#[test]
fn a_payment_in_flight_when_its_server_is_killed_is_paid_once() {
    let anvil = Anvil::with(43112, &["--no-mining"]);
    let world = World::on(&anvil).with_account();
    let doomed = serve(&world);
    let case = ask(&doomed, "1", "local");
    let consent =
        json!({"passphrase": World::PASSPHRASE, "fingerprint": case.text("/fingerprint")});
    doomed.post(&format!("approvals/{}/approve", case.text("/id")), consent).status(202);
    doomed.until("outbox?open=true", "/transactions/0/state", "pending");
    drop(doomed);

    anvil.rpc("evm_mine", json!([]));
    let served = serve(&world);
    served.until(&format!("tasks/{}", case.text("/task")), "/status", "completed");
    assert!(served.get("outbox?open=true").each("/transactions", "hash").is_empty());
    assert_eq!(sent(&anvil), "0x1");
}
