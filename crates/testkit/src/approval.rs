//! Requests for approval, as the gate would make them.

use avalanche_ai_policy::{ApprovalRequest, BoundNetwork};
use avalanche_ai_types::{
    Address, ApprovalId, Capability, Digest, Effects, Environment, Period, Risk, TaskId, Timestamp,
    U256, UnsignedTx, Wei,
};

/// A request, made now and good for a day, to send each of `amounts`, in wei, on chain 43112.
pub fn payment_request(from: Address, to: Address, amounts: &[u64]) -> ApprovalRequest {
    let (chain_id, created) = (43_112, Timestamp::now());
    let payment = |amount: &u64| UnsignedTx {
        chain_id,
        from,
        to: Some(to),
        value: Wei(U256::from(*amount)),
        data: [].into(),
        gas_limit: 21_000,
        max_fee_per_gas: 100_000_000_000,
        max_priority_fee_per_gas: 1,
        nonce: None,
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
        network: Some(BoundNetwork {
            name: "local".into(),
            chain_id,
            environment: Environment::Local,
            generation: None,
        }),
        transactions: amounts.iter().map(payment).collect(),
        effects: Effects::default(),
        inconclusive: false,
        assets: Vec::new(),
        beneficiaries: Vec::new(),
        notes: Vec::new(),
        warnings: Vec::new(),
        preview: None,
        names: Default::default(),
        title: "Pay".into(),
        labels: Vec::new(),
        minimum: None,
    }
}
