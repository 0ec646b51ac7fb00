//! Finds the signer of an account, and asks it.

use std::{
    collections::HashMap,
    fs,
    io::{self, BufReader},
    process::Child,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use avalanche_ai_types::{Address, ApprovalId, Problem, Result, Timestamp};

use crate::{
    Folder, SignError, SignRequest, SignedTx, Unlocked, file_problem, read_json,
    wire::{self, Ask, Reply, Stream},
};

/// How long a running signer may take over one request, its wait for other processes included.
const PATIENCE: Duration = Duration::from_secs(120);

/// Talks to the signers of one folder. Clones share the signers that were attached.
#[derive(Clone, Debug)]
pub struct SignerClient {
    folder: Folder,
    children: Arc<Mutex<HashMap<Address, Attached>>>,
}

/// How far a revocation has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Revocation {
    /// It is in the signer's authenticated journal.
    Sealed,
    /// The signer is locked. It honours a note, and seals it as soon as it is next opened.
    Noted,
}

impl SignerClient {
    /// A client of the signers in `folder`. No I/O.
    pub fn new(folder: Folder) -> Self {
        Self { folder, children: Arc::default() }
    }

    /// The accounts, their enrolments and the approvers.
    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// Sends the requests of `account` to `child`, a signer on piped standard streams, until the
    /// last clone of this client is dropped.
    pub fn attach(&self, account: Address, child: Child) {
        let mut children = self.children.lock().unwrap_or_else(PoisonError::into_inner);
        children.insert(account, Attached(child));
    }

    /// Ends the signer that is attached for `account`, if there is one.
    pub fn detach(&self, account: Address) {
        self.children.lock().unwrap_or_else(PoisonError::into_inner).remove(&account);
    }

    /// Signs the transactions of all of the request's slots, in their order, or of none.
    ///
    /// The nonces are durable in the signer before any bytes leave it. Asking again with the same
    /// nonces is always safe, and gives the same bytes.
    pub async fn sign(&self, request: SignRequest) -> Result<Vec<SignedTx>, SignError> {
        let account = request.account;
        self.off_thread(move |client| client.ask(account, &Ask::Sign(Box::new(request)))).await?
    }

    /// Makes the signer of `account` refuse an approval, standing or not, from now on.
    pub async fn revoke(&self, account: Address, id: ApprovalId) -> Result<Revocation> {
        self.off_thread(move |client| {
            client.folder.enrolment(account)?;
            let notes = client.folder.account(account).revoked();
            fs::create_dir_all(&notes)
                .and_then(|()| fs::File::create(notes.join(id.to_string()))?.sync_all())
                .map_err(|error| file_problem(&notes, error))?;
            match client.ask(account, &Ask::Revoke(id)) {
                Ok(_) => Ok(Revocation::Sealed),
                Err(SignError::Locked(_)) => Ok(Revocation::Noted),
                Err(error) => Err(error.into()),
            }
        })
        .await?
    }

    /// When the running signer of `account` will lock itself. None if none is running.
    pub fn unlocked_until(&self, account: Address) -> Result<Option<Timestamp>> {
        Ok(self.connect(account)?.map(|(_, until)| until))
    }

    /// Stops the running signer of `account`, and says whether there was one.
    pub fn lock(&self, account: Address) -> Result<bool> {
        let running = self.connect(account).ok().flatten();
        let path = self.folder.account(account).unlocked();
        match fs::remove_file(&path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(file_problem(&path, error))
            }
            // Without its file it signs nothing more, so it does not matter how this ends.
            _ => Ok(running.map(|(stream, _)| exchange(&stream, &Ask::Lock)).is_some()),
        }
    }

    async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(Self) -> T + Send + 'static,
    ) -> Result<T> {
        let client = self.clone();
        tokio::task::spawn_blocking(|| work(client)).await.map_err(Problem::internal)
    }

    fn ask(&self, account: Address, ask: &Ask) -> Reply {
        let mut children = self.children.lock().unwrap_or_else(PoisonError::into_inner);
        let reply = if let Some(child) = children.get_mut(&account) {
            child.exchange(ask)
        } else {
            drop(children);
            let Some((stream, _)) = self.connect(account)? else {
                self.folder.enrolment(account)?;
                return Err(SignError::Locked(account));
            };
            exchange(&stream, ask)
        };
        reply.unwrap_or_else(|error| {
            Err(if is_gone(&error) {
                SignError::Locked(account)
            } else {
                unreachable(&error).into()
            })
        })
    }

    fn connect(&self, account: Address) -> Result<Option<(Stream, Timestamp)>> {
        let unlocked = read_json::<Unlocked>(&self.folder.account(account).unlocked())?;
        let Some(Unlocked { socket, until }) = unlocked.filter(|it| Timestamp::now() < it.until)
        else {
            return Ok(None);
        };
        match Stream::connect(socket) {
            Ok(stream) => Ok(Some((stream, until))),
            Err(error) if is_gone(&error) => Ok(None),
            Err(error) => Err(unreachable(&error)),
        }
    }
}

fn exchange(stream: &Stream, ask: &Ask) -> io::Result<Reply> {
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    wire::send(stream, ask)?;
    wire::receive(BufReader::new(stream))
}

fn is_gone(error: &io::Error) -> bool {
    use io::ErrorKind::{BrokenPipe, ConnectionRefused, ConnectionReset, NotFound, UnexpectedEof};
    matches!(
        error.kind(),
        BrokenPipe | ConnectionRefused | ConnectionReset | NotFound | UnexpectedEof
    )
}

fn unreachable(error: &io::Error) -> Problem {
    Problem::failed(
        "signer-unreachable",
        format!("the signer did not answer: {error}"),
        "Run `avalanche-ai signer unlock` again, then resume the task. It cannot pay twice.",
    )
}

#[derive(Debug)]
struct Attached(Child);

impl Attached {
    fn exchange(&mut self, ask: &Ask) -> io::Result<Reply> {
        let pipes = self.0.stdin.as_mut().zip(self.0.stdout.as_mut());
        let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        wire::send(input, ask)?;
        // It writes nothing unasked, so no byte is lost with the buffer.
        wire::receive(BufReader::new(output))
    }
}

impl Drop for Attached {
    /// Waiting closes its input first, at which it wipes the key and exits.
    fn drop(&mut self) {
        self.0.wait().ok();
    }
}
