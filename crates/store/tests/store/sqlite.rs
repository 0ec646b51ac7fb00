//! The SQLite backend.

use std::{
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::Arc,
};

use avalanche_ai_store::{Ledger, LedgerFiles, Location, Store, open};
use avalanche_ai_types::Result;
use tempfile::TempDir;

use crate::{answer, task};

/// A folder with a store, its key and perhaps a mirror.
pub(crate) struct Home {
    folder: PathBuf,
    _guard: Option<TempDir>,
}

impl Home {
    pub(crate) fn new() -> Self {
        let guard = TempDir::new().unwrap();
        Self { folder: guard.path().join("profile"), _guard: Some(guard) }
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    fn location(&self) -> Location {
        Location::Sqlite(self.file("store.db"))
    }

    pub(crate) async fn store(&self) -> Arc<dyn Store> {
        open(&self.location()).await.unwrap()
    }

    pub(crate) async fn ledger(&self) -> Result<Ledger> {
        Ledger::open(self.store().await, self.files(None)).await
    }

    pub(crate) async fn mirrored(&self) -> Result<Ledger> {
        Ledger::open(self.store().await, self.files(Some(self.file("mirror.jsonl")))).await
    }

    pub(crate) async fn unchecked(&self) -> Ledger {
        Ledger::unchecked(self.store().await, self.files(None))
    }

    /// The database, as somebody with the `sqlite3` shell has it.
    pub(crate) fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.file("store.db")).unwrap()
    }

    /// Drops the records from `index` on, and the mark that would give it away.
    pub(crate) fn truncate(&self, index: u32) {
        self.database().execute("DELETE FROM records WHERE idx >= ?", [index]).unwrap();
        let _ = std::fs::remove_file(self.file("store.db-mark"));
    }

    fn files(&self, mirror: Option<PathBuf>) -> LedgerFiles {
        LedgerFiles { key: self.file("ledger.key"), mirror }
    }
}

store_suite!({
    let home = Home::new();
    let location = home.location();
    (home, location)
});

#[tokio::test]
async fn a_newer_schema_and_a_foreign_file_are_refused_and_left_alone() {
    let home = Home::new();
    home.store().await;
    home.database().execute_batch("PRAGMA user_version = 99").unwrap();
    assert_eq!(open(&home.location()).await.err().unwrap().code, "store-too-new");

    let notes = home.file("notes.txt");
    std::fs::write(&notes, "my notes\n".repeat(100)).unwrap();
    assert_eq!(open(&Location::Sqlite(notes.clone())).await.err().unwrap().code, "store-damaged");
    assert_eq!(std::fs::read_to_string(notes).unwrap(), "my notes\n".repeat(100));
}

#[tokio::test]
async fn a_batch_that_fails_half_way_leaves_nothing_and_the_store_usable() {
    let home = Home::new();
    let store = home.store().await;
    let trap = "CREATE TRIGGER trap BEFORE INSERT ON records WHEN new.body LIKE '%bad%'
        BEGIN SELECT raise(ABORT, 'disk full'); END";
    home.database().execute_batch(trap).unwrap();

    let records = vec![answer(task(), "good"), answer(task(), "bad")];
    store.commit(avalanche_ai_store::Batch { records, writes: vec![] }).await.unwrap_err();
    assert_eq!(store.commit(answer(task(), "").into()).await.unwrap()[0].header.index, 0);
}

#[tokio::test]
async fn a_long_log_is_folded_into_the_file_at_the_next_start() {
    let home = Home::new();
    home.store().await.commit(answer(task(), "x".repeat(2 << 20)).into()).await.unwrap();
    let store = home.store().await;
    assert_eq!(std::fs::metadata(home.file("store.db-wal")).unwrap().len(), 0);
    assert_eq!(store.size().await.unwrap(), 1);
}

#[tokio::test]
async fn a_damaged_log_is_an_error_and_not_a_silent_return_to_an_earlier_commit() {
    let (home, copy) = (Home::new(), Home::new());
    let store = home.store().await;
    for text in ["apples", "quince", "cherry"] {
        store.commit(answer(task(), text).into()).await.unwrap();
    }
    std::fs::create_dir(&copy.folder).unwrap();
    for name in ["store.db", "store.db-wal", "store.db-mark"] {
        let mut bytes = std::fs::read(home.file(name)).unwrap();
        if let Some(at) = bytes.windows(6).position(|word| word == b"quince") {
            bytes[at] ^= 1;
        }
        std::fs::write(copy.file(name), bytes).unwrap();
    }

    let problem = open(&copy.location()).await.err().unwrap();
    assert_eq!(problem.message, "record 1 is missing: the ledger had 3, and has 1");
    std::fs::remove_file(copy.file("store.db-mark")).unwrap();
    assert_eq!(copy.store().await.size().await.unwrap(), 1);
}

#[cfg(unix)]
#[tokio::test]
async fn every_file_is_for_its_owner_alone() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::new();
    let ledger = home.mirrored().await.unwrap();
    ledger.commit(answer(task(), "").into()).await.unwrap();
    ledger.checkpoint().await.unwrap();
    drop(ledger.lock("task").await.unwrap());

    let files = ["", "store.db", "store.db-wal", "store.db-shm", "store.db-locks"];
    for name in files.into_iter().chain(["store.db-mark", "ledger.key", "mirror.jsonl"]) {
        let mode = std::fs::metadata(home.file(name)).unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "{name}");
    }
    assert_eq!(std::fs::read_dir(home.file("store.db-locks")).unwrap().count(), 0);
}

/// Holds a lock and commits until it is killed, printing each hash once it is acknowledged.
#[tokio::test]
#[ignore = "the child process of the next test"]
async fn child() {
    let Some(folder) = std::env::var_os("STORE_TEST_HOME") else { return };
    let ledger = Home { folder: folder.into(), _guard: None }.mirrored().await.unwrap();
    let _lock = ledger.lock(&std::process::id().to_string()).await.unwrap();
    loop {
        let entries = ledger.commit(answer(task(), "").into()).await.unwrap();
        println!("\nacknowledged {}", entries[0].hash());
    }
}

#[tokio::test]
async fn processes_that_race_and_are_killed_lose_no_acknowledged_record_and_free_their_locks() {
    let home = Home::new();
    let start = |_| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", "sqlite::child", "--ignored", "--nocapture"]);
        command.env("STORE_TEST_HOME", &home.folder).stdout(Stdio::piped()).spawn().unwrap()
    };
    let mut children: Vec<Child> = (0..3).map(start).collect();
    let mut acknowledged = Vec::new();
    for child in &mut children {
        let lines = BufReader::new(child.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let hashes = lines.filter_map(|it| it.strip_prefix("acknowledged ").map(str::to_owned));
        acknowledged.extend(hashes.take(40));
    }
    let store = home.store().await;
    for mut child in children {
        let lock = child.id().to_string();
        assert!(store.try_lock(&lock).await.unwrap().is_none());
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(store.try_lock(&lock).await.unwrap().is_some());
    }

    let ledger = home.mirrored().await.unwrap();
    let size = ledger.verify(&mut |_, _| ()).await.unwrap().size;
    let entries = ledger.entries(0..size).await.unwrap();
    let stored: Vec<String> = entries.iter().map(|entry| entry.hash().to_string()).collect();
    assert_eq!(acknowledged.iter().filter(|hash| stored.contains(hash)).count(), 120);
    crate::mirror::assert_mirrors(&home, &ledger).await;
}
