//! Looking at, resetting and funding the sandbox network.

use avalanche_ai_chain::{Evm, Trace};
use avalanche_ai_gate::Account;
use avalanche_ai_simulate::sandbox::{ACCOUNT, Origin};
use avalanche_ai_types::{Decimal, Result, SANDBOX_CHAIN_ID, Wei};
use serde::Serialize;

use crate::Runtime;

const SANDBOX: &str = "sandbox";

/// The sandbox as it stands.
#[derive(Clone, Debug, Serialize)]
pub struct SandboxStatus {
    pub chain_id: u64,
    /// Changes at each reset.
    pub generation: String,
    /// The latest block.
    pub block: u64,
    pub fork: Option<Origin>,
    /// The account that it starts with.
    #[serde(flatten)]
    pub account: Holding,
}

/// An account's coins on the sandbox.
#[derive(Clone, Debug, Serialize)]
pub struct Holding {
    pub address: String,
    /// In whole coins.
    pub balance: String,
    pub symbol: String,
}

#[doc(hidden)]
impl Runtime {
    pub async fn sandbox_status(&self) -> Result<SandboxStatus> {
        let head = self.sandbox().head().await?;
        let network = self.gate().networks().resolve(SANDBOX)?;
        let symbol = network.symbol().to_owned();
        let balance = Evm::new(network, Trace::default()).at(head.block).balance(ACCOUNT).await?;
        Ok(SandboxStatus {
            chain_id: SANDBOX_CHAIN_ID,
            generation: head.generation,
            block: head.block,
            fork: head.fork,
            account: Holding {
                address: ACCOUNT.to_string(),
                balance: Wei(balance).to_string(),
                symbol,
            },
        })
    }

    /// Starts the sandbox over: empty, or from the latest block of the network `fork`.
    pub async fn reset_sandbox(&self, fork: Option<&str>) -> Result<SandboxStatus> {
        let fork = fork.map(|name| self.gate().networks().resolve(name)).transpose()?;
        self.sandbox().reset(fork).await?;
        self.sandbox_status().await
    }

    /// Adds whole coins to an address's or a name's balance on the sandbox.
    pub async fn fund_in_sandbox(&self, account: &str, amount: &str) -> Result<Holding> {
        let (account, amount): (Account, Decimal) = (account.parse()?, amount.parse()?);
        let workspace = self.workspace(&self.layers(Some(SANDBOX)).await?).await?;
        let network = self.gate().networks().resolve(SANDBOX)?;
        let address = workspace.directory.address(&account, &network)?;
        let balance = self.sandbox().fund(address, amount.to_units(Wei::DECIMALS)?).await?;
        let symbol = network.symbol().to_owned();
        Ok(Holding { address: address.to_string(), balance: Wei(balance).to_string(), symbol })
    }
}
