//! Copying a profile's whole folder, while other commands run.

use std::{
    collections::HashMap,
    fs, io,
    path::{Path, PathBuf},
};

use avalanche_ai_evidence::tree::Head;
use avalanche_ai_store::{Location, copy_private};
use avalanche_ai_types::{Problem, Result};

use crate::{
    Runtime, Setup,
    config::Config,
    home::Home,
    ledger::{self, alone, database, existing_database},
};

/// What a backup holds.
pub struct Backup {
    /// The tree of its ledger, every record of which was checked.
    pub head: Head,
    /// Its files other than the database, from the top of the folder.
    pub files: Vec<PathBuf>,
    /// The other profiles and older backups inside the profile's folder, which it does not hold.
    pub other_homes: Vec<PathBuf>,
}

impl Runtime {
    /// Makes `folder` a copy of the profile's folder, which can be used in its place, and checks it.
    #[doc(hidden)]
    pub async fn back_up(
        setup: &Setup,
        folder: &Path,
        progress: &mut (dyn FnMut(u64, u64) + Send),
    ) -> Result<Backup> {
        let (home, backup) = (setup.locate()?, Home::locate(Some(folder.to_owned()), None)?);
        let config = Config::load(&home)?;
        if config.store.is_shared() {
            let hint = "Use pg_dump or PostgreSQL's own archiving, and copy the home folder too.";
            return Err(Problem::input("not-sqlite", "the store is in PostgreSQL", hint));
        }
        let file = existing_database(&home)?;
        if folder.exists() && !fs::read_dir(folder).is_ok_and(|mut it| it.next().is_none()) {
            let message = format!("{} is not an empty folder", folder.display());
            return Err(Problem::input("backup-exists", message, "Name a new folder."));
        }
        // A young ledger gets its key with its first checkpoint.
        alone(&home, Location::Sqlite(file.clone())).await?.checkpoint().await?;
        let copied = async {
            // The database comes first, so that the signer's journal knows of every payment in it.
            avalanche_ai_store::back_up(&file, &database(&backup)).await?;
            let mut copy = FolderCopy::new(&home, &config, &backup)?;
            copy.folder(Path::new(""))?;
            let ledger = alone(&backup, Location::Sqlite(database(&backup))).await?;
            let FolderCopy { files, other_homes, .. } = copy;
            Ok(Backup { head: ledger.verify(progress).await?, files, other_homes })
        };
        copied.await.map_err(|problem: Problem| problem.at("the backup is incomplete"))
    }
}

/// A copy of everything in a home that is not known to be better left out. Links are followed.
struct FolderCopy<'a> {
    from: &'a Home,
    to: &'a Home,
    left_out: Vec<PathBuf>,
    /// The files that get another name in the backup, and that name.
    renamed: HashMap<PathBuf, PathBuf>,
    /// The real paths of the backup, and of the folders that are being copied.
    entered: Vec<PathBuf>,
    files: Vec<PathBuf>,
    other_homes: Vec<PathBuf>,
}

impl<'a> FolderCopy<'a> {
    fn new(from: &'a Home, config: &Config, to: &'a Home) -> Result<Self> {
        // The database is copied already, and the rest of these belong to the running one.
        let sqlite = ["", "-wal", "-shm", "-mark", "-locks"];
        let mut left_out: Vec<_> =
            sqlite.iter().map(|it| from.data().join(format!("ledger.db{it}"))).collect();
        // The mirror may be ahead of the database's copy. It is written anew from that copy.
        left_out.extend(ledger::files(from, config).mirror);
        let mut renamed = HashMap::new();
        for account in from.signer().accounts()? {
            let files = from.signer().account(account);
            // This names the socket of a running signer, which must not sign for the copy.
            left_out.push(files.unlocked());
            if !files.has_only_backup() {
                left_out.push(files.journal_backup());
                renamed.insert(files.journal(), to.signer().account(account).journal_backup());
            }
        }
        let entered = vec![to.folder().canonicalize().map_err(|it| unreadable(to.folder(), &it))?];
        Ok(Self {
            from,
            to,
            left_out,
            renamed,
            entered,
            files: Vec::new(),
            other_homes: Vec::new(),
        })
    }

    fn folder(&mut self, name: &Path) -> Result<()> {
        let path = self.from.folder().join(name);
        let real = path.canonicalize().map_err(|error| unreadable(&path, &error))?;
        if self.entered.contains(&real) {
            return Ok(());
        }
        let is_profile = name.parent() == Some(Path::new("profiles"));
        let is_backup = name.parent().is_some() && path.join("data/ledger.db").exists();
        if is_profile || is_backup {
            self.other_homes.push(name.to_owned());
            return Ok(());
        }
        let entries: io::Result<Vec<_>> = fs::read_dir(&path)
            .and_then(|all| all.map(|entry| Ok(name.join(entry?.file_name()))).collect());
        let mut entries = entries.map_err(|error| unreadable(&path, &error))?;
        entries.sort();
        self.entered.push(real);
        entries.into_iter().try_for_each(|entry| self.entry(entry))?;
        self.entered.pop();
        Ok(())
    }

    fn entry(&mut self, name: PathBuf) -> Result<()> {
        let path = self.from.folder().join(&name);
        if self.left_out.contains(&path) {
            return Ok(());
        }
        let name_there =
            self.renamed.get(&path).and_then(|it| it.strip_prefix(self.to.folder()).ok());
        let name_there = name_there.unwrap_or(&name).to_owned();
        let copied = match path.metadata() {
            Ok(it) if it.is_dir() => return self.folder(&name),
            Ok(it) if it.is_file() => copy_private(&path, &self.to.folder().join(&name_there)),
            // A socket or a pipe holds nothing.
            Ok(_) => return Ok(()),
            Err(error) => Err(unreadable(&path, &error)),
        };
        match copied {
            Ok(()) => self.files.push(name_there),
            // Another command's temporary file has gone since the folder was listed.
            Err(_) if path.symlink_metadata().is_err() => {}
            Err(problem) => return Err(problem),
        }
        Ok(())
    }
}

fn unreadable(path: &Path, error: &io::Error) -> Problem {
    let hint = "Check its permissions, and where it leads if it is a link.";
    Problem::failed("storage", format!("cannot read {}: {error}", path.display()), hint)
}
