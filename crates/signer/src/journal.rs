//! What an account has signed and what has been revoked, kept for ever.
//!
//! The file is a head of fixed width and then one line of JSON for each event. The head holds the
//! length of the lines and a MAC over them, so nobody without the key can edit or shorten them.
//! Writing the head commits: lines past its length were never acted on, and are overwritten.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::PathBuf,
};

use avalanche_ai_policy::Charge;
use avalanche_ai_signer_client::{Signature, file_problem};
use avalanche_ai_types::{ApprovalId, Digest, Problem, Result, Timestamp};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use subtle::ConstantTimeEq;

use crate::{AccountKey, files};

const FORMAT: &str = "avalanche-ai.journal/1";
/// The format, 20 digits of length and 64 of MAC, each with a separator. Within one disk sector.
const HEAD_BYTES: usize = FORMAT.len() + 1 + 20 + 1 + 64 + 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Event {
    Signed {
        time: Timestamp,
        request: ApprovalId,
        fingerprint: Digest,
        signatures: Vec<Signature>,
        /// The standing approval that is hereby charged for the whole request.
        charged: Option<(ApprovalId, Vec<Charge>)>,
    },
    Revoked(ApprovalId),
}

/// How much an account has signed. If it is less than the operator remembers, an old copy of the
/// signer's folder has been put back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activity {
    /// How many transactions.
    pub signed: usize,
    /// When it signed the last.
    pub last_signed: Option<Timestamp>,
}

/// The journal as far as it has been read. Use it only under [`files::lock`].
pub(crate) struct Journal {
    path: PathBuf,
    length: u64,
    hasher: Sha256,
    signed: HashMap<Digest, BTreeMap<usize, Signature>>,
    charges: HashMap<ApprovalId, Vec<Charge>>,
    charged: HashSet<(ApprovalId, Digest)>,
    revoked: HashSet<ApprovalId>,
    activity: Activity,
}

impl Journal {
    /// The journal that was begun at `since`, with nothing read yet.
    pub(crate) fn new(path: PathBuf, since: Timestamp) -> Self {
        Self {
            path,
            length: 0,
            hasher: Sha256::new_with_prefix(since.to_string()),
            signed: HashMap::new(),
            charges: HashMap::new(),
            charged: HashSet::new(),
            revoked: HashSet::new(),
            activity: Activity::default(),
        }
    }

    /// Writes an empty journal in place of whatever is there.
    pub(crate) fn begin(path: PathBuf, since: Timestamp, key: &AccountKey) -> Result<()> {
        let journal = Self::new(path, since);
        files::replace(&journal.path, head(key, 0, &journal.hasher)?.as_bytes())
    }

    /// Reads what other processes have added. What was read before must still be there.
    pub(crate) fn catch_up(&mut self, key: &AccountKey) -> Result<()> {
        let changed = || files::tampered(&self.path, "was changed without the passphrase");
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => files::tampered(&self.path, "is missing"),
            io::ErrorKind::UnexpectedEof => changed(),
            _ => file_problem(&self.path, error),
        };
        let mut file = File::open(&self.path).map_err(failed)?;
        let mut found = [0; HEAD_BYTES];
        file.read_exact(&mut found).map_err(failed)?;
        let length = str::from_utf8(&found).ok().and_then(|it| it.split(' ').nth(1)?.parse().ok());
        let length: u64 = length.ok_or_else(changed)?;
        let Some(added) = length.checked_sub(self.length) else {
            return Err(files::tampered(&self.path, "was replaced with an older copy"));
        };

        let mut lines = Vec::new();
        file.seek(self.end()).map_err(failed)?;
        file.take(added).read_to_end(&mut lines).map_err(failed)?;
        let hasher = self.hasher.clone().chain_update(&lines);
        if !bool::from(head(key, length, &hasher)?.as_bytes().ct_eq(&found)) {
            return Err(changed());
        }
        let events = serde_json::Deserializer::from_slice(&lines).into_iter();
        let events: Result<Vec<Event>, _> = events.collect();
        events
            .map_err(|it| file_problem(&self.path, it))?
            .into_iter()
            .for_each(|it| self.apply(it));
        (self.length, self.hasher) = (length, hasher);
        Ok(())
    }

    /// Returns once `event` is on disk. Call [`Self::catch_up`] first, under the same lock.
    pub(crate) fn append(&mut self, key: &AccountKey, event: Event) -> Result<()> {
        let mut line = serde_json::to_vec(&event).map_err(Problem::internal)?;
        line.push(b'\n');
        let length = self.length + line.len() as u64;
        let hasher = self.hasher.clone().chain_update(&line);
        let head = head(key, length, &hasher)?;
        let write = || {
            let mut file = File::options().write(true).open(&self.path)?;
            for (place, bytes) in [(self.end(), &*line), (SeekFrom::Start(0), head.as_bytes())] {
                file.seek(place)?;
                file.write_all(bytes)?;
                file.sync_data()?;
            }
            Ok(())
        };
        write().map_err(|error: io::Error| file_problem(&self.path, error))?;
        (self.length, self.hasher) = (length, hasher);
        self.apply(event);
        Ok(())
    }

    fn end(&self) -> SeekFrom {
        SeekFrom::Start(HEAD_BYTES as u64 + self.length)
    }

    fn apply(&mut self, event: Event) {
        match event {
            Event::Signed { time, fingerprint, signatures, charged, .. } => {
                let signed = self.activity.signed + signatures.len();
                self.activity = Activity { signed, last_signed: Some(time) };
                let by_index = signatures.into_iter().map(|it| (it.index, it));
                self.signed.entry(fingerprint).or_default().extend(by_index);
                if let Some((standing, charges)) = charged {
                    self.charges.entry(standing).or_default().extend(charges);
                    self.charged.insert((standing, fingerprint));
                }
            }
            Event::Revoked(id) => {
                self.revoked.insert(id);
            }
        }
    }

    /// What was signed for a request, by index.
    pub(crate) fn signed(&self, fingerprint: Digest) -> BTreeMap<usize, Signature> {
        self.signed.get(&fingerprint).cloned().unwrap_or_default()
    }

    pub(crate) fn charges(&self, standing: ApprovalId) -> &[Charge] {
        self.charges.get(&standing).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn has_charged(&self, standing: ApprovalId, fingerprint: Digest) -> bool {
        self.charged.contains(&(standing, fingerprint))
    }

    pub(crate) fn is_revoked(&self, id: ApprovalId) -> bool {
        self.revoked.contains(&id)
    }

    pub(crate) fn activity(&self) -> Activity {
        self.activity
    }
}

fn head(key: &AccountKey, length: u64, lines: &Sha256) -> Result<String> {
    let content = Digest::of(&[&length.to_be_bytes(), &lines.clone().finalize()]);
    Ok(format!("{FORMAT} {length:020} {}\n", key.authenticate(FORMAT, content)?))
}
