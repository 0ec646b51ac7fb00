//! URLs that may hold an API key.

use std::{fmt, str::FromStr};

use avalanche_ai_types::{Problem, Result, wire};
use serde::{Deserialize, Deserializer};
use url::{Host, Url};

/// An `http` or `https` URL.
///
/// Providers put keys in the path, query or user name, so it displays as its host and port alone
/// and cannot be serialized.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Endpoint(Url);

impl Endpoint {
    /// The whole URL, to send a request to and for nothing else.
    pub fn expose(&self) -> Url {
        self.0.clone()
    }

    /// The endpoint with `path` added to its own path. The query stays.
    #[must_use]
    pub fn join(&self, path: &str) -> Self {
        let mut url = self.0.clone();
        let base = self.0.path().trim_end_matches('/');
        url.set_path(&format!("{base}/{}", path.trim_start_matches('/')));
        Self(url)
    }

    /// Whether the host is this machine.
    pub fn is_loopback(&self) -> bool {
        match self.0.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    }

    /// Whether requests are encrypted.
    pub fn is_tls(&self) -> bool {
        self.0.scheme() == "https"
    }
}

impl FromStr for Endpoint {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let cause = match Url::parse(text.trim()) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => return Ok(Self(url)),
            Ok(_) => "it does not start with http:// or https://".to_owned(),
            Err(error) => error.to_string(),
        };
        let hint = "Write it in full, such as http://127.0.0.1:8545.";
        Err(Problem::input("bad-url", format!("the URL is not valid: {cause}"), hint))
    }
}

impl<'de> Deserialize<'de> for Endpoint {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        wire::text::deserialize(deserializer)
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.host_str().unwrap_or_default())?;
        self.0.port().map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
