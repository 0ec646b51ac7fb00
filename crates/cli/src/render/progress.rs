//! What a task is doing, on standard error.

use std::{
    convert::Infallible,
    io::IsTerminal,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use avalanche_ai_runtime::{Event, Stage, Verdict};
use avalanche_ai_types::text::{one_line, printable, shorten};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use serde_json::Value;

use super::{
    Console,
    style::{self, BAD, FAINT, PLAIN, WARN},
};

/// How long a task may take before a terminal shows what it is doing.
const PATIENCE: Duration = Duration::from_secs(1);
const FRAME: Duration = Duration::from_millis(120);

/// Shows a task's events: each of them under `--verbose`, and otherwise one line that appears on a
/// terminal once the task is slow, and vanishes when it stops.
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
    Spinner(ProgressBar),
}

impl Progress {
    pub(crate) fn new(console: Console) -> Self {
        Self { console, live: Mutex::default() }
    }

    pub(crate) fn listener(self: &Arc<Self>) -> impl Fn(Event) + Send + Sync + use<> {
        let progress = Arc::clone(self);
        move |event| match progress.console {
            Console { quiet: true, .. } => {}
            Console { verbose: true, .. } => progress.log(event),
            _ => progress.summarize(event),
        }
    }

    /// Keeps the spinner turning for as long as it is awaited.
    pub(crate) async fn animate(&self) -> Infallible {
        if self.console.quiet || self.console.verbose || !std::io::stderr().is_terminal() {
            return std::future::pending().await;
        }
        tokio::time::sleep(PATIENCE).await;
        self.live().spinner().set_draw_target(ProgressDrawTarget::stderr());
        loop {
            self.live().spinner().tick();
            tokio::time::sleep(FRAME).await;
        }
    }

    /// Clears the way for the result.
    pub(crate) fn finish(&self) {
        self.live().finish();
        if self.console.verbose && !self.console.quiet && std::io::stderr().is_terminal() {
            Console::aside_raw("\n");
        }
    }

    fn live(&self) -> MutexGuard<'_, Live> {
        self.live.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn summarize(&self, event: Event) {
        let spinner = self.live().spinner();
        let doing = match event {
            // A pipe gets these too: they say why a command hangs.
            Event::Notice { message } => {
                return spinner.suspend(|| Console::aside(|page| page.text(WARN, message)));
            }
            Event::Progress { unit, done, total } => format!("{done} of {total} {unit}"),
            Event::Call { tool, .. } => format!("Calling {tool}"),
            Event::Text { .. } => "The model is writing".to_owned(),
            Event::Stage { stage: Stage::Execution, detail } => format!("Under way: {detail}"),
            Event::Stage { .. } | Event::CallEnded { .. } => "Working".to_owned(),
            _ => return,
        };
        spinner.set_message(one_line(&doing));
    }

    fn log(&self, event: Event) {
        let mut live = self.live();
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

impl Live {
    /// The spinner, which starts out hidden.
    fn spinner(&mut self) -> ProgressBar {
        if let Self::Spinner(spinner) = self {
            return spinner.clone();
        }
        let style = ProgressStyle::with_template("{spinner} {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        let spinner = ProgressBar::hidden().with_style(style).with_finish(ProgressFinish::AndClear);
        *self = Self::Spinner(spinner.clone());
        spinner
    }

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
