//! Speculative execution: run on guesses, fetch everything that was guessed at once, run again.
//!
//! A job costs one round trip for each level of dependence among its reads, however many
//! transactions it has and however many reads they make.

use std::{
    collections::{BTreeSet, HashMap},
    mem,
    sync::Arc,
};

use async_trait::async_trait;
use avalanche_ai_types::{Problem, Result};

use super::{Env, Key, Value, World, state::Changes};
use crate::Call;

/// The most round trips that one simulation may take.
pub const MAX_ROUNDS: usize = 128;

/// The most balances, nonces, contracts and storage slots that one fork may read.
pub const MAX_READS: usize = 50_000;

/// The most known values that are read again when the source has moved on. More would take so long
/// that it would move again.
const MAX_REFRESHED: usize = 120;

/// Where the state of the forked block comes from.
#[async_trait]
pub(crate) trait Source: Send + Sync {
    /// The value of each key, in order and in one round trip.
    async fn read(&self, keys: &[Key]) -> Result<Vec<Value>>;

    /// The block to run in, if its values are by now from a later block than the one before `env`.
    async fn moved_on(&self, _env: &Env) -> Result<Option<Env>> {
        Ok(None)
    }

    /// What the calls will probably read. A wrong or missing guess costs only time.
    async fn foresee(&self, _calls: &[Call]) -> Vec<Key> {
        Vec::new()
    }
}

/// The state of one block, as far as it has been needed, and the changes made on top of it.
#[derive(Clone)]
pub(crate) struct Lazy {
    pub(crate) env: Env,
    source: Arc<dyn Source>,
    known: Arc<HashMap<Key, Value>>,
    /// The block of the oldest known value, unless all are from the block before `env`.
    oldest_block: Option<u64>,
    changes: Changes,
    /// Keys to fetch along with the next ones that are missed.
    foreseen: Vec<Key>,
}

impl Lazy {
    pub(crate) fn new(source: Arc<dyn Source>, env: Env) -> Self {
        let (known, changes, foreseen) = Default::default();
        Self { env, source, known, oldest_block: None, changes, foreseen }
    }

    pub(crate) fn set(&mut self, key: Key, value: Value) {
        self.changes.values.insert(key, value);
    }

    pub(crate) fn into_changes(self) -> HashMap<Key, Value> {
        self.changes.values
    }

    /// In one round trip, fetches both ends of every call and asks what else `telling` will read.
    pub(crate) async fn prefetch(&mut self, calls: &[Call], telling: &[Call]) -> Result<()> {
        let ends = calls.iter().flat_map(|call| call.to.into_iter().chain([call.from]));
        let keys = ends.flat_map(Key::account).chain([Key::Balance(self.env.coinbase)]).collect();
        let source = Arc::clone(&self.source);
        let (fetched, foreseen) = tokio::join!(self.fetch(keys), source.foresee(telling));
        self.foreseen = foreseen;
        fetched
    }

    /// Repeats `job` until it has guessed nothing. If it then succeeds, its changes are kept.
    pub(crate) async fn solve<T: Send + 'static>(
        &mut self,
        job: impl Fn(&mut World<'_>) -> Result<T> + Send + Sync + 'static,
    ) -> Result<T> {
        let (job, mut work) = (Arc::new(job), 0);
        for _ in 0..=MAX_ROUNDS {
            let (job, known) = (Arc::clone(&job), Arc::clone(&self.known));
            let (env, oldest_block, changes) = (self.env, self.oldest_block, self.changes.clone());
            // A contract can compute for seconds, during which other tasks must go on.
            let attempt = tokio::task::spawn_blocking(move || {
                let mut world = World::new(env, oldest_block, &known, changes, work);
                (job(&mut world), world.finish())
            });
            let (result, (changes, mut missing, burned)) =
                attempt.await.map_err(Problem::internal)?;
            if missing.is_empty() {
                return result.inspect(|_| self.changes = changes);
            }
            work = burned;
            missing.extend(mem::take(&mut self.foreseen));
            self.fetch(missing).await?;
        }
        Err(too_much(format!("{MAX_ROUNDS} round trips to the node")))
    }

    async fn fetch(&mut self, keys: BTreeSet<Key>) -> Result<()> {
        let keys: Vec<Key> = keys.into_iter().filter(|key| !self.known.contains_key(key)).collect();
        if self.known.len() + keys.len() > MAX_READS {
            return Err(too_much(format!("{MAX_READS} reads of state")));
        }
        // The values of one contract must fit together, as a pool's reserves and its balances do.
        if !keys.is_empty() && self.read(keys).await? && self.known.len() <= MAX_REFRESHED {
            // What earlier runs changed still rests on the old values.
            self.oldest_block.take_if(|_| self.changes.values.is_empty());
            self.read(self.known.keys().cloned().collect()).await?;
        }
        Ok(())
    }

    /// Reads `keys` from the source, and says whether that has moved on to a later block.
    async fn read(&mut self, keys: Vec<Key>) -> Result<bool> {
        let values = self.source.read(&keys).await?;
        Arc::make_mut(&mut self.known).extend(keys.into_iter().zip(values));
        let Some(env) = self.source.moved_on(&self.env).await? else { return Ok(false) };
        self.oldest_block.get_or_insert(self.env.number - 1);
        self.env = env;
        Ok(true)
    }
}

fn too_much(limit: String) -> Problem {
    Problem::input(
        "too-much-state",
        format!("the simulation needs more than its limit of {limit}"),
        "Simulate fewer or lighter transactions at a time.",
    )
}
