//! Where a profile keeps its settings and data.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use avalanche_ai_signer_client::Folder;
use avalanche_ai_types::{Problem, Result, text::quoted};

/// Far more than any settings file needs.
const MAX_SETTINGS_BYTES: u64 = 4 << 20;

/// One profile's folder. Settings are at its top, and all that the program writes is in `data`.
#[derive(Clone, Debug)]
pub struct Home {
    base: PathBuf,
    folder: PathBuf,
}

impl Home {
    /// The folder of `profile` under `base`, which is by default `AVALANCHE_AI_HOME` or else the
    /// platform's data folder. Nothing is created.
    pub fn locate(base: Option<PathBuf>, profile: Option<&str>) -> Result<Self> {
        let base = base
            .or_else(|| {
                std::env::var_os("AVALANCHE_AI_HOME").filter(|it| !it.is_empty()).map(Into::into)
            })
            .or_else(|| Some(directories::BaseDirs::new()?.data_local_dir().join("avalanche-ai")))
            .and_then(|base| std::path::absolute(base).ok())
            .ok_or_else(|| {
                Problem::input("no-home", "there is no data folder", "Set AVALANCHE_AI_HOME.")
            })?;
        let folder = match profile {
            None | Some("default") => base.clone(),
            Some(name) => base.join("profiles").join(profile_name(name)?),
        };
        Ok(Self { base, folder })
    }

    /// Creates the folder, readable by its owner alone, if it does not exist.
    pub fn create(&self) -> Result<()> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(self.data()).map_err(|error| {
            let message = format!("cannot create {}: {error}", self.data().display());
            Problem::failed(
                "no-home",
                message,
                "Point AVALANCHE_AI_HOME at a folder you can write.",
            )
        })
    }

    /// The home folder, which holds every profile.
    pub fn base(&self) -> &Path {
        &self.base
    }

    /// The profile's folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The settings file.
    pub fn config(&self) -> PathBuf {
        self.folder.join("config.toml")
    }

    /// The operator's rules.
    pub fn policy(&self) -> PathBuf {
        self.folder.join("policy.toml")
    }

    /// The operator's own domains.
    pub fn domains(&self) -> PathBuf {
        self.folder.join("domains")
    }

    /// The ledger, keys and locks.
    pub fn data(&self) -> PathBuf {
        self.folder.join("data")
    }

    /// The signer's accounts and approvers.
    pub fn signer(&self) -> Folder {
        Folder::new(self.data().join("signer"))
    }

    /// What no tool may read or write, in any profile.
    pub(crate) fn protected(&self) -> Vec<PathBuf> {
        let names = ["config.toml", "policy.toml", "domains", "data", "profiles"];
        names.iter().map(|name| self.base.join(name)).collect()
    }
}

fn profile_name(name: &str) -> Result<&str> {
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    if plain && (1..=64).contains(&name.len()) {
        return Ok(name);
    }
    let message = format!("{} is not a profile name", quoted(name));
    Err(Problem::input("bad-profile", message, "Use up to 64 letters, digits, - and _."))
}

/// The text of a settings file, or none if there is no such file. Any other failure is an error,
/// so that unreadable rules never pass for no rules.
pub(crate) fn read_settings(path: &Path) -> Result<Option<String>> {
    let text = fs::metadata(path).and_then(|metadata| match metadata.len() {
        0..=MAX_SETTINGS_BYTES => fs::read_to_string(path),
        _ => Err(io::Error::other(format!("it is over {MAX_SETTINGS_BYTES} bytes"))),
    });
    match text {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => {
            // Notepad adds this ending, and Explorer hides it.
            let misnamed = path.with_extension("toml.txt");
            if !misnamed.exists() {
                return Ok(None);
            }
            let message = format!("{} ends in .txt, so it would not be read", misnamed.display());
            Err(Problem::input("bad-config", message, "Take .txt off its name, or move it away."))
        }
        Err(error) => Err(Problem::input(
            "bad-config",
            format!("cannot read {}: {error}", path.display()),
            "Make it a readable text file, saved as UTF-8.",
        )),
    }
}
