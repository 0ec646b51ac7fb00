//! Starting the signer as a process of its own, and what that process runs.
//!
//! The passphrase goes to the child on a pipe, never in its arguments or environment.

use std::{
    fs::File,
    io::{self, BufReader, Read, Write},
    process::{Child, Command, Stdio},
};

use avalanche_ai_signer_client::{
    Enrolment, Folder, SignerClient, Witness, file_problem,
    wire::{self, Ask, Reply},
};
use avalanche_ai_types::{Address, Period, Problem, Result, Timestamp};
use serde::{Deserialize, Serialize};
use zeroize::Zeroizing;

use crate::{Activity, Passphrase, Signer, daemon::Daemon};

/// Follows the passphrase on the child's input.
#[derive(Serialize, Deserialize)]
struct Open {
    folder: Folder,
    account: Address,
    witness: Witness,
    /// How long to serve a socket. With none, the child serves its pipes until they close.
    period: Option<Period>,
}

/// What a signer reports once it holds its key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Opened {
    /// The enrolment, which it has authenticated.
    pub enrolment: Enrolment,
    /// What the account has signed so far.
    pub activity: Activity,
    /// When it will lock itself, if it was left running.
    pub until: Option<Timestamp>,
}

/// Starts a signer that serves `client` and its clones alone, and ends with them.
///
/// `command` must run [`serve`].
pub fn start(
    command: Command,
    client: &SignerClient,
    account: Address,
    passphrase: &Passphrase,
    witness: Witness,
) -> Result<()> {
    let (child, _) = spawn(command, client.folder(), account, passphrase, witness, None)?;
    client.attach(account, child);
    Ok(())
}

/// Starts a signer that outlives this process, in place of any that is running for `account`.
///
/// `command` must run [`serve`].
pub fn unlock(
    command: Command,
    folder: &Folder,
    account: Address,
    passphrase: &Passphrase,
    witness: Witness,
    period: Period,
) -> Result<Opened> {
    Ok(spawn(command, folder, account, passphrase, witness, Some(period))?.1)
}

fn spawn(
    mut command: Command,
    folder: &Folder,
    account: Address,
    passphrase: &Passphrase,
    witness: Witness,
    period: Option<Period>,
) -> Result<(Child, Opened)> {
    let path = std::path::absolute(folder.path()).map_err(|it| file_problem(folder.path(), it))?;
    let open = Open { folder: Folder::new(path), account, witness, period };
    command.env_remove(Passphrase::VARIABLE);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    // Out of the terminal's reach, so that Ctrl-C or a closed window does not end it.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);

    let mut child = command.spawn().map_err(not_started)?;
    match handshake(&mut child, passphrase, &open).map_err(not_started).flatten() {
        Ok(opened) => Ok((child, opened)),
        Err(problem) => {
            child.kill().and_then(|()| child.wait()).ok();
            Err(problem)
        }
    }
}

fn handshake(
    child: &mut Child,
    passphrase: &Passphrase,
    open: &Open,
) -> io::Result<Result<Opened>> {
    let pipes = child.stdin.as_mut().zip(child.stdout.as_mut());
    let (input, output) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
    let length = u16::try_from(passphrase.as_bytes().len()).map_err(io::Error::other)?;
    input.write_all(&length.to_be_bytes())?;
    input.write_all(passphrase.as_bytes())?;
    wire::send(input, open)?;
    wire::receive(BufReader::new(output))
}

fn not_started(error: io::Error) -> Problem {
    let message = format!("the signer's process did not start: {error}");
    Problem::failed("signer-not-started", message, "Opening a keystore takes 256 MiB of memory.")
}

/// The whole life of a signer's process. It talks on standard input and output.
pub fn serve() -> io::Result<()> {
    forbid_inspection()?;
    let mut input = unbuffered_stdin()?;
    let passphrase = read_passphrase(&mut input)?;
    let mut input = BufReader::new(input);
    let Open { folder, account, witness, period } = wire::receive(&mut input)?;
    let opened = Signer::open(&folder, account, &passphrase, &witness);
    drop(passphrase);

    let report = |opened: Result<Opened>| wire::send(io::stdout(), &opened);
    let mut signer = match opened {
        Ok(signer) => signer,
        Err(problem) => return report(Err(problem)),
    };
    let (enrolment, activity) = (signer.enrolment().clone(), signer.activity());
    let Some(period) = period else {
        report(Ok(Opened { enrolment, activity, until: None }))?;
        while let Ok(ask @ (Ask::Sign(_) | Ask::Revoke(_))) = wire::receive(&mut input) {
            wire::send(io::stdout(), &answer(&mut signer, &ask))?;
        }
        return Ok(());
    };
    match Daemon::listen(&folder, account, period) {
        Ok(daemon) => {
            report(Ok(Opened { enrolment, activity, until: Some(daemon.until()) }))?;
            daemon.run(signer);
            Ok(())
        }
        Err(problem) => report(Err(problem)),
    }
}

pub(crate) fn answer(signer: &mut Signer, ask: &Ask) -> Reply {
    match ask {
        Ask::Sign(request) => return signer.sign(request, Timestamp::now()),
        Ask::Revoke(id) => signer.revoke(*id)?,
        Ask::Lock => {}
    }
    Ok(Vec::new())
}

fn read_passphrase(input: &mut File) -> io::Result<Passphrase> {
    let mut length = [0; 2];
    input.read_exact(&mut length)?;
    let mut bytes = Zeroizing::new(vec![0; u16::from_be_bytes(length).into()]);
    input.read_exact(&mut bytes)?;
    let text = str::from_utf8(&bytes).map_err(io::Error::other)?;
    Passphrase::new(text.to_owned()).map_err(io::Error::other)
}

/// The standard library's own buffer would keep the passphrase for as long as the process lives.
fn unbuffered_stdin() -> io::Result<File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned();
    handle.map(File::from)
}

/// No core dump, and on Linux no debugger or `/proc/PID/mem` for other programs of the same user.
fn forbid_inspection() -> io::Result<()> {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, setrlimit};
        setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
    }
    #[cfg(target_os = "linux")]
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
    Ok(())
}
