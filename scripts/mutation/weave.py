"""Compiles all the mutants that cargo-mutants lists into one build, each behind a switch.

The gate is tested through the binary, and building that once for each mutant would take a day.
"""

import json
import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import tree_sitter_rust
from tree_sitter import Language, Node, Parser

SWITCH = """
/// Whether this mutant is the one in `MUTANT`. Notes in `MUTANTS_REACHED` that it was reached.
pub fn mutant(id: usize) -> bool {
    use std::{env, fs::File, io::Write, sync::{LazyLock, Once}};
    static ON: LazyLock<Option<usize>> = LazyLock::new(|| env::var("MUTANT").ok()?.parse().ok());
    static NOTED: [Once; 10_000] = [const { Once::new() }; 10_000];
    NOTED[id].call_once(|| {
        if let Some(path) = env::var_os("MUTANTS_REACHED") {
            let mut file = File::options().append(true).open(path).unwrap();
            file.write_all(format!("{id} ").as_bytes()).unwrap();
        }
    });
    *ON == Some(id)
}
"""
PASS_ON = '.env_clear().envs(std::env::vars().filter(|it| it.0.starts_with("MUTANT")))'
EXPRESSIONS = {"binary_expression", "compound_assignment_expr", "unary_expression", "struct_expression"}


@dataclass(frozen=True)
class Mutant:
    """Text put before `start` and after `end`. `key` names it wherever its line moves."""

    id: int
    key: str
    name: str
    file: str
    function: str
    start: int
    end: int
    before: str
    after: str

    @property
    def crate(self) -> str:
        return self.file.split("/")[1]


def has_fallback(arm: Node) -> bool:
    """Whether a later arm takes everything, so that the match stays exhaustive without this one."""
    last = [it for it in arm.parent.named_children if it.type == "match_arm"][-1]
    return last != arm and re.fullmatch(rb"[a-z_]+", last.child_by_field_name("pattern").text) is not None


def switched(listed: dict, source: bytes, root: Node, on: str) -> tuple[int, int, str, str] | None:
    lines = source.decode().split("\n")

    def offset(at: dict) -> int:
        return len("\n".join([*lines[: at["line"] - 1], lines[at["line"] - 1][: at["column"] - 1]]).encode())

    start, end = offset(listed["span"]["start"]), offset(listed["span"]["end"])
    node, replacement = root.descendant_for_byte_range(start, end), listed["replacement"]
    match listed["genre"]:
        case "FnValue" if "impl " in listed["function"]["return_type"]:
            return None
        case "FnValue":
            return start, end, f"if {on} {{ return {replacement or '()'}; }} ", ""
        case "MatchArm":
            pattern = node.child_by_field_name("pattern")
            if pattern is None or pattern.child_by_field_name("condition") or not has_fallback(node):
                return None
            return pattern.end_byte, pattern.end_byte, f" if !{on}", ""
        case "MatchArmGuard":
            return start, end, f"(if {on} {{ {replacement} }} else {{ ", " })"
    # Only `&&` may join the conditions of a let chain.
    while node and node.type not in {*EXPRESSIONS, "let_chain"}:
        node = node.parent
    if node is None or node.type == "let_chain":
        return None
    rest = source[end : node.end_byte].decode().removeprefix(",")
    changed = source[node.start_byte : start].decode() + replacement + rest
    return node.start_byte, node.end_byte, f"(if {on} {{ {changed} }} else {{ ", " })"


def listing(checkout: Path, packages: list[str]) -> tuple[list[Mutant], int]:
    command = ["cargo", "mutants", "--list", "--json", *(f"--package={it}" for it in packages)]
    everything = json.loads(subprocess.check_output(command, cwd=checkout))
    parser, seen, mutants = Parser(Language(tree_sitter_rust.language())), Counter[str](), []
    for id, listed in enumerate(everything):
        source = (checkout / listed["file"]).read_bytes()
        key = re.sub(r":\d+:\d+", "", listed["name"])
        seen[key] += 1
        function = (listed["function"] or {}).get("function_name", "")
        if edit := switched(listed, source, parser.parse(source).root_node, f"avalanche_ai_types::mutant({id})"):
            mutants.append(Mutant(id, f"{key} #{seen[key]}", listed["name"], listed["file"], function, *edit))
    return mutants, len(everything)


def woven(source: bytes, mutants: list[Mutant]) -> tuple[bytes, dict[Mutant, tuple[int, int]]]:
    """The source with the switches in it, and the bytes that each mutant now spans."""
    outermost_first = list(enumerate(sorted(mutants, key=lambda it: (it.start, -it.end, bool(it.after)))))
    edits = [(it.start, 1, order, it) for order, it in outermost_first]
    edits += [(it.end, 0, -order, it) for order, it in outermost_first if it.after]
    text, done, spans = b"", 0, {}
    for at, opens, _, mutant in sorted(edits, key=lambda it: it[:3]):
        text, done = text + source[done:at], at
        start = len(text) if opens else spans[mutant][0]
        text += (mutant.before if opens else mutant.after).encode()
        spans[mutant] = start, len(text)
    return text + source[done:], spans


def write(path: Path, content: bytes) -> None:
    """Leaves an equal file alone, so that cargo does not build it again."""
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def errors(tree: Path) -> list[dict]:
    command = ["cargo", "check", "--workspace", "--all-targets", "--message-format=json"]
    ran = subprocess.run(command, cwd=tree, capture_output=True, text=True)
    messages = [json.loads(line).get("message") for line in ran.stdout.splitlines()]
    found = [it for it in messages if it and it["level"] == "error" and it["spans"]]
    assert found or ran.returncode == 0, ran.stderr
    return found


def blamed(error: dict, spans: dict[Mutant, tuple[int, int]]) -> Mutant | None:
    """The innermost mutant around a compiler error."""
    for at in sorted(error["spans"], key=lambda it: not it["is_primary"]):
        while at["expansion"] and not at["file_name"].startswith("crates/"):
            at = at["expansion"]["span"]
        here = [it for it in spans if it.file == at["file_name"]]
        if around := [it for it in here if spans[it][0] <= at["byte_start"] and at["byte_end"] <= spans[it][1]]:
            return min(around, key=lambda it: spans[it][1] - spans[it][0])
    return None


def weave(checkout: Path, tree: Path, packages: list[str]) -> tuple[list[Mutant], int]:
    """Copies the checkout to `tree` with every mutant that compiles. Also says how many were listed."""
    mutants, listed = listing(checkout, packages)
    files = subprocess.check_output(["git", "ls-files"], cwd=checkout, text=True).splitlines()
    sources = {file: (checkout / file).read_bytes() for file in files}
    sources["crates/types/src/lib.rs"] += SWITCH.encode()
    world = "crates/testkit/src/world.rs"
    sources[world] = sources[world].replace(b".env_clear()", PASS_ON.encode())
    while True:
        spans = {}
        for file, source in sources.items():
            text, more = woven(source, [it for it in mutants if it.file == file])
            spans |= more
            write(tree / file, text)
        if not (found := errors(tree)):
            return mutants, listed
        broken = {blamed(error, spans) for error in found} - {None}
        assert broken, found[0]["rendered"]
        mutants = [it for it in mutants if it not in broken]
