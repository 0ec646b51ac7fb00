//! The quirks of chat-completions servers.

use avalanche_ai_model::{Message, Reply, Usage};
use avalanche_ai_testkit::model::{Play, Wire, calls, responds, says};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::session::{Session, calls_of, streams};

fn delta(delta: Value) -> Value {
    json!({ "choices": [{ "delta": delta }] })
}

fn finish(reason: &str) -> Value {
    json!({ "choices": [{ "finish_reason": reason }] })
}

fn fragments(fragments: Value) -> Play {
    let deltas =
        fragments.as_array().unwrap().iter().map(|it| delta(json!({ "tool_calls": [it] })));
    streams(deltas.chain([finish("stop")]))
}

async fn reply_to(play: Play) -> Reply {
    Session::with(Wire::Compatible, "retries = 0", [play]).ask().await.unwrap()
}

#[tokio::test]
async fn fragments_find_their_call_however_the_server_marks_them() {
    let interleaved = json!([
        { "index": 0, "id": "a", "function": { "name": "f", "arguments": "{\"n\"" } },
        { "index": 4_000_000_000u64, "id": "b", "function": { "name": "g", "arguments": null } },
        { "index": 0, "id": "", "function": { "name": "", "arguments": ":1}" } },
        { "index": 4_000_000_000u64, "id": null, "function": { "arguments": "{\"n\":2}" } },
    ]);
    let name_repeated = json!([
        { "index": 0, "id": "a", "function": { "name": "f", "arguments": "{\"n\"" } },
        { "index": 0, "id": "a", "function": { "name": "f", "arguments": ":1}" } },
        { "index": 1, "id": "b" },
        { "index": 1, "function": { "name": "g", "arguments": "{\"n\":2}" } },
        { "index": 2, "function": {} },
    ]);
    let always_zero = json!([
        { "index": 0, "id": "a", "function": { "name": "f", "arguments": "{\"n\":1}" } },
        { "index": 0, "id": "b", "function": { "name": "g", "arguments": "{\"n\":" } },
        { "index": 0, "function": { "arguments": "2}" } },
    ]);
    let by_id = json!([
        { "id": "a", "function": { "name": "f", "arguments": "{\"n\":" } },
        { "id": "b", "function": { "name": "g", "arguments": "{\"n\":2}" } },
        { "id": "a", "function": { "arguments": "1}" } },
    ]);
    let unmarked = json!([
        { "function": { "name": "f", "arguments": "{\"n\":" } },
        { "function": { "arguments": "1}" } },
        { "function": { "name": "g", "arguments": { "n": 2 } } },
    ]);
    for case in [interleaved, name_repeated, always_zero, by_id, unmarked] {
        let reply = reply_to(fragments(case.clone())).await;
        assert_eq!(
            calls_of(&reply),
            [("f", json!({ "n": 1 })), ("g", json!({ "n": 2 }))],
            "{case}"
        );
    }
}

#[tokio::test]
async fn missing_and_repeated_ids_are_replaced() {
    let play = fragments(json!([
        { "index": 0, "id": "call_2", "function": { "name": "f" } },
        { "index": 1, "id": "call_2", "function": { "name": "f" } },
        { "index": 2, "function": { "name": "f" } },
    ]));
    let mut session = Session::new(Wire::Compatible, [play.clone(), play, says("Done.")]);
    let calls = [session.turn().await.message.calls, session.turn().await.message.calls].concat();
    let ids: Vec<String> = calls.into_iter().map(|call| call.id).collect();
    assert_eq!(ids, ["call_2", "call_3", "call_4", "call_5", "call_6", "call_7"]);
    assert_eq!(session.turn().await.message.text, "Done.");
}

#[tokio::test]
async fn comments_crlf_nulls_and_an_empty_finish_reason_are_passed_over() {
    let body = concat!(
        ": keep-alive\r\n\r\n\r\n",
        "data: {\"choices\":null,\"usage\":null,\"error\":null,\"new\":1}\r\n\r\n",
        "data:{\"choices\":[{\"delta\":{\"content\":\"One\"},\"finish_reason\":\"\"}]}\r\n\r\n",
        "data: {\"choices\":[{\"delta\":{\"content\":\" two\",\"tool_calls\":null},\r\n",
        "data: \"finish_reason\":\"stop\"}],\"usage\":{\"prompt_tokens\":7,\"completion_tokens\":2}}\n\n",
        "data: [DONE]\n\ndata: not read\n\n",
    );
    let reply = reply_to(responds(200, body)).await;
    assert_eq!(reply.message.text, "One two");
    assert_eq!(reply.usage, Usage { input: 7, cached: 0, output: 2 });
}

#[tokio::test]
async fn a_call_labelled_finished_at_the_token_limit_counts_as_cut_off() {
    let session =
        Session::with(Wire::Compatible, "max_tokens = 20", [calls("transfer", json!({}))]);
    assert_eq!(session.problem().await.code, "model-cut-off");
}

#[tokio::test]
async fn only_a_known_finish_reason_lets_calls_run() {
    let call = delta(json!({ "tool_calls": [{ "function": { "name": "transfer" } }] }));
    for (ending, code) in [
        (vec![finish("insufficient_system_resource")], "model-unavailable"),
        (vec![], "model-unavailable"),
        (vec![finish("length"), finish("stop")], "model-cut-off"),
        (vec![delta(json!({ "refusal": "I cannot." })), finish("stop")], "model-refused"),
        (
            vec![json!({ "error": { "message": "Out of memory" } }), finish("stop")],
            "model-unavailable",
        ),
    ] {
        let play = streams([call.clone()].into_iter().chain(ending));
        assert_eq!(
            Session::with(Wire::Compatible, "retries = 0", [play]).problem().await.code,
            code
        );
    }
}

#[tokio::test]
async fn deepseek_gets_reasoning_back_on_every_turn_even_when_it_is_forgotten() {
    let script = [calls("balance_get", json!({})), says("1.5"), says("Yes.")];
    let mut session = Session::new(Wire::DeepSeek, script);
    session.turn().await;
    session.turn().await;
    let Message::Assistant(second) = &mut session.messages[3] else { panic!() };
    second.forget_reasoning();
    session.turn().await;
    let messages = &session.last_body()["messages"];
    assert_eq!(messages[2]["reasoning_content"], "Thinking about request 1.");
    assert_eq!(messages[2]["content"], "");
    assert_eq!(messages[4]["reasoning_content"], "");
}

#[tokio::test]
async fn another_server_gets_reasoning_back_in_the_field_that_it_used() {
    for field in ["reasoning", "reasoning_content"] {
        let thinks = streams([delta(json!({ field: "Hm.", "content": "Hi." })), finish("stop")]);
        let mut session = Session::new(Wire::Compatible, [thinks, says("Bye.")]);
        session.turn().await;
        session.turn().await;
        let replayed = json!({ "role": "assistant", "content": "Hi.", field: "Hm." });
        assert_eq!(session.last_body()["messages"][2], replayed);
    }
}

#[tokio::test]
async fn settings_for_a_small_model_are_sent_only_when_set() {
    let keys = "temperature = 0\nparallel_tool_calls = false\nmax_tokens = 256";
    for (keys, expected) in [("", json!([null, null, null])), (keys, json!([0.0, false, 256]))] {
        let mut session = Session::with(Wire::Compatible, keys, [says("Hi.")]);
        session.turn().await;
        let body = session.last_body();
        let sent = ["temperature", "parallel_tool_calls", "max_tokens"].map(|it| body.get(it));
        assert_eq!(json!(sent), expected);
        assert!(body.as_object().unwrap().values().all(|it| !it.is_null()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn inline_thinking_stays_out_of_the_text_wherever_the_pieces_split(
        thinking in proptest::option::of("[a-zé🏔</> \n]{0,20}"),
        answer in "(<t|<b>|)[A-Z]([a-zé🏔 ]|<think>){0,12}",
        size in 1..12usize,
    ) {
        let thought = thinking.map(|it| format!("\n<think>{it}</think>\n\n")).unwrap_or_default();
        let characters: Vec<char> = thought.chars().chain(answer.chars()).collect();
        let pieces = characters.chunks(size).map(|it| delta(json!({ "content": String::from_iter(it) })));
        let session = Session::new(Wire::Compatible, [streams(pieces.chain([finish("stop")]))]);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        prop_assert_eq!(&runtime.block_on(session.ask()).unwrap().message.text, &answer);
        prop_assert_eq!(session.streamed_text(), answer);
    }
}
