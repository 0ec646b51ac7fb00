//! Effects are what happened, not what calldata or events say.

use alloy_primitives::bytes;
use alloy_sol_types::{SolCall, sol};
use avalanche_ai_chain::interfaces::{
    Erc721::setApprovalForAllCall, Ownable::transferOwnershipCall, WrappedCoin::depositCall,
};
use avalanche_ai_simulate::{Call, MAX_FRAMES};
use avalanche_ai_testkit::{Anvil, Artifact, Quirk, Token};
use avalanche_ai_types::{Allowance, AssetId, NftTransfer};

use crate::*;

sol! {
    function claim();
    function fanOut(uint256 calls);
}

#[tokio::test]
async fn a_token_that_keeps_four_percent_shows_192_of_200_arriving() {
    let anvil = Anvil::start();
    let token =
        Token { tax_basis_points: 400, quirk: Quirk::Bytes32Symbol, ..Token::new("TAX", 6) };
    let token = token.deploy(&anvil);
    anvil.mint(token, ALICE, 1000);
    let simulation = run(&anvil, &[call(token, transferCall { to: CAROL, amount: n(200) })]).await;
    let moved = changes(&simulation.effects, AssetId::Token(token));
    assert_eq!((moved[&ALICE], moved[&CAROL]), (-200, 192));
    let asset = simulation.asset(AssetId::Token(token)).unwrap();
    assert_eq!((&*asset.symbol, asset.decimals, asset.listed), ("TAX", 6, false));
}

#[tokio::test]
async fn false_events_and_silent_changes_are_both_seen_through() {
    let anvil = Anvil::start();
    let token = deploy(&anvil, "LyingToken");
    let calls = [
        call(token, transferCall { to: BOB, amount: n(900) }),
        call(token, approveCall { spender: BOB, amount: n(5) }),
        call(token, claimCall {}),
    ];
    let outcomes = run(&anvil, &calls).await.outcomes;
    assert_eq!(outcomes[0].effects.balance_changes, []);
    assert_eq!(
        outcomes[1].effects.allowances,
        [Allowance { token, owner: ALICE, spender: BOB, amount: n(5) }]
    );
    assert_eq!(changes(&outcomes[2].effects, AssetId::Token(token)), [(ALICE, -1000)].into());
}

#[tokio::test]
async fn an_allowance_that_is_only_spent_is_not_reported_as_set() {
    let anvil = Anvil::start();
    let token = deploy(&anvil, "ChattyToken");
    let spend = transferFromCall { from: ALICE, to: CAROL, amount: n(30) };
    let calls = [
        call(token, approveCall { spender: BOB, amount: n(100) }),
        Call::function(BOB, token, &spend),
        call(token, approveCall { spender: BOB, amount: n(0) }),
    ];
    let simulation = run(&anvil, &calls).await;
    assert_eq!(simulation.outcomes[1].logs.len(), 2);
    assert_eq!(simulation.outcomes[1].effects.allowances, []);
    let set: Vec<_> = simulation.effects.allowances.iter().map(|it| it.amount).collect();
    assert_eq!(set, [n(100), n(0)], "a later revocation must not hide the grant");
}

#[tokio::test]
async fn wrapping_is_seen_although_it_emits_no_transfer() {
    let anvil = Anvil::start();
    let wrapped = anvil.deploy(&Artifact::npm("@uniswap/v2-periphery/build/WETH9.json"), &[]);
    let effects =
        run(&anvil, &[Call { value: n(7), ..call(wrapped, depositCall {}) }]).await.effects;
    assert_eq!(changes(&effects, AssetId::Native), [(ALICE, -7), (wrapped, 7)].into());
    assert_eq!(changes(&effects, AssetId::Token(wrapped)), [(ALICE, 7)].into());
}

#[tokio::test]
async fn inner_payments_count_unless_they_are_undone() {
    let anvil = Anvil::start();
    let [stunts, unpayable] = [deploy(&anvil, "Stunts"), deploy(&anvil, "Stunts")];
    let onward =
        |to| Call { value: n(10), ..call(stunts, attemptCall { to, value: n(4), data: bytes!() }) };
    let spawn = Call { value: n(3), ..call(stunts, spawnCall {}) };
    let outcomes = run(&anvil, &[onward(CAROL), onward(unpayable), spawn]).await.outcomes;
    let coins = |index: usize| changes(&outcomes[index].effects, AssetId::Native);
    assert_eq!(coins(0), [(ALICE, -10), (stunts, 6), (CAROL, 4)].into());
    assert_eq!(coins(1), [(ALICE, -10), (stunts, 10)].into());
    assert_eq!((coins(2).len(), outcomes[2].effects.transfers.len()), (0, 3));
    assert_eq!(outcomes[2].effects.created, [stunts.create(1)]);
}

#[tokio::test]
async fn nfts_operators_and_ownership_are_told_apart_from_tokens() {
    let anvil = Anvil::start();
    let contract = deploy(&anvil, "TestNft");
    let calls = [
        call(contract, setApprovalForAllCall { operator: BOB, approved: true }),
        call(contract, approveCall { spender: BOB, amount: n(7) }),
        call(contract, transferFromCall { from: ALICE, to: CAROL, amount: n(7) }),
        call(contract, transferOwnershipCall { owner: CAROL }),
    ];
    let effects = run(&anvil, &calls).await.effects;
    assert_eq!(
        effects.nft_transfers,
        [NftTransfer { contract, from: ALICE, to: CAROL, token_id: n(7) }]
    );
    let powers: Vec<_> =
        effects.authority.iter().map(|it| (it.holder, &*it.power, it.granted)).collect();
    let expected = [
        (BOB, "operator for all tokens", true),
        (BOB, "operator for token 7", true),
        (ALICE, "owner", false),
        (CAROL, "owner", true),
    ];
    assert_eq!(powers, expected);
    assert_eq!((effects.balance_changes, effects.allowances), (vec![], vec![]));
}

#[tokio::test]
async fn a_token_that_exists_only_on_the_fork_is_measured_and_described() {
    let anvil = Anvil::start();
    let token = ALICE.create(0);
    let code = [&Token::artifact().bytecode[..], &Token::new("NEW", 8).arguments()].concat();
    let mut fork = fork(anvil.url()).await;
    fork.run(&[creation(code)]).await.unwrap();
    let simulation = fork.run(&[call(token, mintCall { to: BOB, amount: n(9) })]).await.unwrap();
    assert_eq!(changes(&simulation.effects, AssetId::Token(token)), [(BOB, 9)].into());
    assert_eq!(simulation.asset(AssetId::Token(token)).unwrap().symbol, "NEW");
}

#[tokio::test]
async fn overrides_apply_and_a_view_keeps_nothing() {
    let anvil = Anvil::start();
    let stunts = deploy(&anvil, "Stunts");
    let mut fork = fork(anvil.url()).await;
    assert!(!fork.view(pay(CAROL, BOB, 1)).await.unwrap().succeeded());
    fork.set_balance(CAROL, n(1));
    fork.set_storage(stunts, n(0), n(41));
    for _ in 0..2 {
        assert!(fork.view(pay(CAROL, BOB, 1)).await.unwrap().succeeded());
        assert!(fork.view(call(stunts, takeCall { expected: n(41) })).await.unwrap().succeeded());
    }
    fork.set_code(BOB, bytes!("5f5ffd"));
    assert!(!fork.view(pay(CAROL, BOB, 1)).await.unwrap().succeeded());
}

#[tokio::test]
async fn a_long_trace_is_cut_and_says_by_how_much() {
    let anvil = Anvil::start();
    let stunts = deploy(&anvil, "Stunts");
    let data = fanOutCall { calls: n(1004) }.abi_encode().into();
    let outcome =
        fork(anvil.url()).await.view(Call { data, ..pay(ALICE, stunts, 0) }).await.unwrap();
    assert_eq!((outcome.trace.len(), outcome.frames_omitted), (MAX_FRAMES, 5));
}
