//! The signer as a process of its own, asked as the gate asks it.

use std::{
    fs,
    io::{BufReader, Write},
    path::Path,
    thread,
    time::{Duration, Instant},
};

use avalanche_ai_runtime::home::Home;
use avalanche_ai_signer::{Cost, Keyring, Passphrase};
use avalanche_ai_signer_client::{
    Authorization, Revocation, SignError, SignRequest, SignerClient, Slot, Unlocked, read_json,
    wire::{self, Reply, Stream},
};
use avalanche_ai_testkit::{Anvil, World, payment_request};
use avalanche_ai_types::{Address, Problem};
use serde_json::json;
use tokio::task::JoinSet;

const ACCOUNT: Address = Anvil::ACCOUNTS[0];

fn passphrase() -> Passphrase {
    Passphrase::new(World::PASSPHRASE.into()).unwrap()
}

fn client_in(home: &Path) -> SignerClient {
    SignerClient::new(Home::locate(Some(home.to_owned()), None).unwrap().signer())
}

fn approved_payment(client: &SignerClient) -> SignRequest {
    let request = payment_request(ACCOUNT, Anvil::ACCOUNTS[1], &[5]);
    let operator = Keyring::new(client.folder().clone(), Cost::LOWEST).own_approver(&passphrase());
    let authorization = Authorization::Fresh(vec![operator.unwrap().approve(&request).unwrap()]);
    SignRequest {
        account: ACCOUNT,
        request,
        authorization,
        slots: vec![Slot { index: 0, nonce: 0 }],
        recovery: None,
    }
}

fn unlocked(client: &SignerClient) -> Unlocked {
    read_json(&client.folder().account(ACCOUNT).unlocked()).unwrap().unwrap()
}

/// A signer removes its socket as it exits.
fn await_exit(Unlocked { socket, .. }: &Unlocked) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while socket.exists() {
        assert!(Instant::now() < deadline, "the signer is still running");
        thread::sleep(Duration::from_millis(20));
    }
}

#[tokio::test]
async fn it_signs_only_between_unlock_and_lock_even_when_the_settings_break() {
    let world = World::default().with_account();
    let client = client_in(&world.home());
    let ask = approved_payment(&client);
    assert_eq!(client.sign(ask.clone()).await, Err(SignError::Locked(ACCOUNT)));

    let until = world.cli(&["signer", "unlock", "--for", "10m"]).ok().json["unlocked_until"].take();
    assert_eq!(world.cli(&["signer", "list"]).json["accounts"][0]["unlocked_until"], until);
    let (first, signed) = (unlocked(&client), client.sign(ask.clone()).await.unwrap());

    assert_eq!(world.cli(&["signer", "unlock", "--for", "10m"]).ok().json["signed"], 1);
    await_exit(&first);
    let world = world.with_passphrase("a guess");
    world.cli(&["signer", "unlock", "--for", "1h"]).fails(2, "wrong-passphrase");
    assert_eq!(client.sign(ask.clone()).await, Ok(signed));

    let (second, world) = (unlocked(&client), world.policy("broken"));
    assert_eq!(
        world.cli(&["signer", "lock"]).ok().json,
        json!({ "locked": [ACCOUNT.to_string()] })
    );
    assert_eq!(client.sign(ask).await, Err(SignError::Locked(ACCOUNT)));
    await_exit(&second);
}

#[tokio::test]
async fn it_locks_itself_when_its_time_is_up() {
    let world = World::default().with_account();
    let client = client_in(&world.home());
    world.cli(&["signer", "unlock", "--for", "1s"]).ok();
    // On a busy machine it may be gone already.
    let running = read_json(&client.folder().account(ACCOUNT).unlocked()).unwrap();
    running.iter().for_each(await_exit);
    assert_eq!(client.sign(approved_payment(&client)).await, Err(SignError::Locked(ACCOUNT)));
}

#[tokio::test]
async fn twenty_processes_give_one_approval_one_nonce() {
    let world = World::default().with_account();
    let ask = approved_payment(&client_in(&world.home()));
    let mut racers = JoinSet::new();
    for nonce in 0..20 {
        let client = client_in(&world.home());
        let command = world.command(&["signer", "serve"]);
        avalanche_ai_signer::start(command, &client, ACCOUNT, &passphrase(), Default::default())
            .unwrap();
        let ask = SignRequest { slots: vec![Slot { index: 0, nonce }], ..ask.clone() };
        racers.spawn(async move { client.sign(ask).await });
    }
    let (won, lost): (Vec<_>, Vec<_>) =
        racers.join_all().await.into_iter().partition(Result::is_ok);
    let told = Err(SignError::AlreadySigned(vec![won[0].as_ref().unwrap()[0].signature]));
    assert_eq!(lost, vec![told; 19]);
    assert_eq!(client_in(&world.home()).sign(ask).await, Err(SignError::Locked(ACCOUNT)));
}

#[tokio::test]
async fn a_running_signer_outlives_nonsense_and_seals_a_revocation_at_once() {
    let world = World::default().with_account();
    let client = client_in(&world.home());
    world.cli(&["signer", "unlock", "--for", "10m"]).ok();

    let _idle = Stream::connect(unlocked(&client).socket).unwrap();
    let mut stream = Stream::connect(unlocked(&client).socket).unwrap();
    stream.write_all(b"{\"sign\": 1}\n").unwrap();
    let reply: Reply = wire::receive(BufReader::new(stream)).unwrap();
    assert_eq!(Problem::from(reply.unwrap_err()).code, "bad-signer-message");

    let ask = approved_payment(&client);
    assert_eq!(client.revoke(ACCOUNT, ask.request.id).await, Ok(Revocation::Sealed));
    assert_eq!(Problem::from(client.sign(ask).await.unwrap_err()).code, "approval-revoked");
    world.cli(&["signer", "lock"]).ok();
}

#[tokio::test]
async fn a_home_too_deep_for_a_socket_still_unlocks_for_its_owner_alone() {
    let world = World::default();
    let home = world.home().join("deep".repeat(40));
    let world = world.env("AVALANCHE_AI_HOME", &home).with_account();
    world.cli(&["signer", "unlock", "--for", "10m"]).ok();
    let client = client_in(&home);
    client.sign(approved_payment(&client)).await.unwrap();

    let running = unlocked(&client);
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(fs::metadata(running.socket.parent().unwrap()).unwrap().mode() & 0o777, 0o700);
    }
    fs::remove_dir_all(home).unwrap();
    await_exit(&running);
}

#[test]
fn a_deleted_journal_keeps_it_locked_until_the_operator_resets() {
    let world = World::default().with_account();
    fs::remove_file(client_in(&world.home()).folder().account(ACCOUNT).journal()).unwrap();
    world.cli(&["signer", "unlock", "--for", "1s"]).fails(3, "signer-tampered");
    assert!(world.cli(&["doctor"]).stdout.contains("journal is missing"));
    world.cli(&["signer", "enrol", "--reset"]).ok();
    world.cli(&["signer", "unlock", "--for", "1s"]).ok();
}
