//! When the planner does nothing, and what it says then: what it understood, what it did not, and
//! what to type.

use avalanche_ai_gate::Account;
use avalanche_ai_types::{
    Problem, Result,
    text::{one_line, quoted, shorten},
};
use avalanche_ai_words::{
    Words,
    grammar::{BLANK, Lack, Reading, Request},
};

use super::{Planner, is_order, unsupported::UNKNOWN_ORDER};

/// The most runs of words that a message lists.
const MOST_NAMED: usize = 6;
/// How many requests are offered in place of one that was not understood.
const MOST_OFFERED: usize = 2;
const AT_ONCE: &str = "An order is carried out once, as soon as it is approved.";
const WHAT_CAN_BE_ASKED: &str =
    "Ask \"What can you do?\" for examples, or set a model, which reads freer wording.";

impl Planner<'_> {
    /// The readings of an objective that may be carried out.
    ///
    /// If there is an order among them, every word of the whole objective must be understood: a
    /// word in another sentence can change an order as well as one in its own.
    pub(super) fn accept<'r>(&self, requests: &'r [Request]) -> Result<Vec<&'r Reading>> {
        let mut readings: Vec<&Reading> =
            requests.iter().filter_map(|it| it.reading.as_ref()).collect();
        let has_order = readings.iter().any(|it| is_order(it));
        let is_sure = |it: &&Reading| is_order(it) || it.unexplained.is_empty();
        if readings.is_empty() || (self.routed.is_empty() && !readings.iter().any(is_sure)) {
            return Err(self.nothing_fits(requests));
        }
        if let Some(reading) = readings.iter().find(|it| it.is_doubtful && !has_order) {
            return Err(in_doubt(reading, &self.what_to_type(requests)));
        }
        if !has_order && readings.iter().any(|it| it.calls.is_ok()) {
            return Ok(readings);
        }
        // Beside an order that is understood, one that is not is only more words.
        let is_unknown = |it: &Reading| it.entry.name == UNKNOWN_ORDER;
        readings.retain(|it| !is_unknown(it));
        if !readings.iter().any(|it| is_order(it)) && has_order {
            return Err(self.nothing_fits(requests));
        }
        let mut left: Vec<&str> = Vec::new();
        for request in requests.iter().filter(|_| has_order) {
            match request.reading.as_ref().filter(|it| !is_unknown(it)) {
                Some(reading) => left
                    .extend(reading.unexplained.iter().chain(&reading.hedges).map(String::as_str)),
                None => left.push(&request.text),
            }
        }
        for reading in &readings {
            if let Err(lack @ Lack::Refusal { .. }) = &reading.calls {
                return Err(self.problem(lack, "nothing was done"));
            }
        }
        let unknown = readings.iter().find_map(|it| self.unknown_name(it));
        // Among words that were not understood, it is as likely to be one more of them as a name.
        if left.is_empty() {
            unknown.map_or(Ok(()), |(_, problem)| Err(problem))?;
        } else {
            // Without such words, the order could be the very opposite of what was meant.
            let is_offered =
                unknown.is_none() && !readings.iter().any(|it| is_order(it) && it.is_doubtful);
            left.extend(unknown.map(|(name, _)| name));
            return Err(not_understood(&readings, is_offered, &left, self.network.name()));
        }
        readings
            .iter()
            .find_map(|it| it.calls.as_ref().err())
            .map(|lack| self.problem(lack, "nothing was done"))
            .map_or(Ok(readings), Err)
    }

    /// The first name that nobody is known by, with its error.
    fn unknown_name<'r>(&self, reading: &'r Reading) -> Option<(&'r str, Problem)> {
        // A contact that is being added, and a contract that is being deployed, are new.
        let is_new =
            |name| ["name", "_name"].iter().any(|role| reading.roles.one(role) == Some(name));
        let is_listed = |name| self.network.registry().contract(name).is_some();
        reading.roles.unknown_names().filter(|&name| !is_new(name) && !is_listed(name)).find_map(
            |name| {
                Some((
                    name,
                    self.directory.locate(&Account::Named(name.to_owned()), self.network).err()?,
                ))
            },
        )
    }

    /// The error of a request that was understood, and makes no call. It opens with the `outcome`.
    pub(super) fn problem(&self, lack: &Lack, outcome: &str) -> Problem {
        match lack {
            Lack::Question { question, sentence } => Problem::input(
                "missing-input",
                format!("{outcome}, since the request leaves this open: {question}"),
                format!(
                    "Type it with the answer in place of the dots: {}",
                    self.on_its_network(sentence)
                ),
            ),
            Lack::Refusal { reason, hint } => {
                Problem::input("unsupported", format!("{outcome}: {reason}"), hint)
            }
            Lack::Other => Problem::internal("a reading is for another tool"),
        }
    }

    /// A request with the network's name at its end, unless it already has it.
    fn on_its_network(&self, sentence: &str) -> String {
        let (sentence, place) =
            (one_line(&shorten(sentence, 400)), format!(" on {}", self.network.name()));
        if sentence.contains(&place) { sentence } else { sentence + &place }
    }

    fn nothing_fits(&self, requests: &[Request]) -> Problem {
        let mut problem = match self.routed {
            [] => self.domains.no_match(),
            _ => {
                Problem::input("no-tool", "nothing was done, since no tool was found for this", "")
            }
        };
        problem.hint = self.what_to_type(requests);
        problem
    }

    /// A contract of the user's own that `text` names. No grammar knows the words for its functions.
    fn own_contract_in(&self, text: &str) -> Option<&str> {
        let words = Words::parse(text, &self.lexicon);
        let (named, names) = (words.accounts(), self.directory.names().iter());
        let contracts = names.filter(|it| !it.source.is_operators());
        contracts.map(|it| it.name.as_str()).find(|name| named.contains(name))
    }

    /// The requests that work, and are nearest to those that were made.
    fn what_to_type(&self, requests: &[Request]) -> String {
        let text = requests.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join(" ");
        let nearest = match self.own_contract_in(&text) {
            Some(name) => vec![
                format!("What functions does {name} have?"),
                format!("Call FUNCTION(ARGUMENTS) on {name}"),
            ],
            None => {
                self.grammar.nearest(&text, &self.lexicon).into_iter().map(str::to_owned).collect()
            }
        };
        let nearest: Vec<_> =
            nearest.iter().take(MOST_OFFERED).map(|it| format!("\"{it}\"")).collect();
        match nearest.is_empty() {
            true => WHAT_CAN_BE_ASKED.to_owned(),
            false => format!(
                "The nearest that works is a request like {}. {WHAT_CAN_BE_ASKED}",
                nearest.join(" or ")
            ),
        }
    }
}

/// `` `tomorrow`, `not acme` ``.
pub(super) fn named<'a>(runs: impl IntoIterator<Item = &'a str>) -> String {
    let runs: Vec<_> = runs.into_iter().collect();
    let shown: Vec<_> = runs.iter().take(MOST_NAMED).map(|it| quoted(it)).collect();
    shown.join(", ") + if runs.len() > MOST_NAMED { " and more" } else { "" }
}

fn in_doubt(question: &Reading, hint: &str) -> Problem {
    let left = named(question.unexplained.iter().map(String::as_str));
    let first = question.calls.iter().flatten().next().map(|call| question.entry.say(call));
    let nearest = first
        .filter(|it| !it.is_empty())
        .map(|it| format!("Without those words, it asks for {}. ", one_line(&shorten(&it, 400))));
    Problem::input(
        "not-understood",
        format!("nothing was done, since these words were not understood: {left}"),
        nearest.unwrap_or_default() + hint,
    )
}

fn not_understood(
    readings: &[&Reading],
    is_offered: bool,
    left: &[&str],
    network: &str,
) -> Problem {
    let words = named(left.iter().copied());
    let message = format!("nothing was done, since these words were not understood: {words}");
    if !is_offered {
        let order = readings.iter().find(|it| is_order(it)).map(|it| it.entry.forms.example);
        let hint = format!(
            "{AT_ONCE} Say just what is to be done, as in \"{}\".",
            order.unwrap_or_default()
        );
        return Problem::input("not-understood", message, hint);
    }
    let said = readings.iter().filter(|it| is_order(it)).flat_map(|reading| match &reading.calls {
        Ok(calls) => calls.iter().map(|call| reading.entry.say(call)).collect(),
        Err(Lack::Question { sentence, .. }) => vec![sentence.clone()],
        Err(_) => Vec::new(),
    });
    let understood = one_line(&shorten(&said.collect::<Vec<_>>().join(". "), 600));
    let blank = if understood.contains(BLANK) { ", with the dots filled in" } else { "" };
    Problem::input(
        "not-understood",
        format!("{message}. The rest reads as: {understood}"),
        format!("{AT_ONCE} If that is all you want, type this{blank}: {understood} on {network}"),
    )
}
