//! The security page names a test for each threat.

use std::{fs, path::Path};

use avalanche_ai_testkit::root;

fn rust_source(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| rust_source(&entry.unwrap().path())).collect(),
        Err(_) if path.extension() == Some("rs".as_ref()) => fs::read_to_string(path).unwrap(),
        Err(_) => String::new(),
    }
}

#[test]
fn every_threat_names_tests_that_exist() {
    let page = fs::read_to_string(root().join("docs/security.md")).unwrap();
    let source = rust_source(&root().join("crates"));
    for number in 1..=18 {
        let (_, rest) = page.split_once(&format!("\n### T{number} ")).unwrap();
        let (section, _) = rest.split_once("\n- **Remains.**").unwrap();
        let (_, tests) = section.split_once("\n- **Tests.**").unwrap();
        let names = tests.split('`').skip(1).step_by(2);
        let names: Vec<_> = names.filter(|it| it.contains('_') && !it.contains(' ')).collect();
        assert!(!names.is_empty() && !section.contains("\n#"), "T{number} has no test");
        for name in names {
            assert!(source.contains(&format!("fn {name}()")), "T{number}: no test {name}");
        }
    }
}
