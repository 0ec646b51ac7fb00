//! The MCP server, with the official client.

use avalanche_ai_testkit::{
    Anvil, JsonLines, McpClient, Served, World,
    model::{ModelServer, Wire, stalls},
};
use serde_json::{Value, json};

fn client(world: &World, flags: &[&str]) -> McpClient {
    McpClient::stdio(&world.command(&[&["mcp"], flags].concat()))
}

fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
}

#[test]
fn every_tool_is_offered_with_hints_that_follow_from_its_risk() {
    let world = World::default();
    let catalog = world.cli(&["tools"]).json;

    let offered = client(&world, &[]).ask("listTools", json!({}))["tools"].take();

    assert_eq!(
        names(&offered),
        [names(&catalog["tools"]), vec!["objective_run", "task_get"]].concat()
    );
    for (tool, listed) in
        offered.as_array().unwrap().iter().zip(catalog["tools"].as_array().unwrap())
    {
        assert_eq!(tool["annotations"]["readOnlyHint"], listed["risk"] == "low", "{tool}");
        assert_eq!(tool["annotations"]["destructiveHint"], listed["risk"] != "low", "{tool}");
        assert_eq!(
            (&tool["inputSchema"], &tool["outputSchema"]["type"]),
            (&listed["schema"], &json!("object"))
        );
    }
}

#[test]
fn a_call_is_recorded_under_the_clients_name_and_its_receipt_is_a_resource() {
    let anvil = Anvil::start();
    let world = World::on(&anvil);
    let mut client = client(&world, &[]);
    client.ask("listTools", json!({}));

    let result = client.call("balance_get", json!({"address": Anvil::ACCOUNTS[0]}));

    assert!(
        text(&result).contains("balance: 10000 AVAX")
            && text(&result).contains("chain-id: verified")
    );
    let task = &result["structuredContent"];
    let id = task["id"].as_str().unwrap();
    assert_eq!(&world.cli(&["tasks", "show", id]).json, task);
    assert_eq!(task["actor"], "mcp:test-client");
    let resources = client.ask("listResources", json!({}));
    assert!(
        names(&resources["resources"]).ends_with(&["networks/mainnet", &format!("receipts/{id}")])
    );
    let mut read = |path: &str| {
        let read = client.ask("readResource", json!({"uri": format!("avalanche-ai://{path}")}));
        serde_json::from_str::<Value>(read["contents"][0]["text"].as_str().unwrap()).unwrap()
    };
    assert_eq!(read(&format!("receipts/{id}")), task["receipt"]);
    assert_eq!(read("networks/fuji")["chain_id"], 43113);
    let unknown =
        json!({"method": "readResource", "params": {"uri": "avalanche-ai://networks/fujii"}});
    assert_eq!(client.order(&unknown)["error"]["code"], -32002);
}

#[test]
fn an_objective_runs_with_progress_and_the_domains_are_prompts() {
    let world = World::default();
    let mut client = client(&world, &["--network", "sandbox"]);
    let call =
        json!({"name": "objective_run", "arguments": {"objective": "How much AVAX do I have?"}});

    let reply = client.order(&json!({"method": "callTool", "params": call}));

    assert_eq!(reply["result"]["structuredContent"]["network"], "sandbox");
    assert!(reply["progress"].to_string().contains("treasury"), "{reply}");
    let again = client.call("task_get", json!({"id": reply["result"]["structuredContent"]["id"]}));
    assert_eq!(again["structuredContent"], reply["result"]["structuredContent"]);
    assert_eq!(names(&client.ask("listPrompts", json!({}))["prompts"]).len(), 7);
    let prompt =
        client.ask("getPrompt", json!({"name": "treasury", "arguments": {"objective": "Pay Bob"}}));
    assert_eq!(prompt["messages"][1]["content"]["text"], "Pay Bob");
}

#[test]
fn narrowing_shortens_the_list_and_the_gate_enforces_it() {
    let world = World::default();
    let wrap = json!({"amount": "1", "network": "sandbox"});

    for (flags, rule) in
        [(&["--read-only"][..], "read-only"), (&["--domain", "validator"], "domain-mask")]
    {
        let mut client = client(&world, flags);
        let offered = client.ask("listTools", json!({}))["tools"].take();
        assert!(names(&offered).contains(&"balance_get") && !names(&offered).contains(&"wrap"));

        let result = client.call("wrap", wrap.clone());
        assert_eq!(
            (&result["isError"], &result["structuredContent"]["status"]),
            (&json!(true), &json!("denied"))
        );
        assert!(text(&result).contains(rule), "{result}");
        let around = client.call(
            "objective_run",
            json!({"objective": "wrap 1 AVAX on the sandbox", "domain": "defi"}),
        );
        assert_eq!(
            (&around["isError"], &around["structuredContent"]["approval"]),
            (&json!(true), &Value::Null)
        );
    }
    let ran = world.plain(&["mcp", "--domain", "treasure", "--json"]).exits(2);
    assert!(ran.stdout.is_empty() && ran.stderr.contains("treasury"));
}

#[test]
fn a_rule_can_name_the_client_and_a_client_cannot_name_a_file() {
    let rule = "[[rule]]\nid = 'no-sums'\nwhy = 'No.'\nverdict = 'deny'\nwhen = { actor = 'mcp', tool = 'calculate' }";
    let world = World::default().policy(rule);
    let outside = world.file("../outside.json", "[]");
    let mut client = client(&world, &[]);

    assert!(text(&client.call("calculate", json!({"expression": "1"}))).contains("no-sums"));
    world.call("calculate", json!({"expression": "1"})).ok();
    let call = json!({"address": Anvil::ACCOUNTS[0], "function": "f()", "abi": outside, "network": "sandbox"});
    assert!(text(&client.call("contract_call", call)).contains("outside the project folder"));
}

#[test]
fn a_cut_result_can_be_read_on() {
    let world = World::default().configure("limits.result_chars = 300");
    let mut client = client(&world, &["-n", "sandbox"]);

    let first = client.call("block_get", json!({}));

    let (_, cut) = text(&first).split_once("Call result_page with ").unwrap();
    let pairs =
        cut.split_once(".]").unwrap().0.split(' ').map(|pair| pair.split_once('=').unwrap());
    let next = client.call("result_page", pairs.collect());
    assert!(
        text(&next).contains("\n- ") && !text(&first).contains(text(&next).lines().nth(1).unwrap()),
        "{next}"
    );
}

#[test]
fn a_cancelled_call_ends_in_a_receipt_and_the_server_goes_on() {
    let model = ModelServer::start(Wire::Compatible, [stalls()]);
    let world = World::default().with_model(&model);
    let mut client = client(&world, &[]);
    let call = json!({"name": "objective_run", "arguments": {"objective": "my balance"}});

    let reply = client
        .order(&json!({"method": "callTool", "params": call, "cancelOnProgress": "ToolExecution"}));

    assert!(reply["result"].is_null());
    while world.cli(&["tasks", "list", "--status", "cancelled"]).each("/tasks", "id").is_empty() {
        assert_eq!(client.call("calculate", json!({"expression": "1"}))["isError"], false);
    }
}

#[test]
fn a_client_that_vanishes_leaves_no_task_running() {
    let model = ModelServer::start(Wire::Compatible, [stalls()]);
    let world = World::default().with_model(&model);
    let mut server = JsonLines::mcp(&mut world.command(&["mcp"]));
    let call = json!({"name": "objective_run", "arguments": {"objective": "my balance"}});
    server.send(json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": call}));
    model.wait_for_requests(1);

    assert_eq!(server.hang_up(), Some(0));

    assert_eq!(world.cli(&["tasks"]).each("/tasks", "status"), ["cancelled"]);
}

#[test]
fn bad_messages_get_an_error_while_the_server_keeps_serving() {
    let world = World::default().env("RUST_LOG", "trace");
    let mut server = JsonLines::mcp(&mut world.command(&["mcp"]));
    let huge =
        json!({"jsonrpc": "2.0", "id": 3, "method": "ping", "params": {"x": "x".repeat(5 << 20)}});

    for (line, code) in
        [("{not json", -32700), (r#"{"id": 7}"#, -32600), (&huge.to_string(), -32600)]
    {
        server.send(line);
        assert_eq!(server.receive()["error"]["code"], code);
    }
    assert_eq!(server.request("no/such", json!({}))["error"]["code"], -32601);
    for (tool, arguments, cause) in [
        ("balance_gte", json!({}), "Did you mean `balance_get`"),
        ("balance_get", json!({"address": [1]}), "expected a string"),
        ("task_get", json!({"id": 7}), "16 hex digits"),
        ("objective_run", json!({}), "missing field `objective`"),
    ] {
        let result =
            server.request("tools/call", json!({"name": tool, "arguments": arguments}))["result"]
                .take();
        assert!(result["isError"] == true && text(&result).contains(cause), "{result}");
    }
    assert_eq!(server.request("ping", json!({}))["result"], json!({}));
}

#[test]
fn a_printed_configuration_starts_the_server_and_holds_no_passphrase() {
    let world = World::default().env("AVALANCHE_AI_PASSPHRASE", "hunter2");

    let printed = world.plain(&["mcp", "config", "cursor", "--read-only"]).ok();

    assert!(!printed.stdout.contains("hunter2") && !printed.stdout.contains("PASSPHRASE"));
    let server = &printed.json["mcpServers"]["avalanche-ai"];
    let mut command = std::process::Command::new(server["command"].as_str().unwrap());
    command.args(server["args"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()));
    command.env("AVALANCHE_AI_HOME", server["env"]["AVALANCHE_AI_HOME"].as_str().unwrap());
    assert!(
        !names(&McpClient::stdio(&command).ask("listTools", json!({}))["tools"]).contains(&"wrap")
    );
    assert!(
        world.plain(&["mcp", "config", "codex"]).ok().stdout.contains("[mcp_servers.avalanche-ai]")
    );
}

#[test]
fn over_http_a_client_needs_a_token_and_keeps_its_roles_and_rules() {
    let rule = "[[rule]]\nid = 'no-sums'\nwhy = 'No.'\nverdict = 'deny'\nwhen = { actor = 'http:operator', tool = 'calculate' }";
    let world = crate::api_guards::with_team(World::default()).policy(rule);
    let served = Served::start(&world);
    let url = format!("{}/mcp", served.url());
    let (mut operator, mut viewer) =
        (McpClient::http(&url, "operator"), McpClient::http(&url, "viewer"));
    let balance =
        json!({"name": "balance_get", "arguments": {"address": "me", "network": "sandbox"}});

    let reply = operator.order(&json!({"method": "callTool", "params": balance}));

    assert_eq!(reply["result"]["structuredContent"]["actor"], "mcp:test-client via http:operator");
    assert!(!reply["progress"].as_array().unwrap().is_empty());
    assert!(text(&operator.call("calculate", json!({"expression": "1"}))).contains("no-sums"));
    assert!(names(&operator.ask("listTools", json!({}))["tools"]).contains(&"wrap"));
    assert!(!names(&viewer.ask("listTools", json!({}))["tools"]).contains(&"wrap"));
    assert!(text(&viewer.call("wrap", json!({"amount": "1"}))).contains("read-only"));
    served.request("POST", "/mcp").token("wrong").send().refused(401, "unauthorized");
    for (header, value) in [("Origin", "http://elsewhere.example"), ("Host", "elsewhere.example")] {
        assert_eq!(served.request("POST", "/mcp").header(header, value).send().status, 403);
    }
}

#[test]
fn a_write_parks_with_its_effects_and_only_the_operator_can_let_it_through() {
    let anvil = Anvil::start();
    let world = World::on(&anvil).with_account();
    let mut client = client(&world, &[]);
    let (payee, before) = (Anvil::ACCOUNTS[1], anvil.balance(Anvil::ACCOUNTS[1]));
    let pay = json!({"to": payee, "amount": "1.5"});

    let parked = client.call("transfer", pay.clone());

    let task = &parked["structuredContent"];
    let id = task["approval"]["id"].as_str().unwrap();
    assert_eq!((&parked["isError"], &task["status"]), (&json!(false), &json!("awaiting-approval")));
    for shown in
        ["1.5 AVAX", "MCP client", &format!("avalanche-ai approvals approve {id}"), "task_get"]
    {
        assert!(text(&parked).contains(shown), "{shown} in {}", text(&parked));
    }
    assert_eq!(client.call("transfer", pay)["structuredContent"]["approval"]["id"], id);
    let offered = client.ask("listTools", json!({}))["tools"].take();
    assert!(
        !names(&offered).iter().any(|name| name.starts_with("approve") || name.contains("grant"))
    );
    assert_eq!(anvil.balance(payee), before);

    world.cli(&["approvals", "approve", id]).ok();

    let outcome = client.call("task_get", json!({"id": task["id"]}));
    assert_eq!(outcome["structuredContent"]["transactions"][0]["state"], "mined");
    assert_eq!((anvil.balance(payee) - before).to_string(), "1500000000000000000");
}
