//! Telling what a text asks for from what it only mentions.

use std::ops::Range;

use crate::{
    stem::{among, is_slip},
    token::{Gap, Shape, Token, Tokens},
};

/// Words that may come before the verb of an order.
const COURTESIES: &str = "please pls kindly now just first also ok okay hey hi can could would will \
    you u i id we want wanna need like to let lets go ahead help me so";
const CONJUNCTIONS: &str = "and then also plus afterwards but so";
pub(crate) const QUESTIONS: &str = "what whats why how when where which who whether is are was were does do \
    did has have can could will would should am any if";
const VERBS: &str = "add analyse analyze approve audit build buy calculate call chart check compare \
    compile confirm convert count create debug decode delegate deploy describe encode estimate \
    explain export fetch find fix follow generate get give grant inspect list look make mint move \
    pay plot prepare pull quote read remove report review revoke run scan see sell send set show \
    simulate stake summarise summarize swap tell top trace transfer unwrap validate verify work \
    wrap write";
/// Nouns that head a list of things to look up, as in "morning report: gas price, my balance".
const HEADINGS: &str = "report briefing rundown digest checklist summary overview";

/// Whether the verbs of a clause are no orders from `at` on: "did I wrap and send…".
fn stops_ordering(tokens: &Tokens, at: usize) -> bool {
    let asks = "did do can could would will should shall have if";
    among(tokens.word(at), "dont never")
        || (among(tokens.word(at), "i we") && among(tokens.before(at, 1), asks))
}

/// Where one of `verbs` stands in the imperative.
pub(crate) fn imperatives<'a>(
    tokens: &'a Tokens,
    verbs: &'a [&str],
) -> impl Iterator<Item = usize> + 'a {
    let places = tokens.all.iter().zip(imperative_places(tokens)).enumerate();
    places.filter_map(move |(at, (token, is_imperative))| {
        let is_it = |verb: &&str| {
            // "transfers" and "approved" are other forms, not slips.
            let may_slip = token.doubtful && !token.lower.starts_with(verb);
            token.lower == *verb || (may_slip && is_slip(&token.lower, verb))
        };
        (is_imperative && verbs.iter().any(is_it)).then_some(at)
    })
}

/// For each token, whether a verb in its place would be in the imperative.
pub(crate) fn imperative_places(tokens: &Tokens) -> Vec<bool> {
    let (mut may_order, mut is_only_talk, mut asks_who) = (true, false, false);
    let place = |(at, token): (usize, &Token)| {
        is_only_talk = (is_only_talk && token.gap < Gap::Clause) || stops_ordering(tokens, at);
        // "Who can upgrade, mint or pause it?" lists verbs, and orders none of them.
        asks_who = (asks_who && token.gap < Gap::Sentence && token.lower != "then")
            || (among(&token.lower, "can may could")
                && among(tokens.before(at, 1), "who anyone someone they owner"));
        may_order |= token.gap >= Gap::Clause || tokens.follows_colon(at);
        let is_imperative = may_order && !is_only_talk && !asks_who;
        may_order = among(&token.lower, "and then so")
            || (token.lower == "run" && tokens.before(at, 1) == "dry")
            || (may_order && among(&token.lower, COURTESIES));
        is_imperative
    };
    tokens.all.iter().enumerate().map(place).collect()
}

/// A request starts at a question word, a verb that opens a clause or an item of a report's list,
/// and runs to the next one or to the end of its sentence.
pub(crate) fn all(tokens: &Tokens) -> Vec<Range<usize>> {
    let mut requests: Vec<Range<usize>> = Vec::new();
    let (mut may_start, mut is_open, mut is_only_talk) = (true, false, false);
    let list = list_start(tokens).unwrap_or(tokens.len());
    for (at, token) in tokens.all.iter().enumerate() {
        let word = token.lower.as_str();
        is_only_talk = (is_only_talk && token.gap < Gap::Clause) || stops_ordering(tokens, at);
        if at == list {
            // The heading asks for nothing by itself.
            requests.pop_if(|heading| heading.end == at);
            (may_start, is_open) = (true, false);
        }
        may_start |= token.gap >= Gap::Clause || tokens.follows_colon(at);
        is_open &= token.gap < Gap::Sentence;
        // "Show my portfolio and my node's uptime" asks twice with one verb.
        let shares_verb = (tokens.before(at, 1) == "and" && among(word, "the my our"))
            || (token.gap == Gap::Clause && among(word, "my our"));
        let is_item = at >= list && !among(word, CONJUNCTIONS) && !is_in_pair(tokens, at);
        let opens = (!is_only_talk && (is_item || among(word, VERBS)))
            || (among(word, QUESTIONS) && !among(tokens.before(at, 1), "i we"));
        if (is_open && shares_verb) || (may_start && opens) {
            requests.push(at..at);
            (may_start, is_open) = (false, true);
        } else {
            may_start = among(word, CONJUNCTIONS) || (may_start && among(word, COURTESIES));
        }
        if let Some(request) = requests.last_mut().filter(|_| is_open) {
            request.end = at + 1;
        }
    }
    requests
}

/// The noun that heads a list of things to look up.
pub(crate) fn heading(tokens: &Tokens) -> Option<usize> {
    (0..list_start(tokens)?).find(|&at| among(tokens.word(at), HEADINGS))
}

/// The first item after "report:" or "report with", or after "report for 0x…:".
fn list_start(tokens: &Tokens) -> Option<usize> {
    let heading = (0..tokens.len()).find(|&at| among(tokens.word(at), HEADINGS))?;
    let is_first = |&at: &usize| {
        tokens.follows_colon(at) || among(tokens.before(at, 1), "with covering including")
    };
    (heading + 1..tokens.len()).take(6).find(is_first)
}

/// Whether the word only ends a pair: "in and out", "0x… and 0x…".
fn is_in_pair(tokens: &Tokens, at: usize) -> bool {
    tokens.before(at, 1) == "and" && (tokens.word(at) == "out" || !tokens.is(at, Shape::Word))
}
