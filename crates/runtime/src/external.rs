//! Tools of external MCP servers. Each is off until the operator classifies it, and turns off
//! again when its definition changes.

use std::{collections::BTreeMap, sync::Arc};

use avalanche_ai_gate::{Catalog, External, Remote};
use avalanche_ai_mcp_client::{CallError, Definition, Server, ServerConfig};
use avalanche_ai_store::{Query, Store, Write};
use avalanche_ai_types::{
    Capability, Digest, Problem, Result, Risk,
    text::{quoted, suggest},
};
use serde::{Deserialize, Serialize};

use crate::Runtime;

const PINS: &str = "external-tool";
const MAX_PINS: usize = 500;
/// What model providers allow a tool's name.
const MAX_NAME: usize = 64;

/// The `[mcp]` table.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct McpConfig {
    servers: BTreeMap<String, ServerConfig>,
}

impl McpConfig {
    pub(crate) fn variables(&self) -> impl Iterator<Item = &str> {
        self.servers.values().flat_map(ServerConfig::variables).map(String::as_str)
    }
}

/// The operator's word on an external tool.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Profile {
    /// The domain that may call it.
    pub domain: String,
    /// What it can do.
    pub capabilities: Vec<Capability>,
    /// Its risk.
    pub risk: Risk,
}

#[derive(Clone, Serialize, Deserialize)]
struct Pin {
    server: String,
    definition: Definition,
    profile: Profile,
    /// Set once the server has offered another definition. Changing back does not clear it.
    changed: bool,
}

/// An external tool in a listing.
#[derive(Debug, Serialize)]
pub struct Offer {
    /// Its name in the catalog.
    pub name: String,
    /// `on`, `off`, or `changed`, which is off.
    pub state: &'static str,
    pub server: String,
    pub definition: Definition,
    pub digest: Digest,
    pub profile: Option<Profile>,
}

impl Pin {
    fn name(&self) -> String {
        catalog_name(&self.server, &self.definition.name)
    }

    async fn save(&self, store: &dyn Store) -> Result<()> {
        store.commit(Write::put(PINS, self.name(), self)?.into()).await?;
        Ok(())
    }
}

/// Two underscores, which no built-in name has, keep a server from posing as a built-in tool.
fn catalog_name(server: &str, tool: &str) -> String {
    let portable = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
    format!("{server}__{tool}").chars().map(portable).collect()
}

/// Whether a name in the catalog is an external tool's.
pub(crate) fn is_external(tool: &str) -> bool {
    tool.contains("__")
}

/// Adds the tools that are on to the catalog, and returns the names of those that turned off.
/// No server is started.
pub(crate) async fn register(
    catalog: &mut Catalog,
    config: &McpConfig,
    store: Arc<dyn Store>,
) -> Result<Vec<String>> {
    if config.servers.is_empty() {
        return Ok(Vec::new());
    }
    let servers = config
        .servers
        .iter()
        .map(|(name, it)| (name, Arc::new(Server::new(name.clone(), it.clone()))));
    let servers: BTreeMap<_, _> = servers.collect();
    let mut off = Vec::new();
    for stored in store.list(Query { limit: MAX_PINS, ..Query::all(PINS) }).await? {
        let pin: Pin = stored.read()?;
        let Some(server) = servers.get(&pin.server).filter(|_| !pin.changed) else {
            off.push(pin.name());
            continue;
        };
        let Profile { domain, capabilities, risk } = pin.profile.clone();
        let Definition { description, schema, .. } = pin.definition.clone();
        let (name, remote) =
            (pin.name(), remote(Arc::clone(server), pin.clone(), Arc::clone(&store)));
        catalog.external(External {
            name,
            server: pin.server,
            description,
            schema,
            domain,
            capabilities,
            risk,
            remote,
        });
    }
    Ok(off)
}

fn remote(server: Arc<Server>, pin: Pin, store: Arc<dyn Store>) -> Remote {
    Arc::new(move |permit| {
        let (server, pin, store) = (Arc::clone(&server), pin.clone(), Arc::clone(&store));
        Box::pin(async move {
            let turned_off = |why: &str| {
                let hint = format!(
                    "Read it with `avalanche-ai mcp tools {}`, and enable it again if you trust it.",
                    pin.server
                );
                Problem::denied("external-tool-off", format!("{} is off: {why}", pin.name()), hint)
            };
            // A long-running process must notice what another one has turned off or pinned anew.
            let stored =
                store.get(PINS, &pin.name()).await?.map(|it| it.read::<Pin>()).transpose()?;
            if stored.is_none_or(|now| now.changed || now.definition != pin.definition) {
                return Err(turned_off("it was turned off since this process started"));
            }
            match server.call(&pin.definition.name, pin.definition.digest(), permit.open().0).await
            {
                Ok(text) => Ok(text),
                Err(CallError::Other(problem)) => Err(problem),
                Err(CallError::Changed) => {
                    Pin { changed: true, ..pin.clone() }.save(store.as_ref()).await?;
                    Err(turned_off("its name, description or schema changed"))
                }
            }
        })
    })
}

#[doc(hidden)]
impl Runtime {
    /// Asks one server, or each, what it offers. A tool that is found changed is turned off.
    pub async fn external_tools(&self, only: Option<&str>) -> Result<Vec<Offer>> {
        let configured = &self.config().mcp.servers;
        if let Some(name) = only.filter(|name| !configured.contains_key(*name)) {
            let hint = suggest(name, configured.keys().map(String::as_str));
            return Err(Problem::input(
                "unknown-server",
                format!("config.toml has no server {}", quoted(name)),
                hint,
            ));
        }
        let mut offers = Vec::new();
        for (server, config) in
            configured.iter().filter(|(name, _)| only.is_none_or(|only| only == *name))
        {
            for definition in Server::new(server.clone(), config.clone()).tools().await? {
                offers.push(self.offer(server, definition).await?);
            }
        }
        Ok(offers)
    }

    /// Pins a tool as its server defines it now, and turns it on. With `reviewed`, only if that is
    /// still its digest.
    pub async fn enable_external(
        &self,
        server: &str,
        tool: &str,
        profile: Profile,
        reviewed: Option<Digest>,
    ) -> Result<Offer> {
        let profile = self.check_profile(profile)?;
        let offers = self.external_tools(Some(server)).await?;
        let offer = offers
            .iter()
            .find(|it| it.definition.name == tool || it.name == tool)
            .ok_or_else(|| {
                let hint = suggest(tool, offers.iter().map(|it| it.definition.name.as_str()));
                Problem::input(
                    "unknown-tool",
                    format!("{server} has no tool {}", quoted(tool)),
                    hint,
                )
            })?;
        offer.definition.check()?;
        if reviewed.is_some_and(|digest| digest != offer.digest) {
            return Err(Problem::denied(
                "external-tool-off",
                format!("{} has another digest now", offer.name),
                "Read it again.",
            ));
        }
        if offer.name.len() > MAX_NAME || self.store().count(PINS, None).await? >= MAX_PINS as u64 {
            let message = format!(
                "a name has at most {MAX_NAME} characters, and at most {MAX_PINS} tools can be on"
            );
            return Err(Problem::input(
                "too-large",
                message,
                "Shorten the server's name, or disable tools.",
            ));
        }
        let pin = Pin {
            server: server.to_owned(),
            definition: offer.definition.clone(),
            profile,
            changed: false,
        };
        pin.save(self.store().as_ref()).await?;
        self.offer(server, pin.definition).await
    }

    /// Turns a tool off, and gives its name in the catalog.
    pub async fn disable_external(&self, server: &str, tool: &str) -> Result<String> {
        let name = catalog_name(server, tool);
        if self.store().get(PINS, &name).await?.is_none() {
            return Err(Problem::input(
                "unknown-tool",
                format!("{} is not on", quoted(&name)),
                "`avalanche-ai mcp tools` lists them.",
            ));
        }
        self.store().commit(Write::delete(PINS, &name).into()).await?;
        Ok(name)
    }
}

impl Runtime {
    async fn offer(&self, server: &str, definition: Definition) -> Result<Offer> {
        let name = catalog_name(server, &definition.name);
        let mut pin =
            self.store().get(PINS, &name).await?.map(|it| it.read::<Pin>()).transpose()?;
        if let Some(pin) =
            pin.as_mut().filter(|it| !it.changed && it.definition.digest() != definition.digest())
        {
            pin.changed = true;
            pin.save(self.store().as_ref()).await?;
        }
        let state = pin.as_ref().map_or("off", |pin| if pin.changed { "changed" } else { "on" });
        let (digest, profile) = (definition.digest(), pin.map(|pin| pin.profile));
        Ok(Offer { name, state, server: server.to_owned(), definition, digest, profile })
    }

    fn check_profile(&self, profile: Profile) -> Result<Profile> {
        let refuse =
            |message: String, hint: &str| Err(Problem::input("bad-profile", message, hint));
        let domain = self.domains().get(&profile.domain)?;
        let least = Risk::of(profile.capabilities.iter().copied());
        if let Some(it) = profile
            .capabilities
            .iter()
            .find(|it| it.changes_chain() || **it == Capability::TxPrepare)
        {
            return refuse(
                format!("an external tool cannot have {it}, since it cannot be simulated"),
                "Use local:execute, so that each call needs approval.",
            );
        }
        if let Some(it) = profile.capabilities.iter().find(|it| !domain.capabilities.contains(it)) {
            return refuse(
                format!("{it} is above the {} domain's ceiling", domain.id),
                "Choose another domain.",
            );
        }
        if profile.risk < least || profile.capabilities.is_empty() {
            return refuse(
                format!("it needs a capability, and a risk of {least} or more"),
                "Correct the profile.",
            );
        }
        Ok(Profile { domain: domain.id.clone(), ..profile })
    }
}
