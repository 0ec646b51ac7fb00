//! A node that starts to misbehave at some request of a payment.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use avalanche_ai_testkit::{Anvil, Fault, Proxy, World, rpc_error};
use avalanche_ai_types::{B256, U256};
use serde_json::{Value, json};

use super::{
    Context, dice,
    rig::{Job, Rig},
    sized,
    tally::Tally,
};
use crate::paying::approval;

const SEND: &str = "eth_sendRawTransaction";

#[derive(Clone)]
enum Trouble {
    /// This many requests in a row are spoilt.
    Requests(usize, Fault),
    Latency(Duration),
    /// The rest go to the node at this URL.
    Elsewhere(String),
    /// The next send is answered with a hash, and passed on to nobody.
    SwallowedSend,
    /// The replies to methods that start with this are changed.
    Lie(&'static str, fn(&Value, &mut Value)),
}

impl Trouble {
    fn begin(&self, proxy: &Proxy) {
        match self {
            Self::Requests(times, fault) => proxy.fail(*times, fault.clone()),
            Self::Latency(latency) => proxy.latency(*latency),
            Self::Elsewhere(url) => proxy.reroute(url),
            Self::SwallowedSend => {
                let taken = json!({"jsonrpc": "2.0", "id": 1, "result": B256::ZERO});
                proxy.fail_on(SEND, Fault::Text(200, taken.to_string()))
            }
            Self::Lie(..) => proxy,
        };
    }

    /// Sets it to begin once the node has answered `requests` more.
    fn begin_after(&self, requests: usize, proxy: &Arc<Proxy>) {
        let (trouble, seen, weak) = (self.clone(), AtomicUsize::new(0), Arc::downgrade(proxy));
        proxy.rewrite(move |call, reply| {
            if call["id"] == 1 && seen.fetch_add(1, SeqCst) + 1 == requests {
                trouble.begin(&weak.upgrade().unwrap());
            }
            if let Self::Lie(method, lie) = trouble
                && seen.load(SeqCst) > requests
                && call["method"].as_str().unwrap().starts_with(method)
            {
                lie(call, reply);
            }
        });
    }
}

fn shift_nonce(reply: &mut Value, shift: fn(U256, U256) -> U256) {
    if let Some(nonce) = reply["result"].as_str() {
        reply["result"] = json!(shift(nonce.parse().unwrap(), U256::ONE));
    }
}

/// Tries each trouble from every request of a payment on, or in the sample from one.
fn withstands(title: &str, troubles: &[(&str, Trouble)]) {
    let settings = "networks.local.timeout = '2s'\nlimits.mining_wait = '1s'";
    let mut rig = Rig::start(World::default().configure(settings), None);
    let (mut tally, mut dice) = (Tally::default(), dice(title));
    let order = rig.order(Job::Transfer);
    let parked = rig.cli(&order.command());
    rig.proxy.reset_counts();
    rig.see_through(&order, Some(parked));
    let requests = rig.proxy.requests().len();

    let mut trials: Vec<_> =
        troubles.iter().flat_map(|it| (1..requests).map(move |n| (it, n))).collect();
    dice.shuffle(&mut trials);
    for ((name, trouble), answered) in trials.into_iter().take(sized(3, usize::MAX)) {
        let order = rig.order(if dice.bool() { Job::Transfer } else { Job::Batch });
        let parked = rig.cli(&order.command()).exits(4);
        // Then a transaction is still in the pool while the node misleads about it.
        let is_slow = dice.u8(..3) == 0;
        rig.anvil.rpc("evm_setAutomine", json!([!is_slow]));
        trouble.begin_after(answered, &rig.proxy);
        let task = rig.cli(&["approvals", "approve", approval(&parked)]);
        tally.count(name, task.text("/status"));
        let _context = Context(format!("{name} after {answered} requests: {}", task.stdout));

        rig.proxy.heal().reroute(rig.anvil.url());
        rig.anvil.rpc("evm_setAutomine", json!([true]));
        rig.anvil.mine(1);
        rig.see_through(&order, Some(task));
        rig.assert_paid_once();
    }
    rig.audit();
    tally.print(title);
}

#[test]
fn a_node_that_drops_delays_or_rate_limits() {
    withstands(
        "A node that drops, delays or rate-limits",
        &[
            ("drops a request", Trouble::Requests(1, Fault::DropBefore)),
            ("drops two replies", Trouble::Requests(2, Fault::DropAfter)),
            ("is down past every retry", Trouble::Requests(6, Fault::Html(502))),
            ("never answers a request", Trouble::Requests(1, Fault::Stall)),
            ("answers slowly", Trouble::Latency(Duration::from_millis(150))),
            ("rate-limits briefly", Trouble::Requests(2, Fault::RateLimited(None))),
            ("rate-limits for an hour", Trouble::Requests(1, Fault::RateLimited(Some(3600)))),
        ],
    );
}

#[test]
fn a_node_that_lags_or_lies() {
    const NONCE: &str = "eth_getTransactionCount";
    let behind = Anvil::with(43_112, &["--no-mining"]);
    let nothing = |_: &Value, reply: &mut Value| reply["result"] = Value::Null;
    withstands(
        "A node that lags or lies",
        &[
            ("is many blocks behind", Trouble::Elsewhere(behind.url().to_owned())),
            ("has no receipts", Trouble::Lie("eth_getTransactionReceipt", nothing)),
            (
                "gives an old nonce",
                Trouble::Lie(NONCE, |_, it| shift_nonce(it, U256::saturating_sub)),
            ),
            (
                "gives too high a nonce",
                Trouble::Lie(NONCE, |_, it| shift_nonce(it, U256::saturating_add)),
            ),
            (
                "gives another chain id",
                Trouble::Lie("eth_chainId", |_, it| it["result"] = json!("0xa86a")),
            ),
            (
                "takes a send and says no",
                Trouble::Lie(SEND, |call, reply| {
                    *reply = rpc_error(call, -32000, "nonce too low");
                }),
            ),
            ("swallows a send and says yes", Trouble::SwallowedSend),
        ],
    );
}
