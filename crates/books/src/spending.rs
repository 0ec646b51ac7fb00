//! What has been signed or exported, for policy's caps to count.
//!
//! Each charge is kept twice. A record in a register for its chain and day decides, since a record
//! cannot be edited without a trace. A document adds what the recent registers lack: payments that
//! are still in flight however old they are, and those that release 0.1.0 counted.

use std::{collections::BTreeMap, sync::Arc};

use avalanche_ai_approval::ApprovalRequest;
use avalanche_ai_evidence::{Draft, record::Record};
use avalanche_ai_policy::{History, Money, OutflowKind, Policy, Spent};
use avalanche_ai_store::{Batch, Query, Register, Write};
use avalanche_ai_types::{Period, Result, Timestamp};
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use crate::{
    chains::{ChainKey, Chains},
    database::Database,
};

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

fn register(chain: &ChainKey, day: u64) -> Register<Charged> {
    Register::named(chain.key(day))
}

/// The charges against policy's caps.
#[derive(Clone)]
pub struct Spending {
    db: Database,
    chains: Arc<Chains>,
    policy: Arc<Policy>,
}

impl Spending {
    pub(crate) fn new(db: Database, chains: Arc<Chains>, policy: Arc<Policy>) -> Self {
        Self { db, chains, policy }
    }

    /// The batch that makes a request count, from the use of its approval on.
    pub fn charge(&self, request: &ApprovalRequest, is_replacement: bool) -> Result<Batch> {
        self.count(request, Spent::of(request, is_replacement, self.db.now())?)
    }

    /// The batch that makes a request count from `signed`, for a database that had lost it. A
    /// restore would otherwise charge last month's payments to today's cap.
    pub fn charge_since(
        &self,
        request: &ApprovalRequest,
        is_replacement: bool,
        signed: Timestamp,
    ) -> Result<Batch> {
        let spent = Spent::of(request, is_replacement, signed)?;
        self.count(request, spent.map(|spent| Spent { pending: false, ..spent }))
    }

    /// The batch that starts a request's window, once none of it is in flight. If nothing was
    /// `paid`, only its fees count.
    pub fn settle(
        &self,
        request: &ApprovalRequest,
        is_replacement: bool,
        paid: bool,
    ) -> Result<Batch> {
        let spent = Spent::of(request, is_replacement, self.db.now())?.map(|mut spent| {
            spent.outflows.retain(|outflow| paid || outflow.kind == OutflowKind::Fee);
            Spent { pending: false, ..spent }
        });
        self.count(request, spent)
    }

    fn count(&self, request: &ApprovalRequest, spent: Option<Spent>) -> Result<Batch> {
        let Some((spent, network)) = spent.zip(request.network()) else {
            return Ok(Batch::default());
        };
        let (chain, id) = (ChainKey::of(network), request.id);
        let tag = chain.key(if spent.pending { "pending" } else { "settled" });
        // Deleting it first moves it to the end of the collection, which so stays in order of time.
        let writes =
            vec![Write::delete(SPENDING, id), Write::put(SPENDING, id, &spent)?.tags([tag])];
        Ok(Batch { records: vec![self.record(&chain, id.to_string(), spent)?], writes })
    }

    fn record(&self, chain: &ChainKey, id: String, spent: Spent) -> Result<Draft> {
        register(chain, day_of(self.db.now())).draft(&Charged { id, spent })
    }

    /// A request as rules about money see it. It stays true only while the chain's lock is held.
    pub async fn money(
        &self,
        request: &ApprovalRequest,
        is_replacement: bool,
    ) -> Result<Option<Money>> {
        let money = Money::of(&request.payload, is_replacement)?;
        let Some((money, network)) = money.zip(request.network()) else { return Ok(None) };
        Ok(Some(Money { history: self.history(&ChainKey::of(network)).await?, ..money }))
    }

    /// The spending on a chain, as far back as any cap looks.
    pub async fn history(&self, chain: &ChainKey) -> Result<History> {
        let now = self.db.now();
        let Some(lookback) = self.policy.lookback() else {
            return Ok(History { now, since: now, spent: Vec::new() });
        };
        let since = now.minus(lookback);
        let mut spent = self.stored_spending(chain, since).await?;
        spent.extend(self.recorded_spending(chain, since, now).await?);
        Ok(History { now, since, spent: spent.into_values().collect() })
    }

    /// What the records of the days from `since` to `now` say, by request.
    async fn recorded_spending(
        &self,
        chain: &ChainKey,
        since: Timestamp,
        now: Timestamp,
    ) -> Result<BTreeMap<String, Spent>> {
        let read = |day| async move { register(chain, day).all(&**self.db.store()).await };
        let days: Vec<_> = (day_of(since)..=day_of(now)).map(read).collect();
        let days: Vec<_> = stream::iter(days).buffered(CONCURRENT_DAYS).try_collect().await?;
        let mut all = BTreeMap::<String, Spent>::new();
        for (_, Charged { id, mut spent }) in days.into_iter().flatten() {
            // A later record may lower the amount, and must not move a window that has started.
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
        chain: &ChainKey,
        since: Timestamp,
    ) -> Result<BTreeMap<String, Spent>> {
        let mut spent = BTreeMap::new();
        for document in self.db.store().list(Query::all(SPENDING).tag(chain.key("pending"))).await?
        {
            spent.insert(document.key.clone(), document.read()?);
        }
        let mut query = Query { limit: PAGE, ..Query::all(SPENDING).tag(chain.key("settled")) };
        loop {
            let page = self.db.store().list(query.clone()).await?;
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
    pub(crate) async fn record_stored_spending(&self) -> Result<Batch> {
        let (now, mut batch) = (self.db.now(), Batch::default());
        let Some(since) = self.policy.lookback().map(|it| now.minus(it)) else {
            return Ok(batch);
        };
        for network in self.chains.networks.iter().filter(|it| !it.is_sandbox()) {
            let chain = self.chains.key(network).await?;
            let recorded = self.recorded_spending(&chain, since, now).await?;
            for (id, spent) in self.stored_spending(&chain, since).await? {
                if (spent.pending || spent.time >= since) && !recorded.contains_key(&id) {
                    batch.records.push(self.record(&chain, id, spent)?);
                }
            }
        }
        Ok(batch)
    }
}
