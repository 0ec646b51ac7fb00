//! External MCP servers, which are trusted with nothing: not the environment, not their own
//! descriptions from one call to the next, and not to answer briefly or at all.

mod config;
mod definition;
mod server;

pub use config::ServerConfig;
pub use definition::Definition;
pub use server::{CallError, Server};
