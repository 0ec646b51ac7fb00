//! Where the tests find files and programs.

use std::{
    env::consts::{ARCH, EXE_SUFFIX, OS},
    path::{Path, PathBuf},
};

/// The root of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// A public test file in `../shared`. A checkout may lack that folder, so mark a test that reads it
/// `#[ignore = "reads ../shared"]`. `scripts/test` runs such tests where the folder is there.
pub fn shared(path: &str) -> PathBuf {
    let file = root().join("../shared").join(path);
    assert!(file.exists(), "{} is missing", file.display());
    file
}

/// A file of a pinned npm package.
pub fn npm(path: &str) -> PathBuf {
    let file = root().join("tooling/node_modules").join(path);
    assert!(file.exists(), "{} is missing: run scripts/install-tooling", file.display());
    file
}

/// Foundry's `anvil` or `cast` for this platform.
pub fn foundry(tool: &str) -> PathBuf {
    let os = match OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    let arch = if ARCH == "aarch64" { "arm64" } else { "amd64" };
    npm(&format!("@foundry-rs/{tool}-{os}-{arch}/bin/{tool}{EXE_SUFFIX}"))
}
