//! `watch`, against the scripted node and a loopback webhook.

use std::time::Duration;

use avalanche_ai_testkit::{
    Ran, Webhook, World,
    node::{AVAX, ScriptedNode, Utxo, Validator, node_id},
};

fn watched() -> (ScriptedNode, World) {
    let node = ScriptedNode::start("fuji");
    let (subnet, _) = node.state().add_l1(&[(1, 2 * AVAX), (1, AVAX)]);
    node.state().validators.push(Validator::new(1));
    node.state().utxos.push(Utxo::new('P', 1, 3 * AVAX));
    let world = node.world().configure(&format!(
        "[watch.checks]
         funds = {{ kind = 'balance', address = '{}', min = 2.5 }}
         l1 = {{ kind = 'l1-runway', subnet_id = '{subnet}', min_days = 20 }}
         node = {{ kind = 'node-health', min_peers = 2 }}
         stake = {{ kind = 'validator', node_id = '{}', min_uptime = '95' }}",
        node.address('P', 1),
        node_id(1)
    ));
    (node, world)
}

fn once(world: &World) -> Ran {
    world.cli(&["watch", "--once"])
}

fn states(ran: &Ran) -> Vec<&str> {
    ran.each("/checks", "state")
}

#[test]
fn each_kind_of_check_alerts_past_its_threshold() {
    let (node, world) = watched();
    let ran = once(&world).ok();
    assert_eq!(states(&ran), ["ok"; 4]);
    let task = world.cli(&["tasks", "show", ran.text("/checks/1/task")]).ok();
    assert_eq!((task.text("/actor"), task.tools()), ("watch", vec!["l1_validators"]));
    {
        let mut state = node.state();
        state.utxos[0].stake_only_until = Some(u64::MAX);
        state.validator_fee = 1024;
        state.failing.push(("diskspace", "low"));
        state.validators[0] = Validator { uptime: 94.0, days_left: 6, ..Validator::new(1) };
    }
    assert_eq!(
        once(&world).exits(6).each("/checks", "detail"),
        [
            "the balance is 0 AVAX (below 2.5)",
            "the shortest runway is 11.3 days (below 20)",
            "it is not healthy",
            "uptime is 94% (below 95); the time left is 6 days (below 7)",
        ]
    );
    node.state().validators[0] =
        Validator { days_left: 6, next_period: Some(999), ..Validator::new(1) };
    world.cli(&["watch", "stake", "--once"]).ok();
    node.state().validators.clear();
    world.cli(&["watch", "stake", "--once"]).exits(6);
    assert_eq!(states(&world.cli(&["watch", "--last"]).ok()), ["alert"; 4]);
}

#[test]
fn what_cannot_be_checked_is_never_ok() {
    let (node, world) = watched();
    node.hide("health.");
    assert_eq!(states(&once(&world).exits(1)), ["ok", "ok", "unknown", "ok"]);
    let down = world.configure("networks.fuji.node_url = 'http://127.0.0.1:9'");
    assert_eq!(states(&once(&down).exits(6)), ["unknown", "unknown", "alert", "unknown"]);
}

#[test]
fn policy_applies_to_checks() {
    let (_node, world) = watched();
    let rule = "[[rule]]\nid = 'no-watch'\nwhy = 'Not here.'\nverdict = 'deny'\nwhen = { actor = 'watch' }";
    assert_eq!(states(&once(&world.policy(rule)).exits(1)), ["unknown"; 4]);
}

#[test]
fn a_change_is_announced_once_and_again_only_if_that_failed() {
    let ((node, world), hook) = (watched(), Webhook::start());
    let world = (world.configure("watch.webhook_url_env = 'HOOK'"))
        .env("HOOK", format!("{}/secret-token-1234", hook.url()));
    let since = once(&world).ok().text("/checks/0/since").to_owned();
    node.state().validator_fee = 1024;
    hook.refuse(true);
    let ran = once(&world).exits(6);
    assert!(
        ran.text("/undelivered/0/message").contains("HTTP 503")
            && !ran.stdout.contains("secret-token")
    );
    hook.refuse(false);
    once(&world).exits(6);
    assert_eq!(once(&world).exits(6).text("/checks/0/since"), since);
    node.state().validator_fee = 512;
    once(&world).ok();
    let posts = hook.posts();
    let changes: Vec<_> =
        posts.iter().map(|it| format!("{} {}", it["previous"], it["check"]["state"])).collect();
    assert_eq!(changes, [r#""ok" "alert""#, r#""alert" "ok""#]);
    assert_eq!(posts[0]["text"], "l1: alert: the shortest runway is 11.3 days (below 20)");
    assert!(!world.home_holds("secret-token"));
}

#[test]
fn left_running_it_announces_each_change() {
    let ((node, world), hook) = (watched(), Webhook::start());
    let world =
        world.configure(&format!("watch = {{ every = '1s', webhook_url = '{}' }}", hook.url()));
    node.state().peers.clear();
    let mut child = world.command(&["watch", "node"]).spawn().unwrap();
    let wait_for = |posts| {
        (0..1200).any(|_| {
            std::thread::sleep(Duration::from_millis(50));
            hook.posts().len() == posts
        })
    };
    let alerted = wait_for(1);
    node.state().peers = vec!["1.15.0"; 2];
    let recovered = alerted && wait_for(2);
    child.kill().unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert!(recovered && ran.stderr.contains("the peer count is 0 (below 2)"), "{ran:?}");
}

#[test]
fn mistakes_in_the_settings_are_refused() {
    World::default().cli(&["watch", "--once"]).fails(2, "no-checks");
    let (_node, world) = watched();
    world.cli(&["watch", "fund"]).fails(2, "Did you mean `funds`?");
    world.cli(&["watch", "--every", "0s"]).fails(2, "bad-period");
    let world = world.configure("watch.webhook_url_env = 'UNSET'");
    once(&world).fails(2, "`UNSET` is not set");
    once(&world.configure("watch.checks.l1.min_day = 3")).fails(2, "unknown field `min_day`");
}
