use std::{fs, path::Path};

use avalanche_ai_runtime::domains::Domains;
use avalanche_ai_testkit::shared;
use avalanche_ai_words::{Lexicon, Words};
use serde::Deserialize;

fn built_in() -> Domains {
    Domains::load(Path::new("no-such-folder")).unwrap()
}

pub(crate) fn route(domains: &Domains, objective: &str, max_steps: usize) -> Vec<String> {
    let list = |names: &str| names.split(' ').map(str::to_owned).collect();
    let lexicon = Lexicon {
        names: list("alice bob"),
        symbols: list("USDC USDT WAVAX"),
        networks: list("fuji mainnet local sandbox"),
    };
    let steps = domains.route(&Words::parse(objective, &lexicon), max_steps);
    steps.into_iter().map(|step| step.domain).collect()
}

#[derive(Deserialize)]
struct Labelled {
    objective: String,
    domains: Vec<String>,
    #[serde(default)]
    kind: String,
}

fn labelled(lines: &str) -> Vec<Labelled> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_labelled_objective_gets_exactly_its_domains_in_order() {
    let domains = built_in();
    let wrong: Vec<String> = labelled(include_str!("fixtures/objectives.jsonl"))
        .into_iter()
        .map(|it| (route(&domains, &it.objective, 3), it))
        .filter(|(routed, it)| *routed != it.domains)
        .map(|(routed, it)| format!("{routed:?}, not {:?}: {}", it.domains, it.objective))
        .collect();
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
#[ignore = "reads ../shared"]
fn nine_in_ten_of_the_shared_objectives_get_a_right_first_domain() {
    let file = shared("objectives.jsonl");
    let (domains, all) = (built_in(), labelled(&fs::read_to_string(file).unwrap()));
    let (mut first, mut whole) = (0, 0);
    for it in &all {
        let routed = route(&domains, &it.objective, 3);
        let starts_right =
            routed.first().map_or(it.domains.is_empty(), |first| it.domains.contains(first));
        let is_whole = match it.kind.as_str() {
            "multi" => it.domains.iter().all(|domain| routed.contains(domain)),
            _ => routed.iter().all(|domain| it.domains.contains(domain)),
        };
        first += usize::from(starts_right);
        whole += usize::from(starts_right && is_whole);
        if !(starts_right && is_whole) {
            println!("{routed:?}, not {} {:?}: {}", it.kind, it.domains, it.objective);
        }
    }
    println!("of {}: {first} with a right first domain, {whole} with a right plan", all.len());
    assert!(first * 10 >= all.len() * 9);
}

#[test]
fn each_example_leads_to_its_own_domain() {
    let domains = built_in();
    for domain in domains.iter() {
        for example in &domain.examples {
            let objective = example
                .replace("did 0x…", &format!("did 0x{}", "ab".repeat(32)))
                .replace("0x…", "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266");
            assert_eq!(route(&domains, &objective, 3), [domain.id.as_str()], "{example}");
        }
    }
}

#[test]
fn a_short_plan_keeps_the_strongest_job() {
    let objective = "Show my balance, then swap 10 AVAX for USDC with 1% slippage";
    assert_eq!(route(&built_in(), objective, 2), ["treasury", "defi"]);
    assert_eq!(route(&built_in(), objective, 1), ["defi"]);
}

#[test]
fn the_same_objective_always_gives_the_same_plan() {
    let plans = || {
        let domains = built_in();
        let all = labelled(include_str!("fixtures/objectives.jsonl"));
        let words =
            all.iter().step_by(4).map(|it| Words::parse(&it.objective, &Lexicon::default()));
        words.map(|words| domains.route(&words, 3)).collect::<Vec<_>>()
    };
    assert_eq!(plans(), plans());
}
