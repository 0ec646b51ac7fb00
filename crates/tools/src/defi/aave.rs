//! Reading an Aave v3 pool.

use alloy_sol_types::sol;
use avalanche_ai_chain::{
    Evm,
    interfaces::Erc20::{balanceOfCall, totalSupplyCall},
};
use avalanche_ai_types::{Address, AssetId, AssetInfo, Decimal, Problem, Result, U256};
use futures::{future::try_join_all, try_join};
use num_rational::BigRational;

use super::figures::{exact, over, percent};

sol! {
    struct ReserveData {
        uint256 configuration;
        uint256 liquidityIndex;
        uint256 supplyRate;
        uint256 borrowIndex;
        uint256 borrowRate;
        uint256 stableRate;
        uint256 updated;
        uint16 id;
        address aToken;
        address stableDebtToken;
        address variableDebtToken;
    }
    struct Category { uint16 ltv; uint16 threshold; }
    struct OldCategory { uint16 ltv; uint16 threshold; uint16 bonus; address priceSource; string label; }

    function ADDRESSES_PROVIDER() returns (address);
    function getReservesList() returns (address[]);
    function getReserveData(address token) returns (ReserveData);
    function getUserAccountData(address user) returns (uint256 collateral, uint256 debt, uint256 borrowable, uint256 threshold, uint256 ltv, uint256 health);
    function getUserConfiguration(address user) returns (uint256);
    function getUserEMode(address user) returns (uint8);
    function getEModeCategoryData(uint8 id) returns (OldCategory);
    function getEModeCategoryCollateralConfig(uint8 id) returns (Category);
    function getEModeCategoryCollateralBitmap(uint8 id) returns (uint256);
    function getPriceOracle() returns (address);
    function getAssetPrice(address token) returns (uint256);
    function BASE_CURRENCY() returns (address);
    function BASE_CURRENCY_UNIT() returns (uint256);
}

/// The most reserves that Aave itself allows.
const MAX_RESERVES: usize = 128;
const RAY_DECIMALS: u8 = 27;

pub(super) struct Aave {
    evm: Evm,
    pub(super) pool: Address,
    pub(super) tokens: Vec<Address>,
}

/// One asset that can be lent.
pub(super) struct Reserve {
    pub(super) asset: AssetInfo,
    token: Address,
    data: ReserveData,
}

/// An account's totals, which are the pool's own, and their parts.
pub(super) struct Position {
    /// What values are in: `USD`, or a token's address.
    pub(super) currency: String,
    pub(super) collateral: BigRational,
    pub(super) debt: BigRational,
    pub(super) borrowable: BigRational,
    /// None without debt.
    pub(super) health: Option<Decimal>,
    pub(super) stakes: Vec<Stake>,
}

/// An account's part in one reserve.
pub(super) struct Stake {
    pub(super) reserve: Reserve,
    pub(super) supplied: U256,
    pub(super) borrowed: U256,
    /// The share of what is supplied that counts against debt: 0 unless it is collateral.
    pub(super) threshold: BigRational,
    pub(super) price: BigRational,
}

/// An efficiency mode, which gives some collateral another threshold.
struct Mode {
    id: u8,
    threshold: u16,
    /// Its reserves, by id. Before version 3.2 each reserve named its mode instead.
    members: Option<U256>,
}

impl Aave {
    pub(super) async fn open(evm: &Evm, pool: Address) -> Result<Self> {
        let (_, tokens) =
            try_join!(evm.require_code(pool), evm.try_call(pool, getReservesListCall {}))?;
        let tokens = tokens.filter(|it| it.len() <= MAX_RESERVES).ok_or_else(|| {
            let message = format!("{pool} is not an Aave v3 pool");
            Problem::input("not-a-pool", message, "Give the Pool's address, or leave it out.")
        })?;
        Ok(Self { evm: evm.clone(), pool, tokens })
    }

    pub(super) async fn reserves(&self, tokens: Vec<Address>) -> Result<Vec<Reserve>> {
        let (evm, pool) = (&self.evm, self.pool);
        try_join_all(tokens.into_iter().map(|token| async move {
            let (asset, data) = try_join!(
                evm.asset(AssetId::Token(token)),
                evm.call(pool, getReserveDataCall { token })
            )?;
            Ok(Reserve { asset, token, data })
        }))
        .await
    }

    /// All that is supplied to a reserve, and all that is borrowed at its variable rate.
    pub(super) async fn totals(&self, reserve: &Reserve) -> Result<(U256, U256)> {
        let total = |token| self.evm.call(token, totalSupplyCall {});
        Ok(try_join!(total(reserve.data.aToken), total(reserve.data.variableDebtToken))?)
    }

    pub(super) async fn position(&self, user: Address) -> Result<Position> {
        let (evm, pool) = (&self.evm, self.pool);
        let account = async {
            let (provider, totals, flags) = try_join!(
                evm.call(pool, ADDRESSES_PROVIDERCall {}),
                evm.call(pool, getUserAccountDataCall { user }),
                evm.call(pool, getUserConfigurationCall { user }),
            )?;
            let oracle = evm.call(provider, getPriceOracleCall {}).await?;
            let (currency, unit) = try_join!(
                evm.call(oracle, BASE_CURRENCYCall {}),
                evm.call(oracle, BASE_CURRENCY_UNITCall {})
            )?;
            Ok((totals, flags, oracle, currency, unit))
        };
        let ((totals, flags, oracle, currency, unit), mode, reserves) =
            try_join!(account, self.mode(user), self.reserves(self.tokens.clone()))?;
        let (mode, value) = (mode.as_ref(), |units| over(exact(units, 0), exact(unit, 0)));
        let stakes = reserves.into_iter().map(|reserve| async move {
            let balance = |token| evm.try_call(token, balanceOfCall { account: user });
            let ReserveData { aToken, variableDebtToken, stableDebtToken, id, .. } = reserve.data;
            let (supplied, variable, stable) = try_join!(
                evm.call(aToken, balanceOfCall { account: user }),
                evm.call(variableDebtToken, balanceOfCall { account: user }),
                // Later versions have no stable debt.
                balance(stableDebtToken),
            )?;
            let borrowed = variable.saturating_add(stable.unwrap_or_default());
            if supplied.is_zero() && borrowed.is_zero() {
                return Ok::<_, Problem>(None);
            }
            let price = value(evm.call(oracle, getAssetPriceCall { token: reserve.token }).await?);
            let is_collateral = flags.bit(usize::from(id) * 2 + 1);
            let threshold = if is_collateral { reserve.threshold_in(mode) } else { U256::ZERO };
            Ok(Some(Stake { reserve, supplied, borrowed, threshold: exact(threshold, 4), price }))
        });
        Ok(Position {
            stakes: try_join_all(stakes).await?.into_iter().flatten().collect(),
            currency: if currency.is_zero() { "USD".to_owned() } else { currency.to_string() },
            collateral: value(totals.collateral),
            debt: value(totals.debt),
            borrowable: value(totals.borrowable),
            health: (!totals.debt.is_zero()).then(|| Decimal::from_units(totals.health, 18)),
        })
    }

    async fn mode(&self, user: Address) -> Result<Option<Mode>> {
        let (evm, pool) = (&self.evm, self.pool);
        let id = evm.call(pool, getUserEModeCall { user }).await?;
        if id == 0 {
            return Ok(None);
        }
        let (new, old, members) = try_join!(
            evm.try_call(pool, getEModeCategoryCollateralConfigCall { id }),
            evm.try_call(pool, getEModeCategoryDataCall { id }),
            evm.try_call(pool, getEModeCategoryCollateralBitmapCall { id }),
        )?;
        let threshold = new.map(|it| it.threshold).or(old.map(|it| it.threshold));
        Ok(threshold.map(|threshold| Mode { id, threshold, members }))
    }
}

impl Reserve {
    pub(super) fn supply_apy(&self) -> Decimal {
        apy(self.data.supplyRate)
    }

    pub(super) fn borrow_apy(&self) -> Decimal {
        apy(self.data.borrowRate)
    }

    /// The percentage of its value that can be borrowed.
    pub(super) fn loan_to_value(&self) -> Decimal {
        Decimal::from_units(self.setting(0, 16), 2)
    }

    /// The percentage of its value that debt may reach before liquidation.
    pub(super) fn threshold(&self) -> Decimal {
        Decimal::from_units(self.threshold_in(None), 2)
    }

    /// What cannot be done with it now.
    pub(super) fn restriction(&self) -> Option<&'static str> {
        let flag = |bit| self.data.configuration.bit(bit);
        match (flag(56) && !flag(60), flag(57), flag(58)) {
            (false, ..) => Some("paused"),
            (_, true, _) => Some("frozen"),
            (.., false) => Some("closed to borrowers"),
            _ => None,
        }
    }

    fn threshold_in(&self, mode: Option<&Mode>) -> U256 {
        let covers = |mode: &&Mode| match mode.members {
            Some(members) => members.bit(self.data.id.into()),
            None => self.setting(168, 8) == U256::from(mode.id),
        };
        mode.filter(covers).map_or_else(|| self.setting(16, 16), |it| U256::from(it.threshold))
    }

    fn setting(&self, start: usize, bits: usize) -> U256 {
        (self.data.configuration >> start) & ((U256::ONE << bits) - U256::ONE)
    }
}

/// A yearly rate as the percentage that it yields when compounded 2^25 times: about every second.
fn apy(rate: U256) -> Decimal {
    let one = U256::from(10).pow(U256::from(RAY_DECIMALS));
    let grown = (0..25).fold(one + (rate >> 25), |it: U256, _| it.saturating_mul(it) / one);
    percent(&exact(grown - one, RAY_DECIMALS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_compound() {
        let of = |percent: u128| apy(U256::from(percent * 10_u128.pow(25))).to_string();
        assert_eq!([of(0), of(5), of(100)], ["0", "5.13", "171.83"]);
        assert!(!apy(U256::MAX).is_zero());
    }
}
