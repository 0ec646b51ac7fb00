//! Gathering a source and all that it imports, so that the compiler opens no file itself.

use std::collections::BTreeMap;

use avalanche_ai_gate::Files;
use avalanche_ai_types::{Problem, Result, text::quoted};

/// The most files of one compilation, and their size together.
const MAX_SOURCES: usize = 1000;
pub(super) const MAX_SOURCE_BYTES: u64 = 16 << 20;

/// Each source by the name under which solc will look for it.
pub(super) fn gather(
    files: &Files,
    remappings: &[String],
    name: &str,
    text: String,
) -> Result<BTreeMap<String, String>> {
    let (mut sources, mut unread) = (BTreeMap::new(), vec![name.to_owned()]);
    let mut bytes = text.len() as u64;
    sources.insert(name.to_owned(), text);
    while let Some(importer) = unread.pop() {
        let written = sources.get(&importer).map(|it| imports(it)).unwrap_or_default();
        for path in written {
            let name = remap(remappings, &importer, &absolute(&importer, &path));
            if sources.contains_key(&name) {
                continue;
            }
            let place = format!("{} imports {}", quoted(&importer), quoted(&path));
            let text = read(files, &name).map_err(|problem| problem.at(place))?;
            bytes += text.len() as u64;
            if sources.len() == MAX_SOURCES || bytes > MAX_SOURCE_BYTES {
                let message = format!(
                    "the imports come to over {MAX_SOURCES} files or {MAX_SOURCE_BYTES} bytes"
                );
                return Err(Problem::input("too-large", message, "Build it with project_run."));
            }
            sources.insert(name.clone(), text);
            unread.push(name);
        }
    }
    Ok(sources)
}

/// A Solidity file of the project, or else of an installed package.
pub(super) fn read(files: &Files, name: &str) -> Result<String> {
    for path in [name.to_owned(), format!("node_modules/{name}")] {
        if let Some(text) = files.source(&path, MAX_SOURCE_BYTES)? {
            // The compiler's errors would quote any other kind of file.
            if name.ends_with(".sol") {
                return Ok(text);
            }
            let message = format!("{} is not a .sol file", quoted(name));
            return Err(Problem::input("bad-file", message, "Only Solidity is compiled."));
        }
    }
    Err(Problem::input(
        "source-not-found",
        format!("{} is neither in the project nor in node_modules", quoted(name)),
        "Correct the path, add a remapping, have the operator install the package, or do without it.",
    ))
}

/// The paths of a source's import statements.
fn imports(source: &str) -> Vec<String> {
    let is_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$');
    let (mut found, mut rest, mut is_importing) = (Vec::new(), source, false);
    while let Some(first) = rest.chars().next() {
        let after = rest.get(first.len_utf8()..).unwrap_or_default();
        rest = if rest.starts_with("//") {
            rest.split_once(['\n', '\r']).map_or("", |it| it.1)
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.split_once("*/").map_or("", |it| it.1)
        } else if matches!(first, '"' | '\'') {
            let mut is_escaped = false;
            let closes = |c| {
                let closes = c == first && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                closes
            };
            let (text, after) = after.split_once(closes).unwrap_or((after, ""));
            if std::mem::take(&mut is_importing) {
                found.push(text.to_owned());
            }
            after
        } else if is_word(first) {
            let after = rest.trim_start_matches(is_word);
            is_importing |= rest.strip_suffix(after) == Some("import");
            after
        } else {
            after
        };
    }
    found
}

/// Solc's rule: only a path that starts with a dot is relative to its importer.
fn absolute(importer: &str, path: &str) -> String {
    if !matches!(path.split('/').next(), Some("." | "..")) {
        return path.to_owned();
    }
    let mut parts: Vec<&str> = importer.split('/').collect();
    parts.pop();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// Solc's rule: of `context:prefix=target`, the longest context wins, then the longest prefix,
/// then the last.
fn remap(remappings: &[String], importer: &str, name: &str) -> String {
    let fitting = remappings.iter().filter_map(|remapping| {
        let (from, target) = remapping.split_once('=')?;
        let (context, prefix) = from.split_once(':').unwrap_or(("", from));
        let rest = name.strip_prefix(prefix).filter(|_| importer.starts_with(context))?;
        Some(((context.len(), prefix.len()), format!("{target}{rest}")))
    });
    fitting.max_by_key(|it| it.0).map_or_else(|| name.to_owned(), |it| it.1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn imports_are_found_in_every_form_and_not_in_comments_or_strings() {
        let source = r#"// import "no";
            /* import "no"; */ string constant A = "\" import 'no'"; string constant B = "\\";
            import "a.sol"; import {X, /* 'no' */ Y} from'b.sol'; import * as C from "c.sol";
            string constant important = "no";"#;
        assert_eq!(imports(source), ["a.sol", "b.sol", "c.sol"]);
    }

    #[test]
    fn names_follow_the_rules_of_solc() {
        assert_eq!(absolute("lib/a/A.sol", "./../b/B.sol"), "lib/b/B.sol");
        assert_eq!(absolute("A.sol", "../../B.sol"), "B.sol");
        assert_eq!(absolute("lib/A.sol", ".hidden/../B.sol"), ".hidden/../B.sol");
        let rules = ["x/=1/", "x/y/=2/", "old:x/=3/", "x/=4/"].map(String::from);
        assert_eq!(remap(&rules, "A.sol", "x/B.sol"), "4/B.sol");
        assert_eq!(remap(&rules, "A.sol", "x/y/B.sol"), "2/B.sol");
        assert_eq!(remap(&rules, "old/A.sol", "x/y/B.sol"), "3/y/B.sol");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(6), ..ProptestConfig::default() })]

        #[test]
        fn no_comment_hides_or_adds_an_import(comment in r#"(import|["'\\/é; a])*"#) {
            let source = format!("//{comment}\n/* {comment} */import 'a.sol';");
            prop_assert_eq!(imports(&source), ["a.sol"]);
        }
    }
}
