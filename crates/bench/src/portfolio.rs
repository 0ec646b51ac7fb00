//! `portfolio` with 50 tokens and a P-Chain address, behind 50 ms of latency and the public
//! endpoints' batch limit.

use std::time::Duration;

use avalanche_ai_testkit::{
    Anvil, Proxy, Token,
    node::{AVAX, ScriptedNode, Utxo},
};
use serde_json::json;

use crate::measure::{Figure, Scale, median, time};

pub(crate) fn run(scale: Scale) -> Vec<Figure> {
    let (anvil, node, holder) = (Anvil::start(), ScriptedNode::start("local"), Anvil::ACCOUNTS[1]);
    node.with_evm(anvil.url()).state().utxos.push(Utxo::exported('P', 'C', 1, AVAX));
    let tokens: Vec<_> =
        (0..scale.pick(50, 3)).map(|_| Token::new("T", 6).deploy(&anvil)).collect();
    for token in &tokens {
        anvil.mint(*token, holder, 5);
    }
    let proxy = Proxy::public(node.url());
    proxy.latency(Duration::from_millis(50));
    let world = node.world().configure(&node.toml().replace(node.url(), proxy.url()));
    let arguments = json!({"address": [holder, node.address('P', 1)], "tokens": tokens});

    let once = |_| {
        proxy.reset_counts();
        let took = time(|| {
            let ran = world.call("portfolio", arguments.clone()).ok();
            assert_eq!(
                (ran.facts("balance").len(), ran.fact("complete")),
                (tokens.len() + 1, "true")
            );
        });
        (took, proxy.round_trips())
    };
    let (times, trips): (Vec<_>, Vec<_>) = (0..scale.pick(21, 1)).map(once).unzip();
    let most = trips.into_iter().max().unwrap();
    vec![Figure::new(
        format!("sequential round trips for {} tokens and all three chains", tokens.len()),
        format!("{most} ({:.0?} in all)", median(times)),
        "4 or fewer",
        most <= 4,
    )]
}
