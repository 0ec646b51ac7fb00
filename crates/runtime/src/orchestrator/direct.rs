//! A task that is one call, with no model.

use avalanche_ai_evidence::record::{Plan, PlanStep, ToolResult};
use avalanche_ai_gate::{Call, Reach, Stage};
use avalanche_ai_types::{Capability, Problem, Result, text::shorten};
use serde_json::{Map, Value};

use super::{
    Job, Work,
    ending::Stop,
    job::{AGAIN, Start},
};
use crate::{Options, Runtime, Task, agent, domains::Domain};

impl Runtime {
    /// Takes one tool through the gate. `arguments` is a JSON object.
    pub async fn call(&self, tool: &str, arguments: Value, options: Options) -> Result<Task> {
        let mut arguments = self.without_empty(tool, arguments, &options)?;
        // As an argument, it is refused by a tool that has no use for it.
        if let Some(arguments) = arguments.as_object_mut().filter(|_| options.again) {
            arguments.insert(AGAIN.to_owned(), true.into());
        }
        let written = write_out(tool, &arguments);
        let on_chain = self.gate().catalog().tool(tool).is_ok_and(|it| it.reach == Reach::Chain);
        let named = arguments.get("network").filter(|it| on_chain && !it.is_null()).map(plain);
        let network =
            named.as_ref().or(options.network.as_ref()).or(options.default_network.as_ref());
        let layers = self.layers(network.map(String::as_str)).await?;
        self.screen(&written, &layers)?;
        let domain = options.domain.as_deref().map(|id| self.domains().get(id)).transpose()?;
        let start = Start {
            action: "call",
            objective: shorten(&written, 2000).into_owned(),
            words: written,
            layers: &layers,
            capabilities: vec![Capability::ChainRead],
            constraints: Map::new(),
        };
        let mut job = Job::begin(self, start, options).await?;
        job.scope.mask = domain.map(Domain::mask);
        let call = Call { tool: tool.to_owned(), arguments };
        // A read is stored once, whole, so no other process can ever find it unfinished.
        if !self.gate().is_read(&call) {
            if let Some(twin) = job.parked_twin().await? {
                return Ok(twin);
            }
            job.hold().await?;
        }
        let stop = job.bounded(job.make_call(call)).await;
        job.end(stop).await
    }

    /// Leaves out the optional arguments that are `""`. The operator's own write is refused instead:
    /// there it is most likely a script's unset variable, and the default could be another payer,
    /// asset or network.
    fn without_empty(&self, tool: &str, mut arguments: Value, options: &Options) -> Result<Value> {
        let Ok(tool) = self.gate().catalog().tool(tool) else { return Ok(arguments) };
        match tool.take_empty(&mut arguments).first() {
            Some(name) if !tool.is_read_only() && !options.from_client => Err(Problem::input(
                "empty-argument",
                format!("`{name}` is empty, as it would be if a variable were not set"),
                "Give it a value, or leave it out to take the default.",
            )),
            _ => Ok(arguments),
        }
    }
}

impl Job {
    async fn make_call(&self, call: Call) -> Result<Stop> {
        self.check_policy()?;
        let steps = self.scope.mask.iter().map(|mask| PlanStep::new(&mask.domain, 0, Vec::new()));
        self.scope
            .journal
            .note(&Plan { steps: steps.collect(), driver: "direct call".to_owned() })?;
        self.scope.observer.stage(Stage::ToolExecution, "direct call");
        if !self.runtime.gate().is_read(&call) {
            return self.write_directly(call, None).await;
        }
        // The task's last commit makes the outcome durable, and nothing is returned before it.
        let _unflushed = self.runtime.gate().call(&self.scope, call).await?;
        self.summary()
    }

    /// Makes a direct call that writes, or goes on with the one that has the number `begun`.
    pub(super) async fn write_directly(&self, call: Call, begun: Option<u32>) -> Result<Stop> {
        let domain = self.scope.mask.as_ref().map(|mask| mask.domain.clone());
        let work = |number| Work::Call { call: call.clone(), number, domain };
        self.write(&self.scope, call.clone(), begun, work)
            .await?
            .map_or_else(Ok, |_| self.summary())
    }

    /// The end of a task whose calls' results are its answer.
    pub(super) fn summary(&self) -> Result<Stop> {
        let results = self.scope.journal.records::<ToolResult>()?;
        let failure = results.iter().find_map(|result| result.error.clone());
        Ok(Stop::Done { answer: agent::summarize(&results), failure })
    }
}

/// The call as it would be typed.
fn write_out(tool: &str, arguments: &Value) -> String {
    let pairs = arguments.as_object().into_iter().flatten();
    pairs.fold(tool.to_owned(), |text, (name, value)| format!("{text} {name}={}", plain(value)))
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
