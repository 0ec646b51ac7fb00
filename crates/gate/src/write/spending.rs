//! What has been signed or exported, for caps to count.

use std::{collections::BTreeMap, sync::Arc};

use avalanche_ai_chain::Network;
use avalanche_ai_policy::{ApprovalRequest, Budget, History, Money, Outflow, OutflowKind, Spent};
use avalanche_ai_store::{Query, Write};
use avalanche_ai_types::{Address, ApprovalId, Result, Timestamp};

use super::{
    Standing,
    realm::{Realm, bound_network},
    request::sends,
};
use crate::{Context, Gate, target};

const SPENDING: &str = "spending";
const PAGE: usize = 500;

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

/// The write that makes a request count from now on.
pub(super) fn charge(
    realm: &Realm,
    request: &ApprovalRequest,
    is_replacement: bool,
) -> Result<Write> {
    let spent = Spent {
        time: Timestamp::now(),
        pending: sends(request),
        chain_id: bound_network(request)?.chain_id,
        capabilities: request.permissions.iter().copied().collect(),
        actor: request.actor.clone(),
        tool: request.tool.clone(),
        domain: request.domain.clone(),
        contracts: contracts(request),
        outflows: outflows(request, is_replacement)?,
    };
    write(realm, request.id, &spent)
}

fn write(realm: &Realm, id: ApprovalId, spent: &Spent) -> Result<Write> {
    let tag = realm.key(if spent.pending { "pending" } else { "settled" });
    Ok(Write::put(SPENDING, id, spent)?.tags([tag]))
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
        let now = Timestamp::now();
        let Some(lookback) = self.policy().lookback() else {
            return Ok(History { now, since: now, spent: Vec::new() });
        };
        let (since, mut spent) = (now.minus(lookback), BTreeMap::<String, Spent>::new());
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
                return Ok(History { now, since, spent: spent.into_values().collect() });
            }
            query.before = page.last().map(|document| document.sequence);
        }
    }

    /// The writes that start a settled request's window. If nothing was paid, only fees count.
    pub(super) async fn settle_spending(
        &self,
        realm: &Realm,
        id: ApprovalId,
        paid: bool,
    ) -> Result<Vec<Write>> {
        let Some(document) = self.store().get(SPENDING, &id.to_string()).await? else {
            return Ok(Vec::new());
        };
        let mut spent = Spent { time: Timestamp::now(), pending: false, ..document.read()? };
        spent.outflows.retain(|outflow| paid || outflow.kind == OutflowKind::Fee);
        // Inserted anew, so that the order of the collection is that of time.
        Ok(vec![Write::delete(SPENDING, id), write(realm, id, &spent)?])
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
