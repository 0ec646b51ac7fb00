use std::{collections::BTreeSet, path::Path, sync::Arc};

use avalanche_ai_chain::{Network, Networks};
use avalanche_ai_gate::{Catalog, Directory, Location, Name, NameSource};
use avalanche_ai_types::{Address, Result};
use avalanche_ai_words::{Lexicon, Words, grammar::Grammar};
use serde_json::Value;

use super::{Errand, Plan, Planner};
use crate::domains::Domains;

const VALUES: [(&str, &str); 7] = [
    ("$A", "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266"),
    ("$B", "0x70997970C51812dc3A010C7d01b50e0d17dc79C8"),
    ("$H", "0x4adff12b4b9270aca3e87a6bca78af02ec5f21e95cc7af4ae1dc365915b5d54c"),
    ("$N", "NodeID-7Xhw2mDxuDS44j42TCB6U5579esbSt3Lg"),
    ("$I", "2D8RG4UpSXbPbvPCAWppNJyqTG2i2CAXSkTgmTBBvs7GKNZjsY"),
    ("$P", "P-fuji1x5f9rxewmzyt6ak6m3t9uzvs2xhrlqgn3lvy89"),
    ("\\n", "\n"),
];

/// Each objective of `plans.txt`, with the calls that it should give.
fn cases() -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    let lines = include_str!("plans.txt").lines().filter(|line| !line.starts_with('#'));
    let cases = lines.filter_map(|line| line.split_once(" => "));
    cases.map(|(objective, calls)| (objective, calls.split("; ").collect()))
}

fn filled(text: &str) -> String {
    VALUES.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value))
}

struct Desk {
    catalog: Catalog,
    grammar: Grammar,
    domains: Domains,
    directory: Directory,
    network: Arc<Network>,
}

/// A tool's name and arguments.
type Call = (String, Value);

impl Desk {
    const NAMES: [&str; 7] =
        ["my wallet", "alice", "bob", "carol", "acme", "treasury", "cold wallet"];

    fn new() -> Self {
        let catalog = avalanche_ai_tools::catalog();
        let name = |(name, byte): (&str, u8)| Name {
            name: name.into(),
            location: Location::Evm(Address::repeat_byte(byte)),
            chain_id: None,
            source: NameSource::AddressBook,
        };
        Self {
            grammar: super::grammar(&catalog).unwrap(),
            catalog,
            domains: Domains::load(Path::new("no-such-folder")).unwrap(),
            directory: Directory::new(Self::NAMES.into_iter().zip(1..).map(name).collect()),
            network: Networks::new([].into()).unwrap().resolve("fuji").unwrap(),
        }
    }

    fn with_planner<T>(&self, objective: &str, work: impl FnOnce(&Planner<'_>) -> T) -> T {
        let list = |names: &str| names.split(' ').map(str::to_owned).collect();
        let lexicon = Lexicon {
            names: Self::NAMES.map(str::to_owned).into(),
            symbols: list("USDC USDT WAVAX USDC.e sAVAX"),
            networks: list("fuji mainnet local sandbox"),
        };
        let Self { catalog, grammar, domains, directory, network } = self;
        let routed = &domains.route(&Words::parse(objective, &lexicon), 3);
        let (is_domain_chosen, max_steps, last_turn) = (false, 4, None);
        work(&Planner {
            grammar,
            catalog,
            domains,
            lexicon,
            directory,
            network,
            routed,
            is_domain_chosen,
            max_steps,
            last_turn,
        })
    }

    /// The calls, and how the objective was understood.
    fn plan(&self, objective: &str) -> Result<(Vec<Call>, String)> {
        Ok(match self.with_planner(objective, |planner| planner.plan(objective))? {
            Plan::Script(script) => {
                let calls = script.steps.into_iter().flat_map(|(_, calls)| calls);
                let lack = script.lack.map(|it| (format!("!{}", it.code), Value::Null));
                (
                    calls.map(|it| (it.name, it.arguments.unwrap())).chain(lack).collect(),
                    script.opening,
                )
            }
            Plan::Errand(Errand::Replace { tool, arguments }, said) => {
                (vec![(tool.into(), arguments.into())], said)
            }
            Plan::Errand(errand, said) => {
                (vec![(format!("{errand:?}").replace([' ', '"'], ""), Value::Null)], said)
            }
        })
    }
}

/// An order's arguments must be just those expected. A question may have more.
fn fits(desk: &Desk, (tool, arguments): &Call, expected: &str) -> bool {
    let (wanted, shown) = expected.split_once(' ').unwrap_or((expected, ""));
    let pairs: Vec<_> = shown.split(' ').filter_map(|it| it.split_once('=')).collect();
    let is_given = |&(name, value): &(&str, &str)| {
        let value = filled(value).replace('~', " ");
        match &arguments[name] {
            Value::String(text) => *text == value,
            other => serde_json::from_str::<Value>(&value).is_ok_and(|value| value == *other),
        }
    };
    let is_order = desk.catalog.tool(tool).is_ok_and(|it| !it.is_read_only());
    *tool == filled(wanted)
        && pairs.iter().all(is_given)
        && (!is_order || arguments.as_object().unwrap().len() == pairs.len())
}

#[test]
fn each_objective_gives_exactly_its_calls() {
    let (desk, mut wrong) = (Desk::new(), Vec::new());
    for (objective, expected) in cases() {
        let plan = desk.plan(&filled(objective));
        let is_right = match (&plan, &expected[..]) {
            (Ok((calls, _)), _) => {
                calls.len() == expected.len()
                    && calls.iter().zip(&expected).all(|(a, b)| fits(&desk, a, b))
            }
            (Err(problem), [expected]) => {
                let (code, text) = expected.split_once(' ').unwrap_or((expected, ""));
                code.strip_prefix('!') == Some(&problem.code)
                    && format!("{problem:#}").contains(text)
            }
            (Err(_), _) => false,
        };
        if !is_right {
            let got = plan.map(|(calls, said)| format!("{} {said}", serde_json::json!(calls)));
            wrong.push(format!(
                "{objective} => {expected:?}\n    {}",
                got.unwrap_or_else(|it| format!("{}: {it}", it.code))
            ));
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
}

/// The objectives that give one order, with its call.
fn orders(desk: &Desk) -> Vec<(String, Call)> {
    let is_order = |call: &Call| desk.catalog.tool(&call.0).is_ok_and(|it| it.is_chain_write());
    let planned = cases().filter_map(|(objective, _)| {
        Some((filled(objective), desk.plan(&filled(objective)).ok()?.0))
    });
    planned
        .filter_map(|(objective, mut calls)| {
            Some((objective, calls.pop().filter(|it| calls.is_empty() && is_order(it))?))
        })
        .collect()
}

#[test]
fn how_an_order_was_understood_reads_back_as_the_same_call() {
    let desk = Desk::new();
    for (objective, call) in orders(&desk) {
        let said =
            desk.catalog.tool(&call.0).unwrap().forms.unwrap().say(call.1.as_object().unwrap());
        assert_eq!(
            desk.plan(&said).map(|mut it| it.0.pop()),
            Ok(Some(call)),
            "{objective} / {said}"
        );
    }
}

#[test]
fn words_put_into_an_order_give_the_same_call_or_a_refusal() {
    const HARMLESS: [&str; 5] = ["please", "now", "the", "kindly", "thanks"];
    let meaningful: Vec<&str> = "not|never|don't|no|unless|if|when|tomorrow|later|twice|again|weekly|every month|maybe|\
        except|only if|instead|or|but not|before|after|without|minus|double|about|roughly|at least|more than|under|per|\
        pounds|euros|€|>|~|7|20%|zebra|Jones|on Friday|for 7 days|, not carol,|or dave|if you can|\
        on the P-Chain|and stake it|in 2 hours|cancel that|never mind|via carol|quietly|was|did|has|who|why|balance"
        .split('|')
        .collect();
    let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(14));
    let (mut kept, mut wrong) = (0, Vec::new());
    for (objective, call) in orders(&desk) {
        // Text between quotes or parentheses is a value, and is whatever is typed there.
        let words: Vec<_> = objective.split(' ').collect();
        for _ in (0..8).filter(|_| !objective.contains(['"', '('])) {
            let is_harmless = random.usize(..4) == 0;
            let word = if is_harmless {
                random.choice(HARMLESS)
            } else {
                random.choice(&meaningful).copied()
            };
            let mut longer = words.clone();
            longer.insert(random.usize(..=words.len()), word.unwrap());
            let longer = longer.join(" ");
            let Ok((calls, _)) = desk.plan(&longer) else { continue };
            // Two numbers side by side go to the tool as they were typed, and it refuses them.
            let is_write = |(tool, arguments): &Call| {
                desk.catalog.tool(tool).is_ok_and(|it| !it.is_read_only())
                    && !arguments["amount"].as_str().is_some_and(|it| it.contains(' '))
            };
            kept += usize::from(is_harmless && calls == [call.clone()]);
            if calls.iter().any(is_write) && !(is_harmless && calls == [call.clone()]) {
                wrong.push(format!("{longer}\n    {}", serde_json::json!(calls)));
            }
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
    assert!(kept > 50, "{kept}");
}

/// Whether `changed` is answered just as `question` is, with no word of it named as ignored.
fn passes_for(desk: &Desk, changed: &str, question: &str) -> bool {
    // Dates are worked out from the present, so only the other arguments can be compared.
    let read = |objective| {
        let (mut calls, said) = desk.plan(objective).ok()?;
        let arguments = calls.iter_mut().filter_map(|call| call.1.as_object_mut());
        arguments
            .for_each(|it| it.retain(|name, _| !["since", "until", "time"].contains(&&**name)));
        Some((calls, said.split_once("Ignored").map(|it| it.1.to_owned())))
    };
    read(changed).is_some_and(|it| Some(it) == read(question))
}

fn questions(desk: &Desk) -> impl Iterator<Item = String> {
    let is_read = |call: &Call| desk.catalog.tool(&call.0).is_ok_and(|it| it.is_read_only());
    let objectives = cases().map(|(objective, _)| filled(objective));
    objectives.filter(move |it| desk.plan(it).is_ok_and(|(calls, _)| calls.iter().all(is_read)))
}

#[test]
fn a_question_with_to_for_from_is_another_question() {
    let (desk, mut wrong) = (Desk::new(), Vec::new());
    for question in questions(&desk) {
        for party in Desk::NAMES.iter().chain(&["me", "us", "0x"]) {
            let [to, from] = ["to", "from"].map(|it| format!(" {it} {party}"));
            let turned = [question.replacen(&to, &from, 1), question.replacen(&from, &to, 1)];
            wrong.extend(
                turned.into_iter().filter(|it| *it != question && passes_for(&desk, it, &question)),
            );
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn a_word_put_into_a_question_is_named_or_changes_the_answer() {
    let (desk, mut random, mut wrong) = (Desk::new(), fastrand::Rng::with_seed(14), Vec::new());
    for question in questions(&desk).filter(|it| !it.contains(['"', '('])) {
        for word in ["zebra", "except", "oldest", "instead"] {
            let mut words: Vec<_> = question.split(' ').collect();
            words.insert(random.usize(..=words.len()), word);
            wrong.extend(Some(words.join(" ")).filter(|it| passes_for(&desk, it, &question)));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn a_reply_fills_what_was_left_open_and_anything_else_is_a_new_request() {
    let desk = Desk::new();
    let complete =
        |objective: &str, reply| desk.with_planner(objective, |it| it.complete(objective, reply));
    for (objective, reply, whole) in [
        ("Send 5 AVAX", "to bob", Some("Send 5 AVAX to bob")),
        (
            "Pay bob from treasury, as a dry run",
            "2 USDC",
            Some("Send 2 USDC to bob from treasury, as a dry run"),
        ),
        ("On the sandbox, send 5 AVAX", "bob", Some("Send 5 AVAX to bob on sandbox")),
        ("Pay bob", "2", Some("Send 2 to bob")),
        ("Send 2 to bob", "USDC", Some("Send 2 USDC to bob")),
        ("Send 4 AVAX to alice and bob", "split", Some("Send 4 AVAX split to alice and bob")),
        ("Pay payroll.csv in dollars", "usdc", Some("Pay payroll.csv in usdc")),
        (
            "Who can upgrade it?",
            "0x70997970C51812dc3A010C7d01b50e0d17dc79C8",
            Some("Who can upgrade it 0x70997970C51812dc3A010C7d01b50e0d17dc79C8"),
        ),
        ("Send 5 AVAX", "What is bob's balance?", None),
        ("Send 5 AVAX", "not bob", None),
        ("Send 5 AVAX tomorrow", "bob", None),
        ("Send 5 AVAX to alice", "bob", None),
    ] {
        assert_eq!(complete(objective, reply).as_deref(), whole, "{objective} / {reply}");
    }
}

#[test]
fn the_objectives_reach_every_tool_that_needs_no_model() {
    let calls = cases().flat_map(|(_, calls)| calls);
    let reached: BTreeSet<_> = calls.filter_map(|call| call.split(' ').next()).collect();
    let catalog = avalanche_ai_tools::catalog();
    let names = catalog.tools().map(|tool| tool.name.as_str());
    let unreached: Vec<_> = names.filter(|name| !reached.contains(name)).collect();
    assert_eq!(unreached, ["file_write", "result_page"]);
}

#[test]
fn each_example_is_a_request_for_its_own_tool() {
    let desk = Desk::new();
    for tool in desk.catalog.tools() {
        let Some(forms) = tool.forms.map(|it| it.forms).filter(|it| !it.asks.is_empty()) else {
            continue;
        };
        let blanks =
            [("0x…", "$A"), ("NodeID-…", "$N"), (" ID", " $I"), ("HASH", "$H"), ("KEY", "a+b+c")];
        let example = blanks
            .iter()
            .fold(forms.example.to_owned(), |text, (blank, value)| text.replace(blank, value));
        let (calls, said) =
            desk.plan(&filled(&example)).unwrap_or_else(|it| panic!("{example}: {it}"));
        assert!(
            calls.iter().any(|call| call.0 == tool.name) && !said.contains("Ignored"),
            "{example}: {said}"
        );
    }
}
