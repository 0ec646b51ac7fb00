//! The quirks of the Messages API.

use avalanche_ai_model::{Message, Usage};
use avalanche_ai_testkit::model::{Play, Wire, calls, fails, says};
use serde_json::{Value, json};

use crate::session::{Session, calls_of, streams};

fn whole_blocks(blocks: &Value, ending: impl IntoIterator<Item = Value>) -> Play {
    let starts = blocks.as_array().unwrap().iter().enumerate().map(|(index, block)| {
        json!({ "type": "content_block_start", "index": index, "content_block": block })
    });
    streams(starts.chain(ending))
}

fn stop(reason: &str) -> [Value; 2] {
    let delta = json!({ "type": "message_delta", "delta": { "stop_reason": reason } });
    [delta, json!({ "type": "message_stop" })]
}

fn thoughts(body: &Value) -> Vec<&str> {
    let blocks = body["messages"].as_array().unwrap().iter();
    let blocks = blocks.flat_map(|it| it["content"].as_array().unwrap());
    blocks.filter_map(|it| it["thinking"].as_str()).collect()
}

#[tokio::test]
async fn opaque_blocks_go_back_unchanged_and_in_their_places() {
    let blocks = json!([
        { "type": "redacted_thinking", "data": "c2VjcmV0" },
        { "type": "text", "text": "Looking." },
        { "type": "from_the_future", "payload": [1, 2] },
        { "type": "tool_use", "id": "toolu_1", "name": "balance_get", "input": { "address": "0xa1" } },
    ]);
    let script = [whole_blocks(&blocks, stop("end_turn")), says("1.5")];
    let mut session = Session::new(Wire::Anthropic, script);
    assert_eq!(calls_of(&session.turn().await), [("balance_get", json!({ "address": "0xa1" }))]);
    session.turn().await;
    assert_eq!(session.last_body()["messages"][1]["content"], blocks);
}

#[tokio::test]
async fn thinking_bound_to_an_old_prompt_is_dropped_once_and_for_good() {
    let mut session = Session::new(Wire::Anthropic, [calls("balance_get", json!({})).forever()]);
    session.turn().await;
    session.turn().await;
    assert_eq!(thoughts(&session.last_body()), ["Thinking about request 1."]);

    session.system += " Be brief.";
    session.turn().await;
    assert_eq!(thoughts(&session.last_body()), [""; 0]);
    session.turn().await;
    assert_eq!(thoughts(&session.last_body()), ["Thinking about request 3."]);
    assert_eq!(session.server.rejections(), ["The block is bound to a different conversation."]);
}

#[tokio::test]
async fn forgetting_reasoning_after_compaction_avoids_the_rejection() {
    let mut session = Session::new(Wire::Anthropic, [says("Noted.").forever()]);
    session.turn().await;
    session.messages[0] = Message::User("A summary.".into());
    let Message::Assistant(kept) = &mut session.messages[1] else { panic!() };
    kept.forget_reasoning();
    session.turn().await;
    assert_eq!(session.server.rejections(), [""; 0]);
}

#[tokio::test]
async fn a_rejection_that_outlasts_the_fresh_start_ends_the_attempts() {
    let play = fails(400, "bound to a different conversation").forever();
    let session = Session::new(Wire::Anthropic, [play]);
    assert_eq!(session.problem().await.code, "model-rejected");
    assert_eq!(session.server.requests().len(), 2);
}

#[tokio::test]
async fn the_system_prompt_and_the_newest_message_are_marked_for_caching() {
    let mut session = Session::new(Wire::Anthropic, [says("Hi.").forever()]);
    session.turn().await;
    session.turn().await;
    let (body, mark) = (session.last_body(), json!({ "type": "ephemeral" }));
    assert_eq!(body["system"][0]["cache_control"], mark);
    assert_eq!(body["messages"][2]["content"][0]["cache_control"], mark);
    assert_eq!(body.to_string().matches("cache_control").count(), 2);
    assert_eq!(body.get("temperature").or(body.get("thinking")), None);
}

#[tokio::test]
async fn later_usage_replaces_earlier_usage() {
    let usage = json!({ "input_tokens": 5, "cache_read_input_tokens": 100, "output_tokens": 1 });
    let later = json!({ "input_tokens": 6, "cache_read_input_tokens": null, "output_tokens": 9 });
    let events = [
        json!({ "type": "message_start", "message": { "usage": usage } }),
        json!({ "type": "message_delta", "usage": later }),
    ];
    let blocks = json!([{ "type": "text", "text": "Hi." }]);
    let play = whole_blocks(&blocks, events.into_iter().chain(stop("end_turn")));
    let reply = Session::new(Wire::Anthropic, [play]).ask().await.unwrap();
    assert_eq!(reply.usage, Usage { input: 106, cached: 100, output: 9 });
}

#[tokio::test]
async fn only_a_known_stop_reason_and_a_message_stop_let_calls_run() {
    let blocks = json!([{ "type": "tool_use", "id": "toolu_1", "name": "transfer", "input": {} }]);
    let overloaded = json!({ "type": "error", "error": { "type": "overloaded_error" } });
    let stray = json!({ "type": "content_block_delta", "index": 7, "delta": {} });
    for (ending, code) in [
        (stop("model_context_window_exceeded").to_vec(), "model-cut-off"),
        (stop("pause_turn").to_vec(), "model-unavailable"),
        (stop("tool_use")[..1].to_vec(), "model-unavailable"),
        (vec![overloaded], "model-unavailable"),
        (vec![stray], "model-malformed"),
    ] {
        let session =
            Session::with(Wire::Anthropic, "retries = 0", [whole_blocks(&blocks, ending)]);
        assert_eq!(session.problem().await.code, code);
    }
}
