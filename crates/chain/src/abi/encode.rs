//! From JSON or text to bytes. Nothing is rounded, padded or cut to make it fit.

use alloy_dyn_abi::{DynSolType, DynSolValue, Specifier};
use alloy_json_abi::{Function, Param};
use avalanche_ai_types::{
    Address, Bytes, Problem, Result,
    text::{count, quoted},
};
use serde_json::Value;

use super::parse::MAX_TYPE_DEPTH;

/// Turns what was given for an `address` into one: `parse_address`, or a lookup of names too.
type Addresses<'a> = &'a dyn Fn(&str) -> Result<Address>;

/// The calldata of `function` with these arguments.
pub fn encode_call(
    function: &Function,
    arguments: &[Value],
    addresses: Addresses<'_>,
) -> Result<Bytes> {
    let encoded = encode_values(&function.inputs, arguments, addresses);
    let encoded = encoded.map_err(|problem| problem.at(function.signature()))?;
    Ok([&function.selector()[..], &encoded].concat().into())
}

/// Values with no selector, as a constructor takes them.
///
/// An integer is in base units, or has a unit as in `1.5 ether`. An array or tuple is a JSON array
/// or text such as `[1, 2]`, and a tuple may also be an object.
pub fn encode_values(
    params: &[Param],
    arguments: &[Value],
    addresses: Addresses<'_>,
) -> Result<Vec<u8>> {
    if params.len() != arguments.len() {
        let message =
            format!("it takes {}, not {}", count(params.len(), "argument"), arguments.len());
        return Err(Problem::input("bad-argument", message, "Give one value for each type."));
    }
    let values = params.iter().zip(arguments).zip(1..).map(|((param, argument), position)| {
        let value =
            resolve(param).and_then(|ty| coerce(&ty, &param.components, argument, addresses));
        value.map_err(|problem| problem.at(format!("argument {position}")))
    });
    Ok(DynSolValue::Tuple(values.collect::<Result<_>>()?).abi_encode_params())
}

/// The items of `a, "b, c", [d, e]`: text split at the commas outside quotes and brackets.
pub fn split_list(text: &str) -> Vec<Value> {
    let (mut depth, mut quote) = (0_usize, None);
    let separates = |c: char| {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None, '"') => quote = Some(c),
            (None, '[' | '(' | '{') => depth += 1,
            (None, ']' | ')' | '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0 && quote.is_none()
    };
    if text.trim().is_empty() {
        return Vec::new();
    }
    let item =
        |text: &str| serde_json::from_str::<String>(text).unwrap_or_else(|_| text.to_owned());
    text.split(separates).map(|it| item(it.trim()).into()).collect()
}

pub(super) fn resolve(param: &Param) -> Result<DynSolType> {
    fn depth(param: &Param) -> usize {
        param.ty.matches('[').count()
            + param.components.iter().map(|it| depth(it) + 1).max().unwrap_or(0)
    }
    (depth(param) <= MAX_TYPE_DEPTH).then(|| param.resolve().ok()).flatten().ok_or_else(|| {
        let message = format!("{} is not an ABI type", quoted(&param.selector_type()));
        let hint =
            format!("Write a struct as a tuple of its types, at most {MAX_TYPE_DEPTH} deep.");
        Problem::input("bad-signature", message, hint)
    })
}

/// `members` describes the innermost tuple of `ty`.
fn coerce(
    ty: &DynSolType,
    members: &[Param],
    given: &Value,
    addresses: Addresses<'_>,
) -> Result<DynSolValue> {
    let text = given.as_str().map_or_else(|| given.to_string(), str::to_owned);
    let refuse = |hint: &str| {
        Problem::input("bad-argument", format!("{} is not a valid {ty}", quoted(&text)), hint)
    };
    let list = |length: Option<usize>| {
        let is_tuple = matches!(ty, DynSolType::Tuple(_) | DynSolType::CustomStruct { .. });
        let items = items(given, members, is_tuple);
        let items = items.filter(|it| length.is_none_or(|length| length == it.len()));
        items.ok_or_else(|| refuse("Give all its values in brackets, such as [1, 2]."))
    };
    let each = |item: &DynSolType, length| -> Result<Vec<DynSolValue>> {
        list(length)?.iter().map(|it| coerce(item, members, it, addresses)).collect()
    };
    match ty {
        DynSolType::Array(item) => each(item, None).map(DynSolValue::Array),
        DynSolType::FixedArray(item, length) => {
            each(item, Some(*length)).map(DynSolValue::FixedArray)
        }
        DynSolType::Tuple(tuple) | DynSolType::CustomStruct { tuple, .. } => {
            let items = list(Some(tuple.len()))?;
            let values = (tuple.iter().zip(members).zip(&items))
                .map(|((ty, member), item)| coerce(ty, &member.components, item, addresses));
            values.collect::<Result<_>>().map(DynSolValue::Tuple)
        }
        _ if given.is_f64() => Err(refuse("Put the number in quotes, since JSON would round it.")),
        _ if given.is_null() || given.is_array() || given.is_object() => {
            Err(refuse("Give one value."))
        }
        DynSolType::Address => addresses(&text).map(DynSolValue::Address),
        DynSolType::String => Ok(DynSolValue::String(text.clone())),
        DynSolType::Bool => {
            ty.coerce_str(&text.trim().to_lowercase()).map_err(|_| refuse("Give true or false."))
        }
        DynSolType::Int(_) | DynSolType::Uint(_) => ty.coerce_str(text.trim()).map_err(|_| {
            refuse("Give a whole number of base units that fits, or a unit: `1.5 ether`.")
        }),
        DynSolType::Bytes | DynSolType::FixedBytes(_) | DynSolType::Function => {
            let value = text.trim().starts_with("0x").then(|| ty.coerce_str(text.trim()).ok());
            value.flatten().ok_or_else(|| refuse("Give 0x and two hex digits for each byte."))
        }
    }
}

fn items(given: &Value, members: &[Param], is_tuple: bool) -> Option<Vec<Value>> {
    match given {
        Value::Array(items) => Some(items.clone()),
        Value::Object(named) if is_tuple && named.len() == members.len() => {
            members.iter().map(|it| named.get(&it.name).cloned()).collect()
        }
        Value::String(text) if text.trim_start().starts_with('{') => {
            items(&serde_json::from_str(text).ok()?, members, is_tuple)
        }
        Value::String(text) => {
            text.trim().strip_prefix(['[', '('])?.strip_suffix([']', ')']).map(split_list)
        }
        _ => None,
    }
}
