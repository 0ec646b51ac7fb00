//! The project folder: reading, writing, compiling and running it.

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    process::Command,
};

use avalanche_ai_testkit::{
    Anvil, Ran, World,
    model::{ModelServer, Wire, calls, says},
    npm,
};
use serde_json::{Value, json};

use crate::paying::approve;

const CAPPED: &str = r#"// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;
import {ERC20, ERC20Capped} from "@openzeppelin/contracts/token/ERC20/extensions/ERC20Capped.sol";
contract Capped is ERC20Capped {
    constructor(uint256 cap_) ERC20("Capped", "CAP") ERC20Capped(cap_) { _mint(msg.sender, 1); }
}
"#;

/// A project with solc and OpenZeppelin installed.
fn with_packages() -> World {
    let world = World::default().with_account();
    symlink(npm(""), world.project().join("node_modules")).unwrap();
    world
}

/// A Foundry project whose `forge` is this script.
fn with_forge(script: &str) -> World {
    let world = World::default().with_account();
    world.file("foundry.toml", "");
    let forge = world.file("../bin/forge", format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(&forge, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", forge.parent().unwrap().display(), std::env::var("PATH").unwrap());
    world.env("PATH", path)
}

fn approved(world: &World, tool: &str, arguments: Value) -> Ran {
    approve(world, &world.call(tool, arguments).exits(4)).ok()
}

fn last_text(ran: &Ran) -> &str {
    ran.json["calls"].as_array().unwrap().last().unwrap()["output"]["text"].as_str().unwrap()
}

#[test]
fn a_model_writes_a_capped_token_fixes_it_compiles_it_and_deploys_it_to_the_sandbox() {
    let model = ModelServer::start(
        Wire::DeepSeek,
        [
            calls("solidity_compile", json!({"source": CAPPED.replace("_mint", "_mnit")})),
            calls("file_write", json!({"path": "src/Capped.sol", "content": CAPPED})),
            calls("solidity_compile", json!({"path": "src/Capped.sol"})),
            calls(
                "contract_deploy",
                json!({"artifact": "src/Capped.sol:Capped", "args": ["1000 ether"]}),
            ),
            says("It is deployed."),
        ],
    );
    let world = with_packages().with_model(&model);
    let writing =
        world.run("Write an ERC-20 with a cap, compile it and deploy it to the sandbox.").exits(4);
    let deploying = approve(&world, &writing).exits(4);
    let done = approve(&world, &deploying).ok();

    let requests = model.requests();
    let complaint = requests[1].last_result();
    assert!(
        complaint.contains("Source.sol:5:") && complaint.contains(r#"Did you mean "_mint""#),
        "{complaint}"
    );
    assert!(requests[3].last_result().contains("the artifact src/Capped.sol:Capped"));
    assert!(requests.iter().all(|it| !it.mentions("60806040")), "the model never sees bytecode");
    let cap = json!({"network": "sandbox", "address": done.fact("created"), "function": "cap()(uint256)"});
    assert_eq!(world.call("contract_call", cap).ok().fact("cap"), "1000000000000000000000");
}

#[test]
fn the_planner_compiles_a_foundry_layout_with_the_compiler_that_a_setting_names() {
    let world = World::default().configure(&format!("solc = {:?}", npm("solc/solc.js")));
    world.file("foundry.toml", "[profile.default]\nremappings = ['@a/=vendor/a']");
    world.file("remappings.txt", "\u{feff}\r\n@b/=vendor/b/\r\n");
    world.file("vendor/a/A.sol", "import '../b/B.sol'; contract A is B {}");
    world.file(
        "vendor/b/B.sol",
        "contract B { function f() external { assembly { tstore(0, 1) } } }",
    );
    world.file("lib/kit/src/K.sol", "library K {}");
    world.file("src/V.sol", "\u{feff}import '@a/A.sol';\r\nimport '@b/B.sol'; import 'kit/K.sol';\r\ncontract V is A {}");
    let ran = world.run("Does src/V.sol compile?").ok();
    assert_eq!(
        (ran.tools(), ran.facts("constructor")),
        (vec!["solidity_compile"], vec!["constructor()"])
    );
    assert!(last_text(&ran).contains("SPDX") && last_text(&ran).contains("Functions of V: f()"));
}

#[test]
fn no_import_reaches_a_protected_file_or_leaves_the_project() {
    let world = World::default();
    let outside = world.file("../Outside.sol", "hush");
    world.file(".env", "TOKEN=hush");
    world.file("notes.txt", "hush");
    symlink(world.home().join("config.toml"), world.project().join("Config.sol")).unwrap();
    symlink(&outside, world.project().join("Link.sol")).unwrap();
    for (path, exit, said) in [
        ("./.env", 3, "protected-file"),
        ("./Config.sol", 3, "protected-file"),
        ("./Link.sol", 3, "outside-project"),
        (outside.to_str().unwrap(), 3, "outside-project"),
        ("notes.txt", 2, "not a .sol file"),
        ("@missing/X.sol", 2, "neither in the project nor in node_modules"),
    ] {
        let ran = world.call("solidity_compile", json!({"source": format!("import '{path}';")}));
        assert!(!ran.fails(exit, said).stdout.contains("hush"));
    }
    world
        .env("PATH", "")
        .call("solidity_compile", json!({"source": "contract A {}"}))
        .fails(2, "npm install solc");
}

#[test]
fn files_are_read_and_listed_but_never_secrets_or_what_is_outside() {
    let world = World::default();
    world.file("src/A.sol", "one\r\ntwo\r\nthree\r\n");
    world.file(".env", "TOKEN=hush");
    world.file("deploy.js", format!("const privateKey = '{}';", Anvil::KEYS[0]));
    let outside = world.file("../outside.txt", "hush");
    assert_eq!(last_text(&world.run("Show me src/A.sol").ok()), "one\ntwo\nthree");
    let read = |arguments| world.call("file_read", arguments);
    assert_eq!(
        last_text(&read(json!({"path": "src/A.sol", "from_line": 2, "lines": 1})).ok()),
        "two"
    );
    assert_eq!(last_text(&read(json!({"path": "."})).ok()), "deploy.js\nsrc/");
    read(json!({"path": ".env"})).fails(3, "protected-file");
    read(json!({"path": outside})).fails(3, "outside-project");
    read(json!({"path": "deploy.js"})).fails(2, "secret-in-input");
    read(json!({"path": "B.sol"})).fails(2, "cannot read");
}

#[test]
fn a_write_waits_for_an_approval_that_shows_its_diff() {
    let world = World::default().with_account();
    let file = world.file("A.sol", "one\r\ntwo\r\nthree\r\n");
    let change = json!({"path": "A.sol", "replace": "two\nthree", "content": "2\nthree"});
    let parked = world.call("file_write", change).exits(4);
    let screen = parked.text("/approval/details");
    assert!(
        screen.contains("-two") && screen.contains("+2") && !screen.contains("-one"),
        "{screen}"
    );
    assert!(fs::read_to_string(&file).unwrap().contains("two"));
    approve(&world, &parked).ok();
    assert_eq!(fs::read_to_string(&file).unwrap(), "one\r\n2\r\nthree\r\n");
    world
        .call("file_write", json!({"path": "A.sol", "replace": "e", "content": ""}))
        .fails(2, "3 times");

    let parked = world.call("file_write", json!({"path": "A.sol", "content": "new"})).exits(4);
    fs::write(&file, "the operator's later work").unwrap();
    assert_ne!(approve(&world, &parked).code, Some(0));
    assert_eq!(fs::read_to_string(&file).unwrap(), "the operator's later work");
}

#[test]
fn a_write_is_refused_outside_the_project_and_in_git_keys_env_files_and_packages() {
    let world = World::default();
    let (project, outside) = (world.project(), world.file("../elsewhere/kept.txt", "kept"));
    world.file(".git/config", "");
    symlink(outside.parent().unwrap(), project.join("out")).unwrap();
    symlink(outside.with_file_name("new.txt"), project.join("dangling")).unwrap();
    symlink(".git", project.join("history")).unwrap();
    for (path, exit, said) in [
        ("../elsewhere/kept.txt", 3, "outside-project"),
        ("out/deep/new.txt", 3, "outside-project"),
        ("dangling", 2, "bad-file"),
        (".git/hooks/pre-commit", 3, "protected-file"),
        ("history/config", 3, "protected-file"),
        (".env.local", 3, "protected-file"),
        ("deployer.key", 3, "protected-file"),
        ("node_modules/solc/solc.js", 3, "installed package"),
    ] {
        world.call("file_write", json!({"path": path, "content": "x"})).fails(exit, said);
    }
    world
        .call("file_write", json!({"path": "A.sol", "content": "a\u{202e}b"}))
        .fails(2, "hidden-characters");
    assert_eq!(fs::read_dir(outside.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn a_run_is_approved_as_arbitrary_code_with_the_changed_files_and_sees_no_secrets() {
    let script =
        format!("echo \"ran $*\"; env; echo 'private key: {}' >&2; exit 1", Anvil::KEYS[1]);
    // The key alone would choose its provider, and that provider's real URL.
    let world =
        with_forge(&script).configure("model.provider = 'none'").env("DEEPSEEK_API_KEY", "hush");
    approved(&world, "file_write", json!({"path": "test/A.t.sol", "content": "contract A {}"}));
    let parked = world.run("Run the tests").exits(4);
    let screen = parked.text("/approval/details");
    assert!(screen.contains("arbitrary code") && screen.contains("test/A.t.sol"), "{screen}");
    let ran = approve(&world, &parked).ok();
    assert_eq!([ran.fact("result"), ran.fact("exit_code")], ["failed", "1"]);
    assert!(last_text(&ran).starts_with("ran test\n") && last_text(&ran).contains("[withheld"));
    for secret in ["hush", World::PASSPHRASE, &format!("{:x}", Anvil::KEYS[1])] {
        assert!(!ran.stdout.contains(secret), "{secret}");
    }
}

#[test]
fn the_time_limit_kills_the_whole_tree_and_long_output_loses_its_middle() {
    let detached = if cfg!(target_os = "linux") { "setsid" } else { "" };
    let world = with_forge(&format!(
        "sleep 600 & echo $! >pids; {detached} sleep 600 & echo $! >>pids; seq 100000; wait"
    ));
    let ran = approved(&world, "project_run", json!({"command": "build", "seconds": 3}));
    assert_eq!(ran.fact("result"), "timed-out");
    let text = last_text(&ran);
    assert!(text.len() < 40_000 && text.starts_with("1\n2\n") && text.ends_with("100000\n"));
    for pid in fs::read_to_string(world.project().join("pids")).unwrap().lines() {
        let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
        assert!(matches!(state.trim_ascii(), [] | [b'Z', ..]), "{pid} still runs");
    }
}

#[test]
fn hardhat_is_the_installed_one_and_a_filter_stays_one_argument() {
    let world = World::default().with_account();
    world.call("project_run", json!({"command": "test"})).fails(2, "no-project");
    world.file("hardhat.config.js", "");
    world.call("project_run", json!({"command": "test"})).fails(2, "npm install");
    world.file("node_modules/hardhat/package.json", r#"{"bin": {"hardhat": "cli.js"}}"#);
    world.file("node_modules/hardhat/cli.js", "console.log(JSON.stringify(process.argv.slice(2)))");
    let ran = approved(&world, "project_run", json!({"command": "test", "filter": "a b; $HOME"}));
    assert_eq!(
        (ran.fact("result"), last_text(&ran).trim()),
        ("passed", r#"["test","--grep","a b; $HOME"]"#)
    );
    world
        .call("project_run", json!({"command": "test", "filter": "--ffi"}))
        .fails(2, "like a flag");
    world.call("project_run", json!({"command": "script"})).fails(2, "bad-argument");
}
