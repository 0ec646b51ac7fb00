//! The home folder, the settings and the command line's own behaviour.

use std::fs;

use avalanche_ai_testkit::{Anvil, Ran, World};

#[test]
fn a_broken_config_is_named_by_its_line_and_never_quoted() {
    let world = World::default();
    let config = world.home().join("config.toml");

    fs::write(
        &config,
        "default_network = 'local'\n\n[networks.local]\nrpc = 'http://127.0.0.1/KEY'\n",
    )
    .unwrap();
    let ran = world.cli(&["tools"]).fails(2, "line 4: unknown field `rpc`");
    assert!(!ran.stdout.contains("KEY"));

    fs::write(&config, "default_network = local\n").unwrap();
    world.cli(&["tools"]).fails(2, "line 1");
    assert_eq!(world.cli(&["doctor"]).exits(1).each("/checks", "status"), ["failed"]);
}

#[test]
fn a_config_saved_on_windows_reads_the_same() {
    let world = World::default();
    fs::write(world.home().join("config.toml"), "\u{FEFF}default_network = \"Sandbox\"\r\n\r\n")
        .unwrap();

    assert_eq!(world.cli(&["networks", "show", "sandbox"]).ok().json["default"], true);
}

#[test]
fn a_slip_that_is_hard_to_see_is_named() {
    let slips = [
        ("```toml\n```", "``` lines"),
        ("title\u{A0}= 'a'", "no-break space"),
        ("\u{200B}title = 'a'", "invisible"),
        ("# ours\r\ntitle = “a”", "curly quotes"),
        (r#"title = "C:\Users\solc.exe""#, "single quotes"),
    ];
    for file in ["config.toml", "policy.toml", "domains/mine.toml"] {
        let world = World::default();
        for (text, hint) in slips {
            world.file(world.home().join(file), text);
            world.cli(&["tools"]).fails(2, hint);
        }
    }
    let world = World::default().configure("limits.max_tokens = '400000'");
    world.cli(&["tools"]).fails(2, "without quotes");
}

#[test]
fn rules_that_notepad_saved_as_txt_do_not_pass_for_no_rules() {
    let world = World::default();
    world.file(world.home().join("policy.toml.txt"), "approval_expiry = '1h'");

    world.cli(&["tools"]).fails(2, "policy.toml.txt ends in .txt");
    world.policy("").cli(&["tools"]).ok();
}

#[test]
fn the_home_folder_is_made_on_first_use_and_a_profile_is_apart() {
    let world = World::default();
    fs::remove_dir_all(world.home()).unwrap();

    world.cli(&["--profile", "work", "call", "calculate", "expression=1"]).ok();

    assert_eq!(world.cli(&["tasks", "--profile", "work"]).each("/tasks", "id").len(), 1);
    assert!(world.cli(&["tasks"]).each("/tasks", "id").is_empty());
    world.cli(&["tasks", "--profile", "../work"]).fails(2, "bad-profile");
}

#[test]
fn a_flag_wins_over_the_environment_and_that_over_the_config() {
    let network = |world: &World, flags: &[&str]| {
        world
            .cli(&[&["call", "calculate", "expression=1"], flags].concat())
            .text("/network")
            .to_owned()
    };
    let world = World::default();
    assert_eq!(network(&world, &[]), "local");
    let world = world.env("AVALANCHE_AI_NETWORK", "SANDBOX");
    assert_eq!(network(&world, &[]), "sandbox");
    assert_eq!(network(&world, &["--network", "43113"]), "fuji");
}

#[test]
fn bad_usage_is_one_json_document_too() {
    let world = World::default();

    world.cli(&["run"]).fails(2, "OBJECTIVE");
    world.cli(&["frobnicate"]).fails(2, "usage");
    assert!(world.plain(&["signer", "unlock", "--for", "5"]).exits(2).stderr.contains("24h"));
    assert_eq!(world.cli(&["--version"]).ok().text("/version"), env!("CARGO_PKG_VERSION"));
    assert!(world.cli(&["run", "--help"]).ok().text("/help").contains("--max-steps"));
    world.cli(&["run", "balance", "--max-steps", "0"]).fails(2, "max-steps");
    world.cli(&["run", "balance", "--domain", "treasure"]).fails(2, "treasury");
    world.run("  ").fails(2, "empty");
    world.run(&"balance ".repeat(9000)).fails(2, "too-large");
    world.cli(&["tasks", "show", "task-0000000000000000"]).fails(2, "unknown-task");
}

#[test]
fn doctor_passes_a_sound_set_up_and_says_how_to_mend_another() {
    let anvil = Anvil::start();
    World::on(&anvil).cli(&["doctor", "--network", "local"]).ok();

    let world = World::default().env("AVALANCHE_AI_PASSPHRASE", "hunter2");
    let report = world.cli(&["doctor", "--network", "local"]).exits(1);

    let checks: Vec<_> =
        report.each("/checks", "name").into_iter().zip(report.each("/checks", "status")).collect();
    assert!(
        checks.contains(&("network local", "failed"))
            && checks.contains(&("passphrase", "warning"))
    );
    assert!(!report.stdout.contains("hunter2"));
}

#[test]
fn colour_is_for_terminals_and_no_color_turns_it_off() {
    let world = World::default().env("CLICOLOR_FORCE", "1");
    let coloured = |ran: Ran| ran.ok().stdout.contains('\x1b');

    assert!(coloured(world.plain(&["policy"])));
    assert!(!coloured(world.env("NO_COLOR", "1").plain(&["policy"])));
}

#[test]
fn completions_know_the_commands() {
    assert!(World::default().plain(&["completions", "zsh"]).ok().stdout.contains("receipts"));
}
