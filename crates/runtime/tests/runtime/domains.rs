use std::fs;

use avalanche_ai_runtime::domains::Domains;
use avalanche_ai_types::{Capability, Result, Risk};
use avalanche_ai_words::Phrase;

use crate::routing::route;

const GRANTS: &str = r#"id = "grants"
title = "Grants"
prompt = """
You look after
our grants."""
keywords = ["grantee", "milestone payment"]
"#;

fn load(descriptor: &str) -> Result<Domains> {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("grants.toml"), descriptor).unwrap();
    fs::write(dir.path().join("._grants.toml"), [0xff]).unwrap();
    Domains::load(dir.path())
}

#[test]
fn the_built_in_descriptors_pass_the_checks_that_an_operators_would() {
    for domain in load(GRANTS).unwrap().iter() {
        assert!(domain.risk >= Risk::of(domain.capabilities.clone()), "{}", domain.id);
        assert_eq!(domain.allow[0], "basic/*");
        for keyword in domain.keywords.keys() {
            assert!(Phrase::new(keyword).is_ok(), "{keyword}");
        }
    }
}

#[test]
fn an_added_domain_only_reads_by_default_and_wins_its_own_words() {
    let domains = load(GRANTS).unwrap();
    let grants = domains.get("Grants").unwrap();
    assert_eq!((&grants.capabilities[..], grants.risk), (&[Capability::ChainRead][..], Risk::Low));
    assert_eq!(route(&domains, "Which milestone payments are due?", 3), ["grants"]);
    assert_eq!(route(&domains, "Was the payment made?", 3), ["treasury"]);
    assert!(domains.get("grnts").unwrap_err().hint.starts_with("Did you mean `grants`?"));
}

#[test]
fn a_descriptor_saved_on_windows_reads_the_same() {
    let json =
        |text: &str| serde_json::to_value(load(text).unwrap().get("grants").unwrap()).unwrap();
    assert_eq!(json(&format!("\u{feff}{}", GRANTS.replace('\n', "\r\n"))), json(GRANTS));
}

#[test]
fn a_faulty_descriptor_is_refused_with_its_file_and_line() {
    let weighed = GRANTS.replace("keywords =", "[keywords]\n9 =");
    assert_eq!(load(&weighed).unwrap().get("grants").unwrap().keywords["grantee"], 9);
    for (descriptor, fault) in [
        (format!("{GRANTS}alow = []"), "line 7: unknown field `alow`"),
        (format!("{GRANTS}capabilities = [\"chain:raed\"]"), "line 7: `chain:raed` is not"),
        (
            format!("{GRANTS}capabilities = [\"tx:sign\"]\nrisk = \"low\""),
            "line 8: its capabilities",
        ),
        (GRANTS.replace("\"grants\"", "\"treasury\""), "line 1: there is already"),
        (GRANTS.replace("\"grants\"", "\"My Grants\""), "line 1: `My Grants` is not an id"),
        (GRANTS.replace("grantee", "<grantee>"), "line 6: `grantee` is not a kind"),
        (weighed.replace("9 =", "high ="), "line 7: "),
        (format!("{GRANTS}{}", "#".repeat(300_000)), "it has 300"),
    ] {
        let problem = load(&descriptor).unwrap_err();
        assert_eq!(problem.code, "bad-domain");
        assert!(problem.message.contains(&format!("grants.toml: {fault}")), "{problem}");
    }
}
