//! Conversations.

use avalanche_ai_testkit::{
    Anvil, World,
    model::{ModelServer, Wire, says},
};

#[test]
fn each_turn_is_a_task_and_a_follow_up_stays_on_the_network() {
    let world = World::default();
    let turns = format!("my balance on the sandbox\n\nand {}?\n/exit\nignored", Anvil::ACCOUNTS[2]);

    let chat = world.feed(&["chat", "--json"], &turns).ok();

    assert_eq!(chat.each("/tasks", "status"), ["completed", "completed"]);
    assert_eq!(chat.each("/tasks", "network"), ["sandbox", "sandbox"]);
    assert_eq!(chat.text("/tasks/1/facts/0/subject"), Anvil::ACCOUNTS[2].to_string());
}

#[test]
fn a_line_without_an_end_is_refused() {
    World::default().feed(&["chat", "--json"], &"a".repeat(2 << 20)).fails(2, "a line is over");
}

#[test]
fn a_conversation_goes_on_in_another_process() {
    let model =
        ModelServer::start(Wire::Anthropic, [says("Ask me later."), says("You asked already.")]);
    let world = World::default().with_model(&model);
    let first = world.feed(&["chat", "--json"], "is my validator healthy?").ok();
    assert_eq!(world.cli(&["chat", "--list"]).each("/conversations", "id"), [first.id()]);

    let second = world.feed(&["chat", "--json", "--resume", first.id()], "and now?").ok();

    assert_eq!(second.text("/tasks/0/steps/0/domain"), "validator");
    assert_eq!(model.requests()[1].user_texts()[0], "is my validator healthy?");
    assert!(model.requests()[1].mentions("Ask me later."));
    world.cli(&["chat", "--resume", "chat-0000000000000000"]).fails(2, "unknown-conversation");
}

#[test]
fn a_conversation_keeps_working_past_the_context_window() {
    // The settings claim a far larger window than the server has, so only its refusals tell.
    for wire in Wire::BOTH {
        let long = says("words and more words. ".repeat(300)).forever();
        let model = ModelServer::start(wire, [long]).with_context_window(12_000);
        let world = World::default().with_model(&model).configure("model.context_window = 200000");
        let turns = ["is my validator healthy?"; 12].join("\n");

        let chat = world.feed(&["chat", "--json"], &turns).ok();

        assert_eq!(chat.each("/tasks", "status"), ["completed"; 12]);
        let sent: Vec<_> = model.requests().iter().map(|it| it.user_texts().len()).collect();
        assert!((2..12).contains(sent.last().unwrap()), "{sent:?}");
    }
}
