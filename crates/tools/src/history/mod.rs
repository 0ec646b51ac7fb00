//! What tools that look into the past share: the range arguments, scans with a budget, and exports.

mod export;
mod scan;
mod spoken;
mod stretch;
mod transfers;

pub(crate) use export::{Format, Series, csv};
pub(crate) use scan::{Coverage, Span, recent_logs, scan};
pub use spoken::has_range;
pub(crate) use spoken::widen_for_total;
pub(crate) use stretch::{Moment, Stretch};
pub(crate) use transfers::{TokenTransfer, assets_of, block_times, looks_like};
