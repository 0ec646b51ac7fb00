//! Requests that no one tool serves: those that the runtime answers itself, and those that take
//! several tools.

use avalanche_ai_gate::{CANCEL, MY_WALLET, SPEED_UP};
use avalanche_ai_tools::has_range;
use avalanche_ai_types::{Problem, Result};
use avalanche_ai_words::grammar::{Arguments, Entry, Forms, Mood, Reading, need};
use serde_json::Value;

/// What the runtime does itself, with no domain.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Errand {
    Help,
    ListContacts,
    AddressOf(String),
    AddContact {
        name: String,
        address: String,
    },
    RemoveContact(String),
    /// One of the tools behind `outbox speed-up` and `outbox cancel`.
    Replace {
        tool: &'static str,
        arguments: Arguments,
    },
}

pub(super) const fn entry(name: &'static str, mood: Mood, forms: &'static Forms) -> Entry {
    Entry { name, mood, forms, shared: &[], shared_says: "" }
}

pub(super) const ENTRIES: [Entry; 8] = [
    entry("help", Mood::Question, &HELP),
    entry("contacts", Mood::Question, &CONTACTS),
    entry("address", Mood::Question, &ADDRESS),
    entry("add contact", Mood::Order, &ADD_CONTACT),
    entry("remove contact", Mood::Order, &REMOVE_CONTACT),
    entry("report", Mood::Question, &REPORT),
    entry("confirmations", Mood::Question, &CONFIRMATIONS),
    entry("hacked", Mood::Question, &HACKED),
];

const HELP: Forms = Forms {
    says: "what can be asked",
    asks: &[
        "what * can you do|help",
        "what can i ask|do",
        "^ help",
        "(who|what) are you",
        "how (do i use|does) this|it|you",
        "(get started|getting started)",
        "your capabilities|commands|features",
        "(what|which) commands|tools|features",
    ],
    harmless: "work use support thing example time",
    ..Forms::NONE
};

const CONTACTS: Forms = Forms {
    says: "the address book",
    example: "List my contacts",
    asks: &[
        "!contacts|payees",
        "!address book",
        "!contact list",
        "saved addresses",
        "<address> saved",
        "whose address is <address>",
    ],
    roles: &["is <:name> in", "<:address> saved", "address is <:address>"],
    harmless: "saved known name who whose i my our",
    ..Forms::NONE
};

const ADDRESS: Forms = Forms {
    says: "the address of {name}",
    example: "What is my address?",
    asks: &[
        "(what is|whats|what|show|show me|give me|tell me) <name:party> address",
        "(what is|whats|what|show|show me|give me|tell me|where is) <name:me>",
        "(what is|whats|what|show|show me) <name:name>",
        "address of|for <name:party>",
        "which|what wallet|account|address * am i|we",
        "who am i",
        "(what is|whats|show|show me) <name:whose> c|p|x chain address",
        "where * (pay|send) * me",
        "who is <name:name>",
        "!where is <name:name> deployed",
        "address * saved|stored for|as|under <name:party>",
        "address do i|we have for <name:party>",
        "which address|wallet is <name:me>",
        "where * (pay|send) * us",
        "pay me * where",
        "<name:me>",
    ],
    harmless: "use wallet address account receiving deposit money client customer i",
    build: |mut roles| {
        roles.default_to("name", MY_WALLET);
        Ok(roles.each())
    },
    ..Forms::NONE
};

const ADD_CONTACT: Forms = Forms {
    says: "Add the contact[ {name}][ with the address {address}]",
    example: "Add the contact dave with the address 0x…",
    asks: &[
        "!^ add|save|create|store * contact|contacts",
        "!^ add|save|put * address book",
        "^ add|save|store|name|label|remember <address:address> as",
        "^ add|save <name:party> as|at <address>",
        "!^ new contact",
        "!^ new|add vendor|supplier|payee|contractor|employee <name:party>",
    ],
    roles: &[
        "[with|as|at|for] [address|wallet] <address:address>",
        "(as|named|called|for|under) <name:party>",
        "@ <name:party>",
        "to|in [my|our] (contacts|contact list|address book)",
        "as [new] contact",
        "[under] name <name:party>",
    ],
    harmless: "new",
    needs: &[need("name", "Under which name?"), need("address", "With which address?")],
    ..Forms::NONE
};

const REMOVE_CONTACT: Forms = Forms {
    says: "Remove the contact[ {contact}]",
    example: "Remove the contact alice",
    asks: &["!^ remove|delete|forget * contact|contacts", "!^ remove|delete * address book"],
    roles: &["from [my|our] (contacts|contact list|address book)", "@ <contact:party>"],
    needs: &[need("contact", "Which contact?")],
    ..Forms::NONE
};

const REPORT: Forms = Forms {
    example: "Treasury report for last month",
    asks: &[
        "!(<address:name>|<address:whose>) report|summary",
        "!morning|daily|weekly|monthly|quarterly|treasury|treasurer|financial|spending report|summary|briefing|overview",
        "!^ prepare|create|draft|export|make * report|summary",
        "report for|on <range>",
        "!report|summary|overview of|on|for <address:name>",
    ],
    roles: &[
        "<_:range>",
        "for|of|on <address:other>",
        "weekly => _back=7d",
        "monthly => _back=30d",
        "quarterly => _back=90d",
    ],
    harmless: "morning treasurer treasury run prepare generate over past last",
    build: |mut roles| {
        roles.default_to("address", MY_WALLET);
        if !has_range(&roles) {
            roles.set("since", roles.one("_back").unwrap_or("24h").to_owned() + " ago");
        }
        Ok(roles.each())
    },
    ..Forms::NONE
};

const CONFIRMATIONS: Forms = Forms {
    asks: &["!confirmations * <transaction>", "!<transaction> * confirmations"],
    roles: &["<hash:transaction>"],
    harmless: "transaction tx txn hash",
    ..Forms::NONE
};

const HACKED: Forms = Forms {
    asks: &[
        "!<account> (was|were|got|has been|have been|is|is being|am|might be|may be|may have been) hacked|compromised|drained|phished|scammed|robbed",
        "!(was|were|am|have|has|did) <account> [been|get] hacked|compromised|drained|phished|scammed",
        "!my|our (seed [phrase]|[private] key|mnemonic) * leaked|stolen|exposed|compromised",
        "!typed|entered|gave|shared|pasted|leaked * (seed [phrase]|private key|mnemonic)",
        "!my|our funds|tokens|money|coins (was|were|got|have been|has been) stolen|drained",
        "!tokens|funds|money (is|are) leaving <account>",
        "!signed * phishing|scam|fake|malicious",
        "!someone|somebody|attacker|hacker (drained|hacked|is draining|emptied) <account>",
        "!someone|somebody|attacker|hacker (drained|stole|is draining) my|our",
    ],
    roles: &["<address:other>"],
    harmless: "think wallet account urgent fund gone stolen just believe site fake scam phishing link something usdc usdt avax",
    build: |mut roles| {
        roles.default_to("address", MY_WALLET);
        Ok(roles.each())
    },
    ..Forms::NONE
};

/// The tools that a request calls, with their arguments.
pub(super) fn calls(name: &'static str, arguments: &Arguments) -> Vec<(&'static str, Arguments)> {
    let address = || arguments.get("address").cloned().unwrap_or_default();
    let holdings =
        || ("portfolio", Arguments::from_iter([("address".into(), vec![address()].into())]));
    match name {
        "report" => vec![
            holdings(),
            ("address_activity", arguments.clone()),
            ("budget_status", Arguments::new()),
        ],
        "hacked" => vec![
            ("approvals_scan", arguments.clone()),
            ("address_activity", arguments.clone()),
            holdings(),
        ],
        "address_activity" if let Some(search) = as_payments(arguments) => {
            vec![("payment_find", search)]
        }
        "confirmations" => vec![("tx_get", arguments.clone())],
        tool => vec![(tool, arguments.clone())],
    }
}

/// A question about an account's transfers, as a search for payments, if its answer must include
/// those of the coin. They leave no events, so only that search finds them.
fn as_payments(transfers: &Arguments) -> Option<Arguments> {
    let mut search = transfers.clone();
    let token = transfers.get("token").and_then(Value::as_str);
    let sides = match (search.remove("direction")?.as_str()?, token) {
        _ if transfers.contains_key("format") => return None,
        ("out", None | Some("AVAX")) => ["from", "to"],
        ("in", Some("AVAX")) => ["to", "from"],
        _ => return None,
    };
    for (party, side) in ["address", "counterparty"].into_iter().zip(sides) {
        let named = search.remove(party);
        search.extend(named.map(|it| (side.to_owned(), it)));
    }
    Some(search)
}

/// What to say after the answers to a request.
pub(super) fn advice(name: &str) -> &'static str {
    match name {
        "hacked" => {
            "What to do now:\n\
            1. If the key or seed phrase may be known to somebody else, revoking does not help. Move what is left to a new wallet, with \"Send all my USDC to 0x…\" for each token and the AVAX last.\n\
            2. If you only signed something, \"Revoke all my approvals\" stops further losses.\n\
            3. \"Trace the funds that left my wallet\" shows where they went, for a report to exchanges or the police.\n\
            Never give your seed phrase to anybody, this program included."
        }
        "confirmations" => {
            "On Avalanche, a transaction is final as soon as it is in a block, so confirmations are not counted."
        }
        _ => "",
    }
}

impl Errand {
    /// The errand among `readings`, if there is one, and how it was understood. It must be alone.
    pub(super) fn among(readings: &[&Reading]) -> Result<Option<(Self, String)>> {
        let errands = readings.iter().filter_map(|reading| {
            let call = reading.calls.as_ref().ok()?.first()?;
            let mut understood = format!("Understood as: {}.", reading.entry.say(call));
            if !reading.unexplained.is_empty() {
                let ignored =
                    super::refusals::named(reading.unexplained.iter().map(String::as_str));
                understood += &format!(" Ignored: {ignored}.");
            }
            Some((Self::of(reading.entry.name, call)?, understood))
        });
        match errands.into_iter().next() {
            Some((_, understood)) if readings.len() > 1 => Err(Problem::input(
                "unsupported",
                format!(
                    "nothing was done, since one part of this is done only by itself. {understood}"
                ),
                "Ask for each part in turn.",
            )),
            errand => Ok(errand),
        }
    }

    fn of(name: &'static str, arguments: &Arguments) -> Option<Self> {
        let text = |role| Some(arguments.get(role)?.as_str()?.to_owned());
        Some(match name {
            "help" => Self::Help,
            "contacts" => Self::ListContacts,
            "address" => Self::AddressOf(text("name")?),
            "add contact" => Self::AddContact { name: text("name")?, address: text("address")? },
            "remove contact" => Self::RemoveContact(text("contact")?),
            SPEED_UP | CANCEL => Self::Replace { tool: name, arguments: arguments.clone() },
            _ => return None,
        })
    }
}
