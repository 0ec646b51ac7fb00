//! A signer that stays unlocked for a time, behind an owner-only socket.

use std::{
    env, fs,
    io::{self, BufReader},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

use avalanche_ai_signer_client::{
    Folder, SignError, Unlocked, file_problem, read_json,
    wire::{self, Ask, Listener, Reply, Stream},
};
use avalanche_ai_types::{Address, Period, Problem, Result, Timestamp};
use tempfile::TempDir;

use crate::{Signer, files, process::answer};

/// How often an idle signer looks whether its time is up. It also looks before each request.
const TICK: Duration = Duration::from_secs(1);
/// How long a client may keep a connection waiting.
const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) struct Daemon {
    listener: Listener,
    socket_folder: TempDir,
    lease: Lease,
}

/// The right to sign. It ends with its time, or when the account's file no longer names this
/// signer: after `signer lock`, another unlock, or the removal of the folder.
struct Lease {
    account: Address,
    file: PathBuf,
    unlocked: Unlocked,
    started: Instant,
    period: Duration,
}

impl Lease {
    fn is_named(&self) -> bool {
        read_json(&self.file)
            .is_ok_and(|found: Option<Unlocked>| found.as_ref() == Some(&self.unlocked))
    }

    /// The wall clock can be set back and the steady one stops in suspend, so either ends it.
    fn holds(&self) -> bool {
        Timestamp::now() < self.unlocked.until
            && self.started.elapsed() < self.period
            && self.is_named()
    }
}

impl Daemon {
    pub(crate) fn listen(folder: &Folder, account: Address, period: Period) -> Result<Self> {
        // A socket's path holds about 100 bytes, and not every file system has sockets.
        let (socket_folder, socket, listener) = bind(folder.path())
            .or_else(|_| bind(&env::temp_dir()))
            .or_else(|error| if cfg!(unix) { bind(Path::new("/tmp")) } else { Err(error) })
            .map_err(|error| file_problem(folder.path(), format!("no socket: {error}")))?;
        let unlocked = Unlocked { socket, until: Timestamp::now().plus(period) };
        let file = folder.account(account).unlocked();
        files::replace(&file, &files::json(&unlocked)?)?;
        let lease =
            Lease { account, file, unlocked, started: Instant::now(), period: period.into() };
        Ok(Self { listener, socket_folder, lease })
    }

    pub(crate) fn until(&self) -> Timestamp {
        self.lease.unlocked.until
    }

    /// Serves until the lease ends, and wipes the key before it returns.
    pub(crate) fn run(self, signer: Signer) {
        let Self { listener, socket_folder, lease } = self;
        let shared = Arc::new(Shared { lease, signer: Mutex::new(Some(signer)) });
        let (for_clients, main) = (Arc::clone(&shared), thread::current());
        thread::spawn(move || {
            for stream in listener.incoming() {
                let Ok(stream) = stream else {
                    // Out of descriptors, most likely. Clients that finish will free some.
                    thread::sleep(TICK);
                    continue;
                };
                let (shared, main) = (Arc::clone(&for_clients), main.clone());
                thread::spawn(move || {
                    // A client that went away has nobody to tell.
                    shared.serve(&stream).ok();
                    main.unpark();
                });
            }
        });
        while shared.lease.holds() && shared.signer.lock().is_ok_and(|it| it.is_some()) {
            thread::park_timeout(TICK);
        }
        shared.signer.lock().unwrap_or_else(std::sync::PoisonError::into_inner).take();
        if shared.lease.is_named() {
            fs::remove_file(&shared.lease.file).ok();
        }
        drop(socket_folder);
    }
}

fn bind(parent: &Path) -> io::Result<(TempDir, PathBuf, Listener)> {
    let folder = files::scratch_folder(parent, "signer-")?;
    let socket = folder.path().join("socket");
    let listener = Listener::bind(&socket)?;
    Ok((folder, socket, listener))
}

struct Shared {
    lease: Lease,
    signer: Mutex<Option<Signer>>,
}

impl Shared {
    fn serve(&self, stream: &Stream) -> io::Result<()> {
        stream.set_read_timeout(Some(PATIENCE))?;
        stream.set_write_timeout(Some(PATIENCE))?;
        let reply = match wire::receive(BufReader::new(stream)) {
            Ok(ask) => self.answer(&ask),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(Problem::failed(
                "bad-signer-message",
                format!("the signer cannot read the request: {error}"),
                "If the program was updated, run `avalanche-ai signer unlock` again.",
            )
            .into()),
            Err(error) => return Err(error),
        };
        wire::send(stream, &reply)
    }

    fn answer(&self, ask: &Ask) -> Reply {
        let locked = || SignError::Locked(self.lease.account);
        let mut signer = self.signer.lock().map_err(|_| locked())?;
        if matches!(ask, Ask::Lock) || !self.lease.holds() {
            *signer = None;
        }
        answer(signer.as_mut().ok_or_else(locked)?, ask)
    }
}
