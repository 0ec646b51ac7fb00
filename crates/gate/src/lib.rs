//! The one path that every tool call takes, whoever makes it:
//!
//! lookup → domain mask → typed parse → policy → (prepare → simulate → approval) → run → record
//!
//! `gate` has that path, and `write` the part in brackets. A tool is written against this crate
//! alone, so it also exports what a tool needs of the crates below it.

mod arguments;
mod catalog;
mod context;
mod decide;
mod external;
mod gate;
mod info;
mod outcome;
mod parsed;
mod read;
mod reconcile;
mod resume;
mod ruling;
mod schema;
mod scope;
mod spec;
mod spoken;
mod tool;
mod upkeep;
mod view;
mod write;

pub use avalanche_ai_approval::Minimum;
pub use avalanche_ai_books::{
    ApprovalRow, Clock, Event, Journal, ManualClock, Observer, Stage, Standing, StandingState,
};
pub use avalanche_ai_evidence::Output;
pub use avalanche_ai_rails::{
    ExportedPayment, OwnPayment, Settlement, Submission,
    evm::{
        Cells, Deployment, Done, DoneStep, Proposal, RECOVERED_STATE, RETRY_WINDOW, Source, Step,
    },
};
pub use avalanche_ai_workspace::{
    Account, Caller, Directory, Files, Location, MY_WALLET, Name, NameSource, Workspace,
    check_project,
};
pub use catalog::{Catalog, Group};
pub use context::Context;
pub use external::{External, Remote, external_source};
pub use gate::{Gate, Resources};
pub use info::{Mask, ToolInfo};
pub use outcome::{Call, Outcome, Unflushed};
pub use reconcile::RECONCILE;
pub use ruling::{refusal, target};
pub use scope::Scope;
pub use spec::{Reach, Spec};
pub use tool::{LocalTool, Permit, Preview, ReadTool, Tool, WriteTool};
pub use upkeep::{ANCHOR, CANCEL, SPEED_UP, anchored_head, upkeep_forms};
pub use view::{view, view_in};
pub use write::dry_run::{dry_run_screen, is_dry_run};
