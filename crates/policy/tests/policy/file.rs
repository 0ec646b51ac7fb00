use avalanche_ai_policy::{MAX_POLICY_BYTES, Names, NetworkNames, Policy};
use avalanche_ai_types::{Environment, Period, Problem};

use crate::support::*;

fn load(text: &str) -> Result<Policy, Problem> {
    let network = |name, chain_id, symbols: &[&str]| NetworkNames {
        name,
        chain_id,
        environment: Environment::Testnet,
        symbols: symbols.iter().map(ToString::to_string).collect(),
    };
    let names = Names {
        tools: vec!["transfer", "batch_pay", "contract_send"],
        domains: vec!["treasury"],
        actors: vec!["agent", "mcp"],
        networks: vec![network("fuji", 43_113, &["AVAX", "USDC"]), network("l1", 778, &["GAS"])],
    };
    let policy = Policy::parse(text)?;
    policy.check_names(&names).map(|()| policy)
}

#[track_caller]
fn assert_refused(text: &str, line: usize, words: &str) {
    let problem = load(text).unwrap_err();
    let shown = format!("{problem:#}");
    assert!(shown.starts_with(&format!("line {line}: ")) && shown.contains(words), "{shown}");
    assert_eq!(problem.code, "bad-policy");
}

#[test]
fn no_slip_of_the_keyboard_can_switch_a_denial_off() {
    for (when, words) in [
        ("tool = 'tranfer'", "Did you mean `transfer`?"),
        ("tools = 'transfer'", "unknown field `tools`"),
        ("tool = { no = 'transfer' }", "unknown field `no`"),
        ("tool = []", "matches nothing"),
        ("domain = 'treasurey'", "Did you mean `treasury`?"),
        ("actor = 'mpc:claude'", "`mpc` is not a kind of actor"),
        ("network = 'testnet'", "Known: fuji, l1."),
        ("network = 43131", "`43131` is not a network"),
        ("environment = 'production'", "is not an environment"),
        ("capability = 'chain:wrte'", "Did you mean `chain:write`?"),
        ("to = 'acne'", "Did you mean `acme`?"),
        ("to = '0x2222'", "4 hex digits"),
        ("contract = '0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAeD'", "bad checksum"),
        ("above = '5 USCD'", "Did you mean `USDC`?"),
        ("network = 'l1', above = '5 USDC'", "on any network that the rule covers. Known: GAS."),
        ("above = 5", "not an amount and an asset"),
        ("above = '1,000 USDC'", "comma"),
        ("above = '-1 USDC'", "negative"),
        ("per = '24h'", "needs `above`"),
        ("above = '5 AVAX', per = '0s'", "zero"),
        ("above = '5 AVAX', per = '1 month'", "is not a period"),
    ] {
        assert_refused(&deny_file(when), 7, words);
    }
}

#[test]
fn a_rule_must_be_whole_and_have_an_id_of_its_own() {
    let file = deny_file("");
    assert_refused(&file.replace("verdict = 'deny'\n", ""), 3, "missing field `verdict`");
    assert_refused(&file.replace("[[rule]]", "[[rules]]"), 3, "unknown field `rules`");
    assert_refused(&file.replace("'r'", "'default-deny'"), 4, "already a rule");
    assert_refused(&file.replace("'No.'", "' '"), 5, "`why` is empty");
    assert_refused(
        &format!("{file}[[rule]]\nid='r'\nwhy='a'\nverdict='deny'\nwhen={{}}"),
        9,
        "already",
    );
}

#[test]
fn a_quorum_must_be_one_that_can_be_met_and_not_by_one_person_twice() {
    let key = "ed25519:d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a";
    let file = |rest: &str| {
        let rule = deny_file("").replace("'deny'", "'require-approval'");
        format!("{rule}{rest}\n[approvers]\nann = '{key}'\nalias = '{key}'")
    };
    assert!(load(&file("approvers = 'ann'")).is_ok());
    assert_refused(&file("approvers = ['anne']"), 8, "Did you mean `ann`?");
    assert_refused(&file("approvers = ['ann']\nquorum = 2"), 8, "2 of 1");
    assert_refused(&file("approvers = ['ann']\nquorum = 0"), 8, "0 of 1");
    assert_refused(&file("approvers = ['ann', 'alias']\nquorum = 2"), 8, "the same key");
    assert_refused(&file("approvers = ['ann', 'alias']"), 8, "needs `quorum`");
    assert_refused(&file("quorum = 2"), 8, "needs `approvers`");
}

#[test]
fn a_rule_that_fails_its_own_examples_does_not_load() {
    let file = |examples: &str| deny_file("to = 'acme', above = '5 AVAX', per = '1d'") + examples;
    let over = "[{ to = 'acme', amount = '2.01 AVAX', spent = '3 AVAX' }]";
    let within = "[{ to = 'acme', amount = '5 AVAX' }]";
    assert!(load(&file(&format!("matches = {over}\nmisses = {within}"))).is_ok());
    assert_refused(&file(&format!("matches = {within}")), 8, "does not match this example");
    assert_refused(&file(&format!("\nmisses = {over}")), 9, "matches this example of `misses`");
    assert_refused(&file("misses = [{ to = 'acme', amount = '9 AVXA' }]"), 8, "`AVAX`?");
}

#[test]
fn the_digest_follows_the_meaning_and_not_the_layout() {
    let file = deny_file("above = '5 AVAX'");
    let digest = |text: &str| load(text).unwrap().digest();
    let resaved = format!("\u{FEFF}# ours\n{}", file.replace('\'', "\"")).replace('\n', "\r\n");
    assert_eq!(digest(&resaved), digest(&file));
    assert_ne!(digest(&file.replace("5 AVAX", "6 AVAX")), digest(&file));
    assert_eq!(digest("# nothing yet"), Policy::baseline().digest());
}

#[test]
fn approvals_last_a_day_unless_the_file_says_otherwise() {
    assert_eq!(Policy::baseline().approval_expiry(), Period::from_days(1));
    assert_eq!(load("approval_expiry = '2h'").unwrap().approval_expiry(), hours(2));
}

#[test]
fn a_huge_or_deeply_nested_file_is_refused() {
    assert!(load(&"#".repeat(MAX_POLICY_BYTES + 1)).unwrap_err().message.contains("the limit"));
    assert_eq!(load(&format!("rule = {}", "[".repeat(100_000))).unwrap_err().code, "bad-policy");
}

#[test]
fn an_id_is_one_word_and_a_condition_is_text() {
    for id in ["''", "'daily cap'"] {
        assert_refused(&deny_file("").replace("'r'", id), 4, "is not a rule id");
    }
    assert_refused(&deny_file("tool = true"), 7, "a string, an array of strings");
}

#[test]
fn a_chain_id_an_example_of_a_contract_and_a_file_of_exactly_the_limit_load() {
    load(&deny_file("network = 43113")).unwrap();
    load(&(deny_file("contract = 'acme'") + "matches = [{ contract = 'acme' }]")).unwrap();
    load(&"#".repeat(MAX_POLICY_BYTES)).unwrap();
}
