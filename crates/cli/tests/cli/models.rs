//! Tasks that a model drives, over both wire formats and through their faults.

use avalanche_ai_testkit::{
    Anvil, Ran, World,
    model::{
        KEY, ModelServer, Play, Request, Wire, calls, calls_raw, computes, fails, overflows,
        rate_limited, says, stalls,
    },
};
use serde_json::json;

fn objective() -> String {
    format!("How much AVAX does {} hold?", Anvil::ACCOUNTS[0])
}

fn reads_the_balance() -> Play {
    calls("balance_get", json!({ "address": Anvil::ACCOUNTS[0] }))
}

/// A call that needs no node, and is another one in each turn.
fn counts_on() -> Play {
    computes(|request| {
        calls("calculate", json!({ "expression": format!("{} + 1", request.results().len()) }))
    })
}

/// Runs the objective with no node, and with `settings` merged into the config.
fn run(model: &ModelServer, settings: &str) -> Ran {
    let task = World::default().with_model(model).configure(settings).run(&objective());
    assert_eq!(model.rejections(), [""; 0]);
    task
}

#[test]
fn every_provider_reads_answers_and_has_its_tokens_counted() {
    let anvil = Anvil::start();
    for wire in Wire::ALL {
        let script = [reads_the_balance(), says("It holds 10000 AVAX on local.").bytewise()];
        let model = ModelServer::start(wire, script);

        let task = World::on(&anvil).with_model(&model).run(&objective()).ok();

        assert_eq!(task.answer(), "It holds 10000 AVAX on local.");
        assert_eq!(task.fact("balance"), "10000");
        assert!(task.text("/receipt/driver").ends_with("/scripted"));
        let requests = model.requests();
        let input: usize = requests.iter().map(Request::tokens).sum();
        let usage = json!({ "input_tokens": input, "cached_tokens": 20, "output_tokens": 40 });
        assert_eq!(task.json["usage"], usage);
        assert!(requests[0].mentions(&objective()));
        assert_eq!(model.rejections(), [""; 0], "{wire:?}");
    }
}

#[test]
fn every_domains_tools_are_acceptable_and_the_same_in_each_task() {
    for wire in Wire::BOTH {
        let model = ModelServer::start(wire, [says("Nothing to do.").forever()]);
        let world = World::default().with_model(&model);
        let domains = world.cli(&["domains"]).ok();
        let domains = domains.each("/domains", "id");

        for domain in &domains {
            world.cli(&["run", &objective(), "--domain", domain]).ok();
        }
        world.cli(&["run", "Something else", "--domain", domains[0]]).ok();

        // A provider's cache holds only while the start of the prompt stays the same.
        let requests = model.requests();
        let prefix = |request: &Request| (request.system(), request.body["tools"].to_string());
        assert_eq!(prefix(&requests[0]), prefix(&requests[domains.len()]));
    }
}

#[test]
fn a_key_in_the_environment_is_all_the_set_up_needed() {
    let model = ModelServer::start(Wire::DeepSeek, [says("Hello.")]);
    let world =
        World::default().env("DEEPSEEK_API_KEY", KEY).env("DEEPSEEK_BASE_URL", model.base_url());

    assert_eq!(world.run(&objective()).ok().text("/receipt/driver"), "deepseek/deepseek-flash");
}

#[test]
fn a_missing_key_stops_only_what_needs_the_model() {
    let model = ModelServer::start(Wire::Anthropic, []);
    let world = World::default().configure(&model.toml());

    world.run(&objective()).fails(2, "SCRIPTED_MODEL_KEY is not set");
    world.call("calculate", json!({ "expression": "1 + 1" })).ok();
}

#[test]
fn faults_are_retried_in_sight_and_no_tool_runs_twice() {
    for wire in Wire::BOTH {
        let broken = calls("calculate", json!({ "expression": "9 * 9" })).garbled();
        let script = [rate_limited(0), counts_on(), broken, rate_limited(0), says("Done.")];
        let model = ModelServer::start(wire, script);

        let task = run(&model, "").ok();

        assert_eq!((task.answer(), task.tools()), ("Done.", vec!["calculate"]));
        assert_eq!(task.stderr.matches("trying again").count(), 3, "{}", task.stderr);
    }
}

#[test]
fn a_model_that_fails_for_good_loses_nothing_that_was_read() {
    let anvil = Anvil::start();
    for wire in Wire::BOTH {
        let down = fails(503, "Overloaded").with_header("retry-after", "0");
        let model = ModelServer::start(wire, [reads_the_balance(), down.forever()]);
        let world = World::on(&anvil).with_model(&model);

        let task = world.run(&objective()).fails(1, "503: Overloaded (6 attempts)");

        assert_eq!(task.fact("balance"), "10000");
        assert_eq!(task.text("/receipt/status"), "failed");
    }
}

#[test]
fn a_cut_off_refused_or_malformed_reply_runs_none_of_its_calls() {
    for wire in Wire::BOTH {
        for (play, code) in [
            (reads_the_balance().cut_off(), "model-cut-off"),
            (reads_the_balance().refused(), "model-refused"),
            (reads_the_balance().garbled(), "model-malformed"),
            (reads_the_balance().then_resets(), "model-unavailable"),
        ] {
            let task = run(&ModelServer::start(wire, [play]), "model.retries = 0").fails(1, code);

            assert_eq!(task.tools(), [""; 0]);
            assert_eq!(task.text("/receipt/status"), "failed");
        }
    }
}

#[test]
fn a_failed_attempt_counts_towards_the_usage_and_the_budget() {
    for wire in Wire::BOTH {
        let cut = ModelServer::start(wire, [says("It holds").cut_off()]);
        assert_eq!(
            run(&cut, "").exits(1).json["usage"]["input_tokens"],
            cut.requests()[0].tokens()
        );

        let model = ModelServer::start(wire, [says(" "), counts_on(), says("Done.")]);
        let more_than_one = cut.requests()[0].tokens() * 3 / 2;
        let task = run(&model, &format!("limits.max_tokens = {more_than_one}"));
        assert_eq!(task.fails(1, "token-budget").json["usage"]["output_tokens"], 40);
    }
}

#[test]
fn broken_arguments_go_back_to_the_model_while_the_other_calls_run() {
    for wire in Wire::BOTH {
        let mixed = calls_raw("calculate", r#"{"expression": "1 +"#)
            .and_calls("calculate", json!({ "expression": "6 * 7" }));
        let model = ModelServer::start(wire, [mixed, says("Done.")]);

        assert_eq!(run(&model, "").ok().each("/calls", "verdict"), ["deny", "allow"]);

        let results = model.requests()[1].results();
        assert_eq!(results[0].matches("not valid JSON").count(), 1, "{results:?}");
        assert!(results[1].contains("42"), "{results:?}");
    }
}

#[test]
fn a_model_that_loops_is_stopped() {
    for wire in Wire::BOTH {
        let same = calls("calculate", json!({ "expression": "1 + 1" }));
        let task = run(&ModelServer::start(wire, [same.forever()]), "").fails(1, "model-loop");
        assert_eq!(task.tools().len(), 2);

        let model = ModelServer::start(wire, [counts_on().forever()]);
        run(&model, "limits.max_turns = 4").fails(1, "turn-budget");
        assert_eq!(model.requests().len(), 4);

        let model = ModelServer::start(wire, [counts_on().forever()]);
        run(&model, "limits.max_tokens = 100").fails(1, "token-budget");
        assert_eq!(model.requests().len(), 1);
    }
}

#[test]
fn an_overflow_with_nothing_to_shorten_says_what_to_change() {
    for wire in Wire::BOTH {
        run(&ModelServer::start(wire, [overflows()]), "").fails(1, "`context_window`");
    }
}

#[test]
fn a_stalled_model_times_out() {
    for (wire, play) in Wire::BOTH.into_iter().zip([stalls(), reads_the_balance().then_stalls()]) {
        let model = ModelServer::start(wire, [play]);

        let task = run(&model, "model = { retries = 0, idle_timeout = '1s' }");

        assert_eq!(task.fails(1, "sent nothing for 1s").tools(), [""; 0]);
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_cancels_the_task_and_leaves_a_receipt() {
    for wire in Wire::BOTH {
        let model = ModelServer::start(wire, [counts_on(), says("So far").then_stalls()]);
        let world = World::default().with_model(&model);
        let child = world.command(&["run", &objective(), "--json"]).spawn().unwrap();
        model.wait_for_requests(2);

        let interrupt = format!("kill -INT {}", child.id());
        std::process::Command::new("sh").args(["-c", &interrupt]).status().unwrap();
        let task = Ran::from(child.wait_with_output().unwrap()).exits(130);

        assert_eq!((task.answer(), task.tools()), ("", vec!["calculate"]));
        let stored = world.cli(&["tasks", "show", task.id()]);
        assert_eq!(stored.text("/receipt/status"), "cancelled");
    }
}

#[test]
fn the_key_is_in_no_output_file_or_prompt_even_when_the_server_repeats_it() {
    for wire in Wire::BOTH {
        let busy = fails(500, &format!("Busy, {KEY}")).with_header("retry-after", "0");
        let script = [counts_on(), busy, fails(401, &format!("Incorrect API key: {KEY}"))];
        let model = ModelServer::start(wire, script);
        let world = World::default().with_model(&model);

        let task = world.run(&objective()).fails(1, "Incorrect API key: …");

        let others = [&["tasks", "show", task.id()][..], &["doctor"], &["context"]];
        for ran in others.map(|args| world.plain(args)).iter().chain([&task]) {
            assert!(!ran.stdout.contains(KEY) && !ran.stderr.contains(KEY), "{ran:?}");
        }
        assert!(world.home_holds("Incorrect API key") && !world.home_holds(KEY));
        assert!(!model.requests().iter().any(|request| request.mentions(KEY)));
    }
}
