//! A whole `call balance_get`, with its durable records, against `cast balance` on the same anvil.

use std::process::Command;

use avalanche_ai_testkit::{Anvil, World, foundry};

use crate::measure::{Figure, Scale, peak_memory, side_by_side, succeed};

pub(crate) fn run(scale: Scale) -> Vec<Figure> {
    let anvil = Anvil::start();
    let world = World::on(&anvil);
    let account = Anvil::ACCOUNTS[0].to_string();
    let mut ours = world.command(&["call", "balance_get", &format!("address={account}")]);
    let mut cast = Command::new(foundry("cast"));
    cast.args(["balance", &account, "--rpc-url", anvil.url()]);

    let (our_time, cast_time) =
        side_by_side(scale.pick(200, 3), || succeed(&mut ours), || succeed(&mut cast));
    let memory = peak_memory(&ours);
    vec![
        Figure::new(
            "`call balance_get`, process start to exit",
            format!("{our_time:.1?}"),
            format!("no longer than `cast balance`: {cast_time:.1?}"),
            our_time <= cast_time,
        ),
        Figure::new(
            "its peak memory",
            format!("{memory:.1} MiB"),
            "25 MiB or less",
            memory <= 25.0,
        ),
    ]
}
