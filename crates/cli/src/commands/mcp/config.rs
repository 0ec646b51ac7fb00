//! What each client wants in its settings. It never holds a passphrase.

use avalanche_ai_server::mcp::{Bounds, Mcp};
use avalanche_ai_types::{Problem, Result};
use clap::ValueEnum;
use serde_json::json;

use crate::{
    app::App,
    exit::Exit,
    render::{Console, style::FAINT},
};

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
}

pub(super) async fn print(app: &App, client: Client, bounds: Bounds) -> Result<Exit> {
    let runtime = app.runtime().await?;
    // A misspelt option would otherwise show only in the client's log.
    Mcp::new(runtime.clone(), bounds.clone())?;
    let flags = [
        ("--profile", app.profile.clone()),
        ("--domain", bounds.domain),
        ("--network", bounds.network),
    ];
    let mut args = vec!["mcp".to_owned()];
    args.extend(
        flags.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten(),
    );
    args.extend(bounds.read_only.then(|| "--read-only".to_owned()));
    // Clients start their servers with a PATH and an environment of their own.
    let command = std::env::current_exe().map_err(Problem::internal)?;
    let env = json!({"AVALANCHE_AI_HOME": runtime.home().base().to_string_lossy()});
    let mut server = json!({"command": command.to_string_lossy(), "args": args, "env": env});
    if let (Client::Vscode, Some(server)) = (client, server.as_object_mut()) {
        server.insert("type".into(), "stdio".into());
    }

    let (file, key) = client.place();
    let settings = json!({key: {"avalanche-ai": server}});
    let text = match client {
        Client::Codex => toml::to_string(&settings).map_err(Problem::internal)?,
        _ => format!("{settings:#}"),
    };
    Console::aside(|page| page.text(FAINT, format!("Add this to {file}:")));
    app.console.print(&settings, |page| page.line(text.trim_end()))
}
