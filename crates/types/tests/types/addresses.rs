use avalanche_ai_types::{
    Address, ApprovalId, AvaxAddress, B256, Chain, Id, IdKind, NodeId, TaskId, parse_address,
    parse_hash,
};
use proptest::prelude::*;

use crate::{refusal, seeded};

/// From EIP-55.
const CHECKSUMMED: &str = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed";
const NODE: &str = "NodeID-7Xhw2mDxuDS44j42TCB6U5579esbSt3Lg";
const P_ADDRESS: &str = "P-avax18jma8ppw3nhx5r4ap8clazz0dps7rv5ukulre5";
const MAINNET_C: &str = "2q9e4r6Mu3U68nU1fYjgbR6JvwrRx36CohpAX5UQxse55x1Q5";

fn bytes(hex: &str) -> [u8; 20] {
    hex.parse::<Address>().unwrap().into()
}

#[test]
fn an_address_in_one_letter_case_needs_no_checksum() {
    for typed in
        [CHECKSUMMED.to_lowercase(), CHECKSUMMED.to_uppercase(), format!(" {CHECKSUMMED}\n")]
    {
        assert_eq!(parse_address(&typed).unwrap().to_string(), CHECKSUMMED);
    }
}

#[test]
fn a_bad_address_is_refused_with_its_cause() {
    for (typed, code, cause) in [
        (&*CHECKSUMMED.replace("aA", "aa"), "bad-checksum", "checksum"),
        (CHECKSUMMED.trim_end_matches('d'), "bad-address", "39 hex digits"),
        (CHECKSUMMED.trim_start_matches("0x"), "bad-address", "start with 0x"),
        (&CHECKSUMMED.replace('a', "а"), "bad-address", "not a hex digit"),
        (P_ADDRESS, "wrong-address-kind", "P- or X-Chain"),
    ] {
        let problem = parse_address(typed).unwrap_err();
        assert_eq!(problem.code, code);
        assert!(problem.message.contains(cause), "{problem}");
    }
    assert!(parse_hash(CHECKSUMMED).unwrap_err().message.contains("40 hex digits, not 64"));
}

#[test]
fn blockchain_ids_match_their_published_hex() {
    for (cb58, hex) in [
        (MAINNET_C, "0x0427d4b22a2a78bcddd456742caf91b56badbff985ee19aef14573e7343fd652"),
        (
            "yH8D7ThNJkxmtkuv2jgBa4P1Rn3Qpr4pPr7QYNfcdoS6k6HWp",
            "0x7fc93d85c6d62c5b2ac0b519c87010ea5294012d1e407030d6acd0021cac10d5",
        ),
        ("11111111111111111111111111111111LpoYY", &B256::ZERO.to_string()),
    ] {
        assert_eq!(cb58.parse::<Id>().unwrap().0.to_string(), hex);
        assert_eq!(hex.parse::<Id>().unwrap().to_string(), cb58);
        assert_eq!(hex.to_uppercase().parse::<Id>().unwrap().to_string(), cb58);
    }
}

#[test]
fn a_node_id_reads_with_or_without_its_prefix() {
    let node = NodeId(bytes("479f66c8be895830547e70b4b298cafd433dba6e"));
    assert_eq!(node.to_string(), NODE);
    for prefix in ["NodeID-", "nodeid-", ""] {
        assert_eq!(NODE.replace("NodeID-", prefix).parse(), Ok(node));
    }
}

#[test]
fn a_bech32_address_has_the_same_bytes_on_every_chain() {
    let address: AvaxAddress = P_ADDRESS.parse().unwrap();
    assert_eq!(address.bytes, bytes("3cb7d3842e8cee6a0ebd09f1fe884f6861e1b29c"));
    assert_eq!(address.hrp(), "avax");
    assert_eq!(address.on(Chain::X).to_string(), P_ADDRESS.replace("P-", "X-"));
    assert_eq!(P_ADDRESS.to_uppercase().parse(), Ok(address));
    assert_eq!(P_ADDRESS.trim_start_matches("P-").parse(), Ok(address));
}

#[test]
fn one_kind_of_id_is_not_taken_for_another() {
    assert_eq!(refusal::<Id>(NODE).code, "wrong-id-kind");
    assert_eq!(refusal::<NodeId>(MAINNET_C).code, "wrong-id-kind");
    assert_eq!(refusal::<AvaxAddress>(CHECKSUMMED).code, "wrong-address-kind");
    assert_eq!(refusal::<AvaxAddress>(&P_ADDRESS.replace("P-", "Q-")).code, "bad-address");
    let task = TaskId::random().unwrap();
    assert_eq!(task.to_string().parse(), Ok(task));
    assert_eq!(refusal::<ApprovalId>(&task.to_string()).code, "wrong-id-kind");
}

#[test]
fn a_mistyped_id_fails_its_checksum() {
    assert_eq!(refusal::<Id>(&MAINNET_C.replace("Mu3", "Mu4")).code, "bad-checksum");
    assert_eq!(refusal::<NodeId>(&NODE.replace("Xhw", "Xhv")).code, "bad-checksum");
    assert_eq!(refusal::<AvaxAddress>(&P_ADDRESS.replace("jma", "jmq")).code, "bad-checksum");
    assert!(refusal::<Id>("mainnet").message.ends_with("it is too short"));
    assert!(refusal::<Id>("0xa86a").message.ends_with("an EVM chain id"));
    assert!(refusal::<Id>(&"2".repeat(1_000_000)).message.ends_with("it is too long"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_id_survives_being_shown_and_read(short: [u8; 20], long: [u8; 32], hrp in "avax|fuji|local") {
        let (id, node) = (Id(long.into()), NodeId(short));
        let address = AvaxAddress::new(Chain::X, &hrp, short).unwrap();
        prop_assert_eq!(id.to_string().parse(), Ok(id));
        prop_assert_eq!(node.to_string().parse(), Ok(node));
        prop_assert_eq!(address.to_string().parse(), Ok(address));
        prop_assert_eq!(parse_address(&Address::from(short).to_string()), Ok(short.into()));
    }

    #[test]
    fn no_id_is_blamed_on_its_checksum_for_being_of_another_kind(short: [u8; 20], long: [u8; 32], number: u64) {
        let node = NodeId(short).to_string();
        for (text, kind) in [
            (number.to_string(), IdKind::Number),
            (Address::from(short).to_string(), IdKind::EvmAddress),
            (B256::from(long).to_string(), IdKind::Hash),
            (Id(long.into()).to_string(), IdKind::Cb58),
            (node.replace("NodeID-", ""), IdKind::NodeId),
            (node, IdKind::NodeId),
            (AvaxAddress::new(Chain::P, "fuji", short).unwrap().to_string(), IdKind::AvaxAddress),
            (format!("task-{number:016x}"), IdKind::Task),
        ] {
            prop_assert_eq!(IdKind::of(&text), Some(kind));
            let refusals = [
                text.parse::<Id>().err(),
                text.parse::<NodeId>().err(),
                text.parse::<AvaxAddress>().err(),
                text.parse::<TaskId>().err(),
                parse_address(&text).err(),
                parse_hash(&text).err(),
            ];
            for problem in refusals.into_iter().flatten() {
                prop_assert!(problem.code.starts_with("wrong-"), "{problem}");
            }
        }
    }

    #[test]
    fn scraps_are_refused_without_a_panic(scrap in "(0x|NodeID-|P-avax1|task-|)(\\PC{0,9}|[1-9a-z]{0,9})") {
        prop_assert!(scrap.parse::<Id>().is_err() && scrap.parse::<NodeId>().is_err());
        prop_assert!(scrap.parse::<AvaxAddress>().is_err() && scrap.parse::<TaskId>().is_err());
        prop_assert!(parse_address(&scrap).is_err() && parse_hash(&scrap).is_err());
    }
}
