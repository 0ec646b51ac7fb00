use avalanche_ai_approval::{Beneficiary, Origin};
use avalanche_ai_policy::{
    Decision, History, Money, Outflow, OutflowKind, Permission, Policy, Request, Spent, Target,
};
use avalanche_ai_types::{
    Address, AssetId, AssetInfo, Capability, Decimal, Environment, Period, Risk, Timestamp, U256,
    UnsignedTx, Wei,
};

pub(crate) const ME: Address = Address::repeat_byte(0x11);
pub(crate) const ACME: Address = Address::repeat_byte(0x22);
pub(crate) const BOB: Address = Address::repeat_byte(0x33);
pub(crate) const USDC: Address = Address::repeat_byte(0x44);

pub(crate) const FUJI: Target<'_> =
    Target::Known { name: "fuji", chain_id: 43_113, environment: Environment::Testnet };
pub(crate) const MAINNET: Target<'_> =
    Target::Known { name: "mainnet", chain_id: 43_114, environment: Environment::Mainnet };

pub(crate) const WRITE: &[Permission] =
    &[Permission::Known(Capability::TxSign), Permission::Known(Capability::ChainWrite)];

pub(crate) const TRANSFER: Request<'_> = Request {
    capabilities: WRITE,
    risk: Risk::Critical,
    actor: "agent",
    tool: Some("transfer"),
    domain: Some("treasury"),
    network: FUJI,
    money: None,
};

pub(crate) fn noon() -> Timestamp {
    "2026-03-02T12:00:00Z".parse().unwrap()
}

pub(crate) fn hours(count: u64) -> Period {
    Period::from_seconds(count * 3600)
}

pub(crate) fn avax() -> AssetInfo {
    AssetInfo { id: AssetId::Native, symbol: "AVAX".into(), decimals: 18, listed: true }
}

pub(crate) fn usdc() -> AssetInfo {
    AssetInfo { id: AssetId::Token(USDC), symbol: "USDC".into(), decimals: 6, listed: true }
}

pub(crate) fn units(amount: &str, asset: &AssetInfo) -> U256 {
    amount.parse::<Decimal>().unwrap().to_units(asset.decimals).unwrap()
}

pub(crate) fn pay(amount: &str, asset: AssetInfo, to: Address) -> Outflow {
    Outflow { kind: OutflowKind::Payment, amount: units(amount, &asset), asset, to: Some(to) }
}

pub(crate) fn fee(amount: &str) -> Outflow {
    Outflow { kind: OutflowKind::Fee, to: None, ..pay(amount, avax(), ME) }
}

pub(crate) fn money(outflows: impl Into<Vec<Outflow>>) -> Money {
    let outflows = outflows.into();
    let beneficiary = |address| Beneficiary { address, origin: Origin::Operator, name: None };
    Money {
        beneficiaries: outflows.iter().filter_map(|it| it.to).map(beneficiary).collect(),
        contracts: Vec::new(),
        outflows,
        history: History { now: noon(), ..History::default() },
    }
}

pub(crate) fn spent(hours_ago: u64, outflow: Outflow) -> Spent {
    Spent {
        time: noon().minus(hours(hours_ago)),
        pending: false,
        chain_id: 43_113,
        capabilities: vec![Capability::TxSign, Capability::ChainWrite],
        actor: "agent".into(),
        tool: "transfer".into(),
        domain: Some("treasury".into()),
        contracts: Vec::new(),
        outflows: vec![outflow],
    }
}

/// A file whose one rule, `r`, denies what `when` matches. `when` is on line 7.
pub(crate) fn deny_file(when: &str) -> String {
    format!(
        "[addresses]\nacme = '{ACME}'\n[[rule]]\nid = 'r'\nwhy = 'No.'\nverdict = 'deny'\nwhen = {{ {when} }}\n"
    )
}

pub(crate) fn deny(when: &str) -> Policy {
    Policy::parse(&deny_file(when)).unwrap()
}

pub(crate) fn decide(policy: &Policy, money: &Money) -> Decision {
    policy.evaluate(&Request { money: Some(money), ..TRANSFER })
}

pub(crate) fn denies(when: &str, money: &Money) -> bool {
    decide(&deny(when), money).rules == ["r"]
}

/// A transaction from `ME` whose highest fee is 0.001 AVAX.
pub(crate) fn transaction(to: Address, value: &str, data: Vec<u8>) -> UnsignedTx {
    UnsignedTx {
        chain_id: 43_113,
        from: ME,
        to: Some(to),
        value: Wei(units(value, &avax())),
        data: data.into(),
        gas_limit: 100_000,
        max_fee_per_gas: 10_000_000_000,
        max_priority_fee_per_gas: 1,
        nonce: None,
    }
}
