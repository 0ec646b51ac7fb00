//! All that is outside the product, and that its processes share.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use alloy_primitives::{Address, address};
use fastrand::Rng;
use tokio::time::Instant;

use crate::{chain::Chain, node::Node, signer::Signing};

/// The account of [`KEY`], which is the number 1.
pub(crate) const ACCOUNT: Address = address!("7e5f4552091a69125d5dfcb7b8c2659029395bdf");
pub(crate) const KEY: &str = "0000000000000000000000000000000000000000000000000000000000000001";

/// Every history begins in the year 2100, since a signer refuses what is older than its enrolment,
/// and that has the system's time.
pub(crate) const EPOCH: Duration = Duration::from_secs(4_102_444_800);
pub(crate) const MINUTE: Duration = Duration::from_secs(60);
pub(crate) const HOUR: Duration = Duration::from_secs(60 * 60);
pub(crate) const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) struct State {
    pub chain: Chain,
    pub node: Node,
    /// All that the signer has signed, in order.
    pub signings: Vec<Signing>,
    /// The time since the history began.
    pub now: Duration,
}

/// Clones are the same world.
#[derive(Clone)]
pub(crate) struct World {
    start: Instant,
    state: Arc<Mutex<State>>,
}

impl World {
    pub(crate) fn new(random: Rng) -> Self {
        let (chain, node) = (Chain::new(random), Node::default());
        let state = State { chain, node, signings: Vec::new(), now: Duration::ZERO };
        Self { start: Instant::now(), state: Arc::new(Mutex::new(state)) }
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// By tokio's paused clock, which jumps ahead whenever everything waits.
    pub(crate) fn now(&self) -> Duration {
        self.start.elapsed()
    }

    /// Waits for at least `pause`, and then for the next millisecond that belongs to `lane`.
    ///
    /// Simulation and signing run on other threads, so two processes that woke together would race.
    /// With a lane for each they never do, and a seed always gives the same history.
    pub(crate) async fn wait(&self, lane: Lane, pause: Duration) {
        let earliest = u64::try_from((self.now() + pause).as_millis()).unwrap();
        let due = Duration::from_millis((earliest / Lane::COUNT + 1) * Lane::COUNT + lane.0);
        tokio::time::sleep_until(self.start + due).await;
        let mut state = self.state();
        state.now = due;
        state.chain.mine(due);
    }
}

/// The milliseconds, of every [`Lane::COUNT`], in which one actor may touch the world.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Lane(u64);

impl Lane {
    const COUNT: u64 = 5;
    /// That of the history itself.
    pub(crate) const OWN: Self = Self(0);

    pub(crate) fn of_processes() -> impl Iterator<Item = Self> {
        (1..Self::COUNT).map(Self)
    }
}
