//! The settings that the operator writes.

use avalanche_ai_store::{Query, Write};
use avalanche_ai_types::{Problem, Result, Timestamp, text::quoted};
use serde::{Deserialize, Serialize};

use super::{
    Layer, Setting,
    layers::NETWORK,
    names,
    recorded::{Book, Naming},
};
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

impl Stored {
    /// The setting as the ledger records it, if it names an address.
    fn naming(&self) -> Option<Naming> {
        let Setting { key, value, layer, .. } = &self.setting;
        names::is_address_key(key).then(|| Naming {
            name: key.clone(),
            address: value.clone(),
            place: format!("{} {}", layer.name(), self.scope).trim_end().to_owned(),
        })
    }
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
        let stored = Stored { scope, setting };
        self.change_name(&id, stored.naming(), Write::put(SETTINGS, &id, &stored)?).await?;
        Ok(stored.setting)
    }

    /// Removes a key from a layer, and returns what it held.
    pub async fn unset_context(
        &self,
        layer: Layer,
        network: Option<&str>,
        key: &str,
    ) -> Result<Setting> {
        let (_, id) = self.place(layer, network, key).await?;
        let stored = self.store().get(SETTINGS, &id).await?;
        let recorded = self.change_name(&id, None, Write::delete(SETTINGS, &id)).await?;
        match (stored, recorded) {
            (Some(stored), _) => Ok(stored.read::<Stored>()?.setting),
            (None, Some(naming)) => Ok(Setting::new(layer, key, naming.address, "the ledger")),
            (None, None) => {
                let message = format!("the {} layer has no {}", layer.name(), quoted(key));
                let hint = "`avalanche-ai context show` lists the keys.";
                Err(Problem::input("unknown-key", message, hint))
            }
        }
    }
}

impl Runtime {
    /// Every stored setting, and those of them that name an address as a book.
    pub(super) async fn stored_settings(&self) -> Result<(Vec<Stored>, Book)> {
        let (mut settings, mut book) = (Vec::new(), Book::new());
        for document in self.store().list(Query::all(SETTINGS)).await? {
            let stored: Stored = document.read()?;
            book.extend(stored.naming().map(|naming| (document.key, naming)));
            settings.push(stored);
        }
        Ok((settings, book))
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
