//! The one path that every tool call takes, whoever makes it:
//!
//! lookup → domain mask → typed parse → policy → (prepare → simulate → approval) → run → record

mod abis;
mod arguments;
mod catalog;
mod clock;
mod context;
mod directory;
mod event;
mod external;
mod files;
mod journal;
mod output;
mod pipeline;
mod project;
mod read;
mod schema;
mod scope;
mod spoken;
pub mod spreadsheet;
mod tool;
mod view;
mod write;

pub use catalog::{Catalog, Group, Mask, ToolInfo};
pub use clock::{Clock, ManualClock};
pub use context::Context;
pub use directory::{Account, Directory, Location, MY_WALLET, Name, NameSource};
pub use event::{Event, Observer, Stage};
pub use external::{External, Remote, external_source};
pub use files::Files;
pub use journal::Journal;
pub use output::Output;
pub use pipeline::{Call, Gate, Outcome, Unflushed, refusal, target};
pub use project::check_project;
pub use scope::{Caller, Scope, Workspace};
pub use tool::{Permit, Reach, ReadTool, Spec, Tool};
pub use view::{view, view_in};
pub use write::{
    ANCHOR, ApprovalRow, CANCEL, Cells, Deployment, Done, DoneStep, ExportedPayment, LocalTool,
    Means, Minimum, OwnPayment, Preview, Proposal, RECONCILE, RECOVERED_STATE, SPEED_UP,
    Settlement, Shipment, Source, Standing, Step, WARNING, WriteTool, anchored_head,
    dry_run_screen, is_dry_run, screen, standing_screen, upkeep_forms,
};
