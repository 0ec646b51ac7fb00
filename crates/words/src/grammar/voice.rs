//! Orders that are not in the imperative, put into it, so that a tool declares its forms in one
//! voice. Words are only moved, or dropped where they mark the voice, so all others are still
//! there to be accounted for.

use std::{collections::HashSet, ops::Range};

use super::{
    money, parties,
    text::{Text, is_sign},
};
use crate::{Kind, stem::among, token::Gap};

/// The most words that the subject of a passive may have.
const LONGEST_SUBJECT: usize = 12;
/// Words that make a clause a question, or part of one.
const ASKING: &str =
    "what whats which who whose why how when where whether if that is are does do did";

/// New text for a run of tokens.
type Edit = (Range<usize>, String);

struct Voice<'a> {
    text: &'a Text<'a>,
    verbs: &'a HashSet<&'static str>,
}

/// The text with its orders in the imperative. None if they all are.
pub(super) fn imperative(text: &Text<'_>, verbs: &HashSet<&'static str>) -> Option<String> {
    let (voice, typed) = (Voice { text, verbs }, &text.tokens.text);
    let (mut said, mut copied) = (String::new(), 0);
    for at in (0..text.len()).filter(|&at| !text.is_pasted(at)) {
        let edit = [Voice::passive, Voice::causative, Voice::nominal, Voice::verbless]
            .into_iter()
            .find_map(|rule| rule(&voice, at));
        let Some((tokens, new)) = edit else { continue };
        let span = voice.span(&tokens);
        let Some(before) = typed.get(copied..span.start) else { continue };
        if typed.get(span.clone()).is_none_or(|old| old.matches(is_sign).ne(new.matches(is_sign))) {
            continue;
        }
        // What stands between quotes is a value.
        if before.contains(['"', '“']) {
            break;
        }
        said.extend([before, &new]);
        copied = span.end;
    }
    (copied > 0).then(|| said + typed.get(copied..).unwrap_or_default())
}

impl Voice<'_> {
    /// The order's verb of which the word at `at` is another form.
    fn verb(&self, at: usize) -> Option<&'static str> {
        self.text.readings(at).iter().skip(1).find_map(|it| self.verbs.get(&**it).copied())
    }

    fn participle(&self, at: usize) -> Option<&'static str> {
        let word = self.text.word(at);
        let unchanged = self.verbs.get(word).copied().filter(|_| among(word, "split set put run"));
        self.verb(at).filter(|_| !word.ends_with("ing") && !word.ends_with('s')).or(unchanged)
    }

    /// Whether the words from `at` on could be an order, as far as the marks that follow show.
    fn is_stated(&self, at: usize) -> bool {
        let ends = |&next: &usize| self.text.tokens.gap(next) >= Gap::Sentence;
        let end = (at + 1..self.text.len()).take(64).find(ends).unwrap_or(self.text.len());
        !self.text.between(end).contains('?')
    }

    /// The words as typed, so that they can be moved.
    fn words(&self, tokens: Range<usize>) -> &str {
        self.text.tokens.text.get(self.span(&tokens)).unwrap_or_default()
    }

    /// The bytes of some tokens, with the sign that an amount such as `$5` starts with.
    fn span(&self, tokens: &Range<usize>) -> Range<usize> {
        let span = self.text.tokens.span(tokens);
        let before = self.text.tokens.text.get(..span.start).unwrap_or_default();
        before.trim_end_matches(is_sign).len()..span.end
    }

    /// "Alice should be paid 5 AVAX", where `at` is "be".
    fn passive(&self, at: usize) -> Option<Edit> {
        let (text, tokens) = (self.text, self.text.tokens);
        let modal = match (text.word(at), tokens.before(at, 1)) {
            ("be", "should" | "must" | "shall") => at - 1,
            ("be", "to") if among(tokens.before(at, 2), "needs need has have is are ought") => {
                at - 2
            }
            _ => return None,
        };
        let verb = self.participle(at + 1)?;
        let is_listed = |at: usize| {
            let last = at.saturating_sub(1 + usize::from(tokens.before(at, 1) == "and"));
            at > 0 && tokens.gap(at) < Gap::Sentence && text.value(last, Kind::Account).is_some()
        };
        let is_start = |&at: &usize| text.is_imperative(at) && !is_listed(at);
        let start = (modal.saturating_sub(LONGEST_SUBJECT)..modal).rfind(is_start)?;
        let is_order = self.is_stated(at) && !(start..modal).any(|at| among(text.word(at), ASKING));
        is_order.then(|| (start..at + 2, format!("{verb} {}", self.words(start..modal))))
    }

    /// "Please have 5 AVAX sent to alice". Without "please", "have alice paid" could be a question.
    fn causative(&self, at: usize) -> Option<Edit> {
        let text = self.text;
        let is_order = text.is_imperative(at)
            && among(text.word(at), "have get")
            && (among(text.tokens.before(at, 1), "please pls you")
                || (money::money(text, at + 1).is_some() && self.is_stated(at)));
        let near = (at + 2..at + 7).take_while(|&at| is_order && text.tokens.gap(at) <= Gap::Space);
        let mut forms = near.filter_map(|at| Some((at, self.participle(at)?)));
        let (end, verb) = forms.next().filter(|it| text.tokens.before(it.0, 1) != "been")?;
        Some((at..end + 1, format!("{verb} {}", self.words(at + 1..end))))
    }

    /// "Would you mind sending…", "preview a swap of…", "draft a transaction that revokes…".
    fn nominal(&self, at: usize) -> Option<Edit> {
        let text = self.text;
        let past = |at: usize, words| at + usize::from(text.goes_on_with(at, words));
        let (lead, next) = match text.word(at) {
            _ if !text.is_imperative(at) => return None,
            "mind" => ("", at + 1),
            "dry" if text.goes_on_with(at + 1, "run") => ("dry run: ", past(at + 2, "of")),
            "preview" | "dryrun" | "simulate" => ("dry run: ", at + 1),
            "prepare" | "draft" | "export" | "build" | "create" | "generate" => {
                let noun = past(past(at + 1, "a an"), "unsigned safe");
                let lead = match text.tokens.before(noun, 1) {
                    "safe" => "as a Safe transaction: ",
                    _ => "unsigned: ",
                };
                let is_transaction = text.goes_on_with(noun, "transaction tx txn batch");
                is_transaction.then(|| (lead, past(noun + 1, "to that which for")))?
            }
            _ => return None,
        };
        let next = past(next, "a an the");
        let word = text.word(next);
        let noun = match word {
            "payment" => Some("pay"),
            "deployment" => Some("deploy"),
            "revocation" => Some("revoke"),
            _ => self.verbs.get(word).copied(),
        };
        let verb = self.verb(next).filter(|_| !word.ends_with("ed")).or(noun)?;
        // A payment or a call has a simulation of its own, which any account can be the sender of.
        let has_own = text.word(at) == "simulate" && among(verb, "send pay transfer call");
        (!has_own).then(|| (at..past(next + 1, "of"), format!("{lead}{verb}")))
    }

    /// "5 AVAX to alice", as a whole request.
    fn verbless(&self, at: usize) -> Option<Edit> {
        let text = self.text;
        let is_first =
            at <= 3 && (0..at).all(|at| among(text.word(at), "please pls ok dry run preview"));
        let end = is_first.then(|| money::money(text, at)).flatten()?.end;
        let is_order = text.goes_on_with(end, "to for")
            && parties::named(text, end + 1).is_some()
            && self.is_stated(at)
            && !(end..text.len())
                .any(|at| text.is_imperative(at) && self.verbs.contains(text.word(at)));
        is_order.then(|| (at..at + 1, format!("send {}", self.words(at..at + 1))))
    }
}
