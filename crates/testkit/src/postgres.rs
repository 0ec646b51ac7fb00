//! A real PostgreSQL server on a loopback port, in a temporary folder.

use std::{
    fs::{self, File},
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Command},
    sync::Mutex,
    time::{Duration, Instant},
};

use tempfile::TempDir;

/// PostgreSQL refuses to run as root, so root runs it as `nobody`.
#[cfg(unix)]
const NOBODY: u32 = 65534;

/// The tests end its processes and not the machine, so nothing needs to reach the disk.
const SETTINGS: &str = "
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
shared_buffers = 16MB
fsync = off
";

/// A server with one empty database, whose owner is no superuser. It stops when it is dropped.
pub struct Postgres {
    folder: TempDir,
    port: u16,
    process: Mutex<Option<Child>>,
}

impl Postgres {
    /// The password in [`Self::url`].
    pub const PASSWORD: &str = "larch-cone-0451";

    /// A server that offers no TLS.
    pub fn start() -> Self {
        Self::create().serve("host", "scram-sha-256")
    }

    /// A server that checks no password, which spares thousands of short commands its hashing.
    pub fn trusting() -> Self {
        Self::create().serve("host", "trust")
    }

    /// A server that insists on TLS, with a certificate for `localhost` by [`Self::authority`].
    pub fn with_tls() -> Self {
        let server = Self::create();
        let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        for rest in [
            "-subj /CN=authority -keyout authority.key -out authority.pem",
            "-subj /CN=stranger -keyout stranger.key -out stranger.pem",
            "-subj /CN=localhost -keyout data/server.key -out data/server.crt \
             -CA authority.pem -CAkey authority.key \
             -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE",
        ] {
            run(server.command("openssl").args(format!("{new} {rest}").split_whitespace()));
        }
        fs::write(server.file("data/postgresql.auto.conf"), "ssl = on\n").unwrap();
        server.serve("hostssl", "scram-sha-256")
    }

    /// The database's URL.
    pub fn url(&self) -> String {
        self.url_at(&format!("127.0.0.1:{}", self.port))
    }

    /// The database's URL by way of another name or a proxy.
    pub fn url_at(&self, address: &str) -> String {
        format!("postgres://team:{}@{address}/team", Self::PASSWORD)
    }

    /// The port, which stays the same across restarts.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// The certificate of the authority behind [`Self::with_tls`].
    pub fn authority(&self) -> PathBuf {
        self.file("authority.pem")
    }

    /// The certificate of an authority that has signed nothing.
    pub fn stranger(&self) -> PathBuf {
        self.file("stranger.pem")
    }

    /// Runs statements as a superuser, behind the program's back, and returns their rows.
    pub fn sql(&self, statements: &str) -> String {
        self.psql("team", statements)
    }

    /// Ends every process of the server at once, as a crash does.
    pub fn crash(&self) {
        if let Some(mut process) = self.process.lock().unwrap().take() {
            let _ = self.command(program("pg_ctl")).args(["stop", "-WD", "data", "-mi"]).output();
            let _ = process.wait();
        }
    }

    /// Crashes the server if it runs, and returns once it has recovered.
    pub fn restart(&self) {
        self.crash();
        assert!(self.launch(), "{}", self.log());
    }

    fn create() -> Self {
        let mut folder = tempfile::tempdir().unwrap();
        #[cfg(unix)]
        if owner(folder.path()) == 0 {
            // Root's own temporary folder may be closed to others.
            folder = tempfile::tempdir_in("/tmp").unwrap();
            std::os::unix::fs::chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let server = Self { folder, port: 0, process: Mutex::default() };
        let options = "-D data -U admin -A trust -E UTF8 --locale C --no-sync";
        run(server.command(program("initdb")).args(options.split(' ')));
        server
    }

    fn serve(mut self, connection: &str, method: &str) -> Self {
        let access = format!(
            "host all admin 127.0.0.1/32 trust\n{connection} all team 127.0.0.1/32 {method}\n"
        );
        fs::write(self.file("data/pg_hba.conf"), access).unwrap();
        fs::write(self.file("data/postgresql.conf"), SETTINGS).unwrap();
        let started = free_ports().any(|port| {
            self.port = port;
            self.launch()
        });
        assert!(started, "{}", self.log());
        self.psql("postgres", &format!("CREATE USER team PASSWORD '{}'", Self::PASSWORD));
        self.psql("postgres", "CREATE DATABASE team OWNER team");
        self
    }

    fn launch(&self) -> bool {
        let mut command = self.command(program("postgres"));
        command.args(["-D", "data", "-p", &self.port.to_string()]);
        let process = ready(command, &self.file("log"), "ready to accept connections");
        process.map(|it| *self.process.lock().unwrap() = Some(it)).is_some()
    }

    fn psql(&self, database: &str, statements: &str) -> String {
        let mut command = self.command(program("psql"));
        command.env("PGOPTIONS", "-c search_path=avalanche_ai");
        command.args(["-XAtq", "-h", "127.0.0.1", "-U", "admin", "-p", &self.port.to_string()]);
        run(command.args(["-d", database, "-c", statements]))
    }

    pub(crate) fn command(&self, program: impl Into<PathBuf>) -> Command {
        let mut command = Command::new(program.into());
        command.current_dir(self.folder.path()).env_clear().env("LC_ALL", "C");
        command
            .env("HOME", self.folder.path())
            .envs(std::env::var_os("PATH").map(|it| ("PATH", it)));
        #[cfg(unix)]
        if owner(self.folder.path()) == NOBODY {
            use std::os::unix::process::CommandExt;
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn log(&self) -> String {
        fs::read_to_string(self.file("log")).unwrap_or_default()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}

/// Some ports to try, below those that the system hands out, one of which could go during a restart.
pub(crate) fn free_ports() -> impl Iterator<Item = u16> {
    let ports = (0..20).map(|_| fastrand::u16(10_000..30_000));
    ports.filter(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
}

/// Starts a server, and gives its process once its log has `sign`. None if it ends before that.
pub(crate) fn ready(mut command: Command, log: &Path, sign: &str) -> Option<Child> {
    let process = command.stderr(File::create(log).unwrap()).spawn();
    let mut process =
        process.unwrap_or_else(|it| panic!("{command:?}: {it}: run scripts/install-postgres"));
    let started = Instant::now();
    while !fs::read_to_string(log).unwrap_or_default().contains(sign) {
        if started.elapsed() > Duration::from_secs(60) {
            process.kill().unwrap();
        }
        if process.try_wait().unwrap().is_some() {
            return None;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Some(process)
}

/// A program of Debian's newest PostgreSQL, or else the one on the `PATH`.
fn program(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let folders = versions.map(|version| version.path().join("bin"));
    folders.filter(|it| it.join("initdb").exists()).max().unwrap_or_default().join(name)
}

fn run(command: &mut Command) -> String {
    let output = command.output();
    let output =
        output.unwrap_or_else(|it| panic!("{command:?}: {it}: run scripts/install-postgres"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
}

#[cfg(unix)]
fn owner(path: &Path) -> u32 {
    std::os::unix::fs::MetadataExt::uid(&fs::metadata(path).unwrap())
}
