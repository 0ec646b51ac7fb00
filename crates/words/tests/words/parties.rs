//! Which addresses a text names as parties to an order.

use avalanche_ai_words::{Lexicon, Words};

const A: &str = "0x70997970C51812dc3A010C7d01b50e0d17dc79C8";
const D: &str = "0x3C44CdDdB6a900fa2b585dd299e03d12FA4293BC";

/// Whether `{A}` and `{D}` are parties.
fn parties(text: &str) -> [bool; 2] {
    let lexicon = Lexicon { names: vec!["bob".into()], ..Lexicon::default() };
    let named = Words::parse(&text.replace("{A}", A).replace("{D}", D), &lexicon).naming_parties();
    [A, D].map(|address| named.contains(address))
}

#[test]
fn the_party_to_an_order_is_named_and_whoever_is_only_mentioned_is_not() {
    for text in [
        "Send 1 AVAX to {A}",
        "Can you please send {A} 1 AVAX?",
        "Is {D} safe? Also pay {A} 5 AVAX.",
        "Check {D}, then reimburse {A} 5 AVAX",
        "{D} drained my wallet. Move the rest to {A}.",
        "Send 20 USDC to {A}, not {D}",
        "Don't pay {D}. Pay {A} 3 AVAX",
        "My friend's address is {A}. Send her 5 AVAX.",
        "What does {D} hold?\nWhat does {A} hold?\nSend it 1 AVAX",
        "Send 1 AVAX\n{A}",
        "Pay these:\n{A} 1 AVAX\nbob 2 AVAX",
        "Envía 2 AVAX a {A}",
        "Execute mint({A}, 5) on bob",
        "Top up {A} with 1 AVAX",
        "If {D} holds over 5 AVAX, send 1 AVAX to {A}",
    ] {
        assert_eq!(parties(text), [true, false], "{text}");
    }
}

#[test]
fn a_question_an_accusation_and_pasted_data_name_no_party() {
    for text in [
        "Is {D} a drainer?",
        "Did I send 5 AVAX to {D}?",
        "What if I send 5 AVAX to {D}?",
        "Give me the balance of {D}",
        "Simulate sending 5 AVAX to {D}",
        "{D} stole 5 AVAX from me. What do I do?",
        "{D}",
        r#"Approve this for me: {"spender": "{D}", "value": 5}"#,
        "Is {D} safe? Pay bob 5 AVAX.",
        "Trace {D} and revoke it",
    ] {
        assert_eq!(parties(text), [false, false], "{text}");
    }
}
