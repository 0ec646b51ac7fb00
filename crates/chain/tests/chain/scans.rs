//! Log scans against endpoints that refuse wide queries, each in a way of its own.

use avalanche_ai_chain::{ChainError, Evm, LogFilter, Order, Trace};
use avalanche_ai_testkit::{Anvil, Fault, Proxy, Token, rpc_error};
use futures::StreamExt;
use serde_json::json;

use crate::{BOB, local};

const EVENTS: [u64; 4] = [2, 16, 17, 60];
const LAST: u64 = 63;

fn chain() -> Anvil {
    let anvil = Anvil::start();
    let token = Token::new("T", 6).deploy(&anvil);
    for block in EVENTS {
        anvil.mine(block - 1 - anvil.block_number());
        anvil.mint(token, BOB, 1);
    }
    anvil.mine(LAST - anvil.block_number());
    anvil
}

/// What a scan of the whole chain, newest first, came to.
#[derive(Debug, Default)]
struct Scanned {
    events: Vec<u64>,
    widths: Vec<u64>,
    error: Option<ChainError>,
}

async fn scan(urls: &[&str], settings: &str) -> Scanned {
    let evm = Evm::new(local(urls, settings), Trace::default());
    let windows = evm.scan(vec![LogFilter::default()], 0..=LAST, Order::NewestFirst);
    let (mut scanned, mut next) = (Scanned::default(), LAST + 1);
    for window in windows.collect::<Vec<_>>().await {
        match window {
            Ok(window) => {
                assert_eq!(window.blocks.end() + 1, next, "windows adjoin");
                scanned.widths.push(next - window.blocks.start());
                next = *window.blocks.start();
                scanned.events.extend(window.logs.iter().map(|log| log.block_number));
            }
            Err(error) => scanned.error = Some(error),
        }
    }
    scanned.events.reverse();
    scanned
}

fn refusal(status: u16, code: i64, message: &str) -> Fault {
    Fault::Text(status, rpc_error(&json!({"id": 1}), code, message).to_string())
}

#[tokio::test]
async fn a_window_is_split_however_it_is_refused() {
    let anvil = chain();
    for fault in [
        // dRPC, whose figure is not its real limit; then Ankr, PublicNode and Infura.
        refusal(400, 35, "ranges over 10000 blocks are not supported on free plan"),
        refusal(200, -32600, "maximum [from, to] blocks distance: 20"),
        refusal(200, -32701, "exceed maximum block range: 20"),
        refusal(200, -32602, "range 64 exceeds limit of 20"),
        refusal(200, -32000, "zu viel"),
        refusal(408, 30, "Request timeout on the free tier"),
        refusal(403, -32602, "Archive requests require a personal token"),
        Fault::Text(422, String::new()),
        Fault::Html(504),
        Fault::Stall,
    ] {
        let proxy = Proxy::start(anvil.url());
        proxy.fail_logs_over(32, fault.clone());
        let timeout = if matches!(fault, Fault::Stall) { "timeout = '3s'" } else { "" };
        let scanned = scan(&[proxy.url()], timeout).await;
        assert_eq!((&*scanned.events, scanned.error), (&EVENTS[..], None), "{fault:?}");
    }
}

#[tokio::test]
async fn the_next_endpoint_takes_over_whatever_the_first_one_says() {
    let anvil = chain();
    let refuser = Proxy::start(anvil.url());
    refuser.rewrite(|call, reply| {
        if call["method"] == "eth_getLogs" {
            *reply = rpc_error(call, -32052, "upgrade your plan");
        }
    });
    let scanned = scan(&[refuser.url(), anvil.url()], "").await;
    assert_eq!((scanned.events, scanned.widths), (EVENTS.into(), vec![64]));
}

#[tokio::test]
async fn an_endpoint_that_refuses_everything_costs_one_query_more_than_were_on_their_way() {
    let anvil = chain();
    let proxy = Proxy::start(anvil.url());
    proxy.fail_logs_over(0, Fault::Text(403, "no logs here".into()));
    let scanned = scan(&[proxy.url()], "log_range = 4").await;
    assert!(scanned.widths.is_empty() && scanned.error.unwrap().to_string().contains("no logs"));
    assert!(proxy.count("eth_getLogs") <= 8 + 1, "{}", proxy.count("eth_getLogs"));
}

#[tokio::test]
async fn an_endpoint_with_recent_logs_only_gives_all_that_it_has() {
    let anvil = chain();
    let proxy = Proxy::start(anvil.url());
    proxy.rewrite(|call, reply| {
        let from = call["params"][0]["fromBlock"].as_str().map(|it| it.trim_start_matches("0x"));
        if from.is_some_and(|from| u64::from_str_radix(from, 16).unwrap() < 17) {
            *reply = rpc_error(call, -32701, "History has been pruned for this block");
        }
    });
    let scanned = scan(&[proxy.url()], "").await;
    assert_eq!((scanned.events, scanned.widths.iter().sum()), (vec![17, 60], LAST + 1 - 17));
    assert!(scanned.error.is_some() && proxy.count("eth_getLogs") < 50);
}

#[tokio::test]
async fn windows_widen_again_after_a_passing_refusal() {
    let anvil = chain();
    let proxy = Proxy::start(anvil.url());
    proxy.fail_on("eth_getLogs", Fault::Text(413, String::new())).batch_limit(0);
    let scanned = scan(&[proxy.url()], "log_range = 2\nconcurrency = 1\nbatch_limit = 1").await;
    assert_eq!(scanned.events, EVENTS);
    assert_eq!((scanned.widths[0], scanned.widths[40]), (1, 2));
}
