use avalanche_ai_chain::{Evm, Trace};
use avalanche_ai_testkit::{Anvil, Quirk, Token};
use avalanche_ai_types::AssetId;

use crate::{BOB, local, problem, view};

#[tokio::test]
async fn a_token_is_labelled_by_its_own_symbol_only_if_that_is_harmless() {
    let anvil = Anvil::start();
    let real = Token::new("whatever", 6).deploy(&anvil);
    let network = local(&[anvil.url()], &format!("tokens.USDC.address = '{real}'"));
    let asset = async |token| {
        Evm::new(network.clone(), Trace::default()).asset(AssetId::Token(token)).await
    };

    let listed = asset(real).await.unwrap();
    assert_eq!((&*listed.symbol, listed.decimals, listed.listed), ("USDC", 6, true));
    for (token, label) in [
        (Token::new("NEW", 8), Some("NEW")),
        (Token { quirk: Quirk::Bytes32Symbol, ..Token::new("OLD", 0) }, Some("OLD")),
        (Token { quirk: Quirk::RevertingSymbol, ..Token::new("GONE", 18) }, None),
        (Token::new("USDC", 6), None),
        (Token::new("u5dc.", 6), None),
        (Token::new("US\u{200b}DC", 6), None),
        (Token::new("USD\u{421}", 6), None),
        (Token::new("avax", 18), None),
        (Token::new("AVAX-2", 18), None),
        (Token::new("gwei", 18), None),
        (Token::new("pay me", 18), None),
        (Token::new("1000000", 18), None),
    ] {
        let address = token.deploy(&anvil);
        let info = asset(address).await.unwrap();
        assert_eq!(info.symbol, label.map_or(address.to_string(), str::to_owned));
        assert_eq!((info.decimals, info.listed), (token.decimals, false));
    }
}

#[tokio::test]
async fn decimals_are_never_guessed() {
    let anvil = Anvil::start();
    let mute = Token { quirk: Quirk::RevertingDecimals, ..Token::new("T", 6) }.deploy(&anvil);
    let six = Token::new("T", 6).deploy(&anvil);
    let evm = view(anvil.url());
    assert_eq!(problem(evm.asset(AssetId::Token(mute)).await).code, "no-decimals");
    assert_eq!(problem(evm.asset(AssetId::Token(BOB)).await).code, "no-code");

    let listing = format!("tokens.T = {{ address = '{six}', decimals = 18 }}");
    let evm = Evm::new(local(&[anvil.url()], &listing), Trace::default());
    assert_eq!(problem(evm.asset(AssetId::Token(six)).await).code, "decimals-mismatch");
}
