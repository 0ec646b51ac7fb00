//! From an approved request to signed bytes, under the locks that keep what was checked true.

use std::sync::Arc;

use alloy_primitives::keccak256;
use avalanche_ai_approval::{EvmPayload, Mode};
use avalanche_ai_books::{ChainKey, Standing};
use avalanche_ai_chain::{Evm, Network, Trace};
use avalanche_ai_evidence::record::Case;
use avalanche_ai_signer_client::{Authorization, SignError, SignRequest, Signature, Slot};
use avalanche_ai_simulate::sandbox::impersonate;
use avalanche_ai_store::{Batch, Lock};
use avalanche_ai_types::{Address, Problem, Result};

use super::{
    memo::Memo,
    nonces::{Nonces, free_nonces},
    rail::EvmWrite,
    recovery::{CaughtUp, record::RecoveryRecord},
    repeats::Repeats,
    replacement::replaceable,
    simulation::simulate_again,
    used::{Signed, record_use},
};
use crate::outbox::submission::Submission;

/// A write whose chain and account no other process can act on until this is dropped.
pub struct LockedWrite<'a> {
    write: EvmWrite<'a>,
    case: &'a Case,
    payload: &'a EvmPayload,
    memo: Memo,
    network: Arc<Network>,
    /// The account's submissions that are still in flight.
    open: Vec<Submission>,
    caught_up: CaughtUp,
    _chain: Lock,
}

/// Why nothing was signed, where that does not end the request.
pub enum Unsigned {
    /// What was approved no longer holds, for this reason.
    Changed(String),
    /// The signer wants more approvals. It may have said why a standing approval will not do.
    Unapproved(Option<String>),
    /// No signer is running for this account.
    Locked(Address),
}

impl<'a> EvmWrite<'a> {
    /// Locks the chain and the account. None if the signer's journal held payments that the database
    /// lacked: this request may be one of them, so it has to be read again.
    pub async fn lock(
        self,
        case: &'a Case,
        payload: &'a EvmPayload,
    ) -> Result<Option<LockedWrite<'a>>> {
        let books = &self.rail.books;
        let memo = self.memo(&case.asked).await?;
        let network = books.chains.still_bound(&payload.network).await?;
        let chain = books.db.lock_chain(&ChainKey::of(&payload.network)).await?;
        let caught_up = self.rail.recovery().hold(&case.asked.request, Some(self.journal)).await?;
        if !caught_up.recovered.is_empty() {
            return Ok(None);
        }
        caught_up.check_intact()?;
        Ok(Some(LockedWrite {
            write: self,
            case,
            payload,
            memo,
            network,
            open: Vec::new(),
            caught_up,
            _chain: chain,
        }))
    }
}

impl LockedWrite<'_> {
    /// Whether it takes the nonce of a transaction that caps have counted already.
    pub fn is_replacement(&self) -> bool {
        self.memo.replaces.is_some()
    }

    /// Looks at what was paid since the request was made, and settles what has been mined, so that
    /// caps count it rightly. Gives the reason if the request may now be a second payment.
    pub async fn review_payments(&mut self, is_unattended: bool) -> Result<Option<String>> {
        let (rail, request) = (self.write.rail, &self.case.asked.request);
        if Repeats(&rail.books).first_use(self.memo.idempotency.as_ref()).await?.is_some() {
            return Ok(Some("another call has used its idempotency key".to_owned()));
        }
        if let Some(instalment) = &self.memo.run
            && self.write.runs().is_overtaken(request, instalment, is_unattended).await?
        {
            return Ok(Some("another run has sent some of the same payments".to_owned()));
        }
        if let Some(why) = rail.recovery().unwarned_doubt(request).await? {
            return Ok(Some(why));
        }
        let chain = ChainKey::of(&self.payload.network);
        self.open = rail.tracker().advance(&self.network, &chain, self.payload.sender()).await?;
        if let Some(original) = self.memo.replaces {
            replaceable(&rail.outbox.submission_of(original).await?, original)?;
        }
        Ok(None)
    }

    /// Simulates the write once more, and has it signed unless it is an export. Gives the batch that
    /// puts it in the outbox, to commit along with the use of its approval. Nothing is sent yet.
    pub async fn sign(&self, standing: Option<&Standing>) -> Result<Result<Batch, Unsigned>> {
        let (books, asked, payload) = (&self.write.rail.books, &self.case.asked, self.payload);
        let latest = self.write.evm.fresh();
        if let Some(why) =
            simulate_again(&latest, payload, &self.open, self.is_replacement()).await?
        {
            return Ok(Err(Unsigned::Changed(why)));
        }
        let signed = match payload.mode {
            Mode::Export => Ok(None),
            Mode::Rehearse => {
                self.assign_nonces().await?.map(|slots| Some(self.impersonate(&slots)))
            }
            Mode::Send => match self.assign_nonces().await? {
                Ok(slots) => self.ask_signer(slots, standing).await?.map(Some),
                Err(unsigned) => Err(unsigned),
            },
        };
        let signed = match signed {
            Ok(signed) => signed,
            Err(unsigned) => return Ok(Err(unsigned)),
        };
        let records = Vec::from_iter(self.caught_up.after_signing(&asked.request)?);
        let mut batch = Batch { records, writes: Vec::new() };
        batch.extend(record_use(books, asked, payload, &self.memo, signed, books.db.now())?);
        Ok(Ok(batch))
    }

    /// Gives each transaction the next free nonce. A deployment was approved for one nonce, since
    /// that decides its address, and a replacement has its original's.
    async fn assign_nonces(&self) -> Result<Result<Vec<Slot>, Unsigned>> {
        let evm = Evm::new(Arc::clone(&self.network), Trace::default());
        let chain = ChainKey::of(&self.payload.network);
        let next =
            Nonces(&self.write.rail.books.db).next(&evm, &chain, self.payload.sender()).await?;
        let mut slots = Vec::new();
        for ((index, tx), free) in
            self.payload.transactions.iter().enumerate().zip(free_nonces(next, &self.open))
        {
            let nonce = tx.nonce.unwrap_or(free);
            if nonce != free && !self.is_replacement() {
                return Ok(Err(Unsigned::Changed(format!(
                    "the next nonce is {free}, not {nonce}"
                ))));
            }
            // The ledger takes no larger integer, so the transaction could be signed and never stored.
            if nonce > 1 << 53 {
                return Err(Problem::failed(
                    "bad-reply",
                    "the node gives an absurd nonce",
                    "Use another endpoint.",
                ));
            }
            slots.push(Slot { index, nonce });
        }
        Ok(Ok(slots))
    }

    /// The bytes that the sandbox takes in place of signed ones.
    fn impersonate(&self, slots: &[Slot]) -> Signed {
        let each =
            slots.iter().zip(&self.payload.transactions).map(|(&Slot { index, nonce }, tx)| {
                let raw = impersonate(tx, nonce);
                (Signature { index, nonce, hash: keccak256(&raw) }, Some(raw))
            });
        each.collect()
    }

    async fn ask_signer(
        &self,
        slots: Vec<Slot>,
        standing: Option<&Standing>,
    ) -> Result<Result<Signed, Unsigned>> {
        let (request, account) = (self.case.asked.request.clone(), self.payload.sender());
        let authorization = match standing.map(|it| it.granted.clone()) {
            Some(it) => Authorization::Standing(Box::new(it.standing), it.signatures),
            None => Authorization::Fresh(self.case.signatures()),
        };
        let recovery = Some(RecoveryRecord::text(self.write.journal, self.case, standing)?);
        let ask = SignRequest { account, request, authorization, slots, recovery };
        Ok(match self.write.rail.books.signer.sign(ask).await {
            Ok(signed) => Ok(signed.into_iter().map(|it| (it.signature, Some(it.raw))).collect()),
            Err(SignError::Locked(_)) => Err(Unsigned::Locked(account)),
            Err(SignError::NeedsApprovals { .. }) => Err(Unsigned::Unapproved(None)),
            // The signer counts a standing approval's caps for itself. A person can still approve.
            Err(SignError::Other(problem)) if standing.is_some() => {
                Err(Unsigned::Unapproved(Some(problem.message)))
            }
            Err(refusal @ (SignError::Other(_) | SignError::AlreadySigned(_))) => {
                return Err(refusal.into());
            }
        })
    }
}
