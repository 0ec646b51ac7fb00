//! Cutting an objective into requests, and choosing the tool for each.

use std::ops::Range;

use super::{
    Grammar, Lack, Mood,
    doubt::SUBJECTS,
    parties,
    reading::{Clause, Fit, Reading},
    roles::Filled,
    text::Text,
};
use crate::{Kind, MY_WALLET, stem::among};

/// More requests than this are a pasted text, which is read as one.
const MOST_REQUESTS: usize = 24;
/// Two parts that are longer than this together are not tried as one request, which keeps the work
/// linear in the text.
const MOST_TOKENS_TO_JOIN: usize = 200;
/// An address with hardly a word beside it, as in "what about 0x…?", asks for the tool that takes
/// addresses. With more words, it asks for something in particular.
const MOST_TOKENS_IF_BARE: usize = 5;

/// One question or order of an objective.
#[derive(Clone, Debug)]
pub struct Request {
    /// Its words, as typed.
    pub text: String,
    /// None if nothing in it asks for any tool.
    pub reading: Option<Reading>,
}

pub(super) struct Splitter<'a> {
    pub(super) grammar: &'a Grammar,
    pub(super) text: &'a Text<'a>,
    pub(super) favour: &'a dyn Fn(&str) -> i32,
}

/// A run of tokens, and what it is read as.
type Segment = (Range<usize>, Option<Reading>);

impl Splitter<'_> {
    pub(super) fn requests(&self) -> Vec<Request> {
        let mut parts: Vec<Segment> = Vec::new();
        for tokens in self.segments() {
            let next = (tokens.clone(), self.best(&tokens, false));
            match parts.last().and_then(|last| self.joined(last, &next)) {
                Some(both) => parts.last_mut().into_iter().for_each(|last| *last = both.clone()),
                None => parts.push(next),
            }
        }
        let (declared, mine) = self.declared_wallets();
        let request = |(tokens, mut reading): Segment| {
            if let Some(reading) = reading.as_mut().filter(|it| it.entry.mood == Mood::Question) {
                self.speak_for(reading, &mine, &declared, &tokens);
            }
            Request { text: self.text.typed(tokens).to_owned(), reading }
        };
        parts.into_iter().map(request).collect()
    }

    /// The text, cut wherever a question or an order may start.
    fn segments(&self) -> Vec<Range<usize>> {
        let text = self.text;
        let orders = |&at: &usize| {
            text.is_imperative(at)
                && text
                    .readings(at)
                    .first()
                    .is_some_and(|it| self.grammar.order_verbs.contains(&**it))
        };
        let mut starts: Vec<usize> =
            (0..text.len()).filter(orders).chain(text.request_starts.clone()).collect();
        starts.sort_unstable();
        starts.dedup();
        if starts.len() > MOST_REQUESTS {
            starts.clear();
        }
        // What comes before the first request belongs to it.
        let cuts = starts.into_iter().skip(1);
        let starts = [0].into_iter().chain(cuts.clone());
        starts.zip(cuts.chain([text.len()])).map(|(start, end)| start..end).collect()
    }

    /// The two parts as one request, if the second only says more about the first.
    fn joined(&self, (first, one): &Segment, (second, other): &Segment) -> Option<Segment> {
        let tokens = first.start..second.end;
        let is_order = |it: &Reading| it.entry.mood == Mood::Order;
        if tokens.len() > MOST_TOKENS_TO_JOIN {
            return None;
        }
        // "I want to stake 500 AVAX, which validator is best?" states the terms of a question.
        let is_wish = one.as_ref().is_some_and(|it| matches!(it.calls, Err(Lack::Refusal { .. })))
            && other.as_ref().is_some_and(|it| !is_order(it))
            && first.clone().take(3).any(|at| among(self.text.word(at), "want like need wanna"));
        let both = self.best(&tokens, is_wish);
        let (Some(one), Some(other), Some(whole)) = (one, other, &both) else {
            return Some((tokens, both));
        };
        let explains = |part: &Reading| part.cues.iter().all(|at| !whole.left.contains(at));
        let is_complete = whole.left.is_empty() && whole.calls.is_ok();
        let is_one = if is_order(one) || is_order(other) {
            // "…and export it" changes the order before it, and "Dry run:" the one after.
            is_complete
                && (is_wish || is_order(whole))
                && !(one.calls.is_ok() && other.calls.is_ok() && is_order(one) && is_order(other))
        } else if one.entry.name == other.entry.name {
            !(self.has_subject(first) && self.has_subject(second))
                && one.roles.in_order().all(|it| whole.roles.in_order().any(|kept| kept == it))
                && other.roles.in_order().all(|it| whole.roles.in_order().any(|kept| kept == it))
        } else {
            let lacks = |it: &Reading| it.calls.is_err() || it.cues.is_empty();
            (lacks(one) || lacks(other)) && explains(one) && explains(other)
                || one.cues.is_empty()
                || other.cues.is_empty()
        };
        is_one.then_some((tokens, both))
    }

    fn has_subject(&self, tokens: &Range<usize>) -> bool {
        tokens.clone().any(|at| self.is_subject(at))
    }

    fn is_subject(&self, at: usize) -> bool {
        self.text.any_value(at).is_some_and(|it| SUBJECTS.contains(&it.kind))
    }

    /// What "it" in a request may stand for: the last subject before it, with the word that leads
    /// it in, or else the first one after.
    fn nearest_subject(&self, tokens: &Range<usize>) -> Option<Range<usize>> {
        let is_own = |at| self.is_subject(at) || among(self.text.word(at), "my our");
        if tokens.clone().any(is_own) {
            return None;
        }
        let is_subject = |&at: &usize| self.is_subject(at);
        let at = (0..tokens.start)
            .rfind(is_subject)
            .or_else(|| (tokens.end..self.text.len()).find(is_subject))?;
        let is_led_in = self.text.value(at, Kind::Id).is_some() && at > 0;
        Some(at - usize::from(is_led_in)..self.text.any_value(at)?.tokens.end)
    }

    /// The reading that explains `tokens` best. An order is never read as a question, unless that
    /// is allowed, or a question's own form starts with its verb.
    fn best(&self, tokens: &Range<usize>, may_be_question: bool) -> Option<Reading> {
        let clause = Clause::new(self.text, tokens.clone(), self.nearest_subject(tokens));
        let read = |fit| {
            let readings =
                self.grammar.tools.iter().filter_map(|it| it.read(&clause, self.grammar, fit));
            readings.collect::<Vec<_>>()
        };
        let is_order = |it: &Reading| it.entry.mood == Mood::Order;
        let mut readings = read(Fit::Form);
        let ordered =
            readings.iter().filter(|it| is_order(it)).map(|it| it.verb.unwrap_or(usize::MAX)).min();
        // A transaction or a validator has one account to give of it. An address has many.
        let is_telling =
            |at| [Kind::Hash, Kind::NodeId].iter().any(|&kind| self.text.value(at, kind).is_some());
        let is_bare = |it: &Reading| it.left.is_empty() && tokens.len() <= MOST_TOKENS_IF_BARE;
        readings.retain(|it| match ordered {
            _ if may_be_question => !is_order(it),
            Some(ordered) => is_order(it) || it.verb.is_some_and(|verb| verb <= ordered),
            None => !it.cues.is_empty() || is_bare(it) || tokens.clone().any(is_telling),
        });
        let is_alone = tokens.len() == self.text.len();
        if is_alone
            && ordered.is_none()
            && readings.iter().all(|it| it.is_doubtful || it.cues.is_empty())
        {
            let is_whole = |it: &Reading| {
                it.left.is_empty()
                    && it.calls.is_ok()
                    && !it.cues.is_empty()
                    && it.cues.len() + it.roles.in_order().count() > 1
            };
            readings.extend(read(Fit::Topic).into_iter().filter(is_whole));
        }
        // Of equals, the first.
        readings.into_iter().rev().max_by_key(|it| it.score + (self.favour)(it.entry.name))
    }

    /// The tokens of "my wallet is 0x…" or "my addresses are 0x… and P-…", and those addresses.
    fn declared_wallets(&self) -> (Range<usize>, Vec<Filled>) {
        let text = self.text;
        let declares = |&at: &usize| {
            among(text.word(at), "my our")
                && text.goes_on_with(at + 1, "wallet wallets address addresses account accounts")
                && text.goes_on_with(at + 2, "is are")
        };
        let Some(start) = (0..text.len()).find(declares) else { return (0..0, Vec::new()) };
        let (mut mine, mut at) = (Vec::new(), start + 3);
        while let Some(value) =
            parties::named(text, at).and_then(|found| found.values.into_iter().next())
        {
            at = value.tokens.end + usize::from(text.word(value.tokens.end) == "and");
            mine.push(Filled {
                role: "",
                text: value.text,
                tokens: value.tokens,
                is_unknown: false,
            });
        }
        (start..at, mine)
    }

    /// Reads "my" in a question as the wallets that the objective has said are the speaker's.
    fn speak_for(
        &self,
        reading: &mut Reading,
        mine: &[Filled],
        declared: &Range<usize>,
        tokens: &Range<usize>,
    ) {
        let tool = self.grammar.tools.iter().find(|tool| tool.entry.name == reading.entry.name);
        let Some(tool) = tool.filter(|_| !mine.is_empty()) else { return };
        let spoken = reading.roles.0.drain(..).flat_map(|value| match value.text == MY_WALLET {
            true => mine.iter().map(|it| Filled { role: value.role, ..it.clone() }).collect(),
            false => vec![value],
        });
        reading.roles.0 = spoken.collect();
        reading.left.retain(|at| !declared.contains(at));
        reading.is_doubtful &= reading.left.iter().any(|&at| self.is_subject(at));
        reading.unexplained = super::reading::runs(self.text, &reading.left);
        reading.calls = tool.calls(&reading.roles, self.text.typed(tokens.clone()));
    }
}
