import { expect, test } from "vitest";
import { advance, NOTHING_YET } from "../../src/task/live";
import { stages } from "../../src/task/stages";

const FAILED = {
  status: "failed",
  steps: [{}],
  calls: [{}],
  approval: null,
  transactions: [],
  verifications: [],
  receipt: {},
};
const USED = { state: "used", details: "" };
const BAD_CHECK = [{ verdict: "failed" }];

test.each([
  ["policy-check", { status: "denied" }],
  ["plan", { steps: [], calls: [] }],
  ["tool-execution", {}],
  ["approval", { status: "denied", approval: { state: "expired", details: "" } }],
  [
    "execution",
    { approval: USED, transactions: [{ state: "reverted" }], verifications: BAD_CHECK },
  ],
  [
    "verification",
    { approval: USED, transactions: [{ state: "mined" }], verifications: BAD_CHECK },
  ],
])("a task is shown to have stopped at %s, and nowhere else", (stage, fields) => {
  const stopped = stages({ ...FAILED, ...fields }, []).filter(([, state]) => state === "stopped");
  expect(stopped).toEqual([[stage, "stopped"]]);
});

test("a check that could not be made earns no tick", () => {
  const task = { ...FAILED, status: "completed", verifications: [{ verdict: "unverifiable" }] };
  expect(Object.fromEntries(stages(task, [])).verification).toBe("skipped");
});

test("a stream that starts over repeats no text", () => {
  const events = [{ event: "started" }, { event: "text", text: "You hold" }];
  expect([...events, ...events].reduce(advance, NOTHING_YET).draft).toBe("You hold");
});
