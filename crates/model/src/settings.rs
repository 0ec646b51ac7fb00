//! What a client and its format need to know of the chosen model.

use std::time::Duration;

use avalanche_ai_http::Endpoint;

/// The `[model]` table, with the environment and the provider's defaults applied. It holds the key,
/// so it has no `Debug`.
pub(crate) struct Settings {
    pub(crate) provider: &'static str,
    pub(crate) base_url: Endpoint,
    pub(crate) name: String,
    pub(crate) key: Option<String>,
    pub(crate) max_tokens: Option<u64>,
    pub(crate) context_window: u64,
    pub(crate) temperature: Option<f64>,
    pub(crate) reasoning_effort: Option<String>,
    pub(crate) parallel_tool_calls: Option<bool>,
    pub(crate) retries: u32,
    pub(crate) idle_timeout: Duration,
}
