//! Starting in the root or in a home folder, and `--project`.

use std::{os::unix::fs::symlink, path::Path};

use avalanche_ai_testkit::{
    McpClient, Served, World,
    model::{ModelServer, Wire, calls, says},
    npm,
};
use serde_json::json;

use crate::paying::{PAYEE, approve};

/// A world whose working directory is its user's home folder, with a diary in it.
fn at_home() -> World {
    let world = World::default().configure("default_network = 'sandbox'");
    world.file("diary.txt", "Dear diary");
    let home = world.project();
    world.env("HOME", home)
}

#[test]
fn a_client_reaches_no_file_from_the_root_a_home_folder_or_a_folder_that_holds_one() {
    let world = at_home();
    let (home, link) = (world.project(), world.home().join("link"));
    symlink(&home, &link).unwrap();
    let diary = home.join("diary.txt");
    for folder in [Path::new("/"), &home, home.parent().unwrap(), &link] {
        let mut client = McpClient::stdio(world.command(&["mcp"]).current_dir(folder));
        for (tool, arguments) in [
            ("file_read", json!({"path": diary})),
            ("file_read", json!({"path": home})),
            ("file_write", json!({"path": home.join("new.txt"), "content": "x"})),
            ("batch_pay", json!({"file": diary})),
            ("solidity_compile", json!({"path": home.join("A.sol")})),
            ("contract_call", json!({"address": PAYEE, "function": "f()", "abi": diary})),
        ] {
            let result = client.call(tool, arguments);
            assert_eq!(
                result["structuredContent"]["error"]["code"], "no-project",
                "{tool}: {result}"
            );
            assert!(!result.to_string().contains("Dear"));
        }
        assert_eq!(client.call("calculate", json!({"expression": "1"}))["isError"], false);
    }
}

#[test]
fn a_model_and_a_served_client_reach_no_file_of_a_home_folder() {
    let read = json!({"path": "diary.txt"});
    let model =
        ModelServer::start(Wire::Compatible, [calls("file_read", read.clone()), says("No.")]);
    let world = at_home().with_model(&model);
    let served = Served::start(&world);

    let task = world.cli(&["run", "Look around", "--domain", "developer"]);
    let result =
        McpClient::http(&format!("{}/mcp", served.url()), served.token()).call("file_read", read);

    assert_eq!(task.text("/calls/0/error/code"), "no-project");
    assert_eq!(result["structuredContent"]["error"]["code"], "no-project");
}

#[test]
fn in_a_home_folder_the_operator_still_reaches_the_files_that_they_name() {
    let world =
        at_home().with_account().configure(&format!("solc = '{}'", npm("solc/solc.js").display()));
    world.file("pay.csv", format!("address,amount\n{PAYEE},1\n"));
    world.file("A.sol", "contract A {}");

    assert_eq!(world.run("read diary.txt").ok().text("/calls/0/output/text"), "Dear diary");
    approve(&world, &world.run("pay everyone in pay.csv").exits(4)).ok();
    world.call("solidity_compile", json!({"path": "A.sol"})).ok();
    let write = world.call("file_write", json!({"path": "notes.txt", "content": "x"}));
    approve(&world, &write.exits(4)).ok();

    assert!(world.project().join("notes.txt").exists());
    world.call("file_read", json!({"path": "."})).fails(3, "no-project");
    world.file("B.sol", "import './A.sol'; contract B {}");
    world.call("solidity_compile", json!({"path": "B.sol"})).fails(3, "--project");
}

#[test]
fn the_project_flag_opens_one_folder_and_never_the_root_or_a_home_folder() {
    let world = at_home();
    world.file("work/plan.txt", "Ship it");
    let mut client = McpClient::stdio(&world.command(&["mcp", "--read-only", "--project", "work"]));

    assert!(client.call("file_read", json!({"path": "plan.txt"})).to_string().contains("Ship it"));
    let outside = client.call("file_read", json!({"path": "../diary.txt"}));
    assert_eq!(outside["structuredContent"]["error"]["code"], "outside-project");
    for (folder, why) in [
        ("/", "the root"),
        (".", "a home folder"),
        ("work/../..", "holds one"),
        ("diary.txt", "no such folder"),
        ("", "no such folder"),
    ] {
        world.cli(&["tasks", "--project", folder]).fails(2, why);
    }
}
