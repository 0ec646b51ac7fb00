//! From an approval to signed bytes in the outbox, in one commit.

use std::sync::Arc;

use alloy_primitives::keccak256;
use avalanche_ai_chain::{Evm, Trace};
use avalanche_ai_evidence::{
    Draft,
    record::{ApprovalState, Status, Transaction, Transactions},
};
use avalanche_ai_policy::ApprovalRequest;
use avalanche_ai_signer_client::{Authorization, SignError, SignRequest, Signature, Slot};
use avalanche_ai_simulate::sandbox::impersonate;
use avalanche_ai_types::{Bytes, Problem, Result, Timestamp};
use futures::future::try_join_all;

use super::{
    Standing, beneficiaries,
    call::{Next, Writing, resume_hint},
    compare::deviation,
    filed::Filed,
    outbox::{Parcel, Shipment, free_nonces},
    propose::{Memo, fork_after},
    realm::{Realm, bound_network},
    repeats,
    request::{is_rehearsal, sender, sends},
    spending,
};
use crate::Stage;

/// Each transaction's nonce and hash, with its bytes where the signer still gives them.
type Signed = Vec<(Signature, Option<Bytes>)>;

impl Writing<'_> {
    /// Carries an open request out if it is approved, and everything still holds.
    pub(super) async fn execute(&self, filed: &Filed) -> Result<Next> {
        let (gate, request, memo) = (self.gate, filed.request(), Memo::of(&filed.case.asked)?);
        let network = gate.still_bound(bound_network(request)?).await?;
        let (realm, from) = (Realm::of(bound_network(request)?), sender(request));
        let _turn = gate.turn(&realm).await?;

        let mut standing = None;
        if !gate.is_approved(&filed.case)? {
            if filed.case.asked.by_hand || !sends(request) {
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
        if gate.is_overtaken(&memo.progress).await? {
            return Ok(Next::AskAgain("another run has sent some of the same payments".to_owned()));
        }
        let open = gate.advance(&network, &realm, from).await?;
        let money = gate.money(request, memo.replaces.is_some()).await?;
        if let Some(why) = self.rule_again(request, Some(&money))? {
            return Ok(Next::AskAgain(why));
        }
        if let Some(why) = self.simulate_again(request, &memo, &open).await? {
            return Ok(Next::AskAgain(why));
        }

        let mut batch = filed.using(standing.as_ref().map(|it| it.granted.clone()))?;
        if sends(request) {
            let signed = match self.sign(filed, standing.as_ref(), &memo, &open).await? {
                Ok(signed) => signed,
                Err(next) => return Ok(next),
            };
            let shipment = pack(request, realm.clone(), &memo, signed)?;
            let record = Transactions { call: self.number, transactions: shipment.transactions() };
            batch.records.push(Draft::new(request.task, &record)?);
            batch.writes.push(shipment.write()?);
            batch.writes.extend(memo.progress.claims(request.id)?);
        }
        batch.writes.extend(memo.idempotency.as_ref().map(|it| it.claim(request.id)).transpose()?);
        batch.writes.extend(standing.as_ref().map(Standing::write).transpose()?);
        batch.writes.push(spending::charge(&realm, request, memo.replaces.is_some())?);
        batch.writes.push(repeats::remember(&realm, request)?);
        batch.writes.extend(beneficiaries::remember(&realm, request)?);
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
        let mut fork =
            fork_after(&self.context.evm().fresh(), sender(request), open, before).await?;
        let simulation = match fork.recheck(&request.transactions).await {
            Err(problem) if problem.code == "nonce-used" && memo.replaces.is_none() => {
                return Ok(Some(problem.message));
            }
            simulated => simulated?,
        };
        if simulation.is_inconclusive() && !request.inconclusive {
            return Ok(Some("the simulation has become inconclusive".to_owned()));
        }
        Ok(deviation(request, &simulation.effects).map(|how| format!("now {how}")))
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
        let free = free_nonces(evm.pending_nonce(account).await?, open);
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
        let mut ask = SignRequest { account, request: request.clone(), authorization, slots };
        let signer = &self.gate.means().signer;
        let mut reply = signer.sign(ask.clone()).await;
        // A crash before the commit, or a restored database. Only the first nonces are ever good.
        if let Err(SignError::AlreadySigned(before)) = &reply {
            let lookups: Vec<_> = before.iter().map(|it| evm.transaction(it.hash)).collect();
            let was_sent = try_join_all(lookups).await?.iter().any(Option::is_some);
            let first_free = ask.slots.first().map(|slot| slot.nonce);
            if let Some(first) =
                before.first().filter(|it| !was_sent && Some(it.nonce) < first_free)
            {
                let why = format!(
                    "it was signed as {}, which the node does not know, and that nonce is taken",
                    first.hash
                );
                return Ok(Err(Next::AskAgain(why)));
            }
            ask.slots = before.iter().map(|it| Slot { index: it.index, nonce: it.nonce }).collect();
            reply = signer.sign(ask).await;
            // The approval has ended since, so there are no bytes. What was sent must still settle.
            if let (Err(SignError::AlreadySigned(before)), true) = (&reply, was_sent) {
                return Ok(Ok(before.iter().map(|&it| (it, None)).collect()));
            }
        }
        Ok(match reply {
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
                    "{} is {how}, and the signer of {account} is locked. Nothing has been sent. Run `avalanche-ai signer unlock --for 15m`. {}",
                    request.id,
                    resume_hint(request),
                );
                Err(Next::Wait(Status::AwaitingApproval, note))
            }
        })
    }
}

fn pack(request: &ApprovalRequest, realm: Realm, memo: &Memo, signed: Signed) -> Result<Shipment> {
    let (network, from) = (bound_network(request)?.name.clone(), sender(request));
    if signed.len() != request.transactions.len() {
        return Err(Problem::internal("the signer signed part of a request"));
    }
    let steps = request.transactions.iter().zip(&request.labels);
    let parcels = signed.into_iter().zip(steps).map(|((it, raw), (unsigned, label))| Parcel {
        status: Transaction::signed(it.hash, label.clone(), network.clone(), from, it.nonce),
        unsigned: unsigned.clone(),
        raw,
        carried_by: None,
    });
    let parcels = parcels.collect();
    let (approval, task, time) = (request.id, request.task, Timestamp::now());
    Ok(Shipment { approval, task, time, network, from, realm, replaces: memo.replaces, parcels })
}
