//! No file makes the policy's reader panic, a refusal has a line, and none opens mainnet.

#![no_main]

use avalanche_ai_policy::{Policy, Request, Target};
use avalanche_ai_types::{Capability, Environment, Risk, Verdict};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let write = Request {
        capabilities: &[Capability::ChainWrite.into()],
        risk: Risk::Critical,
        actor: "operator",
        tool: Some("transfer"),
        domain: Some("treasury"),
        network: Target::Known {
            name: "mainnet",
            chain_id: 43_114,
            environment: Environment::Mainnet,
        },
        money: None,
    };
    match Policy::parse(text) {
        Ok(policy) => assert_eq!(policy.evaluate(&write).verdict, Verdict::Deny),
        Err(problem) => assert!(problem.message.starts_with("line "), "{problem}"),
    }
});
