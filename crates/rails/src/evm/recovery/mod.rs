//! Catching up with the signer's journal.
//!
//! A database that was restored from a backup has forgotten what was signed and revoked since, and
//! so has one whose process died between signing and its commit. The signer's journal has not.
//! Whatever it holds past the ledger's mark is put back before anything is signed or called unpaid.
//! So idempotency keys, payment files, caps and listings need no second place to look.

mod backup;
pub(crate) mod record;

use std::collections::HashSet;

use avalanche_ai_approval::{ApprovalRequest, Warning};
use avalanche_ai_books::{Books, Journal, Revocation, SignerSeen};
use avalanche_ai_evidence::{
    Draft,
    record::{ApprovalRequested, ApprovalState},
};
use avalanche_ai_signer_client::{
    AccountFolder,
    journal::{Event, Signing},
};
use avalanche_ai_store::{Batch, Lock};
use avalanche_ai_types::{Address, ApprovalId, Problem, Result, TaskId};

use crate::outbox::Outbox;

const UNEXPLAINED: &str = "unrecorded-payment";

/// The database knows all that an account has signed. While this is held, nobody else has the
/// account sign, so that stays true.
#[derive(Default)]
#[must_use]
pub struct CaughtUp {
    /// The tasks whose payments were put back just now.
    pub(crate) recovered: Vec<TaskId>,
    /// The problem of files that are older than the ledger has seen.
    rolled_back: Option<Problem>,
    /// None where the account's journal is not on this machine.
    seen: Option<(SignerSeen, AccountFolder)>,
    _lock: Option<Lock>,
}

impl CaughtUp {
    /// Refuses an account whose files were put back to an earlier copy.
    pub(crate) fn check_intact(&self) -> Result<()> {
        self.rolled_back.clone().map_or(Ok(()), Err)
    }

    /// The record that moves the mark past the signing of `request`, to commit along with its use.
    pub(crate) fn after_signing(&self, request: &ApprovalRequest) -> Result<Option<Draft>> {
        let Some((seen, files)) = &self.seen else { return Ok(None) };
        let Some((mark, tail)) = files.since(Some(&seen.mark))? else { return Ok(None) };
        mark.check_follows(&seen.mark, files)?;
        // A signer can finish a request after its caller gave up. The mark must not pass over that.
        let is_another = |it: &Event| matches!(it, Event::Signed(it) if it.request != request.id);
        if tail.events()?.iter().any(is_another) {
            return Ok(None);
        }
        let unexplained = seen.unexplained.filter(|_| !is_warned(request));
        SignerSeen { account: seen.account, mark, unexplained }.draft().map(Some)
    }
}

fn is_warned(request: &ApprovalRequest) -> bool {
    request.warnings.iter().any(|it| it.code == UNEXPLAINED)
}

fn lock_name(account: Address) -> String {
    format!("signer-{account}")
}

/// Brings the database up to date with each account's journal.
#[derive(Clone, Copy)]
pub struct Recovery<'a> {
    pub(crate) books: &'a Books,
    pub(crate) outbox: &'a Outbox,
}

impl Recovery<'_> {
    /// Puts back what the journal of `account` knows and the database does not, and gives the tasks
    /// that this changed. It fails if the signer's files are damaged, or are an older copy.
    ///
    /// It waits for no other process, since one that holds the account has caught up itself.
    pub async fn catch_up(&self, account: Address) -> Result<Vec<TaskId>> {
        if self.is_caught_up(account).await? {
            return Ok(Vec::new());
        }
        let Some(lock) = self.books.db.store().try_lock(&lock_name(account)).await? else {
            return Ok(Vec::new());
        };
        let caught_up = self.take_in(account, lock, None).await?;
        caught_up.check_intact().map(|()| caught_up.recovered)
    }

    /// Catches up with the account that signs `request`, if one does. Hold the result until the
    /// request is used or closed. `journal` is that of the task which the caller works on.
    pub async fn hold(
        &self,
        request: &ApprovalRequest,
        journal: Option<&Journal>,
    ) -> Result<CaughtUp> {
        let Some(account) = request.signing_account() else { return Ok(CaughtUp::default()) };
        let lock =
            self.books.db.lock(&lock_name(account), &format!("signing for {account}")).await?;
        self.take_in(account, lock, journal).await
    }

    /// Has a person look at a request, if its account made payments that cannot be put back.
    pub async fn warn_of_unexplained(&self, asked: &mut ApprovalRequested) -> Result<()> {
        let Some(account) = asked.request.signing_account() else { return Ok(()) };
        let doubt = match self
            .books
            .signer_history
            .seen(account)
            .await?
            .and_then(|it| it.unexplained)
        {
            Some(hash) => Some(format!(
                "{account} has signed transactions that this database does not know, the last of them {hash}"
            )),
            None => backup::paid_since(self.books, self.outbox, &asked.request).await?,
        };
        if let Some(doubt) = doubt {
            let message = format!("This may be paid already, since {doubt}. Look them up first.");
            asked.request.warnings.push(Warning::new(UNEXPLAINED, message));
            asked.by_hand = true;
        }
        Ok(())
    }

    /// Why a request that its approvers read with no such warning must be asked anew.
    pub(crate) async fn unwarned_doubt(&self, request: &ApprovalRequest) -> Result<Option<String>> {
        if is_warned(request) {
            Ok(None)
        } else {
            backup::paid_since(self.books, self.outbox, request).await
        }
    }

    async fn is_caught_up(&self, account: Address) -> Result<bool> {
        let files = self.books.signer.folder().account(account);
        if files.has_only_backup() {
            return Ok(false);
        }
        let seen = self.books.signer_history.seen(account).await?.map(|it| it.mark);
        let Some((mark, _)) = files.since(seen.as_ref())? else { return Ok(true) };
        seen.iter().try_for_each(|seen| mark.check_follows(seen, &files))?;
        Ok(seen == Some(mark) && self.unrecorded(account, files.revocations()?).await?.is_empty())
    }

    async fn take_in(
        &self,
        account: Address,
        lock: Lock,
        journal: Option<&Journal>,
    ) -> Result<CaughtUp> {
        let mut caught_up = CaughtUp { _lock: Some(lock), ..CaughtUp::default() };
        backup::restore_journal(self.books, account).await?;
        let files = self.books.signer.folder().account(account);
        let before = self.books.signer_history.seen(account).await?;
        let earlier = before.as_ref().map(|it| it.mark);
        // A signer moves notes of revocation into its journal. Reading the notes first means that
        // one which is moved meanwhile is seen twice, and never missed.
        let mut revoked = files.revocations()?;
        let Some((mark, tail)) = files.since(earlier.as_ref())? else { return Ok(caught_up) };
        caught_up.rolled_back = earlier.and_then(|it| mark.check_follows(&it, &files).err());
        if caught_up.rolled_back.is_some() {
            return Ok(caught_up);
        }

        let mut signings = Vec::<Signing>::new();
        for event in tail.events()? {
            match event {
                Event::Signed(signing) => signings.push(signing),
                Event::Revoked(id) => revoked.push(id),
            }
        }
        let mut unexplained = before.and_then(|it| it.unexplained);
        for signing in signings {
            let (is_revoked, last) =
                (revoked.contains(&signing.request), signing.signatures.last().map(|it| it.hash));
            match record::put_back(self.books, signing, is_revoked, journal).await? {
                record::Found::Known => {}
                record::Found::PutBack(task) => caught_up.recovered.push(task),
                record::Found::Unexplained => unexplained = last,
            }
        }
        for id in self.unrecorded(account, revoked).await? {
            self.recover_revocation(account, id).await?;
        }
        // The mark moves last, so that after a crash the next process goes over the same lines again.
        let seen = SignerSeen { account, mark, unexplained };
        if earlier != Some(mark) {
            self.books.db.commit(seen.draft()?).await?;
        }
        caught_up.seen = Some((seen, files));
        Ok(caught_up)
    }

    /// Those of the signer's revocations that the ledger does not have.
    async fn unrecorded(
        &self,
        account: Address,
        revoked: Vec<ApprovalId>,
    ) -> Result<HashSet<ApprovalId>> {
        let mut revoked = HashSet::from_iter(revoked);
        if !revoked.is_empty() {
            let recorded = self.books.signer_history.revocations(account).await?;
            revoked.retain(|id| !recorded.contains_key(id));
        }
        Ok(revoked)
    }

    async fn recover_revocation(&self, account: Address, id: ApprovalId) -> Result<()> {
        let (mut batch, mut expires) = (Batch::default(), None);
        if let Some(standing) = self.books.standing_approvals.get(id).await? {
            expires = Some(standing.granted.standing.expires);
        } else if let Some(stored) = self.books.approvals.find(id).await? {
            expires = Some(stored.request().expires);
            if stored.case.state.is_open() {
                let reason = "the signer's journal says that it was taken back";
                batch = stored.closing(ApprovalState::Revoked, reason)?;
            }
        }
        batch.records.push(Revocation { account, id, expires }.draft()?);
        self.books.db.commit(batch).await
    }
}
