//! The ledger at a million records: starting, exporting a bundle, the full check and appending.

use std::{path::Path, sync::Arc, time::Duration};

use avalanche_ai_evidence::{
    Draft,
    record::{Receipt, Status, ToolResult},
};
use avalanche_ai_store::{Batch, Ledger, LedgerFiles, Location, Store};
use avalanche_ai_testkit::World;
use avalanche_ai_types::{Address, Fact, Observed, TaskId, Verdict};
use serde_json::json;
use tokio::{runtime::Runtime, task::JoinSet};

use crate::measure::{Figure, Scale, median, peak_memory, side_by_side, succeed, time};

const WRITERS: usize = 64;
const RECORDS_PER_TASK: usize = 8;

pub(crate) fn run(scale: Scale) -> Vec<Figure> {
    let executor = Runtime::new().unwrap();
    let (empty, full) = (World::default(), World::default());
    let (first, last, size) = executor.block_on(async {
        let (small, large) = (open(&empty).await, open(&full).await);
        let (first, last) = (add_tasks(&small, 1).await, add_tasks(&large, 1).await);
        for _ in 0..scale.pick(250, 1) {
            add_tasks(&large, 500).await;
        }
        // Starting is measured with a tail near its longest.
        for ledger in [&small, &large] {
            ledger.checkpoint().await.unwrap();
        }
        add_tasks(&large, 3).await;
        (first.to_string(), last.to_string(), large.size().await.unwrap())
    });

    let against_empty = |what: &str, on_empty: &[&str], on_full: &[&str]| {
        let (mut small, mut large) = (empty.command(on_empty), full.command(on_full));
        let (small, large) =
            side_by_side(scale.pick(200, 3), || succeed(&mut small), || succeed(&mut large));
        let ratio = large.div_duration_f64(small);
        let measured = format!("{large:.1?}, {ratio:.2} × its cost on an empty ledger");
        Figure::new(format!("{what} at {size} records"), measured, "1.2 × or less", ratio <= 1.2)
    };
    let mut figures = vec![
        against_empty("start-up (`tasks list`)", &["tasks", "list"], &["tasks", "list"]),
        against_empty(
            "`receipts export`",
            &["receipts", "export", &first],
            &["receipts", "export", &last],
        ),
    ];
    figures.extend(full_check(&empty, &full, size));
    figures.push(appends(&executor, &full, scale));
    figures
}

fn full_check(empty: &World, full: &World, size: u64) -> [Figure; 2] {
    let verify = |world: &World| world.command(&["evidence", "verify"]);
    let took = median((0..3).map(|_| time(|| succeed(&mut verify(full)))).collect());
    let rate = size as f64 / took.as_secs_f64();
    let (small, large) = (peak_memory(&verify(empty)), peak_memory(&verify(full)));
    [
        Figure::new(
            "`evidence verify`",
            format!("{rate:.0} records/s"),
            "200,000 or more",
            rate >= 200_000.0,
        ),
        Figure::new(
            "its peak memory",
            format!("{large:.1} MiB, against {small:.1} on an empty ledger"),
            "constant: 16 MiB more at most",
            large <= small + 16.0,
        ),
    ]
}

/// Rounds of appends take turns with bare inserts of the lines that those appends made.
/// Neither side is timed while it makes its bodies.
fn appends(executor: &Runtime, world: &World, scale: Scale) -> Figure {
    let (ledger, tasks) = (executor.block_on(open(world)), scale.pick(25, 1));
    let mut bare = bare_database(&world.home().join("bare.db"));
    let round = |_| {
        let start = executor.block_on(ledger.size()).unwrap();
        let drafts = |_| (0..tasks).flat_map(|_| records(TaskId::random().unwrap())).collect();
        let work = (0..WRITERS).map(drafts).collect();
        let ours = time(|| executor.block_on(write_concurrently(&ledger, work)));
        let (mut range, mut lines) = (start..u64::MAX, Vec::new());
        while !range.is_empty() {
            lines.extend(executor.block_on(ledger.export_page(&mut range)).unwrap());
        }
        let lines: Vec<&[u8]> = lines.split_inclusive(|byte| *byte == b'\n').collect();
        (ours, time(|| insert(&mut bare, &lines)))
    };
    let (ours, theirs): (Vec<_>, Vec<_>) = (0..scale.pick(7, 1)).map(round).unzip();

    let rate = |times: Vec<Duration>| {
        (WRITERS * tasks * RECORDS_PER_TASK) as f64 / median(times).as_secs_f64()
    };
    let (ours, theirs) = (rate(ours), rate(theirs));
    Figure::new(
        format!("durable appends of one record each, by {WRITERS} writers"),
        format!("{ours:.0} records/s"),
        format!("half or more of bare SQLite in batches of {WRITERS}: {theirs:.0}"),
        ours * 2.0 >= theirs,
    )
}

async fn write_concurrently(ledger: &Arc<Ledger>, work: Vec<Vec<Draft>>) {
    let mut writers = JoinSet::new();
    for records in work {
        let ledger = Arc::clone(ledger);
        writers.spawn(async move {
            for record in records {
                ledger.commit(record.into()).await.unwrap();
            }
        });
    }
    writers.join_all().await;
}

fn bare_database(path: &Path) -> rusqlite::Connection {
    let db = rusqlite::Connection::open(path).unwrap();
    let setup = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
        CREATE TABLE lines (id INTEGER PRIMARY KEY, line BLOB)";
    db.execute_batch(setup).unwrap();
    db
}

fn insert(db: &mut rusqlite::Connection, lines: &[&[u8]]) {
    for batch in lines.chunks(WRITERS) {
        let transaction = db.transaction().unwrap();
        for line in batch {
            let sql = "INSERT INTO lines (line) VALUES (?)";
            transaction.prepare_cached(sql).unwrap().execute([line]).unwrap();
        }
        transaction.commit().unwrap();
    }
}

pub(crate) async fn open(world: &World) -> Arc<Ledger> {
    let data = world.home().join("data");
    let store = avalanche_ai_store::open(&Location::Sqlite(data.join("ledger.db"))).await.unwrap();
    let files = LedgerFiles { key: data.join("ledger.key"), mirror: None };
    Arc::new(Ledger::open(store, files).await.unwrap())
}

/// Commits `count` ended tasks at once, and returns the first one's id.
async fn add_tasks(ledger: &Ledger, count: usize) -> TaskId {
    let records = (0..count).flat_map(|_| records(TaskId::random().unwrap())).collect();
    ledger.commit(Batch { records, writes: Vec::new() }).await.unwrap()[0].header.task
}

/// A task's records. Each body is about 300 bytes.
pub(crate) fn records(task: TaskId) -> impl Iterator<Item = Draft> {
    (1..=RECORDS_PER_TASK).map(move |place| {
        let draft = if place == RECORDS_PER_TASK {
            Draft::new(task, &Receipt::new(task, Status::Completed, "direct call", Verdict::Allow))
        } else {
            let fact = Fact::new(Address::ZERO, "balance", "1.5").unit("AVAX").on("local");
            let result = ToolResult {
                call: 1,
                output: json!({"summary": "It holds 1.5 AVAX on local.", "gaps": []}),
                facts: vec![fact.at_block(12)],
                error: None,
                observed: Observed::default(),
            };
            Draft::new(task, &result)
        };
        draft.unwrap()
    })
}
