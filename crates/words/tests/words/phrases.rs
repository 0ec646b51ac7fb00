use avalanche_ai_words::{Phrase, terms};

use crate::read;

#[test]
fn a_phrase_is_found_in_any_inflection_or_spelling() {
    for (text, phrase) in [
        ("Revoking the approvals", "revoke approval"),
        ("who owns this multi-sig?", "multisig"),
        ("needs a topup", "top up"),
        ("write an ERC 20", "erc20"),
        ("write an erc20", "erc-20"),
        ("what's the totalSupply", "total supply"),
        ("why did this txn fail", "why * fail"),
        ("why did this txn fail", "transaction"),
        ("please pay Alice", "pay <account>"),
        ("I can't sell it", "can't sell"),
        ("is my valdiator up", "validator"),
        ("list the validaters", "validator"),
        ("check l1/my-genesis.json", "genesis"),
        ("will I get liqudiated", "liquidation"),
        ("5 AVAX for USDC", "<amount> for <symbol>"),
        ("swpa it", "swap"),
    ] {
        assert!(read(text).has(phrase), "{text} / {phrase}");
    }
}

#[test]
fn a_neighbouring_word_is_not_taken_for_a_typo_or_a_form() {
    for (text, phrase) in [
        ("is this genesis valid", "validator"),
        ("the pool's liquidity", "liquidation"),
        ("add a contact", "contract"),
        ("I am sending it", "spending"),
        ("the pool's state", "stake"),
        ("that is why. It did fail", "why * fail"),
    ] {
        assert!(!read(text).has(phrase), "{text} / {phrase}");
    }
}

#[test]
fn a_phrase_without_words_or_with_an_unknown_kind_is_refused() {
    assert_eq!(Phrase::new("* fail").unwrap_err().code, "bad-phrase");
    assert_eq!(Phrase::new(" ").unwrap_err().code, "bad-phrase");
    assert!(Phrase::new("<hsah>").unwrap_err().hint.contains("`hash`"));
}

#[test]
fn terms_are_stems_without_stop_words() {
    assert_eq!(
        terms("What are Alice's pending payments to 0xAB?"),
        ["alic", "pend", "payment", "0xab"]
    );
}
