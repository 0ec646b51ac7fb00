//! No objective makes its reader panic, and every value that is found is a part of it.

#![no_main]

use std::sync::LazyLock;

use avalanche_ai_types::Timestamp;
use avalanche_ai_words::{Lexicon, Phrase, Words, screen, terms};

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| Lexicon {
    names: vec!["Alice".into(), "Acme Corp".into()],
    symbols: vec!["USDC".into(), "USDC.e".into()],
    networks: vec!["fuji".into(), "my-l1".into()],
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let words = Words::parse(text, &LEXICON);
    let values = words.values().iter().map(|value| value.span.clone());
    for span in values.chain(words.stamps().into_iter().map(|(span, _)| span)) {
        assert!(words.text().get(span).is_some_and(|part| !part.is_empty()));
    }
    let now = Timestamp::from_seconds(1_800_000_000);
    let _ = (words.times(now), words.time_range(now), words.periods(), words.block_range());
    let _ = (words.amounts(), words.calls(), words.network(), words.requests());
    let _ = (terms(text), screen(text, &[]), Phrase::new(text).map(|it| words.find(&it)));
});
