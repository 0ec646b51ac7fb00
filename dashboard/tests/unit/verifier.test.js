import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { MAX_BUNDLE_BYTES } from "../../src/evidence/bundle";
import { bodyDigest, recordHash } from "../../src/evidence/hashes";
import { canonical, parseStrictly } from "../../src/evidence/json";
import { verify } from "../../src/evidence/verify";
import { resign } from "../support/forge.js";

const seed = (path) => readFileSync(new URL(`../../../fuzz/${path}`, import.meta.url));
const [KEY, WHOLE] = [seed("key").toString(), seed("seeds/bundle/whole.json")];

test("the example of docs/evidence-format.md has its digest and hash", () => {
  const digest = bodyDigest("1".repeat(32), { text: "1.5 AVAX" });
  const [time, task] = ["2026-01-01T00:00:00.000Z", "task-0123456789abcdef"];
  const header = { v: 1, index: 0, prev: "0".repeat(64), time, task, kind: "answer", digest };
  expect(recordHash(header)).toBe(
    "57fbf8194ebdf3de692be06200dd8b32835babecfa4d7fdd8191457c2739e951",
  );
});

test("keys are sorted by UTF-16 code units, also those that are special to JavaScript", () => {
  const text = '{"\\ufb33":1, "😂":"\\u001f\\/", "9":[], "10":null, "__proto__":-9007199254740992}';
  expect(canonical(parseStrictly(text))).toBe(
    '{"10":null,"9":[],"__proto__":-9007199254740992,"😂":"\\u001f/","\ufb33":1}',
  );
});

test.each([
  ['{"a":1,"\\u0061":1}', "duplicate key"],
  ["9007199254740993", "not a plain integer"],
  ["1.0", "not a plain integer"],
  ["1e3", "not a plain integer"],
  ["-0", "not a plain integer"],
  ["01", "not a plain integer"],
  ['"\\ud800"', "surrogate"],
  ['"open', "malformed string"],
  ["[1,]", "no JSON value"],
  ["{} {}", "more text"],
  ["", "no JSON value"],
])("%s is refused: %s", (text, reason) => {
  expect(() => parseStrictly(text)).toThrow(reason);
});

test("nesting ends at 103 levels", () => {
  const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
  expect(canonical(parseStrictly(nested(103)))).toBe(nested(103));
  expect(() => parseStrictly(nested(104))).toThrow("more than 103 levels");
});

test("a bundle verifies whole, withheld, and as a Windows editor saves it", () => {
  const saved = `\ufeff${JSON.stringify(JSON.parse(WHOLE), null, 2).replaceAll("\n", "\r\n")}`;
  for (const file of [WHOLE, seed("seeds/bundle/withheld.json"), Buffer.from(saved)]) {
    expect(verify(file, KEY).holds).toBe(true);
  }
});

test("a flipped bit fails, wherever it is", () => {
  for (let place = 0; place < WHOLE.length; place += 23) {
    const file = Buffer.from(WHOLE);
    file[place] ^= 1;
    expect(verify(file, KEY), `byte ${place}`).toMatchObject({ holds: false, bundle: null });
  }
});

test.each(
  [
    ["too large a file", new Uint8Array(MAX_BUNDLE_BYTES + 1), KEY, "64 MiB"],
    ["UTF-16", Buffer.from(`\ufeff${WHOLE}`, "utf16le"), KEY, "not UTF-8"],
    ["half a key", WHOLE, KEY.slice(0, 60), "NAME+ID+KEY"],
    ["a mistyped key", WHOLE, KEY.replace("ledger", "Ledger"), "Copy it again"],
    ["a private key", WHOLE, `PRIVATE+KEY+${KEY}`, "private key"],
  ].map(([what, file, key, reason]) => ({ what, read: () => verify(file, key), reason })),
)("$what is named as the cause", ({ read, reason }) => {
  expect(read().checks[0].detail).toContain(reason);
});

test("a signed record of the wrong shape fails its check, and not the page", () => {
  const { entries } = JSON.parse(WHOLE);
  const result = entries.find((it) => it.header.kind === "tool-result");
  result.body = { call: {}, error: null };
  const { file, key } = resign(entries);
  const { checks } = verify(Buffer.from(file), key);
  expect(checks.slice(0, 2).map((it) => it.verdict)).toEqual(["verified", "failed"]);
});
