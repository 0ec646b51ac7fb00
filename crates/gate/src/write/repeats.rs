//! Calls that were made before: under an idempotency key, or with just the same transactions.

use std::collections::HashMap;

use avalanche_ai_evidence::record::ApprovalRequested;
use avalanche_ai_policy::{ApprovalRequest, Warning};
use avalanche_ai_simulate::Call;
use avalanche_ai_store::{Expect, Write};
use avalanche_ai_types::{
    Address, ApprovalId, Digest, Problem, Result, TaskId, Timestamp, text::quoted,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    call::Writing,
    propose::Memo,
    realm::Realm,
    request::sends,
    tool::{Common, Step},
};
use crate::Gate;

const KEYS: &str = "idempotency-keys";
const MADE: &str = "calls-made";

/// An idempotency key as one call uses it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Idempotency {
    pub(super) text: String,
    pub(super) key: String,
    /// What the call asks for, so that the key cannot be reused for something else.
    pub(super) asks: Digest,
    /// The digest of its file of payments.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) file: Option<Digest>,
}

#[derive(Serialize, Deserialize)]
struct Claim {
    approval: ApprovalId,
    asks: Digest,
}

#[derive(Serialize, Deserialize)]
struct Made {
    task: TaskId,
    time: Timestamp,
    exported: bool,
}

impl Idempotency {
    pub(super) fn claim(&self, approval: ApprovalId) -> Result<Write> {
        Ok(Write::put(KEYS, &self.key, &Claim { approval, asks: self.asks })?
            .expect(Expect::Absent))
    }
}

pub(super) fn repeat_warning(message: String) -> Warning {
    Warning { code: "repeat".to_owned(), message }
}

pub(super) fn made_key(realm: &Realm, calls: impl Iterator<Item = Call>) -> Result<String> {
    let calls = calls.map(|it| (it.from, it.to, it.value.to_string(), it.data));
    realm.digest_key(&calls.collect::<Vec<_>>())
}

/// What requests for the same calls on the same chain share. None for a local write.
pub(super) fn calls_key(request: &ApprovalRequest) -> Result<Option<String>> {
    let calls = request.transactions.iter().map(Call::from);
    request.network.as_ref().map(|network| made_key(&Realm::of(network), calls)).transpose()
}

/// The write that remembers that a request's calls were made.
pub(super) fn remember(realm: &Realm, request: &ApprovalRequest, time: Timestamp) -> Result<Write> {
    let made = Made { task: request.task, time, exported: !sends(request) };
    Write::put(MADE, made_key(realm, request.transactions.iter().map(Call::from))?, &made)
}

/// The arguments in a form that ignores their order, and whether a number came as text.
pub(super) fn asks(tool: &str, from: Address, mut arguments: Value) -> Result<Digest> {
    // At every depth: a request that is asked anew has its arguments from the ledger, sorted.
    arguments.sort_all_objects();
    let given = arguments.as_object().into_iter().flatten();
    let own = given.filter(|(name, value)| {
        !value.is_null() && !["from", "network", "export", "dry_run"].contains(&name.as_str())
    });
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let own: HashMap<_, _> = own.map(|(name, value)| (name, text(value).to_lowercase())).collect();
    Ok(Digest::of_json(&(tool, from, own))?)
}

/// What calls with these arguments share, however they were told apart from one another.
pub(super) fn order_key(
    realm: &Realm,
    tool: &str,
    from: Address,
    mut arguments: Value,
) -> Result<String> {
    if let Some(given) = arguments.as_object_mut() {
        given.retain(|name, _| !Common::NAMES.contains(&name.as_str()));
    }
    realm.digest_key(&asks(tool, from, arguments)?)
}

fn conflict(key: &str, used_for: &str, first: &ApprovalRequested, memo: &Memo) -> Problem {
    let ApprovalRequest { id, task, .. } = first.request;
    let hint = match memo.pays_file() {
        true => format!(
            "To pay only the rows that it did not, add continues={task}. A new key pays every row."
        ),
        false => "Give each payment its own key.".to_owned(),
    };
    let message =
        format!("the idempotency key {} was used for {used_for}, under {id}", quoted(key));
    Problem::input("idempotency-conflict", message, hint)
}

impl Writing<'_> {
    /// Refuses a key that was used under `first`, unless its file still holds the same.
    pub(super) async fn check_same_file(
        &self,
        key: &Idempotency,
        first: ApprovalId,
        steps: &[Step],
    ) -> Result<()> {
        let first = self.gate.case(first).await?.asked;
        let memo = self.memo(&first).await?;
        let is_same = match memo.idempotency.as_ref().and_then(|it| it.file) {
            Some(file) => key.file == Some(file),
            // Of an artifact, and in keys of format version 1, only the calls are known.
            None => {
                let sent = &first.request.transactions;
                let mut rest = steps.iter();
                let left_out = memo.run.as_ref().map_or(0, |it| it.paid.len() + it.unknown.len());
                sent.len() + left_out == steps.len()
                    && sent.iter().map(Call::from).all(|sent| rest.any(|step| step.call == sent))
            }
        };
        match is_same {
            true => Ok(()),
            false => Err(conflict(&key.text, "another version of the file", &first, &memo)),
        }
    }
}

impl Gate {
    /// The approval that was used under an idempotency key.
    pub(super) async fn claimant(&self, key: Option<&Idempotency>) -> Result<Option<ApprovalId>> {
        let Some(Idempotency { text, key, asks, .. }) = key else { return Ok(None) };
        let Some(document) = self.store().get(KEYS, key).await? else { return Ok(None) };
        let claim: Claim = document.read()?;
        if claim.asks != *asks {
            let first = self.case(claim.approval).await?.asked;
            return Err(conflict(text, "another call", &first, &Memo::of(&first)?));
        }
        Ok(Some(claim.approval))
    }

    /// A warning, if exactly these calls were approved before.
    pub(super) async fn made_before(
        &self,
        realm: &Realm,
        calls: &[Call],
    ) -> Result<Option<Warning>> {
        let document = self.store().get(MADE, &made_key(realm, calls.iter().cloned())?).await?;
        Ok(document.map(|it| it.read()).transpose()?.map(|Made { task, time, exported }| {
            let how = if exported { "exported" } else { "sent" };
            repeat_warning(format!(
                "Exactly this was already {how} at {time:#}, in {task}. Approving does it again."
            ))
        }))
    }
}
