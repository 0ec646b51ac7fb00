//! An account's approvers, quorum and chains, authenticated under its key.

use std::{collections::BTreeSet, fs, io};

use avalanche_ai_approval::{Approver, Quorum};
use avalanche_ai_signer_client::{AccountFolder, Enrolment, file_problem, tampered};
use avalanche_ai_types::{Digest, Environment, Problem, Result};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use crate::{AccountKey, files};

const PURPOSE: &str = "avalanche-ai.enrolment/1";

/// What the operator wants enrolled. What is empty stays as it is, or takes its default.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    /// By default, the operator alone.
    pub approvers: Vec<Approver>,
    /// How many of them must approve. It must be given along with several approvers.
    pub quorum: Option<usize>,
    /// The chains. The caller vouches that one that is not well known is not a production chain.
    pub chain_ids: BTreeSet<u64>,
}

impl Terms {
    /// The quorum, where `current` gives the approvers if these terms name none.
    pub(crate) fn quorum(&self, current: impl FnOnce() -> Result<Quorum>) -> Result<Quorum> {
        match (self.approvers.len(), self.quorum) {
            (0, None) => current(),
            (0, Some(needed)) => Quorum::new(needed, current()?.approvers().to_vec()),
            (1, None) => Quorum::new(1, self.approvers.clone()),
            (_, Some(needed)) => Quorum::new(needed, self.approvers.clone()),
            (count, None) => Err(Problem::input(
                "bad-quorum",
                format!("there are {count} approvers and no quorum"),
                "Say with --quorum how many must approve.",
            )),
        }
    }

    pub(crate) fn check_chains(&self) -> Result<()> {
        self.chain_ids.iter().try_for_each(|&id| refuse_production(id))
    }
}

pub(crate) fn refuse_production(chain_id: u64) -> Result<()> {
    match Environment::of(chain_id, Some(Environment::Testnet)) {
        Ok(_) => Ok(()),
        Err(_) => Err(mainnet_refusal(chain_id)),
    }
}

/// Why the signer has nothing to do with `chain_id`.
pub fn mainnet_refusal(chain_id: u64) -> Problem {
    Problem::denied(
        "deny-mainnet-state-change",
        format!("chain {chain_id} is a mainnet, and the signer never signs for one"),
        "Give a write tool export=true, and sign its transactions in a wallet or a multisig.",
    )
}

#[derive(Serialize, Deserialize)]
struct Sealed {
    #[serde(flatten)]
    enrolment: Enrolment,
    mac: Digest,
}

pub(crate) fn write(
    account: &AccountFolder,
    key: &AccountKey,
    enrolment: &Enrolment,
) -> Result<()> {
    let mac = key.authenticate(PURPOSE, Digest::of_json(enrolment)?)?;
    files::replace(
        &account.enrolment(),
        &files::json(&Sealed { enrolment: enrolment.clone(), mac })?,
    )
}

/// The enrolment, if it is one that was written with `key`.
pub(crate) fn read(account: &AccountFolder, key: &AccountKey) -> Result<Enrolment> {
    let path = account.enrolment();
    let bytes = fs::read(&path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => tampered(&path, "is missing"),
        _ => file_problem(&path, error),
    })?;
    let changed = || tampered(&path, "was changed without the passphrase");
    let Sealed { enrolment, mac } = serde_json::from_slice(&bytes).map_err(|_| changed())?;
    let expected =
        key.authenticate(PURPOSE, Digest::of_json(&enrolment).map_err(|_| changed())?)?;
    if expected.0.ct_eq(&mac.0).into() { Ok(enrolment) } else { Err(changed()) }
}
