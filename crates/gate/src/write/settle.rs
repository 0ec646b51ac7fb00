//! Sending what the outbox holds, and finding out what became of it. Nothing here signs, so it is
//! safe to do at any time, in any process, any number of times.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use avalanche_ai_chain::{Evm, Network, Receipt, SendError, Sender, Trace};
use avalanche_ai_evidence::record::TransactionState as State;
use avalanche_ai_simulate::Call;
use avalanche_ai_store::Batch;
use avalanche_ai_types::{
    Address, ApprovalId, B256, Problem, Result,
    text::{one_line, shorten},
};
use futures::future::try_join_all;
use tokio::time::Instant;

use super::{
    nonces::{free_nonces, remember_mined},
    outbox::{Parcel, Shipment, in_flight},
    realm::Realm,
    taker::{Taker, taker},
};
use crate::Gate;

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

impl Gate {
    /// Sends and settles whatever is in flight, once. Gives the problems of the networks on which
    /// it could not. With an empty outbox it costs one look at an index.
    pub async fn recover(&self) -> Result<Vec<Problem>> {
        let (mut seen, mut problems) = (Vec::new(), Vec::new());
        for shipment in self.outbox(true, usize::MAX).await? {
            let account = (shipment.realm.clone(), shipment.from);
            if !seen.contains(&account) {
                seen.push(account);
                problems.extend(self.attend(&shipment).await.err());
            }
        }
        Ok(problems)
    }

    /// Follows a shipment until nothing of it is in flight, or for `patience`. Gives the trouble
    /// of the last attempt along with it.
    pub(super) async fn follow(
        &self,
        id: ApprovalId,
        patience: Duration,
    ) -> Result<(Shipment, Option<Problem>)> {
        let (start, mut pause) = (Instant::now(), FIRST_PAUSE);
        let mut shipment = self.shipment(id).await?;
        while shipment.is_open() {
            let trouble = self.attend(&shipment).await.err();
            shipment = self.shipment(id).await?;
            if shipment.is_open() {
                if start.elapsed() >= patience {
                    return Ok((shipment, trouble));
                }
                tokio::time::sleep(pause).await;
                pause = (pause * 2).min(LONGEST_PAUSE);
            }
        }
        Ok((shipment, None))
    }

    /// A shipment after one more look at the chain. That includes the transactions that could not
    /// be traced before, since this endpoint may have the history that the last one lacked.
    pub(super) async fn look_again(&self, id: ApprovalId) -> Result<Shipment> {
        let is_lost = |parcel: &Parcel| parcel.status.state == State::Untraceable;
        let (shipment, _) = self.follow(id, Duration::ZERO).await?;
        if !shipment.parcels.iter().any(is_lost) {
            return Ok(shipment);
        }
        let _turn = self.turn(&shipment.realm).await?;
        let mut shipment = self.shipment(id).await?;
        let mut traced = [shipment.clone()];
        for parcel in traced.iter_mut().flat_map(|it| &mut it.parcels).filter(|it| is_lost(it)) {
            parcel.becomes(State::Unknown, None);
        }
        let evm = Evm::new(self.networks().resolve(&shipment.network)?, Trace::default());
        self.settle(&evm, evm.nonce(shipment.from).await?, &mut traced).await?;
        let [Shipment { parcels: traced, .. }] = traced;
        for (parcel, traced) in shipment.parcels.iter_mut().zip(traced) {
            if is_lost(parcel) && !traced.is_in_flight() {
                *parcel = traced;
            }
        }
        self.store().commit(shipment.write()?.into()).await?;
        Ok(shipment)
    }

    /// One round for a shipment's account.
    async fn attend(&self, shipment: &Shipment) -> Result<()> {
        let Shipment { realm, from, .. } = shipment;
        let network = self.networks().resolve(&shipment.network)?;
        let _turn = self.turn(realm).await?;
        if self.realm(&network).await? == *realm {
            return self.advance(&network, realm, *from).await.map(drop);
        }
        if !network.is_sandbox() {
            let message = format!("{} is now another chain", network.name());
            return Err(Problem::failed("wrong-chain", message, "Set its chain id back."));
        }
        let before = self.open_shipments(realm, *from).await?;
        let mut after = before.clone();
        for parcel in unsettled(&mut after) {
            parcel.becomes(State::Dropped, Some("the sandbox was reset".to_owned()));
        }
        self.keep(&before, &after).await
    }

    /// Settles what is mined of an account's transactions, and sends what no node has. Gives the
    /// shipments that are still open. The caller holds the realm's turn.
    pub(super) async fn advance(
        &self,
        network: &Arc<Network>,
        realm: &Realm,
        from: Address,
    ) -> Result<Vec<Shipment>> {
        let before = self.open_shipments(realm, from).await?;
        if before.is_empty() {
            return Ok(before);
        }
        let mut after = before.clone();
        let evm = Evm::new(Arc::clone(network), Trace::default());
        let outcome = async {
            let next = evm.nonce(from).await?;
            self.settle(&evm, next, &mut after).await?;
            send(&evm, next, &mut after).await?;
            explain_gap(&evm, from, next, &mut after).await
        };
        let outcome = outcome.await;
        self.keep(&before, &after).await?;
        after.retain(Shipment::is_open);
        outcome.map(|()| after)
    }

    async fn keep(&self, before: &[Shipment], after: &[Shipment]) -> Result<()> {
        let changed = after.iter().zip(before).filter(|(after, before)| before != after);
        let changed: Vec<_> = changed.map(|(after, _)| after).collect();
        let mut batch = Batch::default();
        batch.writes.extend(remember_mined(&changed, self.now())?);
        for shipment in changed {
            batch.writes.push(shipment.write()?);
            if !shipment.is_open() {
                let paid = !shipment.parcels.iter().all(Parcel::is_unpaid);
                batch.extend(self.settle_spending(shipment, paid).await?);
            }
        }
        if !batch.writes.is_empty() {
            self.store().commit(batch).await?;
        }
        Ok(())
    }

    /// Finds the fate of each parcel whose nonce is below the account's `next` one.
    async fn settle(&self, evm: &Evm, next: u64, shipments: &mut [Shipment]) -> Result<()> {
        let replacements: HashSet<B256> = shipments
            .iter()
            .filter(|shipment| shipment.replaces.is_some())
            .flat_map(|shipment| shipment.parcels.iter().map(|parcel| parcel.status.hash))
            .collect();
        let mut passed: Vec<_> = unsettled(shipments).filter(|it| it.status.nonce < next).collect();
        let lookups: Vec<_> = passed.iter().map(|it| evm.receipt(it.status.hash)).collect();
        let mut mined = HashMap::new();
        for (receipt, parcel) in try_join_all(lookups).await?.into_iter().zip(&mut passed) {
            if let Some(receipt) = receipt {
                parcel.is_mined(&receipt);
                mined.insert(parcel.status.nonce, parcel.status.hash);
            }
        }
        // No receipt is no proof: the node may lag, or have dropped its index. Only finding what
        // did take the nonce shows that a payment was not made.
        for parcel in passed.into_iter().filter(|parcel| parcel.is_in_flight()) {
            let (own, from, nonce) = (parcel.status.hash, parcel.status.from, parcel.status.nonce);
            let taker = match mined.get(&nonce) {
                Some(&hash) => Taker::Transaction(hash),
                None => taker(evm, from, nonce).await?,
            };
            match taker {
                Taker::Transaction(hash) if hash == own => {
                    parcel.becomes(
                        State::Pending,
                        Some("it is in a block, with no receipt yet".into()),
                    );
                }
                Taker::Transaction(hash) => {
                    let holder = self.holder_of(hash).await?;
                    let rival = holder.as_ref().and_then(|holder| holder.parcel(hash));
                    let is_replacement = holder.as_ref().is_some_and(|it| it.replaces.is_some());
                    if let Some(rival) =
                        rival.filter(|_| is_replacement || replacements.contains(&own))
                    {
                        let Some(receipt) = evm.receipt(hash).await? else { continue };
                        let same = Call::from(&rival.unsigned) == Call::from(&parcel.unsigned);
                        parcel.carried_by =
                            (same && parcel.is_carried_in(&receipt)).then_some(hash);
                        parcel.becomes(
                            State::Replaced,
                            Some(format!("{hash} was mined in its place")),
                        );
                    } else {
                        parcel.becomes(
                            State::Dropped,
                            Some(format!("nonce {nonce} was used elsewhere, by {hash}")),
                        );
                    }
                    parcel.status.replaced_by = Some(hash);
                }
                Taker::Delegate(block) => {
                    let detail = format!("nonce {nonce} was used elsewhere, in block {block}");
                    parcel.becomes(State::Dropped, Some(detail));
                }
                Taker::Export(block) => {
                    let detail = format!(
                        "nonce {nonce} was used by an export to the P- or X-Chain, in block {block}"
                    );
                    parcel.becomes(State::Dropped, Some(detail));
                }
                Taker::Unfounded => {
                    parcel.status.detail = Some(format!(
                        "the node counts nonce {nonce} as used, and none of its blocks uses it. Try another endpoint"
                    ));
                }
                Taker::Forgotten => {
                    let detail = format!("nonce {nonce} is used, and the node cannot show by what");
                    parcel.becomes(State::Untraceable, Some(detail));
                }
            }
        }
        Ok(())
    }
}

fn unsettled(shipments: &mut [Shipment]) -> impl Iterator<Item = &mut Parcel> {
    shipments.iter_mut().flat_map(|it| &mut it.parcels).filter(|parcel| parcel.is_in_flight())
}

/// Offers each parcel that the node does not have, in the order of nonces, until one is not taken.
async fn send(evm: &Evm, next: u64, shipments: &mut [Shipment]) -> Result<()> {
    let waiting = in_flight(shipments).into_iter().filter(|parcel| parcel.status.nonce >= next);
    let waiting: Vec<_> = waiting.map(|it| (it.status.hash, it.raw.clone())).collect();
    let lookups: Vec<_> = waiting.iter().map(|(hash, _)| evm.transaction(*hash)).collect();
    let known = try_join_all(lookups).await?;
    let sender = Sender::new(Arc::clone(evm.network()), Trace::default());
    let mut offers = HashMap::new();
    for ((hash, raw), known) in waiting.into_iter().zip(known) {
        let offer = match raw {
            _ if known.is_some() => Ok(hash),
            Some(raw) => sender.send(&raw).await,
            None => continue,
        };
        let is_taken = offer.is_ok();
        offers.insert(hash, offer);
        if !is_taken {
            break;
        }
    }
    for parcel in unsettled(shipments) {
        let state = parcel.status.state;
        match offers.remove(&parcel.status.hash) {
            None if parcel.raw.is_none() && parcel.status.nonce >= next => {
                let detail = "it is not sent again under its old approval. `avalanche-ai outbox speed-up` asks for a new one";
                parcel.becomes(state, Some(detail.to_owned()));
            }
            None => {}
            Some(Ok(_)) => parcel.becomes(State::Pending, None),
            Some(Err(SendError::Unknown(cause))) => {
                parcel.becomes(State::Unknown, Some(cause.message))
            }
            Some(Err(SendError::NotSent(cause))) => parcel.becomes(state, Some(cause.message)),
            // The bytes stay valid, so they may still be mined later.
            Some(Err(SendError::Rejected(words))) => {
                let words = one_line(&shorten(&words, 200));
                parcel.becomes(state, Some(format!("the node refuses it: {words:?}")));
            }
        }
    }
    Ok(())
}

/// Tells the parcels that wait behind an unused nonce, as after a node counted too high, what ends
/// their wait.
async fn explain_gap(evm: &Evm, from: Address, next: u64, open: &mut [Shipment]) -> Result<()> {
    let last = in_flight(open).last().map(|parcel| parcel.status.nonce);
    let gap = |next| free_nonces(next, open).next().filter(|&free| Some(free) < last);
    if gap(next).is_none() {
        return Ok(());
    }
    // Another wallet's transaction may have that nonce in the pool.
    let Some(gap) = gap(evm.pending_nonce(from).await?) else { return Ok(()) };
    for parcel in unsettled(open).filter(|parcel| parcel.status.nonce > gap) {
        parcel.status.detail = Some(format!(
            "it waits for nonce {gap}, which the node counts as unused. Any other payment from this account will use it, unless the node only lags"
        ));
    }
    Ok(())
}

impl Parcel {
    fn becomes(&mut self, state: State, detail: Option<String>) {
        (self.status.state, self.status.detail) = (state, detail);
    }

    fn is_mined(&mut self, receipt: &Receipt) {
        self.becomes(if receipt.succeeded { State::Mined } else { State::Reverted }, None);
        // The ledger takes no integer above 2^53, whatever a node says.
        let exact = |number: u64| (number <= 1 << 53).then_some(number);
        self.status.block = exact(receipt.block_number);
        self.status.gas_used = exact(receipt.gas_used);
        self.status.fee_wei = receipt.fee();
        self.carried_by = self.is_carried_in(receipt).then_some(self.status.hash);
    }
}
