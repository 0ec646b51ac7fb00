//! Who can upgrade, mint, pause or block, found by trying each such function from each suspect.

use std::collections::{BTreeMap, BTreeSet};

use alloy_dyn_abi::{DynSolType, DynSolValue, Specifier};
use alloy_primitives::{I256, Selector};
use avalanche_ai_chain::{
    CallRequest, ChainError, Evm,
    abi::{Abis, parse_function},
};
use avalanche_ai_types::{Address, B256, Bytes, Fact, Result, U256};
use futures::future::{try_join, try_join_all};
use serde::Serialize;

use crate::inspection::{Controller, Inspection, ProxyKind, Recovered, STRANGER};

/// The most functions of unknown purpose that are tried.
const MAX_UNNAMED: usize = 60;

/// The account that a trial mints to or blocks.
const SUBJECT: Address = Address::repeat_byte(0x5b);

/// The usual signatures of each power.
#[rustfmt::skip]
const SIGNATURES: &[(Power, &[&str])] = &[
    (Power::Upgrade, &["upgradeTo(address)", "upgradeToAndCall(address,bytes)", "setImplementation(address)", "_setImplementation(address,bool,bytes)", "_setPendingImplementation(address)", "diamondCut((address,uint8,bytes4[])[],address,bytes)"]),
    (Power::Mint, &["mint(address,uint256)", "mint(uint256)", "mint(address)", "mintTo(address,uint256)", "issue(uint256)", "safeMint(address)", "safeMint(address,uint256)", "safeMint(address,string)", "mint(address,uint256,uint256,bytes)", "mint(address,uint256,address,uint256,bytes32)", "configureMinter(address,uint256)", "addMinter(address)", "setMinter(address)", "setMinter(address,bool)"]),
    (Power::Pause, &["pause()", "unpause()", "setPaused(bool)", "setPause(bool)", "togglePause()", "setTradingEnabled(bool)", "enableTrading()", "disableTrading()"]),
    (Power::Block, &["blacklist(address)", "blacklist(address,bool)", "addBlackList(address)", "addToBlacklist(address)", "addToBlockedList(address)", "setBlacklist(address,bool)", "setBlacklisted(address,bool)", "blacklistAddress(address,bool)", "blockAccount(address)", "setBlocked(address,bool)", "freeze(address)", "freezeAccount(address,bool)", "addBots(address[])", "setBots(address[])"]),
    (Power::Seize, &["destroyBlackFunds(address)", "destroyBlockedFunds(address)", "wipeFrozenAddress(address)", "forceTransfer(address,address,uint256)", "burn(address,uint256)"]),
    (Power::Tax, &["setFee(uint256)", "setFees(uint256,uint256)", "setTax(uint256)", "setTaxes(uint256,uint256)", "setTaxFeePercent(uint256)", "setBuyTax(uint256)", "setSellTax(uint256)"]),
    (Power::Grant, &["grantRole(bytes32,address)"]),
];

/// What a privileged account can do to everybody else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Power {
    Upgrade,
    Mint,
    Pause,
    Block,
    Seize,
    Tax,
    Grant,
    /// A function with no known name that works for the owner and not for a stranger.
    Other,
}

impl Power {
    pub(super) fn name(self) -> &'static str {
        self.words().0
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Upgrade => ("upgrade", "replace its code"),
            Self::Mint => ("mint", "mint or appoint a minter"),
            Self::Pause => ("pause", "pause or unpause it"),
            Self::Block => ("block", "block an account"),
            Self::Seize => ("seize", "burn or take others' tokens"),
            Self::Tax => ("tax", "change a fee"),
            Self::Grant => ("grant", "grant roles"),
            Self::Other => ("other", "call functions of unknown purpose"),
        }
    }
}

/// Who was seen to hold a power.
#[derive(Clone, Debug)]
pub(super) enum Holders {
    /// A stranger's trial call went through.
    Anyone,
    Known(Vec<Controller>),
    /// The function is there, and no trial call went through.
    Unknown,
}

#[derive(Clone, Debug)]
pub(super) struct Finding {
    pub(super) power: Power,
    pub(super) holders: Holders,
    pub(super) evidence: String,
}

impl Finding {
    pub(super) fn controllers(&self) -> &[Controller] {
        if let Holders::Known(controllers) = &self.holders { controllers } else { &[] }
    }

    pub(super) fn sentence(&self) -> String {
        let names: Vec<String> = self.controllers().iter().map(Controller::to_string).collect();
        let who = match self.holders {
            Holders::Anyone => "ANYONE".to_owned(),
            Holders::Known(_) => names.join("; "),
            Holders::Unknown => "not established".to_owned(),
        };
        format!("Who can {}: {who}. Evidence: {}.", self.power.words().1, self.evidence)
    }

    /// `anyone`, `unknown`, or the address of each holder.
    pub(super) fn who(&self) -> Vec<String> {
        match &self.holders {
            Holders::Anyone => vec!["anyone".to_owned()],
            Holders::Unknown => vec!["unknown".to_owned()],
            Holders::Known(all) => all.iter().map(|it| it.address().to_string()).collect(),
        }
    }

    pub(super) fn facts(&self, contract: Address) -> impl Iterator<Item = Fact> {
        let name = format!("can_{}", self.power.name());
        self.who().into_iter().map(move |who| Fact::new(contract, &name, who))
    }

    /// Lower is worse.
    fn rank(&self) -> u8 {
        match &self.holders {
            Holders::Anyone => 0,
            Holders::Known(all) if all.iter().any(Controller::is_one_key) => 1,
            Holders::Unknown => 2,
            Holders::Known(_) => 3,
        }
    }
}

/// One function, and those for whom it went through.
struct Trial {
    power: Power,
    name: String,
    is_open: bool,
    callers: Vec<Address>,
}

/// The powers over a contract, the worst first. Only `suspects` can be found to hold a function.
pub(super) async fn findings(
    evm: &Evm,
    found: &Inspection,
    suspects: &[Address],
) -> Result<Vec<Finding>> {
    let logic = found.hops.last().map_or(found.address, |it| it.implementation);
    let owner = found.owner.filter(|it| suspects.contains(it));
    let mut trials = Vec::new();
    for (power, signature, selector) in named(found) {
        let inputs = parse_function(signature)?.inputs;
        let types: Vec<DynSolType> = inputs.iter().filter_map(|it| it.resolve().ok()).collect();
        // An upgrade is checked for a fit implementation, which the present one is.
        let data =
            calldata(selector, &types, if power == Power::Upgrade { logic } else { SUBJECT });
        trials.push(attempt(evm, found.address, (power, signature.to_owned()), data, suspects));
    }
    for function in unnamed(found).take(if owner.is_some() { MAX_UNNAMED } else { 0 }) {
        let data = calldata(function.selector, &function.arguments, SUBJECT);
        let what = (Power::Other, function.selector.to_string());
        trials.push(attempt(evm, found.address, what, data, owner.as_slice()));
    }
    let (trials, mut findings) = try_join(try_join_all(trials), of_proxies(evm, found)).await?;

    let mut by_power = BTreeMap::<Power, Vec<Trial>>::new();
    for trial in trials {
        let is_privileged = !trial.is_open && !trial.callers.is_empty();
        let is_explained = findings.iter().any(|it| it.power == trial.power);
        if is_privileged || trial.power != Power::Other && (trial.is_open || !is_explained) {
            by_power.entry(trial.power).or_default().push(trial);
        }
    }
    let judged: Vec<_> = by_power.into_iter().map(|(power, it)| judge(evm, power, it)).collect();
    findings.extend(try_join_all(judged).await?);
    findings.sort_by_key(|it| (it.rank(), it.power));
    Ok(findings)
}

fn named(found: &Inspection) -> Vec<(Power, &'static str, Selector)> {
    let all = SIGNATURES.iter().flat_map(|(power, all)| all.iter().map(|it| (*power, *it)));
    all.filter_map(|(power, it)| Some((power, it, found.function(it)?.selector))).collect()
}

/// The functions that can change state and whose purpose is not known.
pub(super) fn unnamed(found: &Inspection) -> impl Iterator<Item = &Recovered> + Send {
    let named: Vec<Selector> = named(found).into_iter().map(|it| it.2).collect();
    found.functions.iter().filter(move |it| {
        it.writes
            && !named.contains(&it.selector)
            && Abis::standard().by_selector(it.selector).is_none()
    })
}

/// The upgrades that the kind of proxy gives away.
async fn of_proxies(evm: &Evm, found: &Inspection) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for hop in &found.hops {
        let (holder, evidence) = match hop.kind {
            ProxyKind::Slot { standard, admin: Some(admin) } => {
                (Some(admin), format!("the proxy's {standard} admin slot"))
            }
            ProxyKind::Beacon(beacon) => {
                (Some(beacon), "the proxy asks that beacon for its code".into())
            }
            ProxyKind::Safe => (Some(found.address), "a Safe's own transactions can".into()),
            ProxyKind::Minimal => continue,
            _ if named(found).iter().any(|it| it.0 == Power::Upgrade) => continue,
            _ => (None, "it is a proxy, with no admin slot and no known upgrade function".into()),
        };
        let holders = match holder {
            Some(holder) => Holders::Known(vec![Controller::of(evm, holder).await?]),
            None => Holders::Unknown,
        };
        findings.push(Finding { power: Power::Upgrade, holders, evidence });
    }
    Ok(findings)
}

async fn attempt(
    evm: &Evm,
    contract: Address,
    (power, name): (Power, String),
    data: Bytes,
    suspects: &[Address],
) -> Result<Trial> {
    let senders: Vec<Address> = suspects.iter().copied().chain([STRANGER]).collect();
    let calls = senders.iter().map(|&from| {
        let request = CallRequest { from: Some(from), ..CallRequest::new(contract, data.clone()) };
        async move {
            match evm.call_raw(&request).await {
                Err(ChainError::Reverted { .. }) => Ok(None),
                returned => returned.map(|_| Some(from)),
            }
        }
    });
    let callers: Vec<_> =
        try_join_all(calls.collect::<Vec<_>>()).await?.into_iter().flatten().collect();
    Ok(Trial { power, name, is_open: callers.contains(&STRANGER), callers })
}

async fn judge(evm: &Evm, power: Power, trials: Vec<Trial>) -> Result<Finding> {
    let names = |chosen: fn(&Trial) -> bool| {
        let names: Vec<&str> = trials.iter().filter(|it| chosen(it)).map(|it| &*it.name).collect();
        names.join(", ")
    };
    let callers: BTreeSet<Address> = trials.iter().flat_map(|it| it.callers.clone()).collect();
    let (holders, evidence) = if callers.contains(&STRANGER) {
        (
            Holders::Anyone,
            format!("a stranger's trial call of {} went through", names(|it| it.is_open)),
        )
    } else if callers.is_empty() {
        let evidence =
            format!("the bytecode has {}, and every trial call reverted", names(|_| true));
        (Holders::Unknown, evidence)
    } else {
        let evidence = format!(
            "a trial call of {} went through for them and reverted for a stranger",
            names(|it| !it.callers.is_empty())
        );
        let controllers: Vec<_> = callers.into_iter().map(|it| Controller::of(evm, it)).collect();
        (Holders::Known(try_join_all(controllers).await?), evidence)
    };
    Ok(Finding { power, holders, evidence })
}

fn calldata(selector: Selector, types: &[DynSolType], account: Address) -> Bytes {
    let values = DynSolValue::Tuple(types.iter().map(|it| sample(it, account)).collect());
    [selector.as_slice(), &values.abi_encode_params()].concat().into()
}

/// A small value of a type, which few functions would refuse.
fn sample(kind: &DynSolType, account: Address) -> DynSolValue {
    /// Inferred lengths are a stranger's to choose.
    const MAX_ITEMS: usize = 16;
    match kind {
        DynSolType::Address => account.into(),
        DynSolType::Bool => true.into(),
        DynSolType::Uint(bits) => DynSolValue::Uint(U256::ONE, *bits),
        DynSolType::Int(bits) => DynSolValue::Int(I256::ONE, *bits),
        DynSolType::Bytes | DynSolType::String => DynSolValue::Bytes(Vec::new()),
        DynSolType::Array(_) => DynSolValue::Array(Vec::new()),
        DynSolType::FixedArray(item, length) => {
            DynSolValue::FixedArray(vec![sample(item, account); MAX_ITEMS.min(*length)])
        }
        DynSolType::Tuple(members) => {
            DynSolValue::Tuple(members.iter().map(|it| sample(it, account)).collect())
        }
        _ => DynSolValue::FixedBytes(B256::ZERO, 32),
    }
}
