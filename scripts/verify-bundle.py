#!/usr/bin/env python3
"""Checks a bundle's integrity as docs/evidence-format.md specifies it, with no code of the program.

Usage: verify-bundle.py BUNDLE VERIFIER_KEY. Needs Python 3.9, and OpenSSL 3 for Ed25519.
"""

import base64
import hashlib
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

DISCLAIMER = (
    "This receipt attests what policy decided and that the evidence is unmodified. It does not "
    "attest that the model's reasoning, generated code or the operator's intent was right."
)
ED25519_DER_PREFIX = bytes.fromhex("302a300506032b6570032100")
HEADER = {"v", "index", "prev", "time", "task", "kind", "digest"}


def require(holds, fault):
    if not holds:
        raise ValueError(fault)


def sha256(*parts):
    return hashlib.sha256(b"".join(parts)).digest()


def unhex(text, length):
    require(re.fullmatch(f"[0-9a-f]{{{2 * length}}}", text), "malformed hex")
    return bytes.fromhex(text)


def parse(text):
    def members(pairs):
        require(len(dict(pairs)) == len(pairs), "duplicate key")
        return dict(pairs)

    def integer(digits):
        require(re.fullmatch("0|-?[1-9][0-9]*", digits), "not a plain integer")
        require(abs(int(digits)) <= 2**53, "integer too large")
        return int(digits)

    numbers = {"parse_int": integer, "parse_float": integer, "parse_constant": integer}
    return json.loads(text, object_pairs_hook=members, **numbers)


def jcs(value):
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: key.encode("utf-16-be"))
        return b"{" + b",".join(jcs(key) + b":" + jcs(value[key]) for key in keys) + b"}"
    if isinstance(value, list):
        return b"[" + b",".join(map(jcs, value)) + b"]"
    return json.dumps(value, ensure_ascii=False).encode()


def is_signed(public_key, message, signature):
    files = {"inkey": ED25519_DER_PREFIX + public_key, "in": message, "sigfile": signature}
    command = ["openssl", "pkeyutl", "-verify", "-pubin", "-keyform", "DER", "-rawin"]
    with tempfile.TemporaryDirectory() as folder:
        for option, content in files.items():
            Path(folder, option).write_bytes(content)
            command += [f"-{option}", option]
        return subprocess.run(command, cwd=folder, capture_output=True).returncode == 0


def open_checkpoint(note, verifier_key):
    name, _, key = verifier_key.split("+", 2)
    key = base64.b64decode(key, validate=True)
    key_id = sha256(name.encode(), b"\n", key)[:4]
    text, _, signatures = note.rpartition("\n\n")
    lines = [line.split(" ") for line in signatures.splitlines()]
    named = [base64.b64decode(it[2], validate=True) for it in lines if it[:2] == ["—", name]]
    ours = [signature[4:] for signature in named if signature[:4] == key_id]
    require(ours and is_signed(key[1:], f"{text}\n".encode(), ours[0]), "not signed by this key")
    _, size, signed_root, *_ = text.split("\n")
    return int(size), base64.b64decode(signed_root, validate=True)


def root(index, size, leaf, proof):
    require(bool(proof) == (size > 1), "a proof has the wrong length")
    if size == 1:
        return leaf
    k = 1 << (size - 1).bit_length() - 1
    if index < k:
        return sha256(b"\x01", root(index, k, leaf, proof[:-1]), proof[-1])
    return sha256(b"\x01", proof[-1], root(index - k, size - k, leaf, proof[:-1]))


def verify(bundle, verifier_key):
    require(set(bundle) == {"format", "checkpoint", "entries"}, "unknown or missing field")
    require(bundle["format"] == "avalanche-ai.bundle/1", "unknown format")
    size, signed_root = open_checkpoint(bundle["checkpoint"], verifier_key)

    for entry in bundle["entries"]:
        header, index = entry["header"], entry["header"]["index"]
        require(set(entry) - {"header", "proof"} in (set(), {"salt", "body"}), "malformed entry")
        require(set(header) == HEADER and header["v"] == 1, "malformed header")
        leaf, proof = sha256(b"\x00", jcs(header)), [unhex(it, 32) for it in entry["proof"]]
        included = 0 <= index < size and root(index, size, leaf, proof) == signed_root
        require(included, f"record {index} is not in the signed tree")
        if "body" in entry:
            digest = sha256(unhex(entry["salt"], 16), jcs(entry["body"]))
            require(digest.hex() == header["digest"], f"the body of record {index} was changed")

    headers = [entry["header"] for entry in bundle["entries"]]
    indexes, receipt = [header["index"] for header in headers], bundle["entries"][-1]["body"]
    require(indexes == sorted(set(indexes)), "the entries are out of order")
    require(headers[-1]["kind"] == "receipt", "the last entry is no receipt")
    require({header["task"] for header in headers} == {receipt["id"]}, "entries of another task")
    require(receipt["evidence"] == indexes[:-1], "the entries are not those that the receipt cites")
    require(receipt["disclaimer"] == DISCLAIMER, "the disclaimer was changed")
    return receipt["id"]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        print("verified", verify(parse(Path(sys.argv[1]).read_text("utf-8-sig")), sys.argv[2]))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as fault:
        print("failed:", fault)
        sys.exit(5)
