//! The ledger and document store of Avalanche AI.
//!
//! A [`Store`] holds the records, and the JSON documents on which tasks, approvals and the rest are
//! built. One commit changes both, or neither. A [`Ledger`] is a store that also checks its
//! records, signs checkpoints and proves receipts.

mod document;
mod files;
mod ledger;
mod postgres;
mod register;
mod sqlite;
mod store;

use std::{path::PathBuf, sync::Arc};

use avalanche_ai_types::Result;
pub use document::{Document, Expect, Query, Write};
pub use files::copy_private;
pub use ledger::{Ledger, LedgerFiles};
pub use postgres::PostgresUrl;
pub use register::Register;
pub use sqlite::transfer::{back_up, move_to_postgres};
pub use store::{Batch, Lock, Row, Store, StoreError};

/// Where a store is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// A SQLite database file. Its locks are in a folder beside it.
    Sqlite(PathBuf),
    /// A PostgreSQL database.
    Postgres(PostgresUrl),
}

/// Opens the store, creating it or migrating it as needed.
pub async fn open(location: &Location) -> Result<Arc<dyn Store>> {
    match location {
        Location::Sqlite(path) => Ok(Arc::new(sqlite::Sqlite::open(path).await?)),
        Location::Postgres(url) => Ok(Arc::new(postgres::Postgres::open(url).await?)),
    }
}
