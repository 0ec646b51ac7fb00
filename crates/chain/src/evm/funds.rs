//! Saying that an account holds too little, and what it holds that could be taken for the same.

use avalanche_ai_types::{Address, AssetId, AssetInfo, Problem, U256, amount_in_words};
use futures::future::{join_all, try_join};

use super::Evm;

impl Evm {
    /// The refusal for a `holder` who has `held` of an asset, which is too little for `purpose`,
    /// as in "to sell 5 USDC".
    pub async fn too_little(
        &self,
        holder: Address,
        (asset, held): (&AssetInfo, U256),
        purpose: &str,
    ) -> Problem {
        let held = amount_in_words(asset, held);
        let message = format!("{holder} holds {held}, too little {purpose}");
        let problem = Problem::input("insufficient-funds", message, "Add funds, or use less.");
        self.naming_twins(problem, holder, asset).await
    }

    /// Adds to a refusal what `holder` has of the bridged and wrapped twins of `asset`. Wallets
    /// show USDC and USDC.e almost alike, so the funds seem to be there.
    pub async fn naming_twins(
        &self,
        mut problem: Problem,
        holder: Address,
        asset: &AssetInfo,
    ) -> Problem {
        // A read that fails only makes the refusal less helpful, so its own error is dropped.
        let holding = async |id: AssetId| {
            let read = try_join(self.asset(id), self.asset_balance(id, holder)).await;
            let (twin, units) = read.ok().filter(|(_, units)| !units.is_zero())?;
            Some(format!("{} {}", twin.whole(units), twin.symbol))
        };
        let reads: Vec<_> = self.network().twins(asset.id).into_iter().map(holding).collect();
        let held: Vec<String> = join_all(reads).await.into_iter().flatten().collect();
        if !held.is_empty() {
            let (held, symbol) = (held.join(" and "), &asset.symbol);
            problem.message += &format!(". It does hold {held}, which is not the same as {symbol}");
            problem.hint += " If you meant that asset, name it. Otherwise exchange it first.";
        }
        problem
    }
}
