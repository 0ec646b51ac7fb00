//! A gate with a few tools, a store of its own and the sandbox.

mod node;
mod task;
mod tools;

use std::{
    fs,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use avalanche_ai_approval::{Approver, Quorum};
use avalanche_ai_chain::{Network, NetworkConfig, Networks};
use avalanche_ai_gate::{
    Call, Caller, Catalog, Clock, Context, Directory, Files, Gate, Location, Name, NameSource,
    Observer, Resources, Scope, Workspace,
};
use avalanche_ai_policy::Policy;
use avalanche_ai_signer_client::{Enrolment, Folder, SignerClient};
use avalanche_ai_simulate::sandbox::{ACCOUNT, Sandbox};
use avalanche_ai_store::Store;
use avalanche_ai_types::{Address, B256, Problem, TaskId, U256};
use ed25519_dalek::SigningKey;
pub(crate) use node::{Node, SEND};
use serde_json::{Value, json};
pub(crate) use task::{Said, Task};
use tempfile::TempDir;
use tools::Desk;

const MINING_WAIT: Duration = Duration::from_secs(5);

pub(crate) const ME: Address = ACCOUNT;
/// Ann and Bob are contacts.
pub(crate) const ANN: Address = Address::repeat_byte(0xa1);
pub(crate) const BOB: Address = Address::repeat_byte(0xb2);
pub(crate) const STRANGER: Address = Address::repeat_byte(0xc3);

pub(crate) fn avax(whole: u64) -> U256 {
    U256::from(whole) * U256::from(10_u64.pow(18))
}

pub(crate) fn key(seed: u8) -> SigningKey {
    SigningKey::from_bytes(&[seed; 32])
}

pub(crate) fn approver(seed: u8) -> Approver {
    Approver { name: format!("approver-{seed}"), key: key(seed).verifying_key().into() }
}

pub(crate) fn name(name: &str, address: Address, source: NameSource) -> Name {
    Name { name: name.into(), location: Location::Evm(address), chain_id: None, source }
}

/// The arguments of `transfer` for one payment.
pub(crate) fn payment(to: Address, avax: u64) -> Value {
    json!({"legs": [{"to": to, "avax": avax}]})
}

pub(crate) fn with(mut arguments: Value, name: &str, value: impl serde::Serialize) -> Value {
    arguments[name] = json!(value);
    arguments
}

#[track_caller]
pub(crate) fn code<T>(result: Result<T, Problem>) -> String {
    result.err().unwrap().code.into_owned()
}

/// Its fields hold for the tasks that are made afterwards, as for a process that starts then.
pub(crate) struct Rig {
    pub node: Arc<Node>,
    pub store: Arc<dyn Store>,
    pub desk: Arc<Mutex<Desk>>,
    pub names: Vec<Name>,
    pub policy: String,
    pub local: NetworkConfig,
    pub mining_wait: Duration,
    pub clock: Clock,
    folder: TempDir,
}

impl Rig {
    pub(crate) async fn new() -> Self {
        Self::within(TempDir::new().unwrap()).await
    }

    pub(crate) async fn within(folder: TempDir) -> Self {
        let database = avalanche_ai_store::Location::Sqlite(folder.path().join("ledger.db"));
        let store = avalanche_ai_store::open(&database).await.unwrap();
        let sandbox = Sandbox::new(store.clone(), &Networks::new([].into()).unwrap());
        let contacts = [("ann", ANN), ("bob", BOB)];
        Self {
            node: Arc::new(Node::new(Arc::new(sandbox))),
            store,
            desk: Arc::default(),
            names: contacts.map(|(it, at)| name(it, at, NameSource::AddressBook)).into(),
            policy: String::new(),
            local: NetworkConfig::default(),
            mining_wait: MINING_WAIT,
            clock: Clock::default(),
            folder,
        }
    }

    /// From now on nothing is mined, and nothing waits for it.
    pub(crate) fn stall(&mut self) {
        self.node.hold();
        self.mining_wait = Duration::ZERO;
    }

    pub(crate) fn heal(&mut self) {
        self.node.heal();
        self.mining_wait = MINING_WAIT;
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub(crate) fn signer(&self) -> Folder {
        Folder::new(self.path("signer"))
    }

    /// Leaves an account's public files, as a signer that is locked has them.
    pub(crate) fn enrol(&self, address: Address, quorum: Quorum) {
        let (chain_ids, since) = ([43_112].into(), self.clock.now());
        let enrolment = Enrolment { address, quorum, chain_ids, since, revision: 1 };
        let files = self.signer().account(address);
        fs::create_dir_all(&files.0).unwrap();
        fs::write(files.enrolment(), json!(enrolment).to_string()).unwrap();
    }

    pub(crate) fn add_approver(&self, seed: u8) {
        let (folder, Approver { name, key }) = (self.signer().approvers_path(), approver(seed));
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(name + ".json"), json!({"approver": key}).to_string()).unwrap();
    }

    pub(crate) fn catalog(&self) -> Catalog {
        tools::catalog(&self.desk)
    }

    pub(crate) fn gate(&self) -> Gate {
        self.gate_of(self.catalog())
    }

    pub(crate) fn gate_of(&self, catalog: Catalog) -> Gate {
        let networks = Networks::new([("local".into(), self.local.clone())].into()).unwrap();
        networks.attach("sandbox", self.node.clone()).unwrap();
        self.gate_on(networks, catalog)
    }

    pub(crate) fn gate_on(&self, networks: Networks, catalog: Catalog) -> Gate {
        let resources = Resources {
            signer: SignerClient::new(self.signer()),
            sandbox: self.node.sandbox.clone(),
            exports: self.path("exports"),
            policy_file: self.path("policy.toml"),
            mining_wait: self.mining_wait,
            clock: self.clock.clone(),
            waits: Observer::default(),
        };
        let policy = Policy::parse(&self.policy).unwrap();
        Gate::new(policy, catalog, networks, self.store.clone(), resources, 4000)
    }

    pub(crate) fn network(&self, name: &str) -> Arc<Network> {
        self.gate().networks().resolve(name).unwrap()
    }

    /// The operator's own, on the sandbox.
    pub(crate) fn scope(&self) -> Scope {
        self.scope_in(&self.gate())
    }

    pub(crate) fn scope_in(&self, gate: &Gate) -> Scope {
        let workspace = Workspace {
            directory: Directory::new(self.names.clone()),
            files: Files::new(self.path(""), Vec::new()),
            artifacts: Some(self.path("out")),
            solc: Some(self.path("solc")),
        };
        Scope {
            journal: gate.journal(TaskId::random().unwrap(), vec![]).unwrap(),
            actor: "operator".into(),
            caller: Caller::Operator { words: String::new() },
            network: "sandbox".into(),
            mask: None,
            read_only: false,
            dry_run: false,
            in_background: false,
            was_cancelled: false,
            workspace: Arc::new(workspace),
            observer: Observer::default(),
        }
    }

    pub(crate) fn task(&self, tool: &str, arguments: Value) -> Task {
        let call = Call { tool: tool.into(), arguments };
        Task { gate: self.gate(), scope: self.scope(), number: 1, call }
    }

    /// A `transfer` that waits for its approval.
    pub(crate) async fn ask(&self, arguments: Value) -> Task {
        self.task("transfer", arguments).parked().await
    }

    /// A `transfer` that is sent to a stalled node.
    pub(crate) async fn in_flight(&self, arguments: Value) -> Task {
        let task = self.ask(arguments).await;
        task.approve().await.is("running", "Not confirmed");
        task
    }

    pub(crate) async fn pay(&self, arguments: Value) -> Said {
        let said = self.ask(arguments).await.approve().await;
        said.is("done", "Done: Pay.");
        said
    }

    /// What a tool on `network` is given.
    pub(crate) async fn context(&self, network: &str) -> Context {
        self.task("look", json!({"network": network})).go().await.is("done", "");
        self.desk.lock().unwrap().context.take().unwrap()
    }

    /// An account's whole coins.
    pub(crate) async fn holds(&self, account: Address) -> u64 {
        let wei = self.node.ask("eth_getBalance", json!([account, "latest"])).await;
        (serde_json::from_value::<U256>(wei).unwrap() / avax(1)).to()
    }

    /// Mines a payment from [`ME`] as another wallet would send it.
    pub(crate) async fn send(&self, to: Address, whole: u64) -> B256 {
        let (to, value) = (Some(to), avax(whole));
        self.node
            .transact(avalanche_ai_simulate::Call { from: ME, to, value, ..Default::default() })
            .await
    }

    /// Has an approved `save` write these files.
    pub(crate) async fn save(&self, files: &[&str]) {
        self.add_approver(1);
        self.desk.lock().unwrap().preview.writes = files.iter().map(|it| self.path(it)).collect();
        let save = self.task("save", json!({})).parked().await;
        save.sign(Some(&key(1))).await.unwrap();
        save.go().await.is("done", "Saved.");
    }

    /// Deploys code of at most 255 bytes, given in hex, from an account of its own.
    pub(crate) async fn deploy(&self, code: &str) -> Address {
        let from = Address::from_word(alloy_primitives::keccak256(code));
        self.node.sandbox.fund(from, avax(1)).await.unwrap();
        let data = format!("60{:02x}8060095f395ff3{code}", code.len() / 2).parse().unwrap();
        self.node.transact(avalanche_ai_simulate::Call { from, data, ..Default::default() }).await;
        from.create(0)
    }

    /// A contract that takes any call until [`Self::trip`], and reverts from then on.
    pub(crate) async fn tripwire(&mut self) -> Address {
        let contract = self.deploy(&format!("73{STRANGER:x}3115601d575f5ffd5b00")).await;
        self.names.push(name("tripwire", contract, NameSource::AddressBook));
        contract
    }

    pub(crate) async fn trip(&self) {
        self.node.sandbox.fund(STRANGER, U256::ONE).await.unwrap();
    }
}
