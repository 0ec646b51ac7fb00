//! The format of an account's journal, and its one parser.
//!
//! The file is a head of fixed width and then one line of JSON for each event. The head holds the
//! length of the lines and a MAC over them, so nobody without the key can edit or shorten them.
//! Writing the head commits: lines past its length were never acted on, and are overwritten.

use std::{
    fmt,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use avalanche_ai_approval::Charge;
use avalanche_ai_types::{ApprovalId, Bytes, Digest, Problem, Result, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{Signature, file_problem, tampered};

/// The first word of the file, and the purpose of its MAC.
pub const FORMAT: &str = "avalanche-ai.journal/1";
/// The format, 20 digits of length and 64 of MAC, each with a separator. Within one disk sector.
pub const HEAD_BYTES: usize = FORMAT.len() + 1 + 20 + 1 + 64 + 1;

/// The first line of a journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// How many bytes of lines follow.
    pub length: u64,
    /// Their MAC, which only the signer can check.
    pub mac: Digest,
}

impl Head {
    /// Takes only the spelling that is written.
    fn parse(bytes: &[u8]) -> Option<Self> {
        let text = str::from_utf8(bytes).ok()?;
        let (length, mac) = text.strip_prefix(FORMAT)?.trim().split_once(' ')?;
        let head = Self { length: length.parse().ok()?, mac: mac.parse().ok()? };
        (head.to_string() == text).then_some(head)
    }
}

impl fmt::Display for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{FORMAT} {:020} {}", self.length, self.mac)
    }
}

/// One line of a journal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    /// Transactions were signed.
    Signed(Signing),
    /// An approval, standing or not, was taken back.
    Revoked(ApprovalId),
}

/// The signing of some transactions of one request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signing {
    /// When.
    pub time: Timestamp,
    /// The request.
    pub request: ApprovalId,
    /// Its fingerprint.
    pub fingerprint: Digest,
    /// The transactions that were signed for the first time.
    pub signatures: Vec<Signature>,
    /// The standing approval that is hereby charged for the whole request.
    pub charged: Option<(ApprovalId, Vec<Charge>)>,
    /// The signed bytes of each of `signatures`. Release 0.1.0 kept none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub raw: Vec<Bytes>,
    /// The [`SignRequest::recovery`](crate::SignRequest::recovery). Release 0.1.0 kept none.
    #[serde(rename = "dossier", default, skip_serializing_if = "Option::is_none")]
    pub recovery: Option<String>,
}

/// A journal's head, and its lines from some point on.
#[derive(Debug)]
pub struct Tail {
    /// The head.
    pub head: Head,
    /// The lines as they are stored. There are none if the journal ends before that point.
    pub lines: Vec<u8>,
    path: PathBuf,
}

impl Tail {
    /// Reads the journal at `path`, without the first `start` bytes of its lines.
    pub fn read(path: &Path, start: u64) -> Result<Self> {
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => tampered(path, "is missing"),
            io::ErrorKind::UnexpectedEof => changed(path),
            _ => file_problem(path, error),
        };
        let mut file = File::open(path).map_err(failed)?;
        let mut head = [0; HEAD_BYTES];
        file.read_exact(&mut head).map_err(failed)?;
        let head = Head::parse(&head).ok_or_else(|| changed(path))?;

        let (mut lines, wanted) = (Vec::new(), head.length.saturating_sub(start));
        if wanted > 0 {
            file.seek(SeekFrom::Start(start.saturating_add(HEAD_BYTES as u64))).map_err(failed)?;
            file.take(wanted).read_to_end(&mut lines).map_err(failed)?;
        }
        if lines.len() as u64 != wanted {
            return Err(changed(path));
        }
        Ok(Self { head, lines, path: path.to_owned() })
    }

    /// The event of every line. A line that cannot be read is an error, since it may be a payment.
    pub fn events(&self) -> Result<Vec<Event>> {
        let read = |line| {
            serde_json::from_slice(line).map_err(|error| {
                tampered(&self.path, &format!("has a line that cannot be read ({error})"))
            })
        };
        self.lines.split_inclusive(|byte| *byte == b'\n').map(read).collect()
    }
}

/// The problem of a journal that is not as the signer wrote it.
pub fn changed(path: &Path) -> Problem {
    tampered(path, "was changed without the passphrase")
}
