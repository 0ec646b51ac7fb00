//! A long `logs_scan` against asking range by range, on a node with 50 ms of latency.

use std::time::Duration;

use avalanche_ai_testkit::{Anvil, Proxy, World};
use serde_json::{Value, json};

use crate::measure::{Figure, Scale, peak_memory, side_by_side, succeed};

const LATENCY: Duration = Duration::from_millis(50);

pub(crate) fn run(scale: Scale) -> Vec<Figure> {
    let blocks: u64 = scale.pick(200_000, 10_000);
    let anvil = Anvil::start();
    let proxy = Proxy::public(anvil.url());
    // Mining two million blocks would take anvil longer than all other benchmarks together, so the
    // proxy claims that height and gives each window's logs itself.
    let block = anvil.rpc("eth_getBlockByNumber", json!(["latest", false]));
    proxy.latency(LATENCY).rewrite(move |call, reply| {
        let result = match call["method"].as_str() {
            Some("eth_getLogs") => one_log_at(&call["params"][0]["fromBlock"]),
            Some("eth_blockNumber") => json!(format!("{:#x}", blocks * 10)),
            Some("eth_getBlockByNumber") => {
                let mut block = block.clone();
                block["number"] = json!(format!("{:#x}", blocks * 10));
                block
            }
            _ => return,
        };
        *reply = json!({"jsonrpc": "2.0", "id": call["id"], "result": result});
    });
    let scan = |world: &World, blocks: u64| {
        world.command(&[
            "call",
            "logs_scan",
            "from_block=1",
            &format!("to_block={blocks}"),
            "limit=10000",
        ])
    };
    let world = World::at(proxy.url());
    let serial = World::at(proxy.url()).configure("networks.local.concurrency = 1");

    let (ours, one_by_one) = side_by_side(
        scale.pick(3, 1),
        || succeed(&mut scan(&world, blocks)),
        || succeed(&mut scan(&serial, blocks)),
    );
    let speed_up = one_by_one.as_secs_f64() / ours.as_secs_f64();
    let (usual, tenfold) =
        (peak_memory(&scan(&world, blocks)), peak_memory(&scan(&world, blocks * 10)));
    vec![
        Figure::new(
            format!("`logs_scan` of {blocks} blocks"),
            format!("{ours:.2?}, {speed_up:.1} times faster"),
            format!("4 times faster than range by range: {one_by_one:.2?}"),
            speed_up >= 4.0,
        ),
        Figure::new(
            "its peak memory at ten times the range",
            format!("{tenfold:.1} MiB"),
            format!("flat: within 1.25 times {usual:.1} MiB"),
            tenfold <= usual * 1.25,
        ),
    ]
}

pub(crate) fn one_log_at(block: &Value) -> Value {
    let word = format!("0x{}", "11".repeat(32));
    json!([{
        "address": Anvil::ACCOUNTS[0], "topics": [word], "data": "0x",
        "blockNumber": block, "transactionHash": word, "logIndex": "0x0",
    }])
}
