//! Checking a set-up, and saying how to mend it.

mod live;

use std::collections::BTreeSet;

use avalanche_ai_chain::{Evm, Trace};
use avalanche_ai_gate::Mask;
use avalanche_ai_types::{Period, Problem, Result, Timestamp, text::count};
use futures::future::join_all;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Runtime, Setup};

/// The outcome of one check.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Finding {
    /// What was checked.
    pub name: String,
    pub status: Health,
    /// What was found.
    pub detail: String,
    /// How to mend it.
    pub hint: Option<String>,
}

/// How a check came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Health {
    Ok,
    Warning,
    Failed,
}

impl Finding {
    fn of(name: impl Into<String>, result: Result<String>) -> Self {
        let (status, detail, hint) = match result {
            Ok(detail) => (Health::Ok, detail, None),
            Err(problem) => (Health::Failed, problem.message, Some(problem.hint)),
        };
        Self { name: name.into(), status, detail, hint }
    }

    fn warning(name: &str, detail: String, hint: &str) -> Self {
        Self { name: name.into(), status: Health::Warning, detail, hint: Some(hint.into()) }
    }
}

/// Checks the set-up, and the endpoints of `network`, or else of the default and configured ones.
/// The model is not contacted.
pub async fn examine(setup: Setup, network: Option<&str>) -> Vec<Finding> {
    let runtime = match Runtime::open(setup).await {
        Ok(runtime) => runtime,
        Err(problem) => return vec![Finding::of("start-up", Err(problem))],
    };
    let rules = runtime.gate().policy().rules().count();
    let present = runtime.gate().books().policy_history.check_present().await;
    let mut findings = vec![
        Finding::of("home", Ok(runtime.home().folder().display().to_string())),
        Finding::of("policy", present.map(|()| format!("{} in force", count(rules, "rule")))),
        Finding::of("ledger", runtime.ledger_size().await),
        Finding::of(
            "model",
            runtime.model().map(|model| match model {
                Some(model) => format!("{} (not contacted)", model.name()),
                None => "none, so the built-in planner answers".to_owned(),
            }),
        ),
    ];
    findings.extend(runtime.check_names().await.err().map(|it| Finding::of("contacts", Err(it))));
    findings.extend(runtime.check_signers().await.err().map(|it| Finding::of("signer", Err(it))));
    findings.extend(runtime.check_networks(network).await);
    findings.extend(runtime.check_masks());
    findings.extend(runtime.check_tokens());
    findings.extend(
        runtime.check_abandoned().await.unwrap_or_else(|it| Some(Finding::of("tasks", Err(it)))),
    );
    if std::env::var_os("AVALANCHE_AI_PASSPHRASE").is_some() {
        findings.push(Finding::warning(
            "passphrase",
            "AVALANCHE_AI_PASSPHRASE is set, so any program started here can approve payments"
                .into(),
            "Set it for single commands only, and never in an agent's or MCP client's environment.",
        ));
    }
    findings
}

impl Runtime {
    async fn ledger_size(&self) -> Result<String> {
        let size = self.store().size().await?;
        Ok(format!("{size} records; those since the last checkpoint are intact"))
    }

    async fn check_names(&self) -> Result<()> {
        self.workspace(&self.layers(None).await?).await?.directory.check_undisputed()
    }

    async fn check_signers(&self) -> Result<()> {
        for account in self.signer().folder().accounts()? {
            self.catch_up(account).await?;
        }
        Ok(())
    }

    async fn check_networks(&self, only: Option<&str>) -> Vec<Finding> {
        let layers = match self.layers(only).await {
            Ok(layers) => layers,
            Err(problem) => return vec![Finding::of("context", Err(problem))],
        };
        let configured = self.config().networks.keys().filter(|_| only.is_none());
        let names =
            configured.map(|name| name.to_lowercase()).chain([layers.network().to_lowercase()]);
        let checks = BTreeSet::from_iter(names).into_iter().map(|name| async move {
            Finding::of(format!("network {name}"), self.check_network(&name).await)
        });
        join_all(checks).await
    }

    /// Says that a network answers and is the chain that it is set up as, or why not.
    #[doc(hidden)]
    pub async fn check_network(&self, name: &str) -> Result<String> {
        let network = self.gate().networks().resolve(name)?;
        let block =
            Evm::new(network.clone(), Trace::default()).pin().await.map_err(Problem::from)?;
        Ok(format!("chain id {} at block {block}", network.chain_id()))
    }

    /// A domain that names a tool that does not exist probably has a misspelling.
    fn check_masks(&self) -> Option<Finding> {
        let exists =
            |pattern: &str| self.gate().catalog().tools().any(|it| Mask::names(pattern, it));
        let unknown = self.domains().iter().flat_map(|domain| {
            let patterns = domain.allow.iter().chain(&domain.deny).filter(|it| !exists(it));
            patterns.map(|pattern| format!("{} names `{pattern}`", domain.id))
        });
        let unknown: Vec<_> = unknown.collect();
        let detail = format!("no such tool: {}", unknown.join(", "));
        (!unknown.is_empty())
            .then(|| Finding::warning("domains", detail, "`avalanche-ai tools` lists them."))
    }

    /// API tokens that never expire, or have expired, or soon will.
    fn check_tokens(&self) -> Option<Finding> {
        let soon = Timestamp::now().plus(Period::from_days(14));
        let due = self.config().server.tokens.iter().filter_map(|(name, it)| match it.expires {
            None => Some(format!("{name} never expires")),
            Some(time) => (time < soon).then(|| format!("{name} ends at {time:#}")),
        });
        let due: Vec<_> = due.collect();
        let hint =
            "Make a new one with `avalanche-ai serve token NAME`, or set `expires` in its table.";
        (!due.is_empty()).then(|| Finding::warning("tokens", due.join(", "), hint))
    }

    async fn check_abandoned(&self) -> Result<Option<Finding>> {
        let abandoned = self.abandoned_tasks().await?;
        let abandoned: Vec<_> = abandoned.iter().take(20).map(|row| row.id.to_string()).collect();
        let detail = format!("no process is working on {}", abandoned.join(", "));
        let hint = "Finish each with `avalanche-ai tasks resume ID`, or `tasks cancel ID`.";
        Ok((!abandoned.is_empty()).then(|| Finding::warning("tasks", detail, hint)))
    }
}
