#![allow(clippy::unwrap_used, clippy::indexing_slicing, reason = "a test fails by panicking")]

mod baseline;
mod caps;
mod file;
mod properties;
mod rules;
mod support;
