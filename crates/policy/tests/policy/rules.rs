use avalanche_ai_approval::ApproverKey;
use avalanche_ai_policy::{Money, Policy, Request, Target};
use avalanche_ai_types::{AssetId, AssetInfo, Verdict};
use ed25519_dalek::SigningKey;

use crate::support::*;

#[test]
fn each_condition_has_a_list_form_and_a_not_form() {
    let call = Money { contracts: vec![USDC], ..money([pay("1", usdc(), ACME), fee("0.01")]) };
    let (usdc_address, bob) = (format!("'{USDC}'"), format!("'{BOB}'"));
    for (key, this, other) in [
        ("capability", "'tx:sign', 'chain:write'", "'local:write'"),
        ("tool", "'Transfer'", "'wrap'"),
        ("domain", "'treasury'", "'defi'"),
        ("actor", "'agent'", "'mcp'"),
        ("network", "'FUJI'", "'local'"),
        ("network", "43113", "43112"),
        ("environment", "'testnet'", "'local'"),
        ("to", "'Acme'", &bob),
        ("recipient", "'acme'", &bob),
        ("contract", &usdc_address, &bob),
        ("asset", "'usdc'", "'AVAX'"),
        ("asset", &usdc_address, &bob),
    ] {
        assert!(denies(&format!("{key} = [{other}, {this}]"), &call), "{key}");
        assert!(!denies(&format!("{key} = {other}"), &call), "{key}");
        assert!(denies(&format!("{key} = {{ not = {other} }}"), &call), "{key}");
        assert!(!denies(&format!("{key} = {{ not = [{other}, {this}] }}"), &call), "{key}");
    }
}

#[test]
fn one_stranger_in_a_batch_breaks_an_allow_list() {
    assert!(denies(
        "to = { not = 'acme' }",
        &money([pay("1", avax(), ACME), pay("1", avax(), BOB)])
    ));
}

#[test]
fn a_kind_of_actor_covers_its_named_actors() {
    let matches = |when, actor| deny(when).evaluate(&Request { actor, ..TRANSFER }).rules == ["r"];
    assert!(matches("actor = 'mcp'", "mcp:claude"));
    assert!(matches("actor = 'mcp:claude'", "mcp:claude"));
    assert!(!matches("actor = 'mcp:claude'", "mcp:cursor"));
}

#[test]
fn an_allow_list_of_tools_or_domains_lets_a_task_start_and_catches_a_direct_call() {
    let start = Request { tool: None, domain: None, network: Target::None, ..TRANSFER };
    for when in
        ["tool = { not = 'wrap' }", "domain = { not = 'defi' }", "network = { not = 'local' }"]
    {
        assert_eq!(deny(when).evaluate(&start).verdict, Verdict::RequireApproval, "{when}");
        assert_eq!(
            deny(when).evaluate(&Request { domain: None, ..TRANSFER }).rules,
            ["r"],
            "{when}"
        );
    }
}

#[test]
fn a_token_that_only_calls_itself_usdc_is_not_usdc() {
    let forged = AssetInfo { id: AssetId::Token(BOB), listed: false, ..usdc() };
    let call = money([pay("900", forged, ACME)]);
    assert!(!denies("above = '1 USDC'", &call));
    assert!(denies("asset = { not = 'USDC' }", &call));
    assert!(denies(&format!("above = '1 {BOB}'"), &call));
}

#[test]
fn a_repointed_contact_cannot_slip_past_the_rule_that_names_it() {
    let mut call = money([pay("9", avax(), BOB)]);
    call.beneficiaries[0].name = Some("Acme".into());
    let decision = decide(&deny("to = 'acme', above = '5 AVAX'"), &call);
    assert_eq!(decision.rules, ["r"]);
    assert!(decision.reasons[0].contains(&format!("the contact `Acme` is {BOB}")));
}

#[test]
fn the_strictest_verdict_wins_and_brings_the_quorums_of_its_rules() {
    let key = |seed| ApproverKey::from(SigningKey::from_bytes(&[seed; 32]).verifying_key());
    let policy = Policy::parse(&format!(
        "approvers = {{ ann = '{}', ben = '{}', cy = '{}' }}
         rule = [
           {{ id = 'any', why = 'a', verdict = 'allow', when = {{}} }},
           {{ id = 'huge', why = 'b', verdict = 'deny', when.above = '100 AVAX' }},
           {{ id = 'big', why = 'c', verdict = 'require-approval', when.above = '10 AVAX', approvers = ['ann', 'ben', 'cy'], quorum = 2 }},
         ]",
        key(1), key(2), key(3)
    ))
    .unwrap();
    let outcome = |amount| {
        let decision = decide(&policy, &money([pay(amount, avax(), ACME)]));
        let quorums: Vec<_> = decision.approvers.iter().map(ToString::to_string).collect();
        format!("{} {:?} {quorums:?}", decision.verdict, decision.rules)
    };
    assert_eq!(outcome("10"), r#"require-approval ["baseline-approval"] []"#);
    assert_eq!(
        outcome("11"),
        r#"require-approval ["baseline-approval", "big"] ["2 of ann, ben, cy"]"#
    );
    assert_eq!(outcome("101"), r#"deny ["huge"] []"#);
}

#[test]
fn a_contact_that_agrees_with_the_file_or_is_not_in_it_is_judged_as_usual() {
    let policy = deny("to = 'acme', above = '5 AVAX'");
    for (name, address) in [("acme", ACME), ("bob", BOB)] {
        let mut call = money([pay("1", avax(), address)]);
        call.beneficiaries[0].name = Some(name.into());
        assert_eq!(decide(&policy, &call).verdict, Verdict::RequireApproval, "{name}");
    }
}

#[test]
fn a_repeated_capability_still_meets_its_rule() {
    let twice = Request { capabilities: &[WRITE[0].clone(), WRITE[0].clone()], ..TRANSFER };
    assert_eq!(deny("capability = 'tx:sign'").evaluate(&twice).rules, ["r"]);
}
