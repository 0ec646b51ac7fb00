//! The gate itself.

use std::sync::{Arc, LazyLock};

use avalanche_ai_chain::{Network, Networks};
use avalanche_ai_evidence::record::{Decision, ToolResult, Waiting};
use avalanche_ai_policy::{self as policy, Money, Permission, Policy, Request, Target};
use avalanche_ai_store::Store;
use avalanche_ai_types::{
    Capability, Observed, Problem, ProblemKind, Result, Risk, TaskId, Timestamp, Verdict,
    text::{quoted, shorten},
};
use futures::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    Caller, Catalog, Context, Event, Journal, Means, Reach, Scope, ToolInfo, arguments,
    catalog::{Entry, Parsed},
    read, write,
};

const CONCURRENT_READS: usize = 8;

static UPKEEP: LazyLock<Catalog> = LazyLock::new(write::upkeep_catalog);

/// A request to run a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// The tool's name.
    pub tool: String,
    /// A JSON object.
    pub arguments: Value,
}

/// Where a call stands when the gate hands it back.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// It ran, failed or was refused.
    Ended(Box<ToolResult>),
    /// It is a write that waits for an approval, the signer or a block.
    Waiting(Waiting),
}

/// An outcome whose records are in the journal, and not durable yet.
#[must_use]
pub struct Unflushed {
    outcome: Outcome,
    journal: Journal,
}

impl Unflushed {
    /// The outcome, once its records are durable.
    pub async fn durable(self) -> Result<Outcome> {
        self.journal.flush().await?;
        Ok(self.outcome)
    }
}

/// Decides, runs and records calls. It cannot be built without a policy, a catalog and a ledger.
#[derive(Clone)]
pub struct Gate(Arc<Services>);

struct Services {
    policy: Policy,
    catalog: Catalog,
    networks: Networks,
    store: Arc<dyn Store>,
    means: Means,
    view_limit: usize,
}

/// What a call needs of policy.
pub(crate) struct Needs {
    pub(crate) capabilities: Vec<Capability>,
    pub(crate) risk: Risk,
}

impl Needs {
    /// A write that is only exported changes no chain.
    pub(crate) fn of(tool: &ToolInfo, export: bool) -> Self {
        let mut capabilities = tool.capabilities.clone();
        capabilities.retain(|capability| !(export && capability.changes_chain()));
        let risk = if export { Risk::of(capabilities.iter().copied()) } else { tool.risk };
        Self { capabilities, risk }
    }
}

/// A call that may go on to policy.
struct Admitted<'a> {
    tool: &'a ToolInfo,
    parsed: Parsed,
}

impl Gate {
    /// A gate that shows a model at most `view_limit` characters of a result at a time.
    pub fn new(
        policy: Policy,
        catalog: Catalog,
        networks: Networks,
        store: Arc<dyn Store>,
        means: Means,
        view_limit: usize,
    ) -> Self {
        Self(Arc::new(Services { policy, catalog, networks, store, means, view_limit }))
    }

    /// The policy in force.
    pub fn policy(&self) -> &Policy {
        &self.0.policy
    }

    /// The tools.
    pub fn catalog(&self) -> &Catalog {
        &self.0.catalog
    }

    /// The networks.
    pub fn networks(&self) -> &Networks {
        &self.0.networks
    }

    /// The ledger and its documents.
    pub fn store(&self) -> &Arc<dyn Store> {
        &self.0.store
    }

    /// The journal of a task whose records so far are `durable`.
    pub fn journal(
        &self,
        task: TaskId,
        durable: Vec<avalanche_ai_evidence::Entry>,
    ) -> Result<Journal> {
        Journal::new(Arc::clone(self.store()), self.means().clock.clone(), task, durable)
    }

    /// The present, by the gate's clock.
    pub fn now(&self) -> Timestamp {
        self.means().clock.now()
    }

    pub(crate) fn means(&self) -> &Means {
        &self.0.means
    }

    /// A tool of the catalog or, for the operator's direct calls, one behind their own commands.
    pub(crate) fn entry(&self, scope: &Scope, name: &str) -> Result<&Entry> {
        let is_direct = scope.mask.is_none() && matches!(scope.caller, Caller::Operator { .. });
        self.catalog()
            .entry(name)
            .or_else(|unknown| UPKEEP.entry(name).ok().filter(|_| is_direct).ok_or(unknown))
    }

    /// The most characters of one result that a model sees at a time.
    pub fn view_limit(&self) -> usize {
        self.0.view_limit
    }

    /// Whether a call can run beside others. One to an unknown tool can: it is only refused.
    pub fn is_read(&self, call: &Call) -> bool {
        let tool = self.catalog().tool(&call.tool).or_else(|_| UPKEEP.tool(&call.tool));
        tool.ok().is_none_or(ToolInfo::is_read_only)
    }

    /// Runs calls concurrently, and returns their outcomes in order once all are durable.
    pub async fn call_all(&self, scope: &Scope, calls: Vec<Call>) -> Result<Vec<Outcome>> {
        let running: Vec<_> = calls.into_iter().map(|call| self.call(scope, call)).collect();
        let unflushed: Vec<_> = stream::iter(running).buffered(CONCURRENT_READS).collect().await;
        let mut outcomes = Vec::new();
        for call in unflushed {
            outcomes.push(call?.durable().await?);
        }
        Ok(outcomes)
    }

    /// Takes one call through the gate. A refusal or a tool's failure is an outcome like any
    /// other; an error here means that the call could not be recorded.
    pub async fn call(&self, scope: &Scope, call: Call) -> Result<Unflushed> {
        self.numbered(scope, scope.journal.next_call(), call).await
    }

    pub(crate) async fn numbered(
        &self,
        scope: &Scope,
        number: u32,
        mut call: Call,
    ) -> Result<Unflushed> {
        let tool = self.entry(scope, &call.tool).ok().map(|it| &it.info);
        if let Some(tool) = tool {
            tool.take_empty(&mut call.arguments);
        }
        let pays = tool.is_some_and(ToolInfo::is_chain_write);
        let arguments =
            arguments::admit(call.arguments, pays, &scope.workspace.directory.addresses());
        let mut decision = Decision {
            call: number,
            tool: shorten(&call.tool, 64).into_owned(),
            arguments: arguments.clone().map(Value::Object).unwrap_or_default(),
            domain: scope.mask.as_ref().map(|mask| mask.domain.clone()),
            network: None,
            verdict: Verdict::Deny,
            rules: Vec::new(),
        };
        let cleared = arguments.and_then(|arguments| {
            let Admitted { tool, parsed } = self.admit(scope, &call.tool, &arguments)?;
            let export = matches!(&parsed, Parsed::Chain(_, common) if common.export);
            let network = self.authorize(scope, tool, export, &arguments, &mut decision)?;
            Ok((parsed, Context::new(self, scope, network)))
        });
        if let (Err(refusal), true) = (&cleared, decision.rules.is_empty()) {
            decision.rules.push(refusal.code.to_string());
        }
        scope.journal.note(&decision)?;
        let Decision { call, tool, arguments, verdict, .. } = decision.clone();
        scope.observer.tell(Event::Call { call, tool, arguments, verdict });

        let result = match cleared {
            // A tool that claims to need approval and cannot wait for one must not run without it.
            Ok((Parsed::Read(_), _)) if verdict != Verdict::Allow => failure(
                call,
                Problem::denied(
                    "denied",
                    "this call needs an approval that it cannot wait for",
                    "Register its tool as a write.",
                ),
            ),
            Ok((Parsed::Read(run), context)) => Box::pin(read::run(run, context, &decision)).await,
            Ok((_, context)) => {
                let outcome = Box::pin(self.begin_write(context, decision)).await?;
                return Ok(Unflushed { outcome, journal: scope.journal.clone() });
            }
            Err(refusal) => failure(call, refusal),
        };
        scope.journal.note(&result)?;
        scope.observer.tell(Event::CallEnded { call, error: result.error.clone() });
        Ok(Unflushed { outcome: Outcome::Ended(Box::new(result)), journal: scope.journal.clone() })
    }

    /// Lookup, domain mask and typed parse.
    fn admit(&self, scope: &Scope, name: &str, given: &Map<String, Value>) -> Result<Admitted<'_>> {
        let entry = self.entry(scope, name)?;
        if let Some(mask) = scope.mask.as_ref().filter(|mask| !mask.admits(&entry.info)) {
            return Err(Problem::denied(
                "domain-mask",
                format!("the {} domain may not call {}", mask.domain, quoted(name)),
                format!("`avalanche-ai domains show {}` lists its tools.", mask.domain),
            ));
        }
        if scope.read_only && !entry.info.is_read_only() {
            let message = format!("{} can change things, and this caller only reads", quoted(name));
            return Err(Problem::denied("read-only", message, "Ask the operator to do it."));
        }
        Ok(Admitted { tool: &entry.info, parsed: entry.parse(given)? })
    }

    /// Asks policy, fills in the `decision`, and gives the network of a call that may run.
    fn authorize(
        &self,
        scope: &Scope,
        tool: &ToolInfo,
        export: bool,
        arguments: &Map<String, Value>,
        decision: &mut Decision,
    ) -> Result<Arc<Network>> {
        let name = match arguments.get("network").filter(|_| tool.reach == Reach::Chain) {
            None | Some(Value::Null) => scope.network.clone(),
            Some(Value::String(name)) => name.clone(),
            Some(chain_id) => chain_id.to_string(),
        };
        let network = self.networks().resolve(&name);
        let on = match (&network, tool.reach) {
            (Err(_), _) => Target::Unknown(&name),
            (Ok(_), Reach::Offline) => Target::None,
            (Ok(network), Reach::Chain) => target(network),
        };
        let ruling = self.ruling(scope, tool, &Needs::of(tool, export), on, None);
        decision.verdict = ruling.verdict;
        decision.rules.clone_from(&ruling.rules);
        let network = network.map_err(|mut unknown| {
            unknown.kind = ProblemKind::Denied;
            unknown
        })?;
        decision.network = (tool.reach == Reach::Chain).then(|| network.name().to_owned());
        // A write goes on to be approved. A read has nobody to approve it.
        if ruling.verdict == Verdict::Deny || tool.is_read_only() {
            allowed(&ruling)?;
        }
        Ok(network)
    }

    pub(crate) fn evaluate(&self, scope: &Scope, tool: &ToolInfo, on: Target) -> policy::Decision {
        self.ruling(scope, tool, &Needs::of(tool, false), on, None)
    }

    pub(crate) fn ruling(
        &self,
        scope: &Scope,
        tool: &ToolInfo,
        needs: &Needs,
        on: Target,
        money: Option<&Money>,
    ) -> policy::Decision {
        let capabilities: Vec<_> =
            needs.capabilities.iter().copied().map(Permission::from).collect();
        self.policy().evaluate(&Request {
            capabilities: &capabilities,
            risk: needs.risk,
            actor: &scope.actor,
            tool: Some(&tool.name),
            domain: scope.mask.as_ref().map(|mask| mask.domain.as_str()),
            network: on,
            money,
        })
    }
}

/// A network as policy sees it.
pub fn target(network: &Network) -> Target<'_> {
    let (name, chain_id) = (network.name(), network.chain_id());
    Target::Known { name, chain_id, environment: network.environment() }
}

/// Passes only a ruling that needs nobody's approval.
pub(crate) fn allowed(ruling: &policy::Decision) -> Result<()> {
    if ruling.verdict == Verdict::Allow { Ok(()) } else { Err(refusal(ruling)) }
}

/// A ruling as the error of the call or task that it stopped.
pub fn refusal(ruling: &policy::Decision) -> Problem {
    let message = format!("denied by {}: {}", ruling.rules.join(", "), ruling.reasons.join(" "));
    Problem::denied("denied", message, "`avalanche-ai policy show` lists the rules.")
}

pub(crate) fn failure(call: u32, problem: Problem) -> ToolResult {
    let (output, observed) = (Value::Null, Observed::default());
    ToolResult { call, output, facts: Vec::new(), error: Some(problem), observed }
}
