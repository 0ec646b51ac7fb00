//! A real PgBouncer on a loopback port, in front of a test's PostgreSQL.

use std::{fs, path::Path, process::Child};

use crate::{
    Postgres,
    postgres::{free_ports, ready},
};

/// It stops when it is dropped.
pub struct PgBouncer<'a> {
    postgres: &'a Postgres,
    port: u16,
    process: Child,
}

impl<'a> PgBouncer<'a> {
    /// A pooler with these lines in its `[pgbouncer]` section, such as `pool_mode = session`.
    pub fn start(postgres: &'a Postgres, settings: &str) -> Self {
        let started = free_ports().find_map(|port| Some((port, launch(postgres, port, settings)?)));
        let (port, process) = started.expect("PgBouncer did not start");
        Self { postgres, port, process }
    }

    /// Stops it, and starts it on the same port with other settings.
    pub fn restart(&mut self, settings: &str) {
        self.stop();
        self.process = launch(self.postgres, self.port, settings).expect("PgBouncer did not start");
    }

    /// The database's URL by way of the pooler.
    pub fn url(&self) -> String {
        self.postgres.url_at(&format!("127.0.0.1:{}", self.port))
    }

    fn stop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Drop for PgBouncer<'_> {
    fn drop(&mut self) {
        self.stop();
    }
}

fn launch(postgres: &Postgres, port: u16, settings: &str) -> Option<Child> {
    let ini = format!(
        "[databases]\nteam = host=127.0.0.1 port={}\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
         auth_type = scram-sha-256\nauth_file = users.txt\n{settings}\n",
        postgres.port()
    );
    fs::write(postgres.file("pgbouncer.ini"), ini).unwrap();
    fs::write(postgres.file("users.txt"), format!("\"team\" \"{}\"\n", Postgres::PASSWORD))
        .unwrap();
    // Debian's is in a folder that only root's PATH has.
    let debians = Some("/usr/sbin/pgbouncer").filter(|it| Path::new(it).exists());
    let mut command = postgres.command(debians.unwrap_or("pgbouncer"));
    command.arg("pgbouncer.ini");
    ready(command, &postgres.file("pgbouncer.log"), "process up")
}
