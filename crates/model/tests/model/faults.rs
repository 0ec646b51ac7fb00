//! Errors, retries and time-outs.

use std::time::Duration;

use avalanche_ai_model::ModelError;
use avalanche_ai_testkit::model::{
    KEY, KEY_VARIABLE, Wire, calls, fails, rate_limited, responds, says, stalls,
};
use futures::future::join_all;
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::session::{Session, model, streams};

#[tokio::test]
async fn a_passing_fault_is_retried_and_leaves_nothing_behind() {
    let half = says("Half").and_calls("transfer", json!({}));
    let statuses = [408, 409, 429, 500, 503, 529].map(|status| fails(status, "Busy"));
    let others = [
        half.clone().then_resets(),
        half.clone().unfinished(),
        half.garbled(),
        says(" "),
        calls("", json!({})),
        responds(200, "not an event stream\n"),
        responds(502, "<html>Bad gateway</html>"),
        fails(400, "Odd").with_header("x-should-retry", "true"),
    ];
    let faults = statuses.into_iter().chain(others);
    let cases = faults.flat_map(|fault| Wire::BOTH.map(|wire| (wire, fault.clone())));
    join_all(cases.map(async |(wire, fault)| {
        let session = Session::new(wire, [fault, says("Whole.")]);
        let message = session.ask().await.unwrap().message;
        assert_eq!((&*message.text, message.calls.len()), ("Whole.", 0));
        assert_eq!(session.streamed_text(), "Whole.");
        let requests = session.server.requests();
        assert_eq!(requests[0].body, requests[1].body);
    }))
    .await;
}

#[tokio::test]
async fn a_lasting_fault_is_reported_at_once_in_the_servers_words() {
    let quota = r#"{"error":{"message":"Pay up","code":"insufficient_quota"}}"#;
    for (play, code, words) in [
        (fails(400, "Bad tools"), "model-rejected", "answered 400: Bad tools"),
        (fails(401, "Bad key"), "model-auth", "Bad key"),
        (fails(402, "No balance"), "model-quota", "No balance"),
        (fails(403, "Not yours"), "model-auth", "Not yours"),
        (responds(429, quota), "model-quota", "Pay up"),
        (responds(404, r#"{"error":"No such model"}"#), "model-rejected", ": No such model"),
        (responds(422, r#"{"message":"Bad field"}"#), "model-rejected", ": Bad field"),
        (responds(400, "plain\n\u{1b}[2Jtext"), "model-rejected", ": plain [2Jtext"),
        (responds(200, r#"{"error":{"message":"Inside"}}"#), "model-rejected", ": Inside"),
        (responds(200, "<html>\nHome\n</html>"), "model-rejected", "no event stream"),
        (fails(500, "No").with_header("x-should-retry", "false"), "model-rejected", ": No"),
        (rate_limited(3600), "model-rate-limited", "a wait of 1h"),
    ] {
        let session = Session::new(Wire::DeepSeek, [play.forever()]);
        let problem = session.problem().await;
        assert_eq!(problem.code, code, "{problem}");
        assert!(problem.message.contains(words), "{problem}");
        assert_eq!(session.server.requests().len(), 1);
    }
}

#[tokio::test]
async fn retries_wait_as_long_as_the_server_asks_and_then_run_out() {
    let busy = fails(503, "Busy").with_header("retry-after-ms", "20");
    let session = Session::with(Wire::Anthropic, "retries = 2", [rate_limited(1), busy.forever()]);
    assert!(session.problem().await.message.ends_with("answered 503: Busy (3 attempts)"));
    let delays = [Duration::from_secs(1), Duration::from_millis(20)];
    assert_eq!(*session.delays.lock().unwrap(), delays);
}

#[tokio::test]
async fn overflow_is_known_by_status_code_or_words_but_never_in_a_rate_limit() {
    for play in [
        fails(413, "Too big"),
        fails(500, "Prompt Is Too Long"),
        responds(400, r#"{"error":{"message":"No","code":"context_length_exceeded"}}"#),
        responds(200, "data: {\"error\":{\"code\":400,\"message\":\"prompt too long\"}}\n\n"),
    ] {
        assert_eq!(Session::new(Wire::OpenAi, [play]).ask().await, Err(ModelError::Overflow));
    }
    let session = Session::with(Wire::OpenAi, "retries = 0", [fails(429, "prompt is too long")]);
    assert_eq!(session.problem().await.code, "model-rate-limited");
}

#[tokio::test]
async fn silence_times_out_before_and_within_a_reply() {
    join_all([stalls(), says("Half").then_stalls()].map(async |play| {
        let session = Session::with(Wire::DeepSeek, "retries = 0\nidle_timeout = \"1s\"", [play]);
        let problem = session.problem().await;
        assert_eq!(problem.code, "model-timeout");
        assert!(problem.message.ends_with("sent nothing for 1s"), "{problem}");
    }))
    .await;
}

#[tokio::test]
async fn keep_alive_comments_hold_off_the_time_out() {
    let play = says("At last.").queued_for(Duration::from_secs(4));
    let session = Session::with(Wire::DeepSeek, "retries = 0\nidle_timeout = \"3s\"", [play]);
    assert_eq!(session.ask().await.unwrap().message.text, "At last.");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn dropping_the_future_hangs_up() {
    let session = Session::new(Wire::Anthropic, [says("Half").then_stalls()]);
    let first_text = async {
        while session.streamed_text().is_empty() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::select! {
        reply = session.ask() => panic!("{reply:?}"),
        () = first_text => session.server.wait_for_hang_up(),
    }
}

#[tokio::test]
async fn a_server_that_is_off_is_named_by_its_host_alone() {
    // Bound and not listening: the port refuses connections, and nobody else can take it.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let host = socket.local_addr().unwrap();
    let toml = format!("[model]\nprovider='ollama'\nname='m'\nbase_url='http://{host}/hidden/v1'");
    let model = model(&toml, &[]).unwrap().unwrap();
    let problem = Session { model, ..Session::new(Wire::Ollama, []) }.problem().await;
    assert_eq!(problem.code, "model-unreachable");
    assert!(problem.message.starts_with(&format!("the model at {host} cannot")), "{problem}");
    assert!(problem.message.ends_with("(3 attempts)") && !problem.message.contains("hidden"));
}

#[tokio::test]
async fn a_key_or_url_that_the_server_repeats_is_left_out() {
    for wire in Wire::BOTH {
        let mut session = Session::new(wire, [fails(400, &format!("{} {KEY}", "x".repeat(480)))]);
        assert!(!session.problem().await.message.contains("sk-"));

        let (toml, base) = (session.server.toml(), session.server.base_url());
        session.model = model(&toml, &[(KEY_VARIABLE, "sk-wrong")]).unwrap().unwrap();
        assert!(session.problem().await.message.ends_with(" …"));

        let toml = toml.replace(&base, &format!("{base}/path-secret?key=query-secret"));
        session.model = model(&toml, &session.server.env()).unwrap().unwrap();
        let problem = session.problem().await;
        assert!(
            problem.message.contains("404") && !problem.message.contains("secret"),
            "{problem}"
        );
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = Session::new(Wire::Anthropic, [says("Thanks for the key.")]);
    let target = format!("{}/v1/messages", elsewhere.server.base_url());
    let session =
        Session::new(Wire::Anthropic, [responds(307, "").with_header("location", &target)]);
    assert_eq!(session.problem().await.code, "model-rejected");
    assert!(elsewhere.server.requests().is_empty());
}

#[tokio::test]
async fn a_stream_that_only_grows_is_given_up() {
    let comment = format!(": {}\n", "x".repeat(1 << 20));
    let session = Session::new(Wire::Compatible, [responds(200, comment.repeat(64))]);
    assert!(session.problem().await.message.contains("limit of 64 MiB of stream"));
}

/// An event with the fields of both formats, each holding what it may not.
fn any_event() -> impl Strategy<Value = Value> {
    let kinds = ["message_start", "content_block_start", "content_block_delta", "message_delta"];
    let parts = ["text", "text_delta", "tool_use", "input_json_delta", "thinking_delta"];
    let values = json!([null, 0, 1, -1, u64::MAX, 0.5, "", "é<think>", "{", "{}", [], [[]], {}]);
    let value = select(values.as_array().unwrap().clone());
    (select(kinds.to_vec()), select(parts.to_vec()), vec(value, 5)).prop_map(|(kind, part, it)| {
        let [index, id, name, text, count] = &it[..] else { return Value::Null };
        let call = json!({"index": index, "id": id, "function": {"name": name, "arguments": text}});
        let part = json!({
            "type": part, "id": id, "name": name, "text": text, "partial_json": text,
            "thinking": text, "content": text, "tool_calls": [call],
        });
        let usage = json!({
            "input_tokens": count, "cache_read_input_tokens": count, "output_tokens": count,
            "prompt_tokens": count, "prompt_cache_hit_tokens": index,
        });
        json!({
            "type": kind, "index": index, "content_block": part, "delta": part, "usage": usage,
            "message": {"usage": usage}, "choices": [{"delta": part}],
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_stream_gives_a_call_without_a_name_or_an_id(wire in select(&Wire::BOTH), events in vec(any_event(), 0..5)) {
        let end = json!({
            "type": "message_delta", "delta": {"stop_reason": "end_turn"}, "choices": [{"finish_reason": "stop"}],
        });
        let play = streams(events.into_iter().chain([end, json!({"type": "message_stop"})]));
        let session = Session::with(wire, "retries = 0", [play]);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        for call in runtime.block_on(session.ask()).iter().flat_map(|it| &it.message.calls) {
            prop_assert!(!call.name.is_empty() && !call.id.is_empty());
        }
    }
}
