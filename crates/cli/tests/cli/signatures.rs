//! `signature_explain`.

use avalanche_ai_testkit::{Anvil, Token, World, cast, shared};
use avalanche_ai_types::{Address, U256};
use serde_json::{Value, json};

use crate::defi::public;

const THIEF: &str = "0x1111111111111111111111111111111111111111";

/// A message for the local chain. Each type is written as in `Mail(address to,string text)`.
fn typed(contract: Address, types: &[&str], message: Value) -> Value {
    let definition = |text: &&str| {
        let (name, fields) = text.trim_end_matches(')').split_once('(').unwrap();
        let fields = fields.split(',').map(|it| it.split_once(' ').unwrap());
        (name.to_owned(), fields.map(|(kind, name)| json!({"name": name, "type": kind})).collect())
    };
    json!({
        "types": types.iter().map(definition).collect::<serde_json::Map<_, _>>(),
        "primaryType": types[0].split_once('(').unwrap().0,
        "domain": {"name": "Test", "chainId": 43_112, "verifyingContract": contract},
        "message": message,
    })
}

#[test]
#[ignore = "reads ../shared"]
fn the_hashes_of_the_standards_own_example_match_and_no_node_is_asked() {
    let file = shared("vectors/evm/eip712-mail.json");
    let vector: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let ran = World::default()
        .call("signature_explain", json!({"typed_data": vector["typed_data"]}))
        .ok();
    for hash in ["signing_hash", "domain_separator", "struct_hash"] {
        assert_eq!(ran.fact(hash), vector[hash]);
    }
    assert!(ran.answer().contains("not understood") && ran.answer().contains("for chain 1,"));
}

#[test]
fn permits_orders_and_safe_transactions_say_what_they_give_away() {
    let (anvil, signer) = (Anvil::start(), Anvil::ACCOUNTS[1]);
    let (usdc, other) = (Token::new("USDC", 6).deploy(&anvil), Address::repeat_byte(2));
    let (_proxy, world) = public(&anvil, &[("USDC", usdc)]);
    let explain = |message| world.call("signature_explain", json!({ "typed_data": message })).ok();

    // `allowed` is not among the types, so it is not signed.
    let permit = typed(
        usdc,
        &["Permit(address owner,address spender,uint256 value,uint256 nonce,uint256 deadline)"],
        json!({"owner": signer, "spender": THIEF, "value": 12_500_000, "nonce": 0, "deadline": 4_000_000_000_u64, "allowed": false}),
    );
    let pretty = serde_json::to_string_pretty(&permit).unwrap();
    world.file("permit.json", format!("\u{feff}{}", pretty.replace('\n', "\r\n")));
    let ran = world.run("Should I sign permit.json?").ok();
    assert_eq!((ran.tools(), ran.fact("allowance")), (vec!["signature_explain"], "12.5"));
    assert!(ran.answer().contains("(not a contract) can take 12.5 USDC, with no time limit"));
    let key = Anvil::KEYS[1].to_string();
    assert_eq!(
        cast(&["wallet", "sign", "--private-key", &key, "--no-hash", ran.fact("signing_hash")]),
        cast(&["wallet", "sign", "--private-key", &key, "--data", &permit.to_string()]),
    );
    assert_eq!(world.run(&format!("A site wants me to sign {permit}")).ok().fact("spender"), THIEF);

    let details = |amount: U256| json!({"token": usdc, "amount": amount, "expiration": 4_000_000_000_u64, "nonce": 0});
    let ran = explain(typed(
        other,
        &[
            "PermitBatch(PermitDetails[] details,address spender,uint256 sigDeadline)",
            "PermitDetails(address token,uint160 amount,uint48 expiration,uint48 nonce)",
        ],
        json!({"details": [details(U256::MAX >> 96), details(U256::from(5))], "spender": THIEF, "sigDeadline": 1}),
    ));
    assert_eq!(
        (ran.facts("allowance"), ran.fact("until")),
        (vec!["unlimited", "0.000005"], "2096-10-02T07:06:40Z")
    );

    let item = "uint8 itemType,address token,uint256 identifierOrCriteria,uint256 startAmount,uint256 endAmount";
    let order = |recipient: String| {
        let offer = json!({"itemType": 2, "token": other, "identifierOrCriteria": 7, "startAmount": 1, "endAmount": 1});
        let price = json!({"itemType": 1, "token": usdc, "identifierOrCriteria": 0, "startAmount": 9_000_000, "endAmount": 3_000_000, "recipient": recipient});
        explain(typed(
            other,
            &[
                "OrderComponents(address offerer,OfferItem[] offer,ConsiderationItem[] consideration,uint256 endTime)",
                &format!("OfferItem({item})"),
                &format!("ConsiderationItem({item},address recipient)"),
            ],
            json!({"offerer": signer, "offer": [offer], "consideration": [price], "endTime": U256::MAX}),
        ))
    };
    let (sale, theft) = (order(signer.to_string()), order(THIEF.to_owned()));
    assert_eq!((sale.fact("gets"), sale.fact("dangers"), theft.fact("dangers")), ("3", "0", "1"));
    assert!(theft.answer().contains("the signer gets nothing"));

    let pay = cast(&["calldata", "transfer(address,uint256)", THIEF, "2000000"]);
    let packed = format!("0x00{usdc:x}{:064x}{:064x}{}", 0, 68, &pay[2..]);
    let ran = explain(typed(
        other,
        &["SafeTx(address to,uint256 value,bytes data,uint8 operation,uint256 gasPrice)"],
        json!({"to": THIEF, "value": 0, "data": cast(&["calldata", "multiSend(bytes)", &packed]), "operation": 1, "gasPrice": 0}),
    ));
    assert!(ran.answer().contains("delegate call") && ran.answer().contains("receives 2 USDC"));

    let call = |to: Address, arguments: &[&str]| {
        let data = cast(&[&["calldata"], arguments].concat());
        world.run(&format!("What if I sign {data} for {to}?")).ok()
    };
    assert_eq!(
        call(other, &["setApprovalForAll(address,bool)", THIEF, "true"]).fact("allowance"),
        "every NFT"
    );
    assert!(call(usdc, &["approve(address,uint256)", THIEF, "0"]).answer().contains("loses"));
    assert_eq!(call(other, &["approve(address,uint256)", THIEF, "0"]).fact("dangers"), "1");
    assert!(call(other, &["claim(uint256,uint256)", "1", "2"]).answer().contains("not understood"));
}

#[test]
fn a_broken_or_endless_message_is_refused() {
    let world = World::default();
    let explain = |message| world.call("signature_explain", json!({ "typed_data": message }));
    explain(json!({"hello": 1})).fails(2, "it has no `types`");
    explain(typed(Address::ZERO, &["A(A left,A right)"], json!({}))).fails(2, "over 200 fields");
    explain(typed(Address::ZERO, &["A(uint8 n)"], json!({"n": 256}))).fails(2, "bad-typed-data");
    world.call("signature_explain", json!({"data": "0xabc", "to": THIEF})).fails(2, "not hex");
    world.call("signature_explain", json!({})).fails(2, "typed_data, or file");
}
