//! From bytes to exact JSON and one-line text.

use std::{collections::HashSet, fmt};

use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_json_abi::{Event, Param};
use alloy_primitives::hex;
use avalanche_ai_types::{
    B256,
    text::{one_line, printable, shorten},
};
use serde::Serialize;
use serde_json::Value;

use super::{encode::resolve, sound::is_sound};

/// The most characters of one value on a line of text. The JSON keeps all of it.
const MAX_SHOWN: usize = 200;

/// A call, an event or an error. Displays as `name(a: 1, b: 2)`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Decoded {
    /// Its name.
    pub name: String,
    /// Its name and types, as they are hashed.
    pub signature: String,
    /// Its values, in order.
    pub arguments: Vec<Argument>,
}

/// One decoded value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Argument {
    /// Its name, which may be empty.
    pub name: String,
    /// Its Solidity type.
    #[serde(rename = "type")]
    pub kind: String,
    /// The value. Strings have lost their control and invisible characters.
    pub value: Value,
}

impl Decoded {
    /// Whether a stranger could have put words in it.
    pub fn has_text(&self) -> bool {
        self.arguments.iter().any(Argument::has_text)
    }
}

impl Argument {
    /// Whether a stranger could have put words in it.
    pub fn has_text(&self) -> bool {
        self.kind.contains("string")
    }

    /// The whole value on one line.
    pub fn text(&self) -> String {
        match &self.value {
            Value::String(text) => one_line(text),
            list if self.has_text() => list.to_string(),
            list => list.to_string().replace('"', "").replace(',', ", ").replace(':', ": "),
        }
    }
}

impl fmt::Display for Decoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments: Vec<String> = self.arguments.iter().map(Argument::to_string).collect();
        write!(f, "{}({})", one_line(&self.name), arguments.join(", "))
    }
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.name.is_empty() {
            write!(f, "{}: ", one_line(&self.name))?;
        }
        let text = self.text();
        let text = shorten(&text, MAX_SHOWN);
        if self.kind == "string" { write!(f, "{text:?}") } else { f.write_str(&text) }
    }
}

/// Arguments or return values, if `data` holds values of these types.
pub fn decode_values(params: &[Param], data: &[u8]) -> Option<Vec<Argument>> {
    let types: Vec<DynSolType> = params.iter().map(|it| resolve(it).ok()).collect::<Option<_>>()?;
    if !is_sound(&types, data) {
        return None;
    }
    let DynSolValue::Tuple(values) = DynSolType::Tuple(types).abi_decode_sequence(data).ok()?
    else {
        return None;
    };
    let argument = |(param, value): (&Param, DynSolValue)| Argument {
        name: param.name.clone(),
        kind: param.selector_type().into_owned(),
        value: to_json(value, &param.components),
    };
    Some(params.iter().zip(values).map(argument).collect())
}

/// A log, if it is one of `event`. An indexed string, array or tuple is given as its hash.
pub fn decode_event(event: &Event, topics: &[B256], data: &[u8]) -> Option<Decoded> {
    let mut topics = topics.iter();
    if topics.len() != event.num_topics() || !event.anonymous && *topics.next()? != event.selector()
    {
        return None;
    }
    let params = event.inputs.iter().map(|it| {
        let (ty, name, components) = (it.ty.clone(), it.name.clone(), it.components.clone());
        (it.indexed, Param { ty, name, components, internal_type: None })
    });
    let in_data: Vec<Param> = params.clone().filter(|it| !it.0).map(|it| it.1).collect();
    let mut in_data = decode_values(&in_data, data)?.into_iter();
    let arguments = params.map(|(indexed, mut param)| {
        if !indexed {
            return in_data.next();
        }
        if matches!(&*param.ty, "string" | "bytes" | "tuple") || param.ty.ends_with(']') {
            (param.ty, param.components) = ("bytes32".into(), Vec::new());
        }
        decode_values(&[param], topics.next()?.as_slice())?.pop()
    });
    let arguments = arguments.collect::<Option<_>>()?;
    Some(Decoded { name: event.name.clone(), signature: event.signature(), arguments })
}

/// `members` describes the innermost tuple of the value's type.
fn to_json(value: DynSolValue, members: &[Param]) -> Value {
    match value {
        DynSolValue::Bool(flag) => flag.into(),
        DynSolValue::Int(number, _) => number.to_string().into(),
        DynSolValue::Uint(number, _) => number.to_string().into(),
        DynSolValue::Address(address) => address.to_string().into(),
        DynSolValue::FixedBytes(word, size) => {
            hex::encode_prefixed(word.get(..size).unwrap_or_default()).into()
        }
        DynSolValue::Function(pointer) => hex::encode_prefixed(pointer).into(),
        DynSolValue::Bytes(bytes) => hex::encode_prefixed(bytes).into(),
        DynSolValue::String(text) => printable(&text).into(),
        DynSolValue::Array(items) | DynSolValue::FixedArray(items) => {
            items.into_iter().map(|item| to_json(item, members)).collect()
        }
        DynSolValue::Tuple(tuple) | DynSolValue::CustomStruct { tuple, .. } => {
            let values =
                members.iter().zip(tuple).map(|(it, value)| to_json(value, &it.components));
            let mut names = HashSet::new();
            if members.iter().all(|it| !it.name.is_empty() && names.insert(&it.name)) {
                members.iter().map(|it| it.name.clone()).zip(values).collect()
            } else {
                values.collect()
            }
        }
    }
}
