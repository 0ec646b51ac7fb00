//! C2SP checkpoints in signed notes, and the keys that sign and open them.

use std::{fmt, str::FromStr};

use alloy_primitives::hex;
use avalanche_ai_types::{
    Digest, Problem, Result, random_bytes,
    text::{one_line, quoted},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use ed25519_dalek::SigningKey;
use schemars::JsonSchema;
use serde::Serialize;
use signed_note::{
    Note, NoteError, Signer, StandardSigner, StandardVerifier, Verifier, VerifierList,
    new_ed25519_verifier_key,
};
use tlog_tiles::tlog::Hash;

use crate::tree::Head;

/// The longest signed note: room for a hundred cosignatures.
pub const MAX_CHECKPOINT_BYTES: usize = 64 << 10;

/// The type byte of an Ed25519 key in a signed note.
const ED25519: u8 = 1;

/// A tree's head under a signature that has been checked, or just made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Checkpoint {
    /// The ledger's name.
    origin: String,
    #[serde(flatten)]
    head: Head,
    /// The signed note.
    note: String,
}

impl Checkpoint {
    /// Checks that `note` is a checkpoint signed by `key`. Other keys' signatures are skipped.
    pub fn open(note: &str, key: &VerifierKey) -> Result<Self> {
        let bad = |fault: &str| {
            let hint = "Use a checkpoint exactly as `avalanche-ai evidence checkpoint` prints it.";
            Problem::unverified("bad-checkpoint", format!("the checkpoint is {fault}"), hint)
        };
        if note.len() > MAX_CHECKPOINT_BYTES {
            return Err(bad(&format!("over the limit of {} KiB", MAX_CHECKPOINT_BYTES >> 10)));
        }
        let parsed = Note::from_bytes(note.as_bytes()).map_err(|_| bad("malformed"))?;
        let text = tlog_tiles::checkpoint::Checkpoint::from_bytes(parsed.text());
        let text = text.map_err(|_| bad("malformed"))?;
        match parsed.verify(&VerifierList::new(vec![Box::new(key.verifier.clone())])) {
            Ok(_) => {
                let head = Head { size: text.size(), root: Digest(text.hash().0) };
                Ok(Self { origin: text.origin().to_owned(), head, note: note.to_owned() })
            }
            Err(NoteError::UnverifiedNote) => {
                let (origin, name) = (quoted(text.origin()), quoted(key.verifier.name()));
                let message = format!(
                    "the checkpoint of {origin} is not signed by the key {name}, id {:08x}",
                    key.verifier.key_id()
                );
                let hint = "It is another ledger's, or forged. `avalanche-ai evidence key` prints \
                    a ledger's key: get it from the ledger's owner, not from the file's sender.";
                Err(Problem::unverified("wrong-key", message, hint))
            }
            Err(_) => {
                let message = "the checkpoint does not match its signature";
                let hint = "It was changed after it was signed. Get a new copy from its source.";
                Err(Problem::unverified("bad-checkpoint", message, hint))
            }
        }
    }

    /// The tree that was signed.
    pub fn head(&self) -> Head {
        self.head
    }

    /// The signed note.
    pub fn note(&self) -> &str {
        &self.note
    }
}

/// A ledger's public key, written as `name+id+key`.
#[derive(Clone)]
pub struct VerifierKey {
    text: String,
    verifier: StandardVerifier,
}

impl FromStr for VerifierKey {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}').trim();
        let verifier = StandardVerifier::new(text).map_err(|_| {
            let message = if text.contains("PRIVATE+KEY+") {
                "that is a ledger's private key, which must stay with its owner".to_owned()
            } else {
                format!("{} is not a verifier key", quoted(text))
            };
            let hint = "Give the whole line that `avalanche-ai evidence key` prints.";
            Problem::input("bad-key", message, hint)
        })?;
        Ok(Self { text: one_line(text), verifier })
    }
}

impl fmt::Display for VerifierKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl fmt::Debug for VerifierKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The key that signs a ledger's checkpoints. It can move no funds.
pub struct LedgerKey {
    signer: StandardSigner,
    public: VerifierKey,
}

impl LedgerKey {
    /// The text of a new key file, with a new name for its ledger.
    pub fn generate() -> Result<String> {
        let name = format!("avalanche-ai/ledger/{}", hex::encode(random_bytes::<8>()?));
        let seed = random_bytes()?;
        let public = SigningKey::from_bytes(&seed).verifying_key();
        let id = signed_note::key_id(&name, &[&[ED25519], &public.as_bytes()[..]].concat());
        let seed = BASE64_STANDARD.encode([&[ED25519], &seed[..]].concat());
        Ok(format!("PRIVATE+KEY+{name}+{id:08x}+{seed}\n"))
    }

    /// The key with which others check its checkpoints.
    pub fn public(&self) -> &VerifierKey {
        &self.public
    }

    /// Signs `head`, whose records must all be durable.
    pub fn sign(&self, head: Head) -> Result<Checkpoint> {
        let origin = self.signer.name().to_owned();
        let text = format!("{origin}\n{}\n{}\n", head.size, Hash(head.root.0));
        let mut note = Note::new(text.as_bytes(), &[]).map_err(Problem::internal)?;
        note.add_sigs(&[&self.signer]).map_err(Problem::internal)?;
        let note = String::from_utf8(note.to_bytes()).map_err(Problem::internal)?;
        Ok(Checkpoint { origin, head, note })
    }
}

impl FromStr for LedgerKey {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}').trim();
        let parse = || {
            let signer = StandardSigner::new(text).ok()?;
            // The library keeps the public half to itself.
            let seed = BASE64_STANDARD.decode(text.splitn(5, '+').last()?).ok()?;
            let public = SigningKey::from_bytes(seed.last_chunk()?).verifying_key();
            let public = new_ed25519_verifier_key(signer.name(), &public).parse().ok()?;
            Some(Self { signer, public })
        };
        parse().ok_or_else(|| {
            let hint = "Restore the file from a backup.";
            Problem::failed("bad-ledger-key", "this is not a ledger's private key", hint)
        })
    }
}
