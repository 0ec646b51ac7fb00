"""Switches on each mutant in turn, and runs the tests that reach it until one fails."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from weave import Mutant, weave

CHECKOUT = Path(__file__).resolve().parents[2]
TREE = CHECKOUT / "target/mutation/tree"
KNOWN = CHECKOUT / "target/mutation/known.json"
MUTATED = ["avalanche-ai-policy", "avalanche-ai-evidence", "avalanche-ai-gate"]
TESTED = {"policy", "evidence", "gate", "store", "signer", "runtime", "cli"}
# A mutant meets every test of its own crate, then this many seconds of the other crates' tests.
PATIENCE = int(os.environ.get("PATIENCE", 30))
# A mutant can turn a loop into one that fills memory or the disk long before it times out.
CAPPED = ["prlimit", f"--data={3 << 30}", f"--fsize={1 << 30}", "--core=0"]


class Hunt:
    def __init__(self, mutants: list[Mutant], known: dict[str, dict]) -> None:
        self.mutants = {it.id: it for it in mutants}
        self.tests = dict(built_tests())
        self.profiles, self.caught, self.passed = known["profiles"], known["caught"], known["passed"]

    def passes(self, test: str, seconds: float, **env: str) -> bool:
        command, folder = self.tests[test]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        env |= {"RUST_BACKTRACE": "0", "CARGO_BIN_EXE_avalanche-ai": str(TREE / "target/debug/avalanche-ai")}
        child = subprocess.Popen(CAPPED + command, cwd=folder, env=os.environ | env, start_new_session=True, **quiet)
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

    def promising(self, mutant: Mutant, tests: list[str]) -> list[str]:
        """Those that reach a mutant: first those that caught its neighbours, or reach rare code near it."""
        near = [(it.key, 8 if it.function == mutant.function else 1) for it in self.mutants.values() if it.file == mutant.file]

        def promise(test: str) -> float:
            rare = sum(weight / self.reach[key] for key, weight in near if key in self.reached[test])
            proven = sum(weight for key, weight in near if self.caught.get(key) == test)
            return (rare + proven) / self.profiles[test]["seconds"]

        return sorted((it for it in tests if mutant.key in self.reached.get(it, ())), key=promise, reverse=True)

    def catches(self, test: str, mutant: Mutant) -> bool:
        seconds = 8 + 4 * self.profiles[test]["seconds"]
        # Twice, so that a test that fails by chance catches nothing.
        if not any(self.passes(test, seconds, MUTANT=str(mutant.id)) for _ in range(2)):
            self.caught[mutant.key] = test
        return mutant.key in self.caught

    def chase_at_home(self, mutant: Mutant) -> None:
        own = [it for it in self.tests if crate_of(it) == mutant.crate]
        any(self.catches(test, mutant) for test in self.promising(mutant, own))

    def chase_abroad(self, mutant: Mutant) -> None:
        passed, spent = self.passed.setdefault(mutant.key, []), 0.0
        untried = [it for it in self.tests if crate_of(it) != mutant.crate and it not in passed]
        for test in self.promising(mutant, untried):
            if spent >= PATIENCE or self.catches(test, mutant):
                return
            passed.append(test)
            spent += self.profiles[test]["seconds"]

    def round(self, chase: Callable[[Mutant], None], chosen: list[Mutant], unprofiled: list[str]) -> None:
        with ThreadPoolExecutor(os.cpu_count()) as workers:
            list(workers.map(self.profile, unprofiled))
            self.reached = {test: set(it["reached"]) for test, it in self.profiles.items()}
            self.reach = Counter(key for keys in self.reached.values() for key in keys)
            left = [it for it in chosen if it.key not in self.caught]
            for done, _ in enumerate(workers.map(chase, left), 1):
                print(f"tried {done} of {len(left)}", end="\r", file=sys.stderr, flush=True)

    def run(self, chosen: list[Mutant]) -> None:
        crates = {it.crate for it in chosen}
        self.round(self.chase_at_home, chosen, [it for it in self.tests if crate_of(it) in crates])
        if PATIENCE:
            self.round(self.chase_abroad, chosen, [it for it in self.tests if it not in self.profiles])


def crate_of(test: str) -> str:
    return test.split()[0]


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
    known = json.loads(KNOWN.read_text()) if "--resume" in sys.argv else {"profiles": {}, "caught": {}, "passed": {}}
    hunt = Hunt(mutants, known)
    crates = [it for it in sys.argv[1:] if it != "--resume"]
    chosen = [it for it in mutants if it.crate in crates or not crates]
    try:
        hunt.run(chosen)
    finally:
        KNOWN.write_text(json.dumps(known))
    survivors = [it for it in chosen if it.key not in hunt.caught]
    for mutant in survivors:
        print(f"survived: {mutant.name}")
    print(f"\n{len(mutants)} of {listed} listed mutants compile behind a switch.")
    for crate, count in Counter(it.crate for it in chosen).items():
        print(f"{crate}: {count - sum(it.crate == crate for it in survivors)} of {count} caught")


main()
