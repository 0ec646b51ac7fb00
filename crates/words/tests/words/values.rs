use avalanche_ai_types::Period;
use avalanche_ai_words::{Call, Kind, MY_WALLET, Words};

use crate::{A, B, HASH, read};

fn texts(words: &Words, kind: Kind) -> Vec<&str> {
    words.of(kind).map(|it| it.text.as_str()).collect()
}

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
fn malformed_identifiers_keep_their_kind() {
    let (short, long) = (A.strip_suffix('C').unwrap(), format!("{HASH}f"));
    let words = read(&format!("{short}, {long}, nodeid-7Xhw, P-fuji1qqq and 0xa9059cbb"));
    assert_eq!(words.accounts(), [short]);
    assert_eq!(texts(&words, Kind::Hash), [long]);
    assert_eq!(texts(&words, Kind::NodeId), ["nodeid-7Xhw"]);
    assert_eq!(texts(&words, Kind::AvaxAddress), ["P-fuji1qqq"]);
    assert_eq!(texts(&words, Kind::Hex), ["0xa9059cbb"]);
}

#[test]
fn cb58_ids_are_not_numbers() {
    let ids = [
        "2q9e4r6Mu3U68nU1fYjgbR6JvwrRx36CohpAX5UQxse55x1Q5",
        "11111111111111111111111111111111LpoYY",
    ];
    let words = read(&format!("subnet {} or ({})", ids[0], ids[1]));
    assert_eq!(texts(&words, Kind::Id), ids);
    assert!(texts(&words, Kind::Number).is_empty());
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
        assert_eq!(texts(&Words::parse(text, &lexicon), Kind::Symbol), symbols, "{text}");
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
    assert_eq!(texts(&words, Kind::Symbol), ["sAVAX", "USDC", "AVAX", "PNG"]);
    assert!(texts(&words, Kind::Number).is_empty());
}

#[test]
fn periods_are_read_in_digits_and_words() {
    let words = read("for 90 days, a 2-week stake, 24h, the past hour, three months, 1.5 days");
    let hours = [2160, 336, 24, 1, 2160, 36];
    assert_eq!(words.periods(), hours.map(|hours| Period::from_seconds(hours * 3600)));
}

#[test]
fn paths_and_calls_are_taken_whole() {
    let words = read(r#"Pay "March payroll.csv", check ./l1/genesis.json. And src/T.sol:T?"#);
    assert_eq!(words.files(), ["March payroll.csv", "./l1/genesis.json", "src/T.sol:T"]);

    let words = read(r#"call $A.quote($B, [1, 2], "a,b") and decimals() returns (uint8)"#);
    let calls: Vec<_> = texts(&words, Kind::Call).into_iter().map(Call::new).collect();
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
