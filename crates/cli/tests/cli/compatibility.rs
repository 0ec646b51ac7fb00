//! What earlier versions offered and stored. The fixtures in tests/released only ever grow.

use std::{collections::BTreeSet, fs, path::Path};

use avalanche_ai_testkit::{World, root};
use serde_json::Value;

fn released(path: &str) -> std::path::PathBuf {
    root().join("crates/cli/tests/released").join(path)
}

/// Each command and flag, as the help lists them.
fn commands(world: &World, path: &[&str], found: &mut BTreeSet<String>) {
    let help = world.plain(&[path, &["--help"]].concat()).ok().stdout;
    let entries = |heading: &str| {
        let section =
            help.split("\n\n").filter(|it| it.starts_with(heading)).collect::<Vec<_>>().join("\n");
        let names = section.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        names
            .filter(|name| !name.is_empty() && *name != "help")
            .map(str::to_owned)
            .collect::<Vec<_>>()
    };
    let options = help.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
    let flags = options.filter_map(|line| line.split(' ').find(|word| word.starts_with("--")));
    let own = flags.filter(|flag| {
        path.is_empty() || !["--help", "--json", "--profile", "--quiet"].contains(flag)
    });
    found.extend(own.map(|flag| format!("command {}", [path, &[flag]].concat().join(" "))));
    for name in entries("Commands:") {
        let path = [path, &[name.as_str()]].concat();
        found.insert(format!("command {}", path.join(" ")));
        commands(world, &path, found);
    }
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// One line for each thing that a program can rely on.
fn interface() -> BTreeSet<String> {
    let (world, mut found) = (World::default(), BTreeSet::new());
    commands(&world, &[], &mut found);
    for tool in world.cli(&["tools"]).json["tools"].as_array().unwrap() {
        // In one line, so that one more required argument counts as a break.
        found.insert(format!("tool {} requires {}", tool["name"], tool["schema"]["required"]));
        let arguments = members(&tool["schema"]["properties"]);
        found.extend(
            arguments
                .map(|(name, it)| format!("tool {} takes {name}: {}", tool["name"], it["type"])),
        );
    }
    // The document's schemas are those of the command line's JSON too.
    let api: Value =
        serde_json::from_slice(&fs::read(root().join("docs/openapi.json")).unwrap()).unwrap();
    for (path, methods) in members(&api["paths"]) {
        found.extend(members(methods).map(|(method, _)| format!("route {method} {path}")));
    }
    for (name, schema) in members(&api["components"]["schemas"]) {
        found.extend(
            members(&schema["properties"]).map(|(field, _)| format!("field {name}.{field}")),
        );
    }
    found.into_iter().map(|line| line.replace('"', "")).collect()
}

#[test]
fn no_command_flag_tool_argument_route_or_field_has_gone() {
    let (file, now) = (released("interface.txt"), interface());
    let promised = fs::read_to_string(&file).unwrap();

    let gone: Vec<_> = promised.lines().filter(|line| !now.contains(*line)).collect();

    assert!(gone.is_empty(), "{gone:#?}");
    if std::env::var_os("RELEASE_INTERFACE").is_some() {
        fs::write(file, now.into_iter().map(|line| line + "\n").collect::<String>()).unwrap();
    }
}

fn json(file: &Path) -> Value {
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

/// Whether `now` has everything that `then` had.
fn keeps(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(_), Value::Object(then)) => {
            then.iter().all(|(name, it)| keeps(&now[name], it))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| keeps(now, then))
        }
        _ => now == then,
    }
}

#[test]
fn the_home_folder_and_bundle_of_each_version_open_whole_and_verify() {
    let versions: Vec<_> = fs::read_dir(released(""))
        .unwrap()
        .map(|it| it.unwrap().path())
        .filter(|it| it.is_dir())
        .collect();
    assert!(!versions.is_empty());
    for version in versions {
        let world = World::default().configure("default_network = 'sandbox'");
        let key = fs::read_to_string(version.join("key")).unwrap();
        let bundle = version.join("bundle.json");
        world.cli(&["verify", bundle.to_str().unwrap(), "--key", key.trim()]).ok();
        for name in ["ledger.db", "ledger.key"] {
            world.file(world.home().join("data").join(name), fs::read(version.join(name)).unwrap());
        }

        world.cli(&["evidence", "verify"]).ok();

        for said in json(&version.join("outputs.json")).as_array().unwrap() {
            let args: Vec<_> =
                said["args"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
            let now = world.cli(&args).ok().json;
            assert!(keeps(&now, &said["output"]), "{args:?} gives {now:#}");
        }
        assert_eq!(world.run("balance of alice").ok().fact("balance"), "1.5");
        world.cli(&["evidence", "verify"]).ok();
    }
}
