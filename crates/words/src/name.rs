//! Contacts, symbols, and the ways in which people refer to their own account.

use std::collections::HashMap;

use crate::{
    Kind, Value,
    stem::{among, is_stop_word},
    token::{Gap, Shape, Tokens},
};

/// The account that "my address", "our balance", "do I have" and the like stand for.
pub const MY_WALLET: &str = "my wallet";

const UNITS: [&str; 4] = ["AVAX", "nAVAX", "gwei", "wei"];
const ACRONYMS: &str = "abi acp ai amm aml am api apr apy asap bls btw cex ci cli cpu csv dao defi \
    dex eip eoa erc eta evm faq fyi gmt hf http https icm ictt id ids io ip json kyc l1 l2 lb lfj \
    lp ltv max mcp mev nft no not now ok only pdf pm poa pos q1 q2 q3 q4 rpc sdk tps tvl twap tx \
    ui urgent url utc utxo v1 v2 v3 v4 vm";
/// Listed symbols that are people's names too.
const NAMESAKES: &str = "joe qi";
const MARKET_WORDS: &str = "swap sell buy trade quote price worth pool";
const ACCOUNT_NOUNS: &str = "wallet wallets account address";
const POSSESSIONS: &str = "balance balances portfolio holdings funds money assets tokens coins \
    approval approvals allowance allowances position positions loan debt collateral health stake \
    activity payments transfers transactions spending";
const OWNING_VERBS: &str = "have hold own owe pay paid spend spent receive received got sent \
    approved granted staked borrowed supplied";
/// An address after one of these is somebody else's.
const OTHER_PARTY: &str = "to from pay paid token contract spender of on with by";

/// Names of one or more words, looked up in any letter case.
pub(crate) struct Names<'a>(HashMap<String, Vec<(&'a str, Tokens)>>);

impl<'a> Names<'a> {
    pub(crate) fn new(names: impl IntoIterator<Item = &'a str>) -> Self {
        let mut by_first_word: HashMap<_, Vec<_>> = HashMap::new();
        for name in names {
            let words = Tokens::new(name.to_owned());
            by_first_word.entry(words.word(0).to_owned()).or_default().push((name, words));
        }
        Self(by_first_word)
    }

    pub(crate) fn symbols(known: &'a [String]) -> Self {
        Self::new(UNITS.into_iter().chain(known.iter().map(String::as_str)))
    }

    /// The longest name that starts at `at`, and where it ends. A name that is only the first part
    /// of what was typed is no match: `bob-2` is not `bob`.
    pub(crate) fn at(&self, tokens: &Tokens, at: usize) -> Option<(&'a str, usize)> {
        let candidates = self.0.get(tokens.word(at)).filter(|_| at < tokens.len())?.iter();
        candidates
            .filter(|(_, name)| (1..name.len()).all(|n| name.word(n) == tokens.next(at + n)))
            .map(|(name, words)| (*name, at + words.len()))
            .max_by_key(|(_, end)| *end)
            .filter(|&(_, end)| tokens.gap(end) != Gap::Attached || self.is_pair(tokens, end))
    }

    /// Whether a hyphen joins another name on at `at`, as in `AVAX-USDC`.
    fn is_pair(&self, tokens: &Tokens, at: usize) -> bool {
        self.0.contains_key(tokens.word(at))
    }
}

/// The symbol that starts at `at`, and where it ends.
pub(crate) fn symbol<'a>(
    tokens: &'a Tokens,
    at: usize,
    known: &Names<'a>,
    shouted: bool,
) -> Option<(&'a str, usize)> {
    if !tokens.is(at, Shape::Word) || is_namesake(tokens, at) {
        return None;
    }
    known.at(tokens, at).or_else(|| {
        let counted = at > 0 && tokens.is(at - 1, Shape::Number) && tokens.gap(at) <= Gap::Space;
        let (typed, word) = (tokens.typed(at..at + 1), tokens.word(at));
        // Bridged tokens end in `.e` or `.b`.
        let bridged = tokens.has_sign(at + 1, '.') && among(tokens.word(at + 1), "e b");
        let end = at + 1 + usize::from(bridged);
        let capitals = typed.strip_prefix(|c: char| c.is_ascii_lowercase()).unwrap_or(typed);
        let looks_like_one = (if counted { 1 } else { 2 }..=10).contains(&capitals.len())
            && capitals.starts_with(|c: char| c.is_ascii_uppercase())
            && capitals.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
            && (counted || !shouted);
        let is_sent = counted
            && among(tokens.before(at, 2), "send pay transfer swap sell")
            && among(tokens.next(end), "to for into")
            && !among(word, "token tokens coins more");
        let is_jargon = among(word.trim_end_matches(|c: char| c.is_ascii_digit()), ACRONYMS)
            || among(word, ACRONYMS)
            || is_stop_word(word);
        ((looks_like_one || is_sent || bridged || tokens.has_sign(at, '$')) && !is_jargon)
            .then(|| (tokens.typed(at..end), end))
    })
}

/// Whether the word at `at` names a person or an exchange, as in "pay Joe" and "on Trader Joe", and
/// not the token that is spelt the same.
fn is_namesake(tokens: &Tokens, at: usize) -> bool {
    if !among(tokens.word(at), NAMESAKES) {
        return false;
    }
    let typed = tokens.typed(at..at + 1);
    let is_counted = (at > 0 && tokens.is(at - 1, Shape::Number))
        || among(tokens.before(at, 1), "my our much many");
    let is_traded = typed == tokens.word(at)
        && (0..tokens.len()).any(|other| among(tokens.word(other), MARKET_WORDS));
    let is_ticker = is_counted || is_traded || !typed.contains(char::is_lowercase);
    tokens.before(at, 1) == "trader" || !is_ticker
}

/// Each mention of the speaker's own account that `values` do not spell out.
pub(crate) fn own_accounts(tokens: &Tokens, values: &[Value]) -> Vec<Value> {
    let starts = |kind| values.iter().filter(move |it| it.kind == kind).map(|it| it.tokens.start);
    let (accounts, symbols): (Vec<_>, Vec<_>) =
        (starts(Kind::Account).collect(), starts(Kind::Symbol).collect());
    let is_spelt_out = accounts.iter().any(|&at| !among(tokens.before(at, 1), OTHER_PARTY));
    let mut found = Vec::new();
    for at in 0..tokens.len() {
        let is_mine = among(tokens.word(at), "my our");
        let noun = (at + 1..at + 4)
            .take_while(|&next| !tokens.next(next).is_empty() && !is_stop_word(tokens.word(next)))
            .take_while(|next| is_mine && accounts.binary_search(next).is_err());
        let named = noun.clone().find(|&next| among(tokens.word(next), ACCOUNT_NOUNS));
        let end = if let Some(noun) = named {
            // "my wallet is 0x…" and "my cold wallet" are not the default account.
            let link =
                (noun + 1..noun + 3).take_while(|&at| among(tokens.word(at), "is at address"));
            let next = noun + 1 + link.count();
            let is_given = accounts.binary_search(&next).is_ok()
                || tokens.is(next, Shape::Value(Kind::AvaxAddress));
            let is_plain = (at + 1..noun).all(|at| among(tokens.word(at), "own main c chain evm"));
            (is_plain && !is_given).then_some(noun + 1)
        } else if among(tokens.word(at), "me myself us") {
            among(tokens.before(at, 1), "to from pay paid").then_some(at + 1)
        } else {
            let owns =
                |at| among(tokens.word(at), POSSESSIONS) || symbols.binary_search(&at).is_ok();
            let acts = among(tokens.word(at), "i we")
                && (among(tokens.next(at + 1), OWNING_VERBS) || tokens.before(at, 1) == "am");
            (!is_spelt_out && (acts || noun.clone().any(owns))).then_some(at + 1)
        };
        found.extend(end.map(|end| Value::new(Kind::Account, MY_WALLET, at..end, tokens)));
    }
    found
}
