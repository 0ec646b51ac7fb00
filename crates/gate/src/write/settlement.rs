//! Which mined transactions have settled which export.

use std::collections::BTreeMap;

use avalanche_ai_policy::ApprovalRequest;
use avalanche_ai_store::{Expect, Query, Write};
use avalanche_ai_types::{ApprovalId, B256, Fact, Result};

use super::{realm::Realm, request::sends};
use crate::{Gate, Output};

/// By part, the export that it has settled; by export, the hash of the first such part.
const RECONCILED: &str = "reconciled";

/// What can settle only one export: a transaction, or one of several executions in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Part {
    pub(super) hash: B256,
    pub(super) execution: Option<usize>,
}

impl Part {
    fn key(self, realm: &Realm) -> String {
        match self.execution {
            Some(place) => realm.key(format_args!("{}/{place}", self.hash)),
            None => realm.key(self.hash),
        }
    }
}

/// The transactions that were found to have paid an export, as it was approved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settlement {
    /// Their hashes, in the order in which they were mined.
    pub hashes: Vec<B256>,
}

impl Settlement {
    /// What to say of the export that has this title, in place of "exported, not paid".
    pub fn describe(&self, title: &str) -> String {
        let hashes: Vec<_> = self.hashes.iter().map(B256::to_string).collect();
        format!(
            "Settled: {title}. It was paid as approved, in {}. Do not load its file again.",
            hashes.join(", ")
        )
    }

    pub(super) fn output(&self, request: &ApprovalRequest) -> Output {
        Output::new(self.describe(&request.title))
            .facts(self.hashes.iter().map(|hash| Fact::new(hash, "status", "mined")))
            .with("settled_by", &self.hashes)
    }
}

/// The writes that say that `parts`, which have settled nothing yet, have paid `export`.
pub(super) fn settle(realm: &Realm, export: ApprovalId, parts: &[Part]) -> Result<Vec<Write>> {
    let first = parts.first().map(|part| Write::put(RECONCILED, export, &part.hash));
    let each = parts.iter().map(|part| {
        Write::put(RECONCILED, part.key(realm), &export).map(|it| it.tags([export.to_string()]))
    });
    first.into_iter().chain(each).map(|write| Ok(write?.expect(Expect::Absent))).collect()
}

impl Gate {
    /// What has paid a request, if it is an export that was reconciled.
    pub async fn settlement(&self, request: &ApprovalRequest) -> Result<Option<Settlement>> {
        if request.network.is_none() || sends(request) {
            return Ok(None);
        }
        let export = request.id.to_string();
        let Some(first) = self.store().get(RECONCILED, &export).await? else { return Ok(None) };
        let mut hashes = vec![first.read()?];
        for part in self.store().list(Query::all(RECONCILED).tag(export)).await?.iter().rev() {
            hashes.extend(part.key.split('/').find_map(|it| it.parse::<B256>().ok()));
        }
        hashes.dedup();
        Ok(Some(Settlement { hashes }))
    }

    /// The transactions that each reconciled export on a chain was settled by.
    pub(super) async fn settlements(
        &self,
        realm: &Realm,
    ) -> Result<BTreeMap<ApprovalId, Vec<B256>>> {
        let (prefix, mut settlements) = (realm.key(""), BTreeMap::<_, Vec<_>>::new());
        for part in self.store().list(Query::all(RECONCILED)).await? {
            let hash =
                part.key.strip_prefix(&prefix).and_then(|key| key.split('/').next()?.parse().ok());
            if let Some(hash) = hash {
                settlements.entry(part.read()?).or_default().push(hash);
            }
        }
        Ok(settlements)
    }

    /// The export that a part has settled.
    pub(super) async fn settled_by(&self, realm: &Realm, part: Part) -> Result<Option<ApprovalId>> {
        for part in [part, Part { execution: None, ..part }] {
            if let Some(document) = self.store().get(RECONCILED, &part.key(realm)).await? {
                return document.read().map(Some);
            }
        }
        Ok(None)
    }
}
