//! The two output streams.

use std::io::{self, Write};

use avalanche_ai_types::{
    Problem, Result,
    text::{one_line, printable},
};
use serde::Serialize;
use serde_json::json;

use super::{
    Page,
    style::{BAD, STRONG},
};
use crate::exit::Exit;

/// Prints a command's result, for a person or as one JSON document.
#[derive(Clone, Copy)]
pub(crate) struct Console {
    pub(crate) json: bool,
    pub(crate) quiet: bool,
    pub(crate) verbose: bool,
}

impl Console {
    pub(crate) fn new(json: bool) -> Self {
        Self { json, quiet: false, verbose: false }
    }

    /// Prints `document` under `--json`, and otherwise what `render` writes.
    pub(crate) fn print(
        self,
        document: &impl Serialize,
        render: impl FnOnce(&mut Page),
    ) -> Result<Exit> {
        let written = if self.json {
            let text = serde_json::to_string_pretty(document).map_err(Problem::internal)?;
            io::stdout().write_all(format!("{text}\n").as_bytes())
        } else {
            let mut page = Page::default();
            render(&mut page);
            anstream::stdout().write_all(page.as_bytes())
        };
        Self::delivered(written).map(|()| Exit::Completed)
    }

    /// The outcome of a write to standard output. A reader that has seen enough is no error.
    pub(crate) fn delivered(written: io::Result<()>) -> Result<()> {
        match written {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Problem::failed(
                "output",
                format!("cannot write to standard output: {error}"),
                "Check where it is redirected. Nothing that was recorded is lost.",
            )),
            _ => Ok(()),
        }
    }

    /// Writes on standard error, where there is nobody to tell of a failure.
    pub(crate) fn aside(render: impl FnOnce(&mut Page)) {
        let mut page = Page::default();
        render(&mut page);
        Self::aside_raw(&page.into_string());
    }

    pub(super) fn aside_raw(text: &str) {
        let _ = anstream::stderr().write_all(text.as_bytes());
    }

    /// Tells a person of a problem that the printed result already holds.
    pub(crate) fn explain(self, problem: &Problem) {
        if !self.json {
            let (message, hint) = (printable(&problem.message), one_line(&problem.hint));
            Self::aside_raw(&format!(
                "{BAD}error:{BAD:#} {message}\n{STRONG}help:{STRONG:#} {hint}\n"
            ));
        }
    }

    /// Reports the problem that ended a command, and gives its exit code.
    pub(crate) fn fail(self, problem: &Problem) -> Exit {
        self.explain(problem);
        let _ = self.print(&json!({ "error": problem }), |_| {});
        problem.into()
    }
}
