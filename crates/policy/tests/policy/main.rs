#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a test fails by panicking")]

mod address_names;
mod approvals;
mod baseline;
mod caps;
mod file;
mod properties;
mod rules;
mod standing;
mod support;
