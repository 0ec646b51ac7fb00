// C2SP signed-note and tlog-checkpoint.
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, concatBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { base64 } from "@scure/base";
import { demand, Invalid } from "./invalid";
import { isSigned } from "./signature";

export interface VerifierKey {
  name: string;
  id: string;
  publicKey: Uint8Array;
}

export interface Checkpoint {
  origin: string;
  size: bigint;
  root: string;
}

const MAX_NOTE_BYTES = 64 * 2 ** 10;
const BAD_KEY = "The key is not NAME+ID+KEY, as `avalanche-ai evidence key` prints it.";
const BAD_NOTE = "The checkpoint is malformed.";

function decode(text: string, complaint: string): Uint8Array {
  try {
    return base64.decode(text);
  } catch {
    throw new Invalid(complaint);
  }
}

export function parseKey(text: string): VerifierKey {
  demand(
    !text.includes("PRIVATE+KEY+"),
    "That is a ledger's private key, which must stay with its owner. `avalanche-ai evidence key` prints the public one.",
  );
  const [, name, id, encoded] = /^([^+\s]+)\+([0-9a-f]{8})\+(\S+)$/.exec(text.trim()) ?? [];
  demand(name && id && encoded, BAD_KEY);
  const typed = decode(encoded, BAD_KEY);
  demand(typed.length === 33 && typed[0] === 1, BAD_KEY);
  const digest = bytesToHex(sha256(concatBytes(utf8ToBytes(`${name}\n`), typed)));
  demand(digest.startsWith(id), "The key's id does not match the rest of it. Copy it again.");
  return { name, id, publicKey: typed.subarray(1) };
}

export function openCheckpoint(note: string, key: VerifierKey): Checkpoint {
  demand(utf8ToBytes(note).length <= MAX_NOTE_BYTES, BAD_NOTE);
  const split = note.lastIndexOf("\n\n");
  demand(split > 0 && note.endsWith("\n") && !/[^\n -\u{10ffff}]/u.test(note), BAD_NOTE);
  const text = note.slice(0, split + 1);

  const lines = note.slice(split + 2, -1).split("\n");
  const signatures = lines.flatMap((line) => {
    const [, name, encoded] = /^— ([^+\s]+) (\S+)$/.exec(line) ?? [];
    demand(name && encoded, BAD_NOTE);
    const bytes = decode(encoded, BAD_NOTE);
    const isOurs = name === key.name && bytesToHex(bytes.subarray(0, 4)) === key.id;
    return isOurs ? [bytes.subarray(4)] : [];
  });
  demand(signatures.length > 0, "The checkpoint is not signed by this key.");
  demand(
    [...new Map(signatures.map((it) => [bytesToHex(it), it])).values()].every((signature) =>
      isSigned(text, signature, key.publicKey),
    ),
    "The checkpoint's signature is bad.",
  );

  const [, origin, size, encoded] = /^(.+)\n(0|[1-9]\d{0,19})\n(.+)\n(?:.+\n)*$/.exec(text) ?? [];
  demand(origin && size && encoded, BAD_NOTE);
  const root = decode(encoded, BAD_NOTE);
  demand(root.length === 32, BAD_NOTE);
  return { origin, size: BigInt(size), root: bytesToHex(root) };
}
