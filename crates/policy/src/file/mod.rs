//! From the text of `policy.toml` to checked rules.

mod example;
mod reader;
mod syntax;

use std::collections::{BTreeMap, BTreeSet};

use avalanche_ai_approval::{Approver, ApproverKey, Quorum};
use avalanche_ai_types::{
    Digest, Period, Result, Verdict, canonical_json, make_exact,
    text::{one_line, quoted, suggest},
};

use self::{reader::Reader, syntax::bad};
use crate::{baseline, rule::Rule};

/// The largest policy file that is read.
pub const MAX_POLICY_BYTES: usize = 4 << 20;

/// The digest of the policy whose file, as canonical JSON, is `content`.
pub(crate) fn digest(content: &str) -> Digest {
    Digest::of(&[b"avalanche-ai.policy/1\n", content.as_bytes()])
}

/// What a policy file says.
pub(crate) struct Contents {
    pub rules: Vec<Rule>,
    pub approval_expiry: Option<Period>,
    pub digest: Digest,
}

pub(crate) fn parse(text: &str) -> Result<Contents> {
    if text.len() > MAX_POLICY_BYTES {
        let message = format!("it has {} bytes, and the limit is {MAX_POLICY_BYTES}", text.len());
        return Err(bad(message, "Name long lists once, under [addresses]."));
    }
    let text = text.trim_start_matches('\u{FEFF}');
    let mut reader = Reader::new(text);
    let file: syntax::File =
        toml::from_str(text).map_err(|error| reader.syntax_error(text, &error))?;
    reader.define(&file.addresses)?;

    let mut ids: BTreeSet<&str> = baseline::RULES.iter().map(|rule| rule.id).collect();
    let mut rules = Vec::with_capacity(file.rule.len());
    for rule in &file.rule {
        reader.at(&rule.id, |_, id| check_id(id, ids.insert(id)))?;
        rules.push(read_rule(&mut reader, rule, &file.approvers)?);
    }
    let approval_expiry = file.approval_expiry.as_ref().map(|it| reader.period(it)).transpose()?;

    let mut content = toml::from_str(text).map_err(|error| reader.syntax_error(text, &error))?;
    make_exact(&mut content);
    let digest = digest(&canonical_json(&content)?);
    Ok(Contents { rules, approval_expiry, digest })
}

fn check_id(id: &str, is_new: bool) -> Result<()> {
    if id.is_empty() || !id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
        let hint = "Use letters, digits and hyphens, as in daily-cap.";
        return Err(bad(format!("{} is not a rule id", quoted(id)), hint));
    }
    if !is_new {
        let hint = "Give each rule an id of its own. The baseline's rules cannot be replaced.";
        return Err(bad(format!("there is already a rule {}", quoted(id)), hint));
    }
    Ok(())
}

fn read_rule(
    reader: &mut Reader,
    written: &syntax::Rule,
    keys: &BTreeMap<String, ApproverKey>,
) -> Result<Rule> {
    let why = reader.at(&written.why, |_, why| match one_line(why).trim() {
        "" => Err(bad("`why` is empty", "Say in a sentence what the rule is for.")),
        why => Ok(why.to_owned()),
    })?;
    let rule = Rule {
        id: written.id.get_ref().clone(),
        why,
        verdict: written.verdict,
        when: reader.when(&written.when)?,
        quorum: read_quorum(reader, written, keys)?,
        mentions: Vec::new(),
    };
    for (examples, should_match) in [(&written.matches, true), (&written.misses, false)] {
        for example in examples {
            reader.at(example, |reader, it| example::check(reader, &rule, it, should_match))?;
        }
    }
    Ok(Rule { mentions: reader.take_mentions(), ..rule })
}

fn read_quorum(
    reader: &mut Reader,
    rule: &syntax::Rule,
    keys: &BTreeMap<String, ApproverKey>,
) -> Result<Option<Quorum>> {
    let names = match (&rule.approvers, &rule.quorum) {
        (Some(names), _) => names,
        (None, None) => return Ok(None),
        (None, Some(quorum)) => {
            let hint = "Add approvers = [..], with names from [approvers].";
            return reader.at(quorum, |_, _| Err(bad("`quorum` needs `approvers`", hint)));
        }
    };
    reader.at(names, |_, names| {
        if rule.verdict != Verdict::RequireApproval {
            let message = format!("a rule whose verdict is {} has no approvers", rule.verdict);
            return Err(bad(message, "Write verdict = \"require-approval\"."));
        }
        let approver = |name: &String| match keys.get(name) {
            Some(&key) => Ok(Approver { name: one_line(name), key }),
            None => Err(bad(
                format!("{} is not under [approvers]", quoted(name)),
                suggest(name, keys.keys().map(String::as_str)),
            )),
        };
        let needed = match &rule.quorum {
            Some(quorum) => *quorum.get_ref(),
            None if names.0.len() <= 1 => 1,
            None => return Err(bad("`approvers` needs `quorum`", "Say how many must approve.")),
        };
        Quorum::new(needed, names.0.iter().map(approver).collect::<Result<_>>()?).map(Some)
    })
}
