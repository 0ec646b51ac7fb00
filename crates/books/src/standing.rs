//! Standing approvals, and what has been charged to each. The signer counts their caps again.

use std::sync::Arc;

use avalanche_ai_approval::{Approval, Charge, Payload, Quorum, Signatories, StandingApproval};
use avalanche_ai_chain::Network;
use avalanche_ai_evidence::{
    Draft,
    record::{ApprovalClosed, ApprovalRequested, ApprovalState, StandingGranted},
};
use avalanche_ai_signer_client::SignerClient;
use avalanche_ai_store::{Batch, Document, Expect, Query, Write};
use avalanche_ai_types::{Address, ApprovalId, Problem, Result, SANDBOX_CHAIN_ID};
use serde::{Deserialize, Serialize};

use crate::{
    approvals::signatory,
    chains::{ChainKey, Chains},
    database::Database,
    journal::Journal,
    signer_history::{Revocation, SignerHistory},
};

const STANDING: &str = "standing-approvals";

/// A standing approval, and what has been done under it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Standing {
    /// Its terms and signatures.
    #[serde(flatten)]
    pub granted: StandingGranted,
    /// Whether it was taken back.
    pub revoked: bool,
    /// What has counted against its caps.
    pub charges: Vec<Charge>,
    #[serde(rename = "realm")]
    chain: ChainKey,
    #[serde(skip)]
    version: Option<u64>,
}

impl Standing {
    /// One that is not stored yet.
    pub fn new(granted: StandingGranted, chain: ChainKey) -> Self {
        Self { granted, revoked: false, charges: Vec::new(), chain, version: None }
    }

    fn read(document: &Document) -> Result<Self> {
        Ok(Self { version: Some(document.version), ..document.read()? })
    }

    /// The write that stores it, unless it has changed since it was read.
    pub fn write(&self) -> Result<Write> {
        let terms = &self.granted.standing;
        let tag = (!self.revoked).then(|| self.chain.key(terms.account));
        let expect = self.version.map_or(Expect::Absent, Expect::Version);
        Ok(Write::put(STANDING, terms.id, self)?.tags(tag).expect(expect))
    }
}

/// Whether a standing approval covers anything, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StandingState {
    /// It is in force.
    Active,
    /// It lacks signatures.
    Pending,
    /// The operator took it back.
    Revoked,
    /// Its time ran out.
    Expired,
    /// Its sandbox was reset, or its chain is no longer set up.
    Void,
}

impl StandingState {
    /// The name in JSON.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Pending => "pending",
            Self::Revoked => "revoked",
            Self::Expired => "expired",
            Self::Void => "void",
        }
    }
}

/// The standing approvals.
pub struct StandingApprovals {
    db: Database,
    chains: Arc<Chains>,
    signer: SignerClient,
    signer_history: SignerHistory,
}

impl StandingApprovals {
    pub(crate) fn new(
        db: Database,
        chains: Arc<Chains>,
        signer: SignerClient,
        signer_history: SignerHistory,
    ) -> Self {
        Self { db, chains, signer, signer_history }
    }

    /// Every standing approval, the newest first.
    pub async fn list(&self) -> Result<Vec<Standing>> {
        self.db.store().list(Query::all(STANDING)).await?.iter().map(Standing::read).collect()
    }

    /// The standing approval with this id, if it is one.
    pub async fn get(&self, id: ApprovalId) -> Result<Option<Standing>> {
        self.db
            .store()
            .get(STANDING, &id.to_string())
            .await?
            .as_ref()
            .map(Standing::read)
            .transpose()
    }

    /// The account's quorum, which a standing approval must meet. The sandbox has none.
    pub fn quorum(&self, terms: &StandingApproval) -> Result<Option<Quorum>> {
        let folder = self.signer.folder();
        let enrolled = || folder.enrolment(terms.account).map(|it| it.quorum);
        (terms.chain_id != SANDBOX_CHAIN_ID).then(enrolled).transpose()
    }

    /// Where a standing approval stands now.
    pub async fn state(&self, standing: &Standing) -> Result<StandingState> {
        let StandingGranted { standing: terms, signatures } = &standing.granted;
        let network = self.chains.networks.on_chain(terms.chain_id);
        let is_current = match network {
            Ok(network) => self.chains.key(&network).await? == standing.chain,
            Err(_) => false,
        };
        Ok(
            if standing.revoked
                || self.signer_history.revocations(terms.account).await?.contains_key(&terms.id)
            {
                StandingState::Revoked
            } else if self.db.now() >= terms.expires {
                StandingState::Expired
            } else if !is_current {
                StandingState::Void
            } else if Signatories::of(terms, signatures)?.unmet(&self.quorum(terms)?).is_some() {
                StandingState::Pending
            } else {
                StandingState::Active
            },
        )
    }

    /// Stores a standing approval, or adds one more approver's signature to it.
    pub async fn grant(
        &self,
        journal: &Journal,
        network: &Arc<Network>,
        terms: StandingApproval,
        signature: Option<Approval>,
    ) -> Result<Standing> {
        terms.check()?;
        let chain = self.chains.key(network).await?;
        let _lock = self.db.lock_chain(&chain).await?;
        let stored = self.get(terms.id).await?;
        let granted = StandingGranted { standing: terms, signatures: Vec::new() };
        let mut standing = stored.unwrap_or_else(|| Standing::new(granted, chain));
        let StandingGranted { standing: terms, signatures } = &mut standing.granted;
        if let Some(quorum) = self.quorum(terms)? {
            let signature = signature.ok_or_else(|| Problem::internal("a grant is unsigned"))?;
            signatory(terms, &[quorum], signatures, &signature)?;
            signatures.push(signature);
        }
        let record = Draft::new(journal.task(), &standing.granted)?;
        journal.commit(Batch { records: vec![record], writes: vec![standing.write()?] }).await?;
        Ok(standing)
    }

    /// Ends a standing approval, here and in the signer.
    pub async fn revoke(&self, journal: &Journal, standing: Standing) -> Result<()> {
        let _lock = self.db.lock_chain(&standing.chain).await?;
        let StandingApproval { id, account, chain_id, expires, .. } = standing.granted.standing;
        let standing = Standing { revoked: true, ..self.get(id).await?.unwrap_or(standing) };
        let reason = "the operator took it back".to_owned();
        journal.note(&ApprovalClosed { id, state: ApprovalState::Revoked, reason })?;
        let record = Revocation { account, id, expires: Some(expires) }.draft()?;
        journal.commit(Batch { records: vec![record], writes: vec![standing.write()?] }).await?;
        if chain_id != SANDBOX_CHAIN_ID {
            self.signer.revoke(account, id).await?;
        }
        Ok(())
    }

    /// The active standing approvals of an account.
    pub async fn active_for(&self, chain: &ChainKey, account: Address) -> Result<Vec<Standing>> {
        self.active(Query::all(STANDING).tag(chain.key(account)), |_| true).await
    }

    /// The active standing approvals of every account on a chain.
    pub async fn active_on(&self, chain_id: u64) -> Result<Vec<Standing>> {
        self.active(Query::all(STANDING), |terms| terms.chain_id == chain_id).await
    }

    async fn active(
        &self,
        query: Query,
        is_wanted: impl Fn(&StandingApproval) -> bool,
    ) -> Result<Vec<Standing>> {
        let mut found = Vec::new();
        for document in self.db.store().list(query).await? {
            let standing = Standing::read(&document)?;
            if is_wanted(&standing.granted.standing)
                && self.state(&standing).await? == StandingState::Active
            {
                found.push(standing);
            }
        }
        Ok(found)
    }

    /// A standing approval that covers a request, with the request's charges added and not stored
    /// yet. Otherwise, why the newest one that came close does not.
    pub async fn covering(
        &self,
        asked: &ApprovalRequested,
    ) -> Result<Result<Standing, Option<Problem>>> {
        let request = &asked.request;
        let (network, account) = match &request.payload {
            Payload::Evm(payload) if payload.mode.sends() && !asked.by_hand => {
                (&payload.network, payload.sender())
            }
            Payload::Evm(_) | Payload::Local(_) => return Ok(Err(None)),
        };
        let mut why_not = None;
        for mut standing in self.active_for(&ChainKey::of(network), account).await? {
            let StandingGranted { standing: terms, signatures } = &standing.granted;
            if Signatories::of(terms, signatures)?.unmet(&request.quorums).is_some() {
                continue;
            }
            match terms.covers(request, &standing.charges, self.db.now()) {
                Ok(charges) => {
                    standing.charges.extend(charges);
                    return Ok(Ok(standing));
                }
                Err(problem) => why_not = why_not.or(Some(problem)),
            }
        }
        Ok(Err(why_not))
    }
}
