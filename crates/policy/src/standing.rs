//! Approval in advance, within limits, so that an agent can work unattended.

use std::collections::{BTreeMap, BTreeSet};

use avalanche_ai_types::{
    Address, ApprovalId, AssetId, AssetInfo, Capability, Decimal, Period, Problem, Result,
    Timestamp, U256, UnsignedTx,
    text::{quoted, suggest},
    wire,
};
use serde::{Deserialize, Serialize};

use crate::{Action, AddressNames, Approvable, ApprovalRequest, Origin};

/// What an operator signs in advance. A stored and exported format.
///
/// It satisfies `require-approval`, once its signatures meet the same quorums as a fresh approval.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StandingApproval {
    /// Its name when it is listed or revoked.
    pub id: ApprovalId,
    /// When it was made.
    pub created: Timestamp,
    /// From this instant on it covers nothing.
    pub expires: Timestamp,
    /// What it is for, in the operator's words.
    pub reason: String,
    /// The one account that pays.
    pub account: Address,
    /// The one chain.
    pub chain_id: u64,
    /// Some of [`Self::TOOLS`].
    pub tools: BTreeSet<String>,
    /// Who may be paid, or given an allowance.
    pub recipients: BTreeSet<Address>,
    /// The wrapped coin's contract, if the network lists one.
    pub wrapper: Option<Address>,
    /// Whether the wrapped coin counts against the coin's caps when it leaves, in place of the coin
    /// when it is wrapped. One that was signed under release 0.1.0 keeps the meaning it had then.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub counts_wrapped: bool,
    /// An asset with no cap cannot be moved. Fees count against the coin's.
    pub caps: Vec<StandingCap>,
    /// The names that are shown beside its addresses.
    #[serde(default, skip_serializing_if = "AddressNames::is_empty")]
    pub names: AddressNames,
}

/// The most of one asset that may leave under a standing approval.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StandingCap {
    /// Which asset. Only its id is compared.
    pub asset: AssetInfo,
    /// How much, in base units.
    #[serde(with = "wire::text")]
    pub amount: U256,
    /// Within what time.
    pub window: Window,
}

/// What a [`StandingCap`] adds up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Window {
    /// Each call by itself.
    Call,
    /// All calls in any period of this length.
    Rolling(Period),
    /// All calls ever.
    Total,
}

/// What one call took of one asset under a standing approval. A stored format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Charge {
    /// When.
    pub time: Timestamp,
    /// Of what.
    pub asset: AssetId,
    /// Payments, allowances and the highest fee, in base units.
    #[serde(with = "wire::text")]
    pub amount: U256,
}

impl Approvable for StandingApproval {
    const PURPOSE: &'static str = "avalanche-ai.standing-approval/1";
}

impl StandingCap {
    /// What one more call may take, in base units.
    pub fn left(&self, charged: &[Charge], now: Timestamp) -> U256 {
        let counts = |charge: &&Charge| match self.window {
            _ if charge.asset != self.asset.id => false,
            Window::Call => false,
            Window::Rolling(period) => charge.time.plus(period) > now,
            Window::Total => true,
        };
        charged.iter().filter(counts).fold(self.amount, |left, it| left.saturating_sub(it.amount))
    }
}

impl StandingApproval {
    /// The tools whose transactions the signer can understand from their bytes.
    pub const TOOLS: [&str; 5] =
        ["transfer", "batch_pay", "token_approve", "approval_revoke", "wrap"];

    /// Refuses one that could cover nothing or has no bound. Call it before asking for signatures.
    pub fn check(&self) -> Result<()> {
        let bad =
            |message: &str, hint: &str| Err(Problem::input("bad-standing-approval", message, hint));
        if let Some(tool) = self.tools.iter().find(|it| !Self::TOOLS.contains(&it.as_str())) {
            let message = format!("a standing approval cannot cover {}", quoted(tool));
            return bad(&message, &suggest(tool, Self::TOOLS));
        }
        if self.tools.is_empty() {
            return bad("the standing approval names no tool", &suggest("", Self::TOOLS));
        }
        if self.recipients.is_empty() && self.has_tool(&["transfer", "batch_pay", "token_approve"])
        {
            return bad("the standing approval names no recipient", "List who may be paid.");
        }
        if self.wrapper.is_none() && self.has_tool(&["wrap"]) {
            return bad("this network has no known wrapped coin", "Leave out the tool `wrap`.");
        }
        if !self.caps.iter().any(|cap| cap.asset.id == AssetId::Native) {
            let hint = "Add one. It bounds the fees, also where only tokens are paid.";
            return bad("the standing approval has no cap on the chain's coin", hint);
        }
        let bounds = |it: &StandingCap| match it.window {
            Window::Call => false,
            Window::Rolling(period) => period.seconds() > 0,
            Window::Total => true,
        };
        let is_bounded = |id| self.caps.iter().any(|it| it.asset.id == id && bounds(it));
        if let Some(cap) = self.caps.iter().find(|cap| !is_bounded(cap.asset.id)) {
            let message = format!("nothing limits how often {} is paid", quoted(&cap.asset.symbol));
            return bad(&message, "Add a total or a rolling cap on it.");
        }
        if self.expires <= self.created {
            return bad("the standing approval expires as it is made", "Give a longer period.");
        }
        Ok(())
    }

    /// What `request` would be charged, on top of what has been `charged` before. The error, of
    /// code `not-covered`, says why it needs a fresh approval instead.
    ///
    /// Recipients and amounts come from the transactions' bytes, so nothing else in the request
    /// can widen what is covered. Signatures and revocation are the caller's to check.
    pub fn covers(
        &self,
        request: &ApprovalRequest,
        charged: &[Charge],
        now: Timestamp,
    ) -> Result<Vec<Charge>> {
        self.check()?;
        self.charges(request, charged, now).map_err(|cause| {
            let message = format!("the standing approval {} does not cover this: {cause}", self.id);
            Problem::denied("not-covered", message, "Approve the request by hand.")
        })
    }

    fn charges(
        &self,
        request: &ApprovalRequest,
        charged: &[Charge],
        now: Timestamp,
    ) -> Result<Vec<Charge>, String> {
        self.admits(request, now)?;
        let mut totals = BTreeMap::new();
        for transaction in &request.transactions {
            let fee = (AssetId::Native, transaction.highest_fee().0);
            for (asset, amount) in self.counted(self.outflow(transaction)?).chain([fee]) {
                let total: &mut U256 = totals.entry(asset).or_default();
                *total = total.checked_add(amount).ok_or("its amounts are too large to add")?;
            }
        }
        for (&asset, &amount) in &totals {
            let caps = self.caps.iter().filter(|cap| cap.asset.id == asset);
            let (left, cap) = caps
                .map(|cap| (cap.left(charged, now), cap))
                .min_by_key(|(left, _)| *left)
                .ok_or_else(|| format!("it has no cap on the token {asset}"))?;
            if amount > left {
                let [amount, left] = [amount, left].map(|units| cap.asset.whole(units));
                return Err(over_cap(amount, left, &cap.asset));
            }
        }
        Ok(totals.into_iter().map(|(asset, amount)| Charge { time: now, asset, amount }).collect())
    }

    /// What an outflow is charged as. The wrapped coin counts as the coin, and also against any cap
    /// of its own.
    fn counted(&self, (asset, amount): (AssetId, U256)) -> impl Iterator<Item = (AssetId, U256)> {
        let is_coin = self.counts_wrapped && self.wrapper.map(AssetId::Token) == Some(asset);
        let as_itself = !is_coin || self.caps.iter().any(|cap| cap.asset.id == asset);
        let assets = [as_itself.then_some(asset), is_coin.then_some(AssetId::Native)];
        assets.into_iter().flatten().map(move |asset| (asset, amount))
    }

    fn admits(&self, request: &ApprovalRequest, now: Timestamp) -> Result<(), String> {
        let is_beyond = |capability: &Capability| {
            use Capability::{InfraOperate, LocalExecute, LocalWrite};
            matches!(capability, LocalWrite | LocalExecute | InfraOperate)
        };
        let is_stranger = |origin| matches!(origin, Origin::McpClient | Origin::Untrusted);
        if now >= self.expires {
            Err(format!("it expired at {:#}", self.expires))
        } else if !self.tools.contains(&request.tool) {
            Err(format!("{} is not among its tools", quoted(&request.tool)))
        } else if request.transactions.is_empty() || request.permissions.iter().any(is_beyond) {
            Err("it covers transactions and nothing else".to_owned())
        } else if request.inconclusive {
            Err("the simulation was inconclusive".to_owned())
        } else if let Some(it) = request.beneficiaries.iter().find(|it| is_stranger(it.origin)) {
            Err(format!("{} was {}", it.address, it.origin.describe()))
        } else {
            Ok(())
        }
    }

    /// What leaves the account by one transaction, apart from its fee.
    fn outflow(&self, transaction: &UnsignedTx) -> Result<(AssetId, U256), String> {
        if (transaction.from, transaction.chain_id) != (self.account, self.chain_id) {
            return Err(format!("it is for {} on chain {}", self.account, self.chain_id));
        }
        if transaction.nonce.is_some() {
            return Err("it covers no deployment and no replacement".to_owned());
        }
        let nothing = (AssetId::Native, U256::ZERO);
        let wraps = |wrapper| self.wrapper == Some(wrapper) && self.has_tool(&["wrap"]);
        let listed = |to, outflow| match self.recipients.contains(&to) {
            true => Ok(outflow),
            false => Err(format!("{to} is not among its recipients")),
        };
        match Action::of(transaction) {
            Some(Action::Pay { asset, to, amount })
                if self.has_tool(&["transfer", "batch_pay"]) =>
            {
                listed(to, (asset, amount))
            }
            // A zero amount is harmless only in a known token: to an ERC-721 it is token 0.
            Some(Action::Allow { token, amount: U256::ZERO, .. })
                if self.has_tool(&["approval_revoke", "token_approve"]) =>
            {
                Ok((AssetId::Token(token), U256::ZERO))
            }
            Some(Action::Allow { token, spender, amount }) if self.has_tool(&["token_approve"]) => {
                listed(spender, (AssetId::Token(token), amount))
            }
            Some(Action::Wrap { wrapper, amount }) if wraps(wrapper) => {
                Ok(if self.counts_wrapped { nothing } else { (AssetId::Native, amount) })
            }
            Some(Action::Unwrap { wrapper, .. }) if wraps(wrapper) => Ok(nothing),
            _ => Err("a transaction is not one that its tools make".to_owned()),
        }
    }

    fn has_tool(&self, any_of: &[&str]) -> bool {
        any_of.iter().any(|tool| self.tools.contains(*tool))
    }
}

fn over_cap(amount: Decimal, left: Decimal, asset: &AssetInfo) -> String {
    let [amount, left] = [amount, left].map(|it| asset.with_symbol(it));
    let fee = if asset.id == AssetId::Native { ", with the highest fee," } else { "" };
    format!("{amount}{fee} is more than the {left} left of its cap")
}
