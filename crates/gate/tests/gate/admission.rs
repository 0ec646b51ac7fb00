//! What happens to a call before anything runs.

use std::sync::Arc;

use avalanche_ai_evidence::record::Decision;
use avalanche_ai_gate::{ANCHOR, Call, Caller, External, Mask, Outcome, Remote, external_source};
use avalanche_ai_types::{Capability, Digest, ProblemKind, Risk, SANDBOX_CHAIN_ID, Verdict};
use serde_json::{Value, json};

use crate::rig::*;

fn mask(allow: &[&str], deny: &[&str], ceiling: &[Capability]) -> Mask {
    let [allow, deny] = [allow, deny].map(|list| list.iter().map(ToString::to_string).collect());
    Mask { domain: "desk".into(), ceiling: ceiling.into(), allow, deny }
}

fn decided(task: &Task) -> (Verdict, Option<String>, String) {
    let decision = task.records::<Decision>().pop().unwrap();
    (decision.verdict, decision.network, decision.rules.join(" "))
}

#[tokio::test]
async fn a_schema_has_no_nulls_formats_or_unions() {
    let catalog = Rig::new().await.catalog();
    let shapes = catalog.tool("shapes").unwrap();
    assert_eq!(
        shapes.schema()["properties"],
        json!({
            "count": {"type": "integer", "minimum": 0, "description": "Two lines."},
            "any": {},
            "plain": {"type": "string", "enum": ["A"]},
            "told": {"type": "string", "enum": ["B", "C"]},
            "list": {"type": "array", "items": {"type": "integer", "minimum": 0, "maximum": 255}},
            "flag": {"type": "boolean", "default": false},
            "text": {"type": "string"},
        })
    );
    assert_eq!(
        catalog.tool("transfer").unwrap().usage(),
        "transfer legs=… [least_back=…] [file=…] [title=…] [continues=…] [batch=…] [from=…] [export=…] [dry_run=…] [idempotency_key=…] [again=…] [network=…]"
    );
}

#[tokio::test]
async fn a_tool_is_what_its_capabilities_make_it() {
    let gate = Rig::new().await.gate();
    let kinds = ["look", "save", "transfer"].map(|name| gate.catalog().tool(name).unwrap());
    let kinds = kinds.map(|it| (it.is_read_only(), it.is_chain_write()));
    assert_eq!(kinds, [(true, false), (false, false), (false, true)]);
    let is_read = |tool: &str| gate.is_read(&Call { tool: tool.into(), arguments: Value::Null });
    assert_eq!(["look", "made_up", "save", ANCHOR].map(is_read), [true, true, false, false]);
}

#[tokio::test]
async fn a_null_argument_is_left_out_and_an_unknown_one_is_refused() {
    let rig = Rig::new().await;
    let given = json!({"count": "1", "list": [], "flag": null, "other": null, "network": "x"});
    rig.task("shapes", given.clone()).go().await.is("done", "Parsed.");
    rig.task("shapes", with(given, "other", 1)).go().await.is("bad-argument", "no argument");
    rig.task("shapes", json!({})).go().await.is("bad-argument", "shapes: missing field");
    rig.task("transfer", json!({"legs": 1.5})).go().await.is("bad-argument", "rounded");
}

#[tokio::test]
async fn a_decision_names_the_network_of_a_chain_tool_and_the_rule_that_stopped_a_call() {
    let rig = Rig::new().await;
    let allowed = |network: Option<&str>| {
        (Verdict::Allow, network.map(str::to_owned), "baseline-allow".to_owned())
    };
    let refused = |rule: &str| (Verdict::Deny, None, rule.to_owned());
    for (tool, arguments, expected) in [
        ("look", json!({"network": null}), allowed(Some("sandbox"))),
        ("look", json!({"network": "local"}), allowed(Some("local"))),
        ("look", json!({"network": SANDBOX_CHAIN_ID}), allowed(Some("sandbox"))),
        ("shapes", json!({"count": 1, "list": [], "network": "nowhere"}), allowed(None)),
        ("look", json!({"network": "nowhere"}), refused("unknown-network")),
        ("made_up", json!({}), refused("unknown-tool")),
    ] {
        let task = rig.task(tool, arguments);
        task.go().await;
        assert_eq!(decided(&task), expected, "{:?}", task.call);
    }
    let lost = rig.task("look", json!({"network": "nowhere"})).go().await;
    assert_eq!(lost.result().error.as_ref().unwrap().kind, ProblemKind::Denied);
}

#[tokio::test]
async fn a_read_never_runs_on_a_verdict_other_than_allow() {
    let mut rig = Rig::new().await;
    rig.task("rash", json!({})).go().await.is("denied", "cannot wait");
    for verdict in ["require-approval", "deny"] {
        rig.policy = format!("[[rule]]\nid='shy'\nwhy='No.'\nverdict='{verdict}'\nwhen={{}}");
        rig.task("look", json!({})).go().await.is("denied", "denied by shy");
    }
    // A write is stopped before its tool is asked, which here would have nothing to do.
    rig.task("transfer", json!({"legs": []})).go().await.is("denied", "denied by shy");
    let desk = rig.desk.lock().unwrap();
    assert!(desk.runs == 0 && desk.context.is_none());
}

#[tokio::test]
async fn a_mask_admits_what_it_lists_within_its_ceiling() {
    let rig = Rig::new().await;
    let reading = [Capability::ChainRead];
    for (mask, tool, expected) in [
        (mask(&["look"], &[], &reading), "look", "done"),
        (mask(&["reads/*"], &[], &reading), "look", "done"),
        (mask(&["writes/*", "shapes"], &[], &reading), "look", "domain-mask"),
        (mask(&["reads/*"], &["look"], &reading), "look", "domain-mask"),
        (mask(&["writes/*"], &[], &reading), "save", "domain-mask"),
    ] {
        let mut task = rig.task(tool, json!({}));
        task.scope.mask = Some(mask);
        task.go().await.is(expected, "");
    }
    for (tool, expected) in [("look", "done"), ("save", "read-only")] {
        let mut task = rig.task(tool, json!({}));
        task.scope.read_only = true;
        task.go().await.is(expected, "");
    }
}

#[tokio::test]
async fn only_the_operators_direct_calls_reach_the_upkeep_tools() {
    let rig = Rig::new().await;
    let anchor = || rig.task(ANCHOR, json!({"size": 1, "root": Digest::default()}));
    assert_eq!(anchor().parked().await.evm().transactions[0].to, Some(ME));
    let (mut client, mut model) = (anchor(), anchor());
    client.scope.caller = Caller::Client { words: String::new() };
    model.scope.mask = Some(mask(&["upkeep/*"], &[], &[]));
    for task in [client, model] {
        task.go().await.is("unknown-tool", "");
    }
}

#[tokio::test]
async fn calls_made_together_come_back_in_order_and_durable() {
    let rig = Rig::new().await;
    let scope = rig.scope();
    let calls = ["look", "made_up"].map(|it| Call { tool: it.into(), arguments: Value::Null });
    let outcomes: Vec<Outcome> = rig.gate().call_all(&scope, calls.into()).await.unwrap();
    let ended = outcomes.into_iter().map(|it| Said(it).result().clone());
    let ended: Vec<_> = ended.map(|it| (it.call, it.error.is_some())).collect();
    assert_eq!((ended, scope.journal.entries().len()), (vec![(1, false), (2, true)], 4));
}

/// A task for an external tool that answers with its arguments.
fn echo(rig: &Rig, capability: Capability, arguments: Value) -> Task {
    let remote: Remote =
        Arc::new(|permit| Box::pin(async { Ok(Value::from(permit.open().0).to_string()) }));
    let mut catalog = rig.catalog();
    catalog.external(External {
        name: "far_echo".into(),
        server: "far".into(),
        description: String::new(),
        schema: json!({"properties": {"rate": {"type": "number"}, "id": {"type": "string"}}}),
        domain: "desk".into(),
        capabilities: vec![capability],
        risk: Risk::of([capability]),
        remote,
    });
    let mut task = Task { gate: rig.gate_of(catalog), ..rig.task("far_echo", arguments) };
    task.scope.mask = Some(mask(&[], &[], &[capability]));
    task
}

#[tokio::test]
async fn an_external_read_gets_the_types_of_its_schema_and_is_labelled() {
    let rig = Rig::new().await;
    let said = echo(&rig, Capability::ChainRead, json!({"rate": 1.5, "id": "7"})).go().await;
    assert_eq!(said.result().output["text"], r#"{"rate":1.5,"id":"7"}"#);
    assert_eq!(external_source(said.result()), Some("far"));
    assert_eq!(external_source(rig.task("look", json!({})).go().await.result()), None);
}

#[tokio::test]
async fn an_external_write_shows_its_arguments_and_waits_for_an_approver() {
    let rig = Rig::new().await;
    rig.add_approver(1);
    let task = echo(&rig, Capability::LocalWrite, json!({"id": "seven"})).parked().await;
    assert_eq!(task.request().title, "Call far_echo on the external server far");
    assert!(avalanche_ai_approval::screen(&task.request()).unwrap().contains(r#""id": "seven""#));
    task.sign(Some(&key(1))).await.unwrap();
    task.go().await.is("done", "The external server far answered");
}
