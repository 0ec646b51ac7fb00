//! Reading objectives as people type them.
#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a test fails by panicking")]

mod grammar;
mod parties;
mod phrases;
mod properties;
mod secrets;
mod values;

use avalanche_ai_words::{Lexicon, Words};

const A: &str = "0x8db97C7cEcE249c2b98bDC0226Cc4C2A57BF52FC";
const B: &str = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266";
const HASH: &str = "0x4adff12b4b9270aca3e87a6bca78af02ec5f21e95cc7af4ae1dc365915b5d54c";

fn read(text: &str) -> Words {
    let list = |names: &[&str]| names.iter().map(ToString::to_string).collect();
    let lexicon = Lexicon {
        names: list(&["Alice", "bob", "Acme Corp", "joe"]),
        symbols: list(&["USDC", "USDC.e", "WAVAX", "JOE"]),
        networks: list(&["fuji", "testnet", "mainnet", "avalanche", "local", "sandbox", "my-l1"]),
    };
    Words::parse(&text.replace("$A", A).replace("$B", B).replace("$H", HASH), &lexicon)
}
