//! What an account has signed and what has been revoked, kept for ever.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs::File,
    io::{self, Seek, SeekFrom, Write},
    path::PathBuf,
};

use avalanche_ai_approval::Charge;
use avalanche_ai_signer_client::{
    Signature, file_problem,
    journal::{Event, FORMAT, HEAD_BYTES, Head, Signing, Tail, changed},
    tampered,
};
use avalanche_ai_types::{ApprovalId, Digest, Problem, Result, Timestamp};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use subtle::ConstantTimeEq;

use crate::{AccountKey, files};

/// How much an account has signed.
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
        files::replace(&journal.path, head(key, 0, &journal.hasher)?.to_string().as_bytes())
    }

    /// Reads what other processes have added, and gives the head. What was read before must still
    /// be there, and the journal must have grown from the head `once`, if it is that long.
    pub(crate) fn catch_up(&mut self, key: &AccountKey, once: Option<Head>) -> Result<Head> {
        let tail = Tail::read(&self.path, self.length)?;
        if tail.head.length < self.length {
            return Err(tampered(&self.path, "was replaced with an older copy"));
        }
        let hasher = self.hasher.clone().chain_update(&tail.lines);
        if !bool::from(head(key, tail.head.length, &hasher)?.mac.0.ct_eq(&tail.head.mac.0)) {
            return Err(changed(&self.path));
        }
        if let Some(once) = once
            && let Ok(added) = usize::try_from(once.length.saturating_sub(self.length))
            && let Some(lines) = tail.lines.get(..added)
            && head(key, once.length, &self.hasher.clone().chain_update(lines))? != once
        {
            return Err(tampered(&self.path, "is another copy than the ledger has seen"));
        }
        tail.events()?.into_iter().for_each(|it| self.apply(it));
        (self.length, self.hasher) = (tail.head.length, hasher);
        Ok(tail.head)
    }

    /// Returns once `event` is on disk. Call [`Self::catch_up`] first, under the same lock.
    pub(crate) fn append(&mut self, key: &AccountKey, event: Event) -> Result<()> {
        let mut line = serde_json::to_vec(&event).map_err(Problem::internal)?;
        line.push(b'\n');
        let length = self.length + line.len() as u64;
        let hasher = self.hasher.clone().chain_update(&line);
        let head = head(key, length, &hasher)?.to_string();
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
            Event::Signed(Signing { time, fingerprint, signatures, charged, .. }) => {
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

fn head(key: &AccountKey, length: u64, lines: &Sha256) -> Result<Head> {
    let content = Digest::of(&[&length.to_be_bytes(), &lines.clone().finalize()]);
    Ok(Head { length, mac: key.authenticate(FORMAT, content)? })
}
