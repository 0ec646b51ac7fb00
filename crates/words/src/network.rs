//! When a word names the network to work on.

use avalanche_ai_types::split_chain_prefix;

use crate::{
    identifier::alphanumeric,
    name::Names,
    stem::{among, is_stop_word},
    token::{Gap, Shape, Tokens},
};

/// Names that mean nothing else, and so count wherever they stand.
const UNMISTAKABLE: &str = "fuji mainnet sandbox testnet";
/// Fuji is Avalanche too, and has a C-Chain, so these choose nothing even as aliases.
const GENERIC: &str = "avalanche avax c cchain";
const NETWORK_NOUNS: &str = "network chain net testnet devnet node l1 subnet rpc";
const LOCAL_THINGS: &str = "machine computer disk file files folder directory project repo copy \
    variable variables time storage wallet build currency";
/// A network after one of these is spoken of, and not chosen.
const ASIDES: &str = "not never dont before unlike like than instead ready without as";
/// Chains that are not Avalanche's, by names that mean nothing else.
pub const OTHER_CHAINS: &str =
    "ethereum polygon arbitrum optimism solana bsc sepolia goerli holesky";
/// Names of other chains that mean one only after "on".
const CHAINS_AFTER_ON: &str =
    "eth base bnb binance tron bitcoin fantom sonic linea zksync scroll blast celo near sui aptos";
/// EIP-3770 short names of well-known chains.
const SHORT_NAMES: &str = "avax fuji eth sep oeth arb1 matic pol bnb gno base ftm zksync linea";
/// What people put before a colon and an address to say what the address is for.
const LABELS: &str = "to from address addr wallet account recipient receiver payee sender owner \
    spender token contract safe pool feed is";

/// The chain that an EIP-3770 prefix at the start of `text` names, and the prefix's length. A word
/// with a capital is taken for a label, as in `Alice:0x…`, unless it is a well-known chain.
pub(crate) fn prefix(text: &str) -> Option<(&str, usize)> {
    const LONGEST: usize = 96;
    let head = text.get(..text.floor_char_boundary(LONGEST))?.split(char::is_whitespace).next()?;
    let (chain, address) = split_chain_prefix(head);
    let (chain, lower) = (chain?, chain?.to_ascii_lowercase());
    let is_chain = among(&lower, SHORT_NAMES)
        || among(&lower, OTHER_CHAINS)
        || (chain == lower && !among(chain, LABELS));
    (is_chain && alphanumeric(address).len() == 42 && chain.starts_with(char::is_alphanumeric))
        .then_some((chain, head.len() - address.len()))
}

/// The network of the lexicon that is chosen at `at`, and where its name ends.
pub(crate) fn known<'a>(tokens: &Tokens, at: usize, names: &Names<'a>) -> Option<(&'a str, usize)> {
    let (name, end) = names.at(tokens, at)?;
    let (word, next) = (tokens.word(at), tokens.next(end));
    let lead = lead(tokens, at);
    let is_generic = among(word, GENERIC) && (end == at + 1 || tokens.word(at + 1) == "chain");
    // In "Fuji testnet" and "local testnet", the second word only describes the first.
    let describes = word == "testnet"
        && tokens.gap(at) <= Gap::Space
        && at > 0
        && !among(tokens.word(at - 1), GENERIC)
        && names.at(tokens, at - 1).is_some();
    if is_generic || describes || is_aside(tokens, lead) || among(next, "fork ready") {
        return None;
    }
    let is_placed = among(tokens.before(lead, 1), "on in against via using from to onto network");
    let is_chosen = among(word, UNMISTAKABLE)
        || among(next, NETWORK_NOUNS)
        || (is_placed && !(word == "local" && among(next, LOCAL_THINGS)));
    is_chosen.then_some((name, end))
}

/// Whether the word at `at` is meant as a network that the lexicon lacks. It must be reported, or
/// the work would quietly go to the default network.
pub(crate) fn is_unknown(tokens: &Tokens, at: usize, names: &[String]) -> bool {
    let (word, before) = (tokens.word(at), tokens.before(at, 1));
    let lead = lead(tokens, at);
    if tokens.is(at, Shape::Number) {
        let on = |back| tokens.before(at, back) == "on";
        return (among(before, "network chain") && on(2)) || (before == "id" && on(3));
    }
    let is_doubtful = tokens.all.get(at).is_some_and(|token| token.doubtful);
    let is_near = |name: &String| {
        name.len() >= 4
            && name.len().abs_diff(word.len()) <= 1
            && !among(name, GENERIC)
            && strsim::osa_distance(word, name) == 1
    };
    let is_misspelt = is_doubtful && names.iter().any(is_near);
    let is_introduced = before == "network" && tokens.before(at, 2) == "on" && !is_stop_word(word);
    is_introduced
        || (tokens.before(lead, 1) == "on"
            && !is_aside(tokens, lead)
            && (is_misspelt || among(word, OTHER_CHAINS) || among(word, CHAINS_AFTER_ON))
            && !among(tokens.next(at + 1), "fee fees price units"))
}

/// Where "the Avalanche" starts in "the Avalanche mainnet".
pub(crate) fn lead(tokens: &Tokens, at: usize) -> usize {
    at - (1..=2).take_while(|&back| among(tokens.before(at, back), "the my our avalanche")).count()
}

fn is_aside(tokens: &Tokens, lead: usize) -> bool {
    let preposition = among(tokens.before(lead, 1), "on in to for of use using touch touching");
    tokens.gap(lead) <= Gap::Space
        && among(tokens.before(lead, 1 + usize::from(preposition)), ASIDES)
}
