//! A model that stalls before or after its payment.

use avalanche_ai_testkit::{World, model::stalls};

use super::{
    rig::{Job, Rig},
    sized,
    tally::Tally,
};

#[test]
fn a_model_that_stalls() {
    let world = World::default().configure("model = { retries = 0, idle_timeout = '3s' }");
    let (mut rig, mut tally) = (Rig::start(world, None), Tally::default());
    rig.world.cli(&["signer", "unlock", "--for", "1h"]).ok();
    let stalls_at = [
        ("halfway through its call", 0, true),
        ("silent after the payment", 1, false),
        ("silent before its call", 0, false),
        ("halfway through its answer", 1, true),
    ];
    for (name, turn, is_halfway) in stalls_at.into_iter().take(sized(2, 4)) {
        let order = rig.order(Job::Errand);
        let whole = rig.replies.lock().unwrap()[turn].clone();
        let stalled = if is_halfway { whole.clone().then_stalls() } else { stalls() };
        rig.replies.lock().unwrap()[turn] = stalled;
        let failed = rig.cli(&order.command()).fails(1, "model-timeout");
        assert_eq!(failed.each("/transactions", "state"), vec!["mined"; turn]);
        tally.count(name, ["failed, unpaid", "failed, paid"][turn]);

        rig.replies.lock().unwrap()[turn] = whole;
        rig.see_through(&order, Some(failed));
        rig.assert_paid_once();
    }
    rig.audit();
    tally.print("A model that stalls");
}
