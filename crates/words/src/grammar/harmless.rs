//! The words that change nothing about a request, whatever its tool.
//!
//! These lists say what may be passed over. A word that is in none of them, and in none of a tool's
//! forms, is named back to whoever said it.

use avalanche_ai_types::Result;

use super::{
    pattern::Pattern,
    vocabulary::{Vocabulary, WordSet},
};

/// The lists of this file, ready to be matched.
pub(super) struct Common {
    pub(super) anywhere: Vec<Pattern>,
    pub(super) in_a_question: WordSet,
    pub(super) qualifiers: WordSet,
}

impl Common {
    pub(super) fn new(vocabulary: &mut Vocabulary) -> Result<Self> {
        Ok(Self {
            anywhere: ANYWHERE
                .iter()
                .map(|it| Pattern::parse(it, vocabulary))
                .collect::<Result<_>>()?,
            in_a_question: vocabulary.add_all(IN_A_QUESTION),
            qualifiers: vocabulary.add_all(QUALIFIERS),
        })
    }
}

/// Courtesies, and the network, which is chosen before a request is read.
const ANYWHERE: &[&str] = &[
    "please|pls|plz|kindly|thanks|thx|cheers|hey|hi|hello|yo|gm|ok|okay",
    ", [good] morning|afternoon|evening ,",
    ", good morning|afternoon|evening",
    "thank you",
    "^ (can|could|would|will) you",
    "^ i|we|id (want|wanna|need|would like|like|wish) [you] [to]",
    "^ id like [you] [to]",
    "^ take|have a look",
    "^ i|we like that you",
    "^ (go ahead [and]|help me [to]|lets|let|just|now|first|also|next|so|quickly)",
    "(right now|right away|straight away|at once|immediately|asap|now|today|for me)",
    "(on|in|via|using|over) [avalanche|avax] <:network> [c chain] [network|testnet|chain|net|l1]",
    "on [avalanche|avax] c chain",
    "on avalanche|avax|cchain",
    "<:network>",
    "[and] [then] (tell me|let me know) (if|whether|when) it (worked|works|went through|is done)",
];

/// What links the words of an order, or one order to the next.
pub(super) const IN_AN_ORDER: &str = "the a an exactly";
pub(super) const CONJUNCTIONS: &str = "and then also afterwards finally";

/// What a question is made of, besides its subject.
const IN_A_QUESTION: &str = "a ability able about across actually again all already also am an analyse \
    analyze and any anybody anymore anyone anything approximately are as ask assess at avalanche \
    be been being belong break breakdown but by calculate can chain check compute confirm could \
    curious current currently describe detail determine did display do does done down easy english \
    evaluate even every exactly examine explain far fetch figure find for from full generate get \
    give go going got grab had has have having he hello help her here him his how i idea identify \
    if im in info information inspect into investigate is it its just kind know lately latest let \
    like list look lookup made make many me mean mine moment morning much my need network new nice of \
    on onchain one or our out overview perform plain please print provide pull query question \
    quick quickly read really recently remind report retrieve review right roughly run s say scan \
    search see seem she should show simple so some someone sorry state still summarise summarize \
    summary sure tell term that the their them then there these they thing think this those to \
    treasurer try understand up us ve verify via view want was we were what whats whether which \
    whole with wonder wondering word would yet you your";

/// Words that change what a question asks: they negate, rank, count, compare, or ask for a person,
/// a time or a reason. One is understood only where a pattern has it in that very place, or if the
/// tool declares that its answer covers it.
const QUALIFIERS: &str = "not no never none nothing without except only other else instead first \
    last oldest newest most least largest biggest smallest highest lowest best worst top total \
    count average each per twice often compare than more less over under above below before \
    after between why when where who whom whose will would next";

/// Words of a question that could make an order beside it depend on the answer.
pub(super) const HEDGES: &str = "if whether or should but not no when";
