//! Which local files a tool may reach.

use std::{
    ffi::OsStr,
    fs::File,
    io::{self, Read},
    path::{Component, Path, PathBuf},
};

use avalanche_ai_types::{Problem, Result, text::quoted};
use avalanche_ai_words::among;

use crate::project::check_project;

/// The project folder, and what no file argument may reach wherever it is.
#[derive(Clone, Debug)]
pub struct Files {
    root: PathBuf,
    protected: Vec<PathBuf>,
}

impl Files {
    /// Files under `root`, less the `protected` files and folders.
    pub fn new(root: PathBuf, protected: Vec<PathBuf>) -> Self {
        Self { root, protected }
    }

    /// The project folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where a path inside the project folder really leads. It need not exist yet.
    pub fn inside(&self, path: &str) -> Result<PathBuf> {
        check_project(&self.root)?;
        let real = self.anywhere(path)?;
        self.relative(path, &real)?;
        Ok(real)
    }

    /// The part of `real`, where `path` leads, that is below the project folder.
    pub fn relative<'a>(&self, path: &str, real: &'a Path) -> Result<&'a Path> {
        follow(&self.root).ok().and_then(|root| real.strip_prefix(root).ok()).ok_or_else(|| {
            Problem::denied(
                "outside-project",
                format!("{} is outside the project folder", quoted(path)),
                "Use a path inside the working directory, or the folder that --project names.",
            )
        })
    }

    /// A file that a build needs, or none if it is not there. It is not screened for secrets.
    /// Package managers link `node_modules` to other places, so those links may leave the project.
    pub fn source(&self, path: &str, limit: u64) -> Result<Option<String>> {
        check_project(&self.root)?;
        let (typed, linked) = (Path::new(path), self.anywhere(path)?);
        let is_installed = typed.starts_with("node_modules")
            && typed.components().all(|it| matches!(it, Component::Normal(_)))
            && typed.file_name() == linked.file_name();
        let real = if is_installed { linked } else { self.inside(path)? };
        real.exists().then(|| read_text(&real, path, limit)).transpose()
    }

    /// Where a path that the operator named really leads, in the project folder or not.
    pub fn anywhere(&self, path: &str) -> Result<PathBuf> {
        let typed = self.root.join(path);
        let real = follow(&typed).map_err(|error| unreadable(path, &error))?;
        let ours =
            self.protected.iter().filter_map(|it| follow(it).ok()).any(|it| real.starts_with(it));
        if ours || is_in_backup(&real) || holds_secrets(Path::new(path)) || holds_secrets(&real) {
            return Err(Problem::denied(
                "protected-file",
                format!("{} may hold keys, settings or evidence", quoted(path)),
                "No tool reaches such files. Open it yourself.",
            ));
        }
        Ok(real)
    }
}

/// Reads a regular file of at most `limit` bytes as UTF-8.
pub(crate) fn read_text(real: &Path, shown: &str, limit: u64) -> Result<String> {
    utf8(read_bytes(real, shown, limit)?, shown).map(without_bom)
}

pub(crate) fn without_bom(text: String) -> String {
    text.trim_start_matches('\u{FEFF}').to_owned()
}

pub(crate) fn utf8(bytes: Vec<u8>, shown: &str) -> Result<String> {
    String::from_utf8(bytes)
        .map_err(|error| unreadable(shown, &io::Error::new(io::ErrorKind::InvalidData, error)))
}

pub(crate) fn read_bytes(real: &Path, shown: &str, limit: u64) -> Result<Vec<u8>> {
    let metadata = real.metadata().map_err(|error| unreadable(shown, &error))?;
    if !metadata.is_file() {
        return Err(unreadable(shown, &io::Error::other("it is not a regular file")));
    }
    if metadata.len() > limit {
        let message = format!("{} is {} bytes, over {limit}", quoted(shown), metadata.len());
        return Err(Problem::input("too-large", message, "Split the file."));
    }
    let mut bytes = Vec::new();
    let read = File::open(real).and_then(|file| file.take(limit).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|error| unreadable(shown, &error))
}

fn unreadable(path: &str, error: &io::Error) -> Problem {
    let hint = match error.kind() {
        io::ErrorKind::InvalidData => "Save it as UTF-8 text.",
        _ => "Check the path. A relative one starts at the working directory.",
    };
    Problem::input("bad-file", format!("cannot read {}: {error}", quoted(path)), hint)
}

/// Resolves symbolic links in the part of the path that exists, and keeps the rest.
fn follow(path: &Path) -> io::Result<PathBuf> {
    match (path.canonicalize(), path.parent(), path.file_name()) {
        // A dangling link is not a missing file: writing to it would land wherever it points.
        (Err(error), Some(parent), Some(name))
            if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() =>
        {
            Ok(follow(parent)?.join(name))
        }
        (result, ..) => result,
    }
}

/// Whether a path leads to the settings or data of a copy of a home folder, such as a backup.
fn is_in_backup(real: &Path) -> bool {
    let is_private = |it: &&Path| it.ends_with("config.toml") || it.ends_with("data");
    real.ancestors().filter(is_private).any(|it| it.with_file_name("data/ledger.key").exists())
}

/// `secrets.json` and its like, and not `Secret.sol`.
fn is_list_of_secrets(path: &Path) -> bool {
    let part = |part: Option<&OsStr>| part.unwrap_or_default().to_string_lossy().to_lowercase();
    let extension = part(path.extension());
    among(&part(path.file_stem()), "secret secrets credentials mnemonic")
        && (extension.is_empty() || among(&extension, "json toml yaml yml txt ini js ts"))
}

fn holds_secrets(path: &Path) -> bool {
    const NAMES: &[&str] = &[
        ".git",
        ".ssh",
        ".gnupg",
        ".aws",
        ".npmrc",
        ".netrc",
        ".pypirc",
        ".pgpass",
        ".git-credentials",
        ".docker",
        ".kube",
        ".avalanchego",
        ".avalanche-cli",
        "keystore",
        "keystores",
    ];
    const STARTS: &[&str] = &[".env", ".secret", "utc--", "id_rsa", "id_ed25519", "id_ecdsa"];
    const ENDS: &[&str] = &[".env", ".key", ".pem", ".pk", ".p12", ".keystore"];
    // Process information holds the environment, and with it API keys and the passphrase.
    path.starts_with("/proc")
        || is_list_of_secrets(path)
        || path.components().any(|component| {
            let Component::Normal(name) = component else { return false };
            let name = name.to_string_lossy().to_lowercase();
            NAMES.contains(&name.as_str())
                || STARTS.iter().any(|start| name.starts_with(start))
                || ENDS.iter().any(|end| name.ends_with(end))
        })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_file_of_secrets_is_known_by_any_part_of_its_path() {
        let secret = "secrets.json Credentials a/.ssh/config .env.local prod.ENV /proc/1/environ";
        for path in secret.split(' ') {
            assert!(holds_secrets(Path::new(path)), "{path}");
        }
        for path in ["Secret.sol", "package.json", "Makefile", "environment.md", "src/keys.ts"] {
            assert!(!holds_secrets(Path::new(path)), "{path}");
        }
    }

    #[test]
    fn a_file_is_read_up_to_its_limit_and_must_be_utf_8() {
        let folder = tempfile::tempdir().unwrap();
        let read = |content: &[u8]| {
            fs::write(folder.path().join("a"), content).unwrap();
            read_text(&folder.path().join("a"), "a", 5)
        };
        assert_eq!(read("\u{FEFF}ab".as_bytes()).unwrap(), "ab");
        assert_eq!(read(b"abcdef").unwrap_err().code, "too-large");
        assert_eq!(read(b"\xff").unwrap_err().hint, "Save it as UTF-8 text.");
    }

    #[cfg(unix)]
    #[test]
    fn only_a_link_to_an_installed_package_may_leave_the_project() {
        use std::os::unix::fs::symlink;

        let folder = tempfile::tempdir().unwrap();
        let (root, outside) = (folder.path().join("project"), folder.path().join("outside"));
        fs::create_dir_all(root.join("node_modules")).unwrap();
        fs::create_dir(&outside).unwrap();
        fs::write(outside.join("A.sol"), "contract A {}").unwrap();
        for (link, target) in
            [("node_modules/a", ""), ("lib", ""), ("node_modules/B.sol", "A.sol"), ("loose", "new")]
        {
            symlink(outside.join(target), root.join(link)).unwrap();
        }
        let files = Files::new(root, Vec::new());
        assert_eq!(files.source("node_modules/a/A.sol", 99).unwrap().unwrap(), "contract A {}");
        for path in ["lib/A.sol", "node_modules/B.sol", "node_modules/../../outside/A.sol"] {
            assert_eq!(files.source(path, 99).unwrap_err().code, "outside-project", "{path}");
        }
        assert_eq!(files.inside("loose").unwrap_err().code, "bad-file");
        assert_eq!(files.inside("node_modules/B.sol/x").unwrap_err().code, "bad-file");
    }
}
