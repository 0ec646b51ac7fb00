//! The one secret that the operator types.

use avalanche_ai_types::{Problem, Result};
use zeroize::Zeroizing;

/// A passphrase. It cannot be printed or serialized, and is wiped when dropped.
pub struct Passphrase(Zeroizing<String>);

impl Passphrase {
    /// The variable that answers passphrase prompts where there is no terminal.
    pub const VARIABLE: &str = "AVALANCHE_AI_PASSPHRASE";

    /// The longest passphrase.
    pub const MAX_BYTES: usize = 4096;

    /// The passphrase exactly as typed, as Foundry and geth take it.
    pub fn new(text: String) -> Result<Self> {
        let text = Zeroizing::new(text);
        if text.len() > Self::MAX_BYTES {
            let message = format!("the passphrase is longer than {} bytes", Self::MAX_BYTES);
            return Err(Problem::input("bad-passphrase", message, "Check what was pasted."));
        }
        Ok(Self(text))
    }

    /// Whether nothing was typed. Such a passphrase can open a keystore, and cannot protect one.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

/// For checking a passphrase that was typed twice.
impl PartialEq for Passphrase {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}
