use avalanche_ai_chain::{Evm, LogFilter, Replayed, Trace};
use avalanche_ai_testkit::{Anvil, Proxy, Token};
use avalanche_ai_types::{AssetId, Digest, PinnedRead, U256};
use futures::future::join_all;
use serde_json::{Value, json};

use crate::{ALICE, BOB, local, view};

async fn every_kind_of_read(anvil: &Anvil) -> Vec<PinnedRead> {
    let token = Token::new("T", 6).deploy(anvil);
    let mined = anvil.mint(token, BOB, 9);
    let trace = Trace::default();
    let evm = Evm::new(local(&[anvil.url()], ""), trace.clone());
    let filter = LogFilter::default();
    let hash = evm.head().await.unwrap().hash;
    tokio::try_join!(
        evm.balance(ALICE),
        evm.balance(ALICE),
        evm.nonce(ALICE),
        evm.code(token),
        evm.storage(token, U256::from(2)),
        evm.asset_balance(AssetId::Token(token), BOB),
        evm.full_block(mined.block),
        evm.block_by_hash(hash),
        evm.transaction(mined.hash),
        evm.receipt(mined.hash),
        evm.logs(&filter, 0..=mined.block),
        evm.fees(),
        evm.pending_nonce(ALICE),
    )
    .unwrap();
    let reads = trace.observed().reads;
    assert_eq!(reads.len(), 11, "each pinned read once, and no other");
    reads
}

async fn replay(url: &str, reads: &[PinnedRead]) -> Vec<Replayed> {
    let evm = view(url);
    join_all(reads.iter().map(|read| evm.replay(read))).await
}

/// Another implementation: other optional fields, and other spellings of the same values.
fn respell(value: &mut Value) {
    match value {
        Value::String(text) => *text = text.to_uppercase().replacen("0X", "0x", 1),
        Value::Array(items) => items.iter_mut().for_each(respell),
        Value::Object(members) => {
            members.retain(|name, _| {
                !["size", "totalDifficulty", "yParity", "gasPrice"].contains(&&**name)
            });
            members.values_mut().for_each(respell);
            members.insert("newField".into(), json!(1.5));
        }
        _ => {}
    }
}

#[tokio::test]
async fn an_honest_node_of_another_make_agrees_later() {
    let anvil = Anvil::start();
    let reads = every_kind_of_read(&anvil).await;
    anvil.send(ALICE, BOB, U256::from(1), []);
    let proxy = Proxy::start(anvil.url());
    proxy.rewrite(|_, reply| respell(&mut reply["result"]));

    assert_eq!(replay(proxy.url(), &reads).await, vec![Replayed::Agrees; 11]);
}

#[tokio::test]
async fn a_changed_value_differs_wherever_it_shows() {
    let anvil = Anvil::start();
    let reads = every_kind_of_read(&anvil).await;
    let proxy = Proxy::start(anvil.url());
    proxy.rewrite(|_, reply| {
        let (nine, eight) = (format!("0x{:064x}", 9), format!("0x{:064x}", 8));
        *reply = reply.to_string().replace(&nine, &eight).parse().unwrap();
    });

    let replayed = replay(proxy.url(), &reads).await;
    let differing = reads.iter().zip(replayed).filter(|(_, it)| *it == Replayed::Differs);
    let mut methods: Vec<&str> =
        differing.map(|(read, _)| read.method.trim_start_matches("eth_")).collect();
    methods.sort_unstable();
    assert_eq!(methods, ["call", "getLogs", "getStorageAt", "getTransactionReceipt"]);
}

#[tokio::test]
async fn the_digest_of_a_balance_is_that_of_its_shortest_hex() {
    let anvil = Anvil::start();
    anvil.set_balance(BOB, U256::from(255));
    let trace = Trace::default();
    Evm::new(local(&[anvil.url()], ""), trace.clone()).balance(BOB).await.unwrap();
    assert_eq!(trace.observed().reads[1].digest, Digest::of(&[br#""0xff""#]));
}

#[tokio::test]
async fn a_method_off_the_list_or_an_unpinned_read_fails_before_any_io() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    for (method, params, code) in [
        ("eth_sendRawTransaction", json!(["0x00"]), "method-not-allowed"),
        ("anvil_setBalance", json!([BOB, "0x1"]), "method-not-allowed"),
        ("eth_getBalance", json!([BOB, "latest"]), "not-pinned"),
        ("eth_estimateGas", json!([{}, "0x0"]), "not-pinned"),
    ] {
        let (method, endpoint) = (method.into(), String::new());
        let read =
            PinnedRead { chain_id: 43_112, endpoint, method, params, digest: Digest::default() };
        let replayed = view(proxy.url()).replay(&read).await;
        assert!(matches!(replayed, Replayed::Unanswered(problem) if problem.code == code));
    }
    assert!(proxy.requests().is_empty());
}
