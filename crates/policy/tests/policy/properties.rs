use avalanche_ai_policy::{Permission, Policy, Request, Target};
use avalanche_ai_types::{Capability, Environment, Risk, Verdict};
use proptest::{
    prelude::*,
    sample::{select, subsequence},
    test_runner::RngSeed,
};

use crate::support::*;

fn rule_set() -> impl Strategy<Value = String> {
    let conditions = vec![
        "capability = ['tx:sign', 'chain:write', 'infra:operate']",
        "tool = 'transfer'",
        "domain = { not = 'defi' }",
        "actor = 'agent'",
        "network = [43114, 'main']",
        "environment = 'mainnet'",
        "to = { not = [] }",
        "above = '5 AVAX'",
    ];
    let rule = (select(Verdict::ALL), subsequence(conditions, 0..4));
    prop::collection::vec(rule, 0..8).prop_map(|rules| {
        let write = |(index, (verdict, when)): (usize, &(Verdict, Vec<&str>))| {
            let when = when.join(", ");
            format!(
                "[[rule]]\nid = 'r{index}'\nwhy = 'w'\nverdict = '{verdict}'\nwhen = {{ {when} }}\n"
            )
        };
        rules.iter().enumerate().map(write).collect()
    })
}

fn permissions(capabilities: Vec<Capability>) -> Vec<Permission> {
    capabilities.into_iter().map(Permission::from).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_rule_set_lets_anything_change_mainnet(
        rules in rule_set(),
        change in select(&[Capability::TxSign, Capability::ChainWrite, Capability::InfraOperate]),
        others in subsequence(Capability::ALL, 0..4),
        risk in select(Risk::ALL),
        (chain_id, environment) in prop_oneof![
            (select(&[43_114, 1, 8453]), select(Environment::ALL)),
            (any::<u64>(), Just(Environment::Mainnet)),
        ],
        amount in prop::option::of(0..10_u8),
    ) {
        let capabilities = &permissions([others, vec![change]].concat());
        let call = amount.map(|it| money([pay(&it.to_string(), avax(), ACME)]));
        let network = Target::Known { name: "main", chain_id, environment };
        let request = Request { capabilities, risk, network, money: call.as_ref(), ..TRANSFER };
        let decision = Policy::parse(&rules).unwrap().evaluate(&request);
        prop_assert_eq!(decision.verdict, Verdict::Deny);
        prop_assert_eq!(&decision.rules[0], "deny-mainnet-state-change");
    }

    #[test]
    fn no_rule_set_is_laxer_than_the_baseline(
        rules in rule_set(),
        capabilities in subsequence(Capability::ALL, 0..3),
        risk in select(Risk::ALL),
        network in select(&[FUJI, MAINNET, Target::None, Target::Unknown("x")]),
    ) {
        let (capabilities, call) = (&permissions(capabilities), money([pay("6", avax(), ACME)]));
        let request = Request { capabilities, risk, network, money: Some(&call), ..TRANSFER };
        let decision = Policy::parse(&rules).unwrap().evaluate(&request);
        prop_assert!(decision.verdict >= Policy::baseline().evaluate(&request).verdict);
        prop_assert!(!decision.rules.is_empty() && decision.rules.len() == decision.reasons.len());
    }

    #[test]
    fn a_damaged_file_loads_or_is_refused_with_a_line(
        rules in rule_set(), place in any::<prop::sample::Index>(), damage in "\\PC{0,3}", cut in 0..4_usize,
    ) {
        let mut text = rules + "\n\n\n\n";
        let start = place.index(text.len() - 3);
        text.replace_range(start..start + cut, &damage);
        if let Err(problem) = Policy::parse(&text) {
            prop_assert!(problem.message.starts_with("line "), "{problem:?}");
        }
    }
}
