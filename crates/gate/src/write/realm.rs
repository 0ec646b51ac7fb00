//! The chain to which nonces, caps and payees belong.

use std::{fmt, pin::pin, sync::Arc, time::Duration};

use avalanche_ai_chain::Network;
use avalanche_ai_policy::{ApprovalRequest, BoundNetwork};
use avalanche_ai_store::Lock;
use avalanche_ai_types::{Digest, Problem, Result};
use serde::{Deserialize, Serialize};

use crate::{Event, Gate};

/// How long a process waits for another before it says so.
const QUIET_WAIT: Duration = Duration::from_secs(2);

/// A chain under any of its names. Each generation of the sandbox is another one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Realm(String);

impl Realm {
    pub(super) fn of(network: &BoundNetwork) -> Self {
        Self(match &network.generation {
            Some(generation) => format!("{}.{generation}", network.chain_id),
            None => network.chain_id.to_string(),
        })
    }

    /// A document's key or tag within the realm.
    pub(super) fn key(&self, name: impl fmt::Display) -> String {
        format!("{}/{name}", self.0)
    }

    /// As [`Self::key`], for a name of any length.
    pub(super) fn digest_key(&self, name: &impl Serialize) -> Result<String> {
        Ok(self.key(Digest::of_json(name)?))
    }
}

/// The network of a chain write's request.
pub(super) fn bound_network(request: &ApprovalRequest) -> Result<&BoundNetwork> {
    request.network.as_ref().ok_or_else(|| Problem::internal("a chain write has no network"))
}

impl Gate {
    /// A network as a request is bound to it.
    pub(super) async fn bind(&self, network: &Network) -> Result<BoundNetwork> {
        let generation = match network.is_sandbox() {
            true => Some(self.means().sandbox.generation().await?),
            false => None,
        };
        let (name, chain_id) = (network.name().to_owned(), network.chain_id());
        Ok(BoundNetwork { name, chain_id, environment: network.environment(), generation })
    }

    pub(super) async fn realm(&self, network: &Network) -> Result<Realm> {
        Ok(Realm::of(&self.bind(network).await?))
    }

    /// The network to which a request is bound, if it is still the same chain.
    pub(super) async fn still_bound(&self, bound: &BoundNetwork) -> Result<Arc<Network>> {
        let network = self.networks().resolve(&bound.name)?;
        if self.bind(&network).await? == *bound {
            return Ok(network);
        }
        let message = match bound.generation {
            Some(_) => "the sandbox was reset, which voids its approvals".to_owned(),
            None => format!("{} is no longer set up as it was when this was asked", bound.name),
        };
        Err(Problem::denied("approval-void", message, "Ask for it again."))
    }

    /// Held, across processes, while caps are counted, nonces are given out or the outbox changes.
    pub(super) async fn turn(&self, realm: &Realm) -> Result<Lock> {
        let chain = realm.0.split('.').next().unwrap_or_default();
        self.wait_for(&format!("outbox-{}", realm.0), &format!("sending on chain {chain}")).await
    }

    /// Takes the lock `name`. If that is slow, it says what the process that holds it is `doing`.
    pub(super) async fn wait_for(&self, name: &str, doing: &str) -> Result<Lock> {
        let mut locking = pin!(self.store().lock(name));
        let holder = format!("another avalanche-ai process, which is {doing}");
        let locked = match tokio::time::timeout(QUIET_WAIT, &mut locking).await {
            Ok(locked) => locked,
            Err(_) => {
                let message =
                    format!("waiting for {holder}. If it was suspended, bring it back with `fg`");
                self.means().waits.tell(Event::Notice { message });
                locking.await
            }
        };
        locked.map_err(|mut problem| {
            if problem.code == "lock-busy" {
                problem.message = format!("gave up waiting for {holder}");
            }
            problem
        })
    }
}
