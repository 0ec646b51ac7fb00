//! A real EVM node, and Foundry's client as an independent witness.

use std::{
    fmt::Display,
    io::{self, BufRead, BufReader, Read},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use alloy_primitives::{Address, B256, Bytes, U64, U256, address, b256};
use serde_json::{Value, from_value, json};
use tempfile::TempDir;

use crate::{Artifact, background, foundry};

/// An anvil process on a free loopback port, killed on drop. Every method blocks, and panics on failure.
pub struct Anvil {
    child: Child,
    url: String,
    _cache: TempDir,
}

/// A mined transaction.
#[derive(Clone, Debug)]
pub struct Mined {
    /// Its hash.
    pub hash: B256,
    /// Its block.
    pub block: u64,
    /// Whether it succeeded.
    pub succeeded: bool,
    /// Its whole receipt.
    pub receipt: Value,
}

impl Anvil {
    /// The first of anvil's funded and unlocked accounts.
    pub const ACCOUNTS: [Address; 4] = [
        address!("f39Fd6e51aad88F6F4ce6aB8827279cffFb92266"),
        address!("70997970C51812dc3A010C7d01b50e0d17dc79C8"),
        address!("3C44CdDdB6a900fa2b585dd299e03d12FA4293BC"),
        address!("90F79bf6EB2c4f870365E785982E1f101E93b906"),
    ];

    /// Their keys, which are public knowledge.
    pub const KEYS: [B256; 4] = [
        b256!("ac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80"),
        b256!("59c6995e998f97a5a0044966f0945389dc9e86dae88c7a8412f4603b6b78690d"),
        b256!("5de4111afa1a4b94908f83103eb1f1706367c2e68ca870fc3fb9a804cdab365a"),
        b256!("7c852118294e51e653712a81e05800f419141751be58f605c371e15141b007a6"),
    ];

    /// A node with the chain id of a local Avalanche network.
    pub fn start() -> Self {
        Self::with(43_112, &[])
    }

    /// A node with this chain id and further command-line arguments.
    pub fn with(chain_id: u64, arguments: &[&str]) -> Self {
        let cache = TempDir::new().unwrap();
        let mut child = Command::new(foundry("anvil"))
            .args(["--host", "127.0.0.1", "--port", "0", "--hardfork", "cancun", "--accounts", "4"])
            .args(["--auto-impersonate", "--chain-id", &chain_id.to_string(), "--cache-path"])
            .arg(cache.path())
            .args(arguments)
            .env("NO_COLOR", "1")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let url = (output.by_ref().lines().map_while(Result::ok))
            .find_map(|line| line.strip_prefix("Listening on ").map(|it| format!("http://{it}")));
        // Anvil logs every request, and would block on a full pipe.
        thread::spawn(move || io::copy(&mut output, &mut io::sink()));
        Self { child, url: url.expect("anvil did not start"), _cache: cache }
    }

    /// Its JSON-RPC URL.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Calls any method, and gives the result.
    pub fn rpc(&self, method: &str, params: Value) -> Value {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let mut reply = background::wait(background::post(self.url.clone(), request)).unwrap();
        assert!(reply["error"].is_null(), "{method} failed: {}", reply["error"]);
        reply["result"].take()
    }

    /// Mines a JSON-RPC transaction object from any sender. With `gas` given, it may revert.
    pub fn transact(&self, transaction: Value) -> Mined {
        let hash = self.rpc("eth_sendTransaction", json!([transaction]));
        for _ in 0..15_000 {
            let receipt = self.rpc("eth_getTransactionReceipt", json!([hash]));
            if !receipt.is_null() {
                return Mined {
                    hash: from_value(hash).unwrap(),
                    block: number(receipt["blockNumber"].clone()),
                    succeeded: receipt["status"] == "0x1",
                    receipt,
                };
            }
            thread::sleep(Duration::from_millis(2));
        }
        panic!("{hash} was not mined");
    }

    /// Mines a call from any sender, which must succeed.
    pub fn send(&self, from: Address, to: Address, value: U256, data: impl Into<Bytes>) -> Mined {
        let mut transaction = json!({"from": from, "to": to, "value": value, "data": data.into()});
        // Anvil's own estimate runs short if a second passes before the call is mined.
        let estimate: u64 = number(self.rpc("eth_estimateGas", json!([transaction])));
        transaction["gas"] = json!(format!("{:#x}", estimate + (estimate - 21_000).min(100_000)));
        let mined = self.transact(transaction);
        assert!(mined.succeeded, "the transaction reverted: {}", mined.receipt);
        mined
    }

    /// Deploys from the first account, with ABI-encoded constructor arguments.
    pub fn deploy(&self, artifact: &Artifact, arguments: &[u8]) -> Address {
        let data = Bytes::from([&artifact.bytecode[..], arguments].concat());
        let mined = self.transact(json!({"from": Self::ACCOUNTS[0], "data": data}));
        assert!(mined.succeeded, "the deployment reverted: {}", mined.receipt);
        from_value(mined.receipt["contractAddress"].clone()).unwrap()
    }

    /// Deploys with constructor arguments as `cast` takes them: `(uint256,bool)` and their values.
    pub fn create(&self, artifact: &Artifact, types: &str, values: &[&dyn Display]) -> Address {
        self.deploy(artifact, &calldata(&format!("f{types}"), values)[4..])
    }

    /// Puts the code of a contract that has no constructor at `address`.
    pub fn install(&self, artifact: &Artifact, address: Address) {
        let code = self.rpc("eth_call", json!([{"data": artifact.bytecode}, "latest"]));
        self.rpc("anvil_setCode", json!([address, code]));
    }

    /// Mines a call of a function, given as `cast` takes it, which must succeed.
    pub fn invoke(
        &self,
        from: Address,
        to: Address,
        function: &str,
        values: &[&dyn Display],
    ) -> Mined {
        self.send(from, to, U256::ZERO, calldata(function, values))
    }

    /// What a call returns at the latest block.
    pub fn call(&self, to: Address, data: impl Into<Bytes>) -> Bytes {
        from_value(self.rpc("eth_call", json!([{"to": to, "data": data.into()}, "latest"])))
            .unwrap()
    }

    /// An account's wei.
    pub fn balance(&self, account: Address) -> U256 {
        from_value(self.rpc("eth_getBalance", json!([account, "latest"]))).unwrap()
    }

    /// Sets an account's wei.
    pub fn set_balance(&self, account: Address, wei: U256) {
        self.rpc("anvil_setBalance", json!([account, wei]));
    }

    /// The number of the latest block.
    pub fn block_number(&self) -> u64 {
        number(self.rpc("eth_blockNumber", json!([])))
    }

    /// Mines this many blocks.
    pub fn mine(&self, blocks: u64) {
        self.rpc("anvil_mine", json!([U64::from(blocks)]));
    }

    /// What `cast` prints for these arguments against this node.
    pub fn cast(&self, arguments: &[&str]) -> String {
        cast(&[arguments, &["--rpc-url", &self.url]].concat())
    }
}

impl Drop for Anvil {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// What `cast` prints for these arguments, trimmed.
pub fn cast(arguments: &[&str]) -> String {
    let mut command = Command::new(foundry("cast"));
    let output = command.args(arguments).env("NO_PROXY", "127.0.0.1").output().unwrap();
    assert!(output.status.success(), "cast failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// A call as `cast` encodes it.
pub fn calldata(function: &str, values: &[&dyn Display]) -> Bytes {
    let values: Vec<_> = values.iter().map(ToString::to_string).collect();
    let arguments: Vec<_> =
        ["calldata", function].into_iter().chain(values.iter().map(|it| &**it)).collect();
    cast(&arguments).parse().unwrap()
}

fn number(hex: Value) -> u64 {
    from_value::<U64>(hex).unwrap().to()
}
