//! The words that change nothing about a request, whatever its tool.
//!
//! These lists say what may be passed over. A word that is in none of them, and in none of a tool's
//! forms, is named back to whoever said it.

/// Courtesies, and the network, which is chosen before a request is read.
pub(super) const ANYWHERE: &[&str] = &[
    "please|pls|plz|kindly|thanks|thx|cheers|hey|hi|hello|ok|okay",
    "thank you",
    "^ (can|could|would|will) you",
    "^ i|we|id (want|wanna|need|would like|like|wish) [you] [to]",
    "^ id like [you] [to]",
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
pub(super) const IN_A_QUESTION: &str = "a ability able about across actually again all already \
    also am an analyse analyze and any anymore anything are as ask assess at avalanche be been \
    being belong break breakdown by calculate can chain check compare compute confirm could \
    count curious current currently describe detail determine did display do does done down easy \
    else english enough evaluate even exactly examine explain far fetch figure find first for \
    from full generate get give go going got grab had has have having he hello help her here him \
    his how i idea identify im in info information inspect into investigate is it its just kind \
    know lately latest let like list look lookup made make many me mean mine moment more morning \
    much my need network new nice of on onchain one our out overview perform plain please print \
    provide pull query question quick quickly read really recently remind report retrieve review \
    right run s say scan search see seem she show simple so some someone state still summarise \
    summarize summary sure tell term than that the their them then there these they thing think \
    this those to total treasurer try understand up us ve verify via view want was we were what \
    whats when where which who whos whole whose why will with wonder wondering word would yet you your";

/// Harmless in a question by itself. Beside an order, they could make it depend on the answer.
pub(super) const HEDGES: &str = "if whether or should but not no when";
