use avalanche_ai_types::{AssetId, Environment};

use crate::{ALICE, networks, problem};

#[test]
fn a_network_is_found_by_name_alias_or_chain_id_and_never_guessed() {
    let all = networks("").unwrap();
    for name in ["fuji", " FUJI ", "Testnet", "43113"] {
        assert_eq!(all.resolve(name).unwrap().name(), "fuji");
    }
    for name in ["fujii", "54321", ""] {
        let refused = problem(all.resolve(name));
        assert_eq!(refused.code, "unknown-network");
        assert!(refused.hint.contains("sandbox, local, fuji, mainnet"));
    }
}

#[test]
fn the_built_in_ids_are_the_published_ones() {
    let all = networks("").unwrap();
    let ids = |name| {
        let it = all.resolve(name).unwrap().primary().unwrap();
        [it.c_chain, it.x_chain, it.avax_asset].map(|id| id.unwrap().to_string())
    };
    let mainnet = [
        "2q9e4r6Mu3U68nU1fYjgbR6JvwrRx36CohpAX5UQxse55x1Q5",
        "2oYMBNV4eNHyqk2fjjV5nVQLDbtmNJzq5s3qs3Lo6ftnC6FByM",
        "FvwEAhmxKfeiG8SnEvq42hc6whRyY3EFYAvebMqDNDGCgxN5Z",
    ];
    let fuji = [
        "yH8D7ThNJkxmtkuv2jgBa4P1Rn3Qpr4pPr7QYNfcdoS6k6HWp",
        "2JVSBoinj9C2J33VntvzYtVJNZdN2NKiwwKjcumHUWEb5DbBrm",
        "U8iRqJoiJm8xZHAacmvYyZVwqQx6uDNtQeP3CQ6fcgQk3JqnK",
    ];
    assert_eq!([ids("mainnet"), ids("fuji")], [mainnet, fuji]);
}

#[test]
fn no_public_default_stays_beside_an_endpoint_of_the_operator() {
    let hosts = |settings: &str| {
        let fuji = networks(&format!("[fuji]\n{settings}")).unwrap().resolve("fuji").unwrap();
        format!("{} {}", fuji.endpoints().join(","), fuji.node_endpoint().unwrap_or("-"))
    };
    assert_eq!(hosts("batch_limit = 5"), "api.avax-test.network api.avax-test.network");
    assert_eq!(hosts("rpc_url = 'http://127.0.0.1:1/key'"), "127.0.0.1:1 -");
    assert_eq!(hosts("rpc_url = 'http://127.0.0.1:1/ext/bc/C/rpc'"), "127.0.0.1:1 127.0.0.1:1");
    assert_eq!(hosts("node_url = 'http://127.0.0.1:2'"), "127.0.0.1:2 127.0.0.1:2");
    assert_eq!(hosts("rpc_urls = ['http://127.0.0.1:3', 'http://127.0.0.1:3/']"), "127.0.0.1:3 -");
}

#[test]
fn environment_and_registry_follow_the_chain_id_and_not_the_name() {
    let all = networks(
        "[local]\nchain_id = 43114\n\
         [MyL1]\nchain_id = 99999\nrpc_url = 'http://127.0.0.1:1'\n\
         [dev]\nchain_id = 99998\nrpc_url = 'http://127.0.0.1:1'\nenvironment = 'testnet'\nnetwork_id = 5",
    )
    .unwrap();
    let environments =
        ["local", "myl1", "dev"].map(|name| all.resolve(name).unwrap().environment());
    assert_eq!(environments, [Environment::Mainnet, Environment::Mainnet, Environment::Testnet]);
    assert!(all.resolve("local").unwrap().asset_id("usdt").is_ok());
    assert_eq!(all.resolve("43114").unwrap().name(), "local");
    assert_eq!(all.resolve("dev").unwrap().hrp(), Some("fuji"));
    assert_eq!(problem(all.resolve("dev").unwrap().asset_id("AVAX")).code, "unknown-token");
}

#[test]
fn the_operator_extends_and_overrides_the_registry() {
    let tables =
        format!("[fuji.tokens.usdc]\naddress = '{ALICE}'\n[fuji.contracts]\nVault = '{ALICE}'");
    let fuji = networks(&tables).unwrap().resolve("fuji").unwrap();
    assert_eq!(fuji.asset_id("USDC").unwrap(), AssetId::Token(ALICE));
    assert_eq!(fuji.asset_id("avax").unwrap(), AssetId::Native);
    assert_eq!(fuji.registry().contract("vault"), Some(ALICE));
    assert!(problem(fuji.asset_id("WAVX")).hint.starts_with("Did you mean `WAVAX`?"));
}

#[test]
fn a_token_has_one_symbol_and_the_operators_wins() {
    let btc = "0x152b9d0FdC40C096757F570A51E494bd4b943E50";
    let tables = format!("[mainnet.tokens.BTCb]\naddress = '{btc}'");
    let registry = networks(&tables).unwrap().resolve("mainnet").unwrap().registry();
    assert_eq!(registry.name_of(btc.parse().unwrap()), Some("BTCb"));
    assert_eq!(registry.token("BTC.b"), None);
}

#[test]
fn every_feed_of_mainnet_has_a_heartbeat() {
    let registry = networks("").unwrap().resolve("mainnet").unwrap().registry();
    for (name, address) in registry.contracts() {
        assert_eq!(registry.heartbeat(address).is_some(), name.starts_with("chainlink-"), "{name}");
    }
}

#[test]
fn settings_that_cannot_be_meant_are_refused_with_their_cause() {
    let url = "rpc_url = 'http://127.0.0.1:1'";
    let cases = [
        (format!("[l1]\n{url}"), "[networks.l1]: `chain_id` is missing"),
        ("[l1]\nchain_id = 7".into(), "`rpc_url` is missing"),
        (format!("[l1]\nchain_id = 43114\n{url}\nenvironment = 'local'"), "cannot be declared"),
        (format!("[l1]\nchain_id = 4311331337\n{url}"), "not be its chain id"),
        (format!("[sandbox]\n{url}"), "runs in this process"),
        ("[fuji]\nchain_id = 7".into(), "public endpoint has chain id 43113"),
        ("[fuji]\n[FUJI]".into(), "two networks"),
        ("[local]\naliases = ['Mainnet']".into(), "two networks"),
        (format!("[43113]\nchain_id = 7\n{url}"), "cannot be a network's name"),
        ("[fuji.heartbeats]\nchainlink-doge-usd = '1h'".into(), "is no listed feed"),
        ("[local]\ntimeout = '0s'".into(), "`timeout`"),
        (format!("[local.tokens.AVAX]\naddress = '{ALICE}'"), "coin's symbol"),
        (
            format!("[local.tokens.T]\naddress = '{}'", ALICE.to_string().replace('F', "f")),
            "checksum",
        ),
    ];
    for (tables, cause) in cases {
        let message = problem(networks(&tables)).message;
        assert!(message.contains(cause), "{tables}: {message}");
    }
}
