//! The real binary, in a home folder and a working directory of its own.

use std::{
    ffi::OsString,
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;
use toml::Table;

use crate::{Anvil, Postgres, model::ModelServer};

/// No built-in URL survives, so a test that forgets its network fails on loopback.
const SEALED: &str = r#"
default_network = "local"
networks.local.rpc_url = "http://127.0.0.1:9"
networks.fuji.rpc_url = "http://127.0.0.1:9"
networks.mainnet.rpc_url = "http://127.0.0.1:9"
"#;

/// One user's machine.
pub struct World {
    folder: TempDir,
    config: Table,
    env: Vec<(OsString, OsString)>,
}

impl Default for World {
    fn default() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let world = Self { folder, config: Table::new(), env: Vec::new() };
        fs::create_dir_all(world.home()).unwrap();
        fs::create_dir_all(world.project()).unwrap();
        world.configure(SEALED)
    }
}

impl World {
    /// The passphrase of [`Self::with_account`].
    pub const PASSPHRASE: &str = "seven tall larches";

    /// A world whose default network, `local`, is served at `url`.
    pub fn at(url: impl std::fmt::Display) -> Self {
        Self::default().configure(&format!("networks.local.rpc_url = \"{url}\""))
    }

    /// A world whose default network, `local`, is `anvil`.
    pub fn on(anvil: &Anvil) -> Self {
        Self::at(anvil.url())
    }

    /// Merges `toml` into `config.toml`.
    #[must_use]
    pub fn configure(mut self, toml: &str) -> Self {
        merge(&mut self.config, toml.parse().unwrap());
        fs::write(self.home().join("config.toml"), self.config.to_string()).unwrap();
        self
    }

    /// Has `model` drive the tasks.
    #[must_use]
    pub fn with_model(self, model: &ModelServer) -> Self {
        let world = self.configure(&model.toml());
        model.env().into_iter().fold(world, |world, (name, value)| world.env(name, value))
    }

    /// Keeps the store in `postgres`.
    #[must_use]
    pub fn with_store(self, postgres: &Postgres) -> Self {
        self.configure(&format!("store.url = \"{}\"", postgres.url()))
    }

    /// Another machine of this one's team: it has the same settings, policy, variables and ledger
    /// key, and none of the signer's files.
    pub fn teammate(&self) -> Self {
        self.cli(&["tasks", "list"]).ok();
        let other = Self { config: self.config.clone(), env: self.env.clone(), ..Self::default() };
        fs::create_dir(other.home().join("data")).unwrap();
        for file in ["config.toml", "policy.toml", "data/ledger.key"] {
            if self.home().join(file).exists() {
                fs::copy(self.home().join(file), other.home().join(file)).unwrap();
            }
        }
        other
    }

    /// Copies a kept home folder or a backup over this one's.
    #[must_use]
    pub fn with_home(self, folder: &Path) -> Self {
        copy(folder, &self.home());
        let settings = fs::read_to_string(folder.join("config.toml")).unwrap();
        self.configure(&settings)
    }

    /// Answers every passphrase prompt with `passphrase`, and makes keystores quick to open.
    #[must_use]
    pub fn with_passphrase(self, passphrase: &str) -> Self {
        self.env("AVALANCHE_AI_PASSPHRASE", passphrase).env("AVALANCHE_AI_KDF_COST", "10")
    }

    /// Imports anvil's first account, and with it the approver `operator`, under
    /// [`Self::PASSPHRASE`].
    #[must_use]
    pub fn with_account(self) -> Self {
        let world = self.with_passphrase(Self::PASSPHRASE);
        world.feed(&["signer", "import"], &Anvil::KEYS[0].to_string()).ok();
        world
    }

    /// Writes `policy.toml`.
    #[must_use]
    pub fn policy(self, toml: &str) -> Self {
        fs::write(self.home().join("policy.toml"), toml).unwrap();
        self
    }

    /// Sets a variable for every command. Only `PATH` is inherited.
    #[must_use]
    pub fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    /// The home folder.
    pub fn home(&self) -> PathBuf {
        self.folder.path().join("home")
    }

    /// The working directory.
    pub fn project(&self) -> PathBuf {
        self.folder.path().join("project")
    }

    /// Writes a file in the working directory, and returns its full path.
    pub fn file(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.project().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// The binary with `args`, ready to spawn, with its output piped.
    pub fn command(&self, args: &[&str]) -> Command {
        self.program(binary(), args)
    }

    fn program(&self, program: PathBuf, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        let inherited = ["PATH", "SYSTEMROOT"].map(|name| Some((name, std::env::var_os(name)?)));
        command
            .args(args)
            .current_dir(self.project())
            .env_clear()
            .envs(inherited.into_iter().flatten());
        // Only loopback bypasses a proxy, so a stray provider key reaches nobody.
        command.env("HTTPS_PROXY", "http://127.0.0.1:9");
        command.env("AVALANCHE_AI_HOME", self.home()).envs(self.env.iter().cloned());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs the binary as a person would, without `--json`.
    pub fn plain(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    /// Runs the binary with `--json`, and checks that it printed exactly one document.
    pub fn cli(&self, args: &[&str]) -> Ran {
        let ran = self.plain(&[args, &["--json"]].concat());
        assert!(!ran.json.is_null(), "not one JSON document: {ran:#?}");
        ran
    }

    /// Runs the binary with `input` on standard input.
    pub fn feed(&self, args: &[&str], input: &str) -> Ran {
        fed(self.command(args), input)
    }

    /// Runs the binary on a terminal, at which `input` is typed. All its output is in `stdout`.
    pub fn type_at(&self, args: &[&str], input: &str) -> Ran {
        // Through the environment, so that the shell which `script` starts takes each as one word.
        let words: Vec<_> = (0..args.len()).map(|at| format!("\"$ARGUMENT_{at}\"")).collect();
        let line = format!("\"$BINARY\" {}", words.join(" "));
        let mut script = self
            .program("script".into(), &["--quiet", "--return", "--command", &line, "/dev/null"]);
        script.env("BINARY", binary());
        script.envs(args.iter().enumerate().map(|(at, word)| (format!("ARGUMENT_{at}"), word)));
        fed(script, input)
    }

    /// `run OBJECTIVE --json`.
    pub fn run(&self, objective: &str) -> Ran {
        self.cli(&["run", objective])
    }

    /// `call TOOL --args JSON --json`.
    pub fn call(&self, tool: &str, arguments: Value) -> Ran {
        self.cli(&["call", tool, "--args", &arguments.to_string()])
    }

    /// The id of the process that `signer unlock` left running for `account`.
    #[cfg(unix)]
    pub fn signer_process(&self, account: alloy_primitives::Address) -> i32 {
        let lease = self.home().join(format!("data/signer/accounts/{account}/unlocked.json"));
        let lease: Value = serde_json::from_slice(&fs::read(lease).unwrap()).unwrap();
        let socket = text_at(&lease, "/socket").to_owned();
        let signer = async { tokio::net::UnixStream::connect(socket).await?.peer_cred() };
        crate::background::wait(signer).unwrap().pid().unwrap()
    }

    /// Edits the database behind the program's back.
    pub fn sql(&self, statements: &str) {
        let database = rusqlite::Connection::open(self.home().join("data/ledger.db")).unwrap();
        database.execute_batch(statements).unwrap();
    }

    /// Whether any file under the home folder holds `text`.
    pub fn home_holds(&self, text: &str) -> bool {
        fn holds(path: &Path, needle: &[u8]) -> bool {
            match fs::read_dir(path) {
                Ok(mut entries) => entries.any(|entry| holds(&entry.unwrap().path(), needle)),
                Err(_) => {
                    fs::read(path).is_ok_and(|it| it.windows(needle.len()).any(|it| it == needle))
                }
            }
        }
        holds(&self.home(), text.as_bytes())
    }
}

fn fed(mut command: Command, input: &str) -> Ran {
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output().unwrap().into()
    })
}

/// The `avalanche-ai` binary: the one that cargo built for a test, or the one beside a benchmark.
pub fn binary() -> PathBuf {
    let name = format!("avalanche-ai{}", std::env::consts::EXE_SUFFIX);
    let beside = || std::env::current_exe().unwrap().with_file_name(name);
    std::env::var_os("CARGO_BIN_EXE_avalanche-ai").map_or_else(beside, PathBuf::from)
}

fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::copy(from, to).unwrap();
        return;
    }
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        copy(&entry.path(), &to.join(entry.file_name()));
    }
}

fn merge(into: &mut Table, from: Table) {
    for (key, value) in from {
        match (into.get_mut(&key), value) {
            (Some(toml::Value::Table(inner)), toml::Value::Table(more)) => merge(inner, more),
            (_, value) => drop(into.insert(key, value)),
        }
    }
}

#[track_caller]
pub(crate) fn text_at<'a>(json: &'a Value, pointer: &str) -> &'a str {
    let found = json.pointer(pointer).and_then(Value::as_str);
    found.unwrap_or_else(|| panic!("no string at {pointer} in {json:#}"))
}

#[track_caller]
pub(crate) fn each_at<'a>(json: &'a Value, pointer: &str, field: &str) -> Vec<&'a str> {
    let list = json.pointer(pointer).and_then(Value::as_array);
    let list = list.unwrap_or_else(|| panic!("no list at {pointer} in {json:#}"));
    list.iter().map(|item| item[field].as_str().unwrap_or_default()).collect()
}

/// How a command ended.
#[derive(Debug)]
pub struct Ran {
    /// The exit code, or none after a signal.
    pub code: Option<i32>,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
    /// Standard output as JSON, or null.
    pub json: Value,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let json = serde_json::from_slice(&output.stdout).unwrap_or_default();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
            json,
        }
    }
}

impl Ran {
    /// Checks the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout: {}\nstderr: {}", self.stdout, self.stderr);
        self
    }

    /// Checks that the command completed.
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Checks the exit code, and that the error's code, message or hint holds `text`.
    #[track_caller]
    pub fn fails(self, code: i32, text: &str) -> Self {
        let ran = self.exits(code);
        let said =
            ["code", "message", "hint"].map(|field| ran.text(&format!("/error/{field}"))).join(" ");
        assert!(said.contains(text), "{text:?} is not in {said:?}");
        ran
    }

    /// The string at a JSON pointer.
    #[track_caller]
    pub fn text(&self, pointer: &str) -> &str {
        text_at(&self.json, pointer)
    }

    /// The `field` of each item of the list at a JSON pointer.
    #[track_caller]
    pub fn each(&self, pointer: &str, field: &str) -> Vec<&str> {
        each_at(&self.json, pointer, field)
    }

    /// The task's id.
    #[track_caller]
    pub fn id(&self) -> &str {
        self.text("/id")
    }

    /// The task's answer.
    #[track_caller]
    pub fn answer(&self) -> &str {
        self.text("/answer")
    }

    /// The tools that the task called.
    #[track_caller]
    pub fn tools(&self) -> Vec<&str> {
        self.each("/calls", "tool")
    }

    /// The values of the task's facts of this name.
    #[track_caller]
    pub fn facts(&self, name: &str) -> Vec<&str> {
        let facts = self.each("/facts", "name").into_iter().zip(self.each("/facts", "value"));
        facts.filter(|(it, _)| *it == name).map(|(_, value)| value).collect()
    }

    /// The value of the task's first fact of this name.
    #[track_caller]
    pub fn fact(&self, name: &str) -> &str {
        let first = self.facts(name).first().copied();
        first.unwrap_or_else(|| panic!("no fact {name} in {}", self.stdout))
    }

    /// A verifier's verdict on the task, if it gave one.
    #[track_caller]
    pub fn verdict(&self, kind: &str) -> Option<&str> {
        let place = self.each("/verifications", "kind").iter().position(|it| *it == kind)?;
        self.each("/verifications", "verdict").get(place).copied()
    }
}
