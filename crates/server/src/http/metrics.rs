//! Counters, in Prometheus's text format.

use std::{
    collections::BTreeMap,
    fmt::{Display, Write},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use avalanche_ai_runtime::{Status, Task};
use axum::http::StatusCode;

/// The upper bounds of the buckets of request times, in seconds.
const BUCKETS: [f64; 8] = [0.005, 0.02, 0.1, 0.5, 2.5, 10.0, 60.0, f64::INFINITY];

#[derive(Default)]
pub(super) struct Metrics(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    requests: BTreeMap<(&'static str, u16), u64>,
    times: BTreeMap<&'static str, Times>,
    tasks: BTreeMap<&'static str, u64>,
    input_tokens: u64,
    output_tokens: u64,
}

#[derive(Default)]
struct Times {
    within: [u64; BUCKETS.len()],
    total: Duration,
}

impl Metrics {
    pub(super) fn count_request(&self, route: &'static str, status: StatusCode, took: Duration) {
        let mut counts = self.counts();
        *counts.requests.entry((route, status.as_u16())).or_default() += 1;
        let times = counts.times.entry(route).or_default();
        times.total += took;
        for (count, bound) in times.within.iter_mut().zip(BUCKETS) {
            *count += u64::from(took.as_secs_f64() <= bound);
        }
    }

    pub(super) fn count_task(&self, task: &Task) {
        let mut counts = self.counts();
        *counts.tasks.entry(task.status.name()).or_default() += 1;
        // A task that waits is counted again, with all its tokens, when it ends.
        if task.status != Status::AwaitingApproval {
            counts.input_tokens = counts.input_tokens.saturating_add(task.usage.input_tokens);
            counts.output_tokens = counts.output_tokens.saturating_add(task.usage.output_tokens);
        }
    }

    pub(super) fn write(&self, page: &mut Exposition) {
        let counts = self.counts();
        page.family("http_requests_total", "counter", "Requests answered.");
        for ((route, status), count) in &counts.requests {
            page.sample(format_args!("{{route=\"{route}\",status=\"{status}\"}}"), count);
        }
        page.family("http_request_seconds", "histogram", "Time until a response's headers.");
        for (route, Times { within, total }) in &counts.times {
            for (count, bound) in within.iter().zip(BUCKETS) {
                let bound = if bound.is_finite() { bound.to_string() } else { "+Inf".to_owned() };
                page.sample(format_args!("_bucket{{route=\"{route}\",le=\"{bound}\"}}"), count);
            }
            page.sample(format_args!("_sum{{route=\"{route}\"}}"), total.as_secs_f64());
            page.sample(format_args!("_count{{route=\"{route}\"}}"), within.last().unwrap_or(&0));
        }
        page.family("tasks_total", "counter", "Tasks that ended or began to wait on this server.");
        for (status, count) in &counts.tasks {
            page.sample(format_args!("{{status=\"{status}\"}}"), count);
        }
        page.family(
            "model_tokens_total",
            "counter",
            "The model's tokens in tasks that ended here.",
        );
        page.sample("{direction=\"input\"}", counts.input_tokens);
        page.sample("{direction=\"output\"}", counts.output_tokens);
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A page of metrics. No label holds text from a caller, so none needs escaping.
#[derive(Default)]
pub(super) struct Exposition {
    pub(super) text: String,
    family: String,
}

impl Exposition {
    pub(super) fn single(&mut self, name: &str, kind: &str, help: &str, value: impl Display) {
        self.family(name, kind, help);
        self.sample("", value);
    }

    fn family(&mut self, name: &str, kind: &str, help: &str) {
        self.family = format!("avalanche_ai_{name}");
        let _ = writeln!(self.text, "# HELP {0} {help}\n# TYPE {0} {kind}", self.family);
    }

    fn sample(&mut self, suffix: impl Display, value: impl Display) {
        let _ = writeln!(self.text, "{}{suffix} {value}", self.family);
    }
}
