//! One JSON line on standard error for each request and event.
//!
//! A line names a route, and never holds a path, query, header or body: those can hold secrets.

use std::{
    io::{self, Write},
    sync::atomic::{AtomicU64, Ordering},
    time::{Duration, Instant},
};

use avalanche_ai_types::{Problem, Timestamp};
use axum::{
    extract::{Request, State},
    middleware::Next,
    response::Response,
};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::{client::Client, extract::App, route::RouteName};

/// Past this many, lines are dropped and counted, so that a stuck reader cannot stop the server.
const MAX_WAITING_LINES: usize = 4096;
const FLUSH_TIME: Duration = Duration::from_secs(1);

pub(super) struct Log {
    lines: mpsc::Sender<Message>,
    dropped: AtomicU64,
    quiet: bool,
}

enum Message {
    Line(String),
    Flush(oneshot::Sender<()>),
}

impl Log {
    pub(super) fn start(quiet: bool) -> Self {
        let (lines, mut waiting) = mpsc::channel(MAX_WAITING_LINES);
        std::thread::spawn(move || {
            while let Some(message) = waiting.blocking_recv() {
                match message {
                    Message::Line(line) => drop(io::stderr().write_all(line.as_bytes())),
                    Message::Flush(done) => drop(done),
                }
            }
        });
        Self { lines, dropped: AtomicU64::new(0), quiet }
    }

    pub(super) fn info(&self, event: &str, fields: Value) {
        if !self.quiet {
            self.write("info", event, fields);
        }
    }

    /// A failure of the server's own work, of which no caller is told.
    pub(super) fn error(&self, event: &str, problem: &Problem) {
        self.write("error", event, json!({ "error": problem.code, "message": problem.message }));
    }

    fn write(&self, level: &str, event: &str, fields: Value) {
        let mut line = json!({ "time": Timestamp::now(), "level": level, "event": event });
        if let (Some(line), Value::Object(fields)) = (line.as_object_mut(), fields) {
            line.extend(fields.into_iter().filter(|(_, value)| !value.is_null()));
        }
        if self.lines.try_send(Message::Line(format!("{line}\n"))).is_err() {
            self.dropped.fetch_add(1, Ordering::Relaxed);
        }
    }

    pub(super) fn dropped(&self) -> u64 {
        self.dropped.load(Ordering::Relaxed)
    }

    /// Waits a moment for the lines so far to be written.
    pub(super) async fn flush(&self) {
        let (done, written) = oneshot::channel();
        let _late = tokio::time::timeout(FLUSH_TIME, async {
            let _ = self.lines.send(Message::Flush(done)).await;
            written.await
        })
        .await;
    }
}

/// Logs and counts a request.
pub(super) async fn observe(State(app): App, request: Request, next: Next) -> Response {
    let started = Instant::now();
    let response = next.run(request).await;
    let (status, notes, took) = (response.status(), response.extensions(), started.elapsed());
    let route = notes.get::<RouteName>().map_or("none", |name| name.0);
    app.metrics.count_request(route, status, took);
    let problem = notes.get::<Problem>();
    let fields = json!({
        "route": route,
        "status": status.as_u16(),
        "ms": took.as_millis(),
        "actor": notes.get::<Client>().map(Client::actor),
        "error": problem.map(|it| &it.code),
        // A refusal's message may repeat what the caller sent.
        "message": problem.filter(|_| status.is_server_error()).map(|it| &it.message),
    });
    match status.as_u16() {
        500.. => app.log.write("error", "request", fields),
        400.. => app.log.write("warn", "request", fields),
        _ => app.log.info("request", fields),
    }
    response
}
