//! Splitting an objective that asks for several things, so that each tool gets only its own words.

use std::ops::Range;

use avalanche_ai_words::{Kind, MY_WALLET, Words};

use super::{
    Planner,
    choice::{Choice, is_named},
};

/// More requests than this are a pasted text, not a list of jobs.
const MOST_REQUESTS: usize = 24;
/// What a request can be about.
const SUBJECTS: [Kind; 6] =
    [Kind::Account, Kind::Hash, Kind::NodeId, Kind::Id, Kind::AvaxAddress, Kind::File];
const REPORTS: &[&str] = &["morning report", "daily report", "treasury report", "treasurer report"];
/// What a treasurer's report holds when it lists nothing.
const USUAL_REPORT: &str = "report: portfolio, our activity in the last 24 hours, budget";

/// An objective with more than one request.
struct Requests<'w> {
    text: &'w str,
    spans: Vec<Range<usize>>,
    /// All that is in no request, such as "My wallet is 0x…".
    background: String,
    /// The values of [`SUBJECTS`], with where they stand.
    subjects: Vec<(usize, Kind, &'w str)>,
}

impl<'w> Requests<'w> {
    fn of(words: &'w Words) -> Option<Self> {
        let (text, spans) = (words.text(), words.request_spans());
        // The keys and values of pasted JSON are no requests.
        if !(2..=MOST_REQUESTS).contains(&spans.len()) || text.contains('{') {
            return None;
        }
        let starts = [0].into_iter().chain(spans.iter().map(|span| span.end));
        let ends = spans.iter().map(|span| span.start).chain([text.len()]);
        let background = starts.zip(ends).filter_map(|(start, end)| text.get(start..end)).collect();
        let subjects = subjects(words).map(|it| (it.span.start, it.kind, it.text.as_str()));
        Some(Self { text, spans, background, subjects: subjects.collect() })
    }

    /// What "it" in a request may stand for: the last subject before it, or else the first after.
    fn nearest_subject(&self, span: &Range<usize>) -> Option<(Kind, &'w str)> {
        let before = self.subjects.iter().rfind(|(at, ..)| *at < span.start);
        before.or(self.subjects.first()).map(|&(_, kind, text)| (kind, text))
    }
}

fn subjects(words: &Words) -> impl Iterator<Item = &avalanche_ai_words::Value> {
    words.values().iter().filter(|it| SUBJECTS.contains(&it.kind) && it.text != MY_WALLET)
}

impl<'a> Planner<'a> {
    /// The separate things that an objective asks for, in order. It may give none for just one.
    pub(super) fn jobs(&self, words: &Words) -> Vec<Choice<'a>> {
        let Some(requests) = Requests::of(words) else { return self.usual_report(words) };
        let mut jobs: Vec<(Range<usize>, Option<Choice<'a>>)> = Vec::new();
        for span in requests.spans.iter().cloned() {
            let next = self.job(&requests, &span);
            match jobs.last_mut() {
                Some((earlier, job)) => {
                    let both = earlier.start..span.end;
                    let joined = self.job(&requests, &both);
                    let is_apart = job.as_ref().zip(next.as_ref()).is_some_and(|(job, next)| {
                        let has_subject = |it: &Range<usize>| {
                            requests.subjects.iter().any(|(at, ..)| it.contains(at))
                        };
                        are_apart(job, next, joined.as_ref(), [&*earlier, &span].map(has_subject))
                    });
                    if is_apart {
                        jobs.push((span, next));
                    } else {
                        (*earlier, *job) = (both, joined);
                    }
                }
                None => jobs.push((span, next)),
            }
        }
        jobs.into_iter().filter_map(|(_, job)| job).collect()
    }

    fn usual_report(&self, words: &Words) -> Vec<Choice<'a>> {
        let is_bare = words.has_any(REPORTS)
            && self.step_ids().eq(["treasury"])
            && !words.text().contains([':', '{']);
        let listed = || self.read(&format!("{}\n{USUAL_REPORT}", subjects_as_text(words)));
        if is_bare { self.jobs(&listed()) } else { Vec::new() }
    }

    /// The tool for some of the requests. A read may take its subject from another request. A
    /// write takes at most a file from one, so that nobody is paid for being mentioned.
    fn job(&self, requests: &Requests<'_>, span: &Range<usize>) -> Option<Choice<'a>> {
        let text = requests.text.get(span.clone())?;
        let asked = self.read(text);
        // A domain that the operator chose has no score, and takes every request.
        let is_routed = self.steps.iter().any(|step| step.score > 0);
        let routed = self.domains.of_request(&asked).filter(|_| is_routed);
        let domain = routed.or(self.step_ids().next())?;
        let choose = |sources: &[&Words]| self.choose(domain, &asked, sources);

        let told = self.read(&format!("{text}\n{}", requests.background));
        let is_write = choose(&[&asked]).is_some_and(|it| !it.tool.is_read_only());
        let nearest = requests.nearest_subject(span).filter(|(kind, _)| {
            subjects(&told).next().is_none() && (!is_write || *kind == Kind::File)
        });
        let choice = match nearest {
            Some((kind, subject)) => {
                let quote = if kind == Kind::File { "\"" } else { "" };
                let borrowed = self.read(&format!("{text}\n{quote}{subject}{quote}"));
                let refers_back = matches!(kind, Kind::Id | Kind::NodeId)
                    || asked.has_any(&["it", "its", "they", "them", "their"]);
                choose(&if refers_back { [&borrowed, &asked] } else { [&asked, &borrowed] })
            }
            None if is_write => choose(&[&told]),
            None if subjects(&asked).next().is_some() => choose(&[&asked, &told]),
            None => choose(&[&told, &asked]),
        };
        choice.filter(|it| it.calls.is_ok() || is_named(&asked, it.tool))
    }
}

fn subjects_as_text(words: &Words) -> String {
    subjects(words).map(|it| it.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// Whether `next` is a job of its own, and does not only say more about `job`. `joined` is what
/// their words give together.
fn are_apart(
    job: &Choice<'_>,
    next: &Choice<'_>,
    joined: Option<&Choice<'_>>,
    [job_has_subject, next_has_subject]: [bool; 2],
) -> bool {
    if !next.tool.is_read_only() {
        return true;
    }
    if job.tool.name == next.tool.name {
        return job_has_subject && next_has_subject;
    }
    // "…and export it" changes the write before it.
    let changes_a_write = !job.tool.is_read_only()
        && !next_has_subject
        && joined.is_some_and(|it| {
            it.tool.name == job.tool.name && it.calls.is_ok() && it.calls != job.calls
        });
    // "…, and what would I earn?" is part of the question before it.
    let elaborates = next.calls.is_err() && next.tool.group == job.tool.group;
    let takes_over = !next_has_subject && joined.is_some_and(|it| takes_over(job, next, it));
    !changes_a_write && !elaborates && !takes_over
}

/// Whether a read only states the terms of a bare question after it, as in "I want to stake
/// 500 AVAX, which validator is best?": together they give that question all of its arguments.
fn takes_over(job: &Choice<'_>, next: &Choice<'_>, joined: &Choice<'_>) -> bool {
    let arguments = |choice: &Choice<'_>| match choice.calls.as_deref() {
        Ok([only]) => only.as_object().cloned(),
        _ => None,
    };
    let [Some(terms), Some(own), Some(both)] = [job, next, joined].map(arguments) else {
        return false;
    };
    job.tool.is_read_only()
        && job.tool.group == next.tool.group
        && joined.tool.name == next.tool.name
        && own.is_empty()
        && !terms.is_empty()
        && terms.iter().all(|(name, value)| both.get(name) == Some(value))
}
