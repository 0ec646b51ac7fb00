use avalanche_ai_http::{BodyError, Endpoint, client, describe, read_body};
use reqwest::Response;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::TcpListener,
};

/// Asks a server that sends `response` once and hangs up.
async fn get(response: &'static str) -> reqwest::Result<Response> {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/secret", listener.local_addr().unwrap());
    tokio::spawn(async move {
        let mut lines = BufReader::new(listener.accept().await.unwrap().0).lines();
        while lines.next_line().await.unwrap().is_some_and(|line| !line.is_empty()) {}
        lines.get_mut().write_all(response.as_bytes()).await.unwrap();
    });
    let endpoint: Endpoint = url.parse().unwrap();
    client(&endpoint).unwrap().get(endpoint.expose()).send().await
}

#[tokio::test]
async fn a_body_is_read_up_to_its_limit() {
    let read =
        async |limit| read_body(get("HTTP/1.1 200 OK\r\n\r\n12345").await.unwrap(), limit).await;
    assert_eq!(read(5).await.unwrap(), b"12345");
    assert!(matches!(read(4).await, Err(BodyError::TooLarge)));
}

#[tokio::test]
async fn a_body_that_ends_early_is_broken() {
    let response = get("HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\n12345").await.unwrap();
    assert!(matches!(read_body(response, 100).await, Err(BodyError::Broken(_))));
}

#[tokio::test]
async fn a_redirect_is_returned_and_not_followed() {
    let response = get("HTTP/1.1 307 Moved\r\nlocation: /elsewhere\r\n\r\n").await.unwrap();
    assert_eq!(response.status(), 307);
}

#[tokio::test]
async fn a_failure_is_described_by_its_cause_and_not_its_url() {
    let cause = describe(get("").await.unwrap_err());
    assert!(cause.contains("connection closed") && !cause.contains("secret"), "{cause}");
}
