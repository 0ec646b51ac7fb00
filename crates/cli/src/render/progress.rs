//! A task's lifecycle on standard error, as it happens.

use std::{
    io::IsTerminal,
    sync::{Mutex, PoisonError},
};

use avalanche_ai_runtime::{Event, Stage, Verdict};
use avalanche_ai_types::text::{one_line, printable, shorten};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;

use super::{
    Console,
    style::{self, BAD, FAINT, PLAIN, WARN},
};

/// Shows a task's events.
pub(crate) struct Progress {
    console: Console,
    live: Mutex<Live>,
}

/// What is on the last line and not finished.
#[derive(Default)]
enum Live {
    #[default]
    Nothing,
    Text,
    Bar(ProgressBar),
}

impl Progress {
    pub(crate) fn new(console: Console) -> Self {
        Self { console, live: Mutex::default() }
    }

    pub(crate) fn show(&self, event: Event) {
        if self.console.quiet {
            return;
        }
        let mut live = self.live.lock().unwrap_or_else(PoisonError::into_inner);
        let (label, style, detail) = match event {
            Event::Text { text } => return live.stream(&text),
            Event::Progress { unit, done, total } => return live.advance(&unit, done, total),
            Event::Stage { stage, detail } => (name(stage), PLAIN, detail),
            Event::Call { tool, arguments, verdict, .. } => {
                let style =
                    if verdict == Verdict::Allow { PLAIN } else { style::of_verdict(verdict) };
                ("", style, format!("{tool}{} → {verdict}", pairs(&arguments)))
            }
            Event::CallEnded { error: Some(problem), .. } => ("", BAD, problem.message),
            Event::Notice { message } => ("", WARN, message),
            _ => return live.finish(),
        };
        live.finish();
        let detail = one_line(&shorten(&detail, 200));
        Console::aside_raw(&format!("{FAINT}{label:>12}{FAINT:#}  {style}{detail}{style:#}\n"));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.live.get_mut().unwrap_or_else(PoisonError::into_inner).finish();
        if !self.console.quiet && std::io::stderr().is_terminal() {
            Console::aside_raw("\n");
        }
    }
}

impl Live {
    /// The model's draft, set off by a gutter, since nothing has checked it yet.
    fn stream(&mut self, text: &str) {
        const GUTTER: &str = "            │ ";
        if !std::io::stderr().is_terminal() {
            return;
        }
        let start = if matches!(self, Self::Text) { "" } else { GUTTER };
        *self = Self::Text;
        let text = printable(text).replace('\n', &format!("\n{GUTTER}"));
        Console::aside_raw(&format!("{FAINT}{start}{text}{FAINT:#}"));
    }

    fn advance(&mut self, unit: &str, done: u64, total: u64) {
        if !matches!(self, Self::Bar(_)) {
            self.finish();
            *self = Self::Bar(bar(unit));
        }
        if let Self::Bar(bar) = self {
            bar.set_length(total);
            bar.set_position(done);
        }
    }

    fn finish(&mut self) {
        if matches!(std::mem::take(self), Self::Text) {
            Console::aside_raw("\n");
        }
    }
}

/// A bar on standard error that counts `unit`s and vanishes when dropped. A pipe gets none.
pub(crate) fn bar(unit: &str) -> ProgressBar {
    let template = "              {bar:30} {human_pos}/{human_len} {msg}, {eta} left";
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(0)
        .with_style(style)
        .with_message(one_line(unit))
        .with_finish(ProgressFinish::AndClear)
}

fn name(stage: Stage) -> &'static str {
    match stage {
        Stage::Intent => "intent",
        Stage::PolicyCheck => "policy check",
        Stage::Plan => "plan",
        Stage::ToolExecution => "tools",
        Stage::Simulation => "simulation",
        Stage::Approval => "approval",
        Stage::Execution => "execution",
        Stage::Verification => "verification",
        Stage::Receipt => "receipt",
    }
}

fn pairs(arguments: &Value) -> String {
    let pair = |(name, value): (&String, &Value)| {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        format!(" {name}={}", shorten(&value, 70))
    };
    arguments.as_object().into_iter().flatten().map(pair).collect()
}
