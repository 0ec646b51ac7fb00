//! Sending a prompt, and trying again when that can help.

use std::time::Duration;

use async_trait::async_trait;
use avalanche_ai_http::{Backoff, describe};
use tokio::{
    sync::OnceCell,
    time::{sleep, timeout},
};

use crate::{
    Model, ModelError, Progress, Prompt, Reply, Usage,
    failure::Failure,
    settings::Settings,
    stream,
    wire::{CallIds, Format, Request},
};

/// The longest that one attempt may take, however lively its keep-alives.
const MAX_REPLY_MINUTES: u64 = 30;
/// A server that takes no connection is more likely off than busy.
const MAX_CONNECT_RETRIES: u32 = 2;

type Listener<'a> = &'a (dyn Fn(Progress<'_>) + Send + Sync);

pub(crate) struct Client {
    format: &'static dyn Format,
    settings: Settings,
    /// Built on first use: loading root certificates would slow every command that needs no model.
    http: OnceCell<reqwest::Client>,
}

impl Client {
    pub(crate) fn new(format: &'static dyn Format, settings: Settings) -> Self {
        Self { format, settings, http: OnceCell::new() }
    }

    /// The wait before the next attempt, or none when it is time to give up.
    fn delay(&self, failure: &Failure, failures: u32) -> Option<Duration> {
        let retries = match failure {
            Failure::Unreachable(_) => self.settings.retries.min(MAX_CONNECT_RETRIES),
            _ if failure.is_transient() => self.settings.retries,
            _ => 0,
        };
        let backoff = Backoff {
            retries,
            first: Duration::from_millis(500),
            ceiling: Duration::from_secs(10),
            patience: Duration::from_secs(120),
        };
        backoff.delay(failures, failure.retry_after())
    }
}

#[async_trait]
impl Model for Client {
    fn name(&self) -> String {
        format!("{}/{}", self.settings.provider, self.settings.name)
    }

    fn context_window(&self) -> u64 {
        self.settings.context_window
    }

    async fn reply(
        &self,
        prompt: Prompt<'_>,
        on: &(dyn for<'p> Fn(Progress<'p>) + Send + Sync),
    ) -> Result<Reply, ModelError> {
        let settings = &self.settings;
        let build = async || avalanche_ai_http::client(&settings.base_url);
        let http = self.http.get_or_try_init(build).await.map_err(ModelError::Other)?;
        let mut request = Request { settings, prompt, fresh_start: false };
        let mut failures = 0u32;
        loop {
            let limit = Duration::from_secs(MAX_REPLY_MINUTES * 60);
            let failure = match timeout(limit, attempt(http, self.format, request, on)).await {
                Ok(Ok(reply)) => return Ok(reply),
                Ok(Err(failure)) => failure,
                Err(_) => Failure::TooLarge(format!("{MAX_REPLY_MINUTES} minutes")),
            };
            if let Failure::Rejected(rejection) = &failure {
                if rejection.is_overflow() {
                    return Err(ModelError::Overflow);
                }
                if rejection.is_stale_reasoning() && !request.fresh_start {
                    request.fresh_start = true;
                    continue;
                }
            }
            failures = failures.saturating_add(1);
            let mut problem = failure.problem(settings);
            let Some(delay) = self.delay(&failure, failures) else {
                if failures > 1 {
                    problem.message += &format!(" ({failures} attempts)");
                }
                return Err(ModelError::Other(problem));
            };
            on(Progress::Retrying { delay, cause: &problem.message });
            sleep(delay).await;
        }
    }
}

async fn attempt(
    http: &reqwest::Client,
    format: &dyn Format,
    request: Request<'_>,
    on: Listener<'_>,
) -> Result<Reply, Failure> {
    let settings = request.settings;
    let post = http.post(settings.base_url.join(format.path()).expose());
    let post = format.headers(post, settings.key.as_deref()).json(&format.body(request));
    let response = match timeout(settings.idle_timeout, post.send()).await {
        Ok(Ok(response)) => response,
        Ok(Err(error)) if error.is_connect() => return Err(Failure::Unreachable(describe(error))),
        Ok(Err(error)) => return Err(Failure::Broken(describe(error))),
        Err(_) => return Err(Failure::Stalled),
    };
    let say = |text: &str| {
        if !text.is_empty() {
            on(Progress::Text(text));
        }
    };
    let mut decoder = format.decoder(request);
    let decoded = stream::decode(response, settings.idle_timeout, decoder.as_mut(), &say).await;
    let usage = decoder.usage();
    let reply = decoded.and_then(|()| decoder.finish(CallIds::of(request.prompt.messages)));
    reply.and_then(not_empty).inspect_err(|_| {
        if usage != Usage::default() {
            on(Progress::Wasted(usage));
        }
    })
}

fn not_empty(reply: Reply) -> Result<Reply, Failure> {
    if reply.message.calls.is_empty() && reply.message.text.trim().is_empty() {
        return Err(Failure::Malformed("it has no text and no call".to_owned()));
    }
    Ok(reply)
}
