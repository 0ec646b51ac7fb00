//! The `avalanche-ai` command: arguments in, rendering out.

mod app;
mod approving;
mod arguments;
mod commands;
mod exit;
mod global;
mod keys;
mod render;
mod signals;
mod worker;

use std::{error::Error, process::ExitCode};

use avalanche_ai_types::Problem;
use clap::{Parser, error::ErrorKind};
use serde_json::json;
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
    let console = Console::new(std::env::args_os().any(|argument| argument == "--json"));
    let cause = error.source().and_then(|it| it.downcast_ref::<Problem>());
    if !console.json && cause.is_none() {
        error.exit();
    }
    let text = error.to_string();
    let printed = match error.kind() {
        ErrorKind::DisplayHelp => console.print(&json!({ "help": text }), |_| {}),
        ErrorKind::DisplayVersion => {
            console.print(&json!({ "version": env!("CARGO_PKG_VERSION") }), |_| {})
        }
        _ => {
            let message =
                text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
            let hint = cause.map_or("See `avalanche-ai --help`.", |it| &it.hint);
            Err(Problem::input("usage", message, hint))
        }
    };
    printed.unwrap_or_else(|problem| console.fail(&problem))
}
