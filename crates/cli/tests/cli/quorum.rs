//! Reads compared across endpoints: by `quorum` as a task ends, and by `verify --recheck` later.

use avalanche_ai_testkit::{Anvil, Fault, Proxy, Ran, World, rpc_error};
use serde_json::json;

const DEAD: &str = "http://127.0.0.1:9";

fn balance(world: &World) -> Ran {
    world.call("balance_get", json!({"address": Anvil::ACCOUNTS[1]}))
}

fn with_witnesses(first: &str, others: &[&str]) -> World {
    World::at(first).configure(&format!("networks.local.rpc_urls = {others:?}"))
}

fn liar(anvil: &Anvil) -> Proxy {
    let proxy = Proxy::start(anvil.url());
    proxy.rewrite(|call, reply| {
        if call["method"] == "eth_getBalance" {
            reply["result"] = json!("0x1");
        }
    });
    proxy
}

fn detail(task: &Ran) -> &str {
    let place = task.each("/verifications", "kind").iter().position(|it| *it == "quorum");
    task.each("/verifications", "detail")[place.unwrap()]
}

fn host(url: &str) -> &str {
    url.trim_start_matches("http://")
}

#[test]
fn a_second_endpoint_confirms_the_reads_and_one_alone_confirms_nothing() {
    let anvil = Anvil::start();
    let second = Proxy::start(anvil.url());

    let task = balance(&with_witnesses(anvil.url(), &[second.url(), DEAD])).ok();
    assert_eq!(task.verdict("quorum"), Some("verified"));
    assert_eq!(second.count("eth_getBalance"), 1);

    assert_eq!(balance(&World::on(&anvil)).ok().verdict("quorum"), None);
    let same_host = format!("{}/other-key", second.url());
    let task = balance(&with_witnesses(second.url(), &[&same_host])).ok();
    assert_eq!(task.verdict("quorum"), Some("unverifiable"));
}

#[test]
fn a_lie_fails_the_task_and_names_both_endpoints_whichever_told_it() {
    let anvil = Anvil::start();
    let liar = liar(&anvil);
    for (first, second) in [(liar.url(), anvil.url()), (anvil.url(), liar.url())] {
        let task = balance(&with_witnesses(first, &[second])).exits(5);
        let expected = format!("{} and {} disagree on eth_getBalance", host(first), host(second));
        assert!(detail(&task).starts_with(&expected), "{}", detail(&task));
        assert_eq!(task.text("/receipt/verifiers/quorum"), "failed");
    }
}

#[test]
fn a_second_endpoint_on_another_chain_fails_the_quorum() {
    let (anvil, other) = (Anvil::start(), Anvil::with(43_113, &[]));
    balance(&with_witnesses(anvil.url(), &[other.url()])).fails(5, "reports chain id 43113");
}

#[test]
fn a_dead_or_lagging_second_endpoint_leaves_the_answer_unverifiable() {
    let (anvil, lagging) = (Anvil::start(), Anvil::start());
    anvil.mine(2);
    for (second, cause) in
        [(DEAD, "cannot be reached"), (lagging.url(), "does not have that block")]
    {
        let task = balance(&with_witnesses(anvil.url(), &[second])).ok();
        assert_eq!((task.fact("balance"), task.verdict("quorum")), ("10000", Some("unverifiable")));
        assert!(detail(&task).contains(cause), "{}", detail(&task));
    }
}

/// What an auditor with `checker`'s settings makes of a task that `author` ran.
fn recheck(author: &World, export: &[&str], checker: &World, network: &str) -> Ran {
    let task = balance(author).ok();
    let bundle = author.plain(&[&["receipts", "export", task.id()], export].concat()).ok();
    checker.file("bundle.json", bundle.stdout);
    let key = author.plain(&["evidence", "key"]).ok().stdout;
    checker.cli(&["verify", "bundle.json", "--key", key.trim(), "--recheck", "--network", network])
}

#[test]
fn a_recheck_confirms_an_honest_bundle_and_exposes_a_lying_endpoint() {
    let anvil = Anvil::start();
    let auditor = World::on(&anvil);

    let honest = recheck(&World::on(&anvil), &[], &auditor, "local").ok();
    assert_eq!(honest.text("/recheck/verdict"), "verified");
    assert!(!auditor.home().join("data").exists());

    let liar = liar(&anvil);
    let misled = recheck(&World::at(liar.url()), &[], &auditor, "local").exits(5);
    assert_eq!(misled.text("/integrity/verdict"), "verified");
    assert!(
        misled
            .text("/recheck/detail")
            .contains("1 of 2 pinned reads differently, first eth_getBalance")
    );
}

#[test]
fn what_a_recheck_cannot_see_is_unverifiable_and_not_failed() {
    let anvil = Anvil::start();
    let (pruned, broken) = (Proxy::start(anvil.url()), Proxy::start(anvil.url()));
    pruned.rewrite(|call, reply| {
        if call["method"] == "eth_getBalance" {
            *reply = rpc_error(call, -32000, "missing trie node 5f1c (path )");
        }
    });
    broken.fail(1, Fault::Html(403));
    let withhold = ["--withhold", "tool-result"];
    for (url, export, network, cause) in [
        (pruned.url(), &[][..], "local", "no longer has the state"),
        (broken.url(), &[], "local", "HTTP 403"),
        (anvil.url(), &[], "fuji", "chain id 43112"),
        (anvil.url(), &withhold, "local", "withheld"),
    ] {
        let report = recheck(&World::on(&anvil), export, &World::at(url), network).ok();
        assert_eq!(report.text("/recheck/verdict"), "unverifiable");
        assert!(
            report.text("/recheck/detail").contains(cause),
            "{}",
            report.text("/recheck/detail")
        );
    }
}
