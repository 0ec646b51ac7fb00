//! A whole `call validator_search` over 2,000 validators, beyond the time that the node takes to
//! send them with 50 ms of latency.

use std::{
    io::{Read, Write},
    net::TcpStream,
    time::Duration,
};

use avalanche_ai_testkit::node::{ScriptedNode, Validator};

use crate::measure::{Figure, Scale, peak_memory, side_by_side, succeed};

pub(crate) fn run(scale: Scale) -> Vec<Figure> {
    let (node, validators) = (ScriptedNode::start("mainnet"), scale.pick(2000, 50));
    let varied = |number: u16| Validator {
        fee: 2.0 + f32::from(number % 9),
        uptime: 100.0 - f32::from(number % 150) / 10.0,
        days_left: u64::from(number % 265),
        ..Validator::new(number.into())
    };
    node.latency(Duration::from_millis(50)).state().validators =
        (1..=validators).map(varied).collect();
    let world = node.world();
    let mut search = world.command(&["call", "validator_search", "amount=500", "days=30"]);

    let (whole, reply) =
        side_by_side(scale.pick(31, 1), || succeed(&mut search), || download(&node));
    let (beyond, memory) = (whole.saturating_sub(reply), peak_memory(&search));
    vec![
        Figure::new(
            format!("{validators} validators, process start to exit, beyond the node's reply"),
            format!("{beyond:.1?} (the reply takes {reply:.0?})"),
            "under 100 ms",
            beyond < Duration::from_millis(100),
        ),
        Figure::new("its peak memory", format!("{memory:.1} MiB"), "under 100 MiB", memory < 100.0),
    ]
}

/// Fetches the validator list and parses none of it.
fn download(node: &ScriptedNode) {
    let body = r#"{"jsonrpc":"2.0","id":1,"method":"platform.getCurrentValidators","params":{}}"#;
    let mut stream = TcpStream::connect(node.url().trim_start_matches("http://")).unwrap();
    let request =
        format!("POST /ext/bc/P HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    stream.write_all(request.as_bytes()).unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).unwrap();
    assert!(reply.contains("delegationFee"));
}
