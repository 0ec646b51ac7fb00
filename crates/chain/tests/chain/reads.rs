use avalanche_ai_chain::{
    Block, ChainError, Log, LogFilter, Receipt, Transaction,
    interfaces::Erc20::{totalSupplyCall, transferFromCall},
};
use avalanche_ai_testkit::{Anvil, Proxy, Token, shared};
use avalanche_ai_types::{B256, U256};
use serde_json::{Value, from_value};

use crate::{ALICE, BOB, problem, view};

#[tokio::test]
async fn a_view_keeps_reading_the_block_that_it_pinned() {
    let anvil = Anvil::start();
    let evm = view(anvil.url());
    let before = evm.balance(BOB).await.unwrap();
    let mined = anvil.send(ALICE, BOB, U256::from(5), []);

    assert_eq!(evm.balance(BOB).await.unwrap(), before);
    assert_eq!(evm.block(mined.block).await.unwrap(), None);
    assert_eq!(evm.at(mined.block).balance(BOB).await.unwrap(), before + U256::from(5));
    assert_eq!(evm.fresh().nonce(ALICE).await.unwrap(), 1);
}

#[tokio::test]
async fn a_transaction_reads_alike_by_hash_in_its_block_and_in_logs() {
    let anvil = Anvil::start();
    let token = Token::new("T", 6).deploy(&anvil);
    let mined = anvil.mint(token, BOB, 9);
    let proxy = Proxy::public(anvil.url());
    let evm = view(proxy.url());

    let transaction = evm.transaction(mined.hash).await.unwrap().unwrap();
    let receipt = evm.receipt(mined.hash).await.unwrap().unwrap();
    assert_eq!((transaction.from, transaction.to, receipt.succeeded), (ALICE, Some(token), true));
    assert_eq!(evm.full_block(mined.block).await.unwrap().unwrap().transactions, [transaction]);
    let to_bob =
        LogFilter { addresses: vec![token], topics: vec![vec![], vec![], vec![BOB.into_word()]] };
    assert_eq!(evm.logs(&to_bob, 0..=mined.block).await.unwrap(), receipt.logs);
    assert_eq!(evm.receipt(B256::ZERO).await.unwrap(), None);
}

#[tokio::test]
async fn a_call_gives_its_value_its_revert_or_the_reason_for_neither() {
    let anvil = Anvil::start();
    let token = Token::new("T", 6).deploy(&anvil);
    anvil.mint(token, BOB, 9);
    let evm = view(anvil.url());

    assert_eq!(evm.call(token, totalSupplyCall {}).await.unwrap(), U256::from(9));
    let theft = transferFromCall { from: BOB, to: ALICE, amount: U256::from(1) };
    let reverted = evm.call(token, theft.clone()).await;
    assert!(matches!(reverted, Err(ChainError::Reverted { data, .. }) if data.len() == 100));
    assert_eq!(evm.try_call(token, theft).await.unwrap(), None);
    assert_eq!(problem(evm.call(BOB, totalSupplyCall {}).await).code, "no-code");
}

#[test]
#[ignore = "reads ../shared"]
fn the_replies_of_avalanche_nodes_are_understood() {
    let folder = shared("node-responses");
    let result = |name: &str| {
        let text = std::fs::read_to_string(folder.join(format!("eth_{name}.json"))).unwrap();
        serde_json::from_str::<Value>(&text).unwrap()["response"]["result"].take()
    };
    let block: Block<Transaction> = from_value(result("getBlockByNumber.c-granite-full")).unwrap();
    assert_eq!((block.time().millis(), block.transactions[0].value), (90_000, U256::from(1000)));
    assert!(block.ext_data_hash.is_some() && block.settled_height.is_none());
    let l1: Block = from_value(result("getBlockByNumber.subnet-evm")).unwrap();
    assert!(l1.ext_data_hash.is_none() && l1.block_gas_cost.is_some());

    let warp: Transaction = from_value(result("getTransactionByHash.warp-receive")).unwrap();
    assert_eq!((warp.kind, warp.access_list[0].storage_keys.len()), (Some(2), 7));
    let failed: Receipt = from_value(result("getTransactionReceipt.failed")).unwrap();
    assert!(!failed.succeeded);
    assert_eq!(from_value::<Vec<Receipt>>(result("getBlockReceipts.granite")).unwrap().len(), 3);
    assert!(!from_value::<Vec<Log>>(result("getLogs.warp")).unwrap().is_empty());
}
