//! What has been signed or exported, for caps to count.
//!
//! Each count is a record, in a register for its chain and day, and also a document. The records
//! decide. The documents add what is in flight however old it is, and what release 0.1.0 counted.

use std::{collections::BTreeMap, sync::Arc};

use avalanche_ai_chain::Network;
use avalanche_ai_evidence::{
    Draft,
    record::{ApprovalRequested, Record},
};
use avalanche_ai_policy::{ApprovalRequest, Budget, History, Money, Outflow, OutflowKind, Spent};
use avalanche_ai_store::{Batch, Query, Register, Write};
use avalanche_ai_types::{Address, ApprovalId, Period, Problem, Result, Timestamp};
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use super::{
    Shipment, Standing,
    propose::Memo,
    realm::{Realm, bound_network},
    request::sends,
};
use crate::{Context, Gate, target};

const SPENDING: &str = "spending";
const PAGE: usize = 500;
const CONCURRENT_DAYS: usize = 8;

/// A request counts against caps. A later record of the same request replaces an earlier one.
#[derive(Serialize, Deserialize)]
struct Charged {
    id: String,
    spent: Spent,
}

impl Record for Charged {
    const KIND: &'static str = "charged";
}

fn day_of(time: Timestamp) -> u64 {
    time.seconds() / Period::from_days(1).seconds()
}

fn register(realm: &Realm, day: u64) -> Register<Charged> {
    Register::named(realm.key(day))
}

fn record(realm: &Realm, id: String, spent: Spent, now: Timestamp) -> Result<Draft> {
    register(realm, day_of(now)).draft(&Charged { id, spent })
}

/// What a request takes from its sender. What a replacement pays was counted with its original.
fn outflows(request: &ApprovalRequest, is_replacement: bool) -> Result<Vec<Outflow>> {
    let mut all = Outflow::all_of(&request.transactions, &request.effects, &request.assets)?;
    all.retain(|outflow| !is_replacement || outflow.kind == OutflowKind::Fee);
    Ok(all)
}

fn contracts(request: &ApprovalRequest) -> Vec<Address> {
    let called = request.transactions.iter().filter(|tx| !tx.data.is_empty());
    let mut contracts: Vec<_> = called.filter_map(|tx| tx.to).collect();
    contracts.sort_unstable();
    contracts.dedup();
    contracts
}

/// A request as caps count it from now on.
fn spent(request: &ApprovalRequest, is_replacement: bool, time: Timestamp) -> Result<Spent> {
    Ok(Spent {
        time,
        pending: sends(request),
        chain_id: bound_network(request)?.chain_id,
        capabilities: request.permissions.iter().copied().collect(),
        actor: request.actor.clone(),
        tool: request.tool.clone(),
        domain: request.domain.clone(),
        contracts: contracts(request),
        outflows: outflows(request, is_replacement)?,
    })
}

/// The batch that makes a request count from now on.
pub(super) fn charge(
    realm: &Realm,
    request: &ApprovalRequest,
    is_replacement: bool,
    now: Timestamp,
) -> Result<Batch> {
    count(realm, request.id, spent(request, is_replacement, now)?, now)
}

/// The batch that makes a request count from `time`, when it was signed, so that a restore does
/// not charge old payments to the present window.
pub(super) fn charge_at(
    realm: &Realm,
    request: &ApprovalRequest,
    is_replacement: bool,
    time: Timestamp,
    now: Timestamp,
) -> Result<Batch> {
    count(realm, request.id, Spent { pending: false, ..spent(request, is_replacement, time)? }, now)
}

fn count(realm: &Realm, id: ApprovalId, spent: Spent, now: Timestamp) -> Result<Batch> {
    let tag = realm.key(if spent.pending { "pending" } else { "settled" });
    // Inserted anew, so that the order of the collection is that of time.
    let writes = vec![Write::delete(SPENDING, id), Write::put(SPENDING, id, &spent)?.tags([tag])];
    Ok(Batch { records: vec![record(realm, id.to_string(), spent, now)?], writes })
}

impl Gate {
    /// What is left of policy's caps on a network.
    pub async fn budgets(&self, network: &Arc<Network>) -> Result<Vec<Budget>> {
        self.policy().budgets(target(network), &self.history(&self.realm(network).await?).await?)
    }

    /// A request as rules about money see it. It holds only while the realm's turn does.
    pub(super) async fn money(
        &self,
        request: &ApprovalRequest,
        is_replacement: bool,
    ) -> Result<Money> {
        Ok(Money {
            beneficiaries: request.beneficiaries.clone(),
            contracts: contracts(request),
            outflows: outflows(request, is_replacement)?,
            history: self.history(&Realm::of(bound_network(request)?)).await?,
        })
    }

    async fn history(&self, realm: &Realm) -> Result<History> {
        let now = self.now();
        let Some(lookback) = self.policy().lookback() else {
            return Ok(History { now, since: now, spent: Vec::new() });
        };
        let since = now.minus(lookback);
        let mut spent = self.stored_spending(realm, since).await?;
        spent.extend(self.recorded_spending(realm, since, now).await?);
        Ok(History { now, since, spent: spent.into_values().collect() })
    }

    /// What the records of the days from `since` to `now` say, by request.
    async fn recorded_spending(
        &self,
        realm: &Realm,
        since: Timestamp,
        now: Timestamp,
    ) -> Result<BTreeMap<String, Spent>> {
        let read = |day| async move { register(realm, day).all(&**self.store()).await };
        let days: Vec<_> = (day_of(since)..=day_of(now)).map(read).collect();
        let days: Vec<_> = stream::iter(days).buffered(CONCURRENT_DAYS).try_collect().await?;
        let mut all = BTreeMap::<String, Spent>::new();
        for (_, Charged { id, mut spent }) in days.into_iter().flatten() {
            // A request's window starts once.
            if let Some(earlier) = all.get(&id).filter(|it| !it.pending) {
                (spent.time, spent.pending) = (earlier.time, false);
            }
            all.insert(id, spent);
        }
        Ok(all)
    }

    /// The documents of what is in flight, and of at least all that was settled from `since` on.
    async fn stored_spending(
        &self,
        realm: &Realm,
        since: Timestamp,
    ) -> Result<BTreeMap<String, Spent>> {
        let mut spent = BTreeMap::new();
        for document in self.store().list(Query::all(SPENDING).tag(realm.key("pending"))).await? {
            spent.insert(document.key.clone(), document.read()?);
        }
        let mut query = Query { limit: PAGE, ..Query::all(SPENDING).tag(realm.key("settled")) };
        loop {
            let page = self.store().list(query.clone()).await?;
            let mut is_recent = false;
            for document in &page {
                let one: Spent = document.read()?;
                is_recent |= one.time >= since;
                spent.insert(document.key.clone(), one);
            }
            if page.len() < PAGE || !is_recent {
                return Ok(spent);
            }
            query.before = page.last().map(|document| document.sequence);
        }
    }

    /// The records for the counts that release 0.1.0 kept as documents alone.
    pub(super) async fn record_stored_spending(&self) -> Result<Batch> {
        let (now, mut batch) = (self.now(), Batch::default());
        let Some(since) = self.policy().lookback().map(|it| now.minus(it)) else {
            return Ok(batch);
        };
        for network in self.networks().iter().filter(|it| !it.is_sandbox()) {
            let realm = self.realm(network).await?;
            let recorded = self.recorded_spending(&realm, since, now).await?;
            for (id, spent) in self.stored_spending(&realm, since).await? {
                if (spent.pending || spent.time >= since) && !recorded.contains_key(&id) {
                    batch.records.push(record(&realm, id, spent, now)?);
                }
            }
        }
        Ok(batch)
    }

    /// The batch that starts a settled request's window. If nothing was paid, only fees count.
    pub(super) async fn settle_spending(&self, shipment: &Shipment, paid: bool) -> Result<Batch> {
        // From the ledger, so that an edit of the document does not become a record.
        for entry in self.store().task_entries(shipment.task).await? {
            let asked = entry.body::<ApprovalRequested>()?;
            if let Some(asked) = asked.filter(|it| it.request.id == shipment.approval) {
                self.store().check_entries(&[entry]).await?;
                let is_replacement = Memo::of(&asked)?.replaces.is_some();
                let mut spent =
                    Spent { pending: false, ..spent(&asked.request, is_replacement, self.now())? };
                spent.outflows.retain(|outflow| paid || outflow.kind == OutflowKind::Fee);
                return count(&shipment.realm, shipment.approval, spent, self.now());
            }
        }
        let message = format!("{} is in the outbox, and not in the ledger", shipment.approval);
        Err(Problem::unverified("outbox-edited", message, "Run `avalanche-ai evidence verify`."))
    }
}

impl Context {
    /// What is left of policy's caps on the call's network, and its active standing approvals.
    pub async fn budgets(&self) -> Result<(Vec<Budget>, Vec<Standing>)> {
        let (gate, network) = (&self.gate, self.network());
        let mut active = Vec::new();
        for standing in gate.standings().await? {
            if standing.granted.standing.chain_id == network.chain_id()
                && gate.standing_state(&standing).await? == "active"
            {
                active.push(standing);
            }
        }
        Ok((gate.budgets(network).await?, active))
    }
}
