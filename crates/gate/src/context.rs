//! A running tool's way to the world.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use avalanche_ai_chain::{Evm, Network, Networks, Node, Trace};
use avalanche_ai_evidence::record::ToolResult;
use avalanche_ai_types::{Address, AvaxAddress, Period, Problem, Result, TaskId, text::quoted};

use crate::{
    Account, Directory, Event, Files, Gate, Location, Output, Scope, check_project, files,
    pipeline, spreadsheet::Document,
};

/// What a tool may reach during one call. Every read through it is traced, and every read of the
/// call's network is pinned to one block for as long as the node has it.
#[derive(Clone)]
pub struct Context {
    pub(crate) gate: Gate,
    pub(crate) scope: Scope,
    network: Arc<Network>,
    evm: Evm,
    node: Node,
    trace: Trace,
    /// The views of the other networks that the call has read.
    elsewhere: Arc<Mutex<Vec<Evm>>>,
}

impl Context {
    pub(crate) fn new(gate: &Gate, scope: &Scope, network: Arc<Network>) -> Self {
        Self::traced(gate, scope, network, Trace::default())
    }

    fn traced(gate: &Gate, scope: &Scope, network: Arc<Network>, trace: Trace) -> Self {
        let evm = Evm::new(Arc::clone(&network), trace.clone());
        let node = Node::new(Arc::clone(&network), trace.clone());
        Self {
            gate: gate.clone(),
            scope: scope.clone(),
            network,
            evm,
            node,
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
        self.gate.networks()
    }

    /// A second network, for a question that spans two. Policy must allow reading it too.
    pub fn also_on(&self, network: &str, tool: &str) -> Result<Self> {
        let network = self.gate.networks().resolve(network)?;
        let tool = self.gate.catalog().tool(tool)?;
        pipeline::allowed(&self.gate.evaluate(&self.scope, tool, pipeline::target(&network)))?;
        let there = Self::traced(&self.gate, &self.scope, network, self.trace.clone());
        self.elsewhere.lock().unwrap_or_else(PoisonError::into_inner).push(there.evm.clone());
        Ok(Self { elsewhere: Arc::clone(&self.elsewhere), ..there })
    }

    /// The call's view of its own EVM chain, and those of any others.
    pub(crate) fn views(&self) -> Vec<Evm> {
        let elsewhere = self.elsewhere.lock().unwrap_or_else(PoisonError::into_inner);
        [&self.evm].into_iter().chain(&*elsewhere).cloned().collect()
    }

    /// How long a write can wait for its approval.
    pub fn approval_expiry(&self) -> Period {
        self.gate.policy().approval_expiry()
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

    /// The project folder.
    pub fn files(&self) -> &Files {
        &self.scope.workspace.files
    }

    /// Where a path inside the project folder really leads. In a working directory that is no
    /// project, only a file that the operator named can be reached.
    pub fn project_path(&self, path: &str) -> Result<PathBuf> {
        let files = self.files();
        if check_project(files.root()).is_err() && self.scope.caller.operator_said(path) {
            let real = files.anywhere(path)?;
            if !real.is_dir() {
                files.relative(path, &real)?;
                return Ok(real);
            }
        }
        files.inside(path)
    }

    /// Where the project keeps its build artifacts, if it is a Foundry or Hardhat project.
    pub fn artifacts(&self) -> Option<&Path> {
        self.scope.workspace.artifacts.as_deref()
    }

    /// The Solidity compiler that the settings name.
    pub fn solc(&self) -> Option<&Path> {
        self.scope.workspace.solc.as_deref()
    }

    /// Reads a text file of at most `limit` bytes that is in the project folder, or that the
    /// operator named. One that holds a secret is refused, since the ledger is permanent.
    pub fn read_file(&self, path: &str, limit: u64) -> Result<String> {
        self.read_file_as_saved(path, limit).map(files::without_bom)
    }

    /// The same with its byte order mark, for a file that another program will read as it is.
    pub fn read_file_as_saved(&self, path: &str, limit: u64) -> Result<String> {
        let text = files::utf8(self.read_bytes(path, limit)?, path)?;
        self.screen_file(path, &text).map(|()| text)
    }

    /// Reads a workbook, or a text as a spreadsheet saves it, under the same rules.
    pub fn read_document(&self, path: &str, limit: u64) -> Result<Document> {
        let document = Document::parse(&self.read_bytes(path, limit)?);
        let document = document.map_err(|problem| problem.at(quoted(path)))?;
        self.screen_file(path, &document.text()).map(|()| document)
    }

    fn read_bytes(&self, path: &str, limit: u64) -> Result<Vec<u8>> {
        let real = if self.scope.caller.operator_said(path) {
            self.files().anywhere(path)?
        } else {
            self.files().inside(path)?
        };
        files::read_bytes(&real, path, limit)
    }

    fn screen_file(&self, path: &str, text: &str) -> Result<()> {
        avalanche_ai_words::screen(text, &self.directory().addresses())
            .map_err(|problem| problem.at(quoted(path)))
    }

    /// Reports how far a long job has got.
    pub fn progress(&self, unit: &str, done: u64, total: u64) {
        self.scope.observer.tell(Event::Progress { unit: unit.to_owned(), done, total });
    }

    /// A later part of an earlier result of this task, or of another, as a model would read it.
    pub async fn page(&self, task: Option<TaskId>, call: u32, skip: usize) -> Result<Output> {
        let store = self.gate.store();
        let journal = match task {
            Some(task) => self.gate.journal(task, store.task_entries(task).await?)?,
            None => self.scope.journal.clone(),
        };
        let results = journal.records::<ToolResult>()?;
        let result = results.iter().find(|result| result.call == call).ok_or_else(|| {
            let hint = "Use the values that the cut result gave.";
            Problem::input("unknown-call", format!("{} has no call {call}", journal.task()), hint)
        })?;
        let page = crate::view_in(task, result, skip, self.gate.view_limit());
        Ok(Output::new(format!("Call {call}, from item {skip} on.")).with(crate::view::PAGE, page))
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
        let error = result.as_ref().ok().and_then(|output| output.failure.as_deref().cloned());
        let recorded = result.and_then(|mut output| {
            if !observed.identities.is_empty() {
                self.place(&mut output, block);
            }
            output.into_record()
        });
        match recorded {
            Ok((output, facts)) => ToolResult { call, output, facts, error, observed },
            Err(problem) => ToolResult { observed, ..pipeline::failure(call, problem) },
        }
    }

    /// Gives each fact the call's network and `block`, unless the tool gave it others.
    fn place(&self, output: &mut Output, block: Option<u64>) {
        for fact in output.facts.iter_mut().filter(|fact| fact.network.is_none()) {
            fact.network = Some(self.network.name().to_owned());
            if fact.height.is_none() {
                fact.block = fact.block.or(block);
            }
        }
    }
}
