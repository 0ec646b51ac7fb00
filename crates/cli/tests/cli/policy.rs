use std::fs;

use avalanche_ai_testkit::{World, root};
use serde_json::json;

/// `verdict: rule, rule`, for the flags of `policy check`.
fn check(world: &World, flags: &str) -> String {
    let args: Vec<&str> = ["policy", "check"].into_iter().chain(flags.split(' ')).collect();
    let ran = world.cli(&args).ok();
    let rules: Vec<String> = serde_json::from_value(ran.json["rules"].clone()).unwrap();
    format!("{}: {}", ran.text("/verdict"), rules.join(", "))
}

fn rule(verdict: &str, when: &str) -> String {
    format!(
        "[[rule]]\nid = 'mine'\nwhy = 'I say so.'\nverdict = '{verdict}'\nwhen = {{ {when} }}\n"
    )
}

#[test]
fn check_names_the_rules_behind_each_verdict_and_exits_zero() {
    let world = World::default();
    for (flags, expected) in [
        ("--capability chain:read --network mainnet", "allow: baseline-allow"),
        ("--capability chain:read --capability tx:sign", "require-approval: baseline-approval"),
        ("--capability tx:sign --network 43114", "deny: deny-mainnet-state-change"),
        ("--capability tx:sign --risk low", "deny: risk-understatement"),
        ("--capability chain:read --network nowhere", "deny: unknown-network"),
        ("--capability root", "deny: invalid-permission, default-deny"),
    ] {
        assert_eq!(check(&world, flags), expected);
    }
}

#[test]
fn neither_a_rule_nor_another_name_opens_mainnet() {
    let networks = "networks.dev = { chain_id = 43114, rpc_url = 'http://127.0.0.1:9' }
        networks.l1 = { chain_id = 99999, rpc_url = 'http://127.0.0.1:9' }";
    let world = World::default().configure(networks).policy(&rule("allow", ""));
    for network in ["mainnet", "dev", "l1"] {
        let flags = format!("--capability chain:write --network {network}");
        assert_eq!(check(&world, &flags), "deny: deny-mainnet-state-change");
    }
}

#[test]
fn a_rule_denies_a_real_call_and_says_why() {
    let world = World::default().policy(&rule("deny", "tool = 'calculate'"));
    let ran = world.call("calculate", json!({ "expression": "1 + 1" })).fails(3, "I say so.");
    assert_eq!((ran.text("/status"), ran.text("/calls/0/rules/0")), ("denied", "mine"));
}

#[test]
fn a_file_that_is_broken_or_misspelt_stops_the_program() {
    for (policy, words) in [
        ("[[rule]\n".to_owned(), "policy.toml: line 1"),
        (rule("deny", "tool = 'calculat'"), "Did you mean `calculate`?"),
        (rule("deny", "domain = 'tresury'"), "Did you mean `treasury`?"),
        (rule("deny", "above = '5 USCD'"), "policy.toml: line 5: `USCD` is not a listed symbol"),
    ] {
        World::default()
            .policy(&policy)
            .call("calculate", json!({ "expression": "1" }))
            .fails(2, words);
    }
}

#[test]
fn the_file_in_the_manual_loads() {
    let manual = fs::read_to_string(root().join("docs/policy.md")).unwrap();
    let example = manual.split("```").find_map(|it| it.strip_prefix("toml")).unwrap();
    let ran = World::default().policy(example).cli(&["policy"]).ok();
    assert!(ran.each("/rules", "id").ends_with(&["daily-cap", "four-eyes"]));
}
