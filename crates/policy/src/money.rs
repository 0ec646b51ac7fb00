//! What a write would move, to whom, and what has been moved before.

use std::collections::{BTreeMap, BTreeSet};

use avalanche_ai_approval::{Action, ApprovalRequest, Beneficiary, Mode, Payload};
use avalanche_ai_types::{
    Address, AssetId, AssetInfo, Capability, Effects, Problem, Result, Timestamp, U256, UnsignedTx,
    Wei, wire,
};
use serde::{Deserialize, Serialize};

/// The simulated effects of one call, as far as rules look at them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Money {
    /// Everyone who receives value or authority.
    pub beneficiaries: Vec<Beneficiary>,
    /// The contracts that are called.
    pub contracts: Vec<Address>,
    /// Payments, granted allowances and the highest fee.
    pub outflows: Vec<Outflow>,
    /// Earlier spending, without this call's own.
    pub history: History,
}

impl Money {
    /// What a payload moves, with no history yet. None if it moves no funds.
    ///
    /// A replacement counts only with its fee, since what it pays was counted with its original.
    pub fn of(payload: &Payload, is_replacement: bool) -> Result<Option<Self>> {
        let payload = match payload {
            Payload::Local(_) => return Ok(None),
            Payload::Evm(payload) => payload,
        };
        let mut outflows =
            Outflow::all_of(&payload.transactions, &payload.effects, &payload.assets)?;
        outflows.retain(|outflow| !is_replacement || outflow.kind == OutflowKind::Fee);
        let calls = payload.transactions.iter().filter(|tx| !tx.data.is_empty());
        let contracts: BTreeSet<_> = calls.filter_map(|tx| tx.to).collect();
        Ok(Some(Self {
            beneficiaries: payload.beneficiaries.clone(),
            contracts: contracts.into_iter().collect(),
            outflows,
            history: History::default(),
        }))
    }
}

/// An amount that counts against caps.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outflow {
    /// How it leaves.
    pub kind: OutflowKind,
    /// What leaves.
    pub asset: AssetInfo,
    /// Who gets it. None for a fee, and for a fall in balance that no transfer explains.
    pub to: Option<Address>,
    /// How much, in base units.
    #[serde(with = "wire::text")]
    pub amount: U256,
}

impl Outflow {
    /// All that `transactions` take from their senders, going by their simulated `effects`.
    ///
    /// Nothing that comes back is deducted. A token can leave without an event, so a balance that
    /// falls by more than its transfers counts in full. `assets` must include the coin.
    pub fn all_of(
        transactions: &[UnsignedTx],
        effects: &Effects,
        assets: &[AssetInfo],
    ) -> Result<Vec<Self>> {
        use OutflowKind::{Allowance, Conversion, Fee, Payment};
        let senders: BTreeSet<Address> = transactions.iter().map(|it| it.from).collect();
        let mut found = Vec::new();
        let mut sent = BTreeMap::<_, U256>::new();
        for it in
            effects.transfers.iter().filter(|it| senders.contains(&it.from) && it.from != it.to)
        {
            let sum = sent.entry((it.from, it.asset)).or_default();
            *sum = sum.saturating_add(it.amount);
            found.push((Payment, it.asset, Some(it.to), it.amount));
        }
        for it in &effects.balance_changes {
            if senders.contains(&it.account) && it.change.is_negative() {
                let explained = sent.get(&(it.account, it.asset)).copied().unwrap_or_default();
                let rest = it.change.unsigned_abs().saturating_sub(explained);
                found.push((Payment, it.asset, None, rest));
            }
        }
        for it in effects.allowances.iter().filter(|it| senders.contains(&it.owner)) {
            found.push((Allowance, AssetId::Token(it.token), Some(it.spender), it.amount));
        }
        let fees = transactions.iter().map(|it| it.highest_fee().0);
        found.push((Fee, AssetId::Native, None, fees.fold(U256::ZERO, U256::saturating_add)));

        if let Some(wrapper) = wrapper(assets) {
            let converts = |tx: &UnsignedTx| {
                tx.to == Some(wrapper)
                    && matches!(Action::of(tx), Some(Action::Wrap { .. } | Action::Unwrap { .. }))
            };
            if transactions.iter().all(converts) {
                let both = [AssetId::Native, AssetId::Token(wrapper)];
                for (kind, ..) in
                    found.iter_mut().filter(|it| it.0 == Payment && both.contains(&it.1))
                {
                    *kind = Conversion;
                }
            }
        }

        found.retain(|(.., amount)| !amount.is_zero());
        let describe = |(kind, id, to, amount)| match assets.iter().find(|it| it.id == id) {
            Some(asset) => Ok(Self { kind, asset: asset.clone(), to, amount }),
            None => Err(Problem::internal(format!("the asset {id} moves and is not described"))),
        };
        found.into_iter().map(describe).collect()
    }
}

/// Whether `asset` is the listed wrapped form of the coin called `symbol`, as WAVAX is of AVAX.
pub(crate) fn is_wrapped(asset: &AssetInfo, symbol: &str) -> bool {
    let inner = asset.symbol.strip_prefix(['W', 'w']);
    asset.listed
        && asset.decimals == Wei::DECIMALS
        && inner.is_some_and(|it| it.eq_ignore_ascii_case(symbol))
}

/// The contract of the wrapped coin, if it is among `assets`.
fn wrapper(assets: &[AssetInfo]) -> Option<Address> {
    let coin = assets.iter().find(|it| it.id == AssetId::Native)?;
    assets.iter().find_map(|asset| match asset.id {
        AssetId::Token(token) if is_wrapped(asset, &coin.symbol) => Some(token),
        _ => None,
    })
}

/// How an amount leaves an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OutflowKind {
    /// It is sent.
    Payment,
    /// Someone else may take it.
    Allowance,
    /// It may be spent on gas.
    Fee,
    /// The coin is wrapped or unwrapped, so the sender still has it in its other form.
    Conversion,
}

/// The spending that rolling caps look back on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History {
    /// The present.
    pub now: Timestamp,
    /// `spent` is complete from here on. A cap that looks further back denies, so go back by
    /// [`Policy::lookback`](crate::Policy::lookback).
    pub since: Timestamp,
    /// In any order. Entries of other chains are ignored.
    pub spent: Vec<Spent>,
}

/// One earlier call that was signed or exported. A stored format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spent {
    /// When.
    pub time: Timestamp,
    /// Whether it is signed and not yet mined. If so it counts, however old it is.
    pub pending: bool,
    /// On which chain.
    pub chain_id: u64,
    /// What the call needed.
    pub capabilities: Vec<Capability>,
    /// Who asked for it.
    pub actor: String,
    /// The tool.
    pub tool: String,
    /// The domain.
    pub domain: Option<String>,
    /// The contracts that it called.
    pub contracts: Vec<Address>,
    /// What left.
    pub outflows: Vec<Outflow>,
}

impl Spent {
    /// A request as caps count it from `time` on. None if it moves no funds.
    pub fn of(
        request: &ApprovalRequest,
        is_replacement: bool,
        time: Timestamp,
    ) -> Result<Option<Self>> {
        let (chain_id, mode) = match &request.payload {
            Payload::Local(_) => return Ok(None),
            Payload::Evm(payload) => (payload.network.chain_id, payload.mode),
        };
        let pending = match mode {
            Mode::Send | Mode::Rehearse => true,
            // Nobody may ever say what became of an export, so its window starts at once.
            Mode::Export => false,
        };
        Ok(Money::of(&request.payload, is_replacement)?.map(|money| Self {
            time,
            pending,
            chain_id,
            capabilities: request.permissions.iter().copied().collect(),
            actor: request.actor.clone(),
            tool: request.tool.clone(),
            domain: request.domain.clone(),
            contracts: money.contracts,
            outflows: money.outflows,
        }))
    }
}
