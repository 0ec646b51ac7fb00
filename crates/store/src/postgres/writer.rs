//! The one session of a process that commits and holds locks.
//!
//! Because it is one session, PostgreSQL itself fences a holder: a commit sent under a lock cannot
//! be stored after that lock has passed to somebody else.

use std::{collections::HashSet, sync::Arc, thread};

use avalanche_ai_types::{Problem, Result};
use futures::future::join_all;
use tokio::sync::{mpsc, oneshot};
use tokio_postgres::Client;

use super::{
    ATTEMPTS, Connector, Failure,
    group::{Group, Outcome},
    locks::{self, Locks, unknown_outcome},
};
use crate::{Batch, Lock};

/// Bounds how long the first batch of a group, and other processes, wait.
const MAX_GROUP: usize = 256;

enum Job {
    Commit(Batch, oneshot::Sender<Outcome>),
    Take(Wish),
    Release(String),
}

struct Wish {
    name: String,
    writer: Writer,
    reply: oneshot::Sender<Result<Option<Lock>>>,
}

/// The handle of the session. The session ends when the store and all its locks are dropped.
#[derive(Clone)]
pub(super) struct Writer(mpsc::UnboundedSender<Job>);

impl Writer {
    /// It has a thread of its own, so that a caller who blocks never keeps other servers waiting.
    pub(super) fn start(connector: Arc<Connector>) -> Result<Self> {
        let (jobs, queue) = mpsc::unbounded_channel();
        let session = Session { connector, client: None, locks: Locks::default(), acknowledged: 0 };
        let thread = thread::Builder::new().name("store-writer".into()).spawn(move || {
            let executor = tokio::runtime::Builder::new_current_thread().enable_all().build();
            executor.map(|executor| executor.block_on(session.serve(queue)))
        });
        thread.map(|_| Self(jobs)).map_err(Problem::internal)
    }

    pub(super) async fn commit(&self, batch: Batch) -> Outcome {
        let (reply, outcome) = oneshot::channel();
        self.0.send(Job::Commit(batch, reply)).map_err(Problem::internal)?;
        outcome.await.map_err(Problem::internal)?
    }

    pub(super) async fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        let (reply, outcome) = oneshot::channel();
        let wish = Wish { name: name.to_owned(), writer: self.clone(), reply };
        self.0.send(Job::Take(wish)).map_err(Problem::internal)?;
        outcome.await.map_err(Problem::internal)?
    }
}

struct Held {
    name: String,
    writer: Writer,
}

impl Drop for Held {
    fn drop(&mut self) {
        // A session that has ended holds nothing.
        let _ = self.writer.0.send(Job::Release(std::mem::take(&mut self.name)));
    }
}

struct Session {
    connector: Arc<Connector>,
    client: Option<Arc<Client>>,
    locks: Locks,
    /// The ledger's size after this process's last commit.
    acknowledged: u64,
}

impl Session {
    /// Jobs that arrive during one round share the next. A lock outlasts the commits before it.
    async fn serve(mut self, mut queue: mpsc::UnboundedReceiver<Job>) {
        let mut jobs = Vec::new();
        while queue.recv_many(&mut jobs, MAX_GROUP).await > 0 {
            if self.client.as_ref().is_some_and(|client| client.is_closed()) {
                self.end();
            }
            let (mut commits, mut wishes, mut released) = (Vec::new(), Vec::new(), Vec::new());
            for job in jobs.drain(..) {
                match job {
                    Job::Commit(batch, reply) => commits.push((batch, reply)),
                    Job::Take(wish) => wishes.push(wish),
                    Job::Release(name) if commits.is_empty() && self.locks.forget_lost(&name) => {}
                    Job::Release(name) => released.push(name),
                }
            }
            self.commit(commits).await;
            self.release(released).await;
            self.grant(wishes).await;
        }
    }

    async fn client(&mut self) -> Result<Arc<Client>> {
        if let Some(client) = &self.client {
            return Ok(Arc::clone(client));
        }
        Ok(Arc::clone(self.client.insert(Arc::new(self.connector.reconnect().await?))))
    }

    fn end(&mut self) {
        self.client = None;
        self.locks.lose_all();
        self.connector.note_lost_session();
    }

    async fn commit(&mut self, mut waiting: Vec<(Batch, oneshot::Sender<Outcome>)>) {
        let mut attempts = 0;
        let outcomes = loop {
            // Asked before each attempt, since the last one may have lost locks.
            for (batch, reply) in std::mem::take(&mut waiting) {
                match self.locks.objection(&batch) {
                    Some(problem) => drop(reply.send(Err(problem.into()))),
                    None => waiting.push((batch, reply)),
                }
            }
            if waiting.is_empty() {
                return;
            }
            attempts += 1;
            let batches: Vec<_> = waiting.iter().map(|(batch, _)| batch).collect();
            match self.attempt(&batches).await {
                Ok(outcomes) => break outcomes,
                Err(failure) if failure.ends_session() && attempts < ATTEMPTS => {}
                Err(it) => break vec![Err(self.connector.explain(it).into()); waiting.len()],
            }
        };
        for ((_, reply), outcome) in waiting.into_iter().zip(outcomes) {
            // A caller that stopped waiting needs no answer.
            let _ = reply.send(outcome);
        }
    }

    /// A failure that [ends the session](Failure::ends_session) is known to have stored nothing.
    async fn attempt(&mut self, batches: &[&Batch]) -> Result<Vec<Outcome>, Failure> {
        let db = self.client().await?;
        let group = match Group::begin(&db, batches).await {
            Ok(group) if group.sizes.0 >= self.acknowledged => group,
            Ok(group) => return Err(self.abort(db, self.shrunk(group.sizes.0).into()).await),
            Err(failure) => return Err(self.abort(db, failure).await),
        };
        if let Err(failure) = group.commit(&db).await {
            let failure = self.abort(db, failure).await;
            if !failure.ends_session() {
                return Err(failure);
            }
            match self.look_up(&group).await {
                Ok(true) => {}
                Ok(false) => return Err(failure),
                Err(problem) => {
                    batches.iter().for_each(|batch| self.locks.doubt(batch));
                    return Err(unknown_outcome(&problem.message).into());
                }
            }
        }
        self.acknowledged = group.sizes.1;
        Ok(group.outcomes())
    }

    async fn abort(&mut self, db: Arc<Client>, failure: Failure) -> Failure {
        if failure.ends_session() || db.batch_execute("ROLLBACK").await.is_err() {
            self.end();
        }
        failure
    }

    async fn look_up(&mut self, group: &Group) -> Result<bool> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            let db = self.client().await?;
            let failure = match group.was_committed(&db).await {
                Ok(answer) => return Ok(answer),
                Err(failure) => self.abort(db, failure).await,
            };
            if !failure.ends_session() || attempts == ATTEMPTS {
                return Err(self.connector.explain(failure));
            }
        }
    }

    fn shrunk(&self, size: u64) -> Problem {
        let had = self.acknowledged;
        let message = format!("record {size} is missing: the ledger had {had}, and has {size}");
        let hint = "PostgreSQL was restored from a backup, or failed over to a replica that \
            lagged. Find a fuller copy. To accept the loss, restart this program.";
        Problem::unverified("ledger-truncated", message, hint)
    }

    async fn release(&mut self, mut names: Vec<String>) {
        names.retain(|name| self.locks.forget(name));
        if let Some(db) = self.client.clone().filter(|_| !names.is_empty())
            && locks::give_back(&db, &names).await.is_err()
        {
            self.end();
        }
    }

    /// Tries all the locks in one round trip.
    async fn grant(&mut self, mut wishes: Vec<Wish>) {
        for attempt in 1..=ATTEMPTS {
            let mut names = HashSet::new();
            let is_rival =
                |it: &mut Wish| self.locks.is_taken(&it.name) || !names.insert(it.name.clone());
            wishes.extract_if(.., is_rival).for_each(|wish| drop(wish.reply.send(Ok(None))));
            if wishes.is_empty() {
                return;
            }
            let db = match self.client().await {
                Ok(db) => db,
                Err(problem) => {
                    wishes.into_iter().for_each(|it| drop(it.reply.send(Err(problem.clone()))));
                    return;
                }
            };
            let answers = join_all(wishes.iter().map(|it| locks::try_take(&db, &it.name))).await;
            let ended = answers.iter().any(|it| it.as_ref().is_err_and(Failure::ends_session));
            if !ended || attempt == ATTEMPTS {
                wishes.drain(..).zip(answers).for_each(|(wish, taken)| self.answer(wish, taken));
            }
            if ended {
                self.end();
            }
        }
    }

    fn answer(&mut self, Wish { name, writer, reply }: Wish, taken: Result<bool, Failure>) {
        let lock = taken.map_err(|failure| self.connector.explain(failure)).map(|taken| {
            taken.then(|| {
                self.locks.note_taken(&name);
                Lock::new(Held { name, writer })
            })
        });
        // A lock that nobody waits for any more is dropped here, and so released.
        let _ = reply.send(lock);
    }
}
