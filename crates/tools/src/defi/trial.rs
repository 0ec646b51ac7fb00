//! Swaps and transfers tried on a fork, to measure what really arrives.

use alloy_primitives::keccak256;
use avalanche_ai_chain::interfaces::Erc20::{approveCall, transferCall};
use avalanche_ai_simulate::{Call, Fork, Simulation};
use avalanche_ai_types::{Address, AssetId, Result, U256};

use super::route::{Route, Terms};

/// The base units that arrived, or why the last call failed, which may be a stranger's text.
pub(crate) type Arrival = std::result::Result<U256, String>;

/// An address with no past, which changes with `seed` so that no token can favour it.
pub(crate) fn stranger(seed: impl AsRef<[u8]>) -> Address {
    Address::from_word(keccak256(seed))
}

/// Has `holder` send `amount` of a token to a stranger, on a copy of the fork.
pub(crate) async fn try_transfer(
    fork: &Fork,
    token: Address,
    holder: Address,
    amount: U256,
) -> Result<Arrival> {
    let to = stranger([holder.as_slice(), &fork.block().to_be_bytes()].concat());
    let call = Call::function(holder, token, &transferCall { to, amount });
    Ok(arrival(&fork.clone().run(&[call]).await?, to, AssetId::Token(token)))
}

impl Route {
    /// Has `trader` sell `amount` at any price.
    pub(crate) async fn try_swap(
        &self,
        fork: &mut Fork,
        trader: Address,
        amount: U256,
    ) -> Result<Arrival> {
        let ((sell, buy), spender) = (self.assets(), self.exchange.router);
        let mut calls = Vec::new();
        if let AssetId::Token(token) = sell {
            // Some tokens change an allowance only from 0.
            let approve = |amount| Call::function(trader, token, &approveCall { spender, amount });
            calls.extend([U256::ZERO, amount].map(approve));
        }
        calls.push(self.call(Terms { trader, amount, least: U256::ZERO, deadline: U256::MAX }));
        Ok(arrival(&fork.run(&calls).await?, trader, buy))
    }

    /// What the exchange quotes for `amount` in the fork's state.
    pub(crate) async fn quote_on(&self, fork: &mut Fork, amount: U256) -> Result<Option<U256>> {
        let (contract, data) = self.question(amount);
        let outcome = fork.view(Call { to: Some(contract), data, ..Call::default() }).await?;
        Ok(self.answer(&outcome.output).filter(|_| outcome.succeeded()))
    }
}

fn arrival(simulation: &Simulation, account: Address, asset: AssetId) -> Arrival {
    if let Some(why) = simulation.outcomes.last().and_then(|it| it.failure()) {
        return Err(why);
    }
    let mut changes = simulation.effects.balance_changes.iter();
    let own = changes.find(|it| it.account == account && it.asset == asset);
    Ok(own.and_then(|it| it.change.try_into().ok()).unwrap_or_default())
}
