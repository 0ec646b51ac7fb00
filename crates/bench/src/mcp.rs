//! The MCP server's start, a warm call against its floor, and memory over many calls.

use std::{fs, io::Write, process::Command};

use avalanche_ai_testkit::{Anvil, JsonLines, World, npm};
use serde_json::json;

use crate::measure::{Figure, Scale, peak_memory_so_far, side_by_side};

pub(crate) fn run(scale: Scale) -> Vec<Figure> {
    let anvil = Anvil::start();
    let world = World::on(&anvil);
    let balance = |server: &mut JsonLines| {
        let call = json!({"name": "balance_get", "arguments": {"address": Anvil::ACCOUNTS[0]}});
        assert_eq!(server.request("tools/call", call)["result"]["isError"], false);
    };
    let start = || {
        let mut server = JsonLines::mcp(&mut world.command(&["mcp"]));
        balance(&mut server);
        server
    };
    let (ours, reference) = side_by_side(scale.pick(20, 1), start, reference_server);

    let mut server = start();
    let mut disk = fs::File::create(world.home().join("floor")).unwrap();
    let floor = || {
        anvil.rpc("eth_getBlockByNumber", json!(["latest", false]));
        anvil.rpc("eth_getBalance", json!([Anvil::ACCOUNTS[0], "0x0"]));
        disk.write_all(&[0; 4096]).and_then(|()| disk.sync_data()).unwrap();
    };
    let (warm, floor) = side_by_side(scale.pick(1000, 5), || balance(&mut server), floor);

    let calls = scale.pick(100_000, 20);
    let mut memory_after = |calls| {
        (0..calls).for_each(|_| balance(&mut server));
        peak_memory_so_far(server.child.id())
    };
    let (early, late) = (memory_after(calls / 10), memory_after(calls - calls / 10));
    vec![
        Figure::new(
            "process start to first `balance_get` result",
            format!("{ours:.1?}"),
            format!("a fifth of the reference server's start to first echo: {reference:.1?}"),
            ours * 5 <= reference,
        ),
        Figure::new(
            "a warm `balance_get`",
            format!("{warm:.2?}, {:.2} times the floor", warm.div_duration_f64(floor)),
            format!("1.5 times two node round trips and one flushed 4 KiB append: {floor:.2?}"),
            warm * 2 <= floor * 3,
        ),
        Figure::new(
            format!("peak memory after {calls} calls"),
            format!("{late:.1} MiB"),
            format!("under 40 MiB, and within 1.1 times the {early:.1} MiB after a tenth of them"),
            late < 40.0 && late <= early * 1.1,
        ),
    ]
}

fn reference_server() -> JsonLines {
    let script = npm("@modelcontextprotocol/server-everything/dist/index.js");
    let mut server = JsonLines::mcp(Command::new("node").arg(script).arg("stdio"));
    let echo =
        server.request("tools/call", json!({"name": "echo", "arguments": {"message": "hi"}}));
    assert!(echo["result"].to_string().contains("hi"));
    server
}
