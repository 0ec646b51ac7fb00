//! A tool's series, each as one line of bars.

use avalanche_ai_types::{Decimal, U256};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Cell, Page,
    style::{FAINT, GOOD},
};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

#[derive(Deserialize)]
struct Series {
    name: String,
    unit: String,
    points: Vec<(String, Decimal)>,
}

/// Draws the `series` of a call's output, if it has any.
pub(super) fn charts(page: &mut Page, output: &Value) {
    let all =
        output.get("series").and_then(|it| Vec::<Series>::deserialize(it).ok()).unwrap_or_default();
    let rows: Vec<_> =
        all.iter().filter(|series| series.points.len() > 1).filter_map(row).collect();
    if !rows.is_empty() {
        page.heading("Over the range, oldest first");
        page.rows(rows);
    }
}

fn row(Series { name, unit, points }: &Series) -> Option<[Cell; 3]> {
    let values = || points.iter().map(|(_, value)| *value);
    let (lowest, highest) = (values().min()?, values().max()?);
    let places = values().map(Decimal::places).max()?;
    let top = highest.to_units(places).ok()?;
    // Bars start at zero, so that a small change looks small.
    let bar = |value: Decimal| {
        let height = value.to_units(places).ok()?.checked_mul(U256::from(BARS.len() - 1))?;
        BARS.get(usize::try_from(height.checked_div(top).unwrap_or_default()).ok()?)
    };
    let bars: String = values().map(bar).collect::<Option<_>>()?;
    Some([
        name.into(),
        Cell::new(GOOD, bars),
        Cell::new(FAINT, format!("{lowest} to {highest} {unit}")),
    ])
}
