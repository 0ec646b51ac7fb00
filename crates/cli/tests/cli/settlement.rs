//! Exports, once a wallet or a Safe has paid them.

use alloy_primitives::Bytes;
use avalanche_ai_testkit::{Anvil, Artifact, Ran, Token, World, calldata};
use avalanche_ai_types::{Address, B256, U256};
use serde_json::{Value, json};

use crate::{
    export::{deploy_safe, on_mainnet},
    paying::{PAYEE, PAYER, approval, approve, avax},
};

const OTHER: Address = Address::repeat_byte(0xb2);
const RELAYER: Address = Address::repeat_byte(0xe5);

/// A target, a value and calldata.
type Call = (Address, U256, Bytes);

fn export(world: &World, tool: &str, mut arguments: Value, from: Address) -> Ran {
    (arguments["from"], arguments["export"]) = (json!(from), json!(true));
    approve(world, &world.call(tool, arguments).exits(4)).ok()
}

fn reconcile(world: &World, task: &Ran, hashes: &[B256]) -> Ran {
    let hashes: Vec<_> = hashes.iter().map(B256::to_string).collect();
    let words = ["tasks", "reconcile", task.id()].into_iter().chain(hashes.iter().map(|it| &**it));
    world.cli(&words.collect::<Vec<_>>())
}

/// A real Safe that holds 20 AVAX and 100 USDC, with Safe's own MultiSendCallOnly.
struct Treasury {
    anvil: Anvil,
    world: World,
    safe: Address,
    usdc: Address,
    multi_send: Address,
}

impl Treasury {
    fn new() -> Self {
        let anvil = Anvil::with(43114, &[]);
        let (safe, usdc) = (deploy_safe(&anvil), Token::new("USDC", 6).deploy(&anvil));
        let path =
            "build/artifacts/contracts/libraries/MultiSendCallOnly.sol/MultiSendCallOnly.json";
        let artifact = Artifact::npm(&format!("@safe-global/safe-smart-account/{path}"));
        let multi_send = anvil.deploy(&artifact, &[]);
        anvil.set_balance(safe, avax(20));
        anvil.mint(usdc, safe, 100_000_000);
        Self { world: on_mainnet(anvil.url()), anvil, safe, usdc, multi_send }
    }

    fn export_a_coin_and_a_token(&self, to: Address) -> Ran {
        self.world.file("pay.csv", format!("to,amount,token\n{to},2,AVAX\n{to},5,{}\n", self.usdc));
        export(&self.world, "batch_pay", json!({"file": "pay.csv"}), self.safe)
    }

    fn calls(exported: &Ran) -> Vec<Call> {
        let batch = exported.json["calls"][0]["output"]["safe_batch"]["transactions"].as_array();
        let call = |it: &Value| {
            let text = |field: &str| it[field].as_str().unwrap().to_owned();
            (
                text("to").parse().unwrap(),
                text("value").parse().unwrap(),
                text("data").parse().unwrap(),
            )
        };
        batch.unwrap().iter().map(call).collect()
    }

    fn packed(calls: &[Call]) -> Bytes {
        let pack = |(to, value, data): &Call| {
            let [value, length] = [*value, U256::from(data.len())].map(|it| it.to_be_bytes::<32>());
            [&[0], to.as_slice(), &value, &length, data].concat()
        };
        calldata("multiSend(bytes)", &[&Bytes::from_iter(calls.iter().flat_map(pack))])
    }

    /// The Safe's execution of `calls`, signed by its owner, who is refunded in `gas_token`.
    fn execution(&self, nonce: u64, calls: &[Call], gas_token: Option<Address>) -> Call {
        let (data, price) = (Self::packed(calls), u8::from(gas_token.is_some()));
        let token = gas_token.unwrap_or_default();
        let fields: [&dyn std::fmt::Display; 9] = [
            &self.multi_send,
            &0,
            &data,
            &1,
            &(u64::from(price) * 300_000),
            &0,
            &price,
            &token,
            &RELAYER,
        ];
        let types = "address,uint256,bytes,uint8,uint256,uint256,uint256,address,address";
        let asking = calldata(
            &format!("getTransactionHash({types},uint256)"),
            &[&fields[..], &[&nonce]].concat(),
        );
        self.anvil.invoke(
            PAYER,
            self.safe,
            "approveHash(bytes32)",
            &[&self.anvil.call(self.safe, asking)],
        );
        let approved = format!("{}{:064}01", PAYER.into_word(), 0);
        let executing = format!("execTransaction({types},bytes)");
        (self.safe, U256::ZERO, calldata(&executing, &[&fields[..], &[&approved]].concat()))
    }

    /// Mines executions in one transaction, as "Bulk execute" does.
    fn mine(&self, executions: &[Call]) -> B256 {
        let (to, data) = match executions {
            [(safe, _, data)] => (*safe, data.clone()),
            _ => (self.multi_send, Self::packed(executions)),
        };
        let mined =
            self.anvil.transact(json!({"from": PAYER, "to": to, "data": data, "gas": "0x300000"}));
        assert!(mined.succeeded);
        mined.hash
    }
}

#[test]
fn a_reconciled_export_is_shown_as_settled_with_its_hashes() {
    let anvil = Anvil::with(43114, &[]);
    let world = on_mainnet(anvil.url());
    world.file("pay.csv", format!("to,amount\n{PAYEE},2\n{OTHER},3\n"));
    let arguments = json!({"file": "pay.csv", "idempotency_key": "March"});
    let exported = export(&world, "batch_pay", arguments, PAYER);
    let paid =
        [(PAYEE, 2), (OTHER, 3)].map(|(to, whole)| anvil.send(PAYER, to, avax(whole), []).hash);

    let partial = reconcile(&world, &exported, &paid[..1]).exits(7);
    assert_eq!(partial.verdict("tx-outcome"), Some("unverifiable"));
    assert!(world.plain(&["tasks", "show", exported.id()]).stdout.contains("Exported, not paid"));
    reconcile(&world, &exported, &paid).ok();

    let from = format!("from={PAYER}");
    for shown in [
        &["tasks", "show", exported.id()][..],
        &["tasks", "resume", exported.id()],
        &["approvals", "show", approval(&exported)],
        &["call", "batch_pay", "file=pay.csv", &from, "export=true", "idempotency_key=March"],
    ] {
        let said = world.plain(shown).ok().stdout;
        assert!(said.contains(&format!("in {}, {}.", paid[0], paid[1])), "{said}");
        assert!(said.contains("Settled") && !said.contains("not paid"), "{said}");
    }
    assert_eq!(
        world.cli(&["tasks", "show", exported.id()]).json["approval"]["settled_by"],
        json!(paid)
    );
}

#[test]
fn reconciling_asks_policy() {
    let anvil = Anvil::with(43114, &[]);
    let world = on_mainnet(anvil.url());
    let exported = export(&world, "transfer", json!({"to": PAYEE, "amount": "2"}), PAYER);
    let world = world.policy(
        "[[rule]]\nid = 'no'\nwhy = 'No.'\nverdict = 'deny'\nwhen = { tool = 'reconcile' }",
    );
    reconcile(&world, &exported, &[anvil.send(PAYER, PAYEE, avax(2), []).hash])
        .fails(3, "denied by no");
}

#[test]
fn each_export_of_a_bulk_execution_is_settled_by_its_own_part() {
    let treasury = Treasury::new();
    let exports = [PAYEE, OTHER, PAYEE, PAYEE].map(|to| treasury.export_a_coin_and_a_token(to));
    let executions = (0..)
        .zip(&exports[..3])
        .map(|(nonce, it)| treasury.execution(nonce, &Treasury::calls(it), None));
    let hash = treasury.mine(&executions.collect::<Vec<_>>());

    for exported in [&exports[..3], &exports[..1]].into_iter().flatten() {
        let settled = reconcile(&treasury.world, exported, &[hash]).ok();
        assert_eq!(settled.facts("sent"), ["2", "5"]);
    }
    reconcile(&treasury.world, &exports[3], &[hash]).fails(5, "has already settled");
}

#[test]
fn a_refund_is_named_and_an_added_call_or_a_failed_execution_settles_nothing() {
    let treasury = Treasury::new();
    for (nonce, gas_token) in [(0, Address::ZERO), (1, treasury.usdc)] {
        let exported = treasury.export_a_coin_and_a_token(PAYEE);
        let hash = treasury.mine(&[treasury.execution(
            nonce,
            &Treasury::calls(&exported),
            Some(gas_token),
        )]);
        let settled = reconcile(&treasury.world, &exported, &[hash]).ok();
        assert!(settled.answer().contains("refunded a fee of"), "{}", settled.answer());
    }

    let exported = treasury.export_a_coin_and_a_token(OTHER);
    let padded = [Treasury::calls(&exported), vec![(RELAYER, avax(1), Bytes::new())]].concat();
    let hash = treasury.mine(&[treasury.execution(2, &padded, Some(Address::ZERO))]);
    reconcile(&treasury.world, &exported, &[hash]).fails(5, "makes none of the exported calls");
    treasury.anvil.set_balance(treasury.safe, avax(1));
    let hash =
        treasury.mine(&[treasury.execution(3, &Treasury::calls(&exported), Some(Address::ZERO))]);
    reconcile(&treasury.world, &exported, &[hash]).fails(5, "failed and paid nobody");
}

#[test]
fn a_safe_can_unwrap() {
    let treasury = Treasury::new();
    let Treasury { anvil, safe, .. } = &treasury;
    let wavax = anvil.deploy(&Artifact::npm("@uniswap/v2-periphery/build/WETH9.json"), &[]);
    anvil.send(*safe, wavax, avax(3), calldata("deposit()", &[]));
    let world = on_mainnet(anvil.url())
        .configure(&format!("networks.mainnet.tokens.WAVAX.address = '{wavax}'"));

    let exported = export(&world, "wrap", json!({"amount": "3", "unwrap": true}), *safe);

    let hash = treasury.mine(&[treasury.execution(0, &Treasury::calls(&exported), None)]);
    assert_eq!(reconcile(&world, &exported, &[hash]).ok().facts("received")[0], "3");
}
