//! Running another program: with no shell, no secrets, a time limit and bounded output.

use std::{
    collections::VecDeque,
    env,
    path::{Path, PathBuf},
    pin::pin,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use avalanche_ai_types::{Problem, Result};
use futures::future::join;
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    process::Command,
    time::timeout,
};

/// How much is kept of the start of each stream, and of its end.
const KEPT_BYTES: usize = 16 << 10;

/// How long the streams of a program that has ended may stay open.
const GRACE: Duration = Duration::from_secs(2);

/// The only variables that a program inherits.
#[rustfmt::skip]
const INHERITED: &[&str] = &[
    "PATH", "HOME", "LANG", "TMPDIR", "FOUNDRY_PROFILE",
    "SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP",
];

pub(super) struct Finished {
    /// None if the time ran out.
    pub(super) status: Option<ExitStatus>,
    /// Standard output, then standard error.
    pub(super) output: String,
    pub(super) is_cut: bool,
}

/// A program on the `PATH`. Relative entries are passed over, since they lead into the project.
pub(super) fn find(name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    let path = env::var_os("PATH")?;
    env::split_paths(&path).map(|it| it.join(&file)).find(|it| it.is_absolute() && it.is_file())
}

/// The same, or the problem that it is not installed.
pub(super) fn require(name: &str) -> Result<PathBuf> {
    find(name).ok_or_else(|| {
        Problem::input("no-program", format!("`{name}` is not on the PATH"), "Install it.")
    })
}

pub(super) fn command(program: &Path, folder: &Path) -> Command {
    let mut command = Command::new(program);
    let inherited = INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?)));
    command.current_dir(folder).env_clear().envs(inherited).env("NO_COLOR", "1").env("CI", "1");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    #[cfg(unix)]
    command.process_group(0);
    command
}

/// Runs a [`command`]. Whatever it started is killed when it ends, times out or is dropped.
pub(super) async fn run(mut command: Command, limit: Duration) -> Result<Finished> {
    let program = Path::new(command.as_std().get_program()).display().to_string();
    let failed = |error| {
        let hint = "Check that it is installed and can be executed.";
        Problem::failed("no-program", format!("cannot run {program}: {error}"), hint)
    };
    let mut child = command.spawn().map_err(failed)?;
    let tree = child.id().map(Tree);
    let (mut out, mut err) = (Kept::default(), Kept::default());
    let status = {
        let mut reading = pin!(join(out.read(child.stdout.take()), err.read(child.stderr.take())));
        let mut waiting = pin!(timeout(limit, child.wait()));
        let (status, is_read) = tokio::select! {
            status = &mut waiting => (status, false),
            _ = &mut reading => (waiting.await, true),
        };
        drop(tree);
        if !is_read {
            drop(timeout(GRACE, reading).await);
        }
        status.ok().transpose().map_err(failed)?
    };
    let is_cut = out.dropped + err.dropped > 0;
    Ok(Finished { status, output: out.text() + &err.text(), is_cut })
}

/// Text without the lines that hold a secret, since the ledger is permanent.
pub(super) fn without_secrets(text: &str, known: &[avalanche_ai_types::Address]) -> String {
    let holds_secret = |text: &str| avalanche_ai_words::screen(text, known).is_err();
    let mut text = text.to_owned();
    // A key can span lines, or have its label on the line above.
    for span in [1, 3, usize::MAX] {
        if !holds_secret(&text) {
            break;
        }
        let lines: Vec<&str> = text.lines().collect();
        let parts = lines.chunks(span).map(|it| it.join("\n"));
        let parts = parts.map(|it| {
            if holds_secret(&it) { "[withheld: it looks like a key]".into() } else { it }
        });
        text = if text.contains("PRIVATE KEY-----") {
            "[withheld: it holds a key]".to_owned()
        } else {
            parts.collect::<Vec<String>>().join("\n")
        };
    }
    text
}

/// The start and the end of a stream.
#[derive(Default)]
struct Kept {
    start: Vec<u8>,
    end: VecDeque<u8>,
    dropped: usize,
}

impl Kept {
    async fn read(&mut self, stream: Option<impl AsyncRead + Unpin>) {
        let (Some(mut stream), mut buffer) = (stream, vec![0; KEPT_BYTES]) else { return };
        while let Ok(length @ 1..) = stream.read(&mut buffer).await {
            let bytes = buffer.get(..length).unwrap_or_default();
            let (start, end) = bytes.split_at(length.min(KEPT_BYTES - self.start.len()));
            self.start.extend(start);
            self.end.extend(end);
            let excess = self.end.len().saturating_sub(KEPT_BYTES);
            self.end.drain(..excess);
            self.dropped = self.dropped.saturating_add(excess);
        }
    }

    fn text(mut self) -> String {
        if self.dropped > 0 {
            self.start.extend(format!("\n[{} bytes left out]\n", self.dropped).bytes());
        }
        self.start.extend(self.end);
        String::from_utf8_lossy(&self.start).into_owned()
    }
}

/// Kills a process and all that it started, when dropped.
struct Tree(u32);

#[cfg(unix)]
impl Drop for Tree {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process, kill_process_group};
        // Linux lists each thread's children, which finds those that have left the group.
        let children = |parent: u32| {
            let threads = std::fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten();
            let lists = threads
                .flatten()
                .flat_map(|it| std::fs::read_to_string(it.path().join("children")));
            lists.collect::<String>().split_whitespace().flat_map(str::parse).collect::<Vec<u32>>()
        };
        let (mut unvisited, mut all) = (vec![self.0], Vec::new());
        while let Some(process) = unvisited.pop() {
            unvisited.extend(children(process));
            all.extend(i32::try_from(process).ok().and_then(Pid::from_raw));
        }
        for (at, &process) in all.iter().enumerate() {
            // These fail only for what has ended already.
            let _ = kill_process_group(process, Signal::KILL);
            if at > 0 {
                let _ = kill_process(process, Signal::KILL);
            }
        }
    }
}

#[cfg(not(unix))]
impl Drop for Tree {
    fn drop(&mut self) {
        let mut kill = std::process::Command::new("taskkill");
        let _ = kill.args(["/T", "/F", "/PID", &self.0.to_string()]).output();
    }
}
