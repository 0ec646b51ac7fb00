//! What a running tool can reach.

use std::{
    fs,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use avalanche_ai_gate::{Account, Caller, Location, Name, NameSource, Observer};
use serde_json::json;

use crate::rig::*;

const ON_P: &str = "P-local18jma8ppw3nhx5r4ap8clazz0dps7rv5u00z96u";

#[test]
fn text_that_looks_like_an_address_is_never_taken_for_a_name() {
    let kind = |text: &str| match text.parse() {
        Ok(Account::Named(_)) => "name",
        Ok(Account::At(_)) => "address",
        Ok(Account::Prefixed(..)) => "prefixed",
        Err(_) => "refused",
    };
    for name in ["ann", "cafe", &"f".repeat(31), &"z".repeat(40), "avax1-treasury-team1"] {
        assert_eq!(kind(name), "name", "{name}");
    }
    for broken in
        ["", "0xann", "0Xann", &"f".repeat(32), "avax1-treasury-team12", ON_P.split_at(30).0]
    {
        assert_eq!(kind(broken), "refused", "{broken}");
    }
    assert_eq!([kind(ON_P), kind(&ANN.to_string())], ["address"; 2]);
    assert_eq!([kind(&format!("avax:{ANN}")), kind("avax:0xann")], ["prefixed", "refused"]);
    assert_eq!("My Account".parse::<Account>().unwrap(), Account::mine());
    assert_eq!("ann".parse::<Account>().unwrap().to_string(), "ann");
}

#[tokio::test]
async fn a_name_holds_on_its_own_chain_and_side() {
    let mut rig = Rig::new().await;
    let location: Location = ON_P.parse().unwrap();
    rig.names.push(Name { location, ..name("Ann", ANN, NameSource::AddressBook) });
    rig.names.push(Name { chain_id: Some(43_112), ..name("near", ME, NameSource::Memory) });
    let (local, sandbox) = (rig.context("local").await, rig.context("sandbox").await);
    let [ann, near] = ["ANN", "near"].map(|it| it.parse::<Account>().unwrap());
    assert_eq!(sandbox.address(&ann).unwrap(), ANN);
    assert_eq!(Location::Avax(sandbox.avax_address(&ann).unwrap()), location);
    assert_eq!(local.address(&near).unwrap(), ME);
    assert_eq!(code(sandbox.address(&near)), "unknown-name");
    assert_eq!(code(sandbox.address(&Account::mine())), "no-account");
    assert_eq!(sandbox.directory().addresses(), [ANN, BOB, ME]);
    assert_eq!(sandbox.directory().names(), rig.names);
}

#[tokio::test]
async fn a_listed_contract_yields_to_the_operators_name_and_not_to_a_projects() {
    let mut rig = Rig::new().await;
    rig.local.contracts.insert("vault".into(), BOB.to_string());
    let vault = Account::Named("vault".into());
    for (source, expected) in [(NameSource::Repository, BOB), (NameSource::AddressBook, ANN)] {
        rig.names = vec![name("vault", ANN, source)];
        assert_eq!(rig.context("local").await.contract(&vault).unwrap(), expected);
    }
}

#[tokio::test]
async fn a_fact_gets_the_network_and_block_only_of_a_chain_that_was_read() {
    let rig = Rig::new().await;
    rig.trip().await;
    let places = async |at_chain| {
        let said = rig.task("look", json!({"at_chain": at_chain})).go().await;
        json!(
            said.result().facts.iter().map(|it| json!([it.network, it.block])).collect::<Vec<_>>()
        )
    };
    assert_eq!(
        places(false).await,
        json!([[null, null], ["other", null], [null, null], [null, 7]])
    );
    assert_eq!(
        places(true).await,
        json!([["sandbox", 1], ["other", null], ["sandbox", null], ["sandbox", 7]])
    );
}

#[tokio::test]
async fn a_second_network_needs_policys_leave_too() {
    let mut rig = Rig::new().await;
    rig.policy = "[[rule]]\nid='near'\nwhy='No.'\nverdict='deny'\nwhen={network='local'}".into();
    let context = rig.context("sandbox").await;
    assert_eq!(code(context.also_on("local")), "denied");
    assert!(context.also_on("sandbox").is_ok());
}

#[tokio::test]
async fn the_observer_hears_of_each_call_and_of_progress() {
    let rig = Rig::new().await;
    let (mut task, heard) = (rig.task("look", json!({})), Arc::new(Mutex::new(Vec::new())));
    let listener = Arc::clone(&heard);
    task.scope.observer =
        Observer::new(move |event| listener.lock().unwrap().push(json!(event)["event"].take()));
    task.go().await;
    rig.desk.lock().unwrap().context.take().unwrap().progress("blocks", 1, 2);
    task.scope.observer.stage(avalanche_ai_gate::Stage::Receipt, "");
    assert_eq!(*heard.lock().unwrap(), ["call", "call-ended", "progress", "stage"]);
    assert_eq!(format!("{:?}", task.scope.observer), "Observer");
}

#[tokio::test]
async fn a_page_is_of_the_call_that_was_asked_for() {
    let context = Rig::new().await.context("sandbox").await;
    assert!(format!("{:?}", context.page(None, 1, 0).await.unwrap()).contains("Looked."));
    assert_eq!(code(context.page(None, 2, 0).await), "unknown-call");
}

#[tokio::test]
async fn a_file_outside_the_project_is_read_only_if_the_operator_named_it() {
    let (rig, elsewhere) = (Rig::new().await, tempfile::TempDir::new().unwrap());
    let file = elsewhere.path().join("list.csv").display().to_string();
    fs::write(&file, "\u{FEFF}rows").unwrap();
    assert_eq!(code(rig.context("sandbox").await.read_file(&file, 9)), "outside-project");
    let mut task = rig.task("look", json!({}));
    task.scope.caller = Caller::Operator { words: format!("Pay {file}") };
    task.go().await;
    let context = rig.desk.lock().unwrap().context.take().unwrap();
    assert_eq!(context.read_file(&file, 9).unwrap(), "rows");
    assert_eq!(context.read_file_as_saved(&file, 9).unwrap(), "\u{FEFF}rows");
}

#[tokio::test]
async fn a_tool_finds_the_projects_artifacts_compiler_and_written_files() {
    let rig = Rig::new().await;
    fs::create_dir(rig.path("out")).unwrap();
    fs::write(rig.path("out/Vault.json"), "[]").unwrap();
    rig.save(&["b.sol", "a.sol"]).await;

    let context = rig.context("sandbox").await;
    assert_eq!(context.artifact_files(), [rig.path("out/Vault.json")]);
    assert_eq!(context.solc(), Some(&*rig.path("solc")));
    assert_eq!(context.written_files().await.unwrap(), ["a.sol", "b.sol"].map(PathBuf::from));
    assert!(context.abis(Some(" []")).is_ok() && context.abis(Some("out/Vault.json")).is_ok());
    assert_eq!(code(context.abis(Some("absent.json"))), "bad-file");
}
