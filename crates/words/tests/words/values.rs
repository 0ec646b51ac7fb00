use avalanche_ai_types::{Period, Timestamp};
use avalanche_ai_words::{Kind, MY_WALLET};

use crate::{A, B, HASH, read};

#[test]
fn accounts_are_addresses_contacts_and_the_speaker() {
    for (text, accounts) in [
        ("How much AVAX does $A hold?", &[A][..]),
        ("Pay acme corp and ALICE's friend $B.", &["Acme Corp", "Alice", B]),
        ("Which approvals can drain my wallet?", &[MY_WALLET]),
        ("How much USDC do I have?", &[MY_WALLET]),
        ("what's my avax balance", &[MY_WALLET]),
        ("Did we pay $B?", &[MY_WALLET, B]),
        ("balance of my wallet $A", &[A]),
        ("Where is my AVAX? $A", &[A]),
        ("pay bob-2", &[]),
        ("what is in my cold wallet", &[]),
        ("show me the latest block", &[]),
        ("balance of 0x1234", &["0x1234"]),
        ("is 0x8db9…52FC safe", &["0x8db9…52FC"]),
        ("https://snowtrace.io/address/$A", &[A]),
    ] {
        assert_eq!(read(text).accounts(), accounts, "{text}");
    }
}

#[test]
fn the_words_around_a_value_give_its_role() {
    let words = read("From my wallet, send 5 USDC to the address $B with 0.5% slippage");
    assert_eq!(words.account_after(&["to"]), Some(B));
    assert_eq!(words.account_after(&["from"]), Some(MY_WALLET));
    assert_eq!(words.account_after(&["spender"]), None);
    assert_eq!(words.before(Kind::Percent, &["slippage"]), Some("0.5"));
}

#[test]
fn malformed_identifiers_keep_their_kind() {
    let (short, long) = (A.strip_suffix('C').unwrap(), format!("{HASH}f"));
    let words = read(&format!("{short}, {long}, nodeid-7Xhw, P-fuji1qqq and 0xa9059cbb"));
    assert_eq!(words.accounts(), [short]);
    assert_eq!(words.hashes(), [long]);
    assert_eq!(words.node_ids(), ["nodeid-7Xhw"]);
    assert_eq!(words.avax_addresses(), ["P-fuji1qqq"]);
    assert_eq!(words.hex_data(), ["0xa9059cbb"]);
}

#[test]
fn cb58_ids_are_not_numbers() {
    let ids = [
        "2q9e4r6Mu3U68nU1fYjgbR6JvwrRx36CohpAX5UQxse55x1Q5",
        "11111111111111111111111111111111LpoYY",
    ];
    let words = read(&format!("subnet {} or ({})", ids[0], ids[1]));
    assert_eq!(words.ids(), ids);
    assert!(words.numbers().is_empty());
}

#[test]
fn a_person_or_an_exchange_is_not_the_token_of_the_same_name() {
    let symbols = ["USDC", "USDC.e", "JOE"].map(String::from).into();
    let lexicon = avalanche_ai_words::Lexicon { symbols, ..Default::default() };
    for (text, symbols) in [
        ("swap 5 usdc.e for USDC on Trader Joe", &["USDC.e", "USDC"][..]),
        ("pay march.csv for Joe", &[]),
        ("pay march.csv for joe", &[]),
        ("swap 5 usdc for joe on trader joe", &["USDC", "JOE"]),
        ("pay march.csv in JOE", &["JOE"]),
    ] {
        assert_eq!(avalanche_ai_words::Words::parse(text, &lexicon).symbols(), symbols, "{text}");
    }
}

#[test]
fn an_amount_is_never_a_part_of_what_was_typed() {
    for (text, number, symbol) in [
        ("send 1.5 avax to bob", "1.5", "AVAX"),
        ("send 1.5AVAX.", "1.5", "AVAX"),
        ("send -5 AVAX", "-5", "AVAX"),
        ("send .5 AVAX", ".5", "AVAX"),
        ("send 1,250 usdc.e", "1,250", "USDC.e"),
        ("send 1 500 AVAX", "1 500", "AVAX"),
        ("send 1\u{200b}5 AVAX", "15", "AVAX"),
        ("send 1/2 AVAX", "1/2", "AVAX"),
        ("send 1e18 wei", "1e18", "wei"),
        ("send 2k USDC", "2k", "USDC"),
        ("send 2 million of my USDC", "2 million", "USDC"),
        ("send 12.5 T to Alice", "12.5", "T"),
        ("send 7 pepe to Alice", "7", "pepe"),
        ("send 3 JOE to joe", "3", "JOE"),
        ("SEND 3 FOO TO BOB", "3", "FOO"),
        ("send 9 of token $A to $B", "9", A),
        ("buy $50 of AVAX", "50", "USD"),
    ] {
        let words = read(text);
        let amounts: Vec<_> = words.amounts().iter().map(|it| (it.number, it.symbol)).collect();
        assert_eq!(amounts, [(number, symbol)], "{text}");
    }
}

#[test]
fn tickers_are_symbols_and_jargon_is_not() {
    let words = read("Is the ERC-20 sAVAX/usdc or AVAX-PNG pool in a CSV, on the C-Chain RPC?");
    assert_eq!(words.symbols(), ["sAVAX", "USDC", "AVAX", "PNG"]);
    assert!(words.numbers().is_empty());
}

#[test]
fn blocks_are_told_from_other_numbers() {
    for text in ["blocks 10,000 to 15000", "blocks 10000-15000", "from block #10000 to block 15000"]
    {
        assert_eq!(read(text).block_range(), Some((10_000, 15_000)), "{text}");
    }
    let words = read("trace it for 3 hops over the last five blocks, at block 7");
    assert_eq!((words.integers(), words.blocks()), (vec![3], vec![7]));
    assert_eq!((words.count_of("hop"), words.count_of("block")), (Some(3), Some(5)));
}

#[test]
fn periods_are_read_in_digits_and_words() {
    let words = read("for 90 days, a 2-week stake, 24h, the past hour, three months, 1.5 days");
    let hours = [2160, 336, 24, 1, 2160, 36];
    assert_eq!(words.periods(), hours.map(|hours| Period::from_seconds(hours * 3600)));
}

fn now() -> Timestamp {
    "2026-03-11T10:00:00Z".parse().unwrap()
}

#[test]
fn times_are_resolved_against_now_and_unclear_ones_stay_as_typed() {
    for (text, time) in [
        ("at 2026-03-01T14:30:00Z?", "2026-03-01T14:30:00Z"),
        ("at 2026-03-01T14:30:00+02:00", "2026-03-01T12:30:00Z"),
        ("on 2026-03-01 14:30 UTC", "2026-03-01T14:30:00Z"),
        ("on March 1st, 2025 at 3pm", "2025-03-01T15:00:00Z"),
        ("the 24th of Dec", "2025-12-24T00:00:00Z"),
        ("at noon yesterday", "2026-03-10T12:00:00Z"),
        ("3 days ago", "2026-03-08T10:00:00Z"),
        ("last Monday", "2026-03-09T00:00:00Z"),
        ("on 25/12/2025", "2025-12-25T00:00:00Z"),
        ("on 03/04/2025", "03/04/2025"),
        ("on 2026-02-30", "2026-02-30"),
        ("today at 9am EST", "today at 9am EST"),
    ] {
        assert_eq!(read(text).times(now()), [time], "{text}");
    }
    assert!(read("may I see it").times(now()).is_empty());
}

#[test]
fn a_range_covers_whole_days_and_stops_at_now() {
    for (text, from, to) in [
        ("last week", "2026-03-04T10", "2026-03-11T10"),
        ("this week", "2026-03-09T00", "2026-03-11T10"),
        ("yesterday", "2026-03-10T00", "2026-03-11T00"),
        ("Mar 4–6", "2026-03-04T00", "2026-03-07T00"),
        ("in February", "2026-02-01T00", "2026-03-01T00"),
        ("since 1 March", "2026-03-01T00", "2026-03-11T10"),
        ("from 2026-01-01 to 2026-01-31", "2026-01-01T00", "2026-02-01T00"),
    ] {
        let range = (format!("{from}:00:00Z"), format!("{to}:00:00Z"));
        assert_eq!(read(text).time_range(now()), Some(range), "{text}");
    }
}

#[test]
fn paths_and_calls_are_taken_whole() {
    let words = read(r#"Pay "March payroll.csv", check ./l1/genesis.json. And src/T.sol:T?"#);
    assert_eq!(words.files(), ["March payroll.csv", "./l1/genesis.json", "src/T.sol:T"]);

    let words = read(r#"call $A.quote($B, [1, 2], "a,b") and decimals() returns (uint8)"#);
    let calls = words.calls();
    assert_eq!((calls[0].name, &calls[0].arguments[..]), ("quote", &[B, "[1, 2]", "\"a,b\""][..]));
    assert_eq!((calls[1].text, calls[1].arguments.len()), ("decimals() returns (uint8)", 0));
    assert_eq!(words.accounts(), [A]);
}

#[test]
fn a_network_counts_only_where_it_is_chosen() {
    for (text, network) in [
        ("balance on Fuji", Some("fuji")),
        ("deploy it to the sandbox", Some("sandbox")),
        ("mainnet gas price", Some("mainnet")),
        ("on the Avalanche Fuji testnet", Some("fuji")),
        ("height on local?", Some("local")),
        ("on my-l1", Some("my-l1")),
        ("send it on fuji, not on mainnet", Some("fuji")),
        ("did it get to my-l1 from fuji", Some("fuji")),
        ("send it on fujii", Some("fujii")),
        ("send it on Polygon", Some("Polygon")),
        ("balance on chain 54321", Some("54321")),
        ("gas on Avalanche", None),
        ("a local variable on my local machine", None),
        ("is it ready for mainnet", None),
        ("it costs more than on Ethereum", None),
    ] {
        assert_eq!(read(text).network().unwrap(), network, "{text}");
    }
    let both = read("my balance on fuji and mainnet");
    assert_eq!(both.networks(), ["fuji", "mainnet"]);
    assert_eq!(both.network().unwrap_err().code, "ambiguous-network");
}
