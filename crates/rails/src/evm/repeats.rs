//! Calls that were made before: under an idempotency key, or with just the same transactions.

use std::collections::HashMap;

use avalanche_ai_approval::{ApprovalRequest, EvmPayload, Warning};
use avalanche_ai_books::{Books, ChainKey};
use avalanche_ai_simulate::Call;
use avalanche_ai_store::{Expect, Write};
use avalanche_ai_types::{
    Address, ApprovalId, Digest, Problem, Result, TaskId, Timestamp, text::quoted,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    memo::{Idempotency, Memo},
    proposal::{Options, Step},
};

const KEYS: &str = "idempotency-keys";
const MADE: &str = "calls-made";
const MAX_KEY_CHARS: usize = 200;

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
    /// The key `text`, as a call of `tool` uses it.
    pub(crate) fn new(
        text: String,
        chain: &ChainKey,
        tool: &str,
        from: Address,
        arguments: &Map<String, Value>,
        is_export: bool,
    ) -> Result<Self> {
        if text.trim().is_empty() || text.chars().count() > MAX_KEY_CHARS {
            let message = format!("an idempotency key has 1 to {MAX_KEY_CHARS} characters");
            return Err(Problem::input(
                "bad-argument",
                message,
                "Use an invoice number or a UUID.",
            ));
        }
        let asks = digest_of_call(tool, from, arguments.clone().into())?;
        // A job that finishes its own run gives the same key again, and must not get the first result.
        let key = match arguments.get("continues").filter(|it| !it.is_null()) {
            Some(task) => chain.digest_key(&(&text, is_export, task))?,
            None => chain.digest_key(&(&text, is_export))?,
        };
        Ok(Self { key, text, asks, file: None })
    }

    /// Refuses a key that was used for `first`, unless its file, whose rows are `steps`, still
    /// holds the same. `memo` is that of `first`.
    pub(crate) fn check_same_file(
        &self,
        first: &ApprovalRequest,
        memo: &Memo,
        steps: &[Step],
    ) -> Result<()> {
        let is_same = match memo.idempotency.as_ref().and_then(|it| it.file) {
            Some(file) => self.file == Some(file),
            // An artifact has no digest, and release 0.1.0 kept none, so the calls are compared.
            None => {
                let sent = first.evm().map_or(&[][..], |it| &it.transactions);
                let mut rest = steps.iter();
                let left_out = memo.run.as_ref().map_or(0, |it| it.paid.len() + it.unknown.len());
                sent.len() + left_out == steps.len()
                    && sent.iter().map(Call::from).all(|sent| rest.any(|step| step.call == sent))
            }
        };
        match is_same {
            true => Ok(()),
            false => Err(conflict(&self.text, "another version of the file", first, memo)),
        }
    }
}

/// The idempotency keys that are used up, and the calls that were made.
pub(crate) struct Repeats<'a>(pub(crate) &'a Books);

impl Repeats<'_> {
    /// The writes that make a request known to any later call like it.
    pub(crate) fn remember(
        &self,
        request: &ApprovalRequest,
        payload: &EvmPayload,
        key: Option<&Idempotency>,
        time: Timestamp,
    ) -> Result<Vec<Write>> {
        let mut writes = Vec::new();
        if let Some(Idempotency { key, asks, .. }) = key {
            let claim = Claim { approval: request.id, asks: *asks };
            writes.push(Write::put(KEYS, key, &claim)?.expect(Expect::Absent));
        }
        let calls = payload.transactions.iter().map(Call::from);
        let made = Made { task: request.task, time, exported: !payload.mode.sends() };
        writes.push(Write::put(MADE, ChainKey::of(&payload.network).calls_key(calls)?, &made)?);
        Ok(writes)
    }

    /// The approval that was used under an idempotency key. It fails if that was for another call.
    pub(crate) async fn first_use(&self, key: Option<&Idempotency>) -> Result<Option<ApprovalId>> {
        let Some(Idempotency { text, key, asks, .. }) = key else { return Ok(None) };
        let Some(claim) = self.0.db.get::<Claim>(KEYS, key).await? else { return Ok(None) };
        if claim.asks != *asks {
            let first = self.0.approvals.case(claim.approval).await?.asked;
            return Err(conflict(text, "another call", &first.request, &Memo::of(&first)?));
        }
        Ok(Some(claim.approval))
    }

    /// A warning, if exactly these calls were approved before.
    pub(crate) async fn warn_if_made(
        &self,
        chain: &ChainKey,
        calls: &[Call],
    ) -> Result<Option<Warning>> {
        let made = self.0.db.get(MADE, chain.calls_key(calls.iter().cloned())?).await?;
        Ok(made.map(|Made { task, time, exported }| {
            let how = if exported { "exported" } else { "sent" };
            Warning::repeat(format!(
                "Exactly this was already {how} at {time:#}, in {task}. Approving does it again."
            ))
        }))
    }
}

/// The arguments in a form that ignores their order, and whether a number came as text.
fn digest_of_call(tool: &str, from: Address, mut arguments: Value) -> Result<Digest> {
    // A request that is asked anew has its arguments from the ledger, which sorts them at every depth.
    arguments.sort_all_objects();
    let given = arguments.as_object().into_iter().flatten();
    let own = given.filter(|(name, value)| {
        !value.is_null() && !["from", "network", "export", "dry_run"].contains(&name.as_str())
    });
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let own: HashMap<_, _> = own.map(|(name, value)| (name, text(value).to_lowercase())).collect();
    Ok(Digest::of_json(&(tool, from, own))?)
}

/// The key that calls with these arguments share, whichever [`Options`] each of them has.
pub(crate) fn arguments_key(
    chain: &ChainKey,
    tool: &str,
    from: Address,
    mut arguments: Value,
) -> Result<String> {
    if let Some(given) = arguments.as_object_mut() {
        given.retain(|name, _| !Options::NAMES.contains(&name.as_str()));
    }
    chain.digest_key(&digest_of_call(tool, from, arguments)?)
}

fn conflict(key: &str, used_for: &str, first: &ApprovalRequest, memo: &Memo) -> Problem {
    let ApprovalRequest { id, task, .. } = first;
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
