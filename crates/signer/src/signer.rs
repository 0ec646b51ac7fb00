//! The checks between a request and a signature.

use std::{collections::BTreeMap, fs};

use avalanche_ai_approval::{
    Approvable, ApprovalRequest, Charge, EvmPayload, Mode, Payload, Signatories,
};
use avalanche_ai_signer_client::{
    AccountFolder, Authorization, Enrolment, Folder, Mark, SignError, SignRequest, Signature,
    SignedTx, Slot, Witness,
    journal::{Event, Signing},
    tampered,
};
use avalanche_ai_types::{
    Address, ApprovalId, Digest, Environment, Problem, Result, Timestamp, UnsignedTx,
};

use crate::{
    AccountKey, Activity, Passphrase, enrolment, files, journal::Journal, keyring::open_account,
};

/// One account, with its key in memory. Any number of processes may hold one for the same account.
pub struct Signer {
    folder: AccountFolder,
    key: AccountKey,
    enrolment: Enrolment,
    journal: Journal,
}

impl Signer {
    /// Opens the account's keystore, and checks its enrolment and its journal: by their MACs, and
    /// against what the ledger has seen of them. It seals the revocations that the ledger knows.
    pub fn open(
        folder: &Folder,
        account: Address,
        passphrase: &Passphrase,
        witness: &Witness,
    ) -> Result<Self> {
        let key = open_account(folder, account, passphrase)?;
        let folder = folder.account(account);
        let enrolment = enrolment::read(&folder, &key)?;
        let journal = Journal::new(folder.journal(), enrolment.since);
        let mut signer = Self { folder, key, enrolment, journal };
        let _lock = signer.refresh(witness.mark)?;
        witness.revoked.iter().try_for_each(|&id| signer.seal_revocation(id))?;
        Ok(signer)
    }

    /// The enrolment, authenticated.
    pub(crate) fn enrolment(&self) -> &Enrolment {
        &self.enrolment
    }

    /// How much the account has signed.
    pub fn activity(&self) -> Activity {
        self.journal.activity()
    }

    /// Refuses the approval `id` from now on.
    pub fn revoke(&mut self, id: ApprovalId) -> Result<()> {
        let _lock = self.refresh(None)?;
        self.seal_revocation(id)
    }

    /// Signs all of the request's slots or none, and records their nonces before it returns.
    pub fn sign(&mut self, ask: &SignRequest, now: Timestamp) -> Result<Vec<SignedTx>, SignError> {
        let _lock = self.refresh(None)?;
        let SignRequest { request, slots, .. } = ask;
        let fingerprint = request.fingerprint()?;
        let payload = to_sign(request)?;
        self.check_payload(payload)?;
        self.check_quorums(ask)?;

        let before = self.journal.signed(fingerprint);
        let already_signed = || SignError::AlreadySigned(before.values().copied().collect());
        let earlier = |slot: &Slot| before.get(&slot.index);
        if slots.iter().any(|slot| earlier(slot).is_some_and(|it| it.nonce != slot.nonce)) {
            return Err(already_signed());
        }
        // A caller that lost its outbox must hear "was signed", never only "has expired".
        match self.check_in_force(ask, now) {
            Err(_) if slots.iter().any(|slot| earlier(slot).is_some()) => Err(already_signed()),
            in_force => Ok(in_force?),
        }?;
        check_order(&before, slots)?;
        let charged = self.charge(ask, fingerprint, now)?;

        let sign = |slot: &Slot| self.key.sign(transaction(payload, *slot)?, *slot);
        let signed: Vec<SignedTx> = slots.iter().map(sign).collect::<Result<_>>()?;
        let new = signed.iter().filter(|it| !before.contains_key(&it.signature.index));
        let (signatures, raw): (Vec<_>, _) = new.map(|it| (it.signature, it.raw.clone())).unzip();
        if !signatures.is_empty() {
            let (time, request, recovery) = (now, request.id, ask.recovery.clone());
            let signing =
                Signing { time, request, fingerprint, signatures, charged, raw, recovery };
            self.journal.append(&self.key, Event::Signed(signing))?;
        }
        Ok(signed)
    }

    /// Takes the account's lock, and reads what other processes did since it was last held. The
    /// files must have grown from the mark `seen`.
    fn refresh(&mut self, seen: Option<Mark>) -> Result<fs::File> {
        let lock = files::lock(&self.folder)?;
        let current = enrolment::read(&self.folder, &self.key)?;
        if current.since != self.enrolment.since || current.revision < self.enrolment.revision {
            return Err(tampered(&self.folder.enrolment(), "was replaced with another copy"));
        }
        self.enrolment = current;
        let Enrolment { since, revision, .. } = self.enrolment;
        let once = seen.filter(|it| it.since == since).map(|it| it.head);
        let mark = Mark { since, revision, head: self.journal.catch_up(&self.key, once)? };
        seen.iter().try_for_each(|seen| mark.check_follows(seen, &self.folder))?;
        for id in self.folder.revocations()? {
            self.seal_revocation(id)?;
            // A note that stays is only read again.
            fs::remove_file(self.folder.revoked().join(id.to_string())).ok();
        }
        Ok(lock)
    }

    fn seal_revocation(&mut self, id: ApprovalId) -> Result<()> {
        if self.journal.is_revoked(id) {
            return Ok(());
        }
        self.journal.append(&self.key, Event::Revoked(id))
    }

    /// Whether the transactions are this account's, on a chain that it signs for.
    fn check_payload(&self, payload: &EvmPayload) -> Result<()> {
        let (account, network) = (self.key.address(), &payload.network);
        let chain_id = network.chain_id;
        enrolment::refuse_production(chain_id)?;
        if network.environment == Environment::Mainnet {
            return Err(enrolment::mainnet_refusal(chain_id));
        }
        if !self.enrolment.chain_ids.contains(&chain_id) {
            return Err(Problem::denied(
                "chain-not-enrolled",
                format!("{account} is not enrolled for chain {chain_id}"),
                "`avalanche-ai signer enrol --chain ID` sets the chains that an account signs for.",
            ));
        }
        match payload.transactions.iter().find(|it| (it.from, it.chain_id) != (account, chain_id)) {
            Some(other) => Err(malformed(format!(
                "a transaction is from {} on chain {}, not from {account} on chain {chain_id}",
                other.from, other.chain_id
            ))),
            None => Ok(()),
        }
    }

    fn check_quorums(&self, ask: &SignRequest) -> Result<(), SignError> {
        let signatories = match &ask.authorization {
            Authorization::Fresh(approvals) => Signatories::of(&ask.request, approvals),
            Authorization::Standing(standing, approvals) => Signatories::of(&**standing, approvals),
        }?;
        match signatories.unmet([&self.enrolment.quorum].into_iter().chain(&ask.request.quorums)) {
            Some(quorum) => Err(SignError::NeedsApprovals {
                quorum: quorum.clone(),
                missing: signatories.missing(quorum),
            }),
            None => Ok(()),
        }
    }

    fn check_in_force(&self, ask: &SignRequest, now: Timestamp) -> Result<()> {
        let ApprovalRequest { id, created, expires, .. } = ask.request;
        self.check_term(id, created, expires, now)?;
        match &ask.authorization {
            Authorization::Fresh(_) => Ok(()),
            Authorization::Standing(it, _) => self.check_term(it.id, it.created, it.expires, now),
        }
    }

    fn check_term(
        &self,
        id: ApprovalId,
        created: Timestamp,
        expires: Timestamp,
        now: Timestamp,
    ) -> Result<()> {
        let since = self.enrolment.since;
        let (code, message) = if self.journal.is_revoked(id) {
            ("approval-revoked", format!("{id} was revoked"))
        } else if now >= expires {
            ("approval-expired", format!("{id} expired at {expires:#}"))
        } else if created < since {
            ("approval-void", format!("{id} is older than the signer's journal, begun {since:#}"))
        } else {
            return Ok(());
        };
        Err(Problem::denied(code, message, "Ask for a new approval."))
    }

    /// What to add to a standing approval's count. A request is charged in full, and once.
    fn charge(
        &self,
        ask: &SignRequest,
        fingerprint: Digest,
        now: Timestamp,
    ) -> Result<Option<(ApprovalId, Vec<Charge>)>> {
        let Authorization::Standing(standing, _) = &ask.authorization else { return Ok(None) };
        if self.journal.has_charged(standing.id, fingerprint) {
            return Ok(None);
        }
        let charges = standing.covers(&ask.request, self.journal.charges(standing.id), now)?;
        Ok(Some((standing.id, charges)))
    }
}

/// What a request asks to have signed. An approval of anything else does not allow a signature.
fn to_sign(request: &ApprovalRequest) -> Result<&EvmPayload> {
    let refusal = || malformed("it does not ask for tx:sign on a network".to_owned());
    match &request.payload {
        Payload::Local(_) => Err(refusal()),
        Payload::Evm(payload) => match payload.mode {
            Mode::Send => Ok(payload),
            Mode::Export | Mode::Rehearse => Err(refusal()),
        },
    }
}

fn transaction(payload: &EvmPayload, Slot { index, nonce }: Slot) -> Result<&UnsignedTx> {
    match payload.transactions.get(index) {
        None => Err(malformed(format!("it has no transaction {index}"))),
        Some(UnsignedTx { nonce: Some(bound), .. }) if *bound != nonce => Err(Problem::denied(
            "nonce-bound",
            format!("the transaction was approved for nonce {bound}, not {nonce}"),
            "Ask for a new approval.",
        )),
        Some(transaction) => Ok(transaction),
    }
}

/// The transactions were approved in an order, and nonces decide in which order they run.
fn check_order(before: &BTreeMap<usize, Signature>, slots: &[Slot]) -> Result<()> {
    let mut nonces: BTreeMap<usize, u64> = before.values().map(|it| (it.index, it.nonce)).collect();
    nonces.extend(slots.iter().map(|slot| (slot.index, slot.nonce)));
    if slots.is_sorted_by(|a, b| a.index < b.index) && nonces.values().is_sorted_by(|a, b| a < b) {
        return Ok(());
    }
    Err(malformed("its transactions must come once each, in order, with rising nonces".to_owned()))
}

fn malformed(cause: String) -> Problem {
    let message = format!("the signer refuses this request: {cause}");
    Problem::denied("bad-sign-request", message, "Ask for a new approval.")
}
