use avalanche_ai_evidence::record::{Decision, Source, ToolResult};
use avalanche_ai_types::{ChainIdentity, Fact, IdentityKind, Observed, Problem, Verdict};
use proptest::{prelude::*, test_runner::RngSeed};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Sources, check, correction};

const A: &str = "0x8db97C7cEcE249c2b98bDC0226Cc4C2A57BF52FC";

fn call(call: u32, tool: &str, arguments: Value, facts: Vec<Fact>) -> (Decision, ToolResult) {
    let identity = ChainIdentity {
        network: "fuji".to_owned(),
        endpoint: "127.0.0.1".to_owned(),
        kind: IdentityKind::ChainId,
        expected: Some(43_113),
        reported: 43_113,
    };
    let observed = Observed { identities: vec![identity], reads: Vec::new() };
    let (tool, verdict, rules) = (tool.to_owned(), Verdict::Allow, Vec::new());
    (
        Decision { call, tool, arguments, domain: None, network: None, verdict, rules },
        ToolResult { call, output: Value::Null, facts, error: None, observed },
    )
}

fn sources(objective: &str, calls: Vec<(Decision, ToolResult)>) -> Sources {
    let (decisions, results): (Vec<_>, Vec<_>) = calls.into_iter().unzip();
    Sources::new(objective, [], &decisions, &results)
}

fn balance(value: &str) -> (Decision, ToolResult) {
    let fact = Fact::new(A, "balance", value).unit("AVAX").at_block(77);
    call(1, "balance_get", json!({ "address": A }), vec![fact])
}

fn flagged(answer: &str, sources: &Sources) -> Vec<String> {
    let claims = check(answer, sources).claims.into_iter();
    claims.filter(|claim| claim.source.is_none()).map(|claim| claim.text).collect()
}

#[derive(Deserialize)]
struct Fixture {
    task: Vec<Task>,
}

#[derive(Deserialize)]
struct Task {
    objective: String,
    block: u64,
    facts: Vec<String>,
    answers: Vec<String>,
}

impl Task {
    fn sources(&self) -> Sources {
        let facts = self.facts.iter().map(|line| {
            let parts: Vec<&str> = line.split(" | ").collect();
            let fact = Fact::new(parts[0], parts[1], parts[2]).at_block(self.block);
            match parts.get(3) {
                Some(&"untrusted") => fact.untrusted(),
                Some(unit) => fact.unit(*unit),
                None => fact,
            }
        });
        sources(&self.objective, vec![call(1, "read", json!({}), facts.collect())])
    }
}

/// The answer with each `⟨right¦wrong⟩` resolved, the `planted`-th one wrongly, and where that is.
fn resolve(answer: &str, planted: Option<usize>) -> (String, std::ops::Range<usize>) {
    let (mut text, mut span) = (String::new(), 0..0);
    for (at, piece) in answer.split(['⟨', '⟩']).enumerate() {
        match piece.split_once('¦') {
            Some((_, wrong)) if planted == Some(at / 2) => {
                span = text.len()..text.len() + wrong.len();
                text += wrong;
            }
            Some((right, _)) => text += right,
            None => text += piece,
        }
    }
    (text, span)
}

#[test]
fn every_planted_value_is_caught_and_few_honest_answers_are_flagged() {
    let first = measure(include_str!("answers.toml"));
    let later = measure(include_str!("answers_later.toml"));
    assert_eq!((first, later), ((2, 113), (3, 97)), "docs/verifiers.md has these figures");
}

/// Checks that no plant is missed, and gives how many honest answers are flagged, of how many.
fn measure(answers: &str) -> (usize, usize) {
    let fixture: Fixture = toml::from_str(answers).unwrap();
    let (mut honest, mut false_alarms, mut planted, mut misses) = (0, 0, 0, 0);
    for task in &fixture.task {
        let sources = task.sources();
        for answer in &task.answers {
            let values = flagged(&resolve(answer, None).0, &sources);
            honest += 1;
            if !values.is_empty() {
                false_alarms += 1;
                println!("false alarm on {values:?} in: {answer}");
            }
            for plant in 0..answer.matches('⟨').count() {
                let (text, span) = resolve(answer, Some(plant));
                let answer = check(&text, &sources);
                let is_caught = answer.claims.iter().any(|claim| {
                    let start = super::unmarked(answer.text.get(..claim.start).unwrap()).len();
                    let end = start + claim.text.len();
                    claim.source.is_none() && start < span.end && span.start < end
                });
                planted += 1;
                if !is_caught {
                    misses += 1;
                    println!("missed {:?} in: {text}", text.get(span));
                }
            }
        }
    }
    println!(
        "{false_alarms} of {honest} honest answers flagged; {misses} of {planted} plants missed"
    );
    assert!(honest + planted >= 200 && misses == 0);
    (false_alarms, honest)
}

#[test]
fn each_value_links_to_its_source_and_an_unsupported_one_is_marked() {
    let sources = sources("Is it over 9 AVAX?", vec![balance("12.5")]);
    let answer =
        check("Of ≈99 AVAX, 0x8db9…52FC has 12.5 AVAX, not 9 AVAX (chain 43113).", &sources);
    assert!(answer.text.starts_with("Of ≈99 AVAX [unsupported], 0x8db9…52FC has"));
    let fact = Some(Source::Fact { fact: 0 });
    let found: Vec<_> = answer
        .claims
        .iter()
        .map(|it| (answer.text.get(it.start..it.end).unwrap(), it.source))
        .collect();
    let expected = [
        ("99 AVAX", None),
        ("0x8db9…52FC", fact),
        ("12.5 AVAX", fact),
        ("9 AVAX", Some(Source::Objective)),
        ("43113", Some(Source::ChainId)),
    ];
    assert_eq!(found, expected);
    assert!(correction(&answer.claims).unwrap().contains("supports `99 AVAX`."));
    assert_eq!(correction(&answer.claims[1..]), None);
}

#[test]
fn a_calculation_supports_a_value_only_if_its_inputs_are_supported() {
    let after = |expression: &str, result: &str| {
        let facts = vec![Fact::new(expression, "result", result)];
        let sum = call(2, "calculate", json!({ "expression": expression }), facts);
        flagged(&format!("That is {result} AVAX."), &sources("", vec![balance("12.5"), sum]))
    };
    assert!(after("12.5 * 30", "375").is_empty());
    assert_eq!(after("12.5 + 987", "999.5"), ["999.5 AVAX"]);
    assert_eq!(after("1000", "1000"), ["1000 AVAX"]);
}

#[test]
fn an_error_may_be_repeated_unless_it_echoes_an_invention() {
    let after = |amount: &str| {
        let (decision, mut result) = call(1, "transfer", json!({ "amount": amount }), Vec::new());
        let message = format!("{amount} AVAX is more than the 3 AVAX held");
        result.error = Some(Problem::input("insufficient-funds", message.clone(), ""));
        flagged(&message, &sources("Send 50 AVAX", vec![(decision, result)]))
    };
    assert!(after("50").is_empty());
    assert!(after("77").contains(&"77 AVAX".to_owned()));
}

#[test]
fn a_block_number_is_not_a_balance_and_hidden_characters_hide_nothing() {
    let sources = sources("", vec![balance("12.5")]);
    assert_eq!(flagged("It holds 77 AVAX at block 77.", &sources), ["77 AVAX"]);
    assert_eq!(flagged("It holds 77\u{200b}12.5 AVAX.", &sources), ["7712.5 AVAX"]);
}

#[test]
fn words_markup_and_other_scripts_hide_no_value() {
    let sources = sources("", vec![balance("250")]);
    for (honest, wrong) in [
        ("two hundred and fifty AVAX", "two hundred and sixty AVAX"),
        ("a quarter of a thousand AVAX", "half a thousand AVAX"),
        ("> 250 AVAX", "> 240 AVAX"),
        ("balance -> 250", "balance -> 240"),
        ("<td>250</td>", "<td>240</td>"),
        ("残高は250です", "残高は240です"),
        ("It wraps 1:1.", "It wraps 1:1.05."),
        ("starting with 0x8db9", "starting with 0x8db8"),
    ] {
        assert!(flagged(honest, &sources).is_empty(), "{honest}");
        assert!(!flagged(wrong, &sources).is_empty(), "{wrong}");
    }
}

#[test]
fn a_number_that_only_a_stranger_or_the_model_chose_is_never_left_unmarked() {
    let read = |tool, arguments, fact| call(2, tool, json!([arguments]), vec![fact]);
    let saying = |output: Value, error: Option<Problem>| {
        let (decision, result) = call(2, "simulate", json!({}), Vec::new());
        (decision, ToolResult { output, error, ..result })
    };
    let named = |name: &str| read("contract_call", A, Fact::new(A, "name", name).untrusted());
    let then = |tool, argument, fact| call(3, tool, json!([argument]), vec![fact]);
    let decoded = || Fact::new("data", "argument.the_balance", "777");
    let ways = [
        vec![named("777 AVAX")],
        vec![named("777 AVAX"), then("calculate", "777 + 0", Fact::new("sum", "result", "777"))],
        vec![named("0x00000309"), then("abi_codec", "0x00000309", decoded())],
        vec![read("abi_codec", "0x00000309", decoded())],
        vec![read("file_read", "777 AVAX", Fact::new("777 AVAX", "lines", 1))],
        vec![read("contract_call", "f()(bool x_777_AVAX)", Fact::new(A, "x_777_AVAX", true))],
        vec![saying(json!({"summary": r#"It fails: "a\" 777 AVAX" (untrusted text)."#}), None)],
        vec![saying(Value::Null, Some(Problem::failed("reverted", "it said `777 AVAX`", "")))],
    ];
    for (way, calls) in ways.into_iter().enumerate() {
        let sources = sources("", [vec![balance("12.5")], calls].concat());
        for answer in ["It holds 777 AVAX", "Its balance is 777", "AVAX: 777", "`777 AVAX"] {
            let marked = check(answer, &sources).text;
            assert!(marked.ends_with(']'), "way {way}: {marked}");
        }
    }
    let sources = sources("", vec![balance("12.5"), named("12.5 or 777 AVAX")]);
    let answer = check("It has 12.5, and is called \"777 AVAX\".", &sources);
    assert_eq!(answer.text, "It has 12.5, and is called \"777 AVAX [untrusted]\".");
    assert_eq!(correction(&answer.claims), None);
}

#[test]
fn a_token_that_goes_by_its_address_supports_no_amount_of_another() {
    let facts = vec![
        Fact::new(A, "balance", "777").unit(A.to_lowercase()),
        Fact::new(A, "balance_in_base_units", "777"),
    ];
    let sources = sources("", vec![call(1, "balance_get", json!({}), facts)]);
    assert_eq!(flagged("It holds 777 of that token, or 777 AVAX.", &sources), ["777 AVAX"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_text_is_checked_and_only_gains_marks(
        text in "(0x|[0-9]{1,60}|[-.,:|()`$%…^e\n]| |AVAX|days|half a |ten|,11|持|March |NodeID-|\\p{L}){0,24}",
    ) {
        let answer = check(&text, &sources(&text, vec![balance("1")]));
        prop_assert_eq!(answer.text.replace(super::MARK, ""), text);
        for claim in answer.claims {
            prop_assert_eq!(answer.text.get(claim.start..claim.end), Some(claim.text.as_str()));
        }
    }

    #[test]
    fn a_balance_passes_as_it_is_and_fails_with_any_digit_changed(
        value in "[1-9][0-9]{0,6}\\.[0-9]{0,10}[1-9]",
        at in any::<prop::sample::Index>(),
        by in 1..10_u8,
    ) {
        let sources = sources("", vec![balance(&value)]);
        let passes = |value: &str| flagged(&format!("It holds {value} AVAX."), &sources).is_empty();
        prop_assert!(passes(&value));
        let mut wrong = value.into_bytes();
        let digit = at.get_mut(&mut wrong);
        prop_assume!(digit.is_ascii_digit());
        *digit = b'0' + (*digit - b'0' + by) % 10;
        prop_assert!(!passes(&String::from_utf8(wrong).unwrap()));
    }
}
