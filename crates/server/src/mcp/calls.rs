//! A client's call as a task.

use avalanche_ai_runtime::{Event, Options, Task, TaskId, config::Role};
use avalanche_ai_types::{Problem, Result, text::quoted};
use rmcp::model::{CallToolRequestParams, CallToolResult, ProgressNotificationParam};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::sync::mpsc;

use super::{
    Context, Mcp, http,
    listing::{GET, RUN},
    reply,
};
use crate::places::Places;

const MAX_NAME_CHARS: usize = 64;
/// Progress that a slow client has not taken by then is dropped.
const PROGRESS_BACKLOG: usize = 64;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Run {
    objective: String,
    network: Option<String>,
    domain: Option<String>,
    dry_run: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Get {
    id: TaskId,
}

impl Mcp {
    pub(super) async fn call(
        &self,
        call: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResult> {
        let arguments = Value::Object(call.arguments.unwrap_or_default());
        if call.name == GET {
            let Get { id } = parse(GET, arguments)?;
            let task = self.runtime.task_for(&actor(&context), id).await?;
            return reply::of_task(&self.runtime, &task, false);
        }
        let _turn = self.turns.acquire().await.map_err(Problem::internal)?;
        let cancel = self.stopping.child_token();
        let (progress, mut updates) = mpsc::channel(PROGRESS_BACKLOG);
        let mut options = self.options(&context).cancel_on(cancel.clone());
        let token = context.meta.get_progress_token();
        if token.is_some() {
            options =
                options.on_event(move |event| drop(update(event).map(|it| progress.try_send(it))));
        }
        // Spawned, so that the task still gets its receipt if the client vanishes.
        let mut task =
            self.running.spawn(self.clone().start(call.name.into_owned(), arguments, options));
        let _cancel_if_dropped = cancel.drop_guard_ref();
        let mut steps = 0u32;
        let task = loop {
            tokio::select! {
                biased;
                () = context.ct.cancelled(), if !cancel.is_cancelled() => cancel.cancel(),
                Some(message) = updates.recv() => if let Some(token) = &token {
                    steps += 1;
                    let note = ProgressNotificationParam::new(token.clone(), steps.into()).with_message(message);
                    // A client that is gone is noticed through its cancellation.
                    let _ = context.peer.notify_progress(note).await;
                },
                task = &mut task => break task.map_err(Problem::internal)??,
            }
        };
        reply::of_task(&self.runtime, &task, task.error.is_some())
    }

    pub(super) fn is_read_only(&self, context: &Context) -> bool {
        self.bounds.read_only
            || http::token(context).is_some_and(|it| it.need(Role::Operator).is_err())
    }

    fn options(&self, context: &Context) -> Options {
        let options = Options::default().untrusted().actor(actor(context));
        let options = self.bounds.domain.iter().fold(options, Options::domain);
        let options = self.bounds.network.iter().fold(options, Options::default_network);
        if self.is_read_only(context) { options.read_only() } else { options }
    }

    async fn start(self, tool: String, arguments: Value, options: Options) -> Result<Task> {
        let _place = self.places.as_ref().map(Places::take).transpose()?;
        if tool != RUN {
            return self.runtime.call(&tool, arguments, options).await;
        }
        let Run { objective, network, domain, dry_run } = parse(RUN, arguments)?;
        let options = if dry_run == Some(true) { options.dry_run() } else { options };
        let [network, domain] = [network, domain].map(|it| it.filter(|text| !text.is_empty()));
        if let Some((asked, only)) = domain.as_ref().zip(self.bounds.domain.as_ref())
            && !asked.eq_ignore_ascii_case(only)
        {
            let message = format!("this server keeps to the {only} domain, not {}", quoted(asked));
            return Err(Problem::denied("domain-mask", message, "Leave `domain` out."));
        }
        let options = domain.into_iter().fold(options, Options::domain);
        self.runtime.run(&objective, network.into_iter().fold(options, Options::network)).await
    }
}

fn actor(context: &Context) -> String {
    let name = context.client_info().map(|client| client.name).unwrap_or_default();
    let via = http::token(context).map(|token| format!(" via {}", token.actor()));
    format!("mcp:{}{}", plain(&name), via.unwrap_or_default())
}

fn parse<T: DeserializeOwned>(tool: &str, arguments: Value) -> Result<T> {
    serde_json::from_value(arguments).map_err(|error| {
        Problem::input("bad-argument", format!("{tool}: {error}"), "See the tool's input schema.")
    })
}

/// A client's name for itself, as a rule can match it and a terminal can show it.
fn plain(name: &str) -> String {
    let keep = |c: char| if c.is_ascii_alphanumeric() || matches!(c, '.' | '_') { c } else { '-' };
    let name: String = name.trim().chars().take(MAX_NAME_CHARS).map(keep).collect();
    if name.is_empty() { "unnamed".to_owned() } else { name }
}

fn update(event: Event) -> Option<String> {
    match event {
        Event::Stage { stage, detail } => Some(format!("{stage:?}: {detail}")),
        Event::Call { tool, verdict, .. } => Some(format!("{tool}: {verdict}")),
        Event::Progress { unit, done, total } => Some(format!("{done} of {total} {unit}")),
        Event::Notice { message } => Some(message),
        _ => None,
    }
}
