use avalanche_ai_http::Endpoint;

fn endpoint(text: &str) -> Endpoint {
    text.parse().unwrap()
}

#[test]
fn an_endpoint_shows_only_its_host_and_port() {
    let keyed = endpoint(" https://me:secret@node.example:8443/secret?key=secret#secret ");
    assert_eq!(format!("{keyed} {keyed:?}"), "node.example:8443 node.example:8443");
    assert_eq!(endpoint("http://[::1]/secret").to_string(), "[::1]");
    assert!(keyed.is_tls() && !endpoint("HTTP://node.example").is_tls());
}

#[test]
fn a_bad_url_is_refused_without_being_repeated() {
    for text in
        ["node.example/secret", "localhost:8545/secret", "wss://a/secret", "http://:1/secret"]
    {
        let problem = text.parse::<Endpoint>().unwrap_err();
        assert_eq!(problem.code, "bad-url");
        assert!(!format!("{problem:#}").contains("secret"), "{problem}");
    }
}

#[test]
fn joining_keeps_the_path_and_the_query() {
    for (base, joined) in [
        ("http://a", "http://a/ext/info"),
        ("http://a/v1/", "http://a/v1/ext/info"),
        ("http://a/k%2Fey?key=1", "http://a/k%2Fey/ext/info?key=1"),
    ] {
        assert_eq!(endpoint(base).join("/ext/info").expose().as_str(), joined);
    }
}

#[test]
fn only_this_machine_is_loopback() {
    for host in ["LOCALHOST", "127.0.0.1", "127.8.8.8:80", "[::1]"] {
        assert!(endpoint(&format!("http://{host}")).is_loopback(), "{host}");
    }
    for host in ["localhost.example", "127.0.0.1.example", "localhost@example", "192.0.2.1"] {
        assert!(!endpoint(&format!("http://{host}")).is_loopback(), "{host}");
    }
}
