use std::sync::Arc;

use avalanche_ai_chain::{Network, SendError, Sender};
use avalanche_ai_testkit::{Anvil, Fault, Proxy};
use avalanche_ai_types::{Bytes, U256};

use crate::{BOB, local, networks};

/// The local network behind `proxy`, and its sender.
fn sending(proxy: &Proxy, settings: &str) -> (Arc<Network>, Sender) {
    let mut all = networks(&format!("[local]\nrpc_url = '{}'\n{settings}", proxy.url())).unwrap();
    (all.resolve("local").unwrap(), Sender::new(&mut all))
}

fn payment(anvil: &Anvil) -> Bytes {
    let (to, key) = (BOB.to_string(), Anvil::KEYS[0].to_string());
    anvil.cast(&["mktx", &to, "--value", "7", "--private-key", &key]).parse().unwrap()
}

#[tokio::test]
async fn a_send_whose_reply_is_lost_is_unknown_and_is_not_repeated() {
    let anvil = Anvil::with(43_112, &["--no-mining"]);
    let proxy = Proxy::start(anvil.url());
    proxy.fail_on("eth_sendRawTransaction", Fault::DropAfter);
    let (network, sender) = sending(&proxy, "");
    let (signed, before) = (payment(&anvil), anvil.balance(BOB));

    assert!(matches!(sender.send(&network, &signed).await, Err(SendError::Unknown(_))));
    assert_eq!(proxy.count("eth_sendRawTransaction"), 1);
    assert_eq!(sender.send(&network, &signed).await, Ok(alloy_primitives::keccak256(&signed)));
    anvil.mine(1);
    assert!(
        matches!(sender.send(&network, &signed).await, Err(SendError::Rejected(it)) if it.contains("nonce"))
    );
    assert_eq!(anvil.balance(BOB), before + U256::from(7));
}

#[tokio::test]
async fn nothing_is_sent_to_mainnet_under_its_own_name_or_another() {
    let anvil = Anvil::with(43_114, &[]);
    let proxy = Proxy::start(anvil.url());
    for (settings, code) in [("", "wrong-chain"), ("chain_id = 43114", "deny-mainnet-state-change")]
    {
        let (network, sender) = sending(&proxy, settings);
        let refused = sender.send(&network, &payment(&anvil)).await;
        assert!(matches!(refused, Err(SendError::NotSent(problem)) if problem.code == code));
    }
    assert_eq!(proxy.count("eth_sendRawTransaction"), 0);
}

#[tokio::test]
async fn a_sender_sends_only_on_the_networks_that_it_was_made_from() {
    let anvil = Anvil::start();
    let proxy = Proxy::start(anvil.url());
    let (_, sender) = sending(&proxy, "");
    let refused = sender.send(&local(&[proxy.url()], ""), &payment(&anvil)).await;
    assert!(matches!(refused, Err(SendError::NotSent(_))));
    assert_eq!(proxy.count("eth_sendRawTransaction"), 0);
}
