//! Which folders can be a project.

use std::{env, path::Path};

use avalanche_ai_types::{Problem, Result};

/// Where Linux and macOS keep their users' home folders.
const USERS: [&str; 2] = ["/home", "/Users"];

/// Refuses the root, a user's home folder, and any folder that holds one. A program starts in such
/// a place when nobody chose a folder for it, and models and clients may read all of a project.
pub fn check_project(folder: &Path) -> Result<()> {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let (own, folder) = (env::home_dir().filter(|it| it.is_absolute()), real(folder));
    let users = USERS.map(|it| real(Path::new(it)));
    let mut homes = own.iter().map(|it| real(it)).chain(["/root".into()]).chain(users.clone());
    let what = match folder.parent() {
        None => "the root of a disk",
        Some(parent) if users.iter().any(|it| it == parent) => "a home folder",
        Some(_) if homes.any(|home| home.starts_with(&folder)) => "a home folder, or holds one",
        Some(_) => return Ok(()),
    };
    Err(Problem::denied(
        "no-project",
        format!("there is no project folder: {} is {what}", folder.display()),
        "Start in the project's own folder, or name it with --project.",
    ))
}
