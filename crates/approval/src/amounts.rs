//! Amounts and tokens, as an approver reads them.

use avalanche_ai_types::{Address, AssetId, AssetInfo, U256, UNLISTED_TOKEN, amount_in_words};

/// An amount in whole units, or the word that they are not known.
pub fn show_amount(assets: &[AssetInfo], id: AssetId, units: U256) -> String {
    match assets.iter().find(|asset| asset.id == id) {
        Some(asset) => amount_in_words(asset, units),
        None => format!("{units} of the smallest units of {id}, whose decimals could not be read"),
    }
}

/// A token by its listed symbol, or else by its address.
pub(crate) fn show_token(assets: &[AssetInfo], address: Address) -> String {
    match assets.iter().find(|asset| asset.id == AssetId::Token(address)) {
        Some(asset) if asset.listed => asset.symbol.clone(),
        Some(_) => format!("{UNLISTED_TOKEN} {address}"),
        None => format!("the token {address}"),
    }
}
