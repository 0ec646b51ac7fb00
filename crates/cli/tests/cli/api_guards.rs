//! Who may call the server, its limits, and how it is run.

use avalanche_ai_testkit::{
    Served, World,
    model::{ModelServer, Wire, stalls},
};
use serde_json::{Value, json};

use crate::api::{calculate, start};

/// A world with the tokens `viewer`, `operator` and `approver`, each with that role and name.
pub(crate) fn with_team(world: World) -> World {
    ["viewer", "operator", "approver"].into_iter().fold(world, |world, role| {
        let variable = role.to_uppercase();
        let table = format!("server.tokens.{role} = {{ roles = ['{role}'], env = '{variable}' }}");
        world.configure(&table).env(variable, role)
    })
}

#[test]
fn every_route_needs_a_token_with_the_role_that_the_document_names() {
    let world = with_team(World::default());
    let served = Served::start(&world);
    let document = served.get("openapi.json").ok().json;
    let mut open = Vec::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let request = || served.request(&method.to_uppercase(), path);
            let Some(needed) = operation["security"][0]["token"][0].as_str() else {
                open.push(path);
                continue;
            };
            let refused = request().without_token().send().refused(401, "unauthorized");
            assert_eq!(refused.header("www-authenticate"), "Bearer");
            request().token("a-guess").send().refused(401, "unauthorized");
            for role in ["viewer", "operator", "approver"] {
                let lacks = request().token(role).send().json["error"]["code"] == "missing-role";
                assert_eq!(lacks, needed != "viewer" && needed != role, "{role}: {method} {path}");
            }
            let only_reads =
                method == "get" || path.ends_with("/route") || path.ends_with("/check");
            assert_eq!(needed == "viewer", only_reads, "{method} {path}");
        }
    }
    assert_eq!(open, ["/healthz"]);
    served.request("GET", "/healthz").without_token().send().ok();
    served.request("GET", "nothing").without_token().send().refused(401, "unauthorized");
}

#[test]
fn a_printed_token_has_every_role_and_is_not_stored() {
    let world = World::default();
    let served = Served::spawn(&mut Served::command(&world));
    assert_ne!(served.token(), Served::TOKEN);
    assert_eq!(served.get("session").ok().json["roles"], json!(["viewer", "operator", "approver"]));
    calculate(&served, "1+1");
    assert!(!world.home_holds(served.token()));
}

#[test]
fn a_made_token_is_admitted_by_its_digest_and_policy_sees_its_name() {
    let world = World::default();
    let made = world.cli(&["serve", "token", "intern", "--role", "operator"]).ok();
    let world = world.configure(made.text("/config")).policy(
        "[[rule]]\nid = 'no-interns'\nwhy = 'Not yet.'\nverdict = 'deny'\nwhen = { actor = 'http:intern' }",
    );
    let served = Served::spawn(&mut Served::command(&world));
    // With a team's tokens set up, none with every role is printed.
    served.get("session").refused(401, "unauthorized");

    let call = served.request("POST", "calls?wait=true").token(made.text("/token"));
    let task =
        call.body(json!({"tool": "calculate", "arguments": {"expression": "1"}})).send().ok();
    assert_eq!((task.text("/actor"), task.text("/status")), ("http:intern", "denied"));
    let digest = served.request("GET", "session").token(made.text("/sha256"));
    digest.send().refused(401, "unauthorized");
}

#[test]
fn unusable_settings_stop_the_start_and_say_why() {
    let cases = [
        ("tokens.a = { roles = ['viewer'] }", "needs either sha256 or env"),
        ("tokens.a = { roles = ['viewer'], env = 'UNSET' }", "which is not set"),
        ("tokens.a = { roles = [], env = 'SHORT' }", "has no role"),
        ("tokens.a = { roles = ['admin'], env = 'SHORT' }", "unknown variant `admin`"),
        ("tokens.a = { roles = ['viewer'], token = 'x' }", "unknown field `token`"),
        ("tokens.owner = { roles = ['viewer'], env = 'SHORT' }", "cannot name a token"),
        ("hosts = ['https://a.example']", "not a host name"),
        ("hosts = ['a.example']\ntokens.a = { roles = ['viewer'], env = 'SHORT' }", "under 24"),
        (
            "tokens.a = { roles = ['viewer'], env = 'SHORT' }\ntokens.b = { roles = ['operator'], env = 'SHORT' }",
            "the same token",
        ),
    ];
    for (table, fault) in cases {
        let world = World::default().configure(&format!("[server]\n{table}")).env("SHORT", "abc");
        world.cli(&["serve", "--listen", "0"]).fails(2, fault);
    }
    let world = World::default();
    let served = Served::start(&world);
    let taken = served.url().trim_start_matches("http://");
    world.cli(&["serve", "--listen", taken]).fails(1, "cannot-listen");
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_with_the_token() {
    let world = World::default().configure("server.hosts = ['treasury.example']");
    let served = Served::start(&world);
    for path in ["tasks", "/", "/healthz"] {
        let with = |name, value: &str| served.request("GET", path).header(name, value).send();
        for host in ["evil.example", "localhost.evil.example", "a@localhost", "192.0.2.1", ""] {
            with("host", host).refused(403, "foreign-host");
        }
        for origin in ["https://evil.example", "null", "http://127.0.0.1:1", "http://localhost"] {
            let refused = with("origin", origin).refused(403, "foreign-origin");
            assert_eq!(refused.header("access-control-allow-origin"), "");
        }
        for host in ["localhost:8000", "[::1]:8000", "Treasury.example"] {
            with("host", host).ok();
        }
        with("origin", served.url()).ok();
    }
}

#[test]
fn every_refusal_is_the_error_document_and_leaves_no_task() {
    let world = World::default();
    let served = Served::start(&world);
    let post = |body: &str| served.request("POST", "tasks").body(body).send();
    let deep = format!(r#"{{"objective": {}"#, "[".repeat(100_000));
    for body in
        ["", "{", r#"["x"]"#, "{}", r#"{"objective": 1}"#, r#"{"objective": "x", "to": 1}"#, &deep]
    {
        post(body).refused(400, "bad-request");
    }
    post("\u{feff}{\"objective\": \" \"}\r\n").refused(400, "empty-objective");
    post(&json!({"objective": "x".repeat(3 << 20)}).to_string()).refused(413, "too-large");
    for path in [
        "tasks?limit=0",
        "tasks?limit=201",
        "tasks?status=odd",
        "tasks?stats=1",
        "tasks/1",
        "tasks/%FF",
    ] {
        served.get(path).refused(400, "bad-request");
    }
    for part in ["", "/events", "/timeline", "/bundle"] {
        served.get(&format!("tasks/task-0000000000000000{part}")).refused(404, "unknown-task");
    }
    served.get("nothing").refused(404, "unknown-route");
    served.post("/nothing", json!({})).refused(404, "unknown-route");
    let wrong = served.request("DELETE", "tasks").send().refused(405, "bad-method");
    assert!(wrong.header("allow").contains("POST"));
    assert!(served.get("tasks").each("/tasks", "id").is_empty());
}

#[test]
fn a_full_server_refuses_a_task_until_one_ends() {
    let model = ModelServer::start(Wire::Compatible, [stalls()]);
    let world = World::default().with_model(&model).configure("server.max_tasks = 1");
    let served = Served::start(&world);
    let task = start(&served);

    let refused = served.post("calls", json!({"tool": "calculate"})).refused(429, "too-many-tasks");
    assert_eq!(refused.header("retry-after"), "1");
    assert!(served.get("/metrics").ok().body.contains("\navalanche_ai_tasks_running 1\n"));
    served.post(&format!("{task}/cancel"), json!({})).ok();
    calculate(&served, "1+1");

    let metrics = served.get("/metrics").body;
    for sample in [
        r#"tasks_total{status="cancelled"} 1"#,
        r#"http_requests_total{route="callTool",status="429"} 1"#,
        r#"http_request_seconds_bucket{route="callTool",le="+Inf"} 2"#,
    ] {
        assert!(metrics.contains(&format!("\navalanche_ai_{sample}\n")), "{sample}: {metrics}");
    }
}

#[test]
fn the_dashboard_needs_no_token_and_comes_with_a_strict_policy() {
    let world = World::default();
    let served = Served::start(&world);
    let get = |path| served.request("GET", path).without_token();
    let page = get("/").send().ok();
    assert!(page.header("content-type").starts_with("text/html"));
    assert_eq!(page.header("cache-control"), "no-cache");
    assert_eq!(get("/tasks/task-0000000000000000").send().ok().body, page.body);
    get("/assets/gone.js").send().refused(404, "unknown-route");
    get("/").header("if-none-match", page.header("etag")).send().status(304);
    for (accepted, encoding) in [("br, gzip", "gzip"), ("gzip;q=0", ""), ("identity", "")] {
        assert_eq!(
            get("/").header("accept-encoding", accepted).send().header("content-encoding"),
            encoding
        );
    }

    let refused = get("tasks").send();
    assert_eq!(refused.header("cache-control"), "no-store");
    for answered in [page, refused] {
        let policy = answered.header("content-security-policy");
        assert!(
            policy.starts_with("default-src 'none';") && policy.contains("frame-ancestors 'none'")
        );
        assert!(!policy.contains("unsafe") && !policy.contains("http"));
        assert_eq!(answered.header("x-content-type-options"), "nosniff");
    }
}

#[cfg(unix)]
#[test]
fn a_stopping_server_finishes_its_tasks_and_has_logged_no_secret() {
    use avalanche_ai_testkit::{Anvil, Proxy};

    let anvil = Anvil::start();
    let slow = Proxy::start(anvil.url());
    slow.latency(std::time::Duration::from_secs(1));
    let world = World::at(slow.url());
    let served = Served::start(&world);
    served.request("GET", "tasks?search=hunter2").token("hunter2").send().status(401);
    served.post("tasks", json!({"hunter2": "hunter2"})).status(400);
    served.get("tasks/hunter2").status(400);
    let task = served.post("calls", json!({"tool": "network_status"})).status(202);

    served.ask_to_stop();
    let (code, log) = served.ended();
    assert_eq!(code, Some(0));
    assert_eq!(world.cli(&["tasks", "show", task.text("/id")]).text("/status"), "completed");
    assert!(log.iter().all(|line| !line.contains("hunter2") && !line.contains(Served::TOKEN)));
    let log: Vec<Value> = log.iter().map(|line| line.parse().unwrap()).collect();
    let call = log.iter().find(|line| line["route"] == "callTool").unwrap();
    assert_eq!((&call["actor"], &call["status"]), (&json!("http:owner"), &json!(202)));
    assert_eq!(log.last().unwrap()["event"], "stopped");
}
