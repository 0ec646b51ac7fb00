//! What the ledger remembers of an account's files, so that an older copy of them is noticed.

use std::{cmp::Ordering, fs::File, io};

use avalanche_ai_types::{ApprovalId, Result, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{
    AccountFolder, Enrolment, file_problem,
    journal::{Head, Tail},
    read_json, tampered,
};

/// How far an account's enrolment and journal had got at some moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// When the journal was begun.
    pub since: Timestamp,
    /// The enrolment's revision.
    pub revision: u32,
    /// The journal's head.
    pub head: Head,
}

/// What a signer is told of the ledger as it opens. It can only make the signer refuse more.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Witness {
    /// The furthest that the ledger has seen the account's files get.
    pub mark: Option<Mark>,
    /// The approvals that were revoked, and have not expired.
    pub revoked: Vec<ApprovalId>,
}

impl Mark {
    /// Refuses files that are not those of `earlier`, or a later state of them.
    pub fn check_follows(&self, earlier: &Self, files: &AccountFolder) -> Result<()> {
        let (now, then) = (self.head, earlier.head);
        let older = match self.since.cmp(&earlier.since) {
            // `signer enrol --reset` has begun a new journal.
            Ordering::Greater => return Ok(()),
            Ordering::Less => files.enrolment(),
            Ordering::Equal if self.revision < earlier.revision => files.enrolment(),
            Ordering::Equal if now.length <= then.length && now != then => files.journal(),
            Ordering::Equal => return Ok(()),
        };
        Err(tampered(&older, "was replaced with an older copy than the ledger has seen"))
    }
}

impl AccountFolder {
    /// Where the files stand, and the journal's lines since `earlier`. None on a machine that has
    /// only the account's enrolment, as a team's other servers do.
    pub fn since(&self, earlier: Option<&Mark>) -> Result<Option<(Mark, Tail)>> {
        if !self.journal().exists() && !self.keystore().exists() {
            return Ok(None);
        }
        let _lock = match File::open(self.lock()).and_then(|it| it.lock_shared().map(|()| it)) {
            // The first signer that opens makes the file.
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            locked => Some(locked.map_err(|error| file_problem(&self.lock(), error))?),
        };
        let enrolment = read_json(&self.enrolment())?;
        let Enrolment { since, revision, .. } =
            enrolment.ok_or_else(|| tampered(&self.enrolment(), "is missing"))?;
        let start = earlier.filter(|it| it.since == since).map_or(0, |it| it.head.length);
        let tail = Tail::read(&self.journal(), start)?;
        Ok(Some((Mark { since, revision, head: tail.head }, tail)))
    }
}
