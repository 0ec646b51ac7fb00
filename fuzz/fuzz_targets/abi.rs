//! No ABI, signature, argument or calldata makes the codec panic.
//!
//! An input is an ABI, then `#` and a list of arguments, then `#` and encoded values.

#![no_main]

use avalanche_ai_chain::abi::{
    Abis, decode_values, encode_call, parse_abi, parse_event, parse_function, split_list,
};
use avalanche_ai_types::parse_address;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(3, |byte| *byte == b'#');
    let [text, arguments, data] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let (Ok(text), Ok(arguments)) = (str::from_utf8(text), str::from_utf8(arguments)) else {
        return;
    };
    let _ = parse_event(text);
    let (abi, mut abis) = (parse_abi(text).unwrap_or_default(), Abis::default());
    abis.add(&abi);
    for function in abi.functions().chain(&parse_function(text)) {
        decode_values(&function.inputs, data);
        if let Ok(call) = encode_call(function, &split_list(arguments), &parse_address) {
            abis.decode_call(&call);
        }
    }
    for event in abi.events() {
        abis.decode_log(&[event.selector()], data);
    }
    for error in abi.errors() {
        abis.explain_revert(&[&error.selector()[..], data].concat());
    }
});
