//! Each limit of docs/limits.md that refuses input: at the limit, one past it, and far past it.

mod arguments;
mod files;
mod peers;

use std::time::Duration;

use crate::{
    measure::{Figure, Scale},
    trial::{MEMORY_CAP_MIB, Outcome, Trial},
};

const QUICK: Duration = Duration::from_secs(1);
/// A refusal that repeats the input buries its cause.
const SHORT: usize = 16 << 10;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

struct Limit {
    what: &'static str,
    most: usize,
    far: usize,
    /// A refusal holds one of these.
    refusals: Vec<&'static str>,
    trial: fn(usize) -> Trial,
    tried_at_most: bool,
}

impl Limit {
    fn new(
        what: &'static str,
        most: usize,
        refusal: &'static str,
        trial: fn(usize) -> Trial,
    ) -> Self {
        Self { what, most, far: most * 10, refusals: vec![refusal], trial, tried_at_most: true }
    }

    /// The size that is far past it, where that is not ten times the limit.
    fn far(self, far: usize) -> Self {
        Self { far, ..self }
    }

    /// The words of a wider limit, which input far past this one meets first.
    fn or(mut self, refusal: &'static str) -> Self {
        self.refusals.push(refusal);
        self
    }

    /// For a trial whose input is no job that could be done, at any size.
    fn only_past(self) -> Self {
        Self { tried_at_most: false, ..self }
    }

    fn is_refusal(&self, outcome: &Outcome) -> bool {
        let names_it = self.refusals.iter().any(|it| outcome.said.contains(it));
        !outcome.worked && names_it && outcome.said.len() <= SHORT
    }

    fn measure(&self, scale: Scale) -> Figure {
        let run = |size| (self.trial)(size).run();
        let at_most = (self.tried_at_most && scale.pick(true, false)).then(|| run(self.most));
        let (past, far) = (run(self.most + 1), run(self.far));
        let fault = match (&at_most, [&past, &far].into_iter().find(|it| !self.is_refusal(it))) {
            (Some(at), _) if !at.worked => {
                Some(format!("failed at the limit: {}", at.last_words()))
            }
            (_, unclear) => unclear.map(|it| {
                format!("no clear refusal in {} bytes: {}", it.said.len(), it.last_words())
            }),
        };
        let met = fault.is_none() && past.took.max(far.took) < QUICK;
        let measured = fault.unwrap_or_else(|| {
            let done = at_most.map(|it| format!("done in {it}; ")).unwrap_or_default();
            format!("{done}one more refused in {past}; {} in {far}", self.far)
        });
        let goal = format!("refused within {QUICK:?} and {MEMORY_CAP_MIB} MiB");
        Figure::new(format!("{} {}", self.most, self.what), measured, goal, met)
    }
}

pub(crate) fn run(scale: Scale) -> Vec<Figure> {
    let limits = [arguments::limits(), files::limits(), peers::limits()];
    limits.iter().flatten().map(|limit| limit.measure(scale)).collect()
}

/// Lists within lists, as JSON and TOML write them.
fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}
