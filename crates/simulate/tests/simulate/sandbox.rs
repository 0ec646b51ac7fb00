//! The sandbox through the ordinary transport, and against anvil.

use std::{path::Path, sync::Arc};

use alloy_primitives::{address, bytes};
use avalanche_ai_chain::{Evm, LogFilter, Network, Receipt, SendError, Sender, Trace};
use avalanche_ai_simulate::{
    Call, Fork, replay,
    sandbox::{ACCOUNT, FUNDS, Sandbox, impersonate},
};
use avalanche_ai_store::Location;
use avalanche_ai_testkit::{Anvil, Artifact, Proxy, Token};
use avalanche_ai_types::{B256, SANDBOX_CHAIN_ID, UnsignedTx};
use futures::future::join_all;
use tempfile::TempDir;

use crate::{prepare::mine, *};

const NOWHERE: &str = "http://127.0.0.1:9";
const GWEI: u128 = 1_000_000_000;

/// What one process has.
struct Process {
    sandbox: Arc<Sandbox>,
    network: Arc<Network>,
    node: Arc<Network>,
    sender: Sender,
}

impl Process {
    async fn open(folder: impl AsRef<Path>, node: &str) -> Self {
        let location = Location::Sqlite(folder.as_ref().join("store.db"));
        let mut networks = networks(node, 43_112);
        let sandbox = Sandbox::new(avalanche_ai_store::open(&location).await.unwrap(), &networks);
        let sandbox = Arc::new(sandbox);
        networks.attach("sandbox", sandbox.clone()).unwrap();
        let [network, node] = ["sandbox", "node"].map(|name| networks.resolve(name).unwrap());
        Self { sandbox, network, node, sender: Sender::new(&mut networks) }
    }

    fn evm(&self) -> Evm {
        Evm::new(self.network.clone(), Trace::default())
    }

    async fn prepare(&self, call: Call) -> UnsignedTx {
        let mut fork = Fork::latest(&self.evm()).await.unwrap();
        fork.prepare(&[call]).await.unwrap().transactions.remove(0)
    }

    async fn send(&self, tx: &UnsignedTx, nonce: u64) -> Result<B256, SendError> {
        self.sender.send(&self.network, &impersonate(tx, nonce)).await
    }

    async fn mine(&self, tx: &UnsignedTx) -> Receipt {
        let hash = self.send(tx, self.evm().nonce(tx.from).await.unwrap()).await.unwrap();
        self.evm().receipt(hash).await.unwrap().unwrap()
    }

    async fn transact(&self, call: Call) -> Receipt {
        self.mine(&self.prepare(call).await).await
    }

    async fn balance(&self, account: Address) -> U256 {
        self.evm().balance(account).await.unwrap()
    }
}

#[tokio::test]
async fn a_payment_outlives_its_process_with_its_fee_and_its_history() {
    let folder = TempDir::new().unwrap();
    let receipt = Process::open(&folder, NOWHERE).await.transact(pay(ACCOUNT, CAROL, 5)).await;

    let later = Process::open(&folder, NOWHERE).await;
    let (evm, fee) = (later.evm(), n(21_000 * GWEI));
    assert_eq!(later.balance(ACCOUNT).await, FUNDS - n(5) - fee);
    assert_eq!(later.balance(address!("0100000000000000000000000000000000000000")).await, fee);
    assert_eq!(evm.at(0).balance(CAROL).await.unwrap(), n(0));
    assert_eq!(evm.at(1).balance(CAROL).await.unwrap(), n(5));
    let tx = evm.transaction(receipt.transaction_hash).await.unwrap().unwrap();
    assert_eq!((tx.from, tx.chain_id), (ACCOUNT, Some(SANDBOX_CHAIN_ID)));
    let block = evm.block_by_hash(receipt.block_hash).await.unwrap().unwrap();
    assert_eq!(block.parent_hash, evm.block(0).await.unwrap().unwrap().hash);
}

#[tokio::test]
async fn it_charges_no_less_than_half_the_limit_and_refunds_nothing() {
    let folder = TempDir::new().unwrap();
    let it = Process::open(&folder, NOWHERE).await;
    let generous = UnsignedTx { gas_limit: 1_000_000, ..it.prepare(pay(ACCOUNT, BOB, 0)).await };
    assert_eq!(it.mine(&generous).await.gas_used, 500_000);
    assert_eq!(it.balance(ACCOUNT).await, FUNDS - n(500_000 * GWEI));
    let clearing = Call { from: ACCOUNT, ..creation(bytes!("6001600055600060005500")) };
    assert_eq!(it.transact(clearing).await.gas_used, 75_342);
}

#[tokio::test]
async fn racing_processes_that_send_out_of_order_and_twice_pay_each_once() {
    let folder = TempDir::new().unwrap();
    let both = [Process::open(&folder, NOWHERE).await, Process::open(&folder, NOWHERE).await];
    let tx = both[0].prepare(pay(ACCOUNT, CAROL, 1)).await;
    let sends = (0..10).rev().flat_map(|nonce| both.each_ref().map(|it| it.send(&tx, nonce)));
    for hash in join_all(sends).await {
        assert!(both[1].evm().receipt(hash.unwrap()).await.unwrap().unwrap().succeeded);
    }
    assert_eq!(both[0].balance(CAROL).await, n(10));
}

#[tokio::test]
async fn it_refuses_what_a_node_would() {
    let folder = TempDir::new().unwrap();
    let it = Process::open(&folder, NOWHERE).await;
    let tx = it.prepare(pay(ACCOUNT, CAROL, 1)).await;
    it.mine(&tx).await;
    let bad = [
        (UnsignedTx { to: Some(BOB), ..tx.clone() }, 0, "nonce too low"),
        (UnsignedTx { from: BOB, ..tx.clone() }, 0, "insufficient funds"),
        (UnsignedTx { chain_id: 43_113, ..tx.clone() }, 1, "chain id"),
        (UnsignedTx { gas_limit: 20_999, ..tx.clone() }, 1, "gas limit"),
        (UnsignedTx { max_fee_per_gas: 1, ..tx.clone() }, 1, "base fee"),
    ];
    for (tx, nonce, words) in bad {
        let error = it.send(&tx, nonce).await.unwrap_err();
        assert!(matches!(&error, SendError::Rejected(why) if why.contains(words)), "{error:?}");
    }
    assert_eq!(it.sandbox.head().await.unwrap().block, 1);
}

#[tokio::test]
async fn a_reset_starts_a_new_generation_with_nothing_of_the_old() {
    let folder = TempDir::new().unwrap();
    let it = Process::open(&folder, NOWHERE).await;
    let old = it.sandbox.generation().await.unwrap();
    assert_eq!(it.sandbox.fund(CAROL, n(9)).await.unwrap(), n(9));
    let receipt = it.transact(pay(ACCOUNT, CAROL, 1)).await;
    assert_eq!(it.sandbox.generation().await.unwrap(), old);

    let new = Process::open(&folder, NOWHERE).await.sandbox.reset(None).await.unwrap();
    assert_ne!(new.generation, old);
    assert_eq!((it.balance(CAROL).await, it.balance(ACCOUNT).await), (n(0), FUNDS));
    assert_eq!(it.evm().receipt(receipt.transaction_hash).await.unwrap(), None);
}

#[tokio::test]
async fn a_fork_shares_the_past_and_nothing_that_comes_after() {
    let (anvil, folder) = (Anvil::start(), TempDir::new().unwrap());
    let token = Token::new("T", 6).deploy(&anvil);
    let minted = anvil.mint(token, ALICE, 100);
    let node = Proxy::public(anvil.url());
    let it = Process::open(&folder, node.url()).await;
    it.sandbox.reset(Some(it.node.clone())).await.unwrap();
    let afterwards = anvil.mint(token, ALICE, 1000);

    let receipt = it.transact(call(token, transferCall { to: CAROL, amount: n(40) })).await;
    let held =
        async |holder| it.evm().call(token, balanceOfCall { account: holder }).await.unwrap();
    assert_eq!((held(ALICE).await, anvil.token_balance(token, CAROL)), (n(60), n(0)));
    let evm = it.evm();
    assert!(evm.receipt(minted.hash).await.unwrap().is_some());
    assert_eq!(evm.receipt(afterwards.hash).await.unwrap(), None);
    let logs = evm.logs(&LogFilter::default(), 0..=receipt.block_number).await.unwrap();
    let emitters: Vec<_> = logs.iter().map(|log| log.transaction_hash).collect();
    assert_eq!(emitters, [minted.hash, receipt.transaction_hash]);
    assert!(replay(&evm, &receipt).await.unwrap().faithful);

    node.reset_counts();
    assert_eq!(held(CAROL).await, n(40));
    assert_eq!(node.requests().len(), 0, "what was once read is kept");
}

/// Seeded calls, of which some revert and some clear storage, go to both chains.
#[tokio::test]
async fn it_agrees_with_anvil_on_everything_but_refunds_and_the_least_charge() {
    let (anvil, folder) = (Anvil::start(), TempDir::new().unwrap());
    let it = Process::open(&folder, NOWHERE).await;
    let people = [ALICE, BOB, Anvil::ACCOUNTS[2]];
    for person in people {
        it.sandbox.fund(person, FUNDS).await.unwrap();
    }
    let [token, stunts] = [0, 1].map(|nonce| ALICE.create(nonce));
    let taxed = Token { tax_basis_points: 1000, ..Token::new("T", 0) };
    let mut calls = vec![
        creation([&Token::artifact().bytecode[..], &taxed.arguments()].concat()),
        creation(Artifact::solc("Stunts.sol", "Stunts").bytecode),
    ];
    // A balance that is emptied, for a refund.
    calls.push(call(token, mintCall { to: ALICE, amount: n(10) }));
    calls.push(call(token, transferCall { to: BOB, amount: n(10) }));
    let mut random = fastrand::Rng::with_seed(3);
    calls.extend((0..40).map(|_| {
        let [from, to] = [(); 2].map(|()| people[random.usize(..3)]);
        let amount = n(random.u128(..3) * 10);
        match random.u8(..6) {
            0 => Call::function(from, token, &mintCall { to, amount }),
            1 => Call::function(from, token, &transferCall { to, amount }),
            2 => Call::function(from, token, &approveCall { spender: to, amount }),
            3 => Call::function(to, token, &transferFromCall { from, to, amount }),
            4 => Call { value: amount, ..Call::function(from, stunts, &spawnCall {}) },
            _ => Call::function(from, stunts, &takeCall { expected: n(random.u128(..2)) }),
        }
    }));

    let (base, mut reverts, mut refunds) = (it.prepare(pay(ALICE, BOB, 0)).await, 0, 0);
    for call in calls {
        let mut fork = Fork::latest(&it.evm()).await.unwrap();
        let gas_limit = fork.run(std::slice::from_ref(&call)).await.unwrap().outcomes[0].gas_limit;
        let Call { from, to, value, data } = call;
        let tx = UnsignedTx {
            from,
            to,
            value: avalanche_ai_types::Wei(value),
            data,
            gas_limit,
            ..base.clone()
        };
        let ours = it.mine(&tx).await;
        let theirs: Receipt = serde_json::from_value(mine(&anvil, &tx).receipt).unwrap();
        let essence = |it: &Receipt| {
            let logs =
                it.logs.iter().map(|log| (log.address, log.topics.clone(), log.data.clone()));
            (it.succeeded, it.contract_address, logs.collect::<Vec<_>>())
        };
        assert_eq!(essence(&ours), essence(&theirs));
        // Ethereum refunds 4,800 gas for each slot that is cleared, and these calls clear at most two.
        assert!(
            [0, 4800, 9600].contains(&(ours.gas_used - theirs.gas_used)),
            "{ours:?} {theirs:?}"
        );
        reverts += usize::from(!ours.succeeded);
        refunds += usize::from(ours.gas_used != theirs.gas_used);
    }
    assert!(reverts > 0 && refunds > 0, "{reverts} reverts, {refunds} refunds");
    let evm = it.evm();
    for holder in people {
        assert_eq!(
            evm.call(token, balanceOfCall { account: holder }).await.unwrap(),
            anvil.token_balance(token, holder)
        );
    }
    let filter =
        LogFilter { addresses: vec![token], topics: vec![vec![], vec![ALICE.into_word()]] };
    let ours = evm.logs(&filter, 0..=evm.pin().await.unwrap()).await.unwrap();
    let theirs = crate::evm(anvil.url()).logs(&filter, 0..=anvil.block_number()).await.unwrap();
    assert_eq!(ours.len(), theirs.len());
}
