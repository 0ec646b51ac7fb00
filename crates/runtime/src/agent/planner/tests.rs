use std::{collections::BTreeSet, path::Path};

use avalanche_ai_words::{Lexicon, Words};
use serde_json::Value;

use super::{Planned, Planner};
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
    cases.map(|(objective, calls)| (objective, calls.split("; ").filter(|it| *it != "-").collect()))
}

fn filled(text: &str) -> String {
    VALUES.iter().fold(text.to_owned(), |text, (name, value)| text.replace(name, value))
}

fn fits(planned: &Planned<'_>, expected: &str) -> bool {
    let (tool, shown) = expected.split_once(' ').unwrap_or((expected, ""));
    let Ok(arguments) = &planned.arguments else {
        return tool.strip_prefix('!') == Some(&planned.tool.name);
    };
    let is_given = |(name, value): (&str, &str)| match &arguments[name] {
        Value::String(text) => *text == filled(value),
        other => serde_json::from_str::<Value>(value).is_ok_and(|value| value == *other),
    };
    tool == planned.tool.name && shown.split(' ').filter_map(|it| it.split_once('=')).all(is_given)
}

#[test]
fn each_objective_gives_exactly_its_calls() {
    let domains = Domains::load(Path::new("no-such-folder")).unwrap();
    let catalog = avalanche_ai_tools::catalog();
    let list = |names: &str| names.split(' ').map(str::to_owned).collect();
    let lexicon = Lexicon {
        names: list("alice bob"),
        symbols: list("USDC USDT WAVAX"),
        networks: list("fuji mainnet local sandbox"),
    };
    let mut wrong = Vec::new();
    for (objective, expected) in cases() {
        let steps = domains.route(&Words::parse(&filled(objective), &lexicon), 3);
        let (tools, lexicon) = (catalog.tools().collect(), lexicon.clone());
        let planner = Planner { domains: &domains, tools, lexicon, steps: &steps };
        let plan = if steps.is_empty() { Vec::new() } else { planner.plan(&filled(objective)) };
        if plan.len() != expected.len() || !plan.iter().zip(expected).all(|(a, b)| fits(a, b)) {
            let steps: Vec<_> = planner.step_ids().collect();
            let plan: Vec<_> = plan.iter().map(|it| (&it.tool.name, &it.arguments)).collect();
            wrong.push(format!("{objective}\n    {steps:?} {plan:?}"));
        }
    }
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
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
