//! The known providers. Adding one that speaks a known format takes one entry here.

use avalanche_ai_types::{
    Problem, Result,
    text::{quoted, suggest},
};

use crate::{anthropic::Anthropic, chat::Chat, wire::Format};

pub(crate) struct Provider {
    pub(crate) id: &'static str,
    pub(crate) format: &'static dyn Format,
    pub(crate) base_url: Option<&'static str>,
    /// The variable that overrides `base_url`.
    pub(crate) base_url_env: Option<&'static str>,
    /// The usual variable for the key, if the provider needs one.
    pub(crate) key_env: Option<&'static str>,
    pub(crate) model: Option<&'static str>,
    pub(crate) context_window: u64,
    pub(crate) max_tokens: Option<u64>,
}

/// The `provider` that asks for the built-in planner.
const NONE: &str = "none";

const COMPATIBLE: Provider = Provider {
    id: "openai-compatible",
    format: &Chat::USUAL,
    base_url: None,
    base_url_env: None,
    key_env: None,
    model: None,
    context_window: 32_768,
    max_tokens: None,
};

/// With no `[model]` table, the first of these whose key is set is used.
pub(crate) const PROVIDERS: &[Provider] = &[
    Provider {
        id: "deepseek",
        format: &Chat { reasoning_field: Some("reasoning_content"), ..Chat::USUAL },
        base_url: Some("https://api.deepseek.com"),
        base_url_env: Some("DEEPSEEK_BASE_URL"),
        key_env: Some("DEEPSEEK_API_KEY"),
        model: Some("deepseek-flash"),
        context_window: 1_000_000,
        max_tokens: Some(32_768),
    },
    Provider {
        id: "anthropic",
        format: &Anthropic,
        base_url: Some("https://api.anthropic.com"),
        base_url_env: Some("ANTHROPIC_BASE_URL"),
        key_env: Some("ANTHROPIC_API_KEY"),
        model: Some("claude-sonnet-5-5"),
        context_window: 200_000,
        max_tokens: Some(32_000),
    },
    Provider {
        id: "openai",
        format: &Chat {
            max_tokens_field: "max_completion_tokens",
            takes_reasoning: false,
            tools_need_no_effort: &["gpt-5.6"],
            ..Chat::USUAL
        },
        base_url: Some("https://api.openai.com/v1"),
        base_url_env: Some("OPENAI_BASE_URL"),
        key_env: Some("OPENAI_API_KEY"),
        model: Some("gpt-5.6"),
        context_window: 128_000,
        max_tokens: Some(16_384),
    },
    Provider {
        id: "ollama",
        format: &Chat { reasoning_field: Some("reasoning"), ..Chat::USUAL },
        base_url: Some("http://localhost:11434/v1"),
        ..COMPATIBLE
    },
    COMPATIBLE,
];

/// The value of the `provider` key: a provider, or none for the built-in planner.
#[derive(Clone, Copy)]
pub(crate) struct Choice(pub(crate) Option<&'static Provider>);

impl std::str::FromStr for Choice {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        let id = text.trim().to_lowercase();
        let provider = PROVIDERS.iter().find(|provider| provider.id == id);
        if provider.is_some() || id == NONE {
            return Ok(Self(provider));
        }
        let known = PROVIDERS.iter().map(|provider| provider.id).chain([NONE]);
        let hint = format!("{} For llama.cpp or vLLM use {}.", suggest(&id, known), COMPATIBLE.id);
        Err(Problem::input("unknown-provider", format!("no provider {}", quoted(text)), hint))
    }
}

impl std::fmt::Debug for Choice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0.map_or(NONE, |provider| provider.id))
    }
}
