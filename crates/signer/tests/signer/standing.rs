use std::fs;

use avalanche_ai_approval::{StandingApproval, StandingCap, Window};
use avalanche_ai_signer_client::{Authorization, Revocation, SignRequest, SignerClient};
use avalanche_ai_types::{ApprovalId, AssetId, AssetInfo, Period, Timestamp, U256};

use crate::support::*;

const COIN: u64 = 1_000_000_000_000_000_000;

/// Enough for three payments of one coin with their fees, and not for four.
fn standing(desk: &Desk) -> StandingApproval {
    StandingApproval {
        id: ApprovalId::random().unwrap(),
        created: Timestamp::now(),
        expires: Timestamp::now().plus(Period::from_seconds(3600)),
        reason: "Suppliers".into(),
        account: desk.account,
        chain_id: CHAIN,
        tools: ["transfer".into()].into(),
        recipients: [ACME].into(),
        wrapper: None,
        counts_wrapped: false,
        names: Default::default(),
        caps: vec![StandingCap {
            asset: AssetInfo {
                id: AssetId::Native,
                symbol: "AVAX".into(),
                decimals: 18,
                listed: true,
            },
            amount: U256::from(4 * COIN),
            window: Window::Total,
        }],
    }
}

fn under(desk: &Desk, standing: &StandingApproval, amounts: &[u64]) -> SignRequest {
    let approvals = vec![desk.operator.approve(standing).unwrap()];
    let authorization = Authorization::Standing(standing.clone().into(), approvals);
    SignRequest { authorization, ..desk.approved(desk.request(amounts)) }
}

#[test]
fn twenty_signers_that_race_stay_within_the_cap() {
    let desk = Desk::new();
    let standing = standing(&desk);
    let mut codes = race(|_| code(desk.sign(&under(&desk, &standing, &[COIN]))));
    codes.sort();
    assert_eq!(codes, [vec!["not-covered"; 17], vec!["ok"; 3]].concat());
}

#[test]
fn a_batch_is_charged_in_full_and_once_however_it_is_asked_for() {
    let desk = Desk::new();
    let standing = standing(&desk);
    let batch = under(&desk, &standing, &[COIN, 2 * COIN]);
    assert_eq!(code(desk.sign(&at(&batch, &[(0, 0)]))), "ok");
    assert_eq!(code(desk.sign(&under(&desk, &standing, &[COIN]))), "not-covered");
    assert_eq!(code(desk.sign(&batch)), "ok");
    assert_eq!(code(desk.sign(&under(&desk, &standing, &[COIN / 2]))), "ok");
}

#[test]
fn it_cannot_be_widened_or_outlived() {
    let desk = Desk::new();
    let standing = standing(&desk);
    let mut ask = under(&desk, &standing, &[COIN]);
    assert_eq!(code(desk.open().unwrap().sign(&ask, standing.expires)), "approval-expired");

    let Authorization::Standing(widened, _) = &mut ask.authorization else { panic!() };
    widened.caps[0].amount = U256::MAX;
    assert_eq!(code(desk.sign(&ask)), "quorum-not-met");
}

#[tokio::test]
async fn a_revocation_noted_while_locked_is_sealed_when_the_signer_next_opens() {
    let desk = Desk::new();
    let standing = standing(&desk);
    let client = SignerClient::new(desk.folder.clone());
    assert_eq!(client.revoke(desk.account, standing.id).await, Ok(Revocation::Noted));

    desk.open().unwrap();
    fs::remove_dir_all(desk.files().revoked()).unwrap();
    assert_eq!(code(desk.sign(&under(&desk, &standing, &[1]))), "approval-revoked");
}
