//! Output for people. The result goes to standard output, and all else to standard error.

mod chart;
mod closing;
mod console;
mod page;
mod progress;
mod report;
mod sheet;
pub(crate) mod style;
mod task;

pub(crate) use closing::closing;
pub(crate) use console::Console;
pub(crate) use page::{Cell, Page, joined};
pub(crate) use progress::{Progress, bar};
pub(crate) use report::report;
pub(crate) use sheet::sheet;
pub(crate) use task::{answer, details, ending, receipt, task, task_rows, verifications};
