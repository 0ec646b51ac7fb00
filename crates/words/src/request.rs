//! Telling what a text asks for from what it only mentions.

use std::ops::Range;

use crate::{
    stem::{among, is_slip},
    token::{Gap, Tokens},
};

/// Words that may come before the verb of an order.
const COURTESIES: &str = "please pls kindly now just first also ok okay hey hi can could would will \
    you i we want wanna need like to let lets go ahead help me";
const CONJUNCTIONS: &str = "and then also plus afterwards but so";
const QUESTIONS: &str = "what whats why how when where which who whether is are was were does do \
    did has have can could will would should am any if";
const VERBS: &str = "add analyse analyze approve audit build buy calculate call chart check compare \
    compile confirm convert count create debug decode delegate deploy describe encode estimate \
    explain export fetch find fix follow generate get give grant inspect list look make mint move \
    pay plot prepare pull quote read remove report review revoke run scan see sell send set show \
    simulate stake summarise summarize swap tell top trace transfer unwrap validate verify work \
    wrap write";

/// Whether one of `verbs` stands in the imperative.
pub(crate) fn orders(tokens: &Tokens, verbs: &[&str]) -> bool {
    let mut may_order = true;
    tokens.all.iter().enumerate().any(|(at, token)| {
        may_order |= token.gap >= Gap::Clause || tokens.follows_colon(at);
        let is_it = |verb: &&str| {
            // "transfers" and "approved" are other forms, not slips.
            let may_slip = token.doubtful && !token.lower.starts_with(verb);
            token.lower == *verb || (may_slip && is_slip(&token.lower, verb))
        };
        let is_asked = among(tokens.before(at, 1), "i we")
            && among(tokens.before(at, 2), "can could would will");
        let is_order = may_order && !is_asked && verbs.iter().any(is_it);
        may_order =
            among(&token.lower, "and then") || (may_order && among(&token.lower, COURTESIES));
        is_order
    })
}

/// A request starts at a question word or a verb that opens a clause, and runs to the next one or
/// to the end of its sentence.
pub(crate) fn all(tokens: &Tokens) -> Vec<Range<usize>> {
    let mut requests: Vec<Range<usize>> = Vec::new();
    let (mut may_start, mut is_open) = (true, false);
    for (at, token) in tokens.all.iter().enumerate() {
        let word = token.lower.as_str();
        may_start |= token.gap >= Gap::Clause || tokens.follows_colon(at);
        is_open &= token.gap < Gap::Sentence;
        // "Show my portfolio and my node's uptime" asks twice with one verb.
        let shares_verb = is_open && tokens.before(at, 1) == "and" && among(word, "the my our");
        let opens =
            among(word, VERBS) || (among(word, QUESTIONS) && !among(tokens.before(at, 1), "i we"));
        if shares_verb || (may_start && opens) {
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
