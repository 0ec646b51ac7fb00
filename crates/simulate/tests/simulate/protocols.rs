//! The makers' own bytecode of Uniswap and Safe.

use alloy_sol_types::{SolCall, SolValue, sol};
use avalanche_ai_chain::{Receipt, interfaces::Safe::addOwnerWithThresholdCall};
use avalanche_ai_simulate::{Basis, Call, combine, mined_effects};
use avalanche_ai_testkit::{Anvil, Artifact, Token};
use avalanche_ai_types::{AssetId, Authority, Bytes};

use crate::{prepare::mine, *};

sol! {
    function addLiquidityETH(address token, uint256 amount, uint256 leastTokens, uint256 leastCoins, address to, uint256 deadline);
    function swapExactTokensForETH(uint256 amount, uint256 least, address[] path, address to, uint256 deadline);

    function setup(address[] owners, uint256 threshold, address to, bytes data, address handler, address token, uint256 payment, address receiver);
}

#[tokio::test]
async fn creating_a_pool_and_swapping_in_it_is_mined_exactly_as_simulated() {
    let anvil = Anvil::start();
    let token = Token::new("T", 6).deploy(&anvil);
    anvil.mint(token, ALICE, 2_000_000);
    let periphery = |name| Artifact::npm(&format!("@uniswap/v2-periphery/build/{name}.json"));
    let factory = Artifact::npm("@uniswap/v2-core/build/UniswapV2Factory.json");
    let (factory, wrapped) =
        (anvil.deploy(&factory, &ALICE.abi_encode()), anvil.deploy(&periphery("WETH9"), &[]));
    let router = anvil.deploy(&periphery("UniswapV2Router02"), &(factory, wrapped).abi_encode());
    let add = addLiquidityETHCall::new((token, n(1_000_000), n(0), n(0), ALICE, U256::MAX));
    let swap =
        swapExactTokensForETHCall::new((n(1000), n(0), vec![token, wrapped], CAROL, U256::MAX));
    let calls = [
        call(token, approveCall { spender: router, amount: n(1_001_000) }),
        Call { value: n(1_000_000), ..call(router, add) },
        call(router, swap),
    ];

    let prepared = fork(anvil.url()).await.prepare(&calls).await.unwrap();
    let effects = prepared.simulation.effects;
    assert_eq!(changes(&effects, AssetId::Native)[&CAROL], 996);
    assert_eq!((effects.allowances.len(), effects.created.len()), (1, 1));

    let receipt = |tx| serde_json::from_value(mine(&anvil, tx).receipt).unwrap();
    let receipts: Vec<Receipt> = prepared.transactions.iter().map(receipt).collect();
    let mined = mined_effects(&evm(anvil.url()), &receipts).await.unwrap();
    assert!(mined.iter().all(|it| it.basis == Basis::Replay));
    assert_eq!(combine(mined.iter().map(|it| &it.effects)), effects);
    assert_eq!(anvil.balance(CAROL), n(996));
}

#[tokio::test]
async fn a_safe_with_no_coins_can_be_seen_to_gain_an_owner() {
    let anvil = Anvil::start();
    let built = |path| {
        Artifact::npm(&format!(
            "@safe-global/safe-smart-account/build/artifacts/contracts/{path}.json"
        ))
    };
    let singleton = anvil.deploy(&built("Safe.sol/Safe"), &[]);
    let safe = anvil.deploy(&built("proxies/SafeProxy.sol/SafeProxy"), &singleton.abi_encode());
    let none = Address::ZERO;
    let setup = setupCall::new((vec![ALICE], n(1), none, Bytes::new(), none, none, n(0), none));
    anvil.send(ALICE, safe, n(0), setup.abi_encode());

    let add =
        Call::function(safe, safe, &addOwnerWithThresholdCall { owner: CAROL, threshold: n(1) });
    let effects = fork(anvil.url()).await.prepare(&[add]).await.unwrap().simulation.effects;
    let gained =
        Authority { contract: safe, holder: CAROL, power: "Safe owner".into(), granted: true };
    assert_eq!(effects.authority, [gained]);
}
