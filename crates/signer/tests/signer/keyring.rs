use std::fs;

use avalanche_ai_signer::{AccountKey, Signer, Terms};
use avalanche_ai_testkit::{Anvil, root};

use crate::support::*;

#[test]
fn a_wrong_passphrase_or_a_second_import_changes_nothing() {
    let desk = Desk::new();
    let files = desk.files();
    let read =
        || [files.keystore(), files.enrolment(), files.journal()].map(|it| fs::read(it).unwrap());
    let (before, wrong) = (read(), phrase("Own"));

    assert_eq!(
        code(Signer::open(&desk.folder, desk.account, &wrong, &Default::default())),
        "wrong-passphrase"
    );
    assert_eq!(code(desk.keyring.enrol(desk.account, &wrong, &terms())), "wrong-passphrase");
    assert_eq!(
        code(desk.keyring.open_approver(&[desk.operator.approver()], &wrong)),
        "wrong-passphrase"
    );
    let same = AccountKey::from_hex(&Anvil::KEYS[0].to_string()).unwrap();
    assert_eq!(code(desk.keyring.add(&same, &wrong, &terms())), "account-exists");
    assert_eq!((read(), desk.folder.approvers().unwrap().len()), (before, 1));
}

#[test]
fn a_production_chain_cannot_be_enrolled() {
    let desk = Desk::new();
    for id in [43_114, 1, 4337] {
        let terms = Terms { chain_ids: [CHAIN, id].into(), ..Terms::default() };
        let new = desk.keyring.add(&AccountKey::random().unwrap(), &phrase("own"), &terms);
        assert_eq!(code(new), "deny-mainnet-state-change");
        assert_eq!(
            code(desk.keyring.enrol(desk.account, &phrase("own"), &terms)),
            "deny-mainnet-state-change"
        );
    }
    assert_eq!(desk.folder.accounts().unwrap(), [desk.account]);
}

#[test]
fn a_new_account_enrols_only_an_approver_that_its_passphrase_opens() {
    let desk = Desk::new();
    let quorum = |passphrase| {
        let key = AccountKey::random().unwrap();
        desk.keyring.add(&key, &phrase(passphrase), &terms()).unwrap().quorum.to_string()
    };
    assert_eq!(
        ["own", "other", "other"].map(quorum),
        ["1 of operator", "1 of operator-2", "1 of operator-2"]
    );
}

#[test]
fn the_passphrase_picks_the_approver_among_the_candidates() {
    let desk = Desk::new();
    let ann = desk.keyring.add_approver("ann", &phrase("hers")).unwrap().approver();
    let both = [ann.clone(), desk.operator.approver()];
    let opened =
        |passphrase| desk.keyring.open_approver(&both, &phrase(passphrase)).unwrap().approver();
    assert_eq!(["hers", "own"].map(opened), both);
    assert_eq!(code(Desk::new().keyring.open_approver(&[ann], &phrase("hers"))), "no-approver-key");
    assert_eq!(code(desk.keyring.add_approver("ann", &phrase("x"))), "approver-exists");
    assert_eq!(code(desk.keyring.add_approver("../ann", &phrase("x"))), "bad-approver-name");
    assert_eq!(code(desk.keyring.add_approver("ben", &phrase(""))), "bad-passphrase");
}

#[cfg(unix)]
#[test]
fn every_file_is_the_owners_alone() {
    use std::os::unix::fs::PermissionsExt;
    let desk = Desk::new();
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let (files, approvers) = (desk.files(), desk.folder.approvers_path());
    let secrets =
        [files.keystore(), files.enrolment(), files.journal(), approvers.join("operator.json")];
    assert_eq!(secrets.map(mode), [0o600; 4]);
    assert_eq!([desk.folder.path().to_owned(), approvers, files.0].map(mode), [0o700; 3]);
}

#[test]
fn only_the_command_line_links_key_handling() {
    let crates = fs::read_dir(root().join("crates")).unwrap().map(|entry| entry.unwrap());
    let linking = crates.filter(|entry| {
        let manifest = fs::read_to_string(entry.path().join("Cargo.toml")).unwrap_or_default();
        // What only a crate's tests use is not linked into it.
        let mut linked = manifest.lines().take_while(|line| *line != "[dev-dependencies]");
        linked.any(|line| line.split(['.', ' ']).next() == Some("avalanche-ai-signer"))
    });
    assert_eq!(linking.map(|entry| entry.file_name()).collect::<Vec<_>>(), ["cli"]);
}
