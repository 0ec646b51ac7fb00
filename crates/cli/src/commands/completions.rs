use avalanche_ai_types::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;
use serde_json::json;

use crate::{app::App, arguments::Cli, exit::Exit};

/// Print a shell's completion script
#[derive(Args)]
#[command(after_help = "Example:\n  source <(avalanche-ai completions bash)")]
pub(crate) struct Completions {
    shell: Shell,
}

impl Completions {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "avalanche-ai", &mut script);
        let script = String::from_utf8_lossy(&script);
        app.console.print(&json!({ "script": script }), |page| page.line(script.trim_end()))
    }
}
