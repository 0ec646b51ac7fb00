//! Limits on what nodes, models, clients and external servers send.

use avalanche_ai_testkit::{
    Anvil, Proxy, World,
    model::{calls, computes, responds, says},
    root,
};
use serde_json::json;

use super::{KIB, Limit, MIB, nested};
use crate::{
    jobs::{self, COMPLETED, address, sandbox},
    trial::{Trial, padded},
};

/// Room for the rest of a message, in a limit that is tried in whole KiB or MiB.
const ENVELOPE: usize = 200;

pub(super) fn limits() -> Vec<Limit> {
    vec![
        Limit::new("MiB of a node's reply", 32, "more than 32 MiB", node_reply).far(64),
        Limit::new("MiB of a model's reply", 4, "limit of 4 MiB", |mib| {
            streamed(mib, json!({"choices": [{"delta": {"content": "a ".repeat(MIB / 2)}}]}))
        })
        .only_past(),
        Limit::new("MiB of a model's stream", 64, "64 MiB of stream", |mib| {
            streamed(mib, json!({"choices": [], "id": "a".repeat(MIB)}))
        })
        .far(128)
        .only_past(),
        Limit::new("calls in a model's reply", 32, "over 32", |count| {
            jobs::answered_by(jobs::sums(count, count))
        })
        .or("128 calls"),
        Limit::new("equal calls in a row", 2, "keeps repeating", |count| {
            jobs::answered_by(computes(move |request| match request.results().len() < count {
                true => calls("calculate", json!({"expression": "1 + 1"})),
                false => says("Done."),
            }))
        }),
        Limit::new("bytes of an MCP client's message", 4 * MIB, "over 4194304", |bytes| {
            Trial::mcp(sandbox(), "calculate", json!({"expression": "1"}), bytes)
        }),
        Limit::new("bytes of a call's arguments", MIB, "over 1048576", |bytes| {
            let with = |abi| json!({"to": address(0), "function": "read", "abi": abi});
            let abi = r#"["function read()"]"#;
            let room = bytes - with(abi).to_string().len();
            Trial::mcp(sandbox(), "simulate", with(&padded(abi, abi.len() + room)), 0)
        })
        .far(3 * MIB),
        Limit::new("levels of a call's arguments", 32, "more than 32 deep", |depth| {
            external_call(&format!(r#"{{"how": "say", "words": "hi", "more": {}}}"#, nested(depth)))
        })
        .far(50_000)
        .or("recursion limit"),
        Limit::new("digits of an unquoted fraction", 15, "lost digits", |digits| {
            external_call(&format!(
                r#"{{"how": "say", "words": "hi", "more": 0.{}}}"#,
                "1".repeat(digits)
            ))
        }),
        Limit::new("MiB of an external server's message", 4, "over 4 MiB", |mib| {
            external_call(&json!({"how": "flood", "bytes": mib * MIB - ENVELOPE}).to_string())
        }),
        Limit::new("KiB of an external tool's definition", 16, "over 16384", |kib| {
            Trial::new(external(&"z".repeat(kib * KIB - ENVELOPE)), &ENABLE, "ext__act")
        }),
        Limit::new("bytes of an HTTP request", MIB, "over 1048576", |bytes| {
            let task = json!({"objective": jobs::QUESTION, "network": "sandbox"});
            Trial::request("POST", "tasks?wait=true", padded(task, bytes), "\"completed\"")
        })
        .far(2 * MIB),
        Limit::new("items in a page", 200, "1 to 200", |limit| tasks(&format!("limit={limit}"))),
        Limit::new("words in a search", 16, "over 16 words", |words| {
            let words: Vec<_> = (0..words).map(|number| format!("word{number}")).collect();
            tasks(&format!("search={}", words.join("+")))
        }),
    ]
}

fn node_reply(mib: usize) -> Trial {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    proxy.rewrite(move |call, reply| {
        if call["method"] == "eth_getBalance" {
            reply["padding"] = " ".repeat(mib * MIB - 64 * KIB).into();
        }
    });
    Trial::call(World::at(proxy.url()), "balance_get", json!({"address": address(0)}), COMPLETED)
        .beside((proxy, anvil))
}

fn streamed(times: usize, event: serde_json::Value) -> Trial {
    jobs::answered_by(responds(200, format!("data: {event}\n\n").repeat(times)))
}

const ENABLE: [&str; 8] =
    ["mcp", "enable", "ext", "act", "--domain", "developer", "--capability", "chain:read"];

/// A world with an external server, whose one tool takes any arguments.
fn external(description: &str) -> World {
    let world = sandbox();
    let args = [root().join("tooling/mcp-misbehaving.mjs"), world.file("description", description)];
    world.configure(&format!(
        "[mcp.servers.ext]\ncommand = 'node'\nargs = {args:?}\npass_env = ['PATH']"
    ))
}

fn external_call(arguments: &str) -> Trial {
    let world = external("Acts.");
    world.cli(&ENABLE).ok();
    Trial::new(world, &["call", "ext__act", "--args", arguments], COMPLETED)
}

fn tasks(query: &str) -> Trial {
    Trial::request("GET", &format!("tasks?{query}"), String::new(), "\"next\"")
}
