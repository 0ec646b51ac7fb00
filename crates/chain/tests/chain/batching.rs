use std::time::Duration;

use avalanche_ai_chain::{Evm, Trace};
use avalanche_ai_testkit::{Anvil, Proxy};
use avalanche_ai_types::{Address, U256};
use futures::{
    FutureExt,
    future::{join, try_join_all, try_join3},
};

use crate::{ALICE, BOB, local, view};

fn sizes(proxy: &Proxy) -> Vec<usize> {
    let mut sizes: Vec<usize> = proxy.requests().iter().map(Vec::len).collect();
    sizes.sort_unstable();
    sizes
}

#[tokio::test]
async fn the_first_request_asks_chain_id_and_head_and_the_second_everything_else() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let evm = view(proxy.url());
    assert_eq!(evm.pinned_block(), None);

    tokio::try_join!(evm.balance(ALICE), evm.nonce(BOB), evm.code(BOB), evm.fees()).unwrap();

    assert_eq!(sizes(&proxy), [3, 4]);
    assert_eq!(proxy.requests()[0][0]["method"], "eth_chainId");
    assert_eq!(evm.pinned_block(), Some(0));
}

async fn nested_reads_fill_whole_batches() {
    let anvil = Anvil::start();
    let accounts: Vec<Address> = (101..=200).map(Address::with_last_byte).collect();
    anvil.set_balance(accounts[77], U256::from(77));
    let proxy = Proxy::public(anvil.url());
    let evm = view(proxy.url());

    let balances = try_join_all(accounts.iter().map(|it| evm.balance(*it)));
    let pairs =
        try_join_all(accounts[..5].iter().map(|it| join(evm.nonce(*it), evm.code(*it)).map(Ok)));
    let (balances, ..) = try_join3(balances, pairs, evm.nonce(ALICE)).await.unwrap();

    assert_eq!(balances.iter().position(|it| !it.is_zero()), Some(77));
    assert_eq!(sizes(&proxy), [2, 31, 40, 40]);
}

#[tokio::test]
async fn nested_reads_fill_whole_batches_on_one_thread() {
    nested_reads_fill_whole_batches().await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn nested_reads_fill_whole_batches_on_and_off_a_worker() {
    nested_reads_fill_whole_batches().await;
    tokio::spawn(nested_reads_fill_whole_batches()).await.unwrap();
}

#[tokio::test]
async fn the_chunks_of_a_long_batch_go_side_by_side() {
    let anvil = Anvil::start();
    let proxy = Proxy::public(anvil.url());
    proxy.latency(Duration::from_millis(400));
    let evm = view(proxy.url());

    try_join_all((0..120).map(|slot| evm.storage(ALICE, U256::from(slot)))).await.unwrap();

    assert_eq!((proxy.requests().len(), proxy.round_trips()), (4, 2));
}

#[tokio::test]
async fn an_endpoint_with_a_lower_limit_or_no_batches_still_answers() {
    let anvil = Anvil::start();
    for limit in [0, 7] {
        let proxy = Proxy::start(anvil.url());
        proxy.batch_limit(limit);
        let evm = view(proxy.url());
        let read = || try_join_all((0..30).map(|_| evm.balance(ALICE)));

        assert_eq!(read().await.unwrap(), [anvil.balance(ALICE); 30]);
        proxy.reset_counts();
        read().await.unwrap();
        assert_eq!(proxy.count("eth_getBalance"), 30, "the limit is remembered");
    }
}

#[tokio::test]
async fn no_batch_has_more_calls_than_a_second_allows() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let evm = Evm::new(local(&[proxy.url()], "requests_per_second = 10"), Trace::default());

    try_join_all((0..15).map(|slot| evm.storage(ALICE, U256::from(slot)))).await.unwrap();

    assert_eq!(sizes(&proxy), [2, 5, 10]);
}

#[tokio::test]
async fn a_read_that_is_dropped_strands_no_other() {
    let anvil = Anvil::start();
    let evm = view(anvil.url());
    evm.head().await.unwrap();
    let mut abandoned = Box::pin(evm.balance(ALICE));
    let mut kept = Box::pin(evm.balance(BOB));
    assert!(futures::poll!(&mut abandoned).is_pending() && futures::poll!(&mut kept).is_pending());
    for _ in 0..4 {
        assert!(futures::poll!(&mut abandoned).is_pending());
    }
    drop(abandoned);

    assert_eq!(kept.await.unwrap(), anvil.balance(BOB));
}
