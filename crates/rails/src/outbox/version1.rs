//! Exports as release 0.1.0 kept them, with no entry in the outbox.

use avalanche_ai_books::Database;
use avalanche_ai_store::Query;
use avalanche_ai_types::{ApprovalId, B256, Result};

/// The transactions that have settled such an export, in the order in which they were mined.
///
/// `collection` has the first one under the export's id. The others are in the keys of the
/// documents that are tagged with that id.
pub(crate) async fn settled_by(
    db: &Database,
    collection: &'static str,
    export: ApprovalId,
) -> Result<Vec<B256>> {
    let Some(first) = db.get(collection, export).await? else { return Ok(Vec::new()) };
    let mut hashes = vec![first];
    for part in db.store().list(Query::all(collection).tag(export.to_string())).await?.iter().rev()
    {
        hashes.extend(part.key.split('/').find_map(|it| it.parse::<B256>().ok()));
    }
    hashes.dedup();
    Ok(hashes)
}
