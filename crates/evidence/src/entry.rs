//! A record before and after it takes its place in the ledger.

use std::borrow::Cow;

use alloy_primitives::hex;
use avalanche_ai_types::{
    Digest, Problem, Result, TaskId, Timestamp, canonical_json, random_bytes, text::quoted,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    json::{nests_deeper, write_plain},
    record::{Receipt, Record},
};

/// The longest canonical body.
pub const MAX_BODY_BYTES: usize = 16 << 20;

/// How deep a body's arrays and objects may nest.
pub const MAX_BODY_DEPTH: usize = 100;

/// The random bytes that make a withheld body unguessable.
pub type Salt = [u8; 16];

/// What the hash chain and the tree commit to.
// The fields are in the order of RFC 8785, so that plain serialization is canonical.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Header {
    /// SHA-256 of the salt and the canonical body.
    pub digest: Digest,
    /// The record's place in the ledger, from 0.
    pub index: u64,
    /// What the body is: a [`Record::KIND`].
    pub kind: Cow<'static, str>,
    /// The hash of the record before, or zeros.
    pub prev: Digest,
    /// The task that it belongs to.
    pub task: TaskId,
    /// When it was drafted, by the writer's clock.
    pub time: Timestamp,
    /// The version of this format.
    pub v: u32,
}

impl Header {
    /// The only version so far.
    pub const VERSION: u32 = 1;

    /// The record's hash, which is its RFC 6962 leaf hash.
    pub fn hash(&self) -> Digest {
        let mut leaf = Vec::with_capacity(320);
        leaf.push(0);
        write_plain(&mut leaf, self);
        Digest::of(&[&leaf])
    }

    pub(crate) fn write_member(&self, out: &mut Vec<u8>) {
        out.extend(br#""header":"#);
        write_plain(out, self);
    }
}

/// A record that has no place in the ledger yet.
#[derive(Clone, Debug)]
pub struct Draft {
    task: TaskId,
    time: Timestamp,
    kind: &'static str,
    salt: Salt,
    body: String,
}

impl Draft {
    /// Stamps the time, draws a salt and canonicalizes `body`.
    pub fn new<R: Record>(task: TaskId, body: &R) -> Result<Self> {
        let body = canonical_json(body)?;
        if body.len() > MAX_BODY_BYTES || nests_deeper(body.as_bytes(), MAX_BODY_DEPTH) {
            let message = format!(
                "a `{}` record would be over {} MiB or nest more than {MAX_BODY_DEPTH} deep",
                R::KIND,
                MAX_BODY_BYTES >> 20,
            );
            return Err(Problem::input("record-too-large", message, "Ask for less at a time."));
        }
        Ok(Self { task, time: Timestamp::now(), kind: R::KIND, salt: random_bytes()?, body })
    }

    /// The same record, stamped with the time of another clock than the system's.
    #[must_use]
    pub fn at(self, time: Timestamp) -> Self {
        Self { time, ..self }
    }

    /// The task that it belongs to.
    pub fn task(&self) -> TaskId {
        self.task
    }

    /// When it was drafted.
    pub fn time(&self) -> Timestamp {
        self.time
    }

    /// The [`Record::KIND`] of its body.
    pub fn kind(&self) -> &'static str {
        self.kind
    }

    /// The body, if it is an `R`.
    pub fn body<R: Record>(&self) -> Option<R> {
        (self.kind == R::KIND).then(|| serde_json::from_str(&self.body).ok())?
    }

    /// Whether it is a receipt, which has to [`cite`](Self::cite) its task before it is sealed.
    pub fn is_receipt(&self) -> bool {
        self.kind == Receipt::KIND
    }

    /// Sets a receipt's `evidence`.
    pub fn cite(&mut self, evidence: Vec<u64>) -> Result<()> {
        let mut receipt: Receipt = serde_json::from_str(&self.body).map_err(Problem::internal)?;
        receipt.evidence = evidence;
        self.body = canonical_json(&receipt)?;
        Ok(())
    }

    /// Gives it the place `index`, after the record whose hash is `prev`.
    pub fn seal(self, index: u64, prev: Digest) -> Entry {
        let Self { task, time, kind, salt, body } = self;
        let digest = Digest::of(&[&salt, body.as_bytes()]);
        let header =
            Header { digest, index, kind: kind.into(), prev, task, time, v: Header::VERSION };
        Entry { header, salt, body }
    }
}

/// A record of the ledger.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// What the chain and the tree commit to.
    pub header: Header,
    salt: Salt,
    body: String,
}

impl Entry {
    /// An entry as it was stored. Nothing is checked until [`check`](Self::check).
    pub fn from_parts(header: Header, salt: Salt, canonical_body: String) -> Self {
        Self { header, salt, body: canonical_body }
    }

    /// The salt of the digest.
    pub fn salt(&self) -> &Salt {
        &self.salt
    }

    /// The body's canonical text.
    pub fn body_text(&self) -> &str {
        &self.body
    }

    /// The body as an `R`, or `None` if the record is of another kind.
    pub fn body<R: Record>(&self) -> Result<Option<R>> {
        (self.header.kind == R::KIND).then(|| self.parse()).transpose()
    }

    /// The body, of whatever kind.
    pub fn body_value(&self) -> Result<Value> {
        self.parse()
    }

    /// The record's hash.
    pub fn hash(&self) -> Digest {
        self.header.hash()
    }

    /// Checks the salt and the body against the header's digest.
    pub fn check(&self) -> Result<()> {
        if Digest::of(&[&self.salt, self.body.as_bytes()]) == self.header.digest {
            Ok(())
        } else {
            Err(bad_record(self.header.index, "its body does not match the digest in its header"))
        }
    }

    /// Appends the entry to a JSONL export, with its body as it is stored.
    pub fn write_line(&self, out: &mut Vec<u8>) {
        out.push(b'{');
        self.write_members(out);
        out.extend(b"}\n");
    }

    pub(crate) fn write_members(&self, out: &mut Vec<u8>) {
        self.header.write_member(out);
        let mut salt = hex::Buffer::<16>::new();
        for part in [r#","salt":""#, salt.format(&self.salt), r#"","body":"#, &self.body] {
            out.extend(part.as_bytes());
        }
    }

    fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T> {
        serde_json::from_str(&self.body).map_err(|error| {
            let kind = quoted(&self.header.kind);
            bad_record(self.header.index, format_args!("its body is not a valid {kind}: {error}"))
        })
    }
}

/// The problem of a record that is not as it was written.
pub fn bad_record(index: u64, fault: impl std::fmt::Display) -> Problem {
    let hint = "The evidence was changed after it was written. Keep this copy for inspection, and \
        go back to a backup or to its source.";
    Problem::unverified("bad-record", format!("record {index}: {fault}"), hint)
}
