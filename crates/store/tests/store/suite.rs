//! What every backend must do. A backend's module runs it all with [`store_suite!`].

use std::sync::Arc;

use avalanche_ai_evidence::{record::Receipt, tree::Tip};
use avalanche_ai_store::{Batch, Expect, Location, Query, Store, StoreError, Write, open};
use tokio::task::JoinSet;

use crate::{answer, receipt, task};

/// Declares one test for each story. `$fresh` gives a guard and the location of an empty store.
macro_rules! store_suite {
    ($fresh:expr) => {
        store_suite!($fresh =>
            records_are_chained_and_survive_reopening,
            a_receipt_cites_every_earlier_record_of_its_task_and_no_other,
            a_failed_expectation_leaves_the_whole_batch_unwritten,
            documents_keep_their_place_and_count_their_versions,
            lists_match_all_tags_and_page_newest_first,
            long_lists_of_rare_and_common_tags_meet_exactly,
            racing_openers_and_writers_keep_one_unbroken_chain,
            of_many_racing_updates_exactly_one_wins,
            a_lock_has_one_holder_until_it_is_dropped,
            large_records_come_in_bounded_pages,
            keys_and_tags_may_be_any_text,
            a_document_that_is_deleted_and_put_again_is_a_new_one,
        );
    };
    ($fresh:expr => $($story:ident,)+) => {
        $(#[tokio::test]
        async fn $story() {
            let (_guard, location) = $fresh;
            crate::suite::$story(&location).await;
        })+
    };
}

pub(crate) async fn assert_unbroken(store: &dyn Store, size: u64) {
    assert_eq!(store.size().await.unwrap(), size);
    let mut tip = Tip::default();
    for row in store.rows(0..u64::MAX).await.unwrap() {
        row.entry.check().unwrap();
        assert_eq!((row.entry.header.index, row.entry.header.prev), (tip.size(), tip.last()));
        assert_eq!(row.completed, tip.push(row.entry.hash()));
    }
    let stored = store.completed(Tip::records(size)).await.unwrap();
    assert_eq!(Tip::resume(size, &stored).unwrap(), tip);
}

fn put(key: &str, value: u32) -> Write {
    Write::put("things", key, &value).unwrap()
}

async fn keys(store: &Arc<dyn Store>, query: Query) -> Vec<String> {
    store.list(query).await.unwrap().into_iter().map(|document| document.key).collect()
}

pub(crate) async fn records_are_chained_and_survive_reopening(location: &Location) {
    let mut written = Vec::new();
    for round in 0..5 {
        let records = (0..round).map(|_| answer(task(), "naïve \u{0} \"text\" 😀")).collect();
        let store = open(location).await.unwrap();
        written.extend(store.commit(Batch { records, writes: vec![] }).await.unwrap());
    }
    let store = open(location).await.unwrap();
    assert_eq!(store.entries(0..u64::MAX).await.unwrap(), written);
    assert_eq!(store.entries(3..5).await.unwrap(), written[3..5]);
    assert_eq!(store.completed(vec![10]).await.unwrap(), [[]]);
    assert_unbroken(&*store, 10).await;
}

pub(crate) async fn a_receipt_cites_every_earlier_record_of_its_task_and_no_other(at: &Location) {
    let store = open(at).await.unwrap();
    let (mine, other) = (task(), task());
    for task in [mine, other, mine, other] {
        store.commit(answer(task, "").into()).await.unwrap();
    }
    let records = vec![answer(mine, ""), receipt(mine)];
    let entries = store.commit(Batch { records, writes: vec![] }).await.unwrap();

    assert_eq!(entries[1].body::<Receipt>().unwrap().unwrap().evidence, [0, 2, 4]);
    let found = store.task_entries(mine).await.unwrap();
    assert_eq!(found.iter().map(|it| it.header.index).collect::<Vec<_>>(), [0, 2, 4, 5]);
    assert_eq!(store.task_entries(task()).await.unwrap(), []);
    assert_unbroken(&*store, 6).await;
}

pub(crate) async fn a_failed_expectation_leaves_the_whole_batch_unwritten(location: &Location) {
    let store = open(location).await.unwrap();
    store.commit(put("a", 1).expect(Expect::Absent).into()).await.unwrap();
    for (key, wrong) in
        [("a", Expect::Absent), ("a", Expect::Version(2)), ("c", Expect::Version(1))]
    {
        let writes = vec![put("b", 2), put(key, 3).expect(wrong)];
        let refused = store.commit(Batch { records: vec![answer(task(), "")], writes }).await;
        assert_eq!(refused, Err(StoreError::Conflict { collection: "things", key: key.into() }));
    }
    assert_eq!(keys(&store, Query::all("things")).await, ["a"]);
    assert_eq!(store.size().await.unwrap(), 0);
}

pub(crate) async fn documents_keep_their_place_and_count_their_versions(location: &Location) {
    let store = open(location).await.unwrap();
    for write in [put("a", 1), put("b", 2), put("a", 3).expect(Expect::Version(1))] {
        store.commit(write.into()).await.unwrap();
    }
    let a = store.get("things", "a").await.unwrap().unwrap();
    assert_eq!((a.version, a.read::<u32>().unwrap()), (2, 3));
    assert_eq!(a.read::<String>().unwrap_err().code, "bad-document");
    assert_eq!(keys(&store, Query::all("things")).await, ["b", "a"]);
    assert_eq!(store.get("others", "a").await.unwrap(), None);

    for _ in 0..2 {
        store.commit(Write::delete("things", "a").into()).await.unwrap();
    }
    assert_eq!(store.get("things", "a").await.unwrap(), None);
    assert_eq!(store.count("things", None).await.unwrap(), 1);
}

pub(crate) async fn lists_match_all_tags_and_page_newest_first(location: &Location) {
    let store = open(location).await.unwrap();
    let writes = vec![
        put("a", 0).tags(["red", "round"]),
        put("b", 0).tags(["red"]),
        put("c", 0).tags(["round", "red", "it's \"big\""]),
        put("d", 0).tags(["red", "round"]),
        put("d", 0).tags(["round"]),
        Write::put("others", "e", &0).unwrap().tags(["red", "round"]),
    ];
    store.commit(Batch { records: vec![], writes }).await.unwrap();

    let red = || Query::all("things").tag("red");
    assert_eq!(keys(&store, red()).await, ["c", "b", "a"]);
    assert_eq!(keys(&store, red().tag("round")).await, ["c", "a"]);
    assert_eq!(keys(&store, red().tag("round").tag("it's \"big\"")).await, ["c"]);
    let page = store.list(Query { limit: 2, ..red() }).await.unwrap();
    assert_eq!(keys(&store, Query { before: Some(page[1].sequence), ..red() }).await, ["a"]);
    assert_eq!(store.count("things", Some("red")).await.unwrap(), 3);
    assert_eq!(store.count("things", None).await.unwrap(), 4);
}

pub(crate) async fn long_lists_of_rare_and_common_tags_meet_exactly(location: &Location) {
    let store = open(location).await.unwrap();
    let divisors = [1, 2, 3, 7, 301, 2000];
    let tags = |n: u32| divisors.into_iter().filter(move |it| n.is_multiple_of(*it));
    let writes = (1..=1000).map(|n| put(&n.to_string(), n).tags(tags(n).map(|it| it.to_string())));
    store.commit(Batch { records: vec![], writes: writes.collect() }).await.unwrap();

    for (a, b) in divisors.into_iter().flat_map(|a| divisors.map(|b| (a, b))) {
        let both = (1..=1000).rev().filter(|n| n % a == 0 && n % b == 0);
        let expected: Vec<_> = both.map(|n| n.to_string()).collect();
        let query = Query::all("things").tag(a.to_string()).tag(b.to_string()).tag("1");
        assert_eq!(keys(&store, query.clone()).await, expected, "{a} and {b}");

        let page = store.list(Query { limit: 2, ..query.clone() }).await.unwrap();
        let before = page.last().map(|it| it.sequence);
        assert_eq!(page.len(), expected.len().min(2));
        assert_eq!(keys(&store, Query { before, ..query }).await, expected[page.len()..]);
    }
}

pub(crate) async fn racing_openers_and_writers_keep_one_unbroken_chain(location: &Location) {
    let mut writers = JoinSet::new();
    for _ in 0..8 {
        let location = location.clone();
        writers.spawn(async move {
            let (store, task) = (open(&location).await.unwrap(), task());
            for step in 0..10 {
                let records = vec![answer(task, step), answer(task, step)];
                let pair = store.commit(Batch { records, writes: vec![] }).await.unwrap();
                assert_eq!(pair[1].header.index, pair[0].header.index + 1);
            }
        });
    }
    writers.join_all().await;
    assert_unbroken(&*open(location).await.unwrap(), 160).await;
}

pub(crate) async fn of_many_racing_updates_exactly_one_wins(location: &Location) {
    let stores = [open(location).await.unwrap(), open(location).await.unwrap()];
    stores[0].commit(put("approval", 0).into()).await.unwrap();
    let mut rivals = JoinSet::new();
    for store in stores.iter().cycle().take(32) {
        let store = Arc::clone(store);
        rivals.spawn(async move {
            let writes = vec![put("approval", 1).expect(Expect::Version(1))];
            let bystander = store.commit(answer(task(), "bystander").into());
            let rival = store.commit(Batch { records: vec![answer(task(), "won")], writes });
            let (bystander, rival) = tokio::join!(bystander, rival);
            bystander.unwrap();
            rival.is_ok()
        });
    }
    assert_eq!(rivals.join_all().await.into_iter().filter(|&won| won).count(), 1);
    assert_unbroken(&*stores[1], 33).await;
}

pub(crate) async fn a_lock_has_one_holder_until_it_is_dropped(location: &Location) {
    let (first, second) = (open(location).await.unwrap(), open(location).await.unwrap());
    let held = first.lock("../task/1").await.unwrap();
    assert!(first.try_lock("../task/1").await.unwrap().is_none());
    assert!(second.try_lock("../task/1").await.unwrap().is_none());
    assert!(second.try_lock("../task/2").await.unwrap().is_some());

    let (taken, ()) = tokio::join!(second.lock("../task/1"), async { drop(held) });
    let _taken = taken.unwrap();
    assert!(first.try_lock("../task/1").await.unwrap().is_none());
}

pub(crate) async fn large_records_come_in_bounded_pages(location: &Location) {
    let store = open(location).await.unwrap();
    let records = vec![answer(task(), "x".repeat(1 << 20)); 6];
    store.commit(Batch { records, writes: vec![] }).await.unwrap();
    assert!((1..6).contains(&store.rows(0..6).await.unwrap().len()));
    assert_eq!(store.entries(0..6).await.unwrap().len(), 6);
}

pub(crate) async fn keys_and_tags_may_be_any_text(location: &Location) {
    let store = open(location).await.unwrap();
    let long: String = (0..400).map(|_| task().to_string()).collect();
    for text in ["'; --", "😀\\", "a\0b", &long] {
        store.commit(put(text, 1).tags([text]).into()).await.unwrap();
        assert_eq!(store.get("things", text).await.unwrap().unwrap().key, text);
        assert_eq!(keys(&store, Query::all("things").tag(text)).await, [text]);
    }
}

pub(crate) async fn a_document_that_is_deleted_and_put_again_is_a_new_one(location: &Location) {
    let store = open(location).await.unwrap();
    let writes = vec![put("a", 1).tags(["old"]), put("b", 1), put("a", 2).tags(["old"])];
    store.commit(Batch { records: vec![], writes }).await.unwrap();
    let writes = vec![Write::delete("things", "a"), put("a", 3).tags(["new"])];
    store.commit(Batch { records: vec![], writes }).await.unwrap();

    assert_eq!(store.get("things", "a").await.unwrap().unwrap().version, 1);
    assert_eq!(keys(&store, Query::all("things")).await, ["a", "b"]);
    assert_eq!(keys(&store, Query::all("things").tag("new").tag("new").tag("new")).await, ["a"]);
    assert_eq!(store.count("things", Some("old")).await.unwrap(), 0);
}
