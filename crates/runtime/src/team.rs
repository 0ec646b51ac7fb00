//! The `[store]` table, and what the servers that share a store must agree on.

use avalanche_ai_store::{Expect, PostgresUrl, StoreError, Write};
use avalanche_ai_types::{Digest, Problem, Result};
use serde::Deserialize;

use crate::{Runtime, Setup, home::Home};

const TEAM: &str = "team";
/// The key of the document that holds the digest of the team's policy.
const POLICY: &str = "policy";

/// The `[store]` table. It has no `Debug`, since the URL holds a password.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StoreConfig {
    url: Option<String>,
    url_env: Option<String>,
}

impl StoreConfig {
    /// Whether the store is a team's, and not the profile's own SQLite file.
    pub fn is_shared(&self) -> bool {
        self.url.is_some() || self.url_env.is_some()
    }

    pub(crate) fn variable(&self) -> Option<&str> {
        self.url_env.as_deref()
    }

    /// The team's database. A variable that is not set is an error, and never means SQLite.
    pub(crate) fn url(&self, home: &Home) -> Result<Option<PostgresUrl>> {
        let refuse = |message: &str, hint: &str| {
            Problem::input("bad-config", message, hint).at(home.config().display())
        };
        let url = match (&self.url, &self.url_env) {
            (None, None) => return Ok(None),
            (Some(url), None) => url.clone(),
            (Some(_), Some(_)) => return Err(refuse("[store] has url and url_env", "Keep one.")),
            (None, Some(name)) if !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') => {
                return Err(refuse(
                    "store.url_env is no variable's name",
                    "A URL goes in store.url.",
                ));
            }
            (None, Some(name)) => std::env::var(name).map_err(|_| {
                refuse(
                    &format!("store.url_env names {name}, which is not set"),
                    "Set it to the URL.",
                )
            })?,
        };
        PostgresUrl::parse(&url, home.folder()).map(Some)
    }
}

impl Runtime {
    /// Makes this profile's policy the team's, and returns its digest.
    #[doc(hidden)]
    pub async fn adopt_policy(setup: Setup) -> Result<Digest> {
        let runtime = Self::assemble(setup).await?;
        if !runtime.config().store.is_shared() {
            return Err(no_team());
        }
        let digest = runtime.gate().policy().digest();
        runtime.store().commit(Write::put(TEAM, POLICY, &digest)?.into()).await?;
        runtime.gate().books().policy_history.confirm_loaded().await?;
        Ok(digest)
    }

    /// Refuses to work under another policy than the team's, which is at first its first server's.
    /// Otherwise the laxest server would set the rules and caps for all.
    pub(crate) async fn check_team_policy(&self) -> Result<()> {
        if !self.config().store.is_shared() {
            return Ok(());
        }
        let ours = self.gate().policy().digest();
        let teams: Digest = loop {
            if let Some(stored) = self.store().get(TEAM, POLICY).await? {
                break stored.read()?;
            }
            let first = Write::put(TEAM, POLICY, &ours)?.expect(Expect::Absent);
            if let Err(StoreError::Other(problem)) = self.store().commit(first.into()).await {
                return Err(problem);
            }
        };
        if ours == teams {
            return Ok(());
        }
        let message = format!("the policy loaded here is {ours}, and the team's is {teams}");
        let hint = "Install the team's policy.toml and restart. To change the team's policy, run \
            `avalanche-ai store adopt-policy` where the new file is.";
        Err(Problem::failed("policy-differs", message, hint))
    }
}

pub(crate) fn no_team() -> Problem {
    let hint = "Set url or url_env under [store] in config.toml. docs/teams.md has an example.";
    Problem::input("no-team-store", "no PostgreSQL database is set up", hint)
}
