//! A task that starts from an objective in plain words.

use avalanche_ai_evidence::record::{Plan, PlanStep, Status, ToolResult};
use avalanche_ai_gate::{Directory, Stage};
use avalanche_ai_types::{Capability, Problem, Result, Timestamp, text::quoted};
use avalanche_ai_words::{Lexicon, Words};
use serde_json::{Map, json};

use super::{Job, ending::Stop, job::Start};
use crate::{
    Options, Runtime, Task,
    agent::{Driver, Run},
    context::Layers,
    conversation::{self, Turn},
    memory::{self, Memory, Origin, Tier},
};

/// Room for pasted calldata or a typed-data message.
const MAX_OBJECTIVE_BYTES: usize = 64 << 10;

impl Runtime {
    /// Routes an objective, works on it with the model or the built-in planner, and verifies it.
    ///
    /// An objective that holds a seed phrase or a private key is refused before it is stored or
    /// sent anywhere.
    pub async fn run(&self, objective: &str, options: Options) -> Result<Task> {
        let objective = admit(objective)?;
        let history = self.history(options.conversation).await?;
        let driver = Driver::of(self)?;
        let completed = match history.last() {
            Some(last) => {
                self.complete(&last.objective, objective, last.network.as_deref()).await?
            }
            None => None,
        };
        let objective = completed.as_deref().unwrap_or(objective);
        let network = self.choose_network(objective, &options, history.last())?;
        let layers = self.layers(network.as_deref()).await?;
        self.screen(objective, &layers)?;
        self.check_prefixes(objective, layers.network())?;
        let forced = options.domain.as_deref().map(|id| self.domains().get(id)).transpose()?;

        let limits = self.config().limits;
        let max_steps = options.max_steps.unwrap_or(limits.max_steps).get().min(64);
        let constraints = [
            ("max_steps", json!(max_steps)),
            ("domain", json!(forced.map(|domain| &domain.id))),
            ("max_turns", json!(limits.max_turns)),
            ("max_tokens", json!(limits.max_tokens.to_string())),
            ("max_time", json!(limits.max_time)),
        ];
        let said = history.iter().map(|turn| turn.objective.as_str()).chain([objective]);
        let start = Start {
            action: "run",
            objective: objective.to_owned(),
            words: said.collect::<Vec<_>>().join("\n"),
            layers: &layers,
            capabilities: vec![Capability::ChainRead],
            constraints: Map::from_iter(constraints.map(|(name, value)| (name.to_owned(), value))),
        };
        let mut job = Job::begin(self, start, options).await?;
        if let Some(twin) = job.parked_twin().await? {
            return Ok(twin);
        }
        job.hold().await?;
        let work = async {
            job.check_policy()?;
            if let Some(text) = memory::asked_to_keep(objective) {
                return job.keep(text).await;
            }
            let steps = match forced {
                Some(domain) => vec![PlanStep::new(&domain.id, 0, Vec::new())],
                None => job.route(max_steps, history.last())?,
            };
            match driver {
                Driver::Planner => job.plan_and_act(&steps, history.last()).await,
                Driver::Model(_) if steps.is_empty() => Err(self.domains().no_match()),
                Driver::Model(_) => job.pursue(steps, &driver, &layers, &history).await,
            }
        };
        let stop = job.bounded(work).await;
        job.end(stop).await
    }

    /// The domains that an objective would go to, best first. Empty when nothing matches.
    pub fn route(&self, objective: &str) -> Result<Vec<PlanStep>> {
        self.route_within(objective, self.config().limits.max_steps.get())
    }

    #[doc(hidden)]
    pub fn route_within(&self, objective: &str, max_steps: usize) -> Result<Vec<PlanStep>> {
        let words = self.words(admit(objective)?, &Directory::default());
        Ok(self.domains().route(&words, max_steps))
    }

    pub(crate) fn words(&self, text: &str, directory: &Directory) -> Words {
        Words::parse(text, &self.lexicon(directory))
    }

    pub(crate) fn lexicon(&self, directory: &Directory) -> Lexicon {
        let networks = self.gate().networks();
        let names = networks
            .iter()
            .flat_map(|it| it.aliases().iter().cloned().chain([it.name().to_owned()]));
        Lexicon {
            names: directory.names().iter().map(|it| it.name.clone()).collect(),
            symbols: crate::runtime::symbols(networks),
            networks: names.collect(),
        }
    }

    /// Refuses an address of another chain now, since a model may leave its prefix out of a call.
    fn check_prefixes(&self, objective: &str, network: &str) -> Result<()> {
        let words = Words::parse(objective, &Lexicon::default());
        let check = |prefix| self.gate().networks().resolve(network)?.check_prefix(prefix);
        words.chain_prefixes().into_iter().try_for_each(check)
    }

    /// The network that the caller or the objective names, or that the conversation is on.
    fn choose_network(
        &self,
        objective: &str,
        options: &Options,
        last: Option<&Turn>,
    ) -> Result<Option<String>> {
        let words = self.words(objective, &Directory::default());
        let named = words.networks();
        let same = |a: &str, b: &str| {
            let resolve =
                |name| self.gate().networks().resolve(name).ok().map(|it| it.name().to_owned());
            resolve(a).is_none_or(|a| Some(a) == resolve(b))
        };
        match (&options.network, named.first()) {
            (Some(given), Some(other)) if !named.iter().any(|name| same(given, name)) => {
                Err(Problem::input(
                    "two-networks",
                    format!(
                        "the objective names {other}, and the network option {}",
                        quoted(given)
                    ),
                    "Name one network, in either place.",
                ))
            }
            (Some(given), _) => Ok(Some(given.clone())),
            (None, Some(_)) => Ok(words.network()?.map(str::to_owned)),
            (None, None) => {
                Ok(last.and_then(|turn| turn.network.clone()).or(options.default_network.clone()))
            }
        }
    }
}

fn admit(objective: &str) -> Result<&str> {
    match objective.trim() {
        "" => Err(Problem::input(
            "empty-objective",
            "the objective is empty",
            "Say what you want, such as \"How much AVAX does 0x… hold?\"",
        )),
        long if long.len() > MAX_OBJECTIVE_BYTES => Err(Problem::input(
            "too-large",
            format!("the objective is {} bytes, over {MAX_OBJECTIVE_BYTES}", long.len()),
            "Put long input in a file, and name the file.",
        )),
        objective => Ok(objective),
    }
}

impl Job {
    /// Routes the objective. A follow-up that matches nothing stays with the last turn's domains.
    fn route(&self, max_steps: usize, last: Option<&Turn>) -> Result<Vec<PlanStep>> {
        let mut steps = self.runtime.route_within(&self.intent.objective, max_steps)?;
        if steps.is_empty() {
            let earlier = last.into_iter().flat_map(|turn| &turn.domains).take(1);
            steps.extend(earlier.map(|id| PlanStep::new(id, 0, vec!["the last turn".to_owned()])));
        }
        Ok(steps)
    }

    async fn pursue(
        &self,
        steps: Vec<PlanStep>,
        driver: &Driver,
        layers: &Layers,
        history: &[Turn],
    ) -> Result<Stop> {
        let domains = self.note_plan(steps, driver).await?;
        let history = conversation::retell(history, driver.history_chars());
        let run = Run::new(domains, history, self.briefing(layers).await?);
        self.drive(run, driver).await
    }

    /// Records and shows the plan, and gives its domains.
    pub(super) async fn note_plan(
        &self,
        steps: Vec<PlanStep>,
        driver: &Driver,
    ) -> Result<Vec<String>> {
        let shown = steps.iter().map(|step| match step.matched.as_slice() {
            [] => step.domain.clone(),
            matched => format!("{} ({})", step.domain, matched.join(", ")),
        });
        self.scope.observer.stage(Stage::Plan, shown.collect::<Vec<_>>().join(", then "));
        let domains = steps.iter().map(|step| step.domain.clone()).collect();
        self.scope.journal.note(&Plan { steps, driver: driver.name() })?;
        self.note_turn("(running)").await.map(|()| domains)
    }

    /// "Remember that …" needs no domain and no model.
    async fn keep(&self, text: &str) -> Result<Stop> {
        let origin = Origin::of(&self.scope.caller);
        let memory = Memory::new(Tier::LongTerm, text, origin, Some(self.scope.journal.task()))?;
        self.scope.journal.note(&Plan { steps: Vec::new(), driver: Driver::Planner.name() })?;
        if self.scope.dry_run {
            let answer = format!("Dry run: nothing was changed. This would be remembered: {text}");
            return Ok(Stop::Done { answer, failure: None });
        }
        self.runtime.keep(&memory).await?;
        Ok(Stop::Done { answer: format!("Remembered as {}: {text}", memory.id), failure: None })
    }

    /// Adds to the task's last commit what later tasks can use: memories, and the turn.
    pub(super) async fn leave_traces(&self, status: Status, answer: &str) -> Result<()> {
        if self.intent.action != "run" {
            return Ok(());
        }
        let journal = &self.scope.journal;
        let steps = journal.records::<Plan>()?.pop().map(|plan| plan.steps).unwrap_or_default();
        let mut writes = self.runtime.clear_working_memory(journal.task()).await?;
        let results = journal.records::<ToolResult>()?;
        let is_dry_run = results.iter().any(|it| avalanche_ai_gate::is_dry_run(&it.output));
        if status == Status::Completed && !steps.is_empty() && !is_dry_run {
            writes.extend(memory::lessons(&self.scope, &self.intent.objective, answer, &results)?);
        }
        writes.into_iter().for_each(|write| journal.write(write));
        let status = format!("({})", status.name());
        self.note_turn(if answer.is_empty() { &status } else { answer }).await
    }

    /// Adds the task to its conversation, with what it has said so far, in its next commit.
    pub(super) async fn note_turn(&self, answer: &str) -> Result<()> {
        let Some(conversation) = self.intent.conversation else { return Ok(()) };
        let journal = &self.scope.journal;
        let steps = journal.records::<Plan>()?.pop().map(|plan| plan.steps).unwrap_or_default();
        let known = self.runtime.gate().networks().resolve(&self.scope.network).is_ok();
        let turn = Turn {
            conversation,
            task: journal.task(),
            time: Timestamp::now(),
            objective: self.intent.objective.clone(),
            answer: answer.to_owned(),
            domains: steps.into_iter().map(|step| step.domain).collect(),
            network: known.then(|| self.scope.network.clone()),
        };
        self.runtime.turn_writes(&turn).await?.into_iter().for_each(|write| journal.write(write));
        Ok(())
    }
}
