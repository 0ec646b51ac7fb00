//! From what a person calls an asset to its id.

use avalanche_ai_types::{
    AssetId, IdKind, Problem, Result, parse_address, split_chain_prefix,
    text::{quoted, suggest},
};

use super::{Network, registry::has_hex_prefix};

impl Network {
    /// The asset that `text` names: the coin's symbol, a listed symbol or a token's address.
    /// What a contract calls itself never counts.
    pub fn asset_id(&self, text: &str) -> Result<AssetId> {
        let (prefix, text) = split_chain_prefix(text);
        prefix.map_or(Ok(()), |prefix| self.check_prefix(prefix))?;
        if [self.symbol(), "native"].iter().any(|name| name.eq_ignore_ascii_case(text)) {
            return Ok(AssetId::Native);
        }
        if has_hex_prefix(text) {
            return parse_address(text).map(AssetId::Token);
        }
        let registry = self.registry();
        registry.token(text).map(|token| AssetId::Token(token.address)).ok_or_else(|| {
            let all = [self.symbol()].into_iter().chain(registry.tokens().map(|it| &*it.symbol));
            let forms = self.listed_forms_of(text);
            let forms: Vec<_> = forms.iter().map(|it| format!("`{}`", it.symbol)).collect();
            let known = match forms.join(" or ") {
                none if none.is_empty() => suggest(text, all),
                forms => format!("Did you mean {forms}?"),
            };
            let name = self.name();
            let unknown = Problem::input(
                "unknown-token",
                format!("{} is not a listed token on {name}", quoted(text)),
                format!("{known} Give its address, or list it under [networks.{name}.tokens]."),
            );
            IdKind::EvmAddress.explain("a token's symbol or address", text, unknown)
        })
    }
}
