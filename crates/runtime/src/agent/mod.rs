//! The agent loop. [`Run`] decides what happens next, and the driver does the I/O.

mod driver;
pub(crate) mod planner;
mod prompt;
mod run;

pub(crate) use driver::Driver;
pub(crate) use planner::summarize;
pub(crate) use run::Run;
