//! The signer's messages on a pipe or a socket: one line of JSON each way.

use std::io::{self, BufRead, Read, Write};
#[cfg(unix)]
pub use std::os::unix::net::{UnixListener as Listener, UnixStream as Stream};

use avalanche_ai_types::ApprovalId;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
#[cfg(windows)]
pub use uds_windows::{UnixListener as Listener, UnixStream as Stream};

use crate::{SignError, SignRequest, SignedTx};

/// The longest message that either side reads.
pub const MAX_MESSAGE_BYTES: u64 = 64 << 20;

/// What a client asks.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ask {
    /// Sign.
    Sign(Box<SignRequest>),
    /// Never honour this approval again.
    Revoke(ApprovalId),
    /// Forget the key and exit.
    Lock,
}

/// The answer. Only [`Ask::Sign`] is answered with transactions.
pub type Reply = Result<Vec<SignedTx>, SignError>;

/// Writes one message.
pub fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line)?;
    to.flush()
}

/// Reads one message. A closed connection is `UnexpectedEof`, and a bad message `InvalidData`.
pub fn receive<T: DeserializeOwned>(from: impl BufRead) -> io::Result<T> {
    let invalid = |cause: String| io::Error::new(io::ErrorKind::InvalidData, cause);
    let mut line = Vec::new();
    let mut limited = Read::take(from, MAX_MESSAGE_BYTES);
    limited.read_until(b'\n', &mut line)?;
    match line.last() {
        Some(b'\n') => serde_json::from_slice(&line).map_err(|error| invalid(error.to_string())),
        _ if limited.limit() == 0 => Err(invalid(format!("it is over {MAX_MESSAGE_BYTES} bytes"))),
        _ => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}
