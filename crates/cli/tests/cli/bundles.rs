//! Receipts that a stranger checks: `receipts export`, `verify` and `receipt_verify`.

use std::process::Command;

use avalanche_ai_testkit::{Anvil, Ran, World, root};
use serde_json::{Value, json};

/// An operator's machine after one task, with what they hand to an auditor.
pub(crate) struct Handover {
    pub(crate) world: World,
    pub(crate) id: String,
    pub(crate) key: String,
    pub(crate) bundle: String,
}

impl Handover {
    pub(crate) fn of(world: World, task: &Ran) -> Self {
        let id = task.id().to_owned();
        let bundle = world.plain(&["receipts", "export", &id]).ok().stdout;
        let key = world.plain(&["evidence", "key"]).ok().stdout.trim().to_owned();
        Self { world, id, key, bundle }
    }

    fn of_a_sum() -> Self {
        let world = World::default();
        let task = world.call("calculate", json!({"expression": "1200 + 34"})).ok();
        Self::of(world, &task)
    }

    pub(crate) fn verify(&self, bundle: impl AsRef<[u8]>) -> Ran {
        self.world.file("bundle.json", bundle);
        self.world.cli(&["verify", "bundle.json", "--key", &self.key])
    }

    fn edited(&self, edit: impl FnOnce(&mut Vec<Value>)) -> String {
        let mut bundle: Value = serde_json::from_str(&self.bundle).unwrap();
        edit(bundle["entries"].as_array_mut().unwrap());
        bundle.to_string()
    }
}

#[test]
fn an_auditor_with_no_home_folder_reads_what_was_asked_decided_and_done() {
    let anvil = Anvil::start();
    let (world, objective) =
        (World::on(&anvil), format!("How much AVAX does {} hold?", Anvil::ACCOUNTS[0]));
    let task = world.run(&objective).ok();
    let Handover { key, bundle, .. } = Handover::of(world, &task);
    drop(anvil);

    let auditor = World::default();
    std::fs::remove_dir_all(auditor.home()).unwrap();
    auditor.file("bundle.json", &bundle);
    auditor.file("key.txt", format!("\u{feff}{key}\r\n"));
    let report = auditor.cli(&["verify", "bundle.json", "--key", "key.txt"]).ok();
    assert_eq!(report.text("/objective"), objective);
    assert_eq!(report.json["facts"], task.json["facts"]);
    assert_eq!(report.json["receipt"], task.json["receipt"]);
    assert_eq!(report.text("/integrity/verdict"), "verified");
    assert_eq!(report.text("/policy/verdict"), "verified");
    assert_eq!(report.verdict("chain-id"), Some("verified"));

    let shown = auditor.feed(&["verify", "-", "--key", &key], &bundle).ok().stdout;
    for part in
        [&objective, "allow (baseline-allow): balance_get", "Verdicts", report.text("/disclaimer")]
    {
        assert!(shown.contains(part), "{part} is not in {shown}");
    }
    assert!(!auditor.home().exists());
}

#[test]
fn a_tampered_bundle_exits_5_and_says_where() {
    let ours = Handover::of_a_sum();
    let second = ours.world.call("calculate", json!({"expression": "1 + 1"})).ok();
    let second = ours.world.cli(&["receipts", "export", second.id()]).ok().json;
    let mut spliced = ours.world.cli(&["receipts", "export", &ours.id]).ok().json;
    spliced["entries"].as_array_mut().unwrap().insert(0, second["entries"][0].clone());

    for (bundle, fault) in [
        (ours.bundle.replacen("1200", "1300", 1), "entries[0]: record 0: its body"),
        (ours.edited(|it| it[1]["header"]["kind"] = json!("plan")), "entries[1]: record 1: "),
        (ours.edited(|it| it.swap(1, 2)), "record 1: it is out of order"),
        (ours.edited(|it| drop(it.remove(2))), "record 2, which the receipt cites, is missing"),
        (spliced.to_string(), "entries[1]: record 0: it is out of order"),
        (Handover::of_a_sum().bundle, "wrong-key"),
        (
            ours.bundle.replacen(r#""v":1"#, r#""v":1,"v":1"#, 1),
            "entries[0].header: duplicate field `v`",
        ),
        (ours.bundle[..ours.bundle.len() / 2].to_owned(), "EOF while parsing"),
        (String::new(), "bad-bundle"),
    ] {
        ours.verify(bundle).fails(5, fault);
    }
}

#[test]
fn an_oversized_or_deep_file_and_a_wrong_argument_are_bad_input() {
    let ours = Handover::of_a_sum();
    ours.verify("[".repeat(100_000)).fails(2, "nests more than 103 deep");
    let verify = |file, key| ours.world.cli(&["verify", file, "--key", key]);
    std::fs::File::create(ours.world.project().join("huge")).unwrap().set_len(65 << 20).unwrap();
    verify("huge", &ours.key).fails(2, "too-large");
    verify("absent.json", &ours.key).fails(2, "bad-file");
    verify("bundle.json", &ours.key[..ours.key.len() - 1]).fails(2, "bad-key");
    let private = ours.world.home().join("data/ledger.key");
    verify("bundle.json", private.to_str().unwrap()).fails(2, "private key");
    ours.world.cli(&["receipts", "export", "task-0000000000000000"]).fails(2, "unknown-task");
}

#[test]
fn withheld_bodies_are_in_neither_the_bundle_nor_the_page() {
    let ours = Handover::of_a_sum();
    let export =
        |more: &[&str]| ours.world.cli(&[&["receipts", "export", &ours.id], more].concat());
    let withhold = ["--withhold", "0,decision,tool-result,answer"];
    let bundle = export(&withhold).ok().stdout;
    let page = export(&[&withhold[..], &["--html"]].concat()).ok();
    assert!(export(&["--html"]).text("/html").contains("1200 + 34"));
    assert!(!bundle.contains("1200 + 34") && !page.stdout.contains("1200 + 34"));

    let report = ours.verify(bundle).ok();
    assert_eq!(report.json["withheld"].as_array().unwrap().len(), 4);
    assert_eq!(report.text("/policy/verdict"), "unverifiable");
    export(&["--withhold", "tool-results"]).fails(2, "Did you mean `tool-result`?");
    export(&["--withhold", "receipt"]).fails(2, "cannot be withheld");
}

#[test]
fn a_failed_verifier_fails_the_check_of_an_unmodified_bundle() {
    let anvil = Anvil::with(1337, &[]);
    let world = World::on(&anvil);
    let task = world.call("balance_get", json!({"address": Anvil::ACCOUNTS[0]})).exits(5);
    let ours = Handover::of(world, &task);
    let report = ours.verify(&ours.bundle).exits(5);
    assert_eq!(report.text("/integrity/verdict"), "verified");
    assert_eq!(report.verdict("chain-id"), Some("failed"));
}

#[test]
fn the_tool_checks_a_bundle_and_trusts_none_of_its_words() {
    let ours = Handover::of_a_sum();
    ours.world.file("bundle.json", &ours.bundle);
    let task = ours.world.run(&format!("Verify the receipt in bundle.json with key {}.", ours.key));
    let task = task.ok();
    assert_eq!((task.tools(), task.fact("integrity")), (vec!["receipt_verify"], "verified"));
    let facts = task.json["facts"].as_array().unwrap();
    let quoting: Vec<_> = facts.iter().filter(|it| it.to_string().contains("1200 + 34")).collect();
    assert!(!quoting.is_empty() && quoting.iter().all(|fact| fact["untrusted"] == true));

    ours.world.file("bundle.json", ours.bundle.replacen("1200", "1300", 1));
    let arguments = json!({"file": "bundle.json", "key": ours.key});
    ours.world.call("receipt_verify", arguments).fails(5, "record 0: its body");
}

#[test]
fn a_verifier_written_in_python_from_the_format_page_agrees() {
    let world = World::default();
    let task = world.call("calculate", json!({"expression": "é\u{1f}\u{7f}\u{202e}😀\"\\"}));
    let ours = Handover::of(world, &task);
    let python = |bundle: &str| {
        let mut command = Command::new("python3");
        command.arg(root().join("scripts/verify-bundle.py"));
        Ran::from(
            command.arg(ours.world.file("bundle.json", bundle)).arg(&ours.key).output().unwrap(),
        )
    };
    assert_eq!(python(&ours.bundle).ok().stdout.trim(), format!("verified {}", ours.id));
    ours.verify(&ours.bundle).ok();
    python(&ours.bundle.replacen("😀", "😁", 1)).exits(5);
    python(&ours.edited(|it| drop(it.remove(1)))).exits(5);
    python(&Handover::of_a_sum().bundle).exits(5);
}
