//! How the runtime reaches the signer. Nothing here touches a key or a passphrase.
//!
//! The signer is another process: either a child that one command started and talks to over pipes,
//! or one that `signer unlock` left running behind a local socket.

mod client;
mod folder;
pub mod journal;
mod protocol;
pub mod wire;
mod witness;

pub use client::{Revocation, SignerClient};
pub use folder::{AccountFolder, Enrolment, Folder, Unlocked, file_problem, read_json, tampered};
pub use protocol::{Authorization, SignError, SignRequest, Signature, SignedTx, Slot};
pub use witness::{Mark, Witness};
