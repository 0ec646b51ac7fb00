//! What `mcp config` prints for each client.

use std::process::Command;

use avalanche_ai_testkit::{McpClient, World};
use serde_json::{Value, json};

/// The server's entry in a client's settings.
fn entry(world: &World, client: &str, flags: &[&str]) -> Value {
    let printed = world.cli(&[&["mcp", "config", client], flags].concat()).ok();
    assert!(!printed.stdout.contains("hunter2") && !printed.stdout.contains("PASSPHRASE"));
    printed.json.as_object().unwrap().values().next().unwrap()["avalanche-ai"].clone()
}

#[test]
fn a_printed_configuration_serves_the_same_project_and_network_from_any_folder() {
    let world = World::default()
        .env("AVALANCHE_AI_PASSPHRASE", "hunter2")
        .env("AVALANCHE_AI_NETWORK", "sandbox");
    world.file("plan.txt", "Ship it");

    let server = entry(&world, "claude-desktop", &["--read-only"]);

    let mut command = Command::new(server["command"].as_str().unwrap());
    command.args(server["args"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()));
    let env = server["env"].as_object().unwrap().iter();
    command.envs(env.map(|(name, value)| (name, value.as_str().unwrap()))).current_dir("/");
    let mut client = McpClient::stdio(&command);
    let read = client.call("file_read", json!({"path": "plan.txt"}))["structuredContent"].take();
    assert_eq!(read["calls"][0]["output"]["text"], "Ship it");
    assert_eq!(read["network"], "sandbox");
    assert!(!client.ask("listTools", json!({})).to_string().contains("\"name\":\"wrap\""));
}

#[test]
fn each_client_gets_its_own_way_to_pass_a_key_on_and_to_wait_for_a_task() {
    let model = "model = { provider = 'openai-compatible', base_url = 'http://127.0.0.1:9', name = 'm', api_key_env = 'MY_KEY' }";
    let docs = "mcp.servers.docs = { url = 'http://127.0.0.1:9', token_env = 'DOCS_KEY' }";
    let world =
        World::default().configure(model).configure(docs).configure("limits.max_time = '20m'");
    let world = world.env("MY_KEY", "hunter2").env("DOCS_KEY", "hunter2");

    for (client, key, timeout) in [
        ("claude-code", json!("${MY_KEY:-}"), json!(1_230_000)),
        ("gemini", json!("${MY_KEY}"), json!(1_230_000)),
        ("cursor", json!("${env:MY_KEY}"), Value::Null),
        ("vscode", json!("${env:MY_KEY}"), Value::Null),
        ("windsurf", json!("${env:MY_KEY}"), Value::Null),
        ("claude-desktop", json!(""), Value::Null),
        ("zed", Value::Null, json!(600)),
    ] {
        let server = entry(&world, client, &[]);
        assert_eq!((&server["env"]["MY_KEY"], &server["timeout"]), (&key, &timeout), "{client}");
    }
    let codex: toml::Table = world.plain(&["mcp", "config", "codex"]).ok().stdout.parse().unwrap();
    let codex = json!(codex["mcp_servers"]["avalanche-ai"]);
    assert_eq!(codex["env_vars"], json!(["DOCS_KEY", "HTTPS_PROXY", "MY_KEY"]));
    assert_eq!(codex["tool_timeout_sec"], 1230);
    assert!(world.plain(&["mcp", "config", "claude-desktop"]).stderr.contains("MY_KEY"));
}

#[cfg(unix)]
#[test]
fn in_a_home_folder_a_project_is_written_only_if_it_is_named() {
    let world = World::default();
    let (home, work) = (world.project(), world.file("work/a", "").with_file_name(""));
    let world = world.env("HOME", home);

    assert_eq!(entry(&world, "cursor", &[])["args"], json!(["mcp"]));
    assert!(world.plain(&["mcp", "config", "cursor"]).stderr.contains("--project"));
    let named = entry(&world, "cursor", &["--project", "work"]);
    assert_eq!(named["args"], json!(["mcp", "--project", work.canonicalize().unwrap()]));
}
