//! The settings that the operator writes.

use avalanche_ai_store::{Query, Write};
use avalanche_ai_types::{Problem, Result, Timestamp, text::quoted};
use serde::{Deserialize, Serialize};

use super::{Layer, Setting, layers::NETWORK, names};
use crate::Runtime;

const SETTINGS: &str = "context";
/// Every task loads them all, the address book included.
const MAX_SETTINGS: usize = 10_000;
const MAX_KEY_CHARS: usize = 100;
const MAX_VALUE_BYTES: usize = 2000;

#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    /// The project's folder or the network's name. Empty in the user layer.
    pub(super) scope: String,
    pub(super) setting: Setting,
}

#[doc(hidden)]
impl Runtime {
    /// Sets a key in the project, network or user layer.
    pub async fn set_context(
        &self,
        layer: Layer,
        network: Option<&str>,
        key: &str,
        value: &str,
        actor: &str,
    ) -> Result<Setting> {
        let (scope, id) = self.place(layer, network, key).await?;
        if value.len() > MAX_VALUE_BYTES {
            let message = format!("the value is {} bytes, over {MAX_VALUE_BYTES}", value.len());
            return Err(Problem::input("too-large", message, "Shorten it."));
        }
        self.screen(&format!("{key} = {value}"), &self.layers(network).await?)?;
        let value = match key {
            NETWORK if layer == Layer::Network => {
                let message = "the network layer cannot choose the network";
                return Err(Problem::input("bad-layer", message, "Use the user or project layer."));
            }
            NETWORK => self.gate().networks().resolve(value)?.name().to_owned(),
            _ => names::normalize(key, value)?,
        };
        let is_full = self.store().count(SETTINGS, None).await? >= MAX_SETTINGS as u64;
        if is_full && self.store().get(SETTINGS, &id).await?.is_none() {
            let message = format!("there are already {MAX_SETTINGS} settings and contacts");
            return Err(Problem::input(
                "too-large",
                message,
                "Remove some, or use another profile.",
            ));
        }
        let setting = Setting::new(layer, key, value, &format!("{actor}, {:#}", Timestamp::now()));
        let write = Write::put(SETTINGS, id, &Stored { scope, setting: setting.clone() })?;
        self.store().commit(write.into()).await?;
        Ok(setting)
    }

    /// Removes a key from a layer, and returns what it held.
    pub async fn unset_context(
        &self,
        layer: Layer,
        network: Option<&str>,
        key: &str,
    ) -> Result<Setting> {
        let (_, id) = self.place(layer, network, key).await?;
        let stored = self.store().get(SETTINGS, &id).await?.ok_or_else(|| {
            let message = format!("the {} layer has no {}", layer.name(), quoted(key));
            Problem::input("unknown-key", message, "`avalanche-ai context show` lists the keys.")
        })?;
        self.store().commit(Write::delete(SETTINGS, id).into()).await?;
        Ok(stored.read::<Stored>()?.setting)
    }
}

impl Runtime {
    pub(super) async fn stored_settings(&self) -> Result<Vec<Stored>> {
        let query =
            Query { collection: SETTINGS, tags: Vec::new(), before: None, limit: MAX_SETTINGS };
        self.store().list(query).await?.iter().map(|document| document.read()).collect()
    }

    /// A key's scope, and the id of its document. Keys differing only in case share one.
    async fn place(
        &self,
        layer: Layer,
        network: Option<&str>,
        key: &str,
    ) -> Result<(String, String)> {
        let printable = avalanche_ai_types::text::one_line(key) == key;
        if !printable || key.trim() != key || !(1..=MAX_KEY_CHARS).contains(&key.chars().count()) {
            let hint = format!("Use up to {MAX_KEY_CHARS} printable characters.");
            return Err(Problem::input("bad-key", format!("{} is not a key", quoted(key)), hint));
        }
        let scope = match layer {
            Layer::Project => self.project().to_string_lossy().into_owned(),
            Layer::Network => {
                let layers = self.layers(network).await?;
                self.gate().networks().resolve(layers.network())?.name().to_owned()
            }
            Layer::User => String::new(),
            Layer::Repository | Layer::Task | Layer::Execution => {
                let message = format!("the {} layer is filled by the runtime", layer.name());
                return Err(Problem::input("bad-layer", message, "Use user, network or project."));
            }
        };
        let id = format!("{}\n{scope}\n{}", layer.name(), key.to_lowercase());
        Ok((scope, id))
    }
}
