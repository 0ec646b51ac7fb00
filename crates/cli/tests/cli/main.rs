//! What users can do, tested through the real binary.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::string_slice,
    clippy::print_stderr,
    reason = "a test fails by panicking"
)]

mod amounts;
mod analytics;
mod anchors;
mod api;
mod api_approvals;
mod api_guards;
mod api_tokens;
mod approvals;
mod authority;
mod auto_renewal;
mod backup;
mod batch_pay;
mod bundles;
mod chat;
mod claims;
mod compatibility;
mod context;
mod contract_writes;
mod defi;
mod deployments;
mod doctor_live;
mod dry_run;
mod empty_arguments;
mod evidence;
mod explain;
mod export;
mod external;
#[cfg(unix)]
mod faults;
mod gate;
mod genesis;
mod icm;
mod ictt;
mod injection;
mod inspect;
mod l1_runway;
mod lending;
mod lifecycle;
mod listed;
mod mcp;
mod mcp_config;
mod models;
mod networks;
#[cfg(unix)]
mod no_project;
mod outbox;
mod output;
mod paid_once;
mod parties;
mod paying;
mod payment_files;
mod payment_find;
mod plain_words;
mod policy;
mod portfolio;
mod precompiles;
mod prefixes;
#[cfg(unix)]
mod project;
mod quorum;
mod reads;
mod reported;
mod restored;
mod revised_files;
mod revoke_all;
mod routing;
mod row_filters;
mod safe;
mod safe_batches;
mod sandbox;
mod security;
mod settings;
mod settlement;
mod signatures;
mod signer;
mod signer_process;
mod simulate;
mod state_window;
mod stores;
mod teams;
mod threats;
mod validator;
mod watch;
mod workbooks;
mod worker;
mod wrapped_caps;
mod wrappers;
mod writes;
mod wrong_ids;
