//! Choosing a model. Only the tests with a scripted server send anything.

use avalanche_ai_model::ModelConfig;
use avalanche_ai_testkit::model::{KEY, Wire, says};

use crate::session::{Session, model};

fn name(toml: &str, env: &[(&str, &str)]) -> Option<String> {
    model(toml, env).unwrap().map(|model| model.name())
}

#[test]
fn without_a_table_the_first_key_that_is_set_picks_the_provider() {
    let keys = [("DEEPSEEK_API_KEY", "a"), ("ANTHROPIC_API_KEY", "b"), ("OPENAI_API_KEY", "c")];
    assert_eq!(name("", &keys).unwrap(), "deepseek/deepseek-flash");
    assert_eq!(name("", &keys[1..]).unwrap(), "anthropic/claude-sonnet-5-5");
    assert_eq!(name("", &keys[2..]).unwrap(), "openai/gpt-5.6");
    assert_eq!(name("", &[("OPENAI_API_KEY", " ")]), None);
    assert_eq!(name("[model]\nprovider = 'None'", &keys), None);
}

#[tokio::test]
async fn a_key_and_a_base_url_in_the_environment_are_enough() {
    for (wire, prefix) in
        [(Wire::DeepSeek, "DEEPSEEK"), (Wire::OpenAi, "OPENAI"), (Wire::Anthropic, "ANTHROPIC")]
    {
        let mut session = Session::new(wire, [says("Hi.")]);
        let (key, url) = (format!("{KEY}\r\n"), session.server.base_url() + "/");
        let names = (format!("{prefix}_API_KEY"), format!("{prefix}_BASE_URL"));
        session.model = model("", &[(&names.0, &key), (&names.1, &url)]).unwrap().unwrap();
        assert_eq!(session.turn().await.message.text, "Hi.");
        let effort = session.last_body()["reasoning_effort"].clone();
        assert_eq!(effort.as_str(), (wire == Wire::OpenAi).then_some("none"));
    }
}

#[tokio::test]
async fn the_environment_wins_over_the_table() {
    let (mut session, other) =
        (Session::new(Wire::OpenAi, []), Session::new(Wire::OpenAi, [says("Hi.")]));
    let env = [session.server.env()[0], ("OPENAI_BASE_URL", &other.server.base_url())];
    session.model = model(&session.server.toml(), &env).unwrap().unwrap();
    assert_eq!(session.turn().await.message.text, "Hi.");
}

#[tokio::test]
async fn a_compatible_server_is_never_sent_another_providers_key() {
    let mut session = Session::new(Wire::Compatible, [says("Hi.")]);
    session.model = model(&session.server.toml(), &[("OPENAI_API_KEY", KEY)]).unwrap().unwrap();
    session.turn().await;
    assert_eq!(session.server.requests()[0].headers.get("authorization"), None);
}

#[tokio::test]
async fn a_small_window_lowers_the_usual_reply_limit() {
    let mut session = Session::with(Wire::DeepSeek, "context_window = 8000", [says("Hi.")]);
    session.turn().await;
    assert_eq!(session.model.context_window(), 8000);
    assert_eq!(session.last_body()["max_tokens"], 2000);
}

#[test]
fn an_incomplete_table_names_what_is_missing_and_repeats_no_key() {
    for (table, words) in [
        ("provider = 'openai-compatible'\nname = 'm'", "needs a `base_url`"),
        ("provider = 'ollama'\nname = ' '", "needs a `name`"),
        ("provider = 'anthropic'", "ANTHROPIC_API_KEY is not set"),
        ("provider = 'openai'\napi_key_env = 'sk-pasted'", "that `api_key_env` names is not set"),
        ("provider = 'openai'\napi_key_env = 'SPACED'", "SPACED holds a space"),
        ("provider = 'deepseek'", "DEEPSEEK_BASE_URL: the URL is not valid"),
        ("provider = 'ollama'\ntemperature = nan", "`temperature`"),
        ("provider = 'ollama'\nidle_timeout = '0s'", "`idle_timeout`"),
    ] {
        let env = [("SPACED", "Bearer sk-pasted"), ("DEEPSEEK_BASE_URL", "host/sk-pasted")];
        let problem = model(&format!("[model]\n{table}"), &env).err().unwrap();
        assert!(problem.message.contains(words), "{problem}");
        assert!(!format!("{problem:#}").contains("sk-pasted"));
    }
}

#[test]
fn a_wrong_key_or_provider_fails_when_the_table_is_read() {
    for (table, words) in [
        ("provider = 'antropic'", "Did you mean `anthropic`?"),
        ("provider = 'openai'\nmodel = 'x'", "unknown field `model`"),
        ("provider = 'openai'\nmax_tokens = 0", "nonzero"),
    ] {
        let error = toml::from_str::<ModelConfig>(table).unwrap_err();
        assert!(error.message().contains(words), "{error}");
    }
}
