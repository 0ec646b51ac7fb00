use std::io::{self, BufRead, IsTerminal, Read};

use avalanche_ai_runtime::{Runtime, Task};
use avalanche_ai_types::{ConversationId, Problem, Result, text::shorten};
use clap::Args;
use rustyline::{DefaultEditor, error::ReadlineError};
use serde_json::json;

use super::TaskFlags;
use crate::{
    app::App,
    exit::Exit,
    render::{
        Console,
        style::{FAINT, STRONG},
    },
    worker::Round,
};

const TURNS_SHOWN_ON_RESUME: usize = 3;
/// Far above any objective, so that a merely long one costs only its own turn.
const MAX_LINE_BYTES: usize = 1 << 20;

/// Hold a conversation, in which each turn is a task
#[derive(Args)]
#[command(after_help = "\
Each line is a turn. Ctrl-C cancels the turn at hand; Ctrl-D or /exit leaves.
Under --json, one document with every turn's task is printed at the end.

Examples:
  avalanche-ai chat --network sandbox
  avalanche-ai chat --resume chat-0123456789abcdef")]
pub(crate) struct Chat {
    /// Go on with a stored conversation
    #[arg(long, value_name = "ID")]
    resume: Option<ConversationId>,
    /// List the stored conversations
    #[arg(long, conflicts_with = "resume")]
    list: bool,
    #[command(flatten)]
    flags: TaskFlags,
}

impl Chat {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = app.runtime().await?;
        if self.list {
            return list(app, &runtime).await;
        }
        let id = match self.resume {
            Some(id) => recap(&runtime, id).await.map(|()| id)?,
            None => ConversationId::random()?,
        };
        let mut input = Input::open()?;
        let (mut tasks, mut refused, mut exit) = (Vec::<Task>::new(), Vec::new(), Exit::Completed);
        while let Some(objective) = input.next_turn()? {
            Round::start(&runtime).finish().await;
            let options = self.flags.options().conversation(id);
            match app.follow(options, async |it| runtime.run(&objective, it).await).await {
                Ok(task) if app.console.json => {
                    exit = (&task).into();
                    tasks.push(task);
                }
                Ok(task) => match open_question(&runtime, &task).await? {
                    Some(question) => {
                        app.console.print(&task, |page| page.text(STRONG, question))?;
                        exit = (&task).into();
                    }
                    None => exit = app.report(&app.attend(&runtime, task).await?)?,
                },
                Err(problem) => {
                    app.console.explain(&problem);
                    exit = (&problem).into();
                    refused.push(problem);
                }
            }
        }
        Console::aside(|page| {
            page.text(FAINT, format!("To go on later: avalanche-ai chat --resume {id}"))
        });
        app.console.print(&json!({"id": id, "tasks": tasks, "refused": refused}), |_| {})?;
        // A person has seen each turn's outcome. A script learns the last one's.
        Ok(if matches!(input, Input::Terminal(_)) { Exit::Completed } else { exit })
    }
}

/// What the built-in planner asks, if the next turn's reply would complete the task's objective.
async fn open_question(runtime: &Runtime, task: &Task) -> Result<Option<String>> {
    match &task.error {
        Some(problem) if problem.code == "missing-input" => {
            runtime.question(&task.objective, task.network.as_deref()).await
        }
        _ => Ok(None),
    }
}

enum Input {
    Terminal(Box<DefaultEditor>),
    Pipe,
}

impl Input {
    fn open() -> Result<Self> {
        if !io::stdin().is_terminal() {
            return Ok(Self::Pipe);
        }
        let config = rustyline::Config::builder()
            .auto_add_history(true)
            .behavior(rustyline::Behavior::PreferTerm);
        Ok(Self::Terminal(Box::new(
            DefaultEditor::with_config(config.build()).map_err(unreadable)?,
        )))
    }

    fn next_turn(&mut self) -> Result<Option<String>> {
        loop {
            let line = match self {
                Self::Pipe => piped_line()?,
                Self::Terminal(editor) => match editor.readline("\n> ") {
                    Err(ReadlineError::Eof | ReadlineError::Interrupted) => None,
                    line => Some(line.map_err(unreadable)?),
                },
            };
            match line.as_deref().map(str::trim) {
                None | Some("/exit" | "/quit" | "exit" | "quit") => return Ok(None),
                Some("") => {}
                Some(_) => return Ok(line),
            }
        }
    }
}

fn piped_line() -> Result<Option<String>> {
    let (mut input, mut line) = (io::stdin().lock().take(MAX_LINE_BYTES as u64 + 1), Vec::new());
    match input.read_until(b'\n', &mut line).map_err(unreadable)? {
        0 => Ok(None),
        bytes if bytes > MAX_LINE_BYTES => {
            let message = format!("a line is over {MAX_LINE_BYTES} bytes");
            Err(Problem::input(
                "too-large",
                message,
                "Put long input in a file, and name the file.",
            ))
        }
        _ => String::from_utf8(line).map(Some).map_err(unreadable),
    }
}

fn unreadable(error: impl std::fmt::Display) -> Problem {
    Problem::input("bad-input", format!("cannot read a line: {error}"), "Send UTF-8 text.")
}

async fn recap(runtime: &Runtime, id: ConversationId) -> Result<()> {
    let turns = runtime.history(Some(id)).await?;
    if turns.is_empty() {
        let hint = "`avalanche-ai chat --list` shows the ids.";
        return Err(Problem::input("unknown-conversation", format!("there is no {id}"), hint));
    }
    Console::aside(|page| {
        for turn in turns.iter().skip(turns.len().saturating_sub(TURNS_SHOWN_ON_RESUME)) {
            page.text(STRONG, format!("> {}", turn.objective));
            page.text(FAINT, &turn.answer);
        }
    });
    Ok(())
}

async fn list(app: &App, runtime: &Runtime) -> Result<Exit> {
    let last_turns = runtime.conversations(50).await?;
    let listed = last_turns.iter().map(|turn| json!({"id": turn.conversation, "last_turn": turn}));
    app.console.print(&json!({"conversations": listed.collect::<Vec<_>>()}), |page| {
        let rows = last_turns.iter().map(|turn| {
            [
                turn.conversation.into(),
                format!("{:#}", turn.time).into(),
                shorten(&turn.objective, 70).into(),
            ]
        });
        page.table(["id", "last turn", "objective"], rows, "None yet.");
    })
}
