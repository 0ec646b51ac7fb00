//! What counts against policy's caps.

use avalanche_ai_gate::{CANCEL, SPEED_UP};
use avalanche_ai_policy::Spent;
use avalanche_ai_store::{Batch, Query, Write};
use avalanche_ai_types::{Period, Timestamp};
use serde_json::json;

use crate::rig::*;

async fn capped(cap: &str) -> Rig {
    let mut rig = Rig::new().await;
    rig.policy =
        format!("[[rule]]\nid='cap'\nwhy='No.'\nverdict='deny'\nwhen={{above='{cap}', per='1d'}}");
    rig
}

/// The whole coins that count, and whether fees do too.
async fn spent(rig: &Rig) -> (u64, bool) {
    let spent = rig.context("sandbox").await.budgets().await.unwrap().0[0].spent.to_string();
    (spent.split('.').next().unwrap().parse().unwrap(), spent.contains('.'))
}

async fn stored(rig: &Rig) -> Spent {
    rig.store.list(Query::all("spending")).await.unwrap()[0].read().unwrap()
}

#[tokio::test]
async fn a_payment_counts_from_its_signing_and_once_however_it_is_sped_up() {
    let mut rig = capped("10 AVAX").await;
    rig.stall();
    let task = rig.in_flight(payment(ANN, 6)).await;
    assert!(stored(&rig).await.pending);
    assert_eq!(spent(&rig).await, (6, true));
    rig.task("transfer", payment(BOB, 6)).go().await.is("denied", "cap").lacks("contacts add");

    let faster = rig.task(SPEED_UP, json!({"hash": task.sent().await[0].hash})).parked().await;
    faster.approve().await.is("running", "");
    let (signed, time) = (spent(&rig).await, Timestamp::now());
    rig.node.mine(1).await;
    task.go().await.is("done", "");
    assert_eq!([signed, spent(&rig).await], [(6, true); 2]);
    let settled = stored(&rig).await;
    assert!(!settled.pending && settled.time >= time);
}

#[tokio::test]
async fn of_a_payment_that_was_cancelled_only_the_fee_counts() {
    let mut rig = capped("10 AVAX").await;
    rig.stall();
    let task = rig.in_flight(payment(ANN, 6)).await;
    let cancel = rig.task(CANCEL, json!({"hash": task.sent().await[0].hash})).parked().await;
    cancel.approve().await;
    rig.node.mine(1).await;
    task.go().await.is("tx-replaced", "");
    assert_eq!(spent(&rig).await, (0, true));
    assert!(!stored(&rig).await.outflows.is_empty());
}

#[tokio::test]
async fn only_a_call_with_data_names_a_contract() {
    let rig = Rig::new().await;
    let call = json!({"to": BOB, "data": "0x01"});
    rig.pay(json!({"legs": [{"to": ANN, "avax": 1}, call, call]})).await;
    assert_eq!(stored(&rig).await.contracts, [BOB]);
}

#[tokio::test]
async fn history_is_read_over_many_pages_and_no_further_back_than_a_cap_looks() {
    let rig = capped("9000 AVAX").await;
    rig.pay(payment(ANN, 1)).await;
    let mut recent = stored(&rig).await;
    recent.outflows.retain(|it| it.amount == avax(1));
    let old = Spent { time: recent.time.minus(Period::from_days(2)), ..recent.clone() };
    let network = rig.network("sandbox");
    let generation = rig.node.sandbox.generation().await.unwrap();
    let tag = format!("{}.{generation}/settled", network.chain_id());
    let bodies = [(json!("never read"), 1), (json!(old), 1000), (json!(recent), 1100)];
    let bodies = bodies.iter().flat_map(|(body, times)| std::iter::repeat_n(body, *times));
    let writes =
        bodies.zip(0..).map(|(it, key)| Write::put("spending", key, it).unwrap().tags([&*tag]));
    rig.store.commit(Batch { records: Vec::new(), writes: writes.collect() }).await.unwrap();
    assert_eq!(spent(&rig).await, (1 + 1100, true));
}

#[tokio::test]
async fn a_cap_on_signing_holds_for_what_is_sent_and_not_for_an_export() {
    let mut rig = capped("1 AVAX").await;
    rig.policy = rig.policy.replace("when={", "when={capability='tx:sign', ");
    rig.task("transfer", payment(ANN, 2)).go().await.is("denied", "cap");
    rig.ask(with(payment(ANN, 2), "export", true)).await;
}
