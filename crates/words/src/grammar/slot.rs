//! The kinds of value that a pattern can ask for.

use std::ops::Range;

use avalanche_ai_types::{Decimal, U256};

use super::{money, parties, pattern::Role, range, roles::Filled, text::Text};
use crate::{
    Kind, number,
    stem::among,
    time,
    token::{Gap, Shape},
};

/// What "my last transaction" is given to a tool as.
pub const LAST_TRANSACTION: &str = "last";
/// Words that would make a memo's text an instruction.
const NO_MEMO: &str =
    "not dont never if unless when until every except only instead dry tomorrow later twice";

/// What payments are for.
const PURPOSES: &str = "invoice inv bill po order rent salary wage payroll bonus fee expense \
    reimbursement refund grant bounty tip gift donation service work consulting design development \
    audit hosting marketing legal travel lunch dinner coffee groceries gas milestone retainer \
    subscription sponsorship commission payment contribution deposit stipend hotel flight ticket \
    conference meal trip equipment laptop software license licence server maintenance support \
    logo website translation";
const MONTHS: &str = "january february march april may june july august september october november \
    december q1 q2 q3 q4";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    /// A value of this kind, as typed.
    Value(Kind),
    /// An address, a contact, or the speaker.
    Account,
    /// A contact, by its name, and not as the owner of something.
    Name,
    /// The speaker alone.
    Me,
    /// An address or a contact, and never the speaker.
    Other,
    /// An account, or what can only be meant as the name of one.
    Party,
    /// "The Safe" or "our multisig", as the name of a party.
    Multisig,
    /// Parties with commas or "and" between them.
    Parties,
    /// "my", or a party with `'s`.
    Whose,
    /// A `0x` address.
    Address,
    /// An address, a contact, or a token's symbol.
    Contract,
    /// A symbol, or a token's address.
    Asset,
    /// An amount and its asset. It fills two roles.
    Money,
    /// An amount of the coin.
    Coins,
    /// An amount with no asset.
    Quantity,
    /// A whole number, in digits or in words.
    Count,
    /// A transaction's hash, or "my last transaction".
    Transaction,
    /// "Today", for a tool that reads only the present and refuses any other time.
    Today,
    /// A period, in days.
    Days,
    /// A stretch of the past. It fills the roles that every scan has.
    Range,
    /// A name with a capital, as contracts and events have.
    Title,
    /// Quoted text, or the rest of the sentence.
    Memo,
    /// What a payment is for, in words that could be nothing else: "invoice 42", "March rent".
    Purpose,
    /// A function's arguments with commas or "and" between them. Text must be in quotes.
    Values,
    /// A number, a hash or an address, where an id of another kind belongs. The tool says so.
    Identifier,
    /// One word, number or value, exactly as typed up to the next space.
    Token,
    /// One word that is no value, as typed.
    Word,
    /// Whatever is left of the request, as typed.
    Rest,
    /// Pasted JSON.
    Json,
}

/// What a slot has matched.
#[derive(Default)]
pub(super) struct Found {
    pub(super) values: Vec<Taken>,
    /// The token after it.
    pub(super) end: usize,
}

/// One value of a slot.
pub(super) struct Taken {
    /// Which of the slot's roles it fills, or the role's name if that is always the same.
    pub(super) role: Result<usize, &'static str>,
    pub(super) text: String,
    pub(super) tokens: Range<usize>,
    /// Whether it is a name that nothing is known by.
    pub(super) is_unknown: bool,
}

impl Taken {
    /// The value in its role, given the roles that a pattern has for the slot.
    pub(super) fn cast(self, roles: &[Role]) -> Option<(Role, Filled)> {
        let Self { role, text, tokens, is_unknown } = self;
        let role = match role {
            Ok(place) => *roles.get(place)?,
            Err(name) => Role { name, takes_many: false },
        };
        Some((role, Filled { role: role.name, text, tokens, is_unknown }))
    }
}

impl Found {
    pub(super) fn one(text: impl Into<String>, tokens: Range<usize>) -> Self {
        let end = tokens.end;
        Self {
            values: vec![Taken { role: Ok(0), text: text.into(), tokens, is_unknown: false }],
            end,
        }
    }
}

/// Where a slot is looked for.
pub(super) struct Place<'a> {
    pub(super) text: &'a Text<'a>,
    pub(super) at: usize,
    /// The end of the request.
    pub(super) limit: usize,
    /// Whether the word at a place means something to the tool, and so is no name.
    pub(super) is_meaningful: &'a dyn Fn(usize) -> bool,
}

impl Slot {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "account" => Self::Account,
            "name" => Self::Name,
            "me" => Self::Me,
            "purpose" => Self::Purpose,
            "values" => Self::Values,
            "identifier" => Self::Identifier,
            "other" => Self::Other,
            "party" => Self::Party,
            "multisig" => Self::Multisig,
            "parties" => Self::Parties,
            "whose" => Self::Whose,
            "address" => Self::Address,
            "contract" => Self::Contract,
            "asset" => Self::Asset,
            "money" => Self::Money,
            "coins" => Self::Coins,
            "quantity" => Self::Quantity,
            "count" => Self::Count,
            "transaction" => Self::Transaction,
            "today" => Self::Today,
            "days" => Self::Days,
            "range" => Self::Range,
            "title" => Self::Title,
            "memo" => Self::Memo,
            "token" => Self::Token,
            "word" => Self::Word,
            "rest" => Self::Rest,
            "json" => Self::Json,
            kind => Self::Value(kind.parse().ok()?),
        })
    }

    pub(super) fn find(self, place: &Place<'_>) -> Option<Found> {
        let Place { text, at, limit, .. } = *place;
        let value = |kind| text.value(at, kind).map(|it| Found::one(&it.text, it.tokens.clone()));
        let found = match self {
            Self::Value(Kind::Time) => range::instant(text, at),
            Self::Value(Kind::Block) => {
                let block = text.value(at, Kind::Block)?;
                Some(Found::one(number::integer(&block.text)?.to_string(), block.tokens.clone()))
            }
            Self::Value(Kind::Period) => time::period(text.tokens, at)
                .map(|(period, end)| Found::one(period.to_string(), at..end)),
            Self::Value(kind) => value(kind),
            Self::Account => parties::account(text, at),
            Self::Name => parties::named(text, at)
                .filter(|it| text.tokens.is(at, Shape::Word) && !text.is_possessive(it.end - 1)),
            Self::Me => parties::speaker(text, at),
            Self::Purpose => purpose(text, at, limit),
            Self::Values => values(text, at, limit),
            Self::Identifier => [Kind::Number, Kind::Hash, Kind::Hex, Kind::NodeId]
                .into_iter()
                .find_map(value)
                .or_else(|| parties::address(text, at)),
            Self::Other => parties::named(text, at),
            Self::Party => parties::party(place),
            Self::Multisig => {
                parties::party(place).filter(|it| among(text.word(it.end - 1), "safe multisig"))
            }
            Self::Parties => parties::list(place),
            Self::Whose => parties::whose(place),
            Self::Address => parties::address(text, at),
            Self::Contract => parties::named(text, at).or_else(|| {
                value(Kind::Symbol).filter(|_| !among(text.word(at), "avax usd wei gwei navax"))
            }),
            Self::Asset => money::asset(text, at).map(|(asset, end)| Found::one(asset, at..end)),
            Self::Money => money::money(text, at),
            Self::Coins => money::coins(text, at),
            Self::Quantity => money::quantity(text, at),
            Self::Count => {
                let is_free = text.any_value(at).is_none_or(|it| it.kind == Kind::Number);
                number::count(text.word(at))
                    .filter(|_| is_free)
                    .map(|it| Found::one(it.to_string(), at..at + 1))
            }
            Self::Transaction => value(Kind::Hash).or_else(|| last_transaction(text, at)),
            Self::Today => (text.word(at) == "today").then(|| Found::one("today", at..at + 1)),
            Self::Days => time::period(text.tokens, at).map(|(period, end)| {
                let millionths = u128::from(period.seconds()) * 1_000_000 / 86_400;
                Found::one(Decimal::from_units(U256::from(millionths), 6).to_string(), at..end)
            }),
            Self::Range => range::range(text, at),
            Self::Title => title(place),
            Self::Memo => memo(text, at, limit),
            Self::Token => {
                let is_joined = |&next: &usize| {
                    let start = text.tokens.span(&(next - 1..next + 1));
                    text.tokens.text.get(start).is_some_and(|it| !it.contains(char::is_whitespace))
                };
                let end = at + 1 + (at + 1..limit).take_while(is_joined).count();
                let tail = text.between(end).split_whitespace().next().unwrap_or_default();
                let tail: String = tail.chars().take_while(|c| "+/=".contains(*c)).collect();
                Some(Found::one(format!("{}{tail}", text.typed(at..end)), at..end))
            }
            Self::Word => {
                let is_plain =
                    text.any_value(at).is_none() && !crate::stem::is_stop_word(text.word(at));
                (is_plain
                    && text.tokens.is(at, Shape::Word)
                    && !text.is_among(at, "function method contract new"))
                .then(|| Found::one(text.typed(at..at + 1), at..at + 1))
            }
            Self::Rest => {
                let (before, after) = (text.between(at), text.between(limit));
                let opening = before.trim_start_matches(|c| !"(-[\"".contains(c));
                let closing = after.trim_end_matches(|c| !")]\"".contains(c));
                Some(Found::one(format!("{opening}{}{closing}", text.typed(at..limit)), at..limit))
            }
            Self::Json => {
                let (whole, length) =
                    (&text.tokens.text, (at..limit).take_while(|&at| text.is_pasted(at)).count());
                let json =
                    whole.get(whole.find('{')?..=whole.rfind('}')?).filter(|_| length > 0)?;
                Some(Found::one(json, at..at + length))
            }
        };
        found.filter(|found| found.end <= limit)
    }
}

fn last_transaction(text: &Text<'_>, at: usize) -> Option<Found> {
    let start = at + usize::from(among(text.word(at), "my our"));
    let adjective = start + usize::from(text.word(start) == "most");
    let is_last = (among(text.word(adjective), "last latest previous recent")
        || (start > at && among(text.word(adjective), "pending stuck")))
        && text.goes_on_with(adjective + 1, "transaction tx txn payment transfer swap deployment");
    // "The stuck transaction 0x…" is that one.
    (is_last && text.value(adjective + 2, Kind::Hash).is_none())
        .then(|| Found::one(LAST_TRANSACTION, at..adjective + 2))
}

fn title(place: &Place<'_>) -> Option<Found> {
    let Place { text, at, .. } = *place;
    let typed = text.typed(at..at + 1);
    let is_title = typed.starts_with(char::is_uppercase)
        && typed.chars().all(char::is_alphanumeric)
        && text.tokens.gap(at) < Gap::Sentence
        && !crate::stem::is_stop_word(text.word(at))
        && text.any_value(at).is_none_or(|it| matches!(it.kind, Kind::Account | Kind::Symbol))
        && !typed.starts_with("0X");
    is_title.then(|| Found::one(typed, at..at + 1))
}

fn purpose(text: &Text<'_>, at: usize, limit: usize) -> Option<Found> {
    let is_noun =
        |at: usize| text.is_among(at, PURPOSES) && text.value(at, Kind::Account).is_none();
    let is_reference = |at: usize| {
        let is_numbered = among(text.tokens.before(at, 1), "invoice inv bill po order milestone")
            || among(text.tokens.before(at, 1), MONTHS)
            || text.tokens.gap(at) == Gap::Attached;
        is_numbered
            && text.word(at).starts_with(|c: char| c.is_ascii_digit())
            && text.any_value(at).is_none_or(|it| matches!(it.kind, Kind::Number | Kind::Time))
    };
    let describes = |at: usize| {
        among(text.word(at), MONTHS) || among(text.word(at), "his her their our my team monthly")
    };
    let belongs = |&next: &usize| {
        (next == at || text.tokens.gap(next) <= Gap::Space)
            && text.signs_before(next).is_none()
            && (is_noun(next) || describes(next) || is_reference(next))
    };
    let mut end = at + (at..limit.min(at + 8)).take_while(belongs).count();
    // "For rent monthly" asks for a repetition.
    end -= usize::from(end > at && text.word(end - 1) == "monthly");
    (at..end).any(is_noun).then(|| Found::one(text.typed(at..end), at..end))
}

fn values(text: &Text<'_>, at: usize, limit: usize) -> Option<Found> {
    let one = |at: usize| match text.any_value(at) {
        _ if text.between(at).ends_with('"') => {
            let end = (at + 1..=limit).find(|&end| text.between(end).contains('"'))?;
            Some((format!("\"{}\"", text.typed(at..end)), end))
        }
        Some(value)
            if matches!(value.kind, Kind::Number | Kind::Account | Kind::Hash | Kind::Hex) =>
        {
            Some((value.text.clone(), value.tokens.end))
        }
        _ => among(text.word(at), "true false").then(|| (text.word(at).to_owned(), at + 1)),
    };
    let (mut all, mut end) = one(at)?;
    while let Some((value, next)) = match text.word(end) {
        "and" => one(end + 1),
        _ => one(end).filter(|_| text.between(end).contains(',')),
    } && next <= limit
    {
        (all, end) = (format!("{all}, {value}"), next);
    }
    Some(Found::one(all, at..end))
}

fn memo(text: &Text<'_>, at: usize, limit: usize) -> Option<Found> {
    let quotes = ['"', '“', '”', '\'', '‘', '’'];
    let is_quoted = text.between(at).ends_with(quotes);
    let ends = |next: &usize| match is_quoted {
        true => text.between(*next).contains(quotes),
        false => *next == limit || text.tokens.gap(*next) >= Gap::Clause,
    };
    let end = (at + 1..=limit).find(ends)?;
    // Without quotes, nothing shows where the memo ends and the order goes on.
    let could_order = |at: usize| {
        among(text.word(at), NO_MEMO)
            || among(text.word(at), "to from on and each")
            || text.any_value(at).is_some_and(|it| !matches!(it.kind, Kind::Number | Kind::Time))
    };
    (is_quoted || !(at..end).any(could_order)).then(|| Found::one(text.typed(at..end), at..end))
}
