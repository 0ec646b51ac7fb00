//! From a function and its arguments, or from raw hex, to calldata.

use avalanche_ai_chain::abi::{Abis, Function, encode_call};
use avalanche_ai_gate::Context;
use avalanche_ai_types::{Bytes, Decimal, Problem, Result, U256, Wei, text::quoted};
use serde_json::Value;

/// Calldata, and its function where that is known.
pub(super) struct Calldata {
    pub(super) bytes: Bytes,
    pub(super) function: Option<Function>,
}

impl Calldata {
    /// With neither a function nor data, it is empty.
    pub(super) fn new(
        context: &Context,
        abis: &Abis,
        function: Option<&str>,
        arguments: &[Value],
        data: Option<&str>,
    ) -> Result<Self> {
        match (function, data) {
            (Some(function), None) => {
                let encode = |function: &Function| {
                    encode_call(function, arguments, &|text| context.contract(&text.parse()?))
                };
                // Of several functions with one name, the arguments may fit only one.
                let function = abis.function(function, arguments.len()).or_else(|unclear| {
                    let mut fitting = abis.named(function.trim()).filter(|it| encode(it).is_ok());
                    fitting.next().filter(|_| fitting.next().is_none()).cloned().ok_or(unclear)
                })?;
                Ok(Self { bytes: encode(&function)?, function: Some(function) })
            }
            (None, data) if arguments.is_empty() => {
                let bytes = data.map(hex).transpose()?.unwrap_or_default();
                let function = bytes.first_chunk::<4>().and_then(|it| abis.by_selector(it.into()));
                Ok(Self { function: function.cloned(), bytes })
            }
            _ => Err(Problem::input(
                "bad-argument",
                "`args` go with `function`, and `data` with neither",
                "Give `function` and its `args`, or else the whole calldata as `data`.",
            )),
        }
    }
}

/// Bytes in hex, with or without `0x`.
pub(super) fn hex(text: &str) -> Result<Bytes> {
    text.trim().parse().map_err(|error| {
        let message = format!("{} is not hex data: {error}", quoted(text));
        Problem::input("bad-argument", message, "Give 0x and two hex digits for each byte.")
    })
}

/// The wei in an optional amount of whole coins.
pub(super) fn wei(coins: Option<Decimal>) -> Result<U256> {
    coins.unwrap_or_default().to_units(Wei::DECIMALS)
}

/// ` with 1.5 AVAX` for the end of a title, or nothing.
pub(super) fn with_coins(context: &Context, wei: U256) -> String {
    let coin = context.network().symbol();
    if wei.is_zero() { String::new() } else { format!(" with {} {coin}", Wei(wei)) }
}
