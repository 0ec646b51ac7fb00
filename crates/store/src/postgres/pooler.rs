//! Finding a pooler that lends one session to many connections, as PgBouncer's transaction mode does.
//!
//! Locks belong to a session. Behind such a pooler two servers could hold the same lock, and so
//! spend the same approval or nonce.

use std::collections::HashSet;

use tokio_postgres::{Client, Error, SimpleQueryMessage};

/// Other clients' traffic could hide the sharing from one round by chance.
const ROUNDS: usize = 3;

/// Whether each of two connections keeps a session of its own.
///
/// A pooler that hands out the session that was used last gives both the same one. One that goes
/// through its sessions in turn gives a connection another on its second question.
pub(super) async fn keep_their_sessions(connections: [&Client; 2]) -> Result<bool, Error> {
    let mut sessions = [HashSet::new(), HashSet::new()];
    for _ in 0..ROUNDS {
        for (db, seen) in connections.iter().zip(&mut sessions) {
            seen.extend([session_of(db).await?, session_of(db).await?]);
        }
    }
    let [first, second] = sessions;
    Ok(first.len() == 1 && second.len() == 1 && first != second)
}

/// The id of the server's process. A prepared statement would itself fail behind such a pooler.
async fn session_of(db: &Client) -> Result<Option<String>, Error> {
    let messages = db.simple_query("SELECT pg_backend_pid()").await?;
    Ok(messages.iter().find_map(|message| match message {
        SimpleQueryMessage::Row(row) => row.try_get(0).ok().flatten().map(str::to_owned),
        _ => None,
    }))
}
