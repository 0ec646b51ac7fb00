//! Whether a task kept to what policy decided. The policy itself is not in a bundle.

use std::collections::{BTreeMap, BTreeSet};

use avalanche_ai_types::{Result, Verdict, text::one_line};

use super::Finding;
use crate::{
    VerifiedBundle,
    record::{Check, Decision, PolicyCheck, ToolResult},
};

pub(super) fn judge(bundle: &VerifiedBundle) -> Result<Finding> {
    let finding = |verdict, detail| Ok(Finding { verdict, detail });
    let stated = bundle.receipt.policy;
    let partial = bundle.withholds::<Decision>() || bundle.withholds::<PolicyCheck>();

    let mut rules = BTreeSet::new();
    let mut by_call = BTreeMap::new();
    for entry in bundle.entries() {
        let index = entry.header.index;
        let (verdict, its_rules) = if let Some(check) = entry.body::<PolicyCheck>()? {
            (check.verdict, check.rules)
        } else if let Some(decision) = entry.body::<Decision>()? {
            by_call.insert(decision.call, decision.verdict);
            (decision.verdict, decision.rules)
        } else {
            let ran = entry.body::<ToolResult>()?.filter(|result| result.error.is_none());
            let fault = match ran.map(|result| by_call.get(&result.call)) {
                Some(Some(Verdict::Deny)) => "was denied",
                Some(None) if !partial => "has no decision",
                _ => continue,
            };
            return finding(Check::Failed, format!("the call of record {index} ran, but {fault}"));
        };
        if verdict > stated {
            let detail = format!("the receipt says {stated}, but record {index} says {verdict}");
            return finding(Check::Failed, detail);
        }
        rules.extend(its_rules.into_iter().filter(|_| verdict == stated));
    }

    if partial {
        let detail = format!("{stated}, as the receipt states; decisions are withheld");
        return finding(Check::Unverifiable, detail);
    }
    if bundle.withholds::<ToolResult>() && stated == Verdict::Deny {
        let detail = "deny; whether a denied call ran is in a withheld result".to_owned();
        return finding(Check::Unverifiable, detail);
    }
    let rules = one_line(&Vec::from_iter(rules).join(", "));
    let by = if rules.is_empty() { rules } else { format!(" ({rules})") };
    finding(Check::Verified, format!("{stated}{by}, and the records bear it out"))
}
