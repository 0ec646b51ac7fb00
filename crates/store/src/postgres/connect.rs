//! Making connections, and saying what went wrong with one.

use std::{
    error::Error as _,
    io,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use avalanche_ai_types::{Problem, Result, text::one_line};
use tokio_postgres::{
    Client, Error,
    error::{Severity, SqlState},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{PostgresUrl, pooler};

const PAUSE: Duration = Duration::from_millis(100);

/// The keepalives free the locks of a machine that vanished, and the idle timeout frees the ledger
/// from a process that froze in a commit. The rest holds whatever the server's defaults are.
const SETTINGS: &str = "
    SET search_path = avalanche_ai;
    SET default_transaction_isolation = 'read committed';
    SET jit = off;
    SET statement_timeout = 0;
    SET idle_session_timeout = 0;
    SET lock_timeout = '30s';
    SET idle_in_transaction_session_timeout = '15s';
    SET tcp_keepalives_idle = 10;
    SET tcp_keepalives_interval = 5;
    SET tcp_keepalives_count = 4;
    SET tcp_user_timeout = 30000;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'";

/// An error on its way to the [`Connector`], which knows the server to name.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Postgres(#[from] Error),
    #[error(transparent)]
    Problem(#[from] Problem),
}

impl Failure {
    /// Whether the session is gone, or in no known state. After any other failure, the server has
    /// said that it did not carry the statement out.
    pub(super) fn ends_session(&self) -> bool {
        let Self::Postgres(error) = self else { return false };
        error.as_db_error().is_none_or(|it| it.parsed_severity() != Some(Severity::Error))
    }
}

pub(super) struct Connector {
    pub(super) url: PostgresUrl,
    tls: MakeRustlsConnect,
    /// Since when no attempt to connect again has worked.
    down_since: Mutex<Option<Instant>>,
    /// Whether connections were seen to keep their sessions, since the last session was lost.
    keeps_sessions: AtomicBool,
}

impl Connector {
    pub(super) fn new(url: &PostgresUrl) -> Result<Self> {
        let (down_since, keeps_sessions) = Default::default();
        Ok(Self { url: url.clone(), tls: url.tls()?, down_since, keeps_sessions })
    }

    /// Has the next connection look for a pooler again, which may have restarted in another mode.
    pub(super) fn note_lost_session(&self) {
        self.keeps_sessions.store(false, Relaxed);
    }

    /// One attempt. The connection runs on the caller's executor until the client is dropped.
    pub(super) async fn connect(&self) -> Result<Client> {
        let attempt = async {
            // Checked first, since settings made on a shared session would reach its other users.
            let client = match self.keeps_sessions.load(Relaxed) {
                true => self.dial().await?,
                false => self.dial_checked().await?,
            };
            client.batch_execute(SETTINGS).await?;
            Ok(client)
        };
        // The library's own timeout ends with the TCP handshake.
        let hosts = u32::try_from(self.url.config.get_hosts().len()).unwrap_or(u32::MAX);
        match tokio::time::timeout(self.url.patience().saturating_mul(hosts), attempt).await {
            Ok(connected) => connected.map_err(|failure| self.explain(failure)),
            Err(_) => Err(self.unreachable("it does not answer")),
        }
    }

    async fn dial(&self) -> Result<Client, Error> {
        let (client, connection) = self.url.config.connect(self.tls.clone()).await?;
        tokio::spawn(connection);
        Ok(client)
    }

    async fn dial_checked(&self) -> Result<Client, Failure> {
        let (client, other) = futures::try_join!(self.dial(), self.dial())?;
        if pooler::keep_their_sessions([&client, &other]).await? {
            self.keeps_sessions.store(true, Relaxed);
            return Ok(client);
        }
        let message = format!(
            "PostgreSQL at {} is behind a pooler in transaction or statement mode, where locks do \
             not hold and a payment could be made twice",
            self.url
        );
        let hint = "Connect to PostgreSQL directly, or set the pooler's pool_mode to session.";
        Err(Problem::failed("store-pooled", message, hint).into())
    }

    /// Waits out a restart. Once an outage has lasted longer than that, each caller tries once.
    pub(super) async fn reconnect(&self) -> Result<Client> {
        loop {
            let started = Instant::now();
            let attempt = self.connect().await;
            let down_since = {
                let mut since = self.down_since.lock().unwrap_or_else(PoisonError::into_inner);
                *since = attempt.is_err().then(|| since.unwrap_or(started));
                *since
            };
            if down_since.is_none_or(|since| since.elapsed() >= self.url.patience()) {
                return attempt;
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    pub(super) fn explain(&self, failure: Failure) -> Problem {
        let error = match failure {
            Failure::Postgres(error) => error,
            Failure::Problem(problem) => return problem,
        };
        let cause = match (error.as_db_error(), error.source()) {
            (Some(said), _) => one_line(said.message()),
            (None, Some(source)) => format!("{error}: {source}"),
            (None, None) => error.to_string(),
        };
        let (code, hint) = match error.code().map(SqlState::code) {
            Some("28000" | "28P01" | "3D000" | "42501") => (
                "store-refused",
                "Check the URL's user, password and database. The user must own the database.",
            ),
            Some("55P03") => ("store-busy", "Another session keeps it locked. Retry."),
            Some(state) if !state.starts_with("57P") && !state.starts_with("08") => {
                ("storage", "Look at PostgreSQL's log, and at the free space on its disk.")
            }
            None if is_about_tls(&error) => (
                "store-tls",
                "Its certificate must name the URL's host, and come from an authority that the \
                 system trusts or that sslrootcert names. sslmode=disable turns TLS off.",
            ),
            _ => return self.unreachable(&cause),
        };
        Problem::failed(code, format!("PostgreSQL at {}: {cause}", self.url), hint)
    }

    fn unreachable(&self, cause: &str) -> Problem {
        let message = format!("cannot reach PostgreSQL at {}: {cause}", self.url);
        Problem::failed("store-unreachable", message, "Check that it runs, and [store]'s URL.")
    }
}

fn is_about_tls(error: &Error) -> bool {
    let io = error.source().and_then(|source| source.downcast_ref::<io::Error>());
    // The library has no other way to tell that the server offers no TLS.
    io.and_then(io::Error::get_ref).is_some_and(|inner| inner.is::<rustls::Error>())
        || io.is_none() && error.to_string().contains("TLS")
}
