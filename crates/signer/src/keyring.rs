//! Making and changing accounts and approvers, all of which takes a passphrase.

use std::fs;

use avalanche_ai_approval::{Approver, Quorum};
use avalanche_ai_signer_client::{AccountFolder, Enrolment, Folder, SignerClient, file_problem};
use avalanche_ai_types::{Address, Problem, Result, Timestamp, random_bytes, text::quoted};

use crate::{
    AccountKey, ApproverSecret, Cost, Passphrase, Terms, enrolment, files,
    journal::Journal,
    keystore::{self, Keystore, Secret, WRONG_PASSPHRASE},
};

const MAX_NAME_CHARS: usize = 40;

/// The keys in one signer's folder.
#[derive(Clone, Debug)]
pub struct Keyring {
    folder: Folder,
    cost: Cost,
}

impl Keyring {
    /// The keys in `folder`. New ones are written at `cost`.
    pub fn new(folder: Folder, cost: Cost) -> Self {
        Self { folder, cost }
    }

    /// Adds an account, whole or not at all. One that is already here is left as it is.
    pub fn add(
        &self,
        key: &AccountKey,
        passphrase: &Passphrase,
        terms: &Terms,
    ) -> Result<Enrolment> {
        let address = key.address();
        let AccountFolder(path) = self.folder.account(address);
        let exists = || {
            let hint = "Nothing was changed. `avalanche-ai signer enrol` changes its enrolment.";
            Problem::input("account-exists", format!("{address} is already an account here"), hint)
        };
        if path.exists() {
            return Err(exists());
        }
        let enrolment = self.first_enrolment(address, passphrase, terms)?;
        let keystore = files::json(&key.to_keystore(passphrase, self.cost)?)?;

        let parent = self.folder.accounts_path();
        files::create_folder(&parent)?;
        let staging = files::scratch_folder(&parent, ".new-");
        let mut staging = staging.map_err(|error| file_problem(&parent, error))?;
        let staged = AccountFolder(staging.path().to_owned());
        files::replace(&staged.keystore(), &keystore)?;
        begin(&staged, key, &enrolment)?;
        match fs::rename(staging.path(), &path) {
            Ok(()) => staging.disable_cleanup(true),
            Err(_) if path.exists() => return Err(exists()),
            Err(error) => return Err(file_problem(&path, error)),
        }
        files::sync_parent(&path).map_err(|error| file_problem(&parent, error))?;
        Ok(enrolment)
    }

    /// Changes an account's approvers, quorum or chains. A running signer follows at once.
    pub fn enrol(
        &self,
        account: Address,
        passphrase: &Passphrase,
        terms: &Terms,
    ) -> Result<Enrolment> {
        terms.check_chains()?;
        let key = open_account(&self.folder, account, passphrase)?;
        let folder = self.folder.account(account);
        let _lock = files::lock(&folder)?;
        let mut enrolment = enrolment::read(&folder, &key)?;
        enrolment.quorum = terms.quorum(|| Ok(enrolment.quorum.clone()))?;
        if !terms.chain_ids.is_empty() {
            enrolment.chain_ids.clone_from(&terms.chain_ids);
        }
        enrolment.revision = enrolment.revision.saturating_add(1);
        enrolment::write(&folder, &key, &enrolment)?;
        Ok(enrolment)
    }

    /// Enrols an account as if it were new, whatever state its files are in, and locks it. Every
    /// approval given so far becomes void, since the record of its use is dropped.
    pub fn reset(
        &self,
        account: Address,
        passphrase: &Passphrase,
        terms: &Terms,
    ) -> Result<Enrolment> {
        let key = open_account(&self.folder, account, passphrase)?;
        let mut enrolment = self.first_enrolment(account, passphrase, terms)?;
        SignerClient::new(self.folder.clone()).lock(account)?;
        let folder = self.folder.account(account);
        let _lock = files::lock(&folder)?;
        // Later than anything that the old journal can have signed.
        enrolment.since = Timestamp::from_millis(Timestamp::now().millis() + 1);
        begin(&folder, &key, &enrolment)?;
        Ok(enrolment)
    }

    fn first_enrolment(
        &self,
        address: Address,
        passphrase: &Passphrase,
        terms: &Terms,
    ) -> Result<Enrolment> {
        terms.check_chains()?;
        let operator = || Quorum::new(1, vec![self.own_approver(passphrase)?.approver()]);
        let (quorum, chain_ids) = (terms.quorum(operator)?, terms.chain_ids.clone());
        Ok(Enrolment { address, quorum, chain_ids, since: Timestamp::now(), revision: 1 })
    }

    /// Makes a key for an approver.
    pub fn add_approver(&self, name: &str, passphrase: &Passphrase) -> Result<ApproverSecret> {
        self.create_approver(name, passphrase)?.ok_or_else(|| {
            let message = format!("there is already an approver {}", quoted(name));
            Problem::input("approver-exists", message, "Choose another name.")
        })
    }

    /// The operator's approver key under `passphrase`, which is made if there is none.
    ///
    /// It is `operator`, or `operator-2` and so on where that is under another passphrase. A key
    /// that the passphrase does not open may have been planted, so it is never taken.
    pub fn own_approver(&self, passphrase: &Passphrase) -> Result<ApproverSecret> {
        let mut number = 1_u32;
        loop {
            let name = if number == 1 { "operator".into() } else { format!("operator-{number}") };
            if let Some(created) = self.create_approver(&name, passphrase)? {
                return Ok(created);
            }
            match self.read_approver(&name, passphrase) {
                Err(problem) if problem.code == WRONG_PASSPHRASE => number += 1,
                opened => return opened,
            }
        }
    }

    /// The key of the first of `candidates` that is on this machine and under `passphrase`.
    pub fn open_approver(
        &self,
        candidates: &[Approver],
        passphrase: &Passphrase,
    ) -> Result<ApproverSecret> {
        let mut problem = Problem::input(
            "no-approver-key",
            "none of those who may approve this has a key on this machine",
            "Export the request, have one of them sign it, and import their signature.",
        );
        let is_candidate = |key| candidates.iter().any(|it| it.key == key);
        for local in self.folder.approvers()?.iter().filter(|it| is_candidate(it.key)) {
            match self.read_approver(&local.name, passphrase) {
                Ok(secret) => return Ok(secret),
                Err(cause) => problem = cause,
            }
        }
        Err(problem)
    }

    /// None if the name is taken.
    fn create_approver(
        &self,
        name: &str,
        passphrase: &Passphrase,
    ) -> Result<Option<ApproverSecret>> {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
        if !(1..=MAX_NAME_CHARS).contains(&name.len()) || !name.chars().all(is_plain) {
            return Err(Problem::input(
                "bad-approver-name",
                format!("{} is not a name for an approver", quoted(name)),
                format!("Use up to {MAX_NAME_CHARS} lower-case letters, digits and hyphens."),
            ));
        }
        let path = self.approver_path(name);
        if path.exists() {
            return Ok(None);
        }
        let seed = Secret::new(random_bytes()?);
        let secret = ApproverSecret::from_secret(name, &seed);
        let owner = ("approver", secret.approver().key.to_string());
        let file = files::json(&keystore::seal(&seed, owner, passphrase, self.cost)?)?;
        files::create_folder(&self.folder.approvers_path())?;
        Ok(files::create(&path, &file)?.then_some(secret))
    }

    fn read_approver(&self, name: &str, passphrase: &Passphrase) -> Result<ApproverSecret> {
        let path = self.approver_path(name);
        let file = fs::read(&path).map_err(|error| file_problem(&path, error))?;
        let keystore = Keystore::parse(&file).map_err(|it| it.at(path.display()))?;
        let seed = keystore.open(passphrase).map_err(|it| it.at(format!("approver {name}")))?;
        let secret = ApproverSecret::from_secret(name, &seed);
        if keystore.approver != Some(secret.approver().key) {
            return Err(keystore::bad("its key is not the one that it states").at(path.display()));
        }
        Ok(secret)
    }

    fn approver_path(&self, name: &str) -> std::path::PathBuf {
        self.folder.approvers_path().join(format!("{name}.json"))
    }
}

fn begin(folder: &AccountFolder, key: &AccountKey, enrolment: &Enrolment) -> Result<()> {
    Journal::begin(folder.journal(), enrolment.since, key)?;
    enrolment::write(folder, key, enrolment)
}

pub(crate) fn open_account(
    folder: &Folder,
    account: Address,
    passphrase: &Passphrase,
) -> Result<AccountKey> {
    let path = folder.account(account).keystore();
    let file = fs::read(&path).or_else(|error| {
        folder.enrolment(account)?;
        Err(file_problem(&path, error))
    })?;
    let opened = AccountKey::from_keystore(&file, || Ok(passphrase));
    match opened.map_err(|problem| problem.at(format!("account {account}")))? {
        (key, _) if key.address() == account => Ok(key),
        _ => Err(keystore::bad("it holds another account's key").at(path.display())),
    }
}
