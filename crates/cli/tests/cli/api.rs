//! The HTTP API's routes.

use avalanche_ai_testkit::{
    Answered, Anvil, Served, World,
    model::{ModelServer, Wire, calls, says, stalls},
    root,
};
use serde_json::{Value, json};

const QUESTION: &str = "How much AVAX do I have on the sandbox?";

pub(crate) fn calculate(served: &Served, expression: &str) -> Answered {
    let call = json!({"tool": "calculate", "arguments": {"expression": expression}});
    served.post("calls?wait=true", call).ok()
}

/// Starts an objective, and returns the task's path.
pub(crate) fn start(served: &Served) -> String {
    let task = served.post("tasks", json!({ "objective": QUESTION })).status(202);
    format!("tasks/{}", task.text("/id"))
}

#[test]
fn the_committed_openapi_document_is_the_one_that_is_served() {
    let world = World::default();
    let served = format!("{:#}\n", Served::start(&world).get("openapi.json").ok().json);
    let file = root().join("docs/openapi.json");
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(&file, &served).unwrap();
    }
    let committed = std::fs::read_to_string(file).unwrap().replace("\r\n", "\n");
    assert!(committed == served, "docs/openapi.json is stale: run this with UPDATE_OPENAPI=1");
}

#[test]
fn an_objective_runs_under_the_tokens_name_and_its_bundle_verifies() {
    let (anvil, address) = (Anvil::start(), Anvil::ACCOUNTS[1]);
    let world = World::on(&anvil);
    let served = Served::start(&world);
    let objective = json!({"objective": format!("What is the balance of {address}?")});

    let route = served.post("route", objective.clone()).ok();
    let task = served.post("tasks?wait=true", objective).ok();
    assert_eq!((task.text("/status"), task.text("/actor")), ("completed", "http:owner"));
    assert_eq!(task.text("/facts/0/value"), "10000");
    assert_eq!(task.json["steps"], route.json["steps"]);

    let id = task.text("/id");
    assert_eq!(world.cli(&["tasks", "show", id]).ok().json, task.json);
    let timeline = served.get(&format!("tasks/{id}/timeline")).ok();
    let kinds = timeline.each("/records", "kind");
    assert_eq!((kinds[0], kinds[kinds.len() - 1]), ("intent", "receipt"));

    let ledger = served.get("ledger").ok();
    assert_eq!(ledger.json["checkpoint"]["size"], kinds.len());
    world.file("b.json", served.get(&format!("tasks/{id}/bundle?withhold=tool-result")).ok().body);
    let report = world.cli(&["verify", "b.json", "--key", ledger.text("/key")]).ok();
    assert_eq!(report.json["withheld"].as_array().unwrap().len(), 1);
}

#[test]
fn a_denied_call_is_a_task_and_not_an_error() {
    let world = World::default();
    let call = json!({"tool": "network_status", "network": "atlantis"});
    let task = Served::start(&world).post("calls?wait=true", call).ok();
    assert_eq!((task.text("/status"), task.text("/error/code")), ("denied", "unknown-network"));
}

#[test]
fn a_dropped_stream_resumes_after_its_last_event() {
    let model =
        ModelServer::start(Wire::Compatible, [calls("network_status", json!({})), stalls()]);
    let world = World::default().with_model(&model);
    let served = Served::start(&world);
    let task = start(&served);
    let follow = || served.request("GET", &format!("{task}/events"));

    let before: Vec<_> = follow().events().take(3).collect();
    assert_eq!(before[0].1["event"], "started");
    model.wait_for_requests(2);
    let rest = follow().header("last-event-id", before[2].0.as_ref().unwrap()).events();
    assert_eq!(served.post(&format!("{task}/cancel"), json!({})).ok().text("/status"), "cancelled");

    let resumed: Vec<_> = before.into_iter().chain(rest).collect();
    assert_eq!(resumed, follow().events().collect::<Vec<_>>());
    assert_eq!(resumed, follow().header("last-event-id", "1-2").events().collect::<Vec<_>>());
    assert!(resumed.iter().any(|(_, event)| event["tool"] == "network_status"));
    let (_, end) = resumed.last().unwrap();
    assert_eq!((&end["event"], &end["task"]["status"]), (&json!("end"), &json!("cancelled")));
}

#[test]
fn another_server_follows_and_cancels_a_running_task() {
    let model = ModelServer::start(Wire::Compatible, [stalls()]);
    let world = World::default().with_model(&model);
    let (first, second) = (Served::start(&world), Served::start(&world));
    let task = start(&first);
    model.wait_for_requests(1);

    let events = second.request("GET", &format!("{task}/events")).events();
    second.post(&format!("{task}/resume"), json!({})).refused(409, "task-busy");
    second.get(&format!("{task}/bundle")).refused(409, "no-receipt");
    let cancelled = second.post(&format!("{task}/cancel"), json!({})).ok();
    assert_eq!(cancelled.text("/status"), "cancelled");
    let events: Vec<Value> = events.map(|(_, event)| event).collect();
    assert_eq!(events, [json!({"event": "end", "task": cancelled.json})]);
}

#[test]
fn a_killed_servers_task_is_finished_by_another() {
    let model = ModelServer::start(Wire::Compatible, [stalls(), says("Done.")]);
    let world = World::default().with_model(&model);
    let (doomed, survivor) = (Served::start(&world), Served::start(&world));
    let task = start(&doomed);
    model.wait_for_requests(1);
    let events = survivor.request("GET", &format!("{task}/events")).events();
    drop(doomed);

    let (_, end) = events.last().unwrap();
    assert_eq!(
        (&end["task"]["status"], &end["task"]["answer"]),
        (&json!("completed"), &json!("Done."))
    );
    world.cli(&["evidence", "verify"]).ok();
}

#[test]
fn a_task_that_was_killed_at_a_terminal_is_left_alone() {
    let model = ModelServer::start(Wire::Compatible, [stalls(), stalls(), says("Done.")]);
    let world = World::default().with_model(&model);
    let doomed = Served::start(&world);
    let task = start(&doomed);
    model.wait_for_requests(1);
    // Started later, so a server that took it over would do so first.
    let mut terminal = world.command(&["run", QUESTION]).spawn().unwrap();
    model.wait_for_requests(2);
    terminal.kill().unwrap();
    terminal.wait().unwrap();
    drop(doomed);

    let served = Served::start(&world);
    served.until(&task, "/status", "completed");
    assert_eq!(served.get("tasks?status=running").each("/tasks", "actor"), ["operator"]);
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn tasks_are_searched_filtered_and_paged_without_gaps() {
    let world = World::default();
    world.cli(&["run", QUESTION]).ok();
    let served = Served::start(&world);
    let ids = ["1+1", "2+2", "1/0", "3+3"].map(|it| calculate(&served, it).text("/id").to_owned());
    let found = |query: &str| served.get(&format!("tasks?{query}")).ok();

    let first = found("actor=http:owner&status=completed&limit=2");
    assert_eq!(first.each("/tasks", "id"), [&ids[3], &ids[1]]);
    calculate(&served, "4+4");
    let second =
        found(&format!("actor=http:owner&status=completed&cursor={}", first.text("/next")));
    assert_eq!(second.each("/tasks", "id"), [&ids[0]]);
    assert!(second.json["next"].is_null());

    assert_eq!(found("search=Calculating&status=failed").each("/tasks", "id"), [&ids[2]]);
    assert_eq!(found("search=avax&network=Sandbox").each("/tasks", "objective"), [QUESTION]);
    assert_eq!(found(&format!("search={}", ids[1])).each("/tasks", "id"), [&ids[1]]);
    assert!(found("search=avax+calculate").each("/tasks", "id").is_empty());
    served.get("tasks?cursor=soon").refused(400, "bad-cursor");
}

#[test]
fn a_conversation_keeps_its_turns_and_tells_them_to_the_model() {
    let model = ModelServer::start(Wire::Compatible, [says("Plenty."), says("Yes.")]);
    let world = World::default().with_model(&model);
    let served = Served::start(&world);
    let new = served.post("conversations", json!({})).ok();
    let id = new.text("/id");
    for objective in [QUESTION, "Really?"] {
        served.post("tasks?wait=true", json!({"objective": objective, "conversation": id})).ok();
    }

    assert!(model.requests()[1].mentions("Plenty."));
    assert_eq!(
        served.get(&format!("conversations/{id}")).each("/turns", "answer"),
        ["Plenty.", "Yes."]
    );
    assert_eq!(served.get("conversations").each("/conversations", "objective"), ["Really?"]);
}

#[test]
fn listings_are_those_of_the_command_line() {
    let anvil = Anvil::start();
    let world = World::on(&anvil);
    let served = Served::start(&world);
    for name in ["tools", "domains", "networks", "policy", "context", "contacts"] {
        assert_eq!(served.get(name).ok().json, world.cli(&[name]).ok().json, "{name}");
    }
    let ruling =
        served.post("policy/check", json!({"capabilities": ["tx:sign"], "network": "mainnet"}));
    assert_eq!(ruling.json["rules"], json!(["deny-mainnet-state-change"]));

    assert!(served.get("networks/local/health").ok().text("/detail").contains("43112"));
    assert!(served.get("networks/fuji/health").ok().json["error"].is_object());
    served.get("networks/atlantis/health").refused(404, "unknown-network");
}

#[test]
fn contacts_context_and_memories_are_set_and_removed() {
    let world = World::default();
    let served = Served::start(&world);
    let put = |path: &str, body: Value| served.request("PUT", path).body(body).send();
    let delete = |path: &str| served.request("DELETE", path).send();

    put("contacts/cold%20wallet", json!({"address": Anvil::ACCOUNTS[2]})).ok();
    assert_eq!(world.cli(&["contacts"]).each("/contacts", "name"), ["cold wallet"]);
    assert_eq!(put("contacts/bob", json!({"address": "0x12"})).status, 400);
    delete("contacts/cold%20wallet").ok();
    delete("contacts/cold%20wallet").refused(404, "unknown-key");

    let setting = put("context/user/network", json!({"value": "sandbox"})).ok();
    assert!(setting.text("/origin").starts_with("http:owner, "));
    assert_eq!(served.get("session").text("/network"), "sandbox");
    delete("context/user/network").ok();
    assert_eq!(served.get("session").text("/network"), "local");

    let memory = served.post("memories", json!({"text": "invoices are due on Fridays"})).ok();
    assert_eq!(served.get("memories?search=invoice").each("/memories", "id"), [memory.text("/id")]);
    let path = format!("memories/{}", memory.text("/id"));
    delete(&path).ok();
    delete(&path).refused(404, "unknown-memory");
}
