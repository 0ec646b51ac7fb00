//! Filling an empty database with another store's records and documents, all or nothing.

use avalanche_ai_types::{Problem, Result};
use tokio_postgres::Client;

use super::{
    Connector, Failure, PostgresUrl, TAKE_TURN, documents::Edits, group::Stamp, records, schema,
};
use crate::{Row, document::Whole};

/// An open transaction. Dropping it stores nothing.
pub(crate) struct Import {
    connector: Connector,
    db: Client,
    stamp: Stamp,
}

impl Import {
    pub(crate) async fn begin(url: &PostgresUrl) -> Result<Self> {
        let connector = Connector::new(url)?;
        let db = connector.connect().await?;
        let begun = async {
            schema::migrate(&db, url).await?;
            db.batch_execute(TAKE_TURN).await?;
            let sql = "SELECT EXISTS (SELECT FROM records) OR EXISTS (SELECT FROM documents)";
            if db.query_typed_one(sql, &[]).await?.try_get(0)? {
                let message = format!("PostgreSQL at {url} already holds a ledger");
                let hint = "Two ledgers cannot be merged. Copy into an empty database.";
                return Err(Problem::input("store-not-empty", message, hint).into());
            }
            Stamp::next(&db).await
        };
        let stamp = begun.await.map_err(|failure| connector.explain(failure))?;
        Ok(Self { connector, db, stamp })
    }

    pub(crate) async fn add_rows(&self, rows: &[Row]) -> Result<()> {
        self.explained(records::insert(&self.db, &Vec::from_iter(rows)).await)
    }

    pub(crate) async fn add_documents(&mut self, documents: Vec<Whole>) -> Result<()> {
        let mut edits = Edits::default();
        for whole in documents {
            self.stamp.sequence = self.stamp.sequence.max(whole.document.sequence);
            edits.import(whole);
        }
        self.explained(edits.store(&self.db).await)
    }

    pub(crate) async fn commit(self) -> Result<()> {
        self.explained(self.stamp.store(&self.db).await)?;
        let finish = "ANALYZE records, documents, tags; COMMIT";
        self.explained(self.db.batch_execute(finish).await.map_err(Failure::from))
    }

    fn explained(&self, result: Result<(), Failure>) -> Result<()> {
        result.map_err(|failure| self.connector.explain(failure))
    }
}
