//! What can happen in a history, and how likely it is.

use std::time::Duration;

use avalanche_ai_types::ApprovalId;
use fastrand::Rng;

use crate::{
    chain::USUAL_FEE,
    commands::{Command, Form, Grant, Purpose},
    history::History,
    node::Node,
    oracle::Facts,
    world::{DAY, HOUR, MINUTE},
};

const SECOND: Duration = Duration::from_secs(1);
const MAX_ORDERS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    Transfer,
    File,
    Export,
    Attend,
    Retry,
    Correct,
    SpeedUp,
    CancelTransaction,
    CancelTask,
    Withdraw,
    Grant,
    Revoke,
    Execute,
    Reconcile,
    ListOutbox,
    Backup,
    Restore,
    OtherWallet,
    AtomicExport,
    Mining,
    Lag,
    Prune,
    DropIndex,
    LoseReplies,
    Outage,
    ForgetPool,
    Pause,
    FeeRise,
    LockSigner,
    Minutes,
    Days,
}

/// Events that need one another, each with its weight. A history has the first group and about half
/// of the others, since a few kinds of fault meet each other more often than all kinds would.
pub(crate) const GROUPS: &[&[(Event, usize)]] = &[
    &[(Event::Attend, 24), (Event::Retry, 8), (Event::Mining, 3), (Event::Transfer, 3)],
    &[(Event::Transfer, 6)],
    &[(Event::File, 8)],
    &[(Event::File, 4), (Event::Correct, 10), (Event::ListOutbox, 1)],
    &[(Event::Export, 3), (Event::Execute, 16), (Event::Reconcile, 16)],
    &[(Event::SpeedUp, 6), (Event::CancelTransaction, 4)],
    &[(Event::CancelTask, 2), (Event::Withdraw, 2)],
    &[(Event::Grant, 2), (Event::Revoke, 1)],
    &[(Event::Backup, 4), (Event::Restore, 8)],
    &[(Event::OtherWallet, 5), (Event::AtomicExport, 2)],
    &[(Event::Lag, 3)],
    &[(Event::Prune, 3), (Event::DropIndex, 2)],
    &[(Event::LoseReplies, 2), (Event::Outage, 1), (Event::ForgetPool, 2)],
    &[(Event::Pause, 3)],
    &[(Event::FeeRise, 1), (Event::LockSigner, 1)],
    &[(Event::Minutes, 2), (Event::Days, 2)],
];

/// The events of one history.
pub(crate) struct Events {
    /// Each as often as its weight.
    urn: Vec<Event>,
    /// Those that come first.
    opening: Vec<Event>,
    left: usize,
}

impl Events {
    pub(crate) fn choose(random: &mut Rng) -> Self {
        let groups = GROUPS[..1].iter().chain(GROUPS[1..].iter().filter(|_| random.bool()));
        let weighted = groups.copied().flatten();
        let urn: Vec<_> = weighted.flat_map(|&(event, weight)| vec![event; weight]).collect();
        // These set the scene for what follows, and would seldom be drawn early enough.
        let mut opening = vec![Event::Backup, Event::Mining, Event::Lag, Event::Prune];
        opening.retain(|it| urn.contains(it) && random.bool());
        opening.extend(urn.contains(&Event::Grant).then_some(Event::Grant));
        Self { urn, opening, left: random.usize(10..22) }
    }

    /// Makes the next event happen. False if the history has had all of them.
    pub(crate) async fn happen(&mut self, history: &mut History) -> Result<bool, String> {
        let is_opening = !self.opening.is_empty();
        let event = self.opening.pop().or_else(|| history.random.choice(&self.urn).copied());
        let event = event.unwrap();
        if happen(history, event).await? {
            history.story.count(format!("{event:?}"));
            self.left -= 1;
            match history.random.u8(..8) {
                0 if !is_opening => history.pass(Duration::ZERO).await?,
                1 | 2 if !is_opening => {
                    let pause = Duration::from_millis(history.random.u64(..400));
                    history.pass(pause).await?;
                }
                _ => history.finish_processes().await?,
            }
        } else {
            history.pass(Duration::from_millis(10)).await?;
        }
        Ok(self.left > 0)
    }
}

/// False if the event is not possible just now.
async fn happen(history: &mut History, event: Event) -> Result<bool, String> {
    match event {
        Event::Backup if history.backup.is_none() => {
            history.backup = Some(history.home.back_up().await);
            history.tell("the database is backed up");
        }
        Event::Restore if !history.world.state().signings.is_empty() => {
            let Some(backup) = history.backup.take() else { return Ok(false) };
            history.tell("every process is killed, and the backup is restored");
            history.restore(backup).await?;
        }
        Event::Minutes | Event::Days => {
            let pauses = match event {
                Event::Minutes => [MINUTE, MINUTE * 20, MINUTE * 40],
                _ => [HOUR * 13, HOUR * 25, DAY * 30],
            };
            let pause = history.random.choice(pauses).unwrap();
            history.pass(pause).await?;
        }
        Event::OtherWallet => history.use_nonce_elsewhere(),
        Event::Execute => return Ok(execute_export(history)),
        _ => match disturb(history, event) {
            Some(line) => history.tell(line),
            None if !history.has_room() => return Ok(false),
            None => {
                let Some(command) = command(history, event) else { return Ok(false) };
                let is_server = history.random.u8(..3) == 0;
                history.launch(command, is_server);
            }
        },
    }
    Ok(true)
}

/// What the operator types for an event.
fn command(history: &mut History, event: Event) -> Option<Command> {
    let History { operator, oracle, random, world, .. } = history;
    let is_order = matches!(event, Event::Transfer | Event::File | Event::Export);
    if is_order && operator.orders.len() == MAX_ORDERS {
        return None;
    }
    match event {
        Event::Transfer => operator.order(Form::Transfer, world.now(), random),
        Event::File => {
            let name = random.choice(["a.csv", "a.csv", "b.csv"])?.to_owned();
            let edition = if random.u8(..3) == 0 { 0 } else { operator.orders.len() };
            operator.order(Form::File { name, edition }, world.now(), random)
        }
        Event::Export => operator.order(Form::Export, world.now(), random),
        Event::Attend => Some(operator.attend(random.choice(operator.waiting())?)),
        Event::Retry => {
            let order = random.choice(0..operator.orders.len())?;
            // A call that comes just after another has reported is the next payment, and no retry.
            let facts = Facts { world: &world.state(), operator };
            let may_report = operator.tries(order).any(|it| it.is_busy)
                && facts.unpaid(order).is_ok_and(|it| it.is_empty());
            (!may_report).then(|| operator.retry(order, random))?
        }
        Event::Correct => operator.correct(world.now(), random),
        Event::SpeedUp => operator.replace(Purpose::SpeedUp, random),
        Event::CancelTransaction => operator.replace(Purpose::Cancel, random),
        Event::CancelTask => Some(operator.cancel(random.choice(operator.waiting())?)),
        Event::Withdraw => operator.withdraw(random.choice(&operator.tasks)?.id),
        Event::Grant if oracle.grants.len() < 2 => {
            let (id, cap) = (ApprovalId::random().unwrap(), random.choice([6, 12, 100])?);
            let grant = Grant { id, cap, expires: world.now() + random.choice([DAY, DAY * 90])? };
            oracle.grants.push((grant, None));
            Some(Command::Grant(grant))
        }
        Event::Revoke if !operator.orders.is_empty() => {
            Some(Command::Revoke(random.choice(&oracle.grants)?.0.id))
        }
        Event::Reconcile => {
            let export = random.choice(&oracle.exports)?;
            // Some or all of its own hashes, or those that have settled another export.
            let other =
                random.choice(&oracle.exports).filter(|it| it.is_settled && !it.is_restored);
            let mut hashes = other.unwrap_or(export).hashes.clone();
            hashes.truncate(if random.u8(..4) == 0 { 1 } else { usize::MAX });
            (!hashes.is_empty()).then_some(Command::Reconcile(export.task, hashes))
        }
        Event::ListOutbox => Some(Command::ListOutbox),
        _ => None,
    }
}

/// Has the operator's wallet, which has the same key, send an export.
fn execute_export(history: &mut History) -> bool {
    let History { operator, oracle, world, .. } = history;
    let Some(export) = oracle.exports.iter_mut().find(|it| it.hashes.is_empty()) else {
        return false;
    };
    let rows = &operator.orders[operator.task(export.task).order].arguments.rows;
    let calls = rows.iter().map(|it| it.call()).collect();
    export.hashes = world.state().chain.send_elsewhere(calls, world.now());
    let line = format!("another wallet sends the export of {}", export.task);
    history.tell(line);
    true
}

/// Begins or ends a fault, and says which. None if the event is not one.
fn disturb(history: &mut History, event: Event) -> Option<String> {
    let History { random, world, home, .. } = history;
    let (now, state) = (world.now(), &mut *world.state());
    let (chain, node) = (&mut state.chain, &mut state.node);
    Some(match event {
        Event::AtomicExport => {
            let block = chain.grow(now);
            (block.has_atomic_export, block.next_nonce) = (true, block.next_nonce + 1);
            "an export to the P-Chain uses the next nonce".to_owned()
        }
        Event::Mining => {
            chain.is_mining ^= true;
            format!("mining {}", if chain.is_mining { "goes on" } else { "stops" })
        }
        Event::Lag => {
            node.lag = SECOND * random.choice([1, 2, 4])?;
            format!("half of the requests reach a node that is {:?} behind", node.lag)
        }
        Event::Prune | Event::DropIndex => {
            let kept = random.choice([Some(0), Some(2), Some(2), None])?;
            node.kept_states = if event == Event::Prune { kept } else { node.kept_states };
            node.kept_index = if event == Event::DropIndex { kept } else { node.kept_index };
            (0..4).for_each(|_| _ = chain.grow(now));
            let Node { kept_states, kept_index, .. } = node;
            format!(
                "4 blocks pass. The node keeps {kept_states:?} states and indexes {kept_index:?}"
            )
        }
        Event::LoseReplies => {
            node.loses_replies ^= true;
            format!(
                "requests and replies are {}lost",
                if node.loses_replies { "" } else { "no longer " }
            )
        }
        Event::Outage => {
            node.is_down = !node.is_down && random.bool();
            format!("the node is {}", if node.is_down { "down" } else { "up" })
        }
        Event::ForgetPool => {
            chain.forget_pool();
            "the node restarts with an empty pool".to_owned()
        }
        Event::Pause => {
            let block = chain.grow(now);
            block.is_paused ^= true;
            format!("the shop and the token {}", if block.is_paused { "pause" } else { "work" })
        }
        Event::FeeRise => {
            let block = chain.grow(now);
            block.base_fee = if block.base_fee == USUAL_FEE { USUAL_FEE * 3 } else { USUAL_FEE };
            format!("the base fee is {} wei", block.base_fee)
        }
        Event::LockSigner if random.bool() => {
            home.signer.lock();
            "the signer is locked".to_owned()
        }
        Event::LockSigner => {
            home.signer.unlock();
            "the signer is unlocked".to_owned()
        }
        _ => return None,
    })
}

/// Ends every fault.
pub(crate) fn calm(history: &mut History) {
    history.tell("every fault ends");
    history.crash_odds = None;
    history.home.signer.unlock();
    let (now, mut state) = (history.world.now(), history.world.state());
    (state.node, state.chain.is_mining) = (Node::default(), true);
    let block = state.chain.grow(now);
    (block.is_paused, block.base_fee) = (false, USUAL_FEE);
}
