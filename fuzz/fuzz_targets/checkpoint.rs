//! No note or key makes their parsers panic, and no tree is accepted but the one that was signed.

#![no_main]

use std::sync::LazyLock;

use avalanche_ai_evidence::{Checkpoint, LedgerKey, VerifierKey};

static KEY: LazyLock<VerifierKey> = LazyLock::new(|| include_str!("../key").parse().unwrap());
static SEED: LazyLock<Checkpoint> =
    LazyLock::new(|| Checkpoint::open(include_str!("../seeds/checkpoint/note"), &KEY).unwrap());

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = (text.parse::<VerifierKey>(), text.parse::<LedgerKey>());
    if let Ok(checkpoint) = Checkpoint::open(text, &KEY) {
        assert_eq!(checkpoint.head(), SEED.head());
    }
});
