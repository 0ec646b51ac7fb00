//! From the `[model]` table and the environment to a client.

use std::{num::NonZeroU64, sync::Arc, time::Duration};

use avalanche_ai_http::Endpoint;
use avalanche_ai_types::{Period, Problem, Result, wire};
use serde::Deserialize;

use crate::{
    Model,
    client::Client,
    provider::{Choice, PROVIDERS, Provider},
    settings::Settings,
};

const RETRIES: u32 = 5;
const IDLE_TIMEOUT: Period = Period::from_seconds(300);

/// The `[model]` table of `config.toml`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelConfig {
    #[serde(deserialize_with = "wire::text::deserialize")]
    provider: Choice,
    base_url: Option<Endpoint>,
    name: Option<String>,
    api_key_env: Option<String>,
    max_tokens: Option<NonZeroU64>,
    context_window: Option<NonZeroU64>,
    temperature: Option<f64>,
    reasoning_effort: Option<String>,
    parallel_tool_calls: Option<bool>,
    retries: Option<u32>,
    idle_timeout: Option<Period>,
}

/// The configured model, or none for the built-in planner. Does no I/O.
///
/// Without a table, the first provider whose usual key variable is set is used.
pub fn from_config(
    config: Option<&ModelConfig>,
    env: impl Fn(&str) -> Option<String>,
) -> Result<Option<Arc<dyn Model>>> {
    let env = |name: &str| env(name).map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
    let config = config.cloned().unwrap_or_else(|| {
        ModelConfig::of(PROVIDERS.iter().find(|it| it.key_env.and_then(env).is_some()))
    });
    let Some(provider) = config.provider.0 else { return Ok(None) };
    Ok(Some(Arc::new(Client::new(provider.format, config.resolve(provider, &env)?))))
}

type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

impl ModelConfig {
    fn of(provider: Option<&'static Provider>) -> Self {
        Self {
            provider: Choice(provider),
            base_url: None,
            name: None,
            api_key_env: None,
            max_tokens: None,
            context_window: None,
            temperature: None,
            reasoning_effort: None,
            parallel_tool_calls: None,
            retries: None,
            idle_timeout: None,
        }
    }

    fn resolve(self, provider: &Provider, env: Env<'_>) -> Result<Settings> {
        if self.temperature.is_some_and(|it| !(0.0..=2.0).contains(&it)) {
            return Err(bad_setting("`temperature` is not from 0 to 2", "Leave it out, or try 0."));
        }
        let idle_timeout = Duration::from(self.idle_timeout.unwrap_or(IDLE_TIMEOUT));
        if idle_timeout.is_zero() {
            return Err(bad_setting("`idle_timeout` is zero", "Give a period, such as \"5m\"."));
        }
        let context_window = self.context_window.map_or(provider.context_window, NonZeroU64::get);
        // Some providers count the longest reply against the window.
        let usual_max_tokens = provider.max_tokens.map(|it| it.min(context_window.div_ceil(4)));
        Ok(Settings {
            provider: provider.id,
            base_url: self.base_url(provider, env)?,
            name: self.name(provider)?,
            key: self.key(provider, env)?,
            max_tokens: self.max_tokens.map(NonZeroU64::get).or(usual_max_tokens),
            context_window,
            temperature: self.temperature,
            reasoning_effort: self.reasoning_effort,
            parallel_tool_calls: self.parallel_tool_calls,
            retries: self.retries.unwrap_or(RETRIES),
            idle_timeout,
        })
    }

    fn base_url(&self, provider: &Provider, env: Env<'_>) -> Result<Endpoint> {
        if let Some(variable) = provider.base_url_env
            && let Some(url) = env(variable)
        {
            return url.parse().map_err(|problem: Problem| problem.at(variable));
        }
        match (&self.base_url, provider.base_url) {
            (Some(url), _) => Ok(url.clone()),
            (None, Some(url)) => url.parse(),
            (None, None) => Err(bad_setting(
                &format!("the provider {} needs a `base_url`", provider.id),
                "Add the server's, such as base_url = \"http://127.0.0.1:8080/v1\".",
            )),
        }
    }

    fn name(&self, provider: &Provider) -> Result<String> {
        let name = self.name.as_deref().map(str::trim).filter(|it| !it.is_empty());
        name.or(provider.model).map(str::to_owned).ok_or_else(|| {
            let fault = format!("the provider {} needs a `name`", provider.id);
            bad_setting(&fault, "Add the name under which the server lists the model.")
        })
    }

    fn key(&self, provider: &Provider, env: Env<'_>) -> Result<Option<String>> {
        let Some(variable) = self.api_key_env.as_deref().or(provider.key_env) else {
            return Ok(None);
        };
        // Anything but a usual name may be the key itself, pasted in the wrong place.
        let is_usual = variable.bytes().all(|it| matches!(it, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
        let shown = if is_usual { variable } else { "that `api_key_env` names" };
        let fault = match env(variable) {
            Some(key) if key.bytes().all(|it| it.is_ascii_graphic()) => return Ok(Some(key)),
            Some(_) => "holds a space or another character that no key has",
            None => "is not set",
        };
        Err(Problem::input(
            "model-key",
            format!("the model needs a key, and the variable {shown} {fault}"),
            "Export the key in that variable. `api_key_env` takes a variable's name, never a key.",
        ))
    }
}

fn bad_setting(fault: &str, hint: &str) -> Problem {
    Problem::input("bad-model-config", fault, hint).at("[model]")
}
