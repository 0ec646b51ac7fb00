//! The closed lists of methods that the read transport can send. None of them changes anything.

use std::{fmt, str::FromStr};

use avalanche_ai_types::{Problem, Result, text::quoted};

macro_rules! methods {
    ($(#[$doc:meta])* $type:ident { $($variant:ident = $name:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $type {
            $(#[doc = concat!("`", $name, "`")] $variant,)+
        }

        impl $type {
            /// The name on the wire.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }

        impl FromStr for $type {
            type Err = Problem;

            fn from_str(name: &str) -> Result<Self> {
                match name {
                    $($name => Ok(Self::$variant),)+
                    _ => Err(off_the_list(name)),
                }
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

fn off_the_list(name: &str) -> Problem {
    Problem::denied(
        "method-not-allowed",
        format!("{} is not on the list of read-only methods", quoted(name)),
        "Only a write tool can change a chain, and only with an approval.",
    )
}

methods! {
    /// A read-only method of an EVM endpoint.
    Method {
        ChainId = "eth_chainId",
        ClientVersion = "web3_clientVersion",
        BlockNumber = "eth_blockNumber",
        GetBlockByNumber = "eth_getBlockByNumber",
        GetBlockByHash = "eth_getBlockByHash",
        GetTransactionByHash = "eth_getTransactionByHash",
        GetTransactionReceipt = "eth_getTransactionReceipt",
        GetBalance = "eth_getBalance",
        GetTransactionCount = "eth_getTransactionCount",
        GetCode = "eth_getCode",
        GetStorageAt = "eth_getStorageAt",
        GetLogs = "eth_getLogs",
        Call = "eth_call",
        EstimateGas = "eth_estimateGas",
        CreateAccessList = "eth_createAccessList",
        GasPrice = "eth_gasPrice",
        MaxPriorityFeePerGas = "eth_maxPriorityFeePerGas",
        FeeHistory = "eth_feeHistory",
        BaseFee = "eth_baseFee",
        FeeConfig = "eth_feeConfig",
        GetChainConfig = "eth_getChainConfig",
        GetActiveRulesAt = "eth_getActiveRulesAt",
    }
}

methods! {
    /// A read-only method of avalanchego's own APIs.
    NodeMethod {
        PlatformGetHeight = "platform.getHeight",
        PlatformGetTimestamp = "platform.getTimestamp",
        PlatformGetCurrentValidators = "platform.getCurrentValidators",
        PlatformGetValidatorsAt = "platform.getValidatorsAt",
        PlatformGetL1Validator = "platform.getL1Validator",
        PlatformGetBalance = "platform.getBalance",
        PlatformGetStake = "platform.getStake",
        PlatformGetUtxos = "platform.getUTXOs",
        PlatformGetRewardUtxos = "platform.getRewardUTXOs",
        PlatformGetTx = "platform.getTx",
        PlatformGetTxStatus = "platform.getTxStatus",
        PlatformGetMinStake = "platform.getMinStake",
        PlatformGetTotalStake = "platform.getTotalStake",
        PlatformGetCurrentSupply = "platform.getCurrentSupply",
        PlatformGetStakingAssetId = "platform.getStakingAssetID",
        PlatformGetSubnet = "platform.getSubnet",
        PlatformGetSubnets = "platform.getSubnets",
        PlatformGetBlockchains = "platform.getBlockchains",
        PlatformGetBlockchainStatus = "platform.getBlockchainStatus",
        PlatformValidates = "platform.validates",
        PlatformValidatedBy = "platform.validatedBy",
        PlatformGetValidatorFeeState = "platform.getValidatorFeeState",
        PlatformGetValidatorFeeConfig = "platform.getValidatorFeeConfig",
        PlatformGetFeeState = "platform.getFeeState",
        AvmGetHeight = "avm.getHeight",
        AvmGetBalance = "avm.getBalance",
        AvmGetAllBalances = "avm.getAllBalances",
        AvmGetAssetDescription = "avm.getAssetDescription",
        AvmGetUtxos = "avm.getUTXOs",
        AvmGetTx = "avm.getTx",
        AvmGetTxStatus = "avm.getTxStatus",
        AvaxGetUtxos = "avax.getUTXOs",
        AvaxGetAtomicTx = "avax.getAtomicTx",
        AvaxGetAtomicTxStatus = "avax.getAtomicTxStatus",
        InfoGetNetworkId = "info.getNetworkID",
        InfoGetNetworkName = "info.getNetworkName",
        InfoGetNodeId = "info.getNodeID",
        InfoGetNodeVersion = "info.getNodeVersion",
        InfoGetBlockchainId = "info.getBlockchainID",
        InfoIsBootstrapped = "info.isBootstrapped",
        InfoPeers = "info.peers",
        InfoUptime = "info.uptime",
        InfoUpgrades = "info.upgrades",
        HealthHealth = "health.health",
        HealthReadiness = "health.readiness",
        HealthLiveness = "health.liveness",
    }
}

impl NodeMethod {
    /// Where a node serves the method, below its base URL.
    pub(crate) fn path(self) -> &'static str {
        match self.name().split('.').next() {
            Some("platform") => "ext/bc/P",
            Some("avm") => "ext/bc/X",
            Some("avax") => "ext/bc/C/avax",
            Some("health") => "ext/health",
            _ => "ext/info",
        }
    }
}

/// What to use where an endpoint lacks `method`.
pub(crate) fn instead_of(method: &str) -> &'static str {
    match method.parse() {
        Ok(NodeMethod::InfoUptime | NodeMethod::InfoGetNodeId) => {
            "Set `node_url` to your own node, or ask validator_get about its NodeID."
        }
        Ok(NodeMethod::HealthHealth | NodeMethod::InfoPeers | NodeMethod::InfoGetNodeVersion) => {
            "Set `node_url` to your own node, or use network_status for the chain's progress."
        }
        Ok(NodeMethod::PlatformGetStake) => {
            "Use stake_get, which also looks in the validator list, or set `node_url` to your own node."
        }
        Ok(_) => "Set `node_url` to your own node, or to a provider that serves it.",
        Err(_) => "Use a node that does. Public endpoints leave some methods out.",
    }
}
