//! Context: settings and names in six layers, each overriding the one before.

mod layers;
mod names;
pub(crate) mod recorded;
mod repository;
mod stored;

pub use layers::{Layer, Layers, Resolved, Setting};
pub use names::{ACCOUNT, Contact};
