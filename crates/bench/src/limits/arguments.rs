//! Limits on what is typed, and on a tool's arguments.

use avalanche_ai_testkit::model::says;
use serde_json::json;

use super::{KIB, Limit, MIB};
use crate::{
    jobs::{self, COMPLETED, PROPOSED, QUESTION, address, addresses, call, sandbox},
    trial::{Trial, padded},
};

pub(super) fn limits() -> Vec<Limit> {
    vec![
        Limit::new("bytes of an objective", 64 * KIB, "over 65536", |bytes| {
            chat(padded(QUESTION, bytes - 1) + ".")
        }),
        Limit::new("bytes of a line piped to `chat`", MIB, "over 1048576", |bytes| {
            chat(padded(QUESTION, bytes))
        }),
        Limit::new("settings and contacts", 10_000, "already 10000", |count| {
            let args = ["contacts", "add", "newcomer", &address(count).to_string()];
            Trial::new(jobs::with_contacts(count - 1), &args, "newcomer")
        })
        .far(20_000),
        Limit::new("characters of a setting's key", 100, "up to 100", |chars| {
            Trial::new(sandbox(), &["context", "set", &"k".repeat(chars), "kept"], "kept")
        }),
        Limit::new("bytes of a setting", 2000, "over 2000", |bytes| {
            Trial::new(sandbox(), &["context", "set", "tone", &"z".repeat(bytes)], "zzz")
        }),
        Limit::new("characters of a memory", 2000, "1 to 2000", |chars| {
            Trial::new(
                sandbox(),
                &["memory", "remember", &"z".repeat(chars), "--json"],
                "long-term",
            )
        }),
        Limit::new("bytes of a passphrase", 4096, "longer than 4096", |bytes| {
            Trial::new(sandbox().with_passphrase(&"z".repeat(bytes)), &["signer", "new"], "0x")
        }),
        Limit::new("characters of an approver's name", 40, "up to 40", |chars| {
            let args = ["signer", "approver", &"z".repeat(chars)];
            Trial::new(sandbox().with_passphrase("tall larches"), &args, "ed25519:")
        }),
        Limit::new("characters of an idempotency key", 200, "1 to 200", |chars| {
            let payment =
                json!({"to": address(0), "amount": "1", "idempotency_key": "z".repeat(chars)});
            Trial::call(sandbox(), "transfer", payment, PROPOSED)
        }),
        Limit::new("bytes of a signature", 2048, "longer than 2048", |bytes| {
            call("simulate", json!({"to": address(0), "function": padded("f(", bytes - 1) + ")"}))
        }),
        Limit::new("levels of a type", 16, "at most 16 deep", |depth| {
            let function = format!("f(bool{})", "[]".repeat(depth));
            call("simulate", json!({"to": address(0), "function": function, "args": [[]]}))
        })
        .far(1000),
        Limit::new("bytes of an expression", 4000, "longer than 4000", |bytes| {
            calculate(padded("1 +", bytes - 1) + "1")
        }),
        Limit::new("levels of an expression", 32, "more than 32 deep", |depth| {
            calculate(format!("{}1{}", "(".repeat(depth - 1), ")".repeat(depth - 1)))
        })
        .far(1999),
        Limit::new("bits of a number", 4096, "more than 4096 bits", |bits| {
            calculate(format!("2 ^ {0} + 2 ^ {0}", bits - 2))
        })
        .far(2_000_000_000),
        Limit::new("calls of `simulate`", 50, "limit of 50", jobs::simulation),
        Limit::new("addresses of a portfolio", 20, "at most 20 addresses", |count| {
            call("portfolio", json!({"address": addresses(count)}))
        }),
        Limit::new("tokens of a portfolio", 200, "200 tokens", |count| {
            call("portfolio", json!({ "tokens": addresses(count) }))
        })
        .only_past(),
        Limit::new("events of `logs_scan`", 10_000, "1 to 10000", |limit| {
            call("logs_scan", json!({"from_block": 0, "limit": limit}))
        }),
        Limit::new("results of `validator_search`", 100, "1 to 100", |limit| {
            call("validator_search", json!({"limit": limit, "network": "local"}))
        })
        .only_past(),
        Limit::new("hops of `funds_trace`", 8, "between 1 and 8", |hops| {
            let (address, token) = (address(0), address(1));
            call(
                "funds_trace",
                json!({"address": address, "token": token, "from_block": 0, "hops": hops}),
            )
        }),
        Limit::new("percent of slippage", 50, "over 50%", |percent| {
            let slippage = percent.to_string();
            call(
                "swap_quote",
                json!({"sell": "AVAX", "buy": address(0), "amount": "1", "slippage": slippage}),
            )
        })
        .only_past(),
        Limit::new("seconds of `project_run`", 3600, "1 to 3600", |seconds| {
            call("project_run", json!({"command": "build", "seconds": seconds}))
        })
        .only_past(),
    ]
}

fn chat(line: String) -> Trial {
    let (world, model) = jobs::with_model(says("Done."));
    Trial::new(world, &["chat"], COMPLETED).file("input", line).beside(model)
}

fn calculate(expression: String) -> Trial {
    call("calculate", json!({ "expression": expression }))
}
