//! The operator's decisions, and the small tasks that put them in the ledger.

use std::collections::BTreeSet;

use avalanche_ai_approval::standing_screen;
use avalanche_ai_approval::{Approval, StandingApproval, StandingCap, Window};
use avalanche_ai_chain::{Evm, Trace};
use avalanche_ai_evidence::record::{Case, Plan};
use avalanche_ai_gate::{Account, Gate, Standing};
use avalanche_ai_types::{
    ApprovalId, B256, Capability, Decimal, Period, Problem, Result, TaskId, Timestamp, text::quoted,
};
use serde_json::Map;

use super::{Job, ending::Stop, job::Start};
use crate::{Options, Runtime, Task};

/// The terms of a standing approval, as the operator types them.
#[derive(Clone, Debug)]
pub struct Terms {
    /// The network. Default: the configured one.
    pub network: Option<String>,
    /// The account that pays. Default: "my wallet".
    pub from: Option<Account>,
    /// The tools that it covers.
    pub tools: Vec<String>,
    /// Who may be paid.
    pub recipients: Vec<Account>,
    /// Each as `AMOUNT ASSET`, for all time, or with `/call` or `/PERIOD` after it.
    pub caps: Vec<String>,
    /// How long it lasts.
    pub period: Period,
    /// What it is for.
    pub reason: String,
}

/// For the command line and the server.
#[doc(hidden)]
impl Runtime {
    /// Works out what a standing approval would say, for the operator to read and sign.
    pub async fn draft_standing(&self, terms: Terms) -> Result<StandingApproval> {
        let layers = self.layers(terms.network.as_deref()).await?;
        self.screen(&terms.reason, &layers)?;
        let network = self.gate().networks().resolve(layers.network())?;
        if network.environment() == avalanche_ai_types::Environment::Mainnet {
            let message =
                format!("nothing is signed on {}, so no approval can stand there", network.name());
            return Err(Problem::denied("deny-mainnet-state-change", message, "Use export=true."));
        }
        let directory = self.workspace(&layers).await?.directory;
        directory.check_undisputed()?;
        let address = |account: &Account| directory.address(account, &network);
        let (evm, mut caps) = (Evm::new(network.clone(), Trace::default()), Vec::new());
        for text in &terms.caps {
            let (amount, asset, window) = cap(text)?;
            let asset = evm.asset(network.asset_id(asset)?).await?;
            caps.push(StandingCap { amount: amount.to_units(asset.decimals)?, asset, window });
        }
        let (created, tools) = (Timestamp::now(), BTreeSet::from_iter(terms.tools));
        let wrapper = network.registry().contract(&format!("W{}", network.symbol()));
        let mut standing = StandingApproval {
            id: ApprovalId::random()?,
            created,
            expires: created.plus(terms.period),
            reason: terms.reason,
            account: address(&terms.from.unwrap_or_else(Account::mine))?,
            chain_id: network.chain_id(),
            wrapper,
            counts_wrapped: wrapper.is_some(),
            tools,
            recipients: terms.recipients.iter().map(address).collect::<Result<_>>()?,
            caps,
            names: Default::default(),
        };
        standing.names =
            directory.address_names(&network).mentioned_in(&standing_screen(&standing)?);
        standing.check().map(|()| standing)
    }

    /// Stores a standing approval, or adds one more approver's signature to it.
    pub async fn grant(
        &self,
        terms: StandingApproval,
        signature: Option<Approval>,
    ) -> Result<Standing> {
        let network = self.gate().networks().on_chain(terms.chain_id)?;
        let objective = format!("Grant the standing {}", terms.id);
        let job = self.errand("grant", objective, Some(network.name()), Options::default()).await?;
        let standing = self
            .gate()
            .standing_approvals()
            .grant(&job.scope.journal, &network, terms, signature)
            .await?;
        job.end(Stop::Done { answer: String::new(), failure: None }).await.map(|_| standing)
    }

    /// Ends a standing approval.
    pub async fn revoke_standing(&self, standing: Standing) -> Result<Task> {
        let id = standing.granted.standing.id;
        let job = self
            .errand("revoke", format!("Revoke the standing {id}"), None, Options::default())
            .await?;
        self.gate().standing_approvals().revoke(&job.scope.journal, standing).await?;
        job.end(Stop::Done { answer: format!("{id} is revoked."), failure: None }).await
    }

    /// Checks mined transactions against what a task exported, in a task of its own.
    pub async fn reconcile(&self, id: TaskId, hashes: &[B256], options: Options) -> Result<Task> {
        let exports = Gate::exports(id, Case::all(&self.checked_task(id).await?.1)?)?;
        let network =
            exports.first().and_then(|it| it.request.network()).map(|it| it.name.as_str());
        let job = self.errand("reconcile", format!("Reconcile {id}"), network, options).await?;
        let work = async {
            self.gate().reconcile(&job.scope, &exports, hashes).await?;
            job.summary()
        };
        let stop = job.bounded(work).await;
        job.end(stop).await
    }

    async fn errand(
        &self,
        action: &'static str,
        objective: String,
        network: Option<&str>,
        options: Options,
    ) -> Result<Job> {
        let layers = self.layers(network).await?;
        let (words, capabilities) = (String::new(), vec![Capability::ChainRead]);
        let start = Start {
            action,
            objective,
            words,
            layers: &layers,
            capabilities,
            constraints: Map::new(),
        };
        let job = Job::begin(self, start, options).await?;
        job.check_policy()?;
        job.scope.journal.note(&Plan { steps: Vec::new(), driver: "direct call".to_owned() })?;
        Ok(job)
    }
}

/// Reads `5 AVAX`, `5 AVAX/call` or `5 AVAX/24h`.
fn cap(text: &str) -> Result<(Decimal, &str, Window)> {
    let (limit, window) = match text.split_once('/').map(|(limit, per)| (limit, per.trim())) {
        None => (text, Window::Total),
        Some((limit, "call")) => (limit, Window::Call),
        Some((limit, period)) => (limit, Window::Rolling(period.parse()?)),
    };
    let (amount, asset) = limit.trim().split_once(' ').ok_or_else(|| {
        let hint = "Write \"50 USDC\" for all time, \"50 USDC/24h\" or \"50 USDC/call\".";
        Problem::input("bad-argument", format!("{} is not a cap", quoted(text)), hint)
    })?;
    Ok((amount.parse()?, asset.trim(), window))
}
