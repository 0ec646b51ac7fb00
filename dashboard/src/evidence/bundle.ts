// "Integrity" in docs/evidence-format.md.
import { type Checkpoint, openCheckpoint, type VerifierKey } from "./checkpoint";
import { count, list, object, only, text } from "./fields";
import { bodyDigest, recordHash, rootOf } from "./hashes";
import { demand, Invalid } from "./invalid";
import { canonical, type Json, type JsonObject, parseStrictly } from "./json";

export const MAX_BUNDLE_BYTES = 64 * 2 ** 20;
export const DISCLAIMER =
  "This receipt attests what policy decided and that the evidence is unmodified. It does not attest that the model's reasoning, generated code or the operator's intent was right.";

const FORMAT = "avalanche-ai.bundle/1";
const HEADER = ["v", "index", "prev", "time", "task", "kind", "digest"];
const HASH = /^[0-9a-f]{64}$/;

/** A record that is proven to be in the signed ledger. */
export interface ProvenRecord {
  index: number;
  time: string;
  task: string;
  kind: string;
  /** Undefined where it is withheld. */
  body: Json | undefined;
}

export interface Bundle {
  task: string;
  checkpoint: Checkpoint;
  /** The receipt's record is the last. */
  records: ProvenRecord[];
  receipt: JsonObject;
}

export function openBundle(file: Uint8Array, key: VerifierKey): Bundle {
  const bundle = only(parseStrictly(textOf(file)), "The bundle", [
    "format",
    "checkpoint",
    "entries",
  ]);
  demand(bundle.format === FORMAT, `The file's format is not ${FORMAT}.`);
  const checkpoint = openCheckpoint(text(bundle.checkpoint, "The checkpoint"), key);
  const records = list(bundle.entries, "entries").map((entry) => prove(entry, checkpoint));

  let before = -1;
  for (const { index } of records) {
    demand(index > before, `Record ${index} is repeated or out of order.`);
    before = index;
  }
  const last = records.at(-1);
  demand(last?.kind === "receipt" && last.body, "The last entry is not a receipt with its body.");
  const receipt = object(last.body, "The receipt");
  const stranger = records.find((record) => record.task !== receipt.id);
  demand(!stranger, `Record ${stranger?.index} belongs to another task than the receipt.`);
  demand(
    canonical(receipt.evidence ?? null) === canonical(records.slice(0, -1).map((it) => it.index)),
    "The entries are not exactly those that the receipt cites: one is missing or was added.",
  );
  demand(receipt.disclaimer === DISCLAIMER, "The receipt lacks the fixed disclaimer.");
  return { task: last.task, checkpoint, records, receipt };
}

function textOf(file: Uint8Array): string {
  demand(
    file.length <= MAX_BUNDLE_BYTES,
    "The file is larger than the 64 MiB that a bundle may be.",
  );
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(file);
  } catch {
    throw new Invalid("The file is not UTF-8. Use the bundle as it was exported.");
  }
}

function prove(item: Json, checkpoint: Checkpoint): ProvenRecord {
  const entry = only(item, "An entry", ["header", "salt", "body", "proof"]);
  const header = only(entry.header, "A header", HEADER);
  const index = count(header.index, "A header's index");
  const its = (field: string): string => `Record ${index}'s ${field}`;
  demand(header.v === 1, `${its("version")} is not 1.`);
  text(header.prev, its("prev"), HASH);
  const time = text(header.time, its("time"), /^\d{4}-/);
  demand(new Date(time).toJSON() === time, `${its("time")} is misspelled.`);
  const task = text(header.task, its("task"), /^task-[0-9a-f]{16}$/);
  const kind = text(header.kind, its("kind"));
  const digest = text(header.digest, its("digest"), HASH);

  const proof = list(entry.proof, its("proof")).map((hash) => text(hash, its("proof"), HASH));
  demand(
    rootOf(BigInt(index), checkpoint.size, recordHash(header), proof) === checkpoint.root,
    `Record ${index} is not in the signed ledger: its header or proof was changed.`,
  );
  const { salt, body } = entry;
  if (salt !== undefined || body !== undefined) {
    demand(body !== undefined, `Record ${index} has a salt but no body.`);
    demand(
      bodyDigest(text(salt, its("salt"), /^[0-9a-f]{32}$/), body) === digest,
      `${its("body")} was changed: it does not match its digest.`,
    );
  }
  return { index, time, task, kind, body };
}

/** The bodies of one kind that are not withheld, in order. */
export function bodies(bundle: Bundle, kind: string): JsonObject[] {
  return bundle.records
    .filter((record) => record.kind === kind && record.body !== undefined)
    .map((record) => object(record.body, `Record ${record.index}'s body`));
}

export function isWithheld(bundle: Bundle, ...kinds: string[]): boolean {
  return bundle.records.some((record) => record.body === undefined && kinds.includes(record.kind));
}
