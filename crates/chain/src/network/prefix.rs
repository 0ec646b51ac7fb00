//! Whether an address's EIP-3770 prefix, as in `avax:0x…`, agrees with a network.

use avalanche_ai_types::{Environment, Problem, Result, text::quoted};

use super::Network;

impl Network {
    /// Refuses the prefix of another chain. A Safe or any other contract at that address may not
    /// exist here, or may belong to somebody else.
    ///
    /// A network goes by its name, its aliases and its chain id. `avax` is the short name of
    /// mainnet, and also passes on the sandbox and on a local C-Chain, where its jobs are rehearsed.
    pub fn check_prefix(&self, prefix: &str) -> Result<()> {
        let wanted = prefix.to_ascii_lowercase();
        let primary = self.primary().filter(|it| it.chain_id == self.chain_id);
        let is_rehearsal =
            self.is_sandbox() || (primary.is_some() && self.environment == Environment::Local);
        let is_avax = is_rehearsal || primary.is_some_and(|it| it.name == "mainnet");
        if wanted == self.name
            || self.aliases.contains(&wanted)
            || wanted.parse() == Ok(self.chain_id)
            || primary.is_some_and(|it| it.name == wanted)
            || (wanted == "avax" && is_avax)
        {
            return Ok(());
        }
        Err(Problem::input(
            "wrong-network",
            format!(
                "the prefix {} marks an address of another chain than {}",
                quoted(&format!("{prefix}:")),
                self.name
            ),
            "Choose that chain's network. If the address is right for this one, leave the prefix out.",
        ))
    }
}
