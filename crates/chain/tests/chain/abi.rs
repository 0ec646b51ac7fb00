use alloy_primitives::hex;
use alloy_sol_types::{Panic, PanicKind, Revert, SolError, SolValue};
use avalanche_ai_chain::{
    abi::{Abis, decode_values, encode_call, parse_abi, parse_function, split_list},
    interfaces::{Erc20, Erc721, Erc1155, Erc1967, Ownable, WrappedCoin},
};
use avalanche_ai_testkit::{Token, cast, npm};
use avalanche_ai_types::{B256, Bytes, Result, U256, parse_address};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::{ALICE, BOB, problem};

fn encode(function: &str, arguments: &[Value]) -> Result<Bytes> {
    encode_call(&Abis::standard().function(function, arguments.len())?, arguments, &parse_address)
}

#[test]
fn the_typed_interfaces_agree_with_the_abi_that_names_calls_for_people() {
    let selectors = [
        Erc20::Erc20Calls::SELECTORS,
        Erc721::Erc721Calls::SELECTORS,
        Erc1155::Erc1155Calls::SELECTORS,
        Erc1967::Erc1967Calls::SELECTORS,
        Ownable::OwnableCalls::SELECTORS,
        WrappedCoin::WrappedCoinCalls::SELECTORS,
    ];
    for selector in selectors.concat() {
        assert!(Abis::standard().by_selector(selector.into()).is_some(), "{selector:02x?}");
    }
}

#[test]
fn text_arguments_encode_as_cast_encodes_them() {
    let (bob, pairs) = (BOB.to_string(), format!("[({ALICE}, [1, 2]), ({BOB}, [])]"));
    let cases: [(&str, &[&str]); 5] = [
        ("transfer(address,uint256)", &[&bob, "1.5 ether"]),
        ("f(uint256,int8,bool,bytes4,bytes)", &["0xff", "-128", "true", "0x01020304", "0x"]),
        ("f(string,string[])", &["a, (b", r#"["c, d", "e"]"#]),
        ("f((address,uint16[])[],uint8[2])", &[&pairs, "[3,4]"]),
        ("f()", &[]),
    ];
    for (signature, arguments) in cases {
        let values: Vec<Value> = arguments.iter().map(|it| json!(it)).collect();
        let expected = cast(&[&["calldata", signature], arguments].concat());
        assert_eq!(encode(signature, &values).unwrap().to_string(), expected);
    }
}

#[test]
fn a_value_that_does_not_fit_is_refused_and_placed() {
    let miscased = BOB.to_string().replace('C', "c");
    for (ty, value, code) in [
        ("uint8", json!(256), "bad-argument"),
        ("uint256", json!("1.5"), "bad-argument"),
        ("uint256", json!("-1"), "bad-argument"),
        ("uint256", json!("1,000"), "bad-argument"),
        ("uint256", json!(""), "bad-argument"),
        ("uint256", json!(1e21), "bad-argument"),
        ("bytes32", json!("0x01"), "bad-argument"),
        ("bytes", json!("cafe"), "bad-argument"),
        ("uint8[2]", json!([1]), "bad-argument"),
        ("string", json!(null), "bad-argument"),
        ("address[]", json!(format!("[{miscased}]")), "bad-checksum"),
        ("Order", json!(1), "bad-signature"),
        (&format!("uint8{}", "[]".repeat(900)), json!([]), "bad-signature"),
    ] {
        let refused = problem(encode(&format!("f(bool,{ty})"), &[json!(true), value]));
        assert_eq!(refused.code, code, "{ty}");
        assert!(refused.message.contains("argument 2"), "{refused}");
    }
    assert_eq!(problem(parse_function(&format!("f{}", "(".repeat(2000)))).code, "bad-signature");
}

#[test]
fn a_known_name_is_enough_and_its_argument_count_picks_the_overload() {
    let standard = Abis::standard();
    assert_eq!(
        standard.function("balanceOf", 2).unwrap().signature(),
        "balanceOf(address,uint256)"
    );
    assert_eq!(standard.function("decimals()", 0).unwrap().outputs[0].ty, "uint8");
    assert_eq!(standard.function("decimals()(bytes32)", 0).unwrap().outputs[0].ty, "bytes32");
    assert!(problem(standard.function("balanceOf", 0)).hint.contains("balanceOf(address)"));
    assert!(problem(standard.function("totalsupply", 0)).hint.contains("`totalSupply`"));
}

#[test]
fn calls_and_events_decode_to_one_line() {
    let standard = Abis::standard();
    let call = encode("transfer", &split_list(&format!("{BOB}, 7"))).unwrap();
    assert_eq!(
        standard.decode_call(&call).unwrap().to_string(),
        format!("transfer(to: {BOB}, value: 7)")
    );

    let transfer = alloy_primitives::keccak256("Transfer(address,address,uint256)");
    let words = [transfer, ALICE.into_word(), BOB.into_word(), B256::with_last_byte(7)];
    let last =
        |topics, data| standard.decode_log(topics, data).map(|it| it.arguments[2].to_string());
    assert_eq!(last(&words[..3], words[3].as_slice()).unwrap(), "value: 7");
    assert_eq!(last(&words, &[]).unwrap(), "tokenId: 7");
    assert_eq!(last(&words[..2], &[]), None);
}

#[test]
fn every_kind_of_revert_is_explained() {
    let explain = |data: &[u8]| Abis::standard().explain_revert(data);
    assert_eq!(explain(&Revert::from("no\u{1b}[2J\nway").abi_encode()), "no[2J way");
    assert_eq!(
        explain(&Panic::from(PanicKind::DivisionByZero).abi_encode()),
        "panic: division or modulo by zero"
    );
    let custom = cast(&["calldata", "OwnableUnauthorizedAccount(address)", &BOB.to_string()]);
    assert_eq!(
        explain(&hex::decode(custom).unwrap()),
        format!("OwnableUnauthorizedAccount(account: {BOB})")
    );
    assert_eq!(explain(&[1, 2, 3, 4]), "unknown error 0x01020304");
    assert_eq!(explain(&[]), "no reason given");
}

#[test]
fn an_abi_reads_alike_in_every_form_and_adds_named_tuples() {
    let abi = Token::artifact().abi;
    let expected = parse_abi(&abi.to_string()).unwrap();
    let saved = format!("\u{feff}{:#}\n", json!({"abi": abi, "bytecode": {"object": "0x"}}));
    assert_eq!(parse_abi(&saved.replace('\n', "\r\n")).unwrap(), expected);
    assert_eq!(
        parse_abi(r#"["function f(uint a)"]"#),
        parse_abi("// f\r\n\r\nfunction f(uint a);")
    );
    for broken in ["", "{}", "[1]", "{", "hello"] {
        assert_eq!(problem(parse_abi(broken)).code, "bad-abi");
    }

    assert!(problem(parse_abi("function f()\nfuncton g()")).message.contains("`functon g()`"));

    let router = npm("@uniswap/v3-periphery/artifacts/contracts/SwapRouter.sol/SwapRouter.json");
    let mut abis = Abis::standard().clone();
    abis.add(&parse_abi(&std::fs::read_to_string(router).unwrap()).unwrap());
    let swap = [json!({
        "path": "0x01", "recipient": BOB.to_string(), "deadline": "1",
        "amountIn": U256::MAX.to_string(), "amountOutMinimum": "0",
    })];
    let call =
        encode_call(&abis.function("exactInput", 1).unwrap(), &swap, &parse_address).unwrap();
    assert_eq!(abis.decode_call(&call).unwrap().arguments[0].value, swap[0]);
}

#[test]
fn stray_bits_and_shared_offsets_do_not_decode() {
    let decode = |types: &str, data: &[u8]| {
        decode_values(&parse_function(&format!("f({types})")).unwrap().inputs, data)
    };
    for ty in ["bool", "address", "uint8", "int8", "bytes4"] {
        assert_eq!(decode(ty, &[0x11; 32]), None, "{ty}");
    }
    assert_eq!(decode("int8", &[0xff; 32]).unwrap()[0].value, "-1");

    // 100 strings that are all the same 3,200 bytes.
    let words = [32, 100].into_iter().chain([3200; 101]).chain([0; 100]);
    let bomb: Vec<u8> = words.flat_map(|word: u64| word.abi_encode()).collect();
    assert_eq!(decode("bytes[]", &bomb), None);
    assert_eq!(decode("uint8[4000000000]", &bomb), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_encoded_decodes_to_itself(number: i128, flags: Vec<bool>, text in "[ -~]*", bytes: Vec<u8>) {
        let function = parse_function("f(int128,(bool[],string),bytes)").unwrap();
        let values = [json!(number.to_string()), json!([flags, text]), json!(Bytes::from(bytes))];
        let call = encode_call(&function, &values, &parse_address).unwrap();
        let decoded = decode_values(&function.inputs, &call[4..]).unwrap();
        prop_assert!(decoded.iter().map(|it| &it.value).eq(&values));
    }

    #[test]
    fn no_words_decode_to_more_than_they_hold(words in prop::collection::vec(0..6_u64, 0..12)) {
        let data: Vec<u8> = words.iter().flat_map(|it| (it * 32 + it % 2).abi_encode()).collect();
        for types in ["f(bytes[])", "f(uint256[][],string)", "f((bytes,uint8)[2])"] {
            let decoded = decode_values(&parse_function(types).unwrap().inputs, &data).unwrap_or_default();
            prop_assert!(decoded.iter().map(|it| it.text().len()).sum::<usize>() <= data.len() * 2);
        }
    }
}
