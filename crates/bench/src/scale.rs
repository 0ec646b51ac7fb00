//! Each job at its usual size and at ten times that, from process start to exit.

use avalanche_ai_runtime::{Runtime, Setup, memory::Tier};
use avalanche_ai_testkit::{
    Anvil, Proxy, Token, World,
    model::says,
    node::{AVAX, ScriptedNode, Utxo, Validator},
};
use serde_json::{Value, json};

use crate::{
    jobs::{self, COMPLETED, PROPOSED, QUESTION, address, addresses, lines, sandbox},
    log_scan::one_log_at,
    measure::{Figure, Scale, median},
    trial::{Outcome, Trial},
};

/// Ten times, and a fifth more for sorting and for noise.
const MOST_GROWTH: f64 = 12.0;

type Job = fn(usize) -> Trial;

/// What is counted, and how many there usually are.
const JOBS: &[(&str, usize, Job)] = &[
    ("rows of a payment file", 100, |rows| jobs::pay(sandbox(), jobs::payments(rows))),
    ("rows that name contacts, of ten times as many", 100, payments_by_name),
    ("accounts of a genesis", 500, |accounts| jobs::check_genesis(jobs::genesis(accounts))),
    ("functions of an ABI", 200, |count| jobs::with_abi("read0", abi(0, count).to_string())),
    ("artifacts of a project", 200, artifacts),
    ("calls of a simulation", 5, jobs::simulation),
    ("policy rules, on a transfer", 100, |rules| policy(rules, 100)),
    ("addresses of a list that 100 rules use", 1000, |listed| policy(100, listed)),
    ("networks in the settings", 20, networks),
    ("words of an objective", 1000, objective),
    ("values of a model's answer", 200, answer),
    ("calls of a task", 20, |count| jobs::answered_by(jobs::sums(count, 25))),
    ("calls of a bundle to verify", 20, |count| jobs::verify_bundle(count, |it| it)),
    ("memories, on a task", 1000, memories),
    ("contacts, on a task", 1000, contacts),
    ("earlier turns of a conversation", 20, conversation),
    ("events of a log scan", 1000, log_scan),
    ("validators to search", 600, validators),
    ("validators of an L1", 100, l1_validators),
    ("tokens of a portfolio", 20, tokens),
    ("unspent outputs of a portfolio", 1000, outputs),
];

pub(crate) fn run(scale: Scale) -> Vec<Figure> {
    let measure = |&(what, usual, job): &(&str, usize, Job)| {
        let trials = [job(usual), job(usual * 10)];
        // The sizes take turns, so that drift in the machine hits both alike.
        let runs: Vec<_> =
            (0..scale.pick(7, 1)).map(|_| trials.each_ref().map(Trial::run)).collect();
        let what = format!("{usual} and {} {what}", usual * 10);
        let goal = format!("each {MOST_GROWTH} × or less");
        if let Some(failed) = runs.iter().flatten().find(|it| !it.worked) {
            return Figure::new(what, format!("failed: {}", failed.last_words()), goal, false);
        }
        let [small, large] = [0, 1].map(|size| typical(runs.iter().map(|it| &it[size])));
        let (time, memory) = (large.took.div_duration_f64(small.took), large.memory / small.memory);
        let measured = format!("time {time:.1} ×, memory {memory:.1} × ({small}; {large})");
        Figure::new(what, measured, goal, time.max(memory) <= MOST_GROWTH)
    };
    JOBS.iter().map(measure).collect()
}

/// The run of median time.
fn typical<'a>(mut runs: impl Iterator<Item = &'a Outcome> + Clone) -> &'a Outcome {
    let took = median(runs.clone().map(|it| it.took).collect());
    runs.find(|it| it.took == took).unwrap()
}

fn payments_by_name(rows: usize) -> Trial {
    let file = format!("to,amount\n{}", lines(rows, |row| format!("payee-{},0.01", row * 10)));
    jobs::pay(jobs::with_contacts(rows * 10), file)
}

fn abi(first: usize, count: usize) -> Value {
    let function = |number| {
        let name = format!("read{number}");
        json!({"type": "function", "name": name, "inputs": [], "outputs": [], "stateMutability": "view"})
    };
    (first..first + count).map(function).collect()
}

fn artifacts(count: usize) -> Trial {
    let trial = jobs::call("simulate", json!({"to": address(0), "function": "read0"}));
    (0..count).fold(trial.file("foundry.toml", ""), |trial, number| {
        let artifact = json!({"abi": abi(number * 20, 20), "bytecode": {"object": "0x00"}});
        trial.file(&format!("out/C{number}.sol/C{number}.json"), artifact.to_string())
    })
}

fn policy(rules: usize, listed: usize) -> Trial {
    let rule = |number| {
        let when = format!("when = {{ to = 'staff', above = '{} AVAX' }}", number + 2);
        format!("[[rule]]\nid = 'cap-{number}'\nwhy = 'A cap.'\nverdict = 'deny'\n{when}")
    };
    let file = format!("[addresses]\nstaff = {}\n{}", json!(addresses(listed)), lines(rules, rule));
    let payment = json!({"to": address(0), "amount": "1"});
    Trial::call(sandbox().policy(&file), "transfer", payment, PROPOSED)
}

fn networks(count: usize) -> Trial {
    let network = |it| {
        format!(
            "networks.l1-{it} = {{ chain_id = {}, rpc_url = 'http://127.0.0.1:9' }}",
            900_000 + it
        )
    };
    Trial::new(sandbox().configure(&lines(count, network)), &["run", QUESTION], COMPLETED)
}

fn objective(words: usize) -> Trial {
    let (world, model) = jobs::with_model(says("Done."));
    let clauses = lines(words / 5, |number| format!("note {number} AVAX on Monday,"));
    Trial::new(world, &["run", &format!("{QUESTION} {clauses}")], COMPLETED).beside(model)
}

/// No value has a source, so each is searched for in full, and the task fails.
fn answer(values: usize) -> Trial {
    let text = lines(values / 2, |it| format!("{} holds {it}.25 AVAX.", address(it)));
    let (world, model) = jobs::with_model(says(text));
    Trial::new(world, &["run", QUESTION], "claims: failed").beside(model)
}

fn memories(count: usize) -> Trial {
    let (world, model) = jobs::with_model(says("Done."));
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let setup = Setup::default().home(world.home()).project(world.project());
        let runtime = Runtime::open(setup).await.unwrap();
        for number in 0..count {
            let text = format!("Keep the balance of wallet {number} above the invoices due.");
            runtime.remember(Tier::LongTerm, &text).await.unwrap();
        }
    });
    Trial::new(world, &["run", QUESTION], COMPLETED).beside(model)
}

fn contacts(count: usize) -> Trial {
    Trial::new(jobs::with_contacts(count), &["run", "What is the balance of payee-7?"], COMPLETED)
}

fn conversation(turns: usize) -> Trial {
    let (world, model) = jobs::with_model(says("Ask me later. ".repeat(20)));
    let chat = world.feed(&["chat", "--json"], &lines(turns, |_| QUESTION.into())).ok();
    let trial = Trial::new(world, &["chat", "--resume", chat.id()], COMPLETED);
    trial.file("input", QUESTION).beside(model)
}

fn log_scan(events: usize) -> Trial {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    proxy.rewrite(move |call, reply| {
        if call["method"] == "eth_getLogs" {
            let mut logs = vec![one_log_at(&json!("0x0"))[0].take(); events];
            for (index, log) in logs.iter_mut().enumerate() {
                log["logIndex"] = json!(format!("{index:#x}"));
            }
            reply["result"] = logs.into();
        }
    });
    let arguments = json!({"from_block": 0, "to_block": 0, "limit": 10_000});
    Trial::call(World::at(proxy.url()), "logs_scan", arguments, format!("{events} matching events"))
        .beside((proxy, anvil))
}

fn validators(count: usize) -> Trial {
    let node = ScriptedNode::start("mainnet");
    node.state().validators = (1..).take(count).map(Validator::new).collect();
    let arguments = json!({"amount": "500", "days": "30"});
    Trial::call(node.world(), "validator_search", arguments, COMPLETED).beside(node)
}

fn l1_validators(count: usize) -> Trial {
    let node = ScriptedNode::start("mainnet");
    let validators: Vec<_> = (1..).take(count).map(|number| (100, number * AVAX / 10)).collect();
    let (subnet, _) = node.state().add_l1(&validators);
    Trial::call(node.world(), "l1_validators", json!({"subnet_id": subnet}), COMPLETED).beside(node)
}

fn tokens(count: usize) -> Trial {
    let (anvil, holder) = (Anvil::start(), Anvil::ACCOUNTS[1]);
    let tokens: Vec<_> = (0..count).map(|_| Token::new("T", 6).deploy(&anvil)).collect();
    for token in &tokens {
        anvil.mint(*token, holder, 5);
    }
    let arguments = json!({"address": [holder], "tokens": tokens});
    Trial::call(World::on(&anvil), "portfolio", arguments, COMPLETED).beside(anvil)
}

fn outputs(count: usize) -> Trial {
    let node = ScriptedNode::start("mainnet");
    node.state().utxos = (0..count).map(|_| Utxo::new('P', 1, AVAX)).collect();
    let arguments = json!({"address": [node.address('P', 1)]});
    Trial::call(node.world(), "portfolio", arguments, format!("{count} AVAX")).beside(node)
}
