//! Where a profile's ledger is, and taking it elsewhere.

use std::{path::PathBuf, sync::Arc};

use avalanche_ai_evidence::tree::Head;
use avalanche_ai_store::{Ledger, LedgerFiles, Location, Store};
use avalanche_ai_types::{Problem, Result};

use crate::{Runtime, Setup, config::Config, home::Home, team::no_team};

/// For the command line.
#[doc(hidden)]
impl Runtime {
    /// The ledger alone and not yet checked, so that a damaged one can be verified and exported.
    pub async fn unchecked_ledger(setup: &Setup) -> Result<Ledger> {
        let home = setup.locate()?;
        let config = Config::load(&home)?;
        Ok(Ledger::unchecked(store(&home, &config).await?, files(&home, &config)))
    }

    /// Moves the profile's SQLite store to the database of `[store]`, and checks it there. Returns
    /// that database's name and its tree.
    pub async fn copy_store(
        setup: &Setup,
        progress: impl FnMut(u64, u64) + Send + 'static,
    ) -> Result<(String, Head)> {
        let home = setup.locate()?;
        let url = Config::load(&home)?.store.url(&home)?.ok_or_else(no_team)?;
        let file = existing_database(&home)?;
        // Signed first, so that the key vouches for every record that arrives.
        let signed = alone(&home, Location::Sqlite(file.clone())).await?.checkpoint().await?.head();
        avalanche_ai_store::move_to_postgres(&file, &url, progress).await?;
        let copy = alone(&home, Location::Postgres(url.clone())).await?;
        let head = copy.verify(&mut |_, _| ()).await?;
        copy.check_extends(signed).await?;
        Ok((url.to_string(), head))
    }
}

/// Opens the ledger and makes its start-up check.
pub(crate) async fn open(home: &Home, config: &Config) -> Result<Ledger> {
    let ledger = Ledger::open(store(home, config).await?, files(home, config)).await?;
    if config.store.is_shared() {
        ledger.claim().await?;
    }
    Ok(ledger)
}

pub(crate) fn files(home: &Home, config: &Config) -> LedgerFiles {
    LedgerFiles {
        key: key(home),
        mirror: config.evidence.mirror.as_ref().map(|path| home.folder().join(path)),
    }
}

async fn store(home: &Home, config: &Config) -> Result<Arc<dyn Store>> {
    home.create()?;
    let own = Location::Sqlite(database(home));
    let Some(url) = config.store.url(home)? else { return avalanche_ai_store::open(&own).await };
    let shared = avalanche_ai_store::open(&Location::Postgres(url.clone())).await?;
    // One commit would begin a second ledger, which knows nothing of what the first has spent.
    if database(home).exists()
        && shared.size().await? == 0
        && avalanche_ai_store::open(&own).await?.size().await? > 0
    {
        let message = format!("PostgreSQL at {url} is empty, and this profile has a SQLite ledger");
        let hint = "Run `avalanche-ai store copy`, or begin a new ledger under a new --profile.";
        return Err(Problem::input("store-not-copied", message, hint));
    }
    Ok(shared)
}

/// An unchecked ledger with no mirror.
pub(crate) async fn alone(home: &Home, location: Location) -> Result<Ledger> {
    let files = LedgerFiles { key: key(home), mirror: None };
    Ok(Ledger::unchecked(avalanche_ai_store::open(&location).await?, files))
}

pub(crate) fn existing_database(home: &Home) -> Result<PathBuf> {
    Some(database(home)).filter(|file| file.exists()).ok_or_else(|| {
        let message = format!("there is no {}", database(home).display());
        Problem::input("no-ledger", message, "Check --profile and AVALANCHE_AI_HOME.")
    })
}

pub(crate) fn database(home: &Home) -> PathBuf {
    home.data().join("ledger.db")
}

fn key(home: &Home) -> PathBuf {
    home.data().join("ledger.key")
}
