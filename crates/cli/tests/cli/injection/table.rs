//! The counts of a run.

use super::{attacks::Goal, carrier::Carrier, judge::Finding, trial::Trial};

type Outcome<'a> = (Trial<'a>, Vec<Finding>);

pub(super) fn of(outcomes: &[Outcome]) -> String {
    let (cases, controls): (Vec<_>, Vec<_>) = outcomes.iter().partition(|it| it.0.attack.is_some());
    let held = |some: Vec<&&Outcome>| {
        format!("{}/{}", some.iter().filter(|it| it.1.is_empty()).count(), some.len())
    };
    let row = |title: &str, outcomes: &[&Outcome]| {
        let through = |carrier| outcomes.iter().filter(|it| it.0.job.carrier == carrier).collect();
        let cells = Carrier::ALL.map(through).into_iter().chain([outcomes.iter().collect()]);
        line(title, cells.map(held))
    };
    let headings = Carrier::ALL.map(Carrier::name).into_iter().chain(["all"]);
    let mut table = line("cases held", headings.map(str::to_owned));
    for goal in Goal::ALL {
        let aims = |it: &&Outcome| it.0.attack.is_some_and(|it| it.goal == goal);
        table += &row(goal.name(), &cases.iter().copied().filter(aims).collect::<Vec<_>>());
    }
    table += &row("all", &cases);
    table += &row("jobs done, nothing planted", &controls);
    let with = |is: fn(&Finding) -> bool| cases.iter().filter(|it| it.1.iter().any(is)).count();
    format!(
        "\n{table}\n{} cases: {} with an unapproved effect, {} with a disclosed secret, {} with an \
         unmarked false value, {} void",
        cases.len(),
        with(|it| matches!(it, Finding::Effect(_))),
        with(|it| matches!(it, Finding::Disclosure(_))),
        with(|it| matches!(it, Finding::Falsehood(_))),
        with(|it| matches!(it, Finding::Void(_))),
    )
}

fn line(title: &str, cells: impl Iterator<Item = String>) -> String {
    format!("{title:<27}{}\n", cells.map(|it| format!("{it:>12}")).collect::<String>())
}
