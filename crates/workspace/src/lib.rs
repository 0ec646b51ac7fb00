//! What a task knows of the operator and the working directory: names for addresses, and the files
//! that a tool may reach.

mod abis;
mod caller;
mod directory;
mod files;
mod project;
pub mod spreadsheet;
mod workspace;

pub use caller::Caller;
pub use directory::{Account, Directory, Location, MY_WALLET, Name, NameSource};
pub use files::Files;
pub use project::check_project;
pub use workspace::Workspace;
