//! A task that the built-in planner works on.

use avalanche_ai_chain::{Evm, Network, Trace};
use avalanche_ai_evidence::record::PlanStep;
use avalanche_ai_gate::{Account, Call, Caller, Directory};
use avalanche_ai_types::{B256, Problem, Result, parse_hash, text::quoted};
use avalanche_ai_words::grammar::{Arguments, LAST_TRANSACTION};
use serde_json::Value;

use super::{Job, ending::Stop};
use crate::{
    Runtime,
    agent::{
        Driver, Run,
        planner::{Errand, Plan, Planner, Script},
    },
    context::{Contact, Layer},
    conversation::Turn,
};

/// How many approvals back "my last transaction" is looked for.
const OUTBOX_DEPTH: usize = 200;

impl Runtime {
    fn planner<'a>(
        &'a self,
        directory: &'a Directory,
        network: &'a Network,
        routed: &'a [PlanStep],
    ) -> Result<Planner<'a>> {
        Ok(Planner {
            grammar: self.grammar()?,
            catalog: self.gate().catalog(),
            domains: self.domains(),
            lexicon: self.lexicon(directory),
            directory,
            network,
            routed,
            is_domain_chosen: false,
            max_steps: self.config().limits.max_steps.get(),
            last_turn: None,
        })
    }

    /// Has the planner look at an objective outside any task. None with a model, which asks for
    /// itself, and on a network that is not known.
    async fn consult<T>(
        &self,
        objective: &str,
        network: Option<&str>,
        look: impl FnOnce(&Planner<'_>) -> Option<T>,
    ) -> Result<Option<T>> {
        if !matches!(Driver::of(self)?, Driver::Planner) {
            return Ok(None);
        }
        let layers = self.layers(network).await?;
        let Ok(network) = self.gate().networks().resolve(layers.network()) else { return Ok(None) };
        let (directory, routed) =
            (self.workspace(&layers).await?.directory, self.route(objective)?);
        Ok(look(&self.planner(&directory, &network, &routed)?))
    }

    /// What the built-in planner would ask about an objective that leaves one thing open.
    #[doc(hidden)]
    pub async fn question(&self, objective: &str, network: Option<&str>) -> Result<Option<String>> {
        self.consult(objective, network, |planner| planner.question(objective)).await
    }

    /// That objective with the reply in its place, unless the reply is no answer.
    #[doc(hidden)]
    pub async fn complete(
        &self,
        objective: &str,
        reply: &str,
        network: Option<&str>,
    ) -> Result<Option<String>> {
        self.consult(objective, network, |planner| planner.complete(objective, reply)).await
    }
}

impl Job {
    /// Plans the objective, whose keywords lead to the `routed` domains, and carries the plan out.
    pub(super) async fn plan_and_act(
        &self,
        routed: &[PlanStep],
        last: Option<&Turn>,
    ) -> Result<Stop> {
        match self.planned(routed, last)? {
            Plan::Script(mut script) => {
                for call in script.steps.iter_mut().flat_map(|(_, calls)| calls) {
                    if let Ok(Value::Object(arguments)) = &mut call.arguments {
                        self.name_last_transaction(arguments, &mut script.opening).await?;
                    }
                }
                let steps = script.steps.iter().map(|(step, _)| step.clone()).collect();
                let mut run = Run::new(
                    self.note_plan(steps, &Driver::Planner).await?,
                    Vec::new(),
                    String::new(),
                );
                run.script = Some(script);
                self.drive(run, &Driver::Planner).await
            }
            Plan::Errand(errand, understood) => {
                self.note_plan(Vec::new(), &Driver::Planner).await?;
                self.run_errand(errand, understood).await
            }
        }
    }

    fn planned(&self, routed: &[PlanStep], last: Option<&Turn>) -> Result<Plan> {
        let network = self.runtime.gate().networks().resolve(&self.scope.network)?;
        let constraint = |name| self.intent.constraints.get(name).filter(|it| !it.is_null());
        let max_steps =
            constraint("max_steps").and_then(Value::as_u64).and_then(|it| it.try_into().ok());
        let planner = self.runtime.planner(&self.scope.workspace.directory, &network, routed)?;
        let planner = Planner {
            is_domain_chosen: constraint("domain").is_some(),
            max_steps: max_steps.unwrap_or(planner.max_steps),
            last_turn: last.map(|turn| turn.objective.as_str()),
            ..planner
        };
        planner.plan(&self.intent.objective)
    }

    /// The script from the step of `domain` on, for a task that format version 1 left between steps.
    pub(crate) fn rest_of_script(&self, domain: &str) -> Result<Script> {
        let routed = self.scope.journal.records::<avalanche_ai_evidence::record::Plan>()?.pop();
        let mut script = match self.planned(&routed.map(|it| it.steps).unwrap_or_default(), None)? {
            Plan::Script(script) => script,
            Plan::Errand(..) => Script::default(),
        };
        while script.steps.pop_front_if(|(step, _)| step.domain != domain).is_some() {}
        Ok(script)
    }

    /// Puts the hash in place of "my last transaction", in a call and in how it was `understood`.
    async fn name_last_transaction(
        &self,
        arguments: &mut Arguments,
        understood: &mut String,
    ) -> Result<()> {
        let Some(hash) = arguments.get_mut("hash").filter(|it| *it == LAST_TRANSACTION) else {
            return Ok(());
        };
        let last = self.last_transaction().await?.to_string();
        *understood = understood.replace(&format!(" {LAST_TRANSACTION}"), &format!(" {last}"));
        *hash = last.into();
        Ok(())
    }

    async fn last_transaction(&self) -> Result<B256> {
        let submissions = self.runtime.gate().outbox().submissions(false, OUTBOX_DEPTH).await?;
        let here = submissions.iter().find(|it| it.network == self.scope.network);
        let last = here.and_then(|it| it.transactions().pop()).ok_or_else(|| {
            let message = format!("no transaction was sent from here on {}", self.scope.network);
            Problem::input(
                "missing-input",
                message,
                "For one that another wallet sent, give its hash.",
            )
        })?;
        let (hash, network) = (
            last.replaced_by.unwrap_or(last.hash),
            self.runtime.gate().networks().resolve(&self.scope.network)?,
        );
        if Evm::new(network, Trace::default()).pending_nonce(last.from).await?
            > last.nonce.saturating_add(1)
        {
            return Err(Problem::input(
                "missing-input",
                format!(
                    "the last transaction of {} was sent from another wallet, and its hash is not known here",
                    last.from
                ),
                format!("Give its hash. The last one that was sent from here is {hash}."),
            ));
        }
        Ok(hash)
    }

    async fn run_errand(&self, errand: Errand, mut understood: String) -> Result<Stop> {
        let (runtime, layers) =
            (&self.runtime, self.runtime.layers(Some(&self.scope.network)).await?);
        let contact = |name: &str| {
            layers.contacts().into_iter().find(|it| it.name.eq_ignore_ascii_case(name))
        };
        let answer = match errand {
            Errand::Help => self.help(),
            Errand::ListContacts => {
                let lines: Vec<_> = layers
                    .contacts()
                    .iter()
                    .map(|it| format!("{}: {}", it.name, it.address))
                    .collect();
                let none = "There are no contacts yet. Add one with \"Add the contact alice with the address 0x…\".";
                if lines.is_empty() { none.to_owned() } else { lines.join("\n") }
            }
            Errand::AddressOf(name) => self.address_of(&name)?,
            Errand::AddContact { .. } | Errand::RemoveContact(_) if self.scope.dry_run => {
                "Dry run: nothing was changed.".to_owned()
            }
            Errand::AddContact { name, address } => {
                self.check_is_operator()?;
                if let Some(Contact { name, address }) = contact(&name) {
                    let hint = format!(
                        "To give it another address: avalanche-ai contacts add \"{name}\" 0x…"
                    );
                    return Err(Problem::input(
                        "known-name",
                        format!("{} is already {address}", quoted(&name)),
                        hint,
                    ));
                }
                let key = Contact::key(&name);
                let saved =
                    runtime.set_context(Layer::User, None, &key, &address, &self.scope.actor);
                format!("Saved {name}: {}", saved.await?.value)
            }
            Errand::RemoveContact(name) => {
                self.check_is_operator()?;
                let name = contact(&name).map_or(name, |it| it.name);
                format!(
                    "Removed {name}: {}",
                    runtime.unset_context(Layer::User, None, &Contact::key(&name)).await?.value
                )
            }
            Errand::Replace { tool, mut arguments } => {
                self.name_last_transaction(&mut arguments, &mut understood).await?;
                let hash =
                    parse_hash(arguments.get("hash").and_then(Value::as_str).unwrap_or_default())?;
                let submission = runtime.gate().outbox().submission_of(hash).await?;
                arguments.entry("from").or_insert(submission.from.to_string().into());
                arguments.insert("network".into(), submission.network.into());
                return self
                    .write_directly(
                        Call { tool: tool.to_owned(), arguments: arguments.into() },
                        None,
                    )
                    .await;
            }
        };
        Ok(Stop::Done { answer: format!("{understood}\n{answer}"), failure: None })
    }

    /// A contact is a payee that the operator vouches for, so no other agent may add one.
    fn check_is_operator(&self) -> Result<()> {
        if matches!(self.scope.caller, Caller::Operator { .. }) && !self.scope.read_only {
            return Ok(());
        }
        let hint = "Ask the operator to run `avalanche-ai contacts`.";
        Err(Problem::denied("denied", "only the operator changes the address book", hint))
    }

    fn address_of(&self, name: &str) -> Result<String> {
        let network = self.runtime.gate().networks().resolve(&self.scope.network)?;
        let all = self.scope.workspace.directory.locate(&name.parse::<Account>()?, &network)?;
        // Of two addresses on one side, the first is the one that tools use.
        let sides =
            [all.iter().find(|it| it.evm().is_ok()), all.iter().find(|it| it.avax().is_ok())];
        let sides: Vec<_> = sides.into_iter().flatten().map(ToString::to_string).collect();
        Ok(format!("{} on {}.", sides.join(" and "), network.name()))
    }

    fn help(&self) -> String {
        let domains = self.runtime.domains().iter().map(|domain| {
            let examples: Vec<_> =
                domain.examples.iter().take(3).map(|it| format!("\n- {it}")).collect();
            format!("{}:{}", domain.title, examples.concat())
        });
        let closing = "Nothing is sent before you have approved it. End an order with \"as a dry run\" to only see what it would do.";
        domains.chain([closing.to_owned()]).collect::<Vec<_>>().join("\n")
    }
}
