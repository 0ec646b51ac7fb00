//! Whether what a request leaves unexplained could be its very point, so that the rest would be
//! something that was not asked for.

use std::ops::Range;

use serde_json::Value;

use super::{
    Built, Grammar, Roles,
    roles::Filled,
    text::{OBJECTS, Text},
};
use crate::{Kind, MY_WALLET, OTHER_CHAINS, stem::among, token::Gap};

/// What a request can be about.
pub(super) const SUBJECTS: [Kind; 6] =
    [Kind::Account, Kind::Hash, Kind::NodeId, Kind::Id, Kind::AvaxAddress, Kind::File];
/// Words that turn the value after them into its opposite, or into a bound.
const REVERSING: &str =
    "not except excluding without besides apart than under below above minus ignoring";
/// How far after such a word that value may stand, and a possession after its owner.
const REACH: usize = 3;
/// Words that set part of an order aside, take it back, or ask that it not be sent from here.
const NARROWING: &str = "except excluding but only where whose under over above below than without \
    everything or instead mean actually sign unsigned export pretend rehearse \
    broadcast dont";
/// The most words of a condition that are looked at.
const LONGEST_CONDITION: usize = 12;
/// Verbs in the past that have no ending. They start a story, and give no order.
const PAST: &str = "saw found heard lost forgot went came thought";
/// What people have of their own on a chain.
const RECORDS: &str = "transaction transfer payment wallet balance";

/// Whether the unexplained token at `at` could give an order another party, amount or chain than
/// those in its `roles`, as in "to alice or bob", "to alice's brother" or "10 or 20 USDC".
pub(super) fn could_redirect(text: &Text<'_>, roles: &Roles, at: usize) -> bool {
    let is_other = |value: &crate::Value| {
        matches!(value.kind, Kind::Account | Kind::AvaxAddress | Kind::Amount)
            && roles.in_order().all(|it| it.1 != value.text)
    };
    // In "sell AVAX when it drops to 20", the 20 belongs to the condition.
    let clause = (at + 1..text.len())
        .take(LONGEST_CONDITION)
        .take_while(|&at| text.tokens.gap(at) <= Gap::Space);
    let holds_a_value =
        || clause.clone().any(|at| roles.0.iter().any(|it| it.tokens.contains(&at)));
    text.any_value(at).is_some_and(is_other)
        || (among(text.word(at), "if when whenever once unless until") && holds_a_value())
        || (at > 0 && text.is_possessive(at - 1) && text.value(at - 1, Kind::Account).is_some())
        || among(text.word(at), OTHER_CHAINS)
        || text.is_among(at, NARROWING)
}

/// A question, as one tool has read it.
pub(super) struct Question<'a> {
    pub(super) text: &'a Text<'a>,
    pub(super) tokens: Range<usize>,
    pub(super) roles: &'a Roles,
    pub(super) calls: &'a Built,
    /// Whether the tool is about somebody's wallet, which may be the speaker's.
    pub(super) is_personal: bool,
}

impl Question<'_> {
    /// Where a party stands that the reading has left out or has given another party's role, or a
    /// party's possession of which the tool knows nothing. `is_known` says which tokens it knows.
    pub(super) fn misplaced(&self, is_known: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut places: Vec<_> = self.unlisted_parties().collect();
        for owner in self.parties().filter(|it| self.text.is_possessive(it.tokens.end - 1)) {
            let owned = (owner.tokens.end..self.tokens.end).take(REACH);
            let owned = owned.take_while(|&at| self.text.tokens.gap(at) <= Gap::Space);
            if !owned.clone().any(&is_known) {
                places.extend(owned);
            }
        }
        // "Transfer events to 0x…" are not that contract's events.
        let leads = self
            .roles
            .0
            .iter()
            .filter(|it| it.text == MY_WALLET)
            .chain(self.parties())
            .filter_map(|it| it.tokens.start.checked_sub(1));
        places.extend(leads.filter(|&at| self.text.word(at) == "to" && !is_known(at)));
        if self.leaves_speaker_out() {
            places.extend(self.tokens.clone().filter(|&at| self.is_speaker_a_party(at)));
        }
        places
    }

    fn parties(&self) -> impl Iterator<Item = &Filled> {
        let is_named = |at| self.text.value(at, Kind::Account).is_some();
        self.roles.0.iter().filter(move |it| it.tokens.clone().any(is_named))
    }

    /// Two parties share a role only as a list, which they are not in "is alice an owner of 0x…".
    /// Nor does anybody ask about one party in two roles.
    fn unlisted_parties(&self) -> impl Iterator<Item = usize> {
        let text = self.text;
        let pairs = self.parties().zip(self.parties().skip(1));
        let unlisted = pairs.filter(move |(one, next)| {
            let between = one.tokens.end..next.tokens.start;
            let is_listed = between.is_empty()
                || (between.start..=between.end).any(|at| text.tokens.gap(at) >= Gap::Clause)
                || between.clone().any(|at| among(text.word(at), "and or vs versus plus"));
            if one.text == next.text {
                one.role != next.role
            } else {
                one.role == next.role && !is_listed
            }
        });
        unlisted.flat_map(|(one, _)| one.tokens.clone())
    }

    fn leaves_speaker_out(&self) -> bool {
        let is_mine = |value: &Value| match value {
            Value::Array(items) => items.iter().any(|it| it == MY_WALLET),
            value => value == MY_WALLET,
        };
        // "Did I get paid in 0x…?" is about that transaction, whoever asks.
        let is_identified = self
            .tokens
            .clone()
            .filter_map(|at| self.text.any_value(at))
            .any(|it| it.kind != Kind::Account && SUBJECTS.contains(&it.kind));
        let is_absent =
            |calls: &Vec<_>| !calls.iter().flat_map(serde_json::Map::values).any(is_mine);
        !is_identified
            && self.roles.in_order().all(|it| it.1 != MY_WALLET)
            && self.calls.as_ref().is_ok_and(is_absent)
    }

    /// Whether the word at `at` makes the speaker a party, as in "have I sent carol…", "sent to me"
    /// or "acme's allowance on my USDC". In "show me" and "I wonder", it does not.
    fn is_speaker_a_party(&self, at: usize) -> bool {
        let (text, before) = (self.text, self.text.tokens.before(at, 1));
        let has_other = self.parties().take(1).count() > 0;
        let is_party = match text.word(at) {
            "i" | "we" => {
                among(before, "did have had")
                    || (before == "can" && text.goes_on_with(at + 1, "spend take move"))
            }
            "me" | "us" => among(before, "to from by than pay pays paid send sends sent"),
            "mine" | "ours" => before == "of",
            "my" | "our" if has_other => {
                self.parties().any(|it| it.tokens.clone().any(|at| text.is_possessive(at)))
            }
            "my" | "our" => text.is_asked(at) && text.is_among(at + 1, RECORDS),
            _ => false,
        };
        // A tool that is about a contract is asked about it by anybody, in any words.
        is_party && (self.is_personal || !has_other)
    }

    /// Whether the unexplained word at `at` is a subject, another chain, a verb that gives an order,
    /// or one that reverses a value which the reading has used.
    pub(super) fn hinges_on(&self, at: usize, grammar: &Grammar) -> bool {
        let (text, word) = (self.text, self.text.word(at));
        let is_subject = text.any_value(at).is_some_and(|it| SUBJECTS.contains(&it.kind));
        let has_object = text.goes_on_with(at + 1, OBJECTS)
            || (text.tokens.gap(at + 1) == Gap::Space
                && (text.any_value(at + 1).is_some() || text.is_possessive(at + 1)));
        let is_bare_verb = text.readings(at).len() == 1
            && text.any_value(at).is_none()
            && !grammar.common.qualifiers.has_any(text.known_readings(at))
            && !among(word, PAST)
            && has_object;
        let is_near = |value: &Filled| {
            (at + 1..=at + REACH).contains(&value.tokens.start) && !value.tokens.is_empty()
        };
        is_subject
            || among(word, OTHER_CHAINS)
            || (among(word, REVERSING) && self.roles.0.iter().any(is_near))
            || (text.is_imperative(at) && (is_bare_verb || grammar.order_verbs.contains(word)))
            || self.is_demanded(at, grammar)
    }

    /// Whether the word at `at` is what is to be done, as in "it needs to be built and deployed".
    fn is_demanded(&self, at: usize, grammar: &Grammar) -> bool {
        let (text, before) = (self.text, |back| self.text.tokens.before(at, back));
        let is_passive = before(1) == "be" && among(before(2), "to should must");
        let is_further_verb = before(1) == "and"
            && text.readings(at).iter().any(|it| grammar.order_verbs.contains(&**it));
        let is_stated = !text.between(self.tokens.end).contains('?');
        text.word(at) == "unsigned" || (is_stated && (is_passive || is_further_verb))
    }
}
