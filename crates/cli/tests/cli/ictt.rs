//! Where the tokens of an ICTT transfer end, on Ava Labs' own bridge contracts.

use avalanche_ai_testkit::{Artifact, Mined, Ran, Token, World};
use avalanche_ai_types::{Address, B256, U256};
use serde_json::json;

use crate::icm::{ALICE, Chain, HERE, THERE, ZERO, messenger, status, two_chains};

const BOB: Address = Address::repeat_byte(0xb0);
const FALLBACK: Address = Address::repeat_byte(0xfa);
const GOLD: u128 = 1_000_000;
const SEND: &str =
    "send((bytes32,address,address,address,uint256,uint256,uint256,address),uint256)";
const SEND_AND_CALL: &str = "sendAndCall((bytes32,address,address,bytes,uint256,uint256,address,address,address,uint256,uint256),uint256)";

/// A home on `here`, and two remotes on `there`. Alice holds 50 GOLD of the first.
struct Bridge {
    here: Chain,
    there: Chain,
    world: World,
    token: Address,
    home: Address,
    remotes: [Address; 2],
    /// The block in which the second remote registered.
    second_registered: u64,
}

impl Bridge {
    fn deploy() -> Self {
        let (here, there, world) = two_chains();
        let token = Token::new("GOLD", 6).deploy(&here.anvil);
        let home = here.home(token);
        let [(first, _), (second, second_registered)] = [(); 2].map(|()| {
            let remote = there.remote(home, 6);
            let fee = format!("({ZERO},0)");
            let sent =
                there.anvil.invoke(ALICE, remote, "registerWithHome((address,uint256))", &[&fee]);
            there.anvil.approve(remote, ALICE, remote, U256::MAX);
            (remote, there.relay(&sent, &here).block)
        });
        here.anvil.mint(token, ALICE, 100 * GOLD);
        here.anvil.approve(token, ALICE, home, U256::MAX);
        let order = format!("({THERE},{first},{ALICE},{token},0,0,300000,{ZERO})");
        here.relay(&here.anvil.invoke(ALICE, home, SEND, &[&order, &(50 * GOLD)]), &there);
        Self { here, there, world, token, home, remotes: [first, second], second_registered }
    }

    /// Sends Bob 10 GOLD from the first remote to another, by way of the home.
    fn multi_hop(&self, remote: Address, gas: u64) -> Mined {
        let order = format!("({THERE},{remote},{BOB},{ZERO},0,0,{gas},{FALLBACK})");
        self.there.anvil.invoke(ALICE, self.remotes[0], SEND, &[&order, &(10 * GOLD)])
    }

    /// Sends 10 GOLD from the first remote with a call of a new receiver behind `bridge`.
    fn call(&self, (chain, bridge): (B256, Address), payload: &str) -> Mined {
        let (end, on_the_way) =
            if chain == HERE { (&self.here, ZERO) } else { (&self.there, FALLBACK) };
        let receiver = end.anvil.deploy(&Artifact::solc("Receiver.sol", "Receiver"), &[]);
        let order = format!(
            "({chain},{bridge},{receiver},{payload},600000,200000,{on_the_way},{FALLBACK},{ZERO},0,0)"
        );
        self.there.anvil.invoke(ALICE, self.remotes[0], SEND_AND_CALL, &[&order, &(10 * GOLD)])
    }

    fn status(&self, sent: &Mined) -> Ran {
        status(&self.world, json!({"hash": sent.hash, "network": "shop"}))
    }
}

#[test]
fn a_transfer_over_two_hops_is_executed_only_when_the_second_is() {
    let bridge = Bridge::deploy();
    let Bridge { here, there, world, remotes: [_, second], .. } = &bridge;
    let sent = bridge.multi_hop(*second, 300_000);
    let routed = there.relay(&sent, here);
    assert_eq!(bridge.status(&sent).facts("status"), ["second-hop-pending", "not-delivered"]);
    here.relay(&routed, there);
    assert_eq!(bridge.status(&sent).facts("status"), ["executed", "executed"]);
    assert_eq!(status(world, json!({"hash": routed.hash})).facts("status"), ["executed"; 2]);
    assert_eq!(there.anvil.token_balance(*second, BOB), U256::from(10 * GOLD));

    let starved = bridge.multi_hop(*second, 1000);
    here.relay(&there.relay(&starved, here), there);
    let ran = bridge.status(&starved);
    assert_eq!(ran.facts("status"), ["second-hop-failed", "execution-failed"]);
    let retry: avalanche_ai_types::Bytes =
        ran.text("/calls/0/output/retries/0/data").parse().unwrap();
    there.anvil.send(ALICE, messenger(), U256::ZERO, retry);
    assert_eq!(bridge.status(&starved).facts("status"), ["executed", "executed-on-retry"]);
}

#[test]
fn tokens_that_the_home_cannot_send_on_are_found_at_the_fallback() {
    let bridge = Bridge::deploy();
    let sent = bridge.multi_hop(Address::repeat_byte(0xee), 300_000);
    let delivered = bridge.there.relay(&sent, &bridge.here);
    let ran = bridge.status(&sent);
    let told = ["status", "fallback_address", "paid_to_fallback"].map(|it| ran.fact(it));
    assert_eq!(told, ["sent-to-fallback", &FALLBACK.to_string(), "10"]);
    assert_eq!(bridge.here.anvil.token_balance(bridge.token, FALLBACK), U256::from(10 * GOLD));

    // Its age does not hide that, and a search that cannot see the events does not guess.
    for _ in 0..2 {
        bridge.here.anvil.rpc("evm_increaseTime", json!([30 * 86_400]));
        bridge.here.anvil.mine(1);
    }
    let id = crate::icm::id_of(&delivered);
    assert_eq!(status(&bridge.world, json!({"message_id": id})).fact("status"), "sent-to-fallback");
    let blind = json!({"message_id": id, "since": "2200-01-01"});
    assert_eq!(status(&bridge.world, blind).fact("status"), "delivered");
}

#[test]
fn a_call_that_fails_or_leaves_tokens_is_not_executed() {
    let bridge = Bridge::deploy();
    for (payload, told, refund) in [
        ("0x", "call-failed", vec!["10"]),
        ("0x3c", "partly-sent-to-fallback", vec!["4"]),
        ("0x64", "executed", vec![]),
    ] {
        let sent = bridge.call((HERE, bridge.home), payload);
        bridge.there.relay(&sent, &bridge.here);
        let ran = bridge.status(&sent);
        assert_eq!((ran.fact("status"), ran.facts("paid_to_fallback")), (told, refund));
    }
    assert_eq!(bridge.here.anvil.token_balance(bridge.token, FALLBACK), U256::from(14 * GOLD));

    let sent = bridge.call((THERE, bridge.remotes[1]), "0x");
    bridge.here.relay(&bridge.there.relay(&sent, &bridge.here), &bridge.there);
    let ran = bridge.status(&sent);
    assert_eq!((ran.facts("status"), ran.fact("paid_to_fallback")), (vec!["call-failed"; 2], "10"));
}

#[test]
fn a_shortfall_is_ruled_out_only_when_every_remote_was_seen() {
    let Bridge { here, there: _there, world, token, home, remotes, second_registered } =
        Bridge::deploy();
    here.anvil.set_balance(home, U256::from(u64::MAX));
    here.anvil.transfer(token, home, ALICE, 5 * GOLD);
    let ask = |arguments| world.call("ictt_collateral", arguments).ok();
    for whole in [
        json!({"address": home}),
        json!({"address": home, "from_block": 1}),
        json!({"address": remotes[1], "network": "shop"}),
    ] {
        assert_eq!(ask(whole).facts("shortfall"), ["5"]);
    }
    let ran = ask(json!({"address": home, "from_block": second_registered}));
    assert!(
        ran.facts("shortfall").is_empty()
            && ran.answer().contains("whether it is short is unknown")
    );
    let ran = ask(json!({"address": home, "to_block": second_registered - 1}));
    assert_eq!((ran.facts("shortfall"), ran.facts("shortfall_at_least")), (vec![], vec!["5"]));
}
