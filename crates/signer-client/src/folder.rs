//! The signer's folder, and those of its files that anyone on the operator's side may read.
//!
//! What is read here is not authenticated. It guides the runtime, and the signer checks it again.

use std::{
    collections::BTreeSet,
    fmt, fs, io,
    path::{Path, PathBuf},
};

use avalanche_ai_approval::{Approver, ApproverKey, Quorum};
use avalanche_ai_types::{Address, ApprovalId, Problem, Result, Timestamp};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// The folder that holds the accounts and the approvers' keys. It need not exist yet.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Folder(PathBuf);

/// The files of one account.
#[derive(Clone, Debug)]
pub struct AccountFolder(pub PathBuf);

/// On whose word, and on which chains, an account signs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Enrolment {
    /// The account.
    pub address: Address,
    /// Its approvers.
    pub quorum: Quorum,
    /// The chains. None of them is mainnet.
    pub chain_ids: BTreeSet<u64>,
    /// When its journal was begun. Older approvals are void, since their use is not on record.
    pub since: Timestamp,
    /// Goes up with each change.
    pub revision: u32,
}

/// Where a running signer listens. It runs only for as long as this file names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unlocked {
    /// Its socket, in a folder that only the owner can enter.
    pub socket: PathBuf,
    /// When it locks itself.
    pub until: Timestamp,
}

impl Folder {
    /// The folder at `path`. No I/O.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Where the accounts' folders are.
    pub fn accounts_path(&self) -> PathBuf {
        self.0.join("accounts")
    }

    /// Where the approvers' keys are, each in `NAME.json`.
    pub fn approvers_path(&self) -> PathBuf {
        self.0.join("approvers")
    }

    /// The files of `address`, which need not exist.
    pub fn account(&self, address: Address) -> AccountFolder {
        AccountFolder(self.accounts_path().join(address.to_string()))
    }

    /// The accounts, in order.
    pub fn accounts(&self) -> Result<Vec<Address>> {
        Ok(file_names(&self.accounts_path())?.iter().filter_map(|it| it.parse().ok()).collect())
    }

    /// The approvers whose keys are on this machine, by name.
    pub fn approvers(&self) -> Result<Vec<Approver>> {
        #[derive(Deserialize)]
        struct KeyFile {
            approver: ApproverKey,
        }
        let folder = self.approvers_path();
        let mut approvers = Vec::new();
        for file in file_names(&folder)? {
            if let Some(name) = file.strip_suffix(".json")
                && let Some(KeyFile { approver }) = read_json(&folder.join(&file))?
            {
                approvers.push(Approver { name: name.to_owned(), key: approver });
            }
        }
        Ok(approvers)
    }

    /// The enrolment of `address`. The error's code is `unknown-account` if there is none.
    pub fn enrolment(&self, address: Address) -> Result<Enrolment> {
        read_json(&self.account(address).enrolment())?.ok_or_else(|| {
            Problem::input(
                "unknown-account",
                format!("{address} is not enrolled with the signer"),
                "`avalanche-ai signer list` shows the accounts; `signer new` or `import` adds one.",
            )
        })
    }
}

impl AccountFolder {
    /// The account's key, as a Web3 Secret Storage v3 file.
    pub fn keystore(&self) -> PathBuf {
        self.0.join("keystore.json")
    }

    /// Its [`Enrolment`].
    pub fn enrolment(&self) -> PathBuf {
        self.0.join("enrolment.json")
    }

    /// What it has signed, and what has been revoked.
    pub fn journal(&self) -> PathBuf {
        self.0.join("journal")
    }

    /// Where a backup keeps the journal. Under that other name, copying the backup over a home
    /// folder cannot replace the present journal, which knows what was paid since.
    pub fn journal_backup(&self) -> PathBuf {
        self.0.join("journal.backup")
    }

    /// Whether the files come from a backup, and the present journal is lost.
    pub fn has_only_backup(&self) -> bool {
        !self.journal().exists() && self.journal_backup().exists()
    }

    /// The file whose lock is held while its enrolment or its journal changes.
    pub fn lock(&self) -> PathBuf {
        self.0.join("lock")
    }

    /// Its [`Unlocked`], while a signer runs.
    pub fn unlocked(&self) -> PathBuf {
        self.0.join("unlocked.json")
    }

    /// Holds an empty file for each revocation that the signer has yet to take into its journal.
    pub fn revoked(&self) -> PathBuf {
        self.0.join("revoked")
    }

    /// The ids in [`Self::revoked`].
    pub fn revocations(&self) -> Result<Vec<ApprovalId>> {
        Ok(file_names(&self.revoked())?.iter().filter_map(|it| it.parse().ok()).collect())
    }
}

/// A file of the signer could not be read or written.
pub fn file_problem(path: &Path, cause: impl fmt::Display) -> Problem {
    let hint = "Check the file, its permissions and the free space. Nothing was signed or lost.";
    Problem::failed("signer-file", format!("{}: {cause}", path.display()), hint)
}

/// A file that only the signer should write is not as the signer left it.
pub fn tampered(path: &Path, cause: &str) -> Problem {
    Problem::denied(
        "signer-tampered",
        format!("{} {cause}, so the signer signs nothing", path.display()),
        "Find out what changed it. `avalanche-ai signer enrol --reset` then starts afresh, and \
         voids every approval given so far.",
    )
}

/// The content of a JSON file, or none if it does not exist.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match fs::read(path) {
        Ok(bytes) => serde_json::from_slice(&bytes).map(Some).map_err(|it| file_problem(path, it)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(file_problem(path, error)),
    }
}

fn file_names(folder: &Path) -> Result<BTreeSet<String>> {
    let names = fs::read_dir(folder).and_then(|entries| {
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
    });
    match names {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(BTreeSet::new()),
        names => names.map_err(|error| file_problem(folder, error)),
    }
}
