"""Switches on each mutant in turn, and runs the tests that reach it until one fails."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from weave import Mutant, weave

CHECKOUT = Path(__file__).resolve().parents[2]
TREE = CHECKOUT / "target/mutation/tree"
KNOWN = CHECKOUT / "target/mutation/known.json"
MUTATED = ["avalanche-ai-policy", "avalanche-ai-evidence", "avalanche-ai-gate"]
TESTED = {"policy", "evidence", "gate", "store", "signer", "runtime", "cli"}
# A mutant that this many seconds of tests do not catch counts as a survivor.
PATIENCE = 20


class Hunt:
    def __init__(self, mutants: list[Mutant], known: dict[str, dict]) -> None:
        self.mutants = {it.id: it for it in mutants}
        self.tests = dict(built_tests())
        self.profiles, self.caught = known["profiles"], known["caught"]

    def passes(self, test: str, seconds: float, **env: str) -> bool:
        command, folder = self.tests[test]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        env |= {"CARGO_BIN_EXE_avalanche-ai": str(TREE / "target/debug/avalanche-ai")}
        child = subprocess.Popen(command, cwd=folder, env=os.environ | env, start_new_session=True, **quiet)
        with suppress(subprocess.TimeoutExpired):
            child.wait(seconds)
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        return child.wait() == 0

    def profile(self, test: str) -> None:
        """Learns how long a test takes with no mutant on, and which mutants it reaches."""
        with tempfile.NamedTemporaryFile("r") as log:
            start = time.monotonic()
            if self.passes(test, 300, MUTANTS_REACHED=log.name):
                reached = {self.mutants[int(id)].key for id in log.read().split()}
                self.profiles[test] = {"seconds": time.monotonic() - start, "reached": sorted(reached)}
            else:
                print(f"left out, since it fails with no mutant: {test}", file=sys.stderr)

    def promising(self, mutant: Mutant) -> list[str]:
        """The tests that reach a mutant: first those that caught its neighbours, or reach rare code near it."""
        tests = [it for it in self.tests if mutant.key in self.reached.get(it, ())]
        near = [(it.key, 8 if it.function == mutant.function else 1) for it in self.mutants.values() if it.file == mutant.file]

        def promise(test: str) -> float:
            rare = sum(weight / self.reach[key] for key, weight in near if key in self.reached[test])
            proven = sum(weight for key, weight in near if self.caught.get(key) == test)
            return (rare + proven) / self.profiles[test]["seconds"]

        return sorted(tests, key=promise, reverse=True)

    def chase(self, mutant: Mutant) -> None:
        tests, spent, tried = self.promising(mutant), 0.0, 0
        while tried < len(tests) and spent < PATIENCE:
            test, seconds = tests[tried], self.profiles[tests[tried]]["seconds"]
            # Twice, so that a test that fails by chance catches nothing.
            if not any(self.passes(test, 10 + 4 * seconds, MUTANT=str(mutant.id)) for _ in range(2)):
                self.caught[mutant.key] = test
                return
            spent, tried = spent + seconds, tried + 1
        print(f"survived {tried} of {len(tests)} tests: {mutant.name}", flush=True)

    def run(self, chosen: list[Mutant]) -> None:
        with ThreadPoolExecutor(os.cpu_count()) as workers:
            list(workers.map(self.profile, [it for it in self.tests if it not in self.profiles]))
            self.reached = {test: set(it["reached"]) for test, it in self.profiles.items()}
            self.reach = Counter(key for keys in self.reached.values() for key in keys)
            list(workers.map(self.chase, [it for it in chosen if it.key not in self.caught]))


def built_tests() -> list[tuple[str, tuple[list[str], Path]]]:
    command = ["cargo", "test", "--workspace", "--no-run", "--message-format=json"]
    tests = []
    for built in map(json.loads, subprocess.check_output(command, cwd=TREE).splitlines()):
        if built.get("executable") and built["profile"]["test"] and Path(built["manifest_path"]).parent.name in TESTED:
            binary, folder = built["executable"], Path(built["manifest_path"]).parent
            for line in subprocess.check_output([binary, "--list", "--format=terse"], text=True).splitlines():
                name = line.removesuffix(": test")
                tests.append((f"{folder.name} {name}", ([binary, "--exact", name], folder)))
    return tests


def main() -> None:
    mutants, listed = weave(CHECKOUT, TREE, MUTATED)
    with suppress(FileExistsError):
        (TREE / "tooling/node_modules").symlink_to(CHECKOUT / "tooling/node_modules")
    known = json.loads(KNOWN.read_text()) if "--resume" in sys.argv else {"profiles": {}, "caught": {}}
    hunt = Hunt(mutants, known)
    folders = tuple(f"crates/{it}/" for it in sys.argv[1:] if it != "--resume")
    chosen = [it for it in mutants if it.file.startswith(folders or "crates/")]
    try:
        hunt.run(chosen)
    finally:
        KNOWN.write_text(json.dumps(known))
    print(f"\n{len(mutants)} of {listed} listed mutants compile behind a switch.")
    for crate, count in Counter(it.file.split("/")[1] for it in chosen).items():
        caught = sum(it.key in hunt.caught for it in mutants if it.file.startswith(f"crates/{crate}/"))
        print(f"{crate}: {caught} of {count} caught")


main()
