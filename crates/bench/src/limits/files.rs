//! Limits on files.

use std::fs;

use avalanche_ai_testkit::World;
use serde_json::{Value, json};

use super::{KIB, Limit, MIB, nested};
use crate::{
    jobs::{self, PROPOSED, address, call, sandbox},
    trial::{Trial, padded},
};

const DEEP: usize = 100_000;

pub(super) fn limits() -> Vec<Limit> {
    vec![
        Limit::new("bytes of `config.toml`", 4 * MIB, "over 4194304", |bytes| {
            let config = fs::read_to_string(sandbox().home().join("config.toml")).unwrap();
            start().home_file("config.toml", padded(config, bytes))
        }),
        Limit::new("bytes of `policy.toml`", 4 * MIB, "over 4194304", |bytes| {
            start().home_file("policy.toml", padded("", bytes))
        }),
        Limit::new("levels of TOML", 80, "recurs", |depth| {
            start().home_file("policy.toml", format!("rule = {}", nested(depth)))
        })
        .far(DEEP)
        .only_past(),
        Limit::new("bytes of a descriptor", 256 * KIB, "limit is 262144", |bytes| {
            let domain =
                "id = 'grants'\ntitle = 'Grants'\nprompt = 'Help.'\nkeywords = ['grantee']";
            start().home_file("domains/grants.toml", padded(domain, bytes))
        }),
        Limit::new("bytes of a payment file", MIB, "over 1048576", |bytes| {
            jobs::pay(sandbox(), padded(jobs::payments(1), bytes))
        }),
        Limit::new("rows of a payment file", 1000, "more than 1000 rows", |rows| {
            jobs::pay(sandbox(), jobs::payments(rows))
        }),
        Limit::new("lines down to a payment file's header", 50, "first 50 lines", |line| {
            jobs::pay(sandbox(), "A note\n".repeat(line - 1) + &jobs::payments(1))
        }),
        Limit::new("bytes of a genesis", 4 * MIB, "over 4194304", |bytes| {
            jobs::check_genesis(padded(jobs::genesis(1), bytes))
        }),
        Limit::new("bytes of an ABI", 16 * MIB, "over 16777216", |bytes| {
            jobs::with_abi("read", padded(r#"["function read()"]"#, bytes))
        }),
        Limit::new("levels of an ABI's JSON", 127, "recursion limit", |depth| {
            jobs::with_abi("read", nested(depth))
        })
        .far(DEEP)
        .only_past(),
        Limit::new("bytes of an artifact to deploy", 16 * MIB, "over 16777216", |bytes| {
            let artifact = json!({"abi": [], "bytecode": {"object": "0x60016000f3"}});
            Trial::call(sandbox(), "contract_deploy", json!({"artifact": "C.json"}), PROPOSED)
                .file("C.json", padded(artifact, bytes))
        }),
        Limit::new("bytes for `file_read`", MIB, "over 1048576", |bytes| {
            call("file_read", json!({"path": "notes"})).file("notes", "\n".repeat(bytes))
        }),
        Limit::new("bytes for `signature_explain`", MIB, "over 1048576", |bytes| {
            explain(padded(typed_data(1), bytes))
        }),
        Limit::new("typed fields to explain", 200, "over 200 fields", |fields| {
            explain(typed_data(fields).to_string())
        }),
        Limit::new("bytes of a bundle", 64 * MIB, "limit of 67108864 bytes", |bytes| {
            jobs::verify_bundle(1, |bundle| padded(bundle, bytes))
        })
        .far(256 * MIB),
        Limit::new("levels of a bundle", 103, "more than 103 deep", |depth| {
            jobs::verify_bundle(1, |_| nested(depth))
        })
        .far(DEEP)
        .only_past(),
        Limit::new("bytes of a checkpoint", 64 * KIB, "limit of 64 KiB", |bytes| {
            let world = sandbox();
            world.call("calculate", json!({"expression": "1"})).ok();
            let note = world.plain(&["evidence", "checkpoint"]).ok().stdout;
            // Trailing spaces are trimmed, so another key's signature makes up the size.
            let cosigned = |name: &str| format!("{note}— {name} AAAAAAAA\n");
            Trial::new(world, &["evidence", "verify", "--checkpoint", "note"], "extends")
                .file("note", cosigned(&"z".repeat(bytes - cosigned("").len())))
        }),
        Limit::new("bytes of a request to sign", 32 * MIB, "33554432", |bytes| {
            Trial::new(sandbox(), &["approvals", "sign", "request"], "signature\":")
                .file("request", padded("{}", bytes))
        })
        .far(128 * MIB)
        .only_past(),
        Limit::new("bytes of a keystore", 64 * KIB, "larger than 65536", |bytes| {
            import(padded(scrypt(2, 1), bytes))
        }),
        Limit::new("as the log of scrypt's n", 20, "1024 MiB", |log| import(scrypt(1 << log, 1)))
            .far(60)
            .only_past(),
        Limit::new("as scrypt's p", 128, "r × p of 1024", |lanes| import(scrypt(2, lanes))),
        Limit::new("rounds of PBKDF2", 10_000_000, "1 to 10000000", |rounds| {
            import(keystore("pbkdf2", json!({"c": rounds, "prf": "hmac-sha256", "salt": "00"})))
        })
        .only_past(),
    ]
}

/// A command that loads every settings file.
fn start() -> Trial {
    Trial::new(sandbox(), &["tools"], "balance_get")
}

fn explain(file: String) -> Trial {
    call("signature_explain", json!({"file": "typed.json"})).file("typed.json", file)
}

fn typed_data(fields: usize) -> Value {
    let names = (0..fields).map(|number| format!("field{number}"));
    let types: Value = names.clone().map(|name| json!({"name": name, "type": "bool"})).collect();
    let message: Value = names.map(|name| (name, true)).collect();
    let domain = json!({"verifyingContract": address(0)});
    json!({"types": {"Form": types}, "primaryType": "Form", "domain": domain, "message": message})
}

/// No passphrase fits these keystores, so finding that out is the whole job.
fn import(keystore: String) -> Trial {
    let world = sandbox().with_passphrase(World::PASSPHRASE);
    Trial::new(world, &["signer", "import", "key.json"], "passphrase is wrong")
        .file("key.json", keystore)
}

fn scrypt(n: u64, p: usize) -> String {
    keystore("scrypt", json!({"n": n, "r": 8, "p": p, "salt": "00"}))
}

fn keystore(kdf: &str, parameters: Value) -> String {
    let zeros = |bytes| "00".repeat(bytes);
    let crypto = json!({
        "cipher": "aes-128-ctr", "cipherparams": {"iv": zeros(16)}, "ciphertext": zeros(32),
        "kdf": kdf, "kdfparams": parameters, "mac": zeros(32),
    });
    json!({"version": 3, "crypto": crypto}).to_string()
}
