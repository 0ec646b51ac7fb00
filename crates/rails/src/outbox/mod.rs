//! Everything that was approved, from the use of its approval until it is settled.
//!
//! An entry is committed together with that use, before anything is sent or handed over. So a
//! process can die at any moment, and the next one finds what it must go on with.

pub(crate) mod export;
pub(crate) mod submission;
mod version1;

use std::{cmp::Reverse, sync::Arc};

use avalanche_ai_approval::{ApprovalRequest, EvmPayload, Mode, Payload};
use avalanche_ai_books::{Books, ChainKey};
use avalanche_ai_chain::{Network, SendError, Sender};
use avalanche_ai_evidence::record::ApprovalState;
use avalanche_ai_store::{Expect, Query, Write};
use avalanche_ai_types::{Address, ApprovalId, B256, Problem, Result};

use self::{
    export::{Export, ExportedPayment, Part, Settlement},
    submission::{OutboxTx, OwnPayment, Submission},
};

const SUBMISSIONS: &str = "outbox";
const EXPORTS: &str = "exports";
/// For each transaction, or Safe execution, the one export that it has settled.
const RECONCILED: &str = "reconciled";
const OPEN: &str = "open";
/// The document in [`EXPORTS`] which says that those of earlier releases have been added.
const UPGRADED: &str = "upgraded";

/// What one approval has put in the outbox.
pub(crate) enum Entry {
    /// Signed transactions, which are sent from here until they are mined.
    Signed(Submission),
    /// Unsigned ones, which wait until somebody else has had them mined.
    Exported(Export),
}

impl Entry {
    pub(crate) fn write(&self) -> Result<Write> {
        match self {
            Self::Signed(it) => {
                let hashes = it.txs.iter().map(|tx| tx.status.hash.to_string());
                let open = it.is_open().then(|| [OPEN.to_owned(), it.chain.key(it.from)]);
                Ok(Write::put(SUBMISSIONS, it.approval, it)?
                    .tags(hashes.chain(open.into_iter().flatten())))
            }
            Self::Exported(it) => {
                let expect = it.version.map_or(Expect::Absent, Expect::Version);
                Ok(Write::put(EXPORTS, it.approval, it)?
                    .tags([it.chain.to_string()])
                    .expect(expect))
            }
        }
    }
}

/// The entries, and the only means of sending a transaction.
pub struct Outbox {
    books: Arc<Books>,
    sender: Sender,
}

impl Outbox {
    /// The outbox in `books`. It keeps `sender` to itself.
    pub fn new(books: Arc<Books>, sender: Sender) -> Self {
        Self { books, sender }
    }

    /// Offers the stored bytes of a transaction to a node, once. None if it has none to send.
    pub(crate) async fn send(
        &self,
        network: &Arc<Network>,
        tx: &OutboxTx,
    ) -> Option<Result<B256, SendError>> {
        Some(self.sender.send(network, tx.raw.as_ref()?).await)
    }

    /// The entry of a request whose approval was used.
    pub(crate) async fn entry(
        &self,
        request: &ApprovalRequest,
        payload: &EvmPayload,
    ) -> Result<Entry> {
        match payload.mode {
            Mode::Send | Mode::Rehearse => self.submission(request.id).await.map(Entry::Signed),
            Mode::Export => self.export(request, payload).await.map(Entry::Exported),
        }
    }

    /// The newest submissions first: all of them, or those with a transaction in flight.
    pub async fn submissions(&self, open_only: bool, limit: usize) -> Result<Vec<Submission>> {
        let tags = Vec::from_iter(open_only.then(|| OPEN.to_owned()));
        self.books.db.list(Query { tags, limit, ..Query::all(SUBMISSIONS) }).await
    }

    /// The submission that holds a transaction.
    pub async fn submission_of(&self, hash: B256) -> Result<Submission> {
        self.find(hash).await?.ok_or_else(|| {
            let hint = "`avalanche-ai outbox list --all` shows what was signed here.";
            Problem::input("unknown-transaction", format!("{hash} is not in the outbox"), hint)
        })
    }

    pub(crate) async fn find(&self, hash: B256) -> Result<Option<Submission>> {
        self.books.db.newest(Query::all(SUBMISSIONS).tag(hash.to_string())).await
    }

    pub(crate) async fn submission(&self, approval: ApprovalId) -> Result<Submission> {
        self.books.db.get(SUBMISSIONS, approval).await?.ok_or_else(|| {
            let message =
                format!("{approval} was used, and its transactions are not in the outbox");
            Problem::unverified("outbox-edited", message, "Look up the hashes that its task shows.")
        })
    }

    /// An account's submissions with a transaction in flight, the newest first.
    pub(crate) async fn open_submissions(
        &self,
        chain: &ChainKey,
        from: Address,
    ) -> Result<Vec<Submission>> {
        self.books.db.list(Query::all(SUBMISSIONS).tag(chain.key(from))).await
    }

    /// The plain payments on a chain among the `limit` newest submissions.
    pub async fn own_payments(&self, chain: &ChainKey, limit: usize) -> Result<Vec<OwnPayment>> {
        let submissions = self.submissions(false, limit).await?;
        let txs = submissions.iter().filter(|it| it.chain == *chain).flat_map(|it| &it.txs);
        Ok(txs.filter_map(OutboxTx::payment).collect())
    }

    pub(crate) async fn export(
        &self,
        request: &ApprovalRequest,
        payload: &EvmPayload,
    ) -> Result<Export> {
        let db = &self.books.db;
        match db.store().get(EXPORTS, &request.id.to_string()).await? {
            Some(document) => Ok(Export { version: Some(document.version), ..document.read()? }),
            None => Ok(Export {
                settled_by: version1::settled_by(db, RECONCILED, request.id).await?,
                ..Export::new(request, payload)
            }),
        }
    }

    /// What has paid a request, if it is an export that was reconciled.
    pub async fn settlement(&self, request: &ApprovalRequest) -> Result<Option<Settlement>> {
        match &request.payload {
            Payload::Evm(payload) if !payload.mode.sends() => {
                Ok(self.export(request, payload).await?.settlement())
            }
            Payload::Evm(_) | Payload::Local(_) => Ok(None),
        }
    }

    /// The plain payments on a chain of every open export, however old, and of the `limit` newest
    /// settled ones.
    pub async fn exported_payments(
        &self,
        chain: &ChainKey,
        limit: usize,
    ) -> Result<Vec<ExportedPayment>> {
        self.add_earlier_exports().await?;
        let mut exports: Vec<Export> =
            self.books.db.list(Query::all(EXPORTS).tag(chain.to_string())).await?;
        exports.sort_by_key(|it| Reverse(it.asked));
        let mut settled = 0..limit;
        exports.retain(|it| it.settled_by.is_empty() || settled.next().is_some());
        Ok(exports.iter().flat_map(Export::payments).collect())
    }

    /// Gives an entry to each export that release 0.1.0 made, the first time that all are needed.
    async fn add_earlier_exports(&self) -> Result<()> {
        let Books { db, approvals, .. } = &*self.books;
        if db.get::<bool>(EXPORTS, UPGRADED).await?.is_some() {
            return Ok(());
        }
        for row in approvals.list(false, usize::MAX).await? {
            let is_used = row.state == ApprovalState::Used && row.network.is_some();
            if !is_used || db.store().get(SUBMISSIONS, &row.id.to_string()).await?.is_some() {
                continue;
            }
            let request = approvals.case(row.id).await?.asked.request;
            if let Some(payload) = request.evm().filter(|it| !it.mode.sends()) {
                let export = self.export(&request, payload).await?;
                if export.version.is_none() {
                    // After a conflict, another process has just stored the same entry or a later one.
                    db.try_commit(Entry::Exported(export).write()?.into()).await?;
                }
            }
        }
        db.commit(Write::put(EXPORTS, UPGRADED, &true)?).await
    }

    /// The writes that say that `parts`, which have settled nothing yet, have paid `export`. They
    /// conflict if the export or any of the parts is settled meanwhile.
    pub(crate) fn settle(&self, mut export: Export, parts: &[Part]) -> Result<Vec<Write>> {
        let claim = |part: &Part| Write::put(RECONCILED, part.key(&export.chain), &export.approval);
        let mut writes: Vec<_> = parts
            .iter()
            .map(|part| Ok(claim(part)?.expect(Expect::Absent)))
            .collect::<Result<_>>()?;
        export.settled_by = parts.iter().map(|part| part.hash).collect();
        export.settled_by.dedup();
        writes.push(Entry::Exported(export).write()?);
        Ok(writes)
    }

    /// The export that a part has settled, alone or with the whole of its transaction.
    pub(crate) async fn settled_by(
        &self,
        chain: &ChainKey,
        part: Part,
    ) -> Result<Option<ApprovalId>> {
        for part in [part, Part { execution: None, ..part }] {
            if let Some(export) = self.books.db.get(RECONCILED, part.key(chain)).await? {
                return Ok(Some(export));
            }
        }
        Ok(None)
    }
}
