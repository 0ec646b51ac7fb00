//! Where a profile's ledger is.

use std::sync::Arc;

use avalanche_ai_store::{Ledger, LedgerFiles, Location, Store};
use avalanche_ai_types::Result;

use crate::{Runtime, Setup, config::Config, home::Home};

impl Runtime {
    /// The ledger alone and not yet checked, so that a damaged one can be verified and exported.
    #[doc(hidden)]
    pub async fn unchecked_ledger(setup: &Setup) -> Result<Ledger> {
        let home = Home::locate(setup.home.clone(), setup.profile.as_deref())?;
        let config = Config::load(&home)?;
        Ok(Ledger::unchecked(store(&home).await?, files(&home, &config)))
    }
}

/// Opens the ledger and makes its start-up check.
pub(crate) async fn open(home: &Home, config: &Config) -> Result<Ledger> {
    Ledger::open(store(home).await?, files(home, config)).await
}

pub(crate) fn files(home: &Home, config: &Config) -> LedgerFiles {
    LedgerFiles {
        key: home.data().join("ledger.key"),
        mirror: config.evidence.mirror.as_ref().map(|path| home.folder().join(path)),
    }
}

async fn store(home: &Home) -> Result<Arc<dyn Store>> {
    home.create()?;
    avalanche_ai_store::open(&Location::Sqlite(home.data().join("ledger.db"))).await
}
