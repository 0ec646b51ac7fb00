//! The gate, and the path that every call takes through it.

use std::{
    path::PathBuf,
    sync::{Arc, LazyLock},
    time::Duration,
};

use avalanche_ai_books::{
    Approvals, Books, Chains, Clock, Database, Event, Journal, Observer, StandingApprovals,
};
use avalanche_ai_chain::{Network, Networks, Sender};
use avalanche_ai_evidence::record::{Decision, ToolResult};
use avalanche_ai_policy::{Budget, Policy, Target};
use avalanche_ai_rails::{Outbox, evm::EvmRail};
use avalanche_ai_signer_client::SignerClient;
use avalanche_ai_simulate::sandbox::Sandbox;
use avalanche_ai_store::Store;
use avalanche_ai_types::{
    Problem, ProblemKind, Result, TaskId, Timestamp, Verdict,
    text::{quoted, shorten},
};
use avalanche_ai_workspace::{Caller, Name};
use futures::{StreamExt, stream};
use serde_json::{Map, Value};

use crate::{
    arguments,
    catalog::{Catalog, Entry},
    context::{Context, Services},
    info::ToolInfo,
    outcome::{Call, Outcome, Unflushed},
    parsed::Parsed,
    read,
    ruling::{Needs, allowed, target},
    scope::Scope,
    spec::Reach,
    upkeep,
    write::call::WriteCall,
};

const CONCURRENT_READS: usize = 8;

static UPKEEP: LazyLock<Catalog> = LazyLock::new(upkeep::catalog);

/// What the gate needs in order to carry writes out.
pub struct Resources {
    /// The way to the signer's process.
    pub signer: SignerClient,
    /// The chain that rehearsals run on.
    pub sandbox: Arc<Sandbox>,
    /// The folder that exported batch files go to.
    pub exports: PathBuf,
    /// Where the policy was loaded from, so that a long-lived process notices when it is gone.
    pub policy_file: PathBuf,
    /// How long one call waits for its transactions to be mined.
    pub mining_wait: Duration,
    /// Where the time is read.
    pub clock: Clock,
    /// Who is told when this process has to wait for another.
    pub waits: Observer,
}

/// Decides, runs and records calls. It cannot be built without a policy, a catalog and a ledger.
#[derive(Clone)]
pub struct Gate {
    pub(crate) services: Arc<Services>,
    catalog: Arc<Catalog>,
}

impl Gate {
    /// A gate that shows a model at most `view_limit` characters of a result at a time.
    pub fn new(
        policy: Policy,
        catalog: Catalog,
        mut networks: Networks,
        store: Arc<dyn Store>,
        resources: Resources,
        view_limit: usize,
    ) -> Self {
        let Resources { signer, sandbox, exports, policy_file, mining_wait, clock, waits } =
            resources;
        let (policy, sender) = (Arc::new(policy), Sender::new(&mut networks));
        let (db, chains) = (Database::new(store, clock, waits), Chains { networks, sandbox });
        let books = Arc::new(Books::new(db, chains, signer, Arc::clone(&policy), policy_file));
        let outbox = Arc::new(Outbox::new(Arc::clone(&books), sender));
        let evm = EvmRail {
            books: Arc::clone(&books),
            outbox: Arc::clone(&outbox),
            exports,
            mining_wait,
        };
        let services = Services { policy, books, outbox, evm, view_limit };
        Self { services: Arc::new(services), catalog: Arc::new(catalog) }
    }

    /// The policy in force.
    pub fn policy(&self) -> &Policy {
        &self.services.policy
    }

    /// The tools.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The networks.
    pub fn networks(&self) -> &Networks {
        &self.services.books.chains.networks
    }

    /// The ledger and its documents.
    pub fn store(&self) -> &Arc<dyn Store> {
        self.services.books.db.store()
    }

    /// The requests for approval.
    pub fn approvals(&self) -> &Approvals {
        &self.services.books.approvals
    }

    /// The standing approvals.
    pub fn standing_approvals(&self) -> &StandingApprovals {
        &self.services.books.standing_approvals
    }

    /// What was approved, until it is settled.
    pub fn outbox(&self) -> &Outbox {
        &self.services.outbox
    }

    /// All that is kept of writes, whichever their rail.
    pub fn books(&self) -> &Books {
        &self.services.books
    }

    /// The journal of a task whose records so far are `durable`.
    pub fn journal(
        &self,
        task: TaskId,
        durable: Vec<avalanche_ai_evidence::Entry>,
    ) -> Result<Journal> {
        Journal::new(self.services.books.db.clone(), task, durable)
    }

    /// The present, by the gate's clock.
    pub fn now(&self) -> Timestamp {
        self.services.books.db.now()
    }

    /// The most characters of one result that a model sees at a time.
    pub fn view_limit(&self) -> usize {
        self.services.view_limit
    }

    /// What is left of policy's caps on a network.
    pub async fn budgets(&self, network: &Network) -> Result<Vec<Budget>> {
        self.services.budgets(network).await
    }

    /// The latest deployment of each name on each chain.
    pub async fn deployment_names(&self) -> Result<Vec<Name>> {
        self.services.evm.deployments().names().await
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
        let entry = self.entry(scope, &call.tool);
        let tool = entry.as_ref().ok().map(|it| &it.info);
        if let Some(tool) = tool {
            tool.take_empty(&mut call.arguments);
        }
        let pays = tool.is_some_and(ToolInfo::is_chain_write);
        let arguments =
            arguments::admit(call.arguments, pays, &scope.workspace.directory.addresses());
        // A call that never reaches policy is recorded too, as denied.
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
            let entry = entry?;
            check_mask(scope, &entry.info)?;
            let parsed = entry.parse(&arguments)?;
            let is_export = matches!(&parsed, Parsed::Chain(_, options) if options.export);
            let needs = Needs::of(&entry.info, is_export);
            let network = self.authorize(scope, &entry.info, &needs, &arguments, &mut decision)?;
            Ok((entry, parsed, Context::new(&self.services, scope, needs, network)))
        });
        if let (Err(refusal), true) = (&cleared, decision.rules.is_empty()) {
            decision.rules.push(refusal.code.to_string());
        }
        scope.journal.note(&decision)?;
        let Decision { call, tool, arguments, verdict, .. } = decision.clone();
        scope.observer.tell(Event::Call { call, tool, arguments, verdict });

        let result = match cleared {
            // A tool that needs approval and cannot wait for one must not run without it.
            Ok((_, Parsed::Read(_), _)) if verdict != Verdict::Allow => {
                let message = "this call needs an approval that it cannot wait for";
                ToolResult::failure(
                    call,
                    Problem::denied("denied", message, "Register its tool as a write."),
                )
            }
            Ok((entry, Parsed::Read(run), context)) => {
                Box::pin(read::run(run, context, entry, &decision)).await
            }
            Ok((entry, Parsed::Chain(..) | Parsed::Local(_), context)) => {
                let write = WriteCall::new(context, entry, call, &decision.arguments);
                let outcome = Box::pin(write.begin()).await?;
                return Ok(Unflushed { outcome, journal: scope.journal.clone() });
            }
            Err(refusal) => ToolResult::failure(call, refusal),
        };
        scope.journal.note(&result)?;
        scope.observer.tell(Event::CallEnded { call, error: result.error.clone() });
        Ok(Unflushed { outcome: Outcome::Ended(Box::new(result)), journal: scope.journal.clone() })
    }

    /// A tool of the catalog or, for the operator's direct calls, one behind their own commands.
    pub(crate) fn entry(&self, scope: &Scope, name: &str) -> Result<&Entry> {
        let is_direct = scope.mask.is_none() && matches!(scope.caller, Caller::Operator { .. });
        self.catalog()
            .entry(name)
            .or_else(|unknown| UPKEEP.entry(name).ok().filter(|_| is_direct).ok_or(unknown))
    }

    /// Asks policy, fills in the `decision`, and gives the network of a call that may run.
    fn authorize(
        &self,
        scope: &Scope,
        tool: &ToolInfo,
        needs: &Needs,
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
        let ruling = needs.ruling(self.policy(), scope, on, None);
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
}

/// Refuses a tool that is outside the caller's domain, or that can change things for one who only reads.
fn check_mask(scope: &Scope, tool: &ToolInfo) -> Result<()> {
    if let Some(mask) = scope.mask.as_ref().filter(|mask| !mask.admits(tool)) {
        return Err(Problem::denied(
            "domain-mask",
            format!("the {} domain may not call {}", mask.domain, quoted(&tool.name)),
            format!("`avalanche-ai domains show {}` lists its tools.", mask.domain),
        ));
    }
    if scope.read_only && !tool.is_read_only() {
        let message =
            format!("{} can change things, and this caller only reads", quoted(&tool.name));
        return Err(Problem::denied("read-only", message, "Ask the operator to do it."));
    }
    Ok(())
}
