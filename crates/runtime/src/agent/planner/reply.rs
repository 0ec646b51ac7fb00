//! Taking the reply to a question that the planner has asked.

use avalanche_ai_words::{
    Words,
    grammar::{BLANK, Lack, Request},
};

use super::{Planner, is_order};

/// Words with which a reply may lead in to its answer.
const LEADS: [&str; 8] = ["to ", "in ", "for ", "on ", "it is ", "it's ", "its ", "use "];

impl Planner<'_> {
    /// What an objective leaves open, if one answer is all that stands between it and its calls.
    pub(crate) fn question(&self, objective: &str) -> Option<String> {
        self.open(objective).map(|(_, question, _)| question)
    }

    /// The objective with `reply` in the place that it left open. None if it left nothing open, or
    /// if the reply is no answer, and so is a request of its own.
    pub(crate) fn complete(&self, objective: &str, reply: &str) -> Option<String> {
        let (tool, question, sentence) = self.open(objective)?;
        let reply = reply.trim().trim_end_matches(['.', '!']);
        let bare = LEADS.iter().filter_map(|lead| {
            reply.split_at_checked(lead.len()).filter(|(start, _)| start.eq_ignore_ascii_case(lead))
        });
        let (before, after) = sentence.rsplit_once(BLANK)?;
        [reply].into_iter().chain(bare.map(|(_, rest)| rest)).map(|it| format!("{before}{it}{after}")).find(|whole| {
            let [Request { reading: Some(reading), .. }] = &self.read(whole, Some(tool))[..] else { return false };
            let asks_the_same = matches!(&reading.calls, Err(Lack::Question { question: it, .. }) if *it == question);
            reading.entry.name == tool && reading.unexplained.is_empty() && !asks_the_same
        })
    }

    fn open(&self, objective: &str) -> Option<(&'static str, String, String)> {
        let requests = self.read(objective, None);
        self.accept(&requests).err().filter(|problem| problem.code == "missing-input")?;
        let [Request { reading: Some(reading), .. }] = &requests[..] else { return None };
        let Err(Lack::Question { question, sentence }) = &reading.calls else { return None };
        // An order is said anew from its roles, and the network is none of them.
        let words = Words::parse(objective, &self.lexicon);
        let network = words.network().ok()?.filter(|_| is_order(reading));
        let place = network.map(|it| format!(" on {it}")).unwrap_or_default();
        Some((reading.entry.name, question.clone(), format!("{sentence}{place}")))
    }
}
