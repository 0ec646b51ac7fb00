//! The `avalanche-ai` command: arguments in, rendering out.

mod app;
mod approving;
mod arguments;
mod commands;
mod exit;
mod keys;
mod render;
mod signals;

use std::process::ExitCode;

use avalanche_ai_types::Problem;
use clap::{Parser, error::ErrorKind};
use tokio::runtime::Builder;

use crate::{
    app::App,
    arguments::{Cli, Command},
    exit::Exit,
    render::Console,
};

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return bad_usage(&error).into(),
    };
    let app = App::new(&cli.global);
    let mut builder = match cli.command {
        Command::Serve(_) => Builder::new_multi_thread(),
        // One thread starts faster, and a command mostly waits.
        _ => Builder::new_current_thread(),
    };
    let executor = builder.enable_all().build();
    let outcome = executor.map_err(Problem::internal).and_then(|executor| {
        let outcome = executor.block_on(cli.command.run(&app));
        // Dropping it would wait for a read of standard input that may never return.
        executor.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|problem| app.console.fail(&problem)).into()
}

fn bad_usage(error: &clap::Error) -> Exit {
    let wants_json = std::env::args_os().any(|argument| argument == "--json");
    if !wants_json || matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) {
        error.exit();
    }
    let text = error.to_string();
    let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
    Console::new(true, false).fail(&Problem::input("usage", message, "See `avalanche-ai --help`."))
}
