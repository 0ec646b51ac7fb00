//! The PostgreSQL backend, against a real server.

use std::{
    path::Path,
    sync::{Arc, Mutex},
};

use avalanche_ai_store::{
    Batch, Ledger, LedgerFiles, Location, PostgresUrl, Query, Store, StoreError, Write, back_up,
    move_to_postgres, open,
};
use avalanche_ai_testkit::Postgres;
use avalanche_ai_types::{Problem, Result};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    task::JoinSet,
};

use crate::{answer, receipt, sqlite::Home, suite::assert_unbroken, task};

fn parse(url: &str) -> Result<PostgresUrl> {
    PostgresUrl::parse(url, Path::new("."))
}

async fn at(url: &str) -> Result<Arc<dyn Store>> {
    open(&Location::Postgres(parse(url)?)).await
}

fn code<T: std::fmt::Debug>(result: Result<T, StoreError>) -> String {
    Problem::from(result.unwrap_err()).code.into()
}

store_suite!({
    let server = Postgres::start();
    let location = Location::Postgres(parse(&server.url()).unwrap());
    (server, location)
});

#[test]
fn tls_is_the_default_off_this_machine_and_no_mode_skips_the_check() {
    for (rest, encrypted) in [
        ("db.example/x", true),
        ("db.example/x?sslmode=prefer", true),
        ("localhost,db.example/x", true),
        ("localhost/x?hostaddr=192.0.2.1", true),
        ("localhost/x?host=db.example", true),
        ("localhost/x?sslmode=require", true),
        ("localhost/x?sslrootcert=ca.pem", true),
        ("db.example/x?sslmode=disable", false),
        ("localhost/x", false),
        ("[::1]:6000/x", false),
    ] {
        let url = parse(&format!("postgresql://me:pass?word@{rest}")).unwrap();
        assert_eq!(url.is_encrypted(), encrypted, "{rest}");
        assert!(!format!("{url} {url:?}").contains("word"));
    }
}

#[test]
fn a_mistyped_url_is_refused_without_its_password() {
    for url in [
        "mysql://me:secret@host/x",
        "postgres://me:top@secret@host/x",
        "postgres://me:secret/x",
        "postgres://me:secret@host:port/x",
        "postgres://me:secret@host/x?secret=1",
        "postgres://me:secret@host/x?sslmode=secret",
        "postgres://me:secret@/x",
        "host=db password=secret",
    ] {
        let problem = parse(url).unwrap_err();
        assert!(problem.code == "bad-store-url" && !format!("{problem:?}").contains("secret"));
    }
}

#[tokio::test]
async fn tls_checks_the_authority_and_the_name() {
    let (server, plain) = (Postgres::with_tls(), Postgres::start());
    let named = server.url_at(&format!("localhost:{}", server.port()));
    let trusting = |url: &str, roots: &Path| format!("{url}?sslrootcert={}", roots.display());

    let good = trusting(&named, &server.authority()) + "&channel_binding=require";
    at(&good).await.unwrap().commit(answer(task(), "").into()).await.unwrap();
    for (url, code) in [
        (trusting(&named, &server.stranger()), "store-tls"),
        (trusting(&server.url(), &server.authority()), "store-tls"),
        (format!("{named}?sslmode=require"), "store-tls"),
        (trusting(&plain.url(), &server.authority()), "store-tls"),
        (trusting(&named, Path::new("absent.pem")), "bad-store-url"),
        (server.url(), "store-refused"),
    ] {
        assert_eq!(at(&url).await.err().unwrap().code, code, "{url}");
    }
}

#[tokio::test]
async fn a_newer_schema_is_refused_and_an_edited_record_is_named() {
    let (server, home) = (Postgres::start(), Home::new());
    let files = LedgerFiles { key: home.file("ledger.key"), mirror: None };
    let ledger = Ledger::unchecked(at(&server.url()).await.unwrap(), files);
    ledger.commit(Batch { records: vec![answer(task(), "a"); 5], writes: vec![] }).await.unwrap();
    for (edit, index) in [("body = '{}'", 3), ("salt = 'short'", 2), ("time = time + 1", 1)] {
        server.sql(&format!("UPDATE records SET {edit} WHERE idx = {index}"));
        let problem = ledger.verify(&mut |_, _| ()).await.unwrap_err();
        assert!(problem.message.starts_with(&format!("record {index}:")), "{problem:?}");
    }
    server.sql("INSERT INTO migrations VALUES (99)");
    assert_eq!(at(&server.url()).await.err().unwrap().code, "store-too-new");
}

#[tokio::test]
async fn two_hundred_tasks_hold_their_locks_on_five_connections_and_share_commits() {
    let server = Postgres::start();
    let store = at(&server.url()).await.unwrap();
    let mut tasks = JoinSet::new();
    for _ in 0..200 {
        let store = Arc::clone(&store);
        tasks.spawn(async move {
            let task = task();
            let lock = store.try_lock(&task.to_string()).await.unwrap().unwrap();
            store.commit(answer(task, "").into()).await.unwrap();
            assert_eq!(store.task_entries(task).await.unwrap().len(), 1);
            lock
        });
    }
    let _locks = tasks.join_all().await;
    let count = |rows: &str| server.sql(&format!("SELECT count(*) FROM {rows}")).parse::<u32>();
    assert_eq!(count("pg_locks WHERE locktype = 'advisory'"), Ok(200));
    assert!(count("pg_stat_activity WHERE usename = 'team'").unwrap() <= 5);
    assert!(count("commits").unwrap() < 200);
}

#[tokio::test]
async fn a_refused_statement_stores_nothing_and_costs_no_lock() {
    let server = Postgres::start();
    let store = at(&server.url()).await.unwrap();
    server.sql("ALTER TABLE documents ADD CHECK (body <> '13')");
    let _lock = store.lock("outbox").await.unwrap();
    let writes = vec![Write::put("things", "a", &13).unwrap()];
    let refused = store.commit(Batch { records: vec![answer(task(), "")], writes }).await;
    assert_eq!(code(refused), "storage");
    assert_eq!(store.commit(answer(task(), "").into()).await.unwrap()[0].header.index, 0);
}

#[tokio::test]
async fn a_holder_whose_lock_was_lost_commits_nothing_that_it_guarded() {
    let server = Postgres::start();
    let (store, rival) = (at(&server.url()).await.unwrap(), at(&server.url()).await.unwrap());
    let (mine, name) = (task(), "outbox");
    let task_lock = store.lock(&mine.to_string()).await.unwrap();
    let outbox_lock = store.lock(name).await.unwrap();
    server.restart();

    let _taken = rival.try_lock(name).await.unwrap().unwrap();
    assert_eq!(code(store.commit(answer(task(), "").into()).await), "lock-lost");
    drop(outbox_lock);
    store.commit(answer(task(), "another task").into()).await.unwrap();
    assert_eq!(code(store.commit(answer(mine, "").into()).await), "lock-lost");
    assert_eq!(code(store.commit(Write::delete("tasks", mine).into()).await), "lock-lost");
    assert!(store.try_lock(&mine.to_string()).await.unwrap().is_none());

    drop(task_lock);
    let _again = store.try_lock(&mine.to_string()).await.unwrap().unwrap();
    store.commit(answer(mine, "").into()).await.unwrap();
    assert_unbroken(&*rival, 2).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn crashes_under_load_lose_no_acknowledged_record_and_repeat_none() {
    let server = Postgres::start();
    let (stop, stopped) = tokio::sync::watch::channel(false);
    let mut writers = JoinSet::new();
    for _ in 0..3 {
        let (store, stopped) = (at(&server.url()).await.unwrap(), stopped.clone());
        writers.spawn(async move {
            let mut acknowledged = Vec::new();
            while !*stopped.borrow() {
                acknowledged.extend(store.commit(answer(task(), "").into()).await.unwrap());
            }
            acknowledged
        });
    }
    let store = at(&server.url()).await.unwrap();
    for _ in 0..3 {
        let goal = store.size().await.unwrap() + 30;
        while store.size().await.unwrap() < goal && writers.try_join_next().is_none() {}
        server.restart();
    }
    stop.send(true).unwrap();
    let mut acknowledged = writers.join_all().await.concat();
    acknowledged.sort_by_key(|entry| entry.header.index);
    assert_eq!(store.entries(0..u64::MAX).await.unwrap(), acknowledged);
}

#[tokio::test]
async fn a_database_that_went_back_in_time_takes_no_more_commits() {
    let server = Postgres::start();
    let store = at(&server.url()).await.unwrap();
    store.commit(Batch { records: vec![answer(task(), ""); 3], writes: vec![] }).await.unwrap();
    server.sql("DELETE FROM records WHERE idx = 2");
    assert_eq!(code(store.commit(answer(task(), "").into()).await), "ledger-truncated");
}

/// What a [`Wire`] does to the next `COMMIT`.
#[derive(Clone, Copy, Default, PartialEq)]
enum Cut {
    #[default]
    Nothing,
    Request,
    Reply,
    /// Loses the reply, and then refuses connections.
    ReplyAndLine,
    Line,
}

/// A proxy in front of the server.
struct Wire {
    url: String,
    cut: Arc<Mutex<Cut>>,
}

impl Wire {
    async fn to(server: &Postgres) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = server.url_at(&listener.local_addr().unwrap().to_string());
        let (wire, port) = (Self { url, cut: Arc::default() }, server.port());
        let cut = Arc::clone(&wire.cut);
        tokio::spawn(async move {
            while let Ok((near, _)) = listener.accept().await {
                if *cut.lock().unwrap() != Cut::Line {
                    tokio::spawn(Self::carry(near, port, Arc::clone(&cut)));
                }
            }
        });
        wire
    }

    fn cut(&self, cut: Cut) {
        *self.cut.lock().unwrap() = cut;
    }

    async fn carry(mut near: TcpStream, port: u16, cut: Arc<Mutex<Cut>>) -> std::io::Result<()> {
        let mut far = TcpStream::connect(("127.0.0.1", port)).await?;
        loop {
            let (mut up, mut down) = (Vec::with_capacity(1 << 16), Vec::with_capacity(1 << 16));
            let read = tokio::select! {
                read = near.read_buf(&mut up) => read?,
                read = far.read_buf(&mut down) => read?,
            };
            let commits = |bytes: &[u8]| bytes.windows(7).any(|it| it == b"COMMIT\0");
            {
                let mut cut = cut.lock().unwrap();
                let next = match *cut {
                    Cut::Request if commits(&up) => Some(Cut::Nothing),
                    Cut::Reply if commits(&down) => Some(Cut::Nothing),
                    Cut::ReplyAndLine if commits(&down) => Some(Cut::Line),
                    same => (read == 0).then_some(same),
                };
                if let Some(next) = next {
                    *cut = next;
                    return Ok(());
                }
            }
            far.write_all(&up).await?;
            near.write_all(&down).await?;
        }
    }
}

#[tokio::test]
async fn a_commit_whose_request_or_reply_is_lost_is_stored_once() {
    let server = Postgres::start();
    let wire = Wire::to(&server).await;
    let store = at(&wire.url).await.unwrap();
    let mut written = Vec::new();
    for cut in [Cut::Request, Cut::Reply] {
        for records in [vec![answer(task(), "")], vec![]] {
            wire.cut(cut);
            let writes = vec![Write::put("things", "a", &0).unwrap()];
            written.extend(store.commit(Batch { records, writes }).await.unwrap());
            assert!(*wire.cut.lock().unwrap() == Cut::Nothing);
        }
    }
    assert_eq!(store.entries(0..u64::MAX).await.unwrap(), written);
    assert_eq!(store.get("things", "a").await.unwrap().unwrap().version, 4);
}

#[tokio::test]
async fn a_commit_of_unknown_outcome_says_so_and_cannot_be_offered_again() {
    let server = Postgres::start();
    let wire = Wire::to(&server).await;
    let store = at(&format!("{}?connect_timeout=3", wire.url)).await.unwrap();
    let draft = answer(task(), "");
    wire.cut(Cut::ReplyAndLine);
    assert_eq!(code(store.commit(draft.clone().into()).await), "commit-unknown");
    assert_eq!(code(store.commit(answer(task(), "").into()).await), "store-unreachable");
    wire.cut(Cut::Nothing);
    assert_eq!(code(store.commit(draft.clone().into()).await), "commit-unknown");

    let _lock = store.lock(&draft.task().to_string()).await.unwrap();
    store.commit(receipt(draft.task()).into()).await.unwrap();
    assert_unbroken(&*store, 2).await;
}

#[tokio::test]
async fn of_servers_that_start_at_once_with_no_key_only_one_signs() {
    let server = Postgres::start();
    let mut rivals = JoinSet::new();
    for _ in 0..4 {
        let (store, home) = (at(&server.url()).await.unwrap(), Home::new());
        let files = LedgerFiles { key: home.file("ledger.key"), mirror: None };
        rivals.spawn(async move { (Ledger::unchecked(store, files).claim().await, home) });
    }
    assert_eq!(rivals.join_all().await.iter().filter(|(claim, _)| claim.is_ok()).count(), 1);
}

#[tokio::test]
async fn a_move_keeps_every_record_and_document_and_closes_its_source() {
    let (server, home) = (Postgres::start(), Home::new());
    let (old, url) = (home.store().await, parse(&server.url()).unwrap());
    let put = |n: u32| Write::put("things", n % 2500, &n).unwrap().tags([(n % 3).to_string()]);
    let records = (0..2500).map(|n| answer(task(), n)).collect();
    old.commit(Batch { records, writes: (0..2600).map(put).collect() }).await.unwrap();

    let damaged = Home::new();
    back_up(&home.file("store.db"), &damaged.file("store.db")).await.unwrap();
    damaged.database().execute_batch("DELETE FROM records WHERE idx = 2400").unwrap();
    let refused = move_to_postgres(&damaged.file("store.db"), &url, |_, _| ()).await;
    assert_eq!(refused.unwrap_err().message, "record 2400: it is missing");
    damaged.store().await.commit(put(0).into()).await.unwrap();

    move_to_postgres(&home.file("store.db"), &url, |_, _| ()).await.unwrap();
    let new = at(&server.url()).await.unwrap();
    assert_eq!(new.entries(0..u64::MAX).await, old.entries(0..u64::MAX).await);
    for query in [Query::all("things"), Query::all("things").tag("1")] {
        assert_eq!(new.list(query.clone()).await, old.list(query).await);
    }
    new.commit(Write::put("things", "next", &0).unwrap().into()).await.unwrap();
    assert_eq!(new.list(Query::all("things")).await.unwrap()[0].key, "next");
    assert_eq!(code(old.commit(answer(task(), "").into()).await), "store-moved");
    assert_eq!(code(old.commit(put(1).into()).await), "store-moved");
    let again = move_to_postgres(&home.file("store.db"), &url, |_, _| ()).await;
    assert_eq!(again.unwrap_err().code, "store-not-empty");
}
