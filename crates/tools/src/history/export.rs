//! Results as a spreadsheet or a chart takes them.

use avalanche_ai_types::{Decimal, Problem, Result, text::one_line};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a list comes back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    #[default]
    Json,
    Csv,
}

impl Format {}

/// Values over time, for the output field `series`, which terminals and the dashboard draw.
#[derive(Debug, Serialize)]
pub(crate) struct Series {
    pub(crate) name: String,
    pub(crate) unit: String,
    /// Labels and values, oldest first.
    pub(crate) points: Vec<(String, Decimal)>,
}

/// A CSV file, for the output field `csv`, in which no cell can be a formula.
pub(crate) fn csv<const N: usize>(
    columns: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Result<String> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(columns).map_err(Problem::internal)?;
    for row in rows {
        writer.write_record(row.map(|cell| inert(&cell))).map_err(Problem::internal)?;
    }
    String::from_utf8(writer.into_inner().map_err(Problem::internal)?).map_err(Problem::internal)
}

/// Puts an apostrophe before whatever could start a formula: at the start of the cell, and after a
/// semicolon, where a spreadsheet in another locale would start a new cell.
fn inert(cell: &str) -> String {
    let parts: Vec<String> = one_line(cell)
        .split(';')
        .map(|part| {
            let start = part.trim_start_matches([' ', '"']);
            let formula = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
            if formula { format!("'{part}") } else { part.to_owned() }
        })
        .collect();
    parts.join(";")
}
