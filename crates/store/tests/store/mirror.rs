//! The live JSONL mirror.

use std::fs;

use avalanche_ai_store::{Ledger, Store};

use crate::{answer, sqlite::Home, task};

pub(crate) async fn assert_mirrors(home: &Home, ledger: &Ledger) {
    let (mut export, mut range) = (Vec::new(), 0..ledger.size().await.unwrap());
    while !range.is_empty() {
        export.extend(ledger.export_page(&mut range).await.unwrap());
    }
    assert!(fs::read(home.file("mirror.jsonl")).unwrap() == export);
}

async fn mirror_of_three() -> (Home, Vec<u8>) {
    let home = Home::new();
    let ledgers = [home.mirrored().await.unwrap(), home.mirrored().await.unwrap()];
    for (ledger, length) in ledgers.iter().cycle().zip([1, 20_000, 1]) {
        ledger.commit(answer(task(), "é".repeat(length)).into()).await.unwrap();
        assert_mirrors(&home, ledger).await;
    }
    let whole = fs::read(home.file("mirror.jsonl")).unwrap();
    (home, whole)
}

#[tokio::test]
async fn a_mirror_that_was_cut_anywhere_is_completed_at_the_next_start() {
    let (home, whole) = mirror_of_three().await;
    let ends = whole.iter().enumerate().filter(|(_, byte)| **byte == b'\n').map(|(at, _)| at);
    for length in ends.flat_map(|at| [at - 9, at, at + 1]).chain([0, 1, 30_001]) {
        fs::write(home.file("mirror.jsonl"), &whole[..length]).unwrap();
        assert_mirrors(&home, &home.mirrored().await.unwrap()).await;
    }
}

#[tokio::test]
async fn a_file_that_does_not_end_as_the_ledger_does_is_refused_and_left_alone() {
    let ((home, whole), (_, foreign)) = (mirror_of_three().await, mirror_of_three().await);
    for content in [foreign, b"my notes".to_vec(), [&whole[..], b"\n"].concat()] {
        fs::write(home.file("mirror.jsonl"), &content).unwrap();
        assert_eq!(home.mirrored().await.err().unwrap().code, "mirror-diverged");
        assert!(fs::read(home.file("mirror.jsonl")).unwrap() == content);
    }
}

#[tokio::test]
async fn a_mirror_that_is_ahead_exposes_a_shortened_ledger() {
    let (home, _) = mirror_of_three().await;
    home.truncate(2);
    assert_eq!(home.mirrored().await.err().unwrap().code, "mirror-diverged");
}

#[tokio::test]
async fn a_broken_mirror_fails_no_commit_and_is_reported_at_the_next_start() {
    let home = Home::new();
    let ledger = home.mirrored().await.unwrap();
    fs::remove_file(home.file("mirror.jsonl")).unwrap();
    fs::create_dir(home.file("mirror.jsonl")).unwrap();
    ledger.commit(answer(task(), "").into()).await.unwrap();
    assert_eq!(home.mirrored().await.err().unwrap().code, "storage");

    fs::remove_dir(home.file("mirror.jsonl")).unwrap();
    ledger.commit(answer(task(), "").into()).await.unwrap();
    assert_mirrors(&home, &ledger).await;
}
