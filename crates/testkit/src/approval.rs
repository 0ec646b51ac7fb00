//! Requests for approval, as the gate would make them.

use avalanche_ai_approval::{ApprovalRequest, BoundNetwork, EvmPayload, Mode, Payload};
use avalanche_ai_types::{
    Address, ApprovalId, Capability, Digest, Effects, Environment, Period, Risk, TaskId, Timestamp,
    U256, UnsignedTx, Wei,
};

const CHAIN_ID: u64 = 43_112;

/// A transaction that sends `wei` on chain 43112.
pub fn payment(from: Address, to: Address, wei: u64) -> UnsignedTx {
    UnsignedTx {
        chain_id: CHAIN_ID,
        from,
        to: Some(to),
        value: Wei(U256::from(wei)),
        data: [].into(),
        gas_limit: 21_000,
        max_fee_per_gas: 100_000_000_000,
        max_priority_fee_per_gas: 1,
        nonce: None,
    }
}

/// A request, made now and good for a day, to send each of `amounts`, in wei, on chain 43112.
pub fn payment_request(from: Address, to: Address, amounts: &[u64]) -> ApprovalRequest {
    let (chain_id, created) = (CHAIN_ID, Timestamp::now());
    let payload = EvmPayload {
        mode: Mode::Send,
        network: BoundNetwork {
            name: "local".into(),
            chain_id,
            environment: Environment::Local,
            generation: None,
        },
        transactions: amounts.iter().map(|&wei| payment(from, to, wei)).collect(),
        labels: Vec::new(),
        minimum: None,
        effects: Effects::default(),
        inconclusive: false,
        assets: Vec::new(),
        beneficiaries: Vec::new(),
    };
    ApprovalRequest {
        id: ApprovalId::random().unwrap(),
        task: TaskId::random().unwrap(),
        created,
        expires: created.plus(Period::from_days(1)),
        permissions: [Capability::TxSign, Capability::ChainWrite].into(),
        risk: Risk::Critical,
        actor: "operator".into(),
        reason: "Pay Acme".into(),
        tool: "transfer".into(),
        domain: None,
        arguments: serde_json::json!({}),
        policy: Digest::default(),
        quorums: Vec::new(),
        payload: Payload::Evm(Box::new(payload)),
        notes: Vec::new(),
        warnings: Vec::new(),
        names: Default::default(),
        title: "Pay".into(),
    }
}

/// The transactions of a request for an EVM chain, for a test to change.
pub fn evm_mut(request: &mut ApprovalRequest) -> &mut EvmPayload {
    let Payload::Evm(payload) = &mut request.payload else { panic!("it is not for an EVM chain") };
    payload
}
