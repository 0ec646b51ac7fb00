//! Standing approvals, as the gate keeps them. The signer counts their caps again for itself.

use std::sync::Arc;

use avalanche_ai_chain::Network;
use avalanche_ai_evidence::record::{ApprovalClosed, ApprovalState, StandingGranted};
use avalanche_ai_policy::{
    Approval, ApprovalRequest, Charge, Quorum, Signatories, StandingApproval,
};
use avalanche_ai_store::{Batch, Document, Expect, Query, Write};
use avalanche_ai_types::{Address, ApprovalId, Problem, Result, SANDBOX_CHAIN_ID};
use serde::{Deserialize, Serialize};

use super::{approvals::signatory, realm::Realm, request::sender, witness::Revocation};
use crate::{Gate, Journal};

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
    realm: Realm,
    #[serde(skip)]
    version: Option<u64>,
}

impl Standing {
    /// One that is not stored yet.
    pub(super) fn new(granted: StandingGranted, realm: Realm) -> Self {
        Self { granted, revoked: false, charges: Vec::new(), realm, version: None }
    }

    fn read(document: &Document) -> Result<Self> {
        Ok(Self { version: Some(document.version), ..document.read()? })
    }

    pub(super) fn write(&self) -> Result<Write> {
        let terms = &self.granted.standing;
        let tag = (!self.revoked).then(|| self.realm.key(terms.account));
        let expect = self.version.map_or(Expect::Absent, Expect::Version);
        Ok(Write::put(STANDING, terms.id, self)?.tags(tag).expect(expect))
    }
}

impl Gate {
    /// Every standing approval, the newest first.
    pub async fn standings(&self) -> Result<Vec<Standing>> {
        self.store().list(Query::all(STANDING)).await?.iter().map(Standing::read).collect()
    }

    /// The standing approval with this id, if it is one.
    pub async fn standing(&self, id: ApprovalId) -> Result<Option<Standing>> {
        self.store().get(STANDING, &id.to_string()).await?.as_ref().map(Standing::read).transpose()
    }

    /// The account's quorum, which a standing approval must meet. The sandbox has none.
    pub fn standing_quorum(&self, terms: &StandingApproval) -> Result<Option<Quorum>> {
        let folder = self.means().signer.folder();
        let enrolled = || folder.enrolment(terms.account).map(|it| it.quorum);
        (terms.chain_id != SANDBOX_CHAIN_ID).then(enrolled).transpose()
    }

    /// `active`, or why a standing approval covers nothing.
    pub async fn standing_state(&self, standing: &Standing) -> Result<&'static str> {
        let StandingGranted { standing: terms, signatures } = &standing.granted;
        let network = self.networks().on_chain(terms.chain_id);
        let is_current = match network {
            Ok(network) => self.realm(&network).await? == standing.realm,
            Err(_) => false,
        };
        Ok(if standing.revoked || self.revocations(terms.account).await?.contains_key(&terms.id) {
            "revoked"
        } else if self.now() >= terms.expires {
            "expired"
        } else if !is_current {
            "void"
        } else if Signatories::of(terms, signatures)?.unmet(&self.standing_quorum(terms)?).is_some()
        {
            "pending"
        } else {
            "active"
        })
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
        let realm = self.realm(network).await?;
        let _turn = self.turn(&realm).await?;
        let stored = self.standing(terms.id).await?;
        let granted = StandingGranted { standing: terms, signatures: Vec::new() };
        let mut standing = stored.unwrap_or_else(|| Standing::new(granted, realm));
        let StandingGranted { standing: terms, signatures } = &mut standing.granted;
        if let Some(quorum) = self.standing_quorum(terms)? {
            let signature = signature.ok_or_else(|| Problem::internal("a grant is unsigned"))?;
            signatory(terms, &[quorum], signatures, &signature)?;
            signatures.push(signature);
        }
        let record = avalanche_ai_evidence::Draft::new(journal.task(), &standing.granted)?;
        journal.commit(Batch { records: vec![record], writes: vec![standing.write()?] }).await?;
        Ok(standing)
    }

    /// Ends a standing approval, here and in the signer.
    pub async fn revoke_standing(&self, journal: &Journal, standing: Standing) -> Result<()> {
        let _turn = self.turn(&standing.realm).await?;
        let StandingApproval { id, account, chain_id, expires, .. } = standing.granted.standing;
        let standing = Standing { revoked: true, ..self.standing(id).await?.unwrap_or(standing) };
        let reason = "the operator took it back".to_owned();
        journal.note(&ApprovalClosed { id, state: ApprovalState::Revoked, reason })?;
        let record = Revocation { account, id, expires: Some(expires) }.draft()?;
        journal.commit(Batch { records: vec![record], writes: vec![standing.write()?] }).await?;
        if chain_id != SANDBOX_CHAIN_ID {
            self.means().signer.revoke(account, id).await?;
        }
        Ok(())
    }

    /// The signed, unexpired standing approvals of an account.
    pub(super) async fn in_force(&self, realm: &Realm, account: Address) -> Result<Vec<Standing>> {
        let mut found = Vec::new();
        for document in self.store().list(Query::all(STANDING).tag(realm.key(account))).await? {
            let standing = Standing::read(&document)?;
            if self.standing_state(&standing).await? == "active" {
                found.push(standing);
            }
        }
        Ok(found)
    }

    /// A standing approval that covers `request`, charged for it. Otherwise, why none does.
    pub(super) async fn covering(
        &self,
        realm: &Realm,
        request: &ApprovalRequest,
    ) -> Result<Result<Standing, Option<Problem>>> {
        let mut why_not = None;
        for mut standing in self.in_force(realm, sender(request)).await? {
            let StandingGranted { standing: terms, signatures } = &standing.granted;
            if Signatories::of(terms, signatures)?.unmet(&request.quorums).is_some() {
                continue;
            }
            match terms.covers(request, &standing.charges, self.now()) {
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
