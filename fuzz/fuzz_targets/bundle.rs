//! No file makes the verifier panic, and none verifies that says anything the seed does not.

#![no_main]

use std::sync::LazyLock;

use avalanche_ai_evidence::{Bundle, VerifiedBundle, VerifierKey};

static KEY: LazyLock<VerifierKey> = LazyLock::new(|| include_str!("../key").parse().unwrap());
static SEED: LazyLock<VerifiedBundle> = LazyLock::new(|| {
    Bundle::parse(include_bytes!("../seeds/bundle/whole.json")).unwrap().verify(&KEY).unwrap()
});

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(bundle) = Bundle::parse(file) else { return };
    let written = bundle.to_json().unwrap();
    assert_eq!(Bundle::parse(written.as_bytes()).unwrap(), bundle);

    let Ok(verified) = bundle.verify(&KEY) else { return };
    assert!(verified.entries().all(|entry| SEED.entries().any(|signed| signed == entry)));
    let report = verified.report().unwrap();
    assert_eq!(report.records.len(), SEED.entries().count());
    report.to_html(&written);
});
