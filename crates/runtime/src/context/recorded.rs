//! Checking the names of addresses against the ledger.
//!
//! Contacts, the default account and remembered labels decide whom a payment goes to, and they are
//! documents, which can be edited without a trace. So each change of one is also a record.

use std::collections::{BTreeMap, BTreeSet};

use avalanche_ai_evidence::record::Record;
use avalanche_ai_store::{Batch, Register, Write};
use avalanche_ai_types::{
    Digest, Problem, Result,
    text::{one_line, quoted, shorten},
};
use serde::{Deserialize, Serialize};

use crate::Runtime;

/// Held from reading the book to committing a change of it.
const LOCK: &str = "names";

/// A name that the operator gave to an address.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Naming {
    pub(crate) name: String,
    pub(crate) address: String,
    /// Where it holds: a layer of context with its scope, or a memory.
    pub(crate) place: String,
}

/// Every naming, by the key of its document.
pub(crate) type Book = BTreeMap<String, Naming>;

/// Names were given or taken away.
#[derive(Serialize, Deserialize)]
struct NamesChanged {
    /// Null for a name that was removed.
    changes: BTreeMap<String, Option<Naming>>,
    /// The digest of the whole book afterwards, so that checking it takes the last record alone.
    book: Digest,
}

impl Record for NamesChanged {
    const KIND: &'static str = "names-changed";
}

fn register() -> Register<NamesChanged> {
    Register::named("")
}

impl Runtime {
    /// Commits `write`, by which the document `key` comes to hold `naming`, or to name nothing.
    /// Gives what the ledger had under that key.
    pub(crate) async fn change_name(
        &self,
        key: &str,
        naming: Option<Naming>,
        write: Write,
    ) -> Result<Option<Naming>> {
        let _lock = self.store().lock(LOCK).await?;
        let mut book = self.recorded_book().await?;
        let before = match &naming {
            Some(naming) => book.insert(key.to_owned(), naming.clone()),
            None => book.remove(key),
        };
        let mut batch = Batch::from(write);
        if before != naming {
            let changes = [(key.to_owned(), naming)].into();
            let record = NamesChanged { changes, book: Digest::of_json(&book)? };
            batch.records.push(register().draft(&record)?);
        }
        self.store().commit(batch).await?;
        Ok(before)
    }

    /// The problem of a `book` that is not what the ledger recorded. It was read from the documents
    /// when the ledger had `size` records, so later changes do not count against it.
    pub(super) async fn dispute(&self, book: &Book, size: u64) -> Result<Option<Problem>> {
        match register().last(&**self.store()).await? {
            None if book.is_empty() => return Ok(None),
            None => {
                let _lock = self.store().lock(LOCK).await?;
                return self.recorded_book().await.map(|_| None);
            }
            Some(last) if last.book == Digest::of_json(book)? => return Ok(None),
            Some(_) => {}
        }
        let (recorded, changed) = self.replay(size).await?;
        let mut keys = book.keys().chain(recorded.keys()).filter(|key| !changed.contains(*key));
        let disputed = keys.find(|key| book.get(*key) != recorded.get(*key));
        Ok(disputed.map(|key| edited(book.get(key), recorded.get(key))))
    }

    /// The book as the ledger has it. A ledger that has none yet, as from release 0.1.0, takes the
    /// documents' word once. The caller holds the lock.
    async fn recorded_book(&self) -> Result<Book> {
        let mut stored = self.stored_settings().await?.1;
        stored.extend(self.labels().await?.1);
        let book = Digest::of_json(&stored)?;
        match register().last(&**self.store()).await? {
            Some(last) if last.book != book => return Ok(self.replay(u64::MAX).await?.0),
            None if !stored.is_empty() => {
                let changes = stored.iter().map(|(key, it)| (key.clone(), Some(it.clone())));
                let first = register().draft(&NamesChanged { changes: changes.collect(), book })?;
                self.store().commit(first.into()).await?;
            }
            _ => {}
        }
        Ok(stored)
    }

    /// The book that the records add up to, and the keys that those from `index` on have changed.
    async fn replay(&self, index: u64) -> Result<(Book, BTreeSet<String>)> {
        let (mut book, mut changed) = (Book::new(), BTreeSet::new());
        for (at, record) in register().all(&**self.store()).await? {
            for (key, naming) in record.changes {
                changed.extend((at >= index).then(|| key.clone()));
                match naming {
                    Some(naming) => book.insert(key, naming),
                    None => book.remove(&key),
                };
            }
        }
        Ok((book, changed))
    }
}

fn edited(stored: Option<&Naming>, recorded: Option<&Naming>) -> Problem {
    let tell = |naming: Option<&Naming>| match naming {
        Some(Naming { name, address, place }) => {
            one_line(&shorten(&format!("{} as {address} ({place})", quoted(name)), 300))
        }
        None => "no such name".to_owned(),
    };
    let message = format!(
        "the database was edited, so nothing is paid: it has {}, where the ledger recorded {}",
        tell(stored),
        tell(recorded),
    );
    let hint = "Find out who changed the database. Then set or remove that name again, with \
        `avalanche-ai contacts`, `context` or `memory`.";
    Problem::unverified("names-edited", message, hint)
}
