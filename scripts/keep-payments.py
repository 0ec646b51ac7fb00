#!/usr/bin/env python3
"""Writes the home folder of someone who pays on a chain, with work left unfinished.

Usage: keep-payments.py BINARY FOLDER. scripts/keep-release runs it.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

BINARY, KEPT = (Path(it).resolve() for it in sys.argv[1:])
ANVIL = next(Path(__file__).resolve().parents[1].glob("tooling/node_modules/@foundry-rs/anvil-*/bin/anvil"))

# Anvil's first two accounts, whose keys are public knowledge.
PAYER_KEY = "ac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80"
WALLET = "0x70997970C51812dc3A010C7d01b50e0d17dc79C8"
CONTACTS = {name: "0x" + digits * 20 for name, digits in [("alice", "11"), ("acme", "22"), ("landlord", "33")]}
PAYROLL = {"0x" + digits * 20: amount for digits, amount in [("41", 4), ("42", 5), ("43", 6)]}
OPERATOR, ANN = "seven tall larches", "nine small birches"
# No expiry or window may run out while later releases are tested.
CENTURY = "36500d"

POLICY = f"""\
approval_expiry = "{CENTURY}"

[[rule]]
id = "budget"
why = "All that may be spent."
verdict = "deny"
when = {{ above = "100 AVAX", per = "{CENTURY}" }}
"""
# Prose that a later release may reword, lists that it may add to, and paths.
UNSTABLE = set("answer calls detail details disclaimer facts keystore label labels memories title verifications".split())


class Chain:
    def __init__(self):
        flags = "--host 127.0.0.1 --port 0 --hardfork cancun --accounts 4 --chain-id 43112".split()
        self.process = subprocess.Popen([ANVIL, *flags], stdout=subprocess.PIPE, text=True)
        listening = next(line for line in self.process.stdout if line.startswith("Listening on "))
        self.url = "http://" + listening.split()[-1]
        self.rpc("anvil_setLoggingEnabled", False)

    def rpc(self, method: str, *params):
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        request = urllib.request.Request(self.url, body, {"Content-Type": "application/json"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.load(reply)["result"]

    def blocks(self) -> list[dict]:
        """Each block's time and signed transactions, from which any anvil can build the chain again."""
        numbers = range(int(self.rpc("eth_blockNumber"), 16) + 1)
        return [
            {
                "time": int(block["timestamp"], 16),
                "transactions": [self.rpc("eth_getRawTransactionByHash", it) for it in block["transactions"]],
            }
            for block in (self.rpc("eth_getBlockByNumber", hex(number), False) for number in numbers)
        ]


def start(*args: str, passphrase: str = OPERATOR) -> subprocess.Popen:
    env = {"AVALANCHE_AI_HOME": "../home", "AVALANCHE_AI_PASSPHRASE": passphrase, "AVALANCHE_AI_KDF_COST": "10"}
    return subprocess.Popen([BINARY, "-q", *args], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def run(*args: str, typed: str = "", code: int = 0, passphrase: str = OPERATOR) -> str:
    process = start(*args, passphrase=passphrase)
    printed, _ = process.communicate(typed)
    assert process.returncode == code, (args, process.returncode, printed)
    return printed


def ask(*args: str, **how) -> dict:
    return json.loads(run(*args, "--json", **how))


def approve_as_ann(parked: dict) -> str:
    run("approvals", "approve", parked["approval"]["id"], "--no-resume", passphrase=ANN)
    return parked["approval"]["id"]


def export(amount: str) -> dict:
    parked = ask("call", "transfer", "to=landlord", f"amount={amount}", f"from={WALLET}", "export=true", code=4)
    return ask("approvals", "approve", parked["approval"]["id"])


def grant(payee: str) -> str:
    standing = ask("approvals", "grant", "--to", payee, "--cap", "5 AVAX", "--for", CENTURY)["id"]
    run("approvals", "approve", standing, passphrase=ANN)
    return standing


def interrupt_payroll(chain: Chain) -> dict:
    """Kills a batch that has sent its rows. The first is mined, and the node loses the others."""
    Path("payroll.csv").write_text("address,amount\n" + "".join(f"{to},{it}\n" for to, it in PAYROLL.items()))
    parked = ask("call", "batch_pay", "file=payroll.csv", code=4)
    chain.rpc("evm_setAutomine", False)
    paying = start("approvals", "approve", approve_as_ann(parked))
    while int(chain.rpc("txpool_status")["pending"], 16) < len(PAYROLL):
        assert paying.poll() is None
        time.sleep(0.01)
    paying.kill()
    paying.wait()
    for sent in ask("tasks", "show", parked["id"])["transactions"][:0:-1]:
        chain.rpc("anvil_dropTransaction", sent["hash"])
    chain.rpc("evm_mine")
    return parked


def stable(value):
    """What every later release must still say. It may fill in what is empty here."""
    if isinstance(value, dict):
        return {name: stable(it) for name, it in value.items() if name not in UNSTABLE and it not in (None, [])}
    return [stable(it) for it in value] if isinstance(value, list) else value


def keep(chain: Chain, home: Path):
    settings = f'default_network = "local"\n\n[model]\nprovider = "none"\n\n[networks.local]\nrpc_url = "{chain.url}"\n'
    token = ask("serve", "token", "payroll", "--role", "operator")
    (home / "config.toml").write_text(f"{settings}\n{token['config']}\n")
    (home / "policy.toml").write_text(POLICY)
    run("signer", "import", typed=PAYER_KEY)
    run("signer", "approver", "ann", passphrase=ANN)
    run("signer", "enrol", "--approver", "operator", "--approver", "ann", "--quorum", "2")
    for name, address in CONTACTS.items():
        run("contacts", "add", name, address)
    run("chat", typed="How much AVAX does alice have?\n")

    payment = ask("call", "transfer", "to=alice", "amount=1", "idempotency_key=invoice-1", code=4)
    run("approvals", "approve", approve_as_ann(payment))

    standing, revoked = grant("acme"), grant("landlord")
    run("approvals", "revoke", revoked)
    run("signer", "unlock", "--for", "1m")
    run("call", "transfer", "to=acme", "amount=3")
    run("signer", "lock")

    reconciled, unpaid = export("7"), export("8")
    time.sleep(1)  # A block's time is in whole seconds, and must be after the request's.
    rent = chain.rpc("eth_sendTransaction", {"from": WALLET, "to": CONTACTS["landlord"], "value": hex(7 * 10**18)})
    while not chain.rpc("eth_getTransactionReceipt", rent):
        time.sleep(0.01)
    run("tasks", "reconcile", reconciled["id"], rent)

    parked = ask("run", "Send 2 AVAX to alice", code=4)
    approve_as_ann(parked)
    batch = interrupt_payroll(chain)

    (KEPT / "bundles").mkdir(parents=True)
    tasks = [ask("tasks", "show", task["id"]) for task in ask("tasks", "list")["tasks"]]
    for task in (it["id"] for it in tasks if it["receipt"]):
        (KEPT / "bundles" / f"{task}.json").write_text(run("receipts", "export", task))
    shown = [["tasks", "show", task["id"]] for task in tasks] + [["approvals", "show", it] for it in (standing, revoked)]
    listed = [["contacts"], ["chat", "--list"], ["signer", "list"], ["evidence", "key"]]
    outputs = [{"args": args, "output": stable(ask(*args))} for args in shown + listed]
    (KEPT / "outputs.json").write_text(json.dumps(outputs, separators=(",", ":")) + "\n")
    story = {
        "key": run("evidence", "key").strip(),
        "token": token["token"],
        "passphrase": OPERATOR,
        "payment": payment["id"],
        "batch": batch["id"],
        "parked": parked["approval"]["id"],
        "reconciled_export": reconciled["id"],
        "open_export": unpaid["id"],
        "blocks": chain.blocks(),
    }
    (KEPT / "story.json").write_text(json.dumps(story, indent=1) + "\n")
    shutil.copy("payroll.csv", KEPT)
    shutil.copytree(home, KEPT / "home", ignore=shutil.ignore_patterns("ledger.db*", "lock", "locks", "revoked"))
    sqlite3.connect(home / "data/ledger.db").execute("VACUUM INTO ?", [str(KEPT / "home/data/ledger.db")])


with tempfile.TemporaryDirectory() as folder:
    for name in "home", "project":
        Path(folder, name).mkdir()
    os.chdir(Path(folder, "project"))
    anvil = Chain()
    try:
        keep(anvil, Path(folder, "home"))
    finally:
        anvil.process.kill()
