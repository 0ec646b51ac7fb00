//! The write path goes by the clock that it was given, and not by the system's.

use avalanche_ai_gate::ManualClock;
use avalanche_ai_types::Period;

use crate::rig::*;

/// A rig whose clock stands at a time long before the system's.
async fn in_the_past() -> (Rig, ManualClock) {
    let (mut rig, time) = (Rig::new().await, ManualClock::at("2020-01-01".parse().unwrap()));
    rig.clock = time.clock();
    (rig, time)
}

#[tokio::test]
async fn a_request_expires_when_the_clock_says() {
    let (rig, time) = in_the_past().await;
    let (used, late) = (rig.ask(payment(ANN, 1)).await, rig.ask(payment(BOB, 1)).await);
    time.advance(Period::from_seconds(86_399));
    used.approve().await.is("done", "Done");
    time.advance(Period::from_seconds(1));
    late.go().await.is("approval-expired", "2020-01-02");
}

#[tokio::test]
async fn a_rolling_cap_frees_up_when_the_clock_says() {
    let (mut rig, time) = in_the_past().await;
    rig.policy =
        "[[rule]]\nid='cap'\nwhy='No.'\nverdict='deny'\nwhen={above='3 AVAX', per='1d'}".into();
    rig.pay(payment(ANN, 2)).await;
    rig.task("transfer", payment(BOB, 2)).go().await.is("denied", "wait until 2020-01-02");
    time.advance(Period::from_days(1));
    rig.pay(payment(BOB, 2)).await;
}
