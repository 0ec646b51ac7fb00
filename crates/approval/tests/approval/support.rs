use avalanche_ai_approval::{
    ApprovalRequest, Beneficiary, BoundNetwork, EvmPayload, LocalPayload, Mode, Origin, Payload,
};
use avalanche_ai_types::{
    Address, AssetId, AssetInfo, Capability, Decimal, Digest, Effects, Environment, Period, Risk,
    Timestamp, U256, UnsignedTx, Wei,
};
use serde_json::json;

pub(crate) const ME: Address = Address::repeat_byte(0x11);
pub(crate) const ACME: Address = Address::repeat_byte(0x22);
pub(crate) const BOB: Address = Address::repeat_byte(0x33);
pub(crate) const USDC: Address = Address::repeat_byte(0x44);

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

pub(crate) fn request(transactions: impl Into<Vec<UnsignedTx>>) -> ApprovalRequest {
    let payload = EvmPayload {
        mode: Mode::Send,
        network: BoundNetwork {
            name: "fuji".into(),
            chain_id: 43_113,
            environment: Environment::Testnet,
            generation: None,
        },
        transactions: transactions.into(),
        labels: Vec::new(),
        minimum: None,
        effects: Effects::default(),
        inconclusive: false,
        assets: vec![avax()],
        beneficiaries: vec![Beneficiary { address: ACME, origin: Origin::Operator, name: None }],
    };
    ApprovalRequest {
        id: "approval-0000000000000001".parse().unwrap(),
        task: "task-0000000000000002".parse().unwrap(),
        created: noon(),
        expires: noon().plus(hours(24)),
        permissions: [Capability::TxSign, Capability::ChainWrite].into(),
        risk: Risk::Critical,
        actor: "agent".into(),
        reason: "Pay Acme".into(),
        tool: "transfer".into(),
        domain: Some("treasury".into()),
        arguments: json!({ "to": ACME, "amount": "1" }),
        policy: Digest::default(),
        quorums: Vec::new(),
        payload: Payload::Evm(Box::new(payload)),
        notes: Vec::new(),
        warnings: Vec::new(),
        names: Default::default(),
        title: "Pay".into(),
    }
}

pub(crate) fn edited(
    mut request: ApprovalRequest,
    edit: impl FnOnce(&mut EvmPayload),
) -> ApprovalRequest {
    if let Payload::Evm(payload) = &mut request.payload {
        edit(payload);
    }
    request
}

pub(crate) fn local() -> ApprovalRequest {
    let payload = Payload::Local(LocalPayload { preview: "+ a line".into() });
    ApprovalRequest { payload, ..request([]) }
}
