//! The SQLite backend.

use avalanche_ai_store::Location;
use tempfile::TempDir;

fn fresh() -> (TempDir, Location) {
    let home = TempDir::new().unwrap();
    let location = Location::Sqlite(home.path().join("profile/store.db"));
    (home, location)
}

store_suite!(fresh());
