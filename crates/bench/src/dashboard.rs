//! What a browser downloads before it can draw the dashboard.

use avalanche_ai_testkit::{Served, World};

use crate::measure::{Figure, Scale};

const GOAL_BYTES: usize = 300_000;

/// The page and each file that it names, as the server sends them. They load nothing further.
pub(crate) fn run(_: Scale) -> Vec<Figure> {
    let world = World::default();
    let served = Served::start(&world);
    let page = served.get("/").ok().body;
    let named = page.split('"').filter(|quoted| quoted.starts_with('/'));
    let paths: Vec<_> = std::iter::once("/").chain(named).collect();
    assert!(paths.iter().any(|path| path.starts_with("/assets/")), "no script in {page}");

    let size = |path: &&str| {
        let reply = served.request("GET", path).header("accept-encoding", "gzip").send().ok();
        reply.header("content-length").parse::<usize>().unwrap()
    };
    let bytes: usize = paths.iter().map(size).sum();
    vec![Figure::new(
        format!("first load, {} files with gzip", paths.len()),
        format!("{} KB", bytes.div_ceil(1000)),
        "under 300",
        bytes < GOAL_BYTES,
    )]
}
