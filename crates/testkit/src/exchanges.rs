//! Uniswap's own V2 and V3, on anvil.

use alloy_primitives::{
    Address, U160, U256,
    aliases::{I24, U24},
};
use alloy_sol_types::{SolCall, SolValue, sol};

use crate::{Anvil, Artifact};

sol! {
    function deposit();
    function addLiquidity(address a, address b, uint256 ofA, uint256 ofB, uint256 leastA, uint256 leastB, address to, uint256 deadline);
    function createPair(address a, address b);
    function getPair(address a, address b) returns (address);
    function createPool(address a, address b, uint24 fee);
    function getPool(address a, address b, uint24 fee) returns (address);
    function initialize(uint160 sqrtPriceX96);
    function provide(address pool, int24 lower, int24 upper, uint128 liquidity);
}

const MAKER: Address = Anvil::ACCOUNTS[0];

/// A wrapped coin and two exchanges, with no pools yet. Anvil's first account provides liquidity.
pub struct Exchanges<'a> {
    anvil: &'a Anvil,
    /// WETH9.
    pub wavax: Address,
    /// `UniswapV2Router02`.
    pub v2_router: Address,
    /// `SwapRouter02`, as on mainnet.
    pub v3_router: Address,
    v2_factory: Address,
    v3_factory: Address,
    v3_quoter: Address,
}

impl<'a> Exchanges<'a> {
    /// Deploys them.
    pub fn deploy(anvil: &'a Anvil) -> Self {
        let deploy = |path: &str, arguments: Vec<u8>| {
            anvil.deploy(&Artifact::npm(&format!("@uniswap/{path}.json")), &arguments)
        };
        let wavax = deploy("v2-periphery/build/WETH9", Vec::new());
        let v2_factory = deploy("v2-core/build/UniswapV2Factory", MAKER.abi_encode());
        let v2_router =
            deploy("v2-periphery/build/UniswapV2Router02", (v2_factory, wavax).abi_encode());
        let v3_factory =
            deploy("v3-core/artifacts/contracts/UniswapV3Factory.sol/UniswapV3Factory", Vec::new());
        let v3_quoter = deploy(
            "v3-periphery/artifacts/contracts/lens/QuoterV2.sol/QuoterV2",
            (v3_factory, wavax).abi_encode(),
        );
        let v3_router = deploy(
            "swap-router-contracts/artifacts/contracts/SwapRouter02.sol/SwapRouter02",
            (v2_factory, v3_factory, Address::ZERO, wavax).abi_encode(),
        );
        let coins = U256::from(10).pow(U256::from(25));
        anvil.set_balance(MAKER, coins + anvil.balance(MAKER));
        anvil.send(MAKER, wavax, coins, depositCall {}.abi_encode());
        Self { anvil, wavax, v2_router, v3_router, v2_factory, v3_factory, v3_quoter }
    }

    /// Lists them on the network `local`, as `uniswap-v2` and `uniswap-v3`.
    pub fn toml(&self) -> String {
        let Self { wavax, v2_router, v3_router, v3_quoter, .. } = self;
        format!(
            "[networks.local]\ntokens.WAVAX.address = \"{wavax}\"\n\
             contracts.uniswap-v2-router = \"{v2_router}\"\n\
             contracts.uniswap-v3-router02 = \"{v3_router}\"\n\
             contracts.uniswap-v3-quoter = \"{v3_quoter}\"\n"
        )
    }

    /// Deploys the other kinds of router over the same pools, and lists them: `pangolin-v2`, whose
    /// functions say AVAX, and `first-v3`, with the first `SwapRouter`.
    pub fn other_routers(&self) -> String {
        let renamed = Artifact::solc("Markets.sol", "AvaxRouter");
        let renamed = self.anvil.deploy(&renamed, &self.v2_router.abi_encode());
        let first = "@uniswap/v3-periphery/artifacts/contracts/SwapRouter.sol/SwapRouter.json";
        let first =
            self.anvil.deploy(&Artifact::npm(first), &(self.v3_factory, self.wavax).abi_encode());
        format!(
            "[networks.local.contracts]\npangolin-v2-router = \"{renamed}\"\n\
             first-v3-router = \"{first}\"\nfirst-v3-quoter = \"{}\"\n",
            self.v3_quoter
        )
    }

    /// Makes a V2 pool of whole coins and base units of a token that anybody can mint.
    pub fn v2_pool(&self, token: Address, coins: u128, units: u128) -> Address {
        let (anvil, wavax, none) = (self.anvil, self.wavax, U256::ZERO);
        if coins == 0 {
            self.send(self.v2_factory, createPairCall::new((wavax, token)));
        } else {
            self.fund(token, units, self.v2_router);
            let (wei, units) = (U256::from(coins * 10_u128.pow(18)), U256::from(units));
            let add =
                addLiquidityCall::new((wavax, token, wei, units, none, none, MAKER, U256::MAX));
            self.send(self.v2_router, add);
        }
        let pool = anvil.call(self.v2_factory, getPairCall::new((wavax, token)).abi_encode());
        Address::abi_decode(&pool).unwrap()
    }

    /// Makes a V3 pool with a fee of 0.05% that trades like that V2 pool over nearly all prices.
    pub fn v3_pool(&self, token: Address, coins: u128, units: u128) -> Address {
        let (anvil, key) = (self.anvil, (self.wavax, token, U24::from(500)));
        self.send(self.v3_factory, createPoolCall::new(key));
        let pool = anvil.call(self.v3_factory, getPoolCall::new(key).abi_encode());
        let pool = Address::abi_decode(&pool).unwrap();
        let (wei, tokens) = (U256::from(coins * 10_u128.pow(18)), U256::from(units));
        let liquidity = (wei * tokens).root(2);
        let first = if self.wavax < token { wei } else { tokens };
        self.send(pool, initializeCall { sqrtPriceX96: U160::from((liquidity << 96) / first) });

        let provider = anvil.deploy(&Artifact::solc("Markets.sol", "V3Provider"), &[]);
        self.fund(token, 3 * units, provider);
        let edge = I24::try_from(400_000).unwrap();
        self.send(provider, provideCall::new((pool, -edge, edge, liquidity.to())));
        pool
    }

    fn fund(&self, token: Address, units: u128, spender: Address) {
        self.anvil.mint(token, MAKER, units);
        for token in [token, self.wavax] {
            self.anvil.approve(token, MAKER, spender, U256::MAX);
        }
    }

    fn send(&self, to: Address, call: impl SolCall) {
        self.anvil.send(MAKER, to, U256::ZERO, call.abi_encode());
    }
}
