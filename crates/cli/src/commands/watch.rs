use avalanche_ai_runtime::{
    Runtime,
    watch::{CheckState, Reading, Round},
};
use avalanche_ai_types::{Period, Problem, Result};
use clap::Args;
use tokio::time::MissedTickBehavior;

use crate::{
    app::App,
    exit::Exit,
    render::{
        Cell, Console, Page,
        style::{BAD, FAINT, GOOD, WARN},
    },
};

/// Repeat the checks in config.toml: L1 runway, validators, node health, balances
///
/// Each change of state is printed, and posted to the webhook if one is set.
#[derive(Args)]
pub(crate) struct Watch {
    /// The checks to run [default: all]
    names: Vec<String>,
    /// Run them once, and exit with 0 if all are ok, 6 on an alert, or else 1
    #[arg(long)]
    once: bool,
    /// The time between rounds [default: `every` under [watch], or 5m]
    #[arg(long, value_name = "PERIOD", conflicts_with = "once")]
    every: Option<Period>,
    /// Show the last states, and run nothing
    #[arg(long, conflicts_with_all = ["once", "every", "names"])]
    last: bool,
}

impl Watch {
    pub(crate) async fn run(self, app: &App) -> Result<Exit> {
        let runtime = app.runtime().await?;
        let round = if self.last {
            Round { checks: runtime.watch_states().await?, ..Round::default() }
        } else if self.once {
            runtime.watch_round(&self.names).await?
        } else {
            self.repeat(&runtime).await?
        };
        app.console.print(&round, |page| {
            let rows = round.checks.iter().map(|it| {
                let [state, name, detail] = cells(it);
                [state, name, Cell::new(FAINT, format!("{:#}", it.since)), detail]
            });
            page.table(["state", "check", "since", "detail"], rows, "No check has run yet.");
        })?;
        round.undelivered.iter().for_each(|problem| app.console.explain(problem));
        Ok(match round.checks.iter().map(|it| it.state).max() {
            _ if !self.once => Exit::Completed,
            Some(CheckState::Alert) => Exit::Alert,
            Some(CheckState::Ok) if round.undelivered.is_empty() => Exit::Completed,
            _ => Exit::Failed,
        })
    }

    /// Runs rounds until Ctrl-C, and returns the last whole one.
    async fn repeat(&self, runtime: &Runtime) -> Result<Round> {
        let every = self.every.unwrap_or(runtime.config().watch.every());
        if !(Period::from_seconds(1)..=Period::from_days(7)).contains(&every) {
            let message = format!("checks cannot be repeated every {every}");
            return Err(Problem::input("bad-period", message, "Give a period from 1s to 7d."));
        }
        let mut ticks = tokio::time::interval(every.into());
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut interrupt = std::pin::pin!(tokio::signal::ctrl_c());
        let mut last = Round::default();
        loop {
            let next = async {
                ticks.tick().await;
                runtime.watch_round(&self.names).await
            };
            let round = tokio::select! {
                biased;
                _ = &mut interrupt => return Ok(last),
                round = next => round?,
            };
            Console::aside(|page| changes(page, &last, &round));
            last = round;
        }
    }
}

fn changes(page: &mut Page, last: &Round, round: &Round) {
    let is_new =
        |it: &&Reading| !last.checks.iter().any(|old| old.name == it.name && old.state == it.state);
    page.rows(round.checks.iter().filter(is_new).map(|it| {
        let [state, name, detail] = cells(it);
        [Cell::new(FAINT, format!("{:#}", it.checked)), state, name, detail]
    }));
    round.undelivered.iter().for_each(|problem| page.text(WARN, problem));
}

fn cells(reading: &Reading) -> [Cell; 3] {
    let style = match reading.state {
        CheckState::Ok => GOOD,
        CheckState::Unknown => WARN,
        CheckState::Alert => BAD,
    };
    [Cell::new(style, reading.state), (&reading.name).into(), (&reading.detail).into()]
}
