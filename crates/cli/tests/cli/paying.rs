//! What the tests of writes share.

use avalanche_ai_testkit::{Anvil, Ran, World};
use avalanche_ai_types::{Address, U256};
use serde_json::json;

/// The account of `World::with_account`.
pub(crate) const PAYER: Address = Anvil::ACCOUNTS[0];
/// An address that starts with nothing.
pub(crate) const PAYEE: Address = Address::repeat_byte(0xa1);

pub(crate) fn avax(whole: u64) -> U256 {
    U256::from(whole) * U256::from(10).pow(U256::from(18))
}

pub(crate) fn pay(world: &World, amount: &str) -> Ran {
    world.call("transfer", json!({"to": PAYEE, "amount": amount}))
}

pub(crate) fn approval(parked: &Ran) -> &str {
    parked.text("/approval/id")
}

pub(crate) fn hash(task: &Ran) -> &str {
    task.text("/transactions/0/hash")
}

pub(crate) fn approve(world: &World, parked: &Ran) -> Ran {
    world.cli(&["approvals", "approve", approval(parked)])
}

pub(crate) fn approve_only(world: &World, parked: &Ran) {
    world.cli(&["approvals", "approve", approval(parked), "--no-resume"]).ok();
}

pub(crate) fn resume(world: &World, task: &Ran) -> Ran {
    world.cli(&["tasks", "resume", task.id()])
}

pub(crate) fn warnings(world: &World, parked: &Ran) -> Vec<String> {
    let shown = world.cli(&["approvals", "show", approval(parked)]).ok();
    shown.each("/request/warnings", "code").into_iter().map(str::to_owned).collect()
}

/// Runs the commands at the same time, each in a process of its own.
pub(crate) fn race(world: &World, commands: &[Vec<&str>]) -> Vec<Ran> {
    let start = |args: &Vec<&str>| world.command(args).arg("--json").spawn().unwrap();
    let children: Vec<_> = commands.iter().map(start).collect();
    children.into_iter().map(|child| child.wait_with_output().unwrap().into()).collect()
}

/// A policy whose one rule, `daily-cap`, denies more than `limit` a day.
pub(crate) fn daily_cap(limit: &str) -> String {
    format!(
        "[[rule]]\nid = 'daily-cap'\nwhy = 'The budget.'\nverdict = 'deny'\n\
         when = {{ above = '{limit}', per = '24h' }}\n"
    )
}

/// Grants a standing approval to pay [`PAYEE`], with further `flags`.
pub(crate) fn grant(world: &World, flags: &[&str]) -> Ran {
    world.cli(&[&["approvals", "grant", "--to", &PAYEE.to_string()], flags].concat()).ok()
}

/// Does `work` while the signer is unlocked.
pub(crate) fn unlocked<T>(world: &World, work: impl FnOnce() -> T) -> T {
    world.cli(&["signer", "unlock", "--for", "5m"]).ok();
    let outcome = work();
    world.cli(&["signer", "lock"]).ok();
    outcome
}
