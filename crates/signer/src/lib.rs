//! Keys, and the process that signs with them. Only the command line links this crate.
//!
//! The signer trusts nothing that the runtime can edit. What it must remember, its enrolment and its
//! journal, is authenticated with a key that only the account's passphrase opens.

mod daemon;
mod enrolment;
mod files;
mod journal;
mod key;
mod keyring;
mod keystore;
mod passphrase;
mod process;
mod signer;

pub use enrolment::{Terms, mainnet_refusal};
pub use journal::Activity;
pub use key::{AccountKey, ApproverSecret};
pub use keyring::Keyring;
pub use keystore::{Cost, MAX_KEYSTORE_BYTES};
pub use passphrase::Passphrase;
pub use process::{Opened, serve, start, unlock};
pub use signer::Signer;
