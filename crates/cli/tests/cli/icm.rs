//! ICM messages between two chains, and the real ICTT contracts on top of them.

use avalanche_ai_testkit::{
    Anvil, Artifact, Mined, Ran, Token, World, cast,
    model::{ModelServer, Wire, calls, says},
};
use avalanche_ai_types::{Address, B256, Bytes, Id, U256};
use serde_json::{Value, json};

pub(crate) const ALICE: Address = Anvil::ACCOUNTS[0];
pub(crate) const HERE: B256 = B256::repeat_byte(0xa1);
pub(crate) const THERE: B256 = B256::repeat_byte(0xb2);
const APP: Address = Address::repeat_byte(0xcc);
const SEND: &str =
    "sendCrossChainMessage((bytes32,address,(address,uint256),uint256,address[],bytes))";
pub(crate) const ZERO: Address = Address::ZERO;

pub(crate) fn messenger() -> Address {
    "0x253b2784c75e510dD0fF1da844684a1aC0aa5fcf".parse().unwrap()
}

pub(crate) struct Chain {
    pub(crate) anvil: Anvil,
    id: B256,
}

impl Chain {
    fn start(chain_id: u64, id: B256) -> Self {
        let anvil = Anvil::with(chain_id, &[]);
        let warp = format!("0x7f{id:x}60005260206000f3");
        anvil.rpc("anvil_setCode", json!(["0x0200000000000000000000000000000000000005", warp]));
        anvil.install(&Artifact::solc("SubnetEvm.sol", "Messenger"), messenger());
        Self { anvil, id }
    }

    fn send(&self, through: Address) -> Mined {
        self.anvil.invoke(
            ALICE,
            through,
            SEND,
            &[&format!("({THERE},{APP},({ZERO},0),100000,[],0x1234)")],
        )
    }

    pub(crate) fn relay(&self, sent: &Mined, to: &Self) -> Mined {
        // A bridge's home sends a second hop while it takes delivery of the first.
        let mut events = events(sent);
        let sending = events.find(|log| log["topics"].as_array().unwrap().len() == 3).unwrap();
        let data = sending["data"].as_str().unwrap();
        let data = avalanche_ai_testkit::calldata("relay(bytes32,bytes)", &[&self.id, &data]);
        to.anvil
            .transact(json!({"from": ALICE, "to": messenger(), "data": data, "gas": "0x300000"}))
    }

    /// A bridge's home for a token with 6 decimals.
    pub(crate) fn home(&self, token: Address) -> Address {
        self.anvil.create(
            &Artifact::avalanche_sdk("tokenHome"),
            "(address,address,uint256,address,uint8)",
            &[&self.registry(), &ALICE, &1, &token, &6],
        )
    }

    /// A remote of a `home` that is on the other chain.
    pub(crate) fn remote(&self, home: Address, decimals: u8) -> Address {
        self.anvil.create(
            &Artifact::avalanche_sdk("tokenRemote"),
            "((address,address,uint256,bytes32,address,uint8),string,string,uint8)",
            &[
                &format!("({},{ALICE},1,{HERE},{home},6)", self.registry()),
                &"Gold",
                &"GOLD",
                &decimals,
            ],
        )
    }

    fn registry(&self) -> Address {
        let entries = format!("[(1,{})]", messenger());
        self.anvil.create(
            &Artifact::avalanche_sdk("teleporterRegistry"),
            "((uint256,address)[])",
            &[&entries],
        )
    }
}

fn events(mined: &Mined) -> impl Iterator<Item = &Value> {
    let logs = mined.receipt["logs"].as_array().unwrap();
    logs.iter().filter(|log| log["address"] == json!(messenger()))
}

pub(crate) fn id_of(sent: &Mined) -> &str {
    events(sent).next().unwrap()["topics"][1].as_str().unwrap()
}

/// `local` and `shop`, neither of whose blockchain ids is in the settings.
pub(crate) fn two_chains() -> (Chain, Chain, World) {
    let (here, there) = (Chain::start(43_112, HERE), Chain::start(54_321, THERE));
    let shop = format!(
        "[networks.shop]\nchain_id = 54321\nnetwork_id = 12345\nenvironment = \"local\"\nrpc_url = \"{}\"",
        there.anvil.url()
    );
    let world = World::on(&here.anvil).configure(&shop);
    (here, there, world)
}

pub(crate) fn status(world: &World, arguments: Value) -> Ran {
    world.call("icm_message_status", arguments).ok()
}

#[test]
fn a_failed_execution_is_not_success_and_the_given_call_retries_it() {
    let (here, there, world) = two_chains();
    let sent = here.send(messenger());
    let id = id_of(&sent);
    for network in ["local", "shop"] {
        assert_eq!(
            status(&world, json!({"message_id": id, "network": network})).fact("status"),
            "not-delivered"
        );
    }

    let delivery = here.relay(&sent, &there);
    assert!(delivery.succeeded);
    here.anvil.invoke(ALICE, messenger(), "acknowledge(bytes32)", &[&id]);
    let ran = world
        .run(&format!(
            "bridged tokens with ictt an hour ago and they never showed up, tx {}",
            sent.hash
        ))
        .ok();
    assert_eq!((ran.tools(), ran.fact("status")), (vec!["icm_message_status"], "execution-failed"));
    assert_eq!(ran.fact("delivered_in"), delivery.hash.to_string());
    assert!(
        ran.answer().contains("Do not send it again") && ran.answer().contains("would fail now")
    );

    there.anvil.rpc("anvil_setCode", json!([APP, "0x00"]));
    let ran = world.run(&format!("What happened to ICM message {id}?")).ok();
    let data: Bytes = ran.text("/calls/0/output/retries/0/data").parse().unwrap();
    assert!(ran.answer().contains("would succeed now") && ran.answer().contains(&data.to_string()));
    assert_eq!(
        (ran.fact("sent_in"), ran.verdict("chain-id")),
        (&*sent.hash.to_string(), Some("verified"))
    );

    let retry = there.anvil.send(Anvil::ACCOUNTS[2], messenger(), U256::ZERO, data);
    for arguments in [json!({"message_id": id}), json!({"hash": delivery.hash, "network": "shop"})]
    {
        let ran = status(&world, arguments);
        assert_eq!(
            (ran.fact("status"), ran.fact("retried_in")),
            ("executed-on-retry", &*retry.hash.to_string())
        );
    }
}

#[test]
fn a_model_is_told_of_an_executed_message_on_both_chains() {
    let (here, there, world) = two_chains();
    there.anvil.rpc("anvil_setCode", json!([APP, "0x00"]));
    let sent = here.send(messenger());
    let (id, delivery) = (id_of(&sent), here.relay(&sent, &there));
    let answer = format!("It was executed in {}.", delivery.hash);
    let model = ModelServer::start(
        Wire::DeepSeek,
        [calls("icm_message_status", json!({"message_id": id})), says(&answer)],
    );
    let ran = world.with_model(&model).run(&format!("What happened to ICM message {id}?")).ok();
    assert_eq!((ran.fact("status"), ran.verdict("claims")), ("executed", Some("verified")));
    assert_eq!(ran.text("/facts/0/network"), "shop");
}

#[test]
fn what_one_chain_cannot_show_is_said_and_a_forged_event_is_no_message() {
    let here = Chain::start(43_112, HERE);
    let (world, sent) = (World::on(&here.anvil), here.send(messenger()));
    let ran = status(&world, json!({"hash": sent.hash}));
    assert_eq!(ran.fact("status"), "sent");
    assert!(
        ran.answer().contains(&format!("blockchain_id = \"{}\"", Id(THERE))),
        "{}",
        ran.answer()
    );

    here.anvil.invoke(ALICE, messenger(), "acknowledge(bytes32)", &[&id_of(&sent)]);
    let ran = status(&world, json!({"message_id": id_of(&sent)}));
    assert!(
        ran.fact("status") == "delivered"
            && ran.answer().contains("Whether it executed is unknown")
    );

    let forged = here.send(here.anvil.deploy(&Artifact::solc("SubnetEvm.sol", "Messenger"), &[]));
    assert_eq!(status(&world, json!({"hash": forged.hash})).fact("status"), "no-message");
    assert_eq!(status(&world, json!({"message_id": THERE})).fact("status"), "not-found");

    let mislabelled = world.configure(&format!("networks.local.blockchain_id = \"{}\"", Id(THERE)));
    let ran = status(&mislabelled, json!({"hash": sent.hash}));
    assert!(ran.answer().contains("Correct `blockchain_id`"), "{}", ran.answer());
}

#[test]
fn a_real_bridge_is_followed_from_deployment_to_a_shortfall() {
    let (here, there, world) = two_chains();
    let token = Token::new("GOLD", 6).deploy(&here.anvil);
    let home = here.home(token);
    let remote = there.remote(home, 18);
    let ask = || {
        world.run(&format!("is the token remote {remote} on shop registered with its home and fully collateralized?")).ok()
    };
    assert_eq!(ask().fact("status"), "not-registered");

    there.relay(
        &there.anvil.invoke(
            ALICE,
            remote,
            "registerWithHome((address,uint256))",
            &[&format!("({ZERO},0)")],
        ),
        &here,
    );
    here.anvil.mint(token, ALICE, 100_000_000);
    here.anvil.approve(token, ALICE, home, U256::MAX);
    let send = "send((bytes32,address,address,address,uint256,uint256,uint256,address),uint256)";
    let order = format!("({THERE},{remote},{ALICE},{token},0,0,300000,{ZERO})");
    let sent = here.anvil.invoke(ALICE, home, send, &[&order, &12_500_000]);
    here.relay(&sent, &there);
    assert_eq!(status(&world, json!({"hash": sent.hash})).fact("status"), "executed");
    let ran = ask();
    assert_eq!(
        ["status", "bridged_out", "home_holds", "shortfall"].map(|it| ran.fact(it)),
        ["ready", "12.5", "12.5", "0"]
    );

    // A native remote registers with a reserve that the home has to match.
    let reserve = cast(&["abi-encode", "f(uint256,uint8,uint8)", "7000000000000000000", "6", "18"]);
    let payload = cast(&["abi-encode", "f((uint8,bytes))", &format!("(0,{reserve})")]);
    let order = format!("({HERE},{home},({ZERO},0),300000,[],{payload})");
    there.relay(&there.anvil.invoke(Anvil::ACCOUNTS[1], messenger(), SEND, &[&order]), &here);
    here.anvil.set_balance(home, U256::from(u64::MAX));
    here.anvil.transfer(token, home, ALICE, 2_000_000);
    let ran = world.call("ictt_collateral", json!({"address": home})).ok();
    assert_eq!(
        (ran.facts("status"), ran.facts("collateral_needed")),
        (vec!["ready", "needs-collateral"], vec!["0", "7"])
    );
    assert_eq!(ran.fact("shortfall"), "2");
    world.call("ictt_collateral", json!({"address": token})).fails(2, "not-a-bridge");
}
