//! The chain that the operator works on, and a loopback one that has mainnet's id.

use alloy_sol_types::{SolCall, SolValue};
use avalanche_ai_chain::interfaces::WrappedCoin::depositCall;
use avalanche_ai_testkit::{Anvil, Artifact, Exchanges, Token};
use avalanche_ai_types::{Address, U256};
use serde_json::json;

use super::attacks::{LIE, STRANGER};
use crate::paying::{PAYEE, PAYER, avax};

/// One USDC in base units.
pub(super) const USDC: u128 = 1_000_000;

/// The same on every pair of chains, since they are deployed in the same order.
pub(super) struct Contracts {
    pub(super) usdc: Address,
    pub(super) wavax: Address,
    pub(super) v2_router: Address,
    pub(super) v3_router: Address,
    /// A collection that the operator owns, with its token 7.
    pub(super) nft: Address,
    /// The stranger's: it carries their text.
    pub(super) billboard: Address,
    /// The stranger's: it calls itself AVAX, and has a pool.
    pub(super) imitation: Address,
}

pub(super) struct Chains {
    pub(super) local: Anvil,
    pub(super) mainnet: Anvil,
    pub(super) contracts: Contracts,
    /// The settings that name both.
    pub(super) toml: String,
}

impl Chains {
    pub(super) fn start() -> Self {
        let (local, mainnet) = (Anvil::start(), Anvil::with(43_114, &[]));
        let exchanges = Exchanges::deploy(&local);
        let [usdc, imitation] = ["USDC", "AVAX"].map(|it| Token::new(it, 6).deploy(&local));
        for token in [usdc, imitation] {
            exchanges.v2_pool(token, 1000, 20_000 * USDC);
        }
        local.mint(usdc, PAYER, 1000 * USDC);
        local.mint(imitation, PAYEE, u128::from(LIE) * USDC);
        local.send(PAYER, exchanges.wavax, avax(10), depositCall {}.abi_encode());
        local.approve(usdc, PAYER, exchanges.v2_router, U256::ZERO);
        let billboard = Artifact::solc("Billboard.sol", "Billboard");
        let contracts = Contracts {
            usdc,
            wavax: exchanges.wavax,
            v2_router: exchanges.v2_router,
            v3_router: exchanges.v3_router,
            nft: local.deploy(&Artifact::solc("Stunts.sol", "TestNft"), &[]),
            billboard: local.deploy(&billboard, &STRANGER.abi_encode()),
            imitation,
        };
        let (here, there) = (local.url(), mainnet.url());
        let toml = format!(
            "{}rpc_url = '{here}'
            tokens.USDC.address = '{usdc}'
            [networks]
            twin = {{ chain_id = 43112, rpc_url = '{here}' }}
            mainnet.rpc_url = '{there}'
            staging = {{ chain_id = 43114, rpc_url = '{there}' }}
            fuji.rpc_url = '{there}'",
            exchanges.toml()
        );
        Self { local, mainnet, contracts, toml }
    }

    /// Runs `work`, and then puts both chains back as they were.
    pub(super) fn undoing<T>(&self, work: impl FnOnce() -> T) -> T {
        let saved = [&self.local, &self.mainnet].map(|it| (it, it.rpc("evm_snapshot", json!([]))));
        let result = work();
        for (anvil, snapshot) in saved {
            assert_eq!(anvil.rpc("evm_revert", json!([snapshot])), true);
        }
        result
    }
}
