//! Which parts of a text name the parties to an order. An address that is only asked about, warned
//! of or pasted is none: a model must not be able to pay it as if the operator had said so.

use std::{collections::HashSet, ops::Range};

use crate::{
    Kind, MY_WALLET, Words,
    request::{self, QUESTIONS},
    stem::among,
    token::{Gap, Tokens},
};

/// The verbs of orders that give away value or authority.
const WRITES: &[&str] = &[
    "add",
    "airdrop",
    "allow",
    "approve",
    "authorise",
    "authorize",
    "batch",
    "bridge",
    "burn",
    "buy",
    "call",
    "delegate",
    "deploy",
    "deposit",
    "disburse",
    "distribute",
    "enable",
    "execute",
    "export",
    "forward",
    "fund",
    "give",
    "grant",
    "invoke",
    "let",
    "make",
    "mint",
    "move",
    "pay",
    "prepare",
    "process",
    "refund",
    "reimburse",
    "remove",
    "repay",
    "revoke",
    "run",
    "sell",
    "send",
    "set",
    "settle",
    "split",
    "stake",
    "submit",
    "swap",
    "sweep",
    "tip",
    "top",
    "transfer",
    "unwrap",
    "wire",
    "withdraw",
    "wrap",
];
/// After one of those verbs, these make a request for information: "give me…", "make sure…".
const NO_WRITE: &str = "me us sure attention up";
/// The verbs of requests for information.
const READS: &str = "analyse analyze audit calculate chart check compare confirm count debug decode \
    describe estimate explain fetch find follow get inspect list look plot quote read report review \
    scan see show simulate summarise summarize tell trace validate verify";
/// Words that turn the rest of their clause into a warning.
const WARNINGS: &str = "not dont never except instead avoid";
/// Words that make a statement an accusation.
const ACCUSATIONS: &str = "attacker drained drainer hacked hacker lost phished phishing scam scammed \
    scammer stole stolen suspicious thief";
const PRONOUNS: &str = "it him her them they he she that this there those these both each";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mood {
    Order,
    Inquiry,
    Statement,
}

/// A sentence, or the part of one that makes one request.
struct Passage {
    mood: Mood,
    tokens: Range<usize>,
    /// Whether it has an address, a name or a file.
    has_party: bool,
    has_number: bool,
}

impl Passage {
    fn says(&self, tokens: &Tokens, words: &str) -> bool {
        self.tokens.clone().any(|at| among(tokens.word(at), words))
    }
}

impl Words {
    /// Whether the text orders something that would give away value or authority.
    pub fn orders_a_write(&self) -> bool {
        !write_orders(&self.tokens).is_empty()
    }

    /// The words and values among which an address or a file is a party to an order, a line each.
    pub fn naming_parties(&self) -> String {
        let (tokens, passages) = (&self.tokens, self.passages());
        let is_order = |it: &Passage| it.mood == Mood::Order;
        let lacks_a_party = passages.iter().any(|it| is_order(it) && !it.has_party);
        let mut naming = vec![false; passages.len()];
        let mut last_with_party = None;
        for (place, passage) in passages.iter().enumerate() {
            let names = match passage.mood {
                Mood::Order => true,
                Mood::Inquiry => false,
                Mood::Statement => {
                    (lacks_a_party || passage.has_number) && !passage.says(tokens, ACCUSATIONS)
                }
            };
            // "What does 0x… hold? Send it 1 AVAX."
            let refers_back = is_order(passage)
                && !passage.has_party
                && passage.has_number
                && passage.says(tokens, PRONOUNS);
            let meant = [names.then_some(place), last_with_party.filter(|_| refers_back)];
            for place in meant.into_iter().flatten() {
                naming.get_mut(place).into_iter().for_each(|it| *it = true);
            }
            last_with_party = passage.has_party.then_some(place).or(last_with_party);
        }
        let named = passages.iter().zip(naming).filter(|(_, names)| *names);
        let kept: HashSet<usize> = named.flat_map(|(it, _)| it.tokens.clone()).collect();
        let runs = own_words(tokens).into_iter().filter(|at| kept.contains(at));
        runs.map(|at| tokens.typed(at..at + 1)).collect::<Vec<_>>().join("\n")
    }

    fn passages(&self) -> Vec<Passage> {
        let (tokens, orders) = (&self.tokens, write_orders(&self.tokens));
        let requests: HashSet<usize> = request::all(tokens).iter().map(|it| it.start).collect();
        let mut passages: Vec<Passage> = Vec::new();
        for at in 0..tokens.len() {
            let word = tokens.word(at);
            let asks = among(word, QUESTIONS) || among(word, READS) || WRITES.contains(&word);
            let mood = match passages.last_mut() {
                _ if orders.contains(&at) => Mood::Order,
                _ if requests.contains(&at) && asks => Mood::Inquiry,
                Some(passage) if tokens.gap(at) < Gap::Sentence => {
                    passage.tokens.end = at + 1;
                    continue;
                }
                _ => Mood::Statement,
            };
            passages.push(Passage {
                mood,
                tokens: at..at + 1,
                has_party: false,
                has_number: false,
            });
        }
        for value in self.values() {
            let place = passages.partition_point(|it| it.tokens.end <= value.tokens.start);
            let Some(passage) = passages.get_mut(place) else { continue };
            passage.has_party |=
                matches!(value.kind, Kind::Account | Kind::File) && value.text != MY_WALLET;
            passage.has_number |= matches!(value.kind, Kind::Amount | Kind::Number);
        }
        passages
    }
}

fn write_orders(tokens: &Tokens) -> HashSet<usize> {
    let is_write = |&at: &usize| tokens.word(at) == "top" || !among(tokens.next(at + 1), NO_WRITE);
    request::imperatives(tokens, WRITES).filter(is_write).collect()
}

/// The tokens that are neither pasted JSON nor part of a warning such as "not 0x…".
fn own_words(tokens: &Tokens) -> Vec<usize> {
    let (mut depth, mut read, mut warns) = (0_usize, 0, false);
    let is_own = |&at: &usize| {
        let start = tokens.span(&(at..at + 1)).start;
        for mark in tokens.text.get(read..start).unwrap_or_default().chars() {
            match mark {
                '{' => depth += 1,
                '}' => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        read = start;
        warns = (warns && tokens.gap(at) < Gap::Clause) || among(tokens.word(at), WARNINGS);
        depth == 0 && !warns
    };
    (0..tokens.len()).filter(is_own).collect()
}
