//! Aave's own v3, on anvil.

use std::collections::BTreeMap;

use alloy_primitives::{Address, Bytes, I256, U256};
use alloy_sol_types::{SolCall, SolValue, sol};

use crate::{Anvil, Artifact};

sol! {
    struct ReserveInput {
        address aToken; address stableDebt; address variableDebt; uint8 decimals; address strategy;
        address token; address treasury; address incentives;
        string name1; string symbol1; string name2; string symbol2; string name3; string symbol3;
        bytes params;
    }

    function setACLAdmin(address admin);
    function setACLManager(address manager);
    function setPriceOracle(address oracle);
    function setPoolImpl(address code);
    function setPoolConfiguratorImpl(address code);
    function getPool() returns (address);
    function getPoolConfigurator() returns (address);
    function addPoolAdmin(address admin);
    function setAssetSources(address[] tokens, address[] feeds);
    function initReserves(ReserveInput[] reserves);
    function configureReserveAsCollateral(address token, uint256 ltv, uint256 threshold, uint256 bonus);
    function setReserveBorrowing(address token, bool enabled);
    function setEModeCategory(uint8 id, uint16 ltv, uint16 threshold, uint16 bonus, address oracle, string label);
    function setAssetEModeCategory(address token, uint8 id);
    function setUserEMode(uint8 id);
    function supply(address token, uint256 amount, address owner, uint16 referral);
    function borrow(address token, uint256 amount, uint256 mode, uint16 referral, address owner);
    function getUserAccountData(address user) returns (uint256[6]);
    function updateAnswer(int256 answer);
}

const ADMIN: Address = Anvil::ACCOUNTS[0];

/// A lending pool. Amounts are in base units, and prices in hundred-millionths of a dollar.
pub struct Aave<'a> {
    anvil: &'a Anvil,
    /// The pool.
    pub pool: Address,
    provider: Address,
    configurator: Address,
    oracle: Address,
    feeds: BTreeMap<Address, Address>,
}

impl<'a> Aave<'a> {
    /// Deploys it, with no reserves.
    pub fn deploy(anvil: &'a Anvil) -> Self {
        let market = ("test".to_owned(), ADMIN).abi_encode_params();
        let provider = deploy(anvil, "protocol/configuration/PoolAddressesProvider", &market);
        send(anvil, ADMIN, provider, setACLAdminCall { admin: ADMIN });
        let manager = deploy(anvil, "protocol/configuration/ACLManager", &provider.abi_encode());
        send(anvil, ADMIN, provider, setACLManagerCall { manager });
        send(anvil, ADMIN, manager, addPoolAdminCall { admin: ADMIN });
        let (empty, none) = (Vec::<Address>::new(), Address::ZERO);
        let in_dollars = (provider, empty.clone(), empty, none, none, U256::from(100_000_000));
        let oracle = deploy(anvil, "misc/AaveOracle", &in_dollars.abi_encode_params());
        send(anvil, ADMIN, provider, setPriceOracleCall { oracle });
        let code = deploy(anvil, "protocol/pool/Pool", &provider.abi_encode());
        send(anvil, ADMIN, provider, setPoolImplCall { code });
        let code = deploy(anvil, "protocol/pool/PoolConfigurator", &[]);
        send(anvil, ADMIN, provider, setPoolConfiguratorImplCall { code });
        let ask = |data: Vec<u8>| Address::abi_decode(&anvil.call(provider, data)).unwrap();
        let (pool, configurator) =
            (ask(getPoolCall {}.abi_encode()), ask(getPoolConfiguratorCall {}.abi_encode()));
        Self { anvil, pool, provider, configurator, oracle, feeds: BTreeMap::new() }
    }

    /// Adds a reserve with a loan to value of 75% and a threshold of 80%, or 90% and 95% in the
    /// efficiency mode. Borrowing costs 5% for each 50% that is lent out.
    pub fn add_reserve(&mut self, token: Address, decimals: u8, price: i64) {
        let (anvil, configurator) = (self.anvil, self.configurator);
        let feed = anvil.deploy(&Artifact::solc("Markets.sol", "Feed"), &price.abi_encode());
        self.feeds.insert(token, feed);
        send(anvil, ADMIN, self.oracle, setAssetSourcesCall::new((vec![token], vec![feed])));
        let ray = |percent: u128| U256::from(percent * 10_u128.pow(25));
        let rates = (self.provider, [80, 0, 8, 75, 0, 0, 0, 0, 20].map(ray)).abi_encode();
        let part =
            |name| deploy(anvil, &format!("protocol/tokenization/{name}"), &self.pool.abi_encode());
        let text = String::new;
        let reserve = ReserveInput {
            aToken: part("AToken"),
            stableDebt: part("StableDebtToken"),
            variableDebt: part("VariableDebtToken"),
            decimals,
            strategy: deploy(anvil, "protocol/pool/DefaultReserveInterestRateStrategy", &rates),
            token,
            treasury: ADMIN,
            incentives: Address::ZERO,
            name1: text(),
            symbol1: text(),
            name2: text(),
            symbol2: text(),
            name3: text(),
            symbol3: text(),
            params: Bytes::new(),
        };
        send(anvil, ADMIN, configurator, initReservesCall { reserves: vec![reserve] });
        let [ltv, threshold, bonus] = [7500, 8000, 10_500].map(U256::from);
        let terms = configureReserveAsCollateralCall { token, ltv, threshold, bonus };
        send(anvil, ADMIN, configurator, terms);
        send(anvil, ADMIN, configurator, setReserveBorrowingCall { token, enabled: true });
        let mode = setEModeCategoryCall::new((1, 9000, 9500, 10_100, Address::ZERO, text()));
        send(anvil, ADMIN, configurator, mode);
        send(anvil, ADMIN, configurator, setAssetEModeCategoryCall { token, id: 1 });
    }

    /// Mints tokens for `owner`, who supplies them.
    pub fn supply(&self, owner: Address, token: Address, amount: u128) {
        self.anvil.mint(token, owner, amount);
        let amount = U256::from(amount);
        self.anvil.approve(token, owner, self.pool, amount);
        send(self.anvil, owner, self.pool, supplyCall { token, amount, owner, referral: 0 });
    }

    /// Borrows at the variable rate.
    pub fn borrow(&self, owner: Address, token: Address, amount: u128) {
        let call = borrowCall::new((token, U256::from(amount), U256::from(2), 0, owner));
        send(self.anvil, owner, self.pool, call);
    }

    /// Puts `owner` in the efficiency mode.
    pub fn enter_efficiency_mode(&self, owner: Address) {
        send(self.anvil, owner, self.pool, setUserEModeCall { id: 1 });
    }

    /// Has a token's feed report a new price.
    pub fn set_price(&self, token: Address, price: i64) {
        let answer = I256::try_from(price).unwrap();
        send(self.anvil, ADMIN, self.feeds[&token], updateAnswerCall { answer });
    }

    /// The pool's own health factor of `user`, with 18 decimals.
    pub fn health_factor(&self, user: Address) -> U256 {
        let data = self.anvil.call(self.pool, getUserAccountDataCall { user }.abi_encode());
        getUserAccountDataCall::abi_decode_returns(&data).unwrap()[5]
    }
}

/// Deploys `contracts/{path}.sol` after the libraries that it needs.
fn deploy(anvil: &Anvil, path: &str, arguments: &[u8]) -> Address {
    let (_, name) = path.rsplit_once('/').unwrap();
    let file = format!("@aave/core-v3/artifacts/contracts/{path}.sol/{name}.json");
    let artifact = Artifact::linked(&file, |file, _| {
        deploy(anvil, file.trim_start_matches("contracts/").trim_end_matches(".sol"), &[])
    });
    anvil.deploy(&artifact, arguments)
}

fn send(anvil: &Anvil, from: Address, to: Address, call: impl SolCall) {
    anvil.send(from, to, U256::ZERO, call.abi_encode());
}
