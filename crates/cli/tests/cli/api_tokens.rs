//! Tokens that expire, are revoked or are added while a server runs.

use std::fs;

use avalanche_ai_testkit::{
    Answered, Postgres, Served, World,
    model::{ModelServer, Wire, stalls},
};
use avalanche_ai_types::{Period, Timestamp};
use serde_json::json;

use crate::api::start;

/// Makes an operator's token, and adds its table to the settings.
fn admit(world: World, name: &str) -> (World, String) {
    let made = world.cli(&["serve", "token", name, "--role", "operator"]).ok();
    (world.configure(made.text("/config")), made.text("/token").to_owned())
}

fn session(served: &Served, token: &str) -> Answered {
    served.request("GET", "session").token(token).send()
}

fn edit_settings(world: &World, edit: impl FnOnce(String) -> String) {
    let file = world.home().join("config.toml");
    fs::write(&file, edit(fs::read_to_string(&file).unwrap())).unwrap();
}

#[test]
fn a_made_token_lasts_ninety_days_unless_its_maker_says_otherwise() {
    let world = World::default();
    for (flags, days) in [(&[][..], 90), (&["--for", "2w"], 14)] {
        let due = || Timestamp::now().plus(Period::from_days(days)).seconds();
        let earliest = due();
        let made = world.cli(&[&["serve", "token", "ann"], flags].concat()).ok();
        let expires: Timestamp = made.text("/expires").parse().unwrap();
        assert!((earliest..=due()).contains(&expires.seconds()));
        assert!(made.text("/config").contains(made.text("/expires")));
    }
    world.cli(&["serve", "token", "ann", "--for", "0s"]).fails(2, "bad-period");
}

#[test]
fn an_expired_token_is_told_so_however_its_date_is_written() {
    let (mut world, token) = admit(World::default(), "ann");
    let served = Served::start(&world);
    for (date, is_good) in
        [("'2020-01-31'", false), ("2999-01-31", true), ("2020-01-31T10:00:00+02:00", false)]
    {
        world = world.configure(&format!("server.tokens.ann.expires = {date}"));
        let answered = session(&served, &token).status(if is_good { 200 } else { 401 });
        assert_eq!(answered.body.contains("expired at 2020-01-31"), !is_good);
    }
    assert!(world.plain(&["doctor", "-n", "sandbox"]).stdout.contains("ann ends at 2020-01-31"));
    world.configure("server.tokens.ann.expires = 'soon'").cli(&["tasks"]).fails(2, "not a time");
}

#[test]
fn a_token_that_is_revoked_removed_or_expired_loses_its_open_replies_too() {
    let ways: [fn(&World); 3] = [
        |world| drop(world.cli(&["serve", "revoke", "ann"]).ok()),
        |world| edit_settings(world, |it| it.split("[server").next().unwrap().to_owned()),
        |world| edit_settings(world, |it| it.replace("expires = \"", "expires = 2020-01-31 # \"")),
    ];
    for end_token in ways {
        let model = ModelServer::start(Wire::Compatible, [stalls(), stalls()]);
        let (world, ann) = admit(World::default().with_model(&model), "ann");
        let served = Served::start(&world);
        let task = start(&served);
        let events = served.request("GET", &format!("{task}/events")).token(&ann).events();
        let mcp = |method| {
            let request = served.request(method, "/mcp").token(&ann);
            request.header("accept", "application/json, text/event-stream")
        };
        let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bare", "version": "1"}});
        let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client});
        let opened = mcp("POST").body(hello).send().ok();
        let in_session =
            |method| mcp(method).header("mcp-session-id", opened.header("mcp-session-id"));
        let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        in_session("POST").body(ready).send().status(202);
        let notices = in_session("GET").events();
        let waiting = served.request("POST", "tasks?wait=true").token(&ann);
        let waiting =
            std::thread::spawn(|| waiting.body(json!({"objective": "my balance"})).send());
        model.wait_for_requests(2);

        end_token(&world);

        session(&served, &ann).refused(401, "unauthorized");
        let ping = json!({"jsonrpc": "2.0", "id": 2, "method": "ping"});
        in_session("POST").body(ping).send().refused(401, "unauthorized");
        waiting.join().unwrap().refused(401, "unauthorized");
        assert!(events.into_iter().all(|(_, data)| data["event"] != "end"));
        assert_eq!(notices.count(), 0);
        assert_eq!(served.get(&task).ok().text("/status"), "running");
    }
}

#[test]
fn a_revocation_reaches_every_server_of_a_team_and_outlasts_a_restart() {
    let postgres = Postgres::start();
    let (world, ann) = admit(World::default().with_store(&postgres), "ann");
    let other = world.teammate();
    let served = Served::start(&other);
    session(&served, &ann).ok();

    world.cli(&["serve", "revoke", "anne"]).fails(2, "Did you mean `ann`");
    world.cli(&["serve", "revoke", "ann"]).ok();

    assert!(session(&served, &ann).refused(401, "unauthorized").body.contains("revoked"));
    session(&Served::start(&other), &ann).refused(401, "unauthorized");
    let (_other, anew) = admit(other, "ann");
    session(&served, &anew).ok();
    world.cli(&["serve", "revoke", "owner"]).fails(2, "AVALANCHE_AI_TOKEN is not set");
    world.env("AVALANCHE_AI_TOKEN", Served::TOKEN).cli(&["serve", "revoke", "owner"]).ok();
    served.get("session").refused(401, "unauthorized");
}

#[test]
fn changed_roles_apply_at_once_and_a_broken_file_admits_none_of_its_tokens() {
    let (world, ann) = admit(World::default(), "ann");
    let served = Served::start(&world);

    let world = world
        .configure("server.tokens.ann.roles = ['viewer']")
        .configure("server.tokens.ben = { roles = ['viewer'], env = 'UNSET' }");
    assert_eq!(session(&served, &ann).ok().json["roles"], json!(["viewer"]));

    edit_settings(&world, |it| it + "[server.tokens");
    session(&served, &ann).refused(503, "bad-config");
    served.get("session").ok();

    let _mended = world.configure("");
    session(&served, &ann).ok();
}
