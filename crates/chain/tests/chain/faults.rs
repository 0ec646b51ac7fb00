use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

use avalanche_ai_chain::{ChainError, Evm, LogFilter, Method, Node, NodeMethod, Trace};
use avalanche_ai_testkit::{Anvil, Fault, Proxy, rpc_error};
use avalanche_ai_types::IdentityKind;
use serde_json::{Value, json};

use crate::{ALICE, local, problem, view};

#[tokio::test]
async fn passing_faults_are_retried() {
    let anvil = Anvil::start();
    let bootstrapping = Fault::Text(503, "API call rejected because chain is not done".into());
    let faults = [
        Fault::RateLimited(None),
        Fault::Html(502),
        bootstrapping,
        Fault::DropBefore,
        Fault::DropAfter,
    ];
    for fault in faults {
        let proxy = Proxy::start(anvil.url());
        proxy.fail_on("eth_getBalance", fault);
        assert_eq!(view(proxy.url()).balance(ALICE).await.unwrap(), anvil.balance(ALICE));
        assert_eq!(proxy.count("eth_getBalance"), 2);
    }
}

#[tokio::test]
async fn a_retry_never_comes_before_retry_after() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    proxy.fail(1, Fault::RateLimited(Some(1)));
    let start = Instant::now();
    view(proxy.url()).head().await.unwrap();
    assert!(start.elapsed() >= Duration::from_secs(1));

    proxy.fail(1, Fault::RateLimited(Some(600))).reset_counts();
    let evm = view(proxy.url());
    assert!(problem(evm.head().await).message.contains("600 s"));
    assert_eq!(problem(evm.fresh().head().await).code, "rate-limited");
    assert_eq!(proxy.requests().len(), 1, "a later call respects the pause too");
}

#[tokio::test]
async fn an_error_that_echoes_the_url_does_not_show_its_key() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let url = format!("{}/v3/pathsecret123?token=querysecret456", proxy.url());
    proxy.fail(1, Fault::Text(404, format!("Cannot POST {url}")));
    proxy.rewrite(|call, reply| *reply = rpc_error(call, -32000, "bad key pathsecret123"));
    for said in ["Cannot POST", "bad key"] {
        let message = problem(view(&url).head().await).message;
        assert!(message.contains(said) && !message.contains("secret"), "{message}");
    }
}

#[tokio::test]
async fn a_reply_past_the_size_limit_is_refused() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    proxy.fail_on("eth_getCode", Fault::Text(200, " ".repeat(33 << 20)));
    assert_eq!(problem(view(proxy.url()).code(ALICE).await).code, "reply-too-large");
}

#[tokio::test]
async fn a_lagging_node_is_asked_again_for_the_pinned_block() {
    let anvil = Anvil::start();
    anvil.mine(3);
    let proxy = Proxy::start(anvil.url());
    let seen = [const { AtomicUsize::new(0) }; 3];
    proxy.rewrite(move |call, reply| {
        let first = |index: usize| seen[index].fetch_add(1, Relaxed) == 0;
        match call["method"].as_str().unwrap() {
            "eth_getBalance" if first(0) => {
                *reply = rpc_error(call, -32000, "cannot query unfinalized data")
            }
            "eth_getBlockByNumber" if call["params"][0] == "0x2" && first(1) => {
                reply["result"] = Value::Null
            }
            "eth_blockNumber" if first(2) => reply["result"] = json!("0x2"),
            _ => {}
        }
    });
    let evm = view(proxy.url());

    assert_eq!(evm.balance(ALICE).await.unwrap(), anvil.balance(ALICE));
    assert_eq!(evm.block(2).await.unwrap().unwrap().number, 2);
    evm.logs(&LogFilter::default(), 0..=3).await.unwrap();

    let balances =
        proxy.requests().concat().into_iter().filter(|it| it["method"] == "eth_getBalance");
    assert_eq!(balances.map(|it| it["params"][1].clone()).collect::<Vec<_>>(), ["0x3", "0x3"]);
    assert_eq!(proxy.count("eth_getLogs"), 2, "logs from a node short of the range are not whole");
}

#[tokio::test]
async fn limits_and_missing_things_have_their_own_errors_also_beside_a_dead_spare() {
    let anvil = Anvil::with(43_112, &["--prune-history", "2"]);
    anvil.mine(8);
    let proxy = Proxy::start(anvil.url());
    proxy.log_range(5).hide("eth_feeHistory");
    let evm = Evm::new(local(&[proxy.url(), "http://127.0.0.1:9"], ""), Trace::default());

    assert!(matches!(evm.at(1).balance(ALICE).await, Err(ChainError::Pruned { .. })));
    let logs = evm.logs(&LogFilter::default(), 0..=5).await;
    assert!(matches!(logs, Err(ChainError::LogLimit { max_blocks: Some(5), .. })));
    let history = evm.request::<Value>(Method::FeeHistory, json!([])).await;
    assert!(matches!(history, Err(ChainError::MissingMethod { method: "eth_feeHistory", .. })));
}

#[tokio::test]
async fn the_next_endpoint_takes_over_and_is_checked_first() {
    let (anvil, other_chain) = (Anvil::start(), Anvil::with(43_114, &[]));
    let flaky = Proxy::start(anvil.url());

    flaky.fail_on("eth_getBalance", Fault::Html(502));
    let evm = Evm::new(local(&[flaky.url(), anvil.url()], ""), Trace::default());
    assert_eq!(evm.balance(ALICE).await.unwrap(), anvil.balance(ALICE));
    evm.nonce(ALICE).await.unwrap();
    assert_eq!(flaky.requests().len(), 2, "the endpoint that worked is asked first from then on");

    flaky.fail_on("eth_getBalance", Fault::Html(502));
    let trace = Trace::default();
    let evm = Evm::new(local(&[flaky.url(), other_chain.url()], ""), trace.clone());
    let refused = problem(evm.balance(ALICE).await);
    assert_eq!(refused.code, "wrong-chain");
    assert!(refused.message.contains("43114") && refused.message.contains("43112"));
    let reported: Vec<u64> = trace.observed().identities.iter().map(|it| it.reported).collect();
    assert_eq!(reported, [43_112, 43_114]);
}

#[tokio::test]
async fn a_node_is_asked_by_name_without_batches_and_its_network_id_is_checked() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let answer = |network_id: &'static str| {
        proxy.hide("").batch_limit(0).rewrite(move |call, reply| {
            let result = json!({"networkID": network_id, "asked": call["params"]});
            *reply = json!({"jsonrpc": "2.0", "id": call["id"], "result": result});
        });
    };
    let network = local(&[&format!("{}/ext/bc/C/rpc", proxy.url())], "");
    let ask = async |trace: &Trace| {
        let node = Node::new(network.clone(), trace.clone());
        node.call::<Value>(NodeMethod::PlatformGetTx, json!({"txID": "x"})).await
    };

    answer("12345");
    let trace = Trace::default();
    assert_eq!(ask(&trace).await.unwrap()["asked"], json!({"txID": "x"}));
    let identity = &trace.observed().identities[0];
    assert_eq!((identity.kind, identity.reported), (IdentityKind::NetworkId, 12_345));

    answer("1");
    assert_eq!(problem(ask(&trace).await).code, "wrong-chain");
}
