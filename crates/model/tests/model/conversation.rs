//! What holds on every provider.

use avalanche_ai_model::{AssistantMessage, Message, ModelError, ToolCall, Usage};
use avalanche_ai_testkit::model::{Wire, calls, calls_raw, computes, says};
use serde_json::json;

use crate::session::{Session, calls_of};

#[tokio::test]
async fn calls_and_their_results_go_round_with_every_provider() {
    for wire in Wire::ALL {
        let (first, second) = (json!({ "address": "0xa1" }), json!({ "address": "0xb2" }));
        let mut session = Session::new(
            wire,
            [
                calls("balance_get", first.clone()).and_calls("balance_get", second.clone()),
                computes(|request| says(format!("Each holds {}.", request.last_result()))),
                says("The same."),
            ],
        );
        let reply = session.turn().await;
        assert_eq!(calls_of(&reply), [("balance_get", first), ("balance_get", second)]);
        let request = session.server.requests().remove(0);
        assert_eq!(reply.usage, Usage { input: request.tokens() as u64, cached: 10, output: 20 });
        assert_eq!(request.system(), "Be exact.");
        assert_eq!(request.tools(), ["balance_get"]);

        assert_eq!(session.turn().await.message.text, "Each holds 1.5 AVAX.");
        assert_eq!(*session.streamed.lock().unwrap(), ["Each ho", "lds 1.5", " AVAX."]);
        session.turn().await;
        assert_eq!(session.server.requests()[2].user_texts(), ["How much?", "And now?"]);
        assert_eq!(session.server.rejections(), [""; 0], "{wire:?}");
    }
}

#[tokio::test]
async fn a_stored_conversation_moves_between_providers() {
    for (from, to) in Wire::ALL.into_iter().flat_map(|from| Wire::ALL.map(|to| (from, to))) {
        let mut before = Session::new(from, [calls("balance_get", json!({})), says("1.5")]);
        before.turn().await;
        before.turn().await;
        let after = Session { messages: before.messages, ..Session::new(to, [says("Still.")]) };
        assert_eq!(after.ask().await.unwrap().message.text, "Still.", "{from:?} to {to:?}");
        assert_eq!(after.server.rejections(), [""; 0]);
    }
}

#[test]
fn the_stored_form_of_a_conversation_stays_readable() {
    let stored = json!([
        { "user": "How much?" },
        { "assistant": {
            "text": "",
            "calls": [
                { "id": "a", "name": "balance_get", "arguments": { "Ok": {} } },
                { "id": "b", "name": "balance_get", "arguments": { "Err": "not JSON" } },
            ],
            "reasoning": { "text": { "field": "reasoning_content", "text": "Hm." } },
        } },
        { "results": [{ "id": "a", "content": "1.5", "is_error": false }] },
        { "assistant": {
            "text": "1.5",
            "reasoning": { "blocks": { "blocks": [], "fresh_start": true } },
        } },
    ]);
    let messages: Vec<Message> = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(json!(messages), stored);
}

#[tokio::test]
async fn characters_split_between_reads_arrive_whole() {
    for wire in Wire::BOTH {
        let play = says("1,5 € 日本 🏔").and_calls("balance_get", json!({ "memo": "naïve 🏔" }));
        let session = Session::new(wire, [play.bytewise()]);
        let reply = session.ask().await.unwrap();
        assert_eq!(session.streamed_text(), "1,5 € 日本 🏔");
        assert_eq!(calls_of(&reply), [("balance_get", json!({ "memo": "naïve 🏔" }))]);
    }
}

#[tokio::test]
async fn broken_arguments_are_never_repaired_and_do_not_spoil_later_requests() {
    for wire in Wire::BOTH {
        for (arguments, fault) in
            [(r#"{"amount": "1"#, "not valid JSON"), ("[1]", "not a JSON object")]
        {
            let mut session =
                Session::new(wire, [calls_raw("transfer", arguments), says("Sorry.")]);
            assert!(session.turn().await.message.calls[0].arguments.is_err());
            session.turn().await;
            assert!(session.server.requests()[1].last_result().contains(fault));
            assert_eq!(session.server.rejections(), [""; 0]);
        }
    }
}

#[tokio::test]
async fn no_arguments_are_an_empty_object() {
    for wire in Wire::BOTH {
        let reply = Session::new(wire, [calls_raw("chain_status", "")]).ask().await.unwrap();
        assert_eq!(calls_of(&reply), [("chain_status", json!({}))]);
    }
}

#[tokio::test]
async fn a_made_up_tool_name_does_not_spoil_later_requests() {
    for wire in Wire::BOTH {
        let mut session = Session::new(wire, [calls("functions.pay now", json!({})), says("No.")]);
        assert_eq!(session.turn().await.message.calls[0].name, "functions.pay now");
        assert_eq!(session.turn().await.message.text, "No.");
    }
}

#[tokio::test]
async fn a_cut_off_or_refused_reply_gives_no_call_and_is_not_retried() {
    for wire in Wire::BOTH {
        let pays = calls("transfer", json!({ "amount": "1" }));
        let session = Session::new(wire, [pays.clone().cut_off(), pays.refused()]);
        assert_eq!(session.problem().await.code, "model-cut-off");
        assert_eq!(session.problem().await.code, "model-refused");
        assert_eq!(session.server.requests().len(), 2);
    }
}

#[tokio::test]
async fn a_prompt_past_the_window_is_an_overflow_and_a_shorter_one_fits() {
    for wire in Wire::ALL {
        let session = Session::new(wire, [says("Fits.")]);
        let mut session = Session { server: session.server.with_context_window(500), ..session };
        session.system = "long ".repeat(500);
        assert_eq!(session.ask().await, Err(ModelError::Overflow));
        session.system.clear();
        assert_eq!(session.turn().await.message.text, "Fits.");
    }
}

#[tokio::test]
async fn schemas_are_sent_in_the_shape_that_all_providers_accept() {
    let mut session = Session::new(Wire::Anthropic, [says("Fine.")]);
    session.tools[0].schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "oneOf": [
            { "properties": { "by": { "const": "id" }, "id": { "type": "string" } } },
            { "properties": { "by": { "const": "tags" }, "tags": { "type": ["array", "null"] } } },
        ],
    });
    session.turn().await;
    let properties = json!({
        "by": { "anyOf": [{ "const": "id" }, { "const": "tags" }] },
        "id": { "type": "string" },
        "tags": { "type": ["array", "null"], "items": {} },
    });
    let sent = &session.last_body()["tools"][0]["input_schema"];
    assert_eq!(*sent, json!({ "type": "object", "properties": properties }));
}

#[tokio::test]
async fn a_prompt_without_tools_names_none() {
    for wire in Wire::BOTH {
        let mut session = Session::with(wire, "parallel_tool_calls = false", [says("Summary.")]);
        session.tools.clear();
        session.turn().await;
        for field in ["tools", "tool_choice", "parallel_tool_calls"] {
            assert_eq!(session.last_body().get(field), None);
        }
    }
}

#[tokio::test]
async fn a_call_without_a_result_is_rejected_as_the_real_services_do() {
    for wire in Wire::BOTH {
        let mut session = Session::new(wire, [says("Unreached.")]);
        let call =
            ToolCall { id: "a".into(), name: "balance_get".into(), arguments: Ok(json!({})) };
        let turn = AssistantMessage { calls: vec![call], ..AssistantMessage::default() };
        session.messages.extend([Message::Assistant(turn), Message::User("Well?".into())]);
        assert_eq!(session.problem().await.code, "model-rejected");
        assert_eq!(session.server.rejections(), ["a tool call has no result"]);
    }
}

#[tokio::test]
async fn replies_past_the_limits_of_size_are_refused() {
    for wire in Wire::BOTH {
        let many = |count| (0..count).fold(says(""), |play, _| play.and_calls("t", json!({})));
        let session = Session::new(wire, [many(128), many(129), says("x".repeat((4 << 20) + 1))]);
        assert_eq!(session.ask().await.unwrap().message.calls.len(), 128);
        assert!(session.problem().await.message.contains("limit of 128 calls"));
        assert!(session.problem().await.message.contains("limit of 4 MiB"));
    }
}
