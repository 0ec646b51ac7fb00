use avalanche_ai_chain::{SendError, Sender, Trace};
use avalanche_ai_testkit::{Anvil, Fault, Proxy};
use avalanche_ai_types::{Bytes, U256};

use crate::{BOB, local};

fn payment(anvil: &Anvil) -> Bytes {
    let (to, key) = (BOB.to_string(), Anvil::KEYS[0].to_string());
    anvil.cast(&["mktx", &to, "--value", "7", "--private-key", &key]).parse().unwrap()
}

#[tokio::test]
async fn a_send_whose_reply_is_lost_is_unknown_and_is_not_repeated() {
    let anvil = Anvil::with(43_112, &["--no-mining"]);
    let proxy = Proxy::start(anvil.url());
    proxy.fail_on("eth_sendRawTransaction", Fault::DropAfter);
    let sender = Sender::new(local(&[proxy.url()], ""), Trace::default());
    let (signed, before) = (payment(&anvil), anvil.balance(BOB));

    assert!(matches!(sender.send(&signed).await, Err(SendError::Unknown(_))));
    assert_eq!(proxy.count("eth_sendRawTransaction"), 1);
    assert_eq!(sender.send(&signed).await, Ok(alloy_primitives::keccak256(&signed)));
    anvil.mine(1);
    assert!(
        matches!(sender.send(&signed).await, Err(SendError::Rejected(it)) if it.contains("nonce"))
    );
    assert_eq!(anvil.balance(BOB), before + U256::from(7));
}

#[tokio::test]
async fn nothing_is_sent_to_mainnet_under_its_own_name_or_another() {
    let anvil = Anvil::with(43_114, &[]);
    let proxy = Proxy::start(anvil.url());
    for (settings, code) in [("", "wrong-chain"), ("chain_id = 43114", "deny-mainnet-state-change")]
    {
        let sender = Sender::new(local(&[proxy.url()], settings), Trace::default());
        let refused = sender.send(&payment(&anvil)).await;
        assert!(matches!(refused, Err(SendError::NotSent(problem)) if problem.code == code));
    }
    assert_eq!(proxy.count("eth_sendRawTransaction"), 0);
}
