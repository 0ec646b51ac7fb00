//! Stems, typed values and secrets in plain text, for Avalanche AI.
//!
//! Values are recognized by their shape and reported as typed, malformed ones too, so that the
//! parser of whoever uses them names the fault. All work is linear in the text.

pub mod grammar;
mod identifier;
mod name;
mod network;
mod number;
mod party;
mod phrase;
mod reader;
mod request;
mod screen;
mod stem;
mod time;
mod token;
mod value;
mod words;

pub use identifier::{alphanumeric, identifier};
pub use name::MY_WALLET;
pub use network::OTHER_CHAINS;
pub use phrase::{Match, Phrase};
pub use screen::screen;
pub use stem::{among, terms};
pub use time::Stamp;
pub use value::{Amount, Call, Kind, Value};
pub use words::{Lexicon, Words};
