use avalanche_ai_types::{
    Capability,
    Environment::{self, Local, Mainnet, Testnet},
    Risk, SANDBOX_CHAIN_ID, Verdict,
};
use proptest::prelude::*;

use crate::{refusal, seeded};

#[test]
fn the_chain_id_gives_the_environment_and_an_unknown_chain_is_mainnet() {
    let of = |chain_id| Environment::of(chain_id, None).unwrap();
    assert_eq!([43_112, 31_337, SANDBOX_CHAIN_ID].map(of), [Local; 3]);
    assert_eq!(of(43_113), Testnet);
    assert_eq!([43_114, 1, 987_654].map(of), [Mainnet; 3]);
    assert_eq!(Environment::of(987_654, Some(Testnet)), Ok(Testnet));
}

#[test]
fn a_known_chain_cannot_be_declared_laxer() {
    for (chain_id, declared) in [(43_114, Testnet), (43_114, Local), (1, Local), (43_113, Local)] {
        let problem = Environment::of(chain_id, Some(declared)).unwrap_err();
        assert_eq!(problem.code, "environment-mismatch");
    }
}

#[test]
fn exactly_the_capabilities_that_change_a_chain_are_critical() {
    let all = Capability::ALL.iter().copied();
    let changing: Vec<_> =
        all.clone().filter(|it| it.changes_chain()).map(Capability::name).collect();
    assert_eq!(changing, ["tx:sign", "chain:write", "infra:operate"]);
    assert!(all.clone().all(|it| it.changes_chain() == (it.risk() == Risk::Critical)));
    assert_eq!((Risk::of([]), Risk::of(all)), (Risk::Low, Risk::Critical));
}

#[test]
fn the_strictest_verdict_is_the_greatest() {
    assert!(Verdict::Allow < Verdict::RequireApproval && Verdict::RequireApproval < Verdict::Deny);
}

#[test]
fn a_name_reads_in_any_case_and_a_typo_gets_a_suggestion() {
    assert_eq!(" Chain:READ ".parse(), Ok(Capability::ChainRead));
    assert!(refusal::<Capability>("chain:raed").hint.starts_with("Did you mean `chain:read`?"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_chain_may_be_declared_mainnet(chain_id in prop_oneof![43_110..43_116u64, any::<u64>()]) {
        prop_assert_eq!(Environment::of(chain_id, Some(Mainnet)), Ok(Mainnet));
    }
}
