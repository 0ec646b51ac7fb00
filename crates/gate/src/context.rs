//! A running tool's way to the world.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use avalanche_ai_approval::AddressNames;
use avalanche_ai_books::{Books, Event, Journal, Standing};
use avalanche_ai_chain::{
    Evm, Network, Networks, Node, Trace,
    abi::{Abis, JsonAbi},
};
use avalanche_ai_evidence::{Output, record::ToolResult};
use avalanche_ai_policy::{Budget, Policy};
use avalanche_ai_rails::{ExportedPayment, Outbox, OwnPayment, evm::EvmRail};
use avalanche_ai_types::{Address, AvaxAddress, Period, Problem, Result, TaskId};
use avalanche_ai_workspace::{Account, Directory, Files, Location, spreadsheet::Document};

use crate::{
    ruling::{Needs, allowed, target},
    scope::Scope,
    view::{PAGE, view_in},
};

/// What all calls share.
pub(crate) struct Services {
    pub(crate) policy: Arc<Policy>,
    pub(crate) books: Arc<Books>,
    pub(crate) outbox: Arc<Outbox>,
    pub(crate) evm: EvmRail,
    pub(crate) view_limit: usize,
}

impl Services {
    pub(crate) async fn budgets(&self, network: &Network) -> Result<Vec<Budget>> {
        let history = self.books.spending.history(&self.books.chains.key(network).await?).await?;
        self.policy.budgets(target(network), &history)
    }
}

/// What a tool may reach during one call. Every read through it is traced, and every read of the
/// call's network is pinned to one block for as long as the node has it.
///
/// It gives no way to send a transaction. Only the owner of the networks can make a `Sender` for
/// them, and the gate makes one as it is built, for the outbox:
///
/// ```compile_fail,E0308
/// # use avalanche_ai_chain::Sender;
/// fn forge(context: avalanche_ai_gate::Context) -> Sender { Sender::new(context.networks()) }
/// ```
#[derive(Clone)]
pub struct Context {
    pub(crate) services: Arc<Services>,
    pub(crate) scope: Scope,
    pub(crate) needs: Needs,
    network: Arc<Network>,
    evm: Evm,
    node: Node,
    trace: Trace,
    /// The views of the other networks that the call has read.
    elsewhere: Arc<Mutex<Vec<Evm>>>,
}

impl Context {
    pub(crate) fn new(
        services: &Arc<Services>,
        scope: &Scope,
        needs: Needs,
        network: Arc<Network>,
    ) -> Self {
        let trace = Trace::default();
        Self {
            services: Arc::clone(services),
            scope: scope.clone(),
            needs,
            evm: Evm::new(Arc::clone(&network), trace.clone()),
            node: Node::new(Arc::clone(&network), trace.clone()),
            network,
            trace,
            elsewhere: Arc::default(),
        }
    }

    /// The call's network.
    pub fn network(&self) -> &Arc<Network> {
        &self.network
    }

    /// The network's EVM chain.
    pub fn evm(&self) -> &Evm {
        &self.evm
    }

    /// The network's P-Chain, X-Chain, info and health APIs.
    pub fn node(&self) -> &Node {
        &self.node
    }

    /// Every network that is set up, to find a second one among.
    pub fn networks(&self) -> &Networks {
        &self.services.books.chains.networks
    }

    /// A second network, for a question that spans two. Policy must allow the call there too.
    pub fn also_on(&self, network: &str) -> Result<Self> {
        let network = self.networks().resolve(network)?;
        allowed(&self.needs.ruling(&self.services.policy, &self.scope, target(&network), None))?;
        let evm = Evm::new(Arc::clone(&network), self.trace.clone());
        let node = Node::new(Arc::clone(&network), self.trace.clone());
        self.elsewhere.lock().unwrap_or_else(PoisonError::into_inner).push(evm.clone());
        Ok(Self { network, evm, node, ..self.clone() })
    }

    /// The call's view of its own EVM chain, and those of any others.
    pub(crate) fn views(&self) -> Vec<Evm> {
        let elsewhere = self.elsewhere.lock().unwrap_or_else(PoisonError::into_inner);
        [&self.evm].into_iter().chain(&*elsewhere).cloned().collect()
    }

    /// How long a write can wait for its approval.
    pub fn approval_expiry(&self) -> Period {
        self.services.policy.approval_expiry()
    }

    /// The names that the task can use.
    pub fn directory(&self) -> &Directory {
        &self.scope.workspace.directory
    }

    /// Every address that an account stands for on this network.
    pub fn locate(&self, account: &Account) -> Result<Vec<Location>> {
        self.directory().locate(account, &self.network)
    }

    /// The EVM address of an account.
    pub fn address(&self, account: &Account) -> Result<Address> {
        self.directory().address(account, &self.network)
    }

    /// The EVM address of an account, or of a listed token or contract. A listed name comes after
    /// the operator's own, and before a deployment's, which could give it any address.
    pub fn contract(&self, account: &Account) -> Result<Address> {
        let Account::Named(name) = account else { return self.address(account) };
        let is_own = self
            .directory()
            .called(name, self.network.chain_id())
            .any(|it| it.source.is_operators());
        let listed = self.network.registry().contract(name).filter(|_| !is_own);
        listed.map_or_else(|| self.address(account), Ok)
    }

    /// The P- and X-Chain address of an account.
    pub fn avax_address(&self, account: &Account) -> Result<AvaxAddress> {
        self.directory().pick(account, &self.network, Location::avax)
    }

    pub(crate) fn address_names(&self) -> AddressNames {
        self.directory().address_names(&self.network)
    }

    /// The project folder.
    pub fn files(&self) -> &Files {
        &self.scope.workspace.files
    }

    /// Where the project keeps its build artifacts, if it is a Foundry or Hardhat project.
    pub fn artifacts(&self) -> Option<&Path> {
        self.scope.workspace.artifacts.as_deref()
    }

    /// The Solidity compiler that the settings name.
    pub fn solc(&self) -> Option<&Path> {
        self.scope.workspace.solc.as_deref()
    }

    /// See [`Workspace::project_path`](crate::Workspace::project_path).
    pub fn project_path(&self, path: &str) -> Result<PathBuf> {
        self.scope.workspace.project_path(&self.scope.caller, path)
    }

    /// See [`Workspace::read_file`](crate::Workspace::read_file).
    pub fn read_file(&self, path: &str, limit: u64) -> Result<String> {
        self.scope.workspace.read_file(&self.scope.caller, path, limit)
    }

    /// See [`Workspace::read_file_as_saved`](crate::Workspace::read_file_as_saved).
    pub fn read_file_as_saved(&self, path: &str, limit: u64) -> Result<String> {
        self.scope.workspace.read_file_as_saved(&self.scope.caller, path, limit)
    }

    /// See [`Workspace::read_document`](crate::Workspace::read_document).
    pub fn read_document(&self, path: &str, limit: u64) -> Result<Document> {
        self.scope.workspace.read_document(&self.scope.caller, path, limit)
    }

    /// See [`Workspace::abis`](crate::Workspace::abis).
    pub fn abis(&self, abi: Option<&str>) -> Result<Abis> {
        self.scope.workspace.abis(&self.scope.caller, abi)
    }

    /// The JSON files of the project's build output.
    pub fn artifact_files(&self) -> Vec<PathBuf> {
        self.scope.workspace.artifact_files()
    }

    /// The project's own Solidity sources, relative to its folder.
    pub fn source_files(&self) -> Vec<PathBuf> {
        self.scope.workspace.source_files()
    }

    /// The files in the project folder that tools have written, in any task, relative to it.
    pub async fn written_files(&self) -> Result<Vec<PathBuf>> {
        self.services.books.written_files.below(&self.files().inside(".")?).await
    }

    /// The ABI with which `contract` was deployed from here, if it was.
    pub async fn deployed_abi(&self, contract: Address) -> Result<Option<JsonAbi>> {
        self.services.evm.deployments().abi(&self.network, contract).await
    }

    /// What is left of policy's caps on the call's network, and its active standing approvals.
    pub async fn budgets(&self) -> Result<(Vec<Budget>, Vec<Standing>)> {
        let active =
            self.services.books.standing_approvals.active_on(self.network.chain_id()).await?;
        Ok((self.services.budgets(&self.network).await?, active))
    }

    /// See [`Outbox::own_payments`], on the call's chain.
    pub async fn own_payments(&self, limit: usize) -> Result<Vec<OwnPayment>> {
        let chain = self.services.books.chains.key(&self.network).await?;
        self.services.outbox.own_payments(&chain, limit).await
    }

    /// See [`Outbox::exported_payments`], on the call's chain.
    pub async fn exported_payments(&self, limit: usize) -> Result<Vec<ExportedPayment>> {
        let chain = self.services.books.chains.key(&self.network).await?;
        self.services.outbox.exported_payments(&chain, limit).await
    }

    /// Reports how far a long job has got.
    pub fn progress(&self, unit: &str, done: u64, total: u64) {
        self.scope.observer.tell(Event::Progress { unit: unit.to_owned(), done, total });
    }

    /// A later part of an earlier result of this task, or of another, as a model would read it.
    pub async fn page(&self, task: Option<TaskId>, call: u32, skip: usize) -> Result<Output> {
        let db = &self.services.books.db;
        let journal = match task {
            Some(task) => Journal::new(db.clone(), task, db.store().task_entries(task).await?)?,
            None => self.scope.journal.clone(),
        };
        let results = journal.records::<ToolResult>()?;
        let result = results.iter().find(|result| result.call == call).ok_or_else(|| {
            let hint = "Use the values that the cut result gave.";
            Problem::input("unknown-call", format!("{} has no call {call}", journal.task()), hint)
        })?;
        let page = view_in(task, result, skip, self.services.view_limit);
        Ok(Output::new(format!("Call {call}, from item {skip} on.")).with(PAGE, page))
    }

    /// The record of a call that ended in `result`.
    pub(crate) fn conclude(&self, call: u32, result: Result<Output>) -> ToolResult {
        self.conclude_at(call, result, self.evm.pinned_block())
    }

    /// The same, with `block` for the facts that name none.
    pub(crate) fn conclude_at(
        &self,
        call: u32,
        result: Result<Output>,
        block: Option<u64>,
    ) -> ToolResult {
        let observed = self.trace.observed();
        match result {
            Ok(output) if observed.identities.is_empty() => output.into_record(call, observed),
            Ok(output) => output.read_on(self.network.name(), block).into_record(call, observed),
            Err(problem) => ToolResult { observed, ..ToolResult::failure(call, problem) },
        }
    }
}
