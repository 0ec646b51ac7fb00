#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a test fails by panicking")]

mod address_names;
mod approvals;
mod standing;
mod support;
mod version1;
