//! `tx-outcome`: whether mined transactions did what was approved.

use avalanche_ai_evidence::record::Comparison;
use avalanche_ai_gate::Journal;

use super::Judgement;

/// The worst of the comparisons that the gate recorded as each write settled.
pub(super) fn judge(journal: &Journal) -> Result<Judgement, &'static str> {
    let mut all = journal.records::<Comparison>().map_err(|_| "its records cannot be read")?;
    let worst = all.iter().map(|it| it.verdict).max().ok_or("no transaction was mined")?;
    all.retain(|it| it.verdict == worst);
    all.dedup();
    let details: Vec<_> = all.into_iter().map(|it| it.detail).collect();
    Ok((worst, details.join("; "), Vec::new()))
}
