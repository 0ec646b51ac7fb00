//! Mined transactions, run again.

use alloy_sol_types::SolCall;
use avalanche_ai_chain::Receipt;
use avalanche_ai_simulate::{Basis, Call, mined_effects, replay};
use avalanche_ai_testkit::{Anvil, Proxy, rpc_error};
use avalanche_ai_types::AssetId;
use serde_json::{Value, from_value, json};

use crate::*;

async fn mine_together(anvil: &Anvil, calls: &[Call]) -> Vec<Receipt> {
    anvil.rpc("evm_setAutomine", json!([false]));
    let send = |it: &Call| {
        let tx = json!({"from": it.from, "to": it.to, "value": it.value, "data": it.data, "gas": "0x7a120"});
        anvil.rpc("eth_sendTransaction", json!([tx]))
    };
    let hashes: Vec<Value> = calls.iter().map(send).collect();
    anvil.mine(1);
    let receipt = |hash| from_value(anvil.rpc("eth_getTransactionReceipt", json!([hash]))).unwrap();
    hashes.into_iter().map(receipt).collect()
}

#[tokio::test]
async fn a_transaction_fails_again_because_of_the_one_before_it_in_its_block() {
    let anvil = Anvil::start();
    let stunts = deploy(&anvil, "Stunts");
    let first_ticket = call(stunts, takeCall { expected: n(0) });
    let receipts = mine_together(&anvil, &[first_ticket.clone(), first_ticket]).await;
    for (receipt, succeeded) in receipts.iter().zip([true, false]) {
        let replay = replay(&evm(anvil.url()), receipt).await.unwrap();
        let outcome = &replay.simulation.outcomes[0];
        assert!(replay.faithful);
        assert_eq!((outcome.succeeded(), outcome.gas_used), (succeeded, receipt.gas_used));
    }
}

#[tokio::test]
async fn a_replay_that_departs_from_the_receipt_says_so() {
    let anvil = Anvil::start();
    let stunts = deploy(&anvil, "Stunts");
    let mut receipts = mine_together(&anvil, &[call(stunts, takeCall { expected: n(0) })]).await;
    receipts[0].logs.clear();
    assert!(!replay(&evm(anvil.url()), &receipts[0]).await.unwrap().faithful);
    let mined = mined_effects(&evm(anvil.url()), &receipts).await.unwrap();
    assert!(matches!(mined[0].basis, Basis::Logs(_)));
}

#[tokio::test]
async fn mined_effects_equal_the_simulated_ones_also_where_only_logs_are_left() {
    let anvil = Anvil::start();
    let token = deploy(&anvil, "ChattyToken");
    let stunts = deploy(&anvil, "Stunts");
    let spend = transferFromCall { from: ALICE, to: CAROL, amount: n(30) }.abi_encode().into();
    let calls = [
        pay(ALICE, CAROL, 5),
        call(token, approveCall { spender: stunts, amount: n(100) }),
        call(stunts, relayCall { to: token, data: spend }),
        call(stunts, takeCall { expected: n(9) }),
    ];
    let simulated: Vec<_> =
        run(&anvil, &calls).await.outcomes.into_iter().map(|it| it.effects).collect();
    let receipts = mine_together(&anvil, &calls).await;
    let find = async |url| {
        let found = mined_effects(&evm(url), &receipts).await.unwrap();
        assert_eq!(found[2].assets[1].id, AssetId::Token(token));
        found.into_iter().map(|it| (it.effects, it.basis)).collect::<(Vec<_>, Vec<_>)>()
    };
    let bases = vec![Basis::Receipt, Basis::Replay, Basis::Replay, Basis::Receipt];
    assert_eq!(find(anvil.url()).await, (simulated.clone(), bases));

    let pruned = Proxy::start(anvil.url());
    pruned.rewrite(|request, reply| {
        if request["method"] == "eth_getCode" {
            *reply = rpc_error(request, -32000, "missing trie node 0xab (path )");
        }
    });
    let (effects, bases) = find(pruned.url()).await;
    assert_eq!(effects, simulated);
    assert!(matches!(&bases[1], Basis::Logs(why) if why.contains("no longer has the state")));
    assert_eq!(replay(&evm(pruned.url()), &receipts[1]).await.unwrap_err().code, "state-pruned");
}
