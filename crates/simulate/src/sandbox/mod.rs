//! A chain inside this process, kept in the store: for a first try, and for rehearsals on a fork.
//!
//! It answers JSON-RPC behind the ordinary transport, mines each transaction at once, and takes a
//! sender's word for who they are.

mod archive;
mod envelope;
mod mining;
mod replies;
mod rpc;
mod snapshot;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use archive::Archive;
pub use archive::{Head, Origin};
use avalanche_ai_chain::{Evm, Network, Networks, Trace};
use avalanche_ai_store::{Lock, Store};
use avalanche_ai_types::{Address, Problem, Result, U256};
pub use envelope::impersonate;

use crate::engine::{Key, Value};

/// The account that every sandbox starts with. Nobody has a key to it.
pub const ACCOUNT: Address = alloy_primitives::address!("5a4db0c500000000000000000000000000000001");

/// What [`ACCOUNT`] starts with: 10,000 coins.
pub const FUNDS: U256 = alloy_primitives::uint!(10_000_000_000_000_000_000_000_U256);

/// The sandbox of one store. Any number of processes may use it at once.
pub struct Sandbox {
    store: Arc<dyn Store>,
    /// The networks that it can be a fork of.
    networks: Vec<Arc<Network>>,
    /// The origin as last seen, at the forked block. One view, so that reads share round trips.
    origin: Mutex<Option<(Origin, Evm)>>,
}

impl Sandbox {
    /// Does no I/O. The chain is created when it is first used.
    pub fn new(store: Arc<dyn Store>, networks: &Networks) -> Self {
        let networks = networks.iter().filter(|it| !it.is_sandbox()).cloned().collect();
        Self { store, networks, origin: Mutex::default() }
    }

    /// Looks up what the sandbox is a fork of, so that its registry is the origin's. Every other
    /// use of the sandbox does so too, but this one does not create it.
    pub async fn refresh(&self) -> Result<Option<Origin>> {
        Ok(self.load().await?.and_then(|archive| archive.head.fork))
    }

    /// Which sandbox this is, and how far it has come.
    pub async fn head(&self) -> Result<Head> {
        Ok(self.archive().await?.head)
    }

    /// A name that changes at each reset. Whatever is bound to it is void afterwards.
    pub async fn generation(&self) -> Result<String> {
        Ok(self.head().await?.generation)
    }

    /// Starts over: empty, or from the latest block of `fork`.
    pub async fn reset(&self, fork: Option<Arc<Network>>) -> Result<Head> {
        let mut parent = None;
        if let Some(network) = fork {
            if network.is_sandbox() {
                let hint = "Name another network, or leave out --fork for an empty sandbox.";
                return Err(Problem::input("bad-fork", "the sandbox cannot fork itself", hint));
            }
            let block = Evm::new(Arc::clone(&network), Trace::default()).head().await?;
            let (name, chain_id) = (network.name().to_owned(), network.chain_id());
            parent = Some((Origin { network: name, chain_id, block: block.number }, block));
        }
        let _lock = self.lock().await?;
        let archive = self.start(parent).await?;
        archive.sweep().await?;
        Ok(archive.head)
    }

    /// Gives an account `wei` more, in a block of its own, and returns its new balance.
    pub async fn fund(&self, account: Address, wei: U256) -> Result<U256> {
        let (_lock, mut archive) = self.exclusive().await?;
        let (mut state, parent) = mining::next_block(&archive).await?;
        let held = state.solve(move |world| Ok(world.balance(account))).await?;
        // The coins of all accounts together must stay far from overflowing a balance.
        let balance =
            held.checked_add(wei).filter(|sum| sum.bit_len() <= 192).ok_or_else(|| {
                Problem::input(
                    "bad-amount",
                    "no account can hold that much",
                    "Give a smaller amount.",
                )
            })?;
        state.set(Key::Balance(account), Value::Word(balance));
        mining::seal(&mut archive, state, parent, None).await?;
        Ok(balance)
    }

    async fn lock(&self) -> Result<Lock> {
        self.store.lock("sandbox").await
    }

    /// The current generation, for reading.
    async fn archive(&self) -> Result<Archive> {
        match self.load().await? {
            Some(archive) => Ok(archive),
            None => Ok(self.exclusive().await?.1),
        }
    }

    /// The current generation, for writing.
    async fn exclusive(&self) -> Result<(Lock, Archive)> {
        let lock = self.lock().await?;
        match self.load().await? {
            Some(archive) => Ok((lock, archive)),
            None => Ok((lock, self.start(None).await?)),
        }
    }

    async fn load(&self) -> Result<Option<Archive>> {
        Ok(Head::load(&*self.store).await?.map(|head| self.open(head)))
    }

    fn open(&self, head: Head) -> Archive {
        let mut seen = self.seen_origin();
        if seen.as_ref().map(|(origin, _)| origin) != head.fork.as_ref() {
            *seen = head.fork.clone().and_then(|origin| {
                let same = |it: &&Arc<Network>| {
                    it.name() == origin.network && it.chain_id() == origin.chain_id
                };
                let network = Arc::clone(self.networks.iter().find(same)?);
                let evm = Evm::new(network, Trace::default()).at(origin.block);
                Some((origin, evm))
            });
        }
        Archive { store: Arc::clone(&self.store), origin: seen.clone().map(|(_, evm)| evm), head }
    }

    fn seen_origin(&self) -> MutexGuard<'_, Option<(Origin, Evm)>> {
        self.origin.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
