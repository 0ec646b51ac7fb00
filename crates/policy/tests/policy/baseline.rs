use avalanche_ai_approval::Origin;
use avalanche_ai_policy::{Permission, Policy, Request, Target};
use avalanche_ai_types::{
    Environment, Risk,
    Verdict::{self, Allow, Deny, RequireApproval},
};

use crate::support::*;

fn rules(request: Request<'_>) -> Vec<String> {
    Policy::baseline().evaluate(&request).rules
}

#[test]
fn each_capability_has_its_verdict_on_a_testnet_and_on_mainnet() {
    let table: [(&str, [Verdict; 2]); 9] = [
        ("chain:read", [Allow, Allow]),
        ("code:generate", [Allow, Allow]),
        ("chain:simulate", [Allow, Allow]),
        ("local:write", [RequireApproval, RequireApproval]),
        ("local:execute", [RequireApproval, RequireApproval]),
        ("tx:prepare", [RequireApproval, RequireApproval]),
        ("tx:sign", [RequireApproval, Deny]),
        ("chain:write", [RequireApproval, Deny]),
        ("infra:operate", [RequireApproval, Deny]),
    ];
    for (name, expected) in table {
        let capabilities = &[Permission::from("chain:read"), name.into()];
        let verdict = |network| {
            Policy::baseline().evaluate(&Request { capabilities, network, ..TRANSFER }).verdict
        };
        assert_eq!([FUJI, MAINNET].map(verdict), expected, "{name}");
    }
}

#[test]
fn each_denial_has_its_name() {
    assert_eq!(rules(Request { network: MAINNET, ..TRANSFER }), ["deny-mainnet-state-change"]);
    assert_eq!(rules(Request { capabilities: &[], ..TRANSFER }), ["default-deny"]);
    assert_eq!(rules(Request { risk: Risk::High, ..TRANSFER }), ["risk-understatement"]);
    assert_eq!(
        rules(Request { network: Target::Unknown("fujii"), ..TRANSFER }),
        ["unknown-network"]
    );
    assert_eq!(
        rules(Request { capabilities: &["chain:read".into(), "chain:own".into()], ..TRANSFER }),
        ["invalid-permission", "default-deny"]
    );
}

#[test]
fn mainnet_under_another_name_is_still_mainnet() {
    let network =
        Target::Known { name: "local", chain_id: 43_114, environment: Environment::Local };
    assert_eq!(rules(Request { network, ..TRANSFER }), ["deny-mainnet-state-change"]);
}

#[test]
fn one_beneficiary_that_the_operator_never_gave_denies_the_whole_call() {
    let mut batch = money([pay("1", avax(), ACME), pay("1", avax(), BOB)]);
    assert_eq!(decide(&Policy::baseline(), &batch).verdict, RequireApproval);

    batch.beneficiaries[1].origin = Origin::Untrusted;
    let decision = decide(&Policy::baseline(), &batch);
    assert_eq!((decision.verdict, &*decision.rules[0]), (Deny, "untrusted-beneficiary"));
    assert!(decision.reasons[0].ends_with(&format!("never gave {BOB}.")));
}
