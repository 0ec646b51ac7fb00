//! Every known network, by name, alias or chain id.

use std::{collections::BTreeMap, sync::Arc};

use avalanche_ai_types::{
    IdKind, Problem, Result,
    text::{quoted, suggest},
};

use super::{Network, NetworkConfig, config};
use crate::{Embedded, transport::Peer};

/// The built-in networks as the settings leave them, and those that the settings add.
// Not `Clone`: whoever owns them can make a `Sender`.
#[derive(Debug)]
pub struct Networks(Vec<Arc<Network>>);

impl Networks {
    /// Checks the `[networks.X]` tables. Does no I/O.
    pub fn new(configs: BTreeMap<String, NetworkConfig>) -> Result<Self> {
        Ok(Self(config::build(configs)?.into_iter().map(Arc::new).collect()))
    }

    /// The network `local` alone, with `node` answering in place of its endpoints, as a simulation
    /// needs. Unlike the sandbox, it is sent signed transactions.
    pub fn simulated(node: Arc<dyn Embedded>) -> Result<Self> {
        let peers = vec![Peer::Embedded(node.into())];
        Ok(Self(vec![Arc::new(Network { peers, node: None, ..config::local()? })]))
    }

    /// The network with this name or alias, in any letter case, or with this chain id.
    pub fn resolve(&self, name: &str) -> Result<Arc<Network>> {
        let wanted = name.trim().to_ascii_lowercase();
        let mut found: Vec<_> = (self.iter())
            .filter(|it| {
                it.name == wanted
                    || it.aliases.contains(&wanted)
                    || wanted.parse() == Ok(it.chain_id)
            })
            .collect();
        // Of two with one chain id, the operator's own is meant, and not a public default.
        if found.iter().any(|it| it.configured) {
            found.retain(|it| it.configured);
        }
        match *found {
            [network] => Ok(Arc::clone(network)),
            [] => Err(Problem::input(
                "unknown-network",
                match IdKind::of(name).filter(|kind| *kind != IdKind::Number) {
                    Some(kind) => format!("{} is not a network's name: it is {kind}", quoted(name)),
                    None => format!("{} is not a known network", quoted(name)),
                },
                suggest(name, self.iter().map(|it| it.name()))
                    + " Add another under [networks.NAME] in config.toml.",
            )),
            _ => {
                let names: Vec<&str> = found.iter().map(|it| it.name()).collect();
                let message = format!("several networks have chain id {wanted}");
                let hint = format!("Name one of them: {}.", names.join(", "));
                Err(Problem::input("unknown-network", message, hint))
            }
        }
    }

    /// A network of this chain, for work that is the same under any of its names.
    pub fn on_chain(&self, chain_id: u64) -> Result<Arc<Network>> {
        let own = self.iter().find(|it| it.configured && it.chain_id == chain_id);
        own.map_or_else(|| self.resolve(&chain_id.to_string()), |it| Ok(Arc::clone(it)))
    }

    /// Every network: the built-in ones, then the added ones by name.
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Network>> {
        self.0.iter()
    }

    /// Puts `chain` behind the embedded network `name`, once.
    pub fn attach(&self, name: &str, chain: Arc<dyn Embedded>) -> Result<()> {
        match self.resolve(name)?.peers.first() {
            Some(Peer::Embedded(slot)) if slot.set(chain).is_ok() => Ok(()),
            _ => Err(Problem::internal(format!("no chain can be attached to {name}"))),
        }
    }
}
