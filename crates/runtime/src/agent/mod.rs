//! The agent loop. [`Run`] decides what happens next, and the driver does the I/O.

mod driver;
mod planner;
mod prompt;
mod run;

pub(crate) use driver::Driver;
pub(crate) use planner::{has_condition, summarize};
pub(crate) use run::Run;
