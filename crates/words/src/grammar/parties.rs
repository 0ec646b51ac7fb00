//! Who a request speaks of: addresses, contacts, the speaker, and names that nobody is known by.

use super::{
    slot::{Found, Place},
    text::Text,
};
use crate::{
    Kind, MY_WALLET, OTHER_CHAINS, Value,
    stem::{among, is_stop_word},
    token::{Gap, Shape},
};

const ACCOUNT_NOUNS: &str = "wallet address account addr";
/// What an address may be called before it is given.
const LEADS: &str = "wallet address account addr contract contact";
/// Words that are never a name, beyond the stop words and the tool's own.
const NO_NAMES: &str = "again also back each everyone everybody everything anyone anybody anything \
    someone somebody something him himself just money funds now not no dont only out over some \
    today too up whom both either every other still already ever yet c p x chain half rest most least both twice usd \
    dollar dollars hour day days week weeks month months quarter year years came went total whole \
    entire current latest recent available remaining spendable exact actual testnet network";
const MOST_WORDS_IN_A_NAME: usize = 4;

fn known<'a>(text: &Text<'a>, at: usize) -> Option<&'a Value> {
    text.value(at, Kind::Account).or_else(|| text.value(at, Kind::AvaxAddress))
}

/// A misspelt one counts, and a plural does not.
fn is_account_noun(text: &Text<'_>, at: usize) -> bool {
    text.readings(at).first().is_some_and(|word| among(word, ACCOUNT_NOUNS))
}

/// Where a party ends that may be followed by "'s wallet".
fn with_noun(text: &Text<'_>, end: usize) -> usize {
    let noun = end + usize::from(text.word(end) == "s" && text.is_possessive(end - 1));
    if text.goes_on_with(noun, ACCOUNT_NOUNS) { noun + 1 } else { noun }
}

/// An address or a contact, as in "0x…", "the address 0x…", "our cold wallet" or "alice's wallet".
pub(super) fn named(text: &Text<'_>, at: usize) -> Option<Found> {
    let past = |from: usize, words| {
        from + usize::from(known(text, from).is_none() && among(text.word(from), words))
    };
    let start = past(past(at, "my our"), LEADS);
    let value =
        known(text, start).filter(|_| start == at || text.tokens.gap(start) <= Gap::Space)?;
    Some(Found::one(&value.text, at..with_noun(text, value.tokens.end)))
}

/// An address in hex, with no name.
pub(super) fn address(text: &Text<'_>, at: usize) -> Option<Found> {
    let value = known(text, at).filter(|_| !text.tokens.is(at, Shape::Word))?;
    Some(Found::one(&value.text, value.tokens.clone()))
}

pub(super) fn speaker(text: &Text<'_>, at: usize) -> Option<Found> {
    if among(text.word(at), "i we me us myself ourselves mine ours im") && !text.is_pasted(at) {
        return Some(Found::one(MY_WALLET, at..at + 1));
    }
    let plain =
        (at + 1..at + 3).take_while(|&at| text.goes_on_with(at, "own main default c chain evm"));
    let noun = at + 1 + plain.count();
    (among(text.word(at), "my our")
        && text.tokens.gap(noun) <= Gap::Space
        && is_account_noun(text, noun))
    .then(|| {
        Found::one(MY_WALLET, at..noun + 1 + usize::from(text.goes_on_with(noun + 1, "address")))
    })
}

pub(super) fn account(text: &Text<'_>, at: usize) -> Option<Found> {
    named(text, at).or_else(|| speaker(text, at)).or_else(|| pronoun(text, at))
}

/// "Him" or "her", after one contact alone has been named.
fn pronoun(text: &Text<'_>, at: usize) -> Option<Found> {
    let before = (0..at).take_while(|_| at < 64 && among(text.word(at), "him her"));
    let mut named = before.filter_map(|at| known(text, at));
    let (only, None) = (named.next()?, named.next()) else { return None };
    Some(Found::one(&only.text, at..at + 1))
}

/// An account, or a name that is not known. Part of a name is not that contact: with a contact
/// `alice`, "Alice Jones" is somebody else.
pub(super) fn party(place: &Place<'_>) -> Option<Found> {
    let Place { text, at, limit, is_meaningful } = *place;
    let is_word = |at: usize| {
        at < limit
            && text.tokens.is(at, Shape::Word)
            && text.word(at).starts_with(char::is_alphabetic)
            && !text.is_pasted(at)
            && text.any_value(at).is_none_or(|it| it.kind == Kind::Account)
            && !is_stop_word(text.word(at))
            && !among(text.word(at), NO_NAMES)
    };
    let goes_on = |&next: &usize| {
        let is_capital = text.typed(next..next + 1).starts_with(char::is_uppercase);
        let is_joined = text.tokens.gap(next) == Gap::Attached && !text.between(next).is_empty();
        let is_part = is_word(next) && is_capital && !is_meaningful(next);
        text.tokens.gap(next) <= Gap::Space
            && !text.is_possessive(next - 1)
            && (is_part || is_joined)
    };
    let (start, first_end) = match account(text, at) {
        Some(found) if !text.tokens.is(found.end - 1, Shape::Word) || !goes_on(&found.end) => {
            return Some(found);
        }
        Some(found) => (at, found.end),
        None => {
            let start = at + usize::from(among(text.word(at), "my our"));
            let is_introduced = among(text.tokens.before(start, 1), "the my our a");
            let is_name = is_word(start)
                && (!is_meaningful(start)
                    || (is_introduced && among(text.word(start), "safe multisig treasury vault")));
            is_name.then_some((start, start + 1))?
        }
    };
    let mut end = first_end + (first_end..start + MOST_WORDS_IN_A_NAME).take_while(goes_on).count();
    // "The cold wallet" is a name, and "dave's wallet" is dave.
    if !text.is_possessive(end - 1) && text.goes_on_with(end, ACCOUNT_NOUNS) {
        end += 1;
    }
    // In "Dave (0x…)", a name that is no contact's only labels the address.
    let is_label = text.between(end).starts_with([':', '('])
        && text.typed(start..end).starts_with(char::is_uppercase)
        && !(start..end).any(|at| known(text, at).is_some() || among(text.word(at), OTHER_CHAINS));
    if let Some(value) = known(text, end).filter(|_| is_label && !text.tokens.is(end, Shape::Word))
    {
        return Some(Found::one(&value.text, at..value.tokens.end));
    }
    let name = text.typed(start..end).trim_end_matches("'s").trim_end_matches("’s");
    let mut found = Found::one(name, at..with_noun(text, end));
    found.values.iter_mut().for_each(|it| it.is_unknown = true);
    Some(found)
}

/// "alice", "alice and bob", "alice, bob, and carol".
pub(super) fn list(place: &Place<'_>) -> Option<Found> {
    let (text, mut all) = (place.text, party(place)?);
    loop {
        let has_and = text.word(all.end) == "and";
        let at = all.end + usize::from(has_and);
        let is_linked =
            (has_and || [",", "&"].contains(&text.between(at))) && !among(text.word(at), "i we im");
        let next = party(&Place { at, ..*place }).filter(|_| is_linked && at < place.limit);
        // After a comma alone, a word that is no contact is more likely an aside than a name.
        let is_aside = |next: &Found| {
            !has_and && next.values.iter().any(|it| it.is_unknown) && text.word(next.end) != "and"
        };
        let Some(next) = next.filter(|next| !is_aside(next)) else { return Some(all) };
        all.end = next.end;
        all.values.extend(next.values);
    }
}

/// "my", "our" or "alice's".
pub(super) fn whose(place: &Place<'_>) -> Option<Found> {
    let Place { text, at, .. } = *place;
    let owner = party(place).filter(|found| (at..found.end).any(|at| text.is_possessive(at)));
    let is_mine = among(text.word(at), "my our") && named(text, at).is_none();
    owner
        .or_else(|| speaker(text, at).filter(|_| is_mine))
        .or_else(|| is_mine.then(|| Found::one(MY_WALLET, at..at + 1)))
}
