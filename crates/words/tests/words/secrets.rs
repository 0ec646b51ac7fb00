use avalanche_ai_words::screen;

use crate::{B, HASH};

/// Anvil's first development key, which is public.
const KEY: &str = "ac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80";
/// Twelve listed words, not chosen to have a valid checksum.
const SEED: &str = "ripple lamp oyster camera velvet dune orbit maple sketch tunnel gravity noodle";

#[test]
fn a_seed_phrase_is_refused_however_it_is_laid_out() {
    let numbered = |layout: fn(usize, &str) -> String| {
        SEED.split(' ').enumerate().map(|(n, word)| layout(n + 1, word)).collect::<String>()
    };
    for text in [
        format!("restore {SEED} and show the balance"),
        SEED.to_uppercase().replace(' ', ", "),
        SEED.replace(' ', "\r\n"),
        SEED.replace(' ', "\\n"),
        format!("[\"{}\"]", SEED.replace(' ', "\",\"")),
        numbered(|n, word| format!("{n}. {word}\n")),
        numbered(|n, word| format!("{n}{word} ")),
        format!("my seed: {}", SEED.replace("velvet", "velvit")),
        format!("{}junk", "test ".repeat(11)),
    ] {
        let problem = screen(&text, &[]).expect_err(&text);
        assert_eq!(problem.code, "secret-in-input");
        assert!(!format!("{problem:#}").to_lowercase().contains("oyster"));
    }
}

#[test]
fn a_key_is_refused_when_its_form_or_its_context_says_so() {
    for text in [
        "use PrivateKey-ewoqjP7PxY4yr3iLTpLisriqt94hdyDFNgchSxGGztUrTXtNN".to_owned(),
        format!("xprv{}", "9s21ZrQH14".repeat(11)),
        "-----BEGIN EC PRIVATE KEY-----\nMHcC".to_owned(),
        format!("my private key is 0x{KEY}"),
        format!("Here is the private key of our payroll wallet: {KEY}"),
        format!("PRIVATE_KEY=0x{KEY}"),
        format!("DEPLOYER_KEY={KEY}"),
        format!("uint256 deployerPrivateKey = 0x{KEY};"),
        format!("cast send --private-key {KEY}"),
        format!("sign with key 0x{KEY}"),
        format!("0x{KEY} is my key"),
        format!("use 0x{KEY} (private key) to pay"),
    ] {
        let problem = screen(&text, &[]).expect_err(&text);
        assert!(!format!("{problem:#}").contains("ac0974"));
    }
}

#[test]
fn a_bare_key_is_known_by_its_address() {
    let text = format!("explain tx 0x{KEY}");
    assert!(screen(&text, &[]).is_ok());
    assert!(screen(&text, &[B.parse().unwrap()]).is_err());
}

#[test]
fn prose_hashes_and_code_pass() {
    for text in [
        format!("Why did {HASH} revert?"),
        format!("My private key leaked, and the thief's tx is {HASH}"),
        format!("What is the key event in {HASH}?"),
        format!("read storage key {HASH}"),
        format!("my public key is {HASH}"),
        format!("bytes32 private constant ADMIN_KEY = {HASH};"),
        format!(r#"{{"idempotency_key":"{HASH}"}}"#),
        "What does a PrivateKey-… string look like? Is a seed phrase safe in a file?".to_owned(),
        "please check account balance then swap half into token and report total cost".to_owned(),
        "address public owner; address public token; address public pool; address public vault;"
            .to_owned(),
        "f(address owner, address token, address pool, address vault, address user, address base)"
            .to_owned(),
        "test ".repeat(40),
    ] {
        assert_eq!(screen(&text, &[B.parse().unwrap()]), Ok(()), "{text}");
    }
}
