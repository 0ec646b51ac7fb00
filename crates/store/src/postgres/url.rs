//! Where the server is, and how to trust it.

use std::{
    fmt,
    net::IpAddr,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use avalanche_ai_types::{Problem, Result};
use percent_encoding::percent_decode_str;
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres::{
    Config,
    config::{Host, SslMode, TargetSessionAttrs},
};
use tokio_postgres_rustls::MakeRustlsConnect;

const DEFAULT_PATIENCE: Duration = Duration::from_secs(20);

/// A PostgreSQL database. It prints as its hosts and name, and never with its password.
#[derive(Clone, PartialEq, Eq)]
pub struct PostgresUrl {
    pub(super) config: Box<Config>,
    /// The file of authorities to trust in place of the system's.
    roots: Option<PathBuf>,
}

impl PostgresUrl {
    /// Reads a `postgres://` URL. A relative `sslrootcert` starts at `folder`.
    ///
    /// No error quotes the text, since a mistyped URL may have its password anywhere.
    pub fn parse(url: &str, folder: &Path) -> Result<Self> {
        let url = url.trim();
        if !["postgres://", "postgresql://"].iter().any(|scheme| url.starts_with(scheme)) {
            return Err(refuse("it does not start with postgres://"));
        }
        let (login, rest) = url.split_at(url.find('@').unwrap_or(0));
        if rest.matches('@').count() > 1 {
            return Err(refuse("it has more than one @"));
        }
        let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (mut mode, mut roots, mut others) = (None, None, Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", value)) => {
                    roots = Some(percent_decode_str(value).decode_utf8_lossy());
                }
                _ => others.push(pair),
            }
        }
        let mut config: Config = format!("{login}{address}?{}", others.join("&"))
            .parse()
            .map_err(|_| refuse("its port, or one of its parameters, is wrong or unknown"))?;
        if config.get_hosts().is_empty() {
            return Err(refuse("it names no host"));
        }

        // Encryption that does not check who answers is not offered.
        let encrypted = match mode {
            None | Some("prefer" | "allow") => roots.is_some() || !is_local(&config),
            Some("require" | "verify-ca" | "verify-full") => true,
            Some("disable") => false,
            Some(_) => return Err(refuse("its sslmode is neither verify-full nor disable")),
        };
        config.ssl_mode(if encrypted { SslMode::Require } else { SslMode::Disable });
        // A standby would answer with an older ledger.
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
        config.keepalives_idle(Duration::from_secs(10)).keepalives_interval(Duration::from_secs(5));
        config.tcp_user_timeout(Duration::from_secs(30));
        if config.get_application_name().is_none() {
            config.application_name("avalanche-ai");
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(DEFAULT_PATIENCE);
        }
        let roots = roots.filter(|file| file != "system").map(|file| folder.join(&*file));
        Ok(Self { config: Box::new(config), roots })
    }

    /// Whether connections use TLS, which always checks the server's certificate and name.
    pub fn is_encrypted(&self) -> bool {
        self.config.get_ssl_mode() == SslMode::Require
    }

    /// How long to try to reach one host.
    pub(super) fn patience(&self) -> Duration {
        self.config.get_connect_timeout().copied().unwrap_or(DEFAULT_PATIENCE)
    }

    pub(super) fn tls(&self) -> Result<MakeRustlsConnect> {
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(Problem::internal)?;
        let builder = match &self.roots {
            _ if !self.is_encrypted() => builder.with_root_certificates(RootCertStore::empty()),
            Some(file) => builder.with_root_certificates(read_roots(file)?),
            None => builder.with_platform_verifier().map_err(|it| no_roots("the system", it))?,
        };
        Ok(MakeRustlsConnect::new(builder.with_no_client_auth()))
    }
}

impl fmt::Display for PostgresUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ports = self.config.get_ports().iter().chain([&5432]).cycle();
        let hosts = self.config.get_hosts().iter().zip(ports).map(|(host, port)| match host {
            Host::Tcp(name) if name.contains(':') => format!("[{name}]:{port}"),
            Host::Tcp(name) => format!("{name}:{port}"),
            #[cfg(unix)]
            Host::Unix(folder) => folder.display().to_string(),
        });
        let database = self.config.get_dbname().unwrap_or_default();
        write!(f, "{}/{database}", hosts.collect::<Vec<_>>().join(","))
    }
}

impl fmt::Debug for PostgresUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn is_local(config: &Config) -> bool {
    let local = |host: &Host| match host {
        Host::Tcp(name) => name.parse().map_or(name == "localhost", |it: IpAddr| it.is_loopback()),
        #[cfg(unix)]
        Host::Unix(_) => true,
    };
    config.get_hosts().iter().all(local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

fn read_roots(file: &Path) -> Result<RootCertStore> {
    let pem = std::fs::read(file).map_err(|error| no_roots(file.display(), error))?;
    let mut roots = RootCertStore::empty();
    for certificate in
        CertificateDer::pem_slice_iter(pem.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&pem))
    {
        let certificate = certificate.map_err(|error| no_roots(file.display(), error))?;
        roots.add(certificate).map_err(|error| no_roots(file.display(), error))?;
    }
    if roots.is_empty() { Err(no_roots(file.display(), "it has none in PEM")) } else { Ok(roots) }
}

fn no_roots(source: impl fmt::Display, cause: impl fmt::Display) -> Problem {
    let message = format!("cannot read root certificates from {source}: {cause}");
    Problem::input("bad-store-url", message, "Set sslrootcert to your authority's PEM file.")
}

fn refuse(fault: &str) -> Problem {
    let hint = "Write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for an @ in the \
        password and %25 for a %. docs/teams.md lists the parameters.";
    Problem::input("bad-store-url", format!("the store's URL is not usable: {fault}"), hint)
}
