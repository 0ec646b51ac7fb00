//! What the reader knows apart from the file: the call's arguments, its network and its contacts.

use avalanche_ai_chain::{Network, Networks};
use avalanche_ai_gate::{Account, Directory};
use avalanche_ai_types::{Address, Problem, Result, text::quoted};
use avalanche_ai_words::among;

use super::args::Args;

/// Words for any C-Chain, Fuji's included.
const C_CHAIN: &str = "avalanche avax avaxc c chain cchain network";

pub(super) struct Known<'a> {
    pub(super) args: &'a Args,
    pub(super) network: &'a Network,
    pub(super) networks: &'a Networks,
    pub(super) directory: &'a Directory,
    pub(super) sender: Address,
}

impl Known<'_> {
    pub(super) fn address(&self, text: &str) -> Result<Address> {
        self.directory.address(&text.parse()?, self.network)
    }

    pub(super) fn is_contact(&self, text: &str) -> bool {
        self.directory.called(text, self.network.chain_id()).next().is_some()
    }

    /// Whether a cell is a contact, or is meant as an address, be it mistyped.
    pub(super) fn is_payee(&self, text: &str) -> bool {
        is_address(text) || self.is_contact(text)
    }

    /// Refuses a network's name unless it is the call's: `fuji`, `43114`, `Avalanche C-Chain`.
    pub(super) fn check_network(&self, text: &str) -> Result<()> {
        let (network, all) = (self.network, words(text));
        let is_named = |name: &str| {
            self.networks.resolve(name).is_ok_and(|it| it.name() == network.name())
                || network.check_prefix(name).is_ok()
        };
        let is_c_chain = network.is_sandbox()
            || network.primary().is_some_and(|it| it.chain_id == network.chain_id());
        let fits = |word: &String| (is_c_chain && among(word, C_CHAIN)) || is_named(word);
        if is_named(text) || (!all.is_empty() && all.iter().all(fits)) {
            return Ok(());
        }
        Err(Problem::input(
            "wrong-network",
            format!(
                "it is for another chain, {}, and this call is on {}",
                quoted(text),
                network.name()
            ),
            "Give each network a file of its own, or leave the line out with skip_lines.",
        ))
    }
}

/// Whether a cell is meant as an address. A hash is too long to be a mistyped one.
pub(super) fn is_address(text: &str) -> bool {
    (1..64).contains(&text.len())
        && text.chars().all(|c| c.is_alphanumeric() || matches!(c, ':' | '-'))
        && !matches!(text.parse(), Ok(Account::Named(_)))
}

/// The `0x` addresses anywhere in a text, also where no space sets them off from a word.
pub(super) fn addresses_in(text: &str) -> impl Iterator<Item = Address> {
    let after_prefix = text.split("0x").skip(1).chain(text.split("0X").skip(1));
    after_prefix
        .filter_map(|rest| rest.split(|c: char| !c.is_ascii_hexdigit()).next()?.parse().ok())
}

/// The runs of letters and digits in a text, in lower case.
pub(super) fn words(text: &str) -> Vec<String> {
    let runs = text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty());
    runs.map(str::to_lowercase).collect()
}
