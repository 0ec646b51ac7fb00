import { expect, test } from "vitest";
import { checksummed } from "../../src/format/address";
import { asSentence, visible } from "../../src/format/text";
import { relative } from "../../src/format/time";
import { pieces } from "../../src/task/claims";

test("an answer is cut at byte offsets, and an unsupported value takes over its mark", () => {
  const source = { kind: "fact", fact: 0 };
  const claims = [
    { start: 23, end: 29, source: null },
    { start: 10, end: 18, source },
  ];
  const cut = pieces("Zoë 🏔 1.5 AVAX and 9 AVAX [unsupported].", claims);
  expect(cut.map(({ text, claim }) => [text, claim?.source])).toEqual([
    ["Zoë 🏔 ", undefined],
    ["1.5 AVAX", source],
    [" and ", undefined],
    ["9 AVAX", null],
    [".", undefined],
  ]);
});

test("characters that hide or reorder text are shown", () => {
  expect(visible("pay\u202e01\u200b\u001b[2K\n\tok")).toBe("pay\ufffd01\ufffd\ufffd[2K\n\tok");
});

test("an address gets the capitals of EIP-55, and a hash is left alone", () => {
  const text = `0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed in 0x${"ab".repeat(32)}`;
  expect(checksummed(text.toLowerCase())).toBe(text);
});

test("a message starts with a capital, but a name keeps its spelling", () => {
  expect(["no such task", "my-l1 is down"].map(asSentence)).toEqual([
    "No such task",
    "my-l1 is down",
  ]);
});

test.each([
  ["2026-03-01T11:59:30Z", "just now"],
  ["2026-03-01T12:00:30Z", "in under a minute"],
  ["2026-03-02T11:59:00Z", "in 23 hours"],
  ["2026-02-26T12:00:00Z", "3 days ago"],
])("at noon on 1 March, %s is %s", (time, words) => {
  expect(relative(time, Date.parse("2026-03-01T12:00:00Z"))).toBe(words);
});
