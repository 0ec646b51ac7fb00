//! A run as it is stored, and a request's part in it.

use std::{collections::BTreeSet, path::PathBuf};

use avalanche_ai_approval::ApprovalRequest;
use avalanche_ai_books::ChainKey;
use avalanche_ai_store::Write;
use avalanche_ai_types::{Address, ApprovalId, Digest, Period, Result, Timestamp};
use serde::{Deserialize, Serialize};

use crate::evm::proposal::{Cells, DoneStep};

pub(crate) const RUNS: &str = "runs";
/// How soon after a run the same call is taken for its retry. It is well under an hour, so that a
/// payment that is made every hour is never taken for one.
pub const RETRY_WINDOW: Period = Period::from_seconds(30 * 60);
/// How long after a run failed a file of another name may be its mended copy.
const MENDING_WINDOW: Period = Period::from_days(14);

/// A run as it is stored, under its latest approval.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Run {
    pub(crate) subject: Subject,
    /// The approvals under which it has sent something before its latest.
    pub(crate) earlier: Vec<ApprovalId>,
    pub(crate) latest: ApprovalId,
    /// When its latest approval was asked for, and when it was used.
    pub(crate) asked: Timestamp,
    pub(crate) signed: Timestamp,
    /// When it was reported as paid, or a later approval took it over.
    pub(crate) ended: Option<Timestamp>,
    /// The line in its file of each transaction of its latest approval.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) lines: Vec<usize>,
}

/// What a run pays.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Subject {
    /// The calls, or the arguments, that have this key.
    Calls(String),
    File(File),
}

/// A file of payments as it was read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct File {
    #[serde(rename = "realm")]
    pub(crate) chain: ChainKey,
    pub(crate) from: Address,
    pub(crate) path: PathBuf,
    /// None for a run of format version 1, which did not keep it.
    pub(crate) digest: Option<Digest>,
    /// The digest of the choice of rows, if only some were to be paid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) filter: Option<Digest>,
    #[serde(default)]
    pub(crate) cells: Cells,
}

/// A request's part in its run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Instalment {
    pub(crate) subject: Subject,
    /// The latest approval that had paid this subject when the request was made.
    pub(crate) seen: Option<ApprovalId>,
    /// Whether the caller said that it is a payment of its own, whatever else is like it.
    pub(crate) on_purpose: bool,
    /// The run that it finishes.
    pub(crate) continues: Option<Run>,
    /// The approvals under which other parts of its file were paid, if it leaves their rows out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) follows: Vec<ApprovalId>,
    /// The steps that those have paid, each with its place in the proposal.
    pub(crate) paid: Vec<(usize, DoneStep)>,
    /// What is known of each step that those may have paid.
    pub(crate) unknown: Vec<String>,
    /// The places of all those steps.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) left_out: BTreeSet<usize>,
}

/// What a caller has said of whether a call is a payment of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Unsaid,
    /// It has an idempotency key that no call has used.
    NewKey,
    /// `again=true`.
    Again,
}

impl Subject {
    pub(crate) fn file(&self) -> Option<&File> {
        match self {
            Self::File(file) => Some(file),
            Self::Calls(_) => None,
        }
    }

    /// What the runs of one subject are found by. A file is the same one whatever it holds.
    pub(crate) fn tag(&self) -> Result<String> {
        match self {
            Self::Calls(key) => Ok(key.clone()),
            Self::File(file) => file.chain.digest_key(&(file.from, &file.path)),
        }
    }
}

impl File {
    /// Whether the two hold the same text, as far as is known.
    pub(crate) fn reads_like(&self, other: &Self) -> bool {
        self.digest.zip(other.digest).is_none_or(|(own, other)| own == other)
    }

    /// Whether each line is the same row in both.
    pub(crate) fn has_rows_of(&self, other: &Self) -> bool {
        self.digest == other.digest && self.cells.columns == other.cells.columns
    }

    /// Whether the two pay from different cells, and so share no row whatever the cells hold.
    pub(crate) fn is_apart_from(&self, other: &Self) -> bool {
        let (own, theirs) = (&self.cells, &other.cells);
        let lines: BTreeSet<_> = own.lines.iter().collect();
        let has_other_lines =
            !lines.is_empty() && !theirs.lines.iter().any(|it| lines.contains(it));
        own.sheet.as_ref().zip(theirs.sheet.as_ref()).is_some_and(|(own, theirs)| own != theirs)
            || (self.digest == other.digest && (own.columns != theirs.columns || has_other_lines))
    }
}

impl Run {
    pub(crate) fn write(&self) -> Result<Write> {
        let unfinished = match &self.subject {
            Subject::File(file) if self.ended.is_none() => Some(file.chain.key(file.from)),
            _ => None,
        };
        let approvals = self.approvals().into_iter().map(|it| it.to_string());
        let write = Write::put(RUNS, self.latest, self)?.tags([self.subject.tag()?]);
        Ok(write.tags(unfinished).tags(approvals))
    }

    pub(crate) fn ending(self, time: Timestamp) -> Result<Write> {
        Self { ended: self.ended.or(Some(time)), ..self }.write()
    }

    pub(crate) fn approvals(&self) -> Vec<ApprovalId> {
        self.earlier.iter().copied().chain([self.latest]).collect()
    }

    /// Whether nobody had been told of its end when a task began at `start`.
    pub(crate) fn was_unfinished_at(&self, start: Timestamp) -> bool {
        self.ended.is_none_or(|ended| ended >= start)
    }

    /// Whether a task that began at `start` came right after it was asked for, or was sent.
    pub(crate) fn is_fresh_at(&self, start: Timestamp) -> bool {
        let is_within = |from: Timestamp, to: Timestamp| from <= start && start <= to;
        is_within(self.asked.minus(RETRY_WINDOW), self.asked.plus(RETRY_WINDOW))
            || is_within(self.signed, self.signed.plus(RETRY_WINDOW))
    }

    pub(crate) fn file(&self) -> Option<&File> {
        self.subject.file()
    }

    pub(crate) fn is_apart_from(&self, file: &File) -> bool {
        self.file().is_some_and(|it| it.is_apart_from(file))
    }

    pub(crate) fn filter(&self) -> Option<Digest> {
        self.file()?.filter
    }

    pub(crate) fn is_recent_at(&self, start: Timestamp) -> bool {
        start <= self.signed.plus(MENDING_WINDOW)
    }

    /// The run as if it had also sent what `others` did.
    pub(crate) fn after<'a>(mut self, others: impl Iterator<Item = &'a Run>) -> Self {
        let mut earlier = Vec::<ApprovalId>::new();
        for approval in others.flat_map(Run::approvals).chain(self.earlier) {
            if approval != self.latest && !earlier.contains(&approval) {
                earlier.push(approval);
            }
        }
        self.earlier = earlier;
        self
    }
}

impl Instalment {
    pub(crate) fn first(subject: Subject, newest: Option<&Run>, purpose: Purpose) -> Self {
        Self {
            subject,
            seen: newest.map(|run| run.latest),
            on_purpose: purpose != Purpose::Unsaid,
            continues: None,
            follows: Vec::new(),
            paid: Vec::new(),
            unknown: Vec::new(),
            left_out: BTreeSet::new(),
        }
    }

    pub(crate) fn pays_file(&self) -> bool {
        self.subject.file().is_some()
    }

    /// Whether it leaves out what earlier runs have paid.
    pub(crate) fn is_continuation(&self) -> bool {
        self.continues.is_some() || !self.follows.is_empty()
    }

    /// The write that ends the run that it finishes.
    pub(crate) fn ending_continued(&self, time: Timestamp) -> Result<Option<Write>> {
        self.continues.clone().map(|run| run.ending(time)).transpose()
    }

    /// The writes that make `request`, which was signed at `time`, the latest approval of its run.
    pub(crate) fn claims(&self, request: &ApprovalRequest, time: Timestamp) -> Result<Vec<Write>> {
        let lines = self.subject.file().into_iter().flat_map(|it| &it.cells.lines).enumerate();
        let sent = lines.filter(|(place, _)| !self.left_out.contains(place));
        let run = Run {
            lines: sent.map(|(_, line)| *line).collect(),
            subject: self.subject.clone(),
            earlier: self.continues.as_ref().map_or_else(|| self.follows.clone(), Run::approvals),
            latest: request.id,
            asked: request.created,
            signed: time,
            ended: None,
        };
        Ok(self.ending_continued(time)?.into_iter().chain([run.write()?]).collect())
    }
}
