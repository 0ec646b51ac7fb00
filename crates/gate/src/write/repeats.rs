//! Telling a retry from a second payment: idempotency keys, the keys of a batch's steps, and calls
//! that were made before.

use std::collections::{HashMap, hash_map::Entry};

use avalanche_ai_policy::{ApprovalRequest, Warning};
use avalanche_ai_simulate::Call;
use avalanche_ai_store::{Expect, Write};
use avalanche_ai_types::{
    Address, ApprovalId, Digest, Problem, Result, TaskId, Timestamp, text::quoted,
};
use futures::future::try_join_all;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    realm::Realm,
    request::sends,
    tool::{DoneStep, Step},
};
use crate::Gate;

const KEYS: &str = "idempotency-keys";
const STEPS: &str = "steps";
const MADE: &str = "calls-made";

/// An idempotency key as one call uses it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Idempotency {
    pub(super) text: String,
    pub(super) key: String,
    /// What the call asks for, so that the key cannot be reused for something else.
    pub(super) asks: Digest,
}

#[derive(Serialize, Deserialize)]
struct Claim {
    approval: ApprovalId,
    asks: Digest,
}

/// Where a keyed step was last sent.
#[derive(Serialize, Deserialize)]
struct Sent {
    approval: ApprovalId,
    index: usize,
}

/// A step's key, with the version of its document when the step was proposed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct StepKey {
    key: String,
    seen: Option<u64>,
}

/// A proposal's steps, less those that an unfinished run has paid.
#[derive(Default)]
pub(super) struct Remainder {
    pub(super) steps: Vec<Step>,
    pub(super) progress: Progress,
}

/// How a request's transactions fit into the steps of its proposal.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    /// One for each transaction.
    keys: Vec<Option<StepKey>>,
    /// The steps that were paid before, each with its place in the proposal and its key.
    pub(super) earlier: Vec<(usize, String, DoneStep)>,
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

impl Progress {
    pub(super) fn has_keys(&self) -> bool {
        self.keys.iter().any(Option::is_some)
    }

    /// The writes that say that `approval` is paying the keyed steps.
    pub(super) fn claims(&self, approval: ApprovalId) -> Result<Vec<Write>> {
        let keyed =
            self.keys.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref()?)));
        keyed
            .map(|(index, StepKey { key, seen })| {
                let write = Write::put(STEPS, key, &Some(Sent { approval, index }))?;
                Ok(write.expect(seen.map_or(Expect::Absent, Expect::Version)))
            })
            .collect()
    }
}

fn made_key(realm: &Realm, calls: impl Iterator<Item = Call>) -> Result<String> {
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
        !value.is_null() && !["from", "network", "export"].contains(&name.as_str())
    });
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let own: HashMap<_, _> = own.map(|(name, value)| (name, text(value).to_lowercase())).collect();
    Ok(Digest::of_json(&(tool, from, own))?)
}

impl Gate {
    /// The approval that was used under an idempotency key.
    pub(super) async fn claimant(&self, key: Option<&Idempotency>) -> Result<Option<ApprovalId>> {
        let Some(Idempotency { text, key, asks }) = key else { return Ok(None) };
        let Some(document) = self.store().get(KEYS, key).await? else { return Ok(None) };
        let claim: Claim = document.read()?;
        if claim.asks != *asks {
            let message = format!(
                "the idempotency key {} was used for another call, under {}",
                quoted(text),
                claim.approval
            );
            return Err(Problem::input(
                "idempotency-conflict",
                message,
                "Give each payment its own key.",
            ));
        }
        Ok(Some(claim.approval))
    }

    /// Leaves out the steps that an unfinished run has paid. The error is the approval under
    /// which one of them is still in flight.
    pub(super) async fn remainder(
        &self,
        realm: &Realm,
        from: Address,
        steps: Vec<Step>,
    ) -> Result<Result<Remainder, ApprovalId>> {
        let (mut remainder, mut shipments) = (Remainder::default(), HashMap::new());
        for (place, step) in steps.into_iter().enumerate() {
            let mut step_key = None;
            if let Some(name) = &step.key {
                let key = realm.digest_key(&(from, name))?;
                let document = self.store().get(STEPS, &key).await?;
                let sent = document.as_ref().map(|it| it.read::<Option<Sent>>()).transpose()?;
                if let Some(Sent { approval, index }) = sent.flatten() {
                    if let Entry::Vacant(vacant) = shipments.entry(approval) {
                        let (shipment, _) = self.follow(approval, self.means().mining_wait).await?;
                        vacant.insert(shipment);
                    }
                    match shipments.get(&approval).and_then(|it| it.parcels.get(index)) {
                        Some(parcel) if parcel.is_in_flight() => return Ok(Err(approval)),
                        Some(parcel) if !parcel.is_unpaid() => {
                            let hash = parcel.carried_by.unwrap_or(parcel.status.hash);
                            let done =
                                DoneStep { label: step.label, hash, contract: None, earlier: true };
                            remainder.progress.earlier.push((place, key, done));
                            continue;
                        }
                        _ => {}
                    }
                }
                step_key = Some(StepKey { key, seen: document.map(|it| it.version) });
            }
            remainder.progress.keys.push(step_key);
            remainder.steps.push(step);
        }
        Ok(Ok(remainder))
    }

    /// Whether another run has taken up one of the keyed steps since they were proposed.
    pub(super) async fn is_overtaken(&self, progress: &Progress) -> Result<bool> {
        let keys: Vec<_> = progress.keys.iter().flatten().collect();
        let lookups: Vec<_> = keys.iter().map(|it| self.store().get(STEPS, &it.key)).collect();
        let found = try_join_all(lookups).await?;
        Ok(keys.iter().zip(found).any(|(key, found)| key.seen != found.map(|it| it.version)))
    }

    /// The writes that end a run whose every step is paid, so that the next one is a new batch. A
    /// step that a later run has taken up is that run's to end.
    pub(super) async fn finish(
        &self,
        progress: &Progress,
        approval: Option<ApprovalId>,
    ) -> Result<Vec<Write>> {
        let mut keys: Vec<_> = progress.earlier.iter().map(|(_, key, _)| key).collect();
        for StepKey { key, .. } in progress.keys.iter().flatten() {
            let document = self.store().get(STEPS, key).await?;
            let sent = document.map(|it| it.read::<Option<Sent>>()).transpose()?.flatten();
            keys.extend((sent.map(|it| it.approval) == approval).then_some(key));
        }
        keys.into_iter().map(|key| Write::put(STEPS, key, &None::<Sent>)).collect()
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
            let message = format!(
                "Exactly this was already {how} at {time:#}, in {task}. Approving does it again."
            );
            Warning { code: "repeat".to_owned(), message }
        }))
    }
}
