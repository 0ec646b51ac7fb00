//! What each client wants in its settings. It never holds a passphrase, a key or a password.

use std::env;

use avalanche_ai_gate::check_project;
use avalanche_ai_runtime::Runtime;
use avalanche_ai_server::mcp::{Bounds, Mcp};
use avalanche_ai_types::{Problem, Result};
use clap::ValueEnum;
use serde_json::{Map, Value, json};

use crate::{
    app::App,
    exit::Exit,
    render::{Console, style::FAINT},
};

/// How requests to nodes and models leave this machine. A proxy's URL may hold a password.
const NETWORK_VARIABLES: &str = "HTTPS_PROXY https_proxy HTTP_PROXY http_proxy ALL_PROXY all_proxy \
    NO_PROXY no_proxy SSL_CERT_FILE SSL_CERT_DIR";
/// Beyond a task's own time limit, for it to end with a receipt.
const SPARE_SECONDS: u64 = 30;
/// Room for a team's PostgreSQL, for which a start waits 20 seconds by default.
const STARTUP_SECONDS: u64 = 30;
/// Zed allows a call no longer than this.
const ZED_MAX_SECONDS: u64 = 600;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Client {
    #[value(alias = "claude")]
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    Gemini,
    #[value(alias = "copilot")]
    Vscode,
    Windsurf,
    Zed,
}

impl Client {
    /// The file that holds its servers, and their key in it.
    fn place(self) -> (&'static str, &'static str) {
        match self {
            Self::ClaudeCode => (".mcp.json in your project", "mcpServers"),
            Self::ClaudeDesktop => ("claude_desktop_config.json", "mcpServers"),
            Self::Codex => ("~/.codex/config.toml", "mcp_servers"),
            Self::Cursor => ("~/.cursor/mcp.json", "mcpServers"),
            Self::Gemini => ("~/.gemini/settings.json", "mcpServers"),
            Self::Vscode => (".vscode/mcp.json", "servers"),
            Self::Windsurf => ("~/.codeium/windsurf/mcp_config.json", "mcpServers"),
            Self::Zed => ("Zed's settings.json", "context_servers"),
        }
    }

    /// What lets a call take `seconds`, where the client has a setting for that.
    fn timeouts(self, seconds: u64) -> Vec<(&'static str, u64)> {
        match self {
            Self::ClaudeCode | Self::Gemini => vec![("timeout", seconds.saturating_mul(1000))],
            Self::Codex => {
                vec![("startup_timeout_sec", STARTUP_SECONDS), ("tool_timeout_sec", seconds)]
            }
            Self::Zed => vec![("timeout", seconds.min(ZED_MAX_SECONDS))],
            Self::ClaudeDesktop | Self::Cursor | Self::Vscode | Self::Windsurf => Vec::new(),
        }
    }

    /// The entry of `env` that passes on a variable of the client's own environment.
    fn reference(self, name: &str) -> Option<String> {
        match self {
            // With no default after `:-`, an unset variable would fail the whole file.
            Self::ClaudeCode => Some(format!("${{{name}:-}}")),
            Self::Gemini => Some(format!("${{{name}}}")),
            Self::Cursor | Self::Vscode | Self::Windsurf => Some(format!("${{env:{name}}}")),
            // It has no references, so the user fills the value in.
            Self::ClaudeDesktop => Some(String::new()),
            // Codex lists the names under `env_vars`, and Zed passes on all that it has.
            Self::Codex | Self::Zed => None,
        }
    }
}

pub(super) async fn print(app: &App, client: Client, bounds: Bounds) -> Result<Exit> {
    let runtime = app.runtime().await?;
    // A misspelt option would otherwise show only in the client's log.
    Mcp::new(runtime.clone(), bounds.clone())?;
    let project = check_project(runtime.project()).map(|()| runtime.project());
    let flags = [
        ("--profile", app.profile.clone()),
        ("--project", project.as_ref().ok().map(|it| it.to_string_lossy().into_owned())),
        ("--domain", bounds.domain),
        ("--network", bounds.network),
    ];
    let mut args = vec!["mcp".to_owned()];
    args.extend(
        flags.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten(),
    );
    args.extend(bounds.read_only.then(|| "--read-only".to_owned()));

    // Clients start their servers with a PATH and an environment of their own.
    let command = env::current_exe().map_err(Problem::internal)?;
    let private = private_variables(&runtime);
    let seconds = runtime.config().limits.max_time.seconds().saturating_add(SPARE_SECONDS);
    let mut server = vec![
        ("command", json!(command.to_string_lossy())),
        ("args", json!(args)),
        ("env", environment(client, &runtime, &private).into()),
    ];
    server.extend(client.timeouts(seconds).into_iter().map(|(key, it)| (key, json!(it))));
    match client {
        Client::Vscode => server.push(("type", json!("stdio"))),
        Client::Codex if !private.is_empty() => server.push(("env_vars", json!(private))),
        _ => {}
    }

    let (file, key) = client.place();
    let settings = json!({key: {"avalanche-ai": Value::from_iter(server)}});
    let text = match client {
        Client::Codex => toml::to_string(&settings).map_err(Problem::internal)?,
        _ => format!("{settings:#}"),
    };
    Console::aside(|page| {
        if let Err(refusal) = &project {
            page.line(format!("No --project is written, since {refusal:#}"));
        }
        if client == Client::ClaudeDesktop && !private.is_empty() {
            page.line(format!("Fill in the values of {} yourself.", private.join(", ")));
        }
        page.text(FAINT, format!("Add this to {file}:"));
    });
    app.console.print(&settings, |page| page.line(text.trim_end()))
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|it| !it.is_empty())
}

/// The variables that are set here, that the server needs, and whose values must not be printed.
fn private_variables(runtime: &Runtime) -> Vec<String> {
    let mut names = runtime.variables();
    names.extend(NETWORK_VARIABLES.split(' ').map(str::to_owned));
    // With either of these, a client that has a shell could approve its own payments.
    let approves = |name: &str| ["AVALANCHE_AI_PASSPHRASE", "AVALANCHE_AI_TOKEN"].contains(&name);
    names.into_iter().filter(|it| it != "PATH" && !approves(it) && variable(it).is_some()).collect()
}

fn environment(client: Client, runtime: &Runtime, private: &[String]) -> Map<String, Value> {
    let home = runtime.home().base().to_string_lossy().into_owned();
    let open = [
        ("AVALANCHE_AI_HOME", Some(home)),
        ("AVALANCHE_AI_NETWORK", variable("AVALANCHE_AI_NETWORK")),
        // No shell starts it, so its own PATH has neither forge nor solc.
        ("PATH", variable("PATH").filter(|_| client == Client::ClaudeDesktop)),
    ];
    let passed = private.iter().map(|name| (name.as_str(), client.reference(name)));
    let entries = open.into_iter().chain(passed);
    entries.filter_map(|(name, value)| Some((name.to_owned(), value?.into()))).collect()
}
