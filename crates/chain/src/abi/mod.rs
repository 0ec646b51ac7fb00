//! Between what people write and the bytes that contracts take and give.
//!
//! In JSON, integers are decimal strings, addresses carry their checksum, bytes are `0x` hex, and a
//! tuple is an object if all its members have names and an array otherwise.

mod decode;
mod encode;
mod parse;
mod sound;

use std::{collections::HashMap, sync::LazyLock};

use alloy_json_abi::Error;
pub use alloy_json_abi::{Event, Function, JsonAbi, Param};
use alloy_primitives::Selector;
use avalanche_ai_types::{
    B256, Bytes, Problem, Result,
    text::{count, quoted, shorten, suggest},
};
pub use decode::{Argument, Decoded, decode_event, decode_values};
pub use encode::{encode_call, encode_values, split_list};
pub use parse::{parse_abi, parse_event, parse_function};

/// Functions, events and errors by selector. Of two that fit, the one added later is used.
#[derive(Clone, Debug, Default)]
pub struct Abis {
    functions: HashMap<Selector, Function>,
    /// ERC-20 and ERC-721 events share topics, and differ in what they index.
    events: HashMap<B256, Vec<Event>>,
    errors: HashMap<Selector, Error>,
}

static STANDARD: LazyLock<Abis> = LazyLock::new(|| {
    let mut abis = Abis::default();
    abis.add(&parse_abi(include_str!("../../data/standard.abi")).unwrap_or_default());
    abis
});

impl Abis {
    /// The token standards, wrapped coins, Ownable, AccessControl and OpenZeppelin's errors. Clone
    /// it to add more.
    pub fn standard() -> &'static Self {
        &STANDARD
    }

    /// Adds a contract's ABI.
    pub fn add(&mut self, abi: &JsonAbi) {
        self.functions.extend(abi.functions().map(|it| (it.selector(), it.clone())));
        self.errors.extend(abi.errors().map(|it| (it.selector(), it.clone())));
        for event in abi.events().filter(|it| !it.anonymous) {
            let same_topic = self.events.entry(event.selector()).or_default();
            same_topic.retain(|it| it != event);
            same_topic.push(event.clone());
        }
    }

    /// The function that `text` means: a signature, or a known name with this many arguments. A
    /// signature with no return types gets those of the known function.
    pub fn function(&self, text: &str, arguments: usize) -> Result<Function> {
        if text.contains('(') {
            let given = parse_function(text)?;
            let known = self.by_selector(given.selector());
            let known =
                known.filter(|it| given.outputs.is_empty() && it.signature() == given.signature());
            return Ok(known.cloned().unwrap_or(given));
        }
        let name = text.trim();
        let named: Vec<_> = self.named(name).collect();
        let mut fitting = named.iter().filter(|it| it.inputs.len() == arguments);
        if let (Some(function), None) = (fitting.next(), fitting.next()) {
            return Ok((*function).clone());
        }
        let mut signatures: Vec<String> = named.iter().map(|it| it.signature()).collect();
        signatures.sort_unstable();
        let hint = if signatures.is_empty() {
            let similar = self.functions.values().find(|it| it.name.eq_ignore_ascii_case(name));
            let similar = similar.map(|it| format!("Did you mean `{}`? ", it.name));
            similar.unwrap_or_default()
                + "Give its signature, such as `balanceOf(address)(uint256)`."
        } else {
            format!("Give its signature. {}", suggest(name, signatures.iter().map(String::as_str)))
        };
        let arguments = count(arguments, "argument");
        let message =
            format!("no one known function is called {} and takes {arguments}", quoted(name));
        Err(Problem::input("unknown-function", message, hint))
    }

    /// Every known function of this name.
    pub fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Function> {
        self.functions.values().filter(move |it| it.name == name)
    }

    /// The function with this selector.
    pub fn by_selector(&self, selector: Selector) -> Option<&Function> {
        self.functions.get(&selector)
    }

    /// The error with this selector, as Solidity declares it.
    pub fn error_declaration(&self, selector: Selector) -> Option<String> {
        let Error { name, inputs } = self.errors.get(&selector)?;
        let inputs: Vec<_> =
            inputs.iter().map(|it| format!("{} {}", it.selector_type(), it.name)).collect();
        Some(format!("error {name}({})", inputs.join(", ")))
    }

    /// Every known event.
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.events.values().flatten()
    }

    /// Calldata, if its function is known and its arguments fit.
    pub fn decode_call(&self, data: &[u8]) -> Option<Decoded> {
        let (selector, rest) = data.split_first_chunk::<4>()?;
        let function = self.by_selector(selector.into())?;
        let arguments = decode_values(&function.inputs, rest)?;
        Some(Decoded { name: function.name.clone(), signature: function.signature(), arguments })
    }

    /// A log, if its event is known and its values fit.
    pub fn decode_log(&self, topics: &[B256], data: &[u8]) -> Option<Decoded> {
        let events = self.events.get(topics.first()?)?;
        events.iter().rev().find_map(|event| decode_event(event, topics, data))
    }

    /// Revert data, if its error is known and its values fit.
    pub fn decode_error(&self, data: &[u8]) -> Option<Decoded> {
        let (selector, rest) = data.split_first_chunk::<4>()?;
        let error = self.errors.get(&Selector::from(selector))?;
        let arguments = decode_values(&error.inputs, rest)?;
        Some(Decoded { name: error.name.clone(), signature: error.signature(), arguments })
    }

    /// Any revert data as one line. The contract chose the words, so they are untrusted.
    pub fn explain_revert(&self, data: &[u8]) -> String {
        let Some(error) = self.decode_error(data) else {
            return match data {
                [] => "no reason given".to_owned(),
                _ => format!(
                    "unknown error {}",
                    shorten(&Bytes::copy_from_slice(data).to_string(), 140)
                ),
            };
        };
        match (&*error.signature, error.arguments.as_slice()) {
            ("Error(string)", [reason]) => shorten(&reason.text(), 300).into_owned(),
            ("Panic(uint256)", [code]) => {
                let kind =
                    code.text().parse().ok().and_then(alloy_sol_types::PanicKind::from_number);
                kind.map_or_else(|| error.to_string(), |kind| format!("panic: {kind}"))
            }
            _ => error.to_string(),
        }
    }

    /// The problem of a call that reverted with `data`.
    pub fn revert_problem(&self, data: &[u8]) -> Problem {
        crate::untrusted::reverted(&self.explain_revert(data))
    }
}
