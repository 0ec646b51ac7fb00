//! From an approval to signed bytes in the outbox, in one commit.

use std::{collections::HashSet, sync::Arc};

use alloy_primitives::keccak256;
use avalanche_ai_chain::{Evm, Trace};
use avalanche_ai_evidence::{
    Draft,
    record::{ApprovalRequested, ApprovalState, Status, Transaction, Transactions},
};
use avalanche_ai_policy::{Action, ApprovalRequest};
use avalanche_ai_signer_client::{Authorization, SignError, SignRequest, Signature, Slot};
use avalanche_ai_simulate::sandbox::impersonate;
use avalanche_ai_store::Batch;
use avalanche_ai_types::{AssetId, Bytes, Problem, Result, Timestamp};

use super::{
    Standing, beneficiaries,
    call::{Next, Writing, resume_hint},
    compare::deviation,
    dossier::Dossier,
    filed::Filed,
    nonces::free_nonces,
    outbox::{Parcel, Shipment},
    propose::{Memo, fork_after},
    realm::{Realm, bound_network},
    repeats,
    request::{is_rehearsal, sender, sends},
    spending, unpaid, upkeep,
};
use crate::Stage;

/// Each transaction's nonce and hash, with its bytes if they may still be sent.
pub(super) type Signed = Vec<(Signature, Option<Bytes>)>;

impl Writing<'_> {
    /// Carries an open request out if it is approved, and everything still holds.
    pub(super) async fn execute(&self, filed: &Filed) -> Result<Next> {
        let (gate, request) = (self.gate, filed.request());
        let memo = self.memo(&filed.case.asked).await?;
        let network = gate.still_bound(bound_network(request)?).await?;
        let (realm, from) = (Realm::of(bound_network(request)?), sender(request));
        let _turn = gate.turn(&realm).await?;
        let caught_up = gate.caught_up(request, Some(&self.scope().journal)).await?;
        if !caught_up.recovered.is_empty() {
            return Ok(Next::Read(request.id));
        }
        caught_up.check_intact()?;
        gate.check_policy_present().await?;

        let mut standing = None;
        if !gate.is_approved(&filed.case)? {
            if filed.case.asked.by_hand || !sends(request) || self.scope().in_background {
                return self.park(filed, None);
            }
            match gate.covering(&realm, request).await? {
                Ok(covering) => standing = Some(covering),
                Err(why_not) => return self.park(filed, why_not.map(|it| it.message)),
            }
        }
        if gate.claimant(memo.idempotency.as_ref()).await?.is_some() {
            return Ok(Next::AskAgain("another call has used its idempotency key".to_owned()));
        }
        if let Some(instalment) = &memo.run
            && gate.is_overtaken(request, instalment, standing.is_some()).await?
        {
            return Ok(Next::AskAgain("another run has sent some of the same payments".to_owned()));
        }
        if let Some(why) = gate.unwarned_doubt(request).await? {
            return Ok(Next::AskAgain(why));
        }
        let open = gate.advance(&network, &realm, from).await?;
        if let Some(original) = memo.replaces {
            upkeep::replaceable(&gate.shipment_of(original).await?, original)?;
        }
        let money = gate.money(request, memo.replaces.is_some()).await?;
        if let Some(why) = self.rule_again(request, Some(&money))? {
            return Ok(Next::AskAgain(why));
        }
        if let Some(why) = self.simulate_again(request, &memo, &open).await? {
            return Ok(Next::AskAgain(why));
        }

        let mut batch = filed.using(standing.as_ref().map(|it| it.granted.clone()))?;
        let mut signed = None;
        if sends(request) {
            match self.sign(filed, standing.as_ref(), &memo, &open).await? {
                Ok(all) => signed = Some(all),
                Err(next) => return Ok(next),
            }
            batch.records.extend(caught_up.after_signing(request)?);
        }
        batch.extend(consequences(&filed.case.asked, &memo, signed, self.gate.now())?);
        batch.writes.extend(standing.as_ref().map(Standing::write).transpose()?);
        batch.extend(spending::charge(&realm, request, memo.replaces.is_some(), self.gate.now())?);
        if self.commit(batch).await? {
            self.scope().observer.stage(Stage::Execution, &request.title);
        }
        Ok(Next::Read(request.id))
    }

    /// Runs the approved bytes on the latest state. Gives the reason if they now do something else.
    async fn simulate_again(
        &self,
        request: &ApprovalRequest,
        memo: &Memo,
        open: &[Shipment],
    ) -> Result<Option<String>> {
        let before = memo.replaces.and(request.transactions.first().and_then(|tx| tx.nonce));
        let evm = self.context.evm().fresh();
        let simulating = async {
            let mut fork = fork_after(&evm, sender(request), open, before).await?;
            fork.recheck(&request.transactions).await
        };
        let (simulation, base_fee) = match futures::join!(simulating, evm.base_fee()) {
            (Err(problem), _) if problem.code == "nonce-used" => {
                return match memo.replaces {
                    None => Ok(Some(problem.message)),
                    Some(_) => Err(upkeep::settled()),
                };
            }
            (simulation, base_fee) => (simulation?, base_fee?),
        };
        unpaid::check(&evm, &request.transactions, &simulation).await?;
        if sends(request) && request.transactions.iter().any(|tx| tx.max_fee_per_gas < base_fee) {
            return Ok(Some(format!(
                "the base fee has risen to {base_fee} wei, above its ceiling"
            )));
        }
        if simulation.is_inconclusive() && !request.inconclusive {
            return Ok(Some("the simulation has become inconclusive".to_owned()));
        }
        let assets = [request.assets.as_slice(), &simulation.assets].concat();
        Ok(deviation(request, &simulation.effects, &assets).map(|how| format!("now {how}")))
    }

    /// Gives each transaction a nonce, and has it signed. The inner error is where the write goes
    /// instead.
    async fn sign(
        &self,
        filed: &Filed,
        standing: Option<&Standing>,
        memo: &Memo,
        open: &[Shipment],
    ) -> Result<Result<Signed, Next>> {
        let (request, account) = (filed.request(), sender(filed.request()));
        let evm = Evm::new(Arc::clone(self.context.network()), Trace::default());
        let mut slots = Vec::new();
        let realm = Realm::of(bound_network(request)?);
        let free = free_nonces(self.gate.next_nonce(&evm, &realm, account).await?, open);
        for ((index, tx), free) in request.transactions.iter().enumerate().zip(free) {
            let nonce = tx.nonce.unwrap_or(free);
            if nonce != free && memo.replaces.is_none() {
                return Ok(Err(Next::AskAgain(format!("the next nonce is {free}, not {nonce}"))));
            }
            if nonce > 1 << 53 {
                return Err(Problem::failed(
                    "bad-reply",
                    "the node gives an absurd nonce",
                    "Use another endpoint.",
                ));
            }
            slots.push(Slot { index, nonce });
        }
        if is_rehearsal(request) {
            let signed =
                slots.iter().zip(&request.transactions).map(|(&Slot { index, nonce }, tx)| {
                    let raw = impersonate(tx, nonce);
                    (Signature { index, nonce, hash: keccak256(&raw) }, Some(raw))
                });
            return Ok(Ok(signed.collect()));
        }

        let authorization = match standing.map(|it| it.granted.clone()) {
            Some(it) => Authorization::Standing(Box::new(it.standing), it.signatures),
            None => Authorization::Fresh(filed.case.signatures()),
        };
        let dossier = Some(Dossier::text(&self.scope().journal, &filed.case, standing)?);
        let ask = SignRequest { account, request: request.clone(), authorization, slots, dossier };
        Ok(match self.gate.means().signer.sign(ask).await {
            Ok(signed) => Ok(signed.into_iter().map(|it| (it.signature, Some(it.raw))).collect()),
            Err(ended @ SignError::AlreadySigned(_)) => return Err(ended.into()),
            Err(SignError::NeedsApprovals { .. }) => Err(self.park(filed, None)?),
            Err(SignError::Other(problem)) if standing.is_some() => {
                Err(self.park(filed, Some(problem.message))?)
            }
            Err(SignError::Other(problem)) => return Err(problem),
            Err(SignError::Locked(_)) => {
                let how = if filed.case.state == ApprovalState::Approved {
                    "approved"
                } else {
                    "covered by a standing approval"
                };
                let note = format!(
                    "{} is {how}, and the signer of {} is locked. Nothing has been sent. Run `avalanche-ai signer unlock --for 15m`. {}",
                    request.id,
                    request.names.show(account),
                    resume_hint(request),
                );
                Err(Next::Wait(Status::AwaitingApproval, note))
            }
        })
    }
}

/// What follows from the use of an approval at `time`: its transactions enter the outbox, unless
/// they are exported, and a repeat of it is known for one. A database that was restored gets the
/// same batch again, from the signer's journal.
pub(super) fn consequences(
    asked: &ApprovalRequested,
    memo: &Memo,
    signed: Option<Signed>,
    time: Timestamp,
) -> Result<Batch> {
    let (request, mut batch) = (&asked.request, Batch::default());
    let realm = Realm::of(bound_network(request)?);
    if let Some(signed) = signed {
        let shipment = pack(request, realm.clone(), memo, signed, time)?;
        let record = Transactions { call: asked.call, transactions: shipment.transactions() };
        batch.records.push(Draft::new(request.task, &record)?);
        batch.writes.push(shipment.write()?);
        if let Some(instalment) = &memo.run {
            batch.writes.extend(instalment.claims(request, time)?);
        }
    }
    batch.writes.extend(memo.idempotency.as_ref().map(|it| it.claim(request.id)).transpose()?);
    batch.writes.push(repeats::remember(&realm, request, time)?);
    batch.writes.extend(beneficiaries::remember(&realm, request)?);
    Ok(batch)
}

fn pack(
    request: &ApprovalRequest,
    realm: Realm,
    memo: &Memo,
    signed: Signed,
    time: Timestamp,
) -> Result<Shipment> {
    let (network, from) = (bound_network(request)?.name.clone(), sender(request));
    if signed.len() != request.transactions.len() {
        return Err(Problem::internal("the signer signed part of a request"));
    }
    let announced: HashSet<_> = request.effects.transfers.iter().map(|it| it.asset).collect();
    let steps = request.transactions.iter().zip(&request.labels);
    let parcels = signed.into_iter().zip(steps).map(|((it, raw), (unsigned, label))| Parcel {
        status: Transaction::signed(it.hash, label.clone(), network.clone(), from, it.nonce),
        unsigned: unsigned.clone(),
        raw,
        carried_by: None,
        is_announced: matches!(
            Action::of(unsigned),
            Some(Action::Pay { asset: asset @ AssetId::Token(_), amount, .. })
                if announced.contains(&asset) && !amount.is_zero()
        ),
    });
    let parcels = parcels.collect();
    let (approval, task) = (request.id, request.task);
    Ok(Shipment { approval, task, time, network, from, realm, replaces: memo.replaces, parcels })
}
