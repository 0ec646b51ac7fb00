//! The HTTP API: many tasks at once, and list pages over a long history.

use std::{sync::Barrier, thread, time::Duration};

use avalanche_ai_evidence::record::Status;
use avalanche_ai_runtime::tasks::TaskRow;
use avalanche_ai_store::{Batch, Store};
use avalanche_ai_testkit::{
    Anvil, Served, World,
    model::{ModelServer, Wire, calls, computes, says},
};
use avalanche_ai_types::{Address, Digest, TaskId, Timestamp};
use serde_json::json;

use crate::{
    ledger,
    measure::{Figure, Scale, median, peak_memory_so_far, time},
};

const PAGE_GOAL: Duration = Duration::from_millis(20);

pub(crate) fn run(scale: Scale) -> Vec<Figure> {
    concurrent_tasks(scale).into_iter().chain(list_pages(scale)).collect()
}

/// Each task asks the model twice, and reads a balance from anvil in between.
fn concurrent_tasks(scale: Scale) -> [Figure; 2] {
    let (anvil, address, tasks) = (Anvil::start(), Anvil::ACCOUNTS[1], scale.pick(200, 20));
    let play = computes(move |request| match request.results().is_empty() {
        true => calls("balance_get", json!({ "address": address })),
        false => says("It holds 10000 AVAX."),
    });
    let model = ModelServer::start(Wire::Compatible, [play.forever()]);
    let world = World::on(&anvil).with_model(&model);
    let served = Served::start(&world);

    let together = Barrier::new(tasks);
    let completes = || {
        together.wait();
        let objective = json!({"objective": format!("What is the balance of {address}?")});
        served.post("tasks?wait=true", objective).json["status"] == "completed"
    };
    let mut completed = 0;
    let took = time(|| {
        thread::scope(|scope| {
            let clients: Vec<_> = (0..tasks).map(|_| scope.spawn(completes)).collect();
            completed = clients.into_iter().map(|it| usize::from(it.join().unwrap())).sum();
        });
    });
    let memory = peak_memory_so_far(served.pid());
    [
        Figure::new(
            format!("{tasks} tasks at once, against an instant model"),
            format!("{completed} completed, in {took:.2?}"),
            "no errors",
            completed == tasks,
        ),
        Figure::new(
            "the server's peak memory",
            format!("{memory:.0} MiB"),
            "under 200",
            memory < 200.0,
        ),
    ]
}

fn list_pages(scale: Scale) -> Vec<Figure> {
    let (world, tasks) = (World::default(), scale.pick(125_000, 2000));
    let size = tokio::runtime::Runtime::new().unwrap().block_on(async {
        let ledger = ledger::open(&world).await;
        for start in (0..tasks).step_by(500) {
            let rows: Vec<_> = (start..start + 500).map(row).collect();
            let records = rows.iter().flat_map(|row| ledger::records(row.id)).collect();
            let writes = rows.iter().map(|row| row.write().unwrap()).collect();
            ledger.commit(Batch { records, writes }).await.unwrap();
        }
        ledger.size().await.unwrap()
    });

    let served = Served::start(&world);
    let pages = [
        ("the newest tasks", String::new(), 50),
        ("a page from the middle", format!("cursor={}", tasks / 2), 50),
        (
            "a status, an actor and a word",
            "status=failed&actor=http:alice&search=balance".into(),
            50,
        ),
        ("an address and a common word", format!("search=balance+{}", address(0)), 1),
        ("two common words that never meet", "search=balance+upgrade".into(), 0),
    ];
    let figures = pages.map(|(what, query, expected)| {
        let get = || {
            assert_eq!(served.get(&format!("tasks?{query}")).each("/tasks", "id").len(), expected)
        };
        let took = median((0..scale.pick(50, 3)).map(|_| time(get)).collect());
        Figure::new(
            format!("{what}, at {size} records"),
            format!("{took:.1?}"),
            "under 20 ms",
            took < PAGE_GOAL,
        )
    });
    figures.into()
}

/// A third of the tasks ask each question, a tenth have failed, and every address differs.
fn row(number: usize) -> TaskRow {
    let question =
        ["What is the balance of", "Who can upgrade", "Show the transfers of"][number % 3];
    TaskRow {
        id: TaskId::random().unwrap(),
        status: if number % 10 == 1 { Status::Failed } else { Status::Completed },
        created: Timestamp::now(),
        actor: if number.is_multiple_of(7) { "operator" } else { "http:alice" }.to_owned(),
        network: Some("local".to_owned()),
        objective: format!("{question} {}?", address(number)),
    }
}

fn address(number: usize) -> Address {
    Address::from_word(Digest::of(&[&number.to_le_bytes()]).0.into())
}
