//! An optional argument that is `""`.

use avalanche_ai_testkit::{
    McpClient, Served, World,
    model::{ModelServer, Wire, calls},
};
use serde_json::{Value, json};

use crate::paying::PAYEE;

fn on_sandbox() -> World {
    World::default().configure("default_network = 'sandbox'")
}

/// A payment as a model that fills in every field gives it.
fn padded_payment() -> Value {
    json!({"to": PAYEE, "amount": "1", "token": "", "from": "", "network": "", "export": "", "idempotency_key": ""})
}

#[test]
fn a_read_takes_it_as_absent_from_every_caller() {
    let world = on_sandbox();
    let arguments = json!({"address": PAYEE, "token": "", "network": "", "block": ""});
    let served = Served::start(&world);

    let tasks = [
        world.cli(&["call", "balance_get", &format!("address={PAYEE}"), "token=", "network="]).json,
        served.post("calls?wait=true", json!({"tool": "balance_get", "arguments": arguments})).json,
        McpClient::stdio(&world.command(&["mcp"])).call("balance_get", arguments)["structuredContent"].take(),
    ];

    for task in tasks {
        assert_eq!(task["status"], "completed", "{task}");
        assert_eq!(task["calls"][0]["arguments"].as_object().unwrap().len(), 1);
    }
    world.call("balance_get", json!({"address": ""})).exits(2);
    world.call("balance_get", json!({"address": PAYEE, "tokn": ""})).fails(2, "no argument");
}

#[test]
fn a_write_of_a_model_or_a_client_takes_it_as_absent() {
    let model = ModelServer::start(Wire::Compatible, [calls("transfer", padded_payment())]);
    let world = on_sandbox().with_model(&model);
    let mut client = McpClient::stdio(&world.command(&["mcp"]));

    let by_model = world.run(&format!("Send 1 AVAX to {PAYEE}")).exits(4);
    let padded = client.call("transfer", padded_payment())["structuredContent"].take();
    let bare =
        client.call("transfer", json!({"to": PAYEE, "amount": "1"}))["structuredContent"].take();

    assert_eq!(padded["approval"]["title"], by_model.text("/approval/title"));
    assert_eq!(padded["id"], bare["id"]);
}

#[test]
fn an_objective_over_mcp_takes_it_as_absent() {
    let world = on_sandbox();
    let arguments = json!({"objective": "How much AVAX do I have?", "network": "", "domain": ""});

    let result = McpClient::stdio(&world.command(&["mcp"])).call("objective_run", arguments);

    assert_eq!(result["structuredContent"]["status"], "completed", "{result}");
}

#[test]
fn a_script_with_an_unset_variable_pays_nothing() {
    let world = on_sandbox();
    let served = Served::start(&world);
    let to = format!("to={PAYEE}");

    for name in ["token", "from", "network", "export", "idempotency_key"] {
        let (pair, said) = (format!("{name}="), format!("`{name}` is empty"));
        world.cli(&["call", "transfer", &to, "amount=1", &pair]).fails(2, &said);
        world.cli(&["approvals", "grant", "transfer", &to, "amount=1", &pair]).fails(2, &said);
        let call = json!({"tool": "transfer", "arguments": {"to": PAYEE, "amount": "1", name: ""}});
        served.post("calls", call).refused(400, "empty-argument");
    }

    assert!(world.cli(&["tasks", "list"]).each("/tasks", "id").is_empty());
}
