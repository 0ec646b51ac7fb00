import { readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { PAYEE } from "../support/anvil.js";
import { resign } from "../support/forge.js";
import { button, countOf, download, field, link, open, region, textOf } from "../support/tab.js";
import { World } from "../support/world.js";

const SUMS = 21;
/** Nobody signs an approval on the sandbox, so that check stays open. */
const INTACT = "This bundle is intact, but 1 check could not be made";

let world, payment, key;
beforeAll(async () => {
  world = await new World().serve();
  payment = await world.post("tasks", { objective: `Send 1.5 AVAX to ${PAYEE}` });
  await world.post(`approvals/${payment.approval.id}/approve`, {
    fingerprint: payment.approval.fingerprint,
  });
  await world.post("tasks", { objective: "Good morning" });
  for (let sum = 1; sum <= SUMS; sum++) {
    await world.post("calls", { tool: "calculate", arguments: { expression: `${sum}+1` } });
  }
  ({ key } = await world.ok(["evidence", "key"]));
});
afterAll(() => world?.close());

const listed = (page) => page.getByRole("table").getByRole("link");

async function bundleOfPayment() {
  return (await world.cli(["receipts", "export", payment.id])).json;
}

function choose(page, text) {
  const file = { name: "bundle.json", mimeType: "application/json", buffer: Buffer.from(text) };
  return field(page, "Bundle").setInputFiles(file);
}

test("tasks are paged, searched and filtered, and the address keeps the filter", async () => {
  const page = await open(world, "/tasks");
  await countOf(listed(page)).toBe(20);
  await textOf(listed(page).first()).toContain(`${SUMS}+1`);
  await button(page, "Older").click();
  await textOf(listed(page)).toMatch(/^calculate \S+\nGood morning\nSend 1.5 AVAX \S+ \S+$/);
  expect(await button(page, "Older").isDisabled()).toBe(true);

  await field(page, "Search").pressSequentially("send avax");
  await textOf(listed(page)).toBe(payment.objective);
  await field(page, "Status").selectOption("failed");
  await textOf(page.getByRole("main")).toContain("No task matches");
  await field(page, "Search").clear();
  await textOf(listed(page)).toBe("Good morning");
  await page.reload();
  await textOf(listed(page)).toBe("Good morning");
});

test("the ledger shows its key, and gives a checkpoint of its size", async () => {
  const page = await open(world, "/tasks");
  await textOf(region(page, "Ledger")).toContain(key);
  const [, size] = readFileSync(await download(page, "Download checkpoint"), "utf8").split("\n");
  await textOf(region(page, "Ledger")).toContain(`${size} records`);
});

test("a task has a timeline, and a bundle that both verifiers accept", async () => {
  const page = await open(world, `/tasks/${payment.id}`);
  const timeline = region(page, "Timeline");
  await textOf(timeline.locator("strong")).toMatch(/^Intent\n.*Approval requested.*\nReceipt$/s);
  await timeline.locator("summary").first().click();
  await textOf(timeline.locator("pre")).toContain('"actor": "http:owner"');

  const bundle = await download(page, "Download bundle");
  expect((await world.cli(["verify", bundle, "--key", key])).code).toBe(0);
  await link(page, "Verify").click();
  await field(page, "Bundle").setInputFiles(bundle);
  await textOf(region(page, "Result")).toContain(INTACT);
  await textOf(region(page, "What it says")).toContain(payment.objective);
});

test("with no token and no server, a good bundle is intact and a tampered one shows nothing", async () => {
  const good = JSON.stringify(await bundleOfPayment());
  const page = await open(world, "/verify", { token: null });
  await field(page, "Verifier key").fill(key);
  await page.context().setOffline(true);
  await choose(page, good);
  await textOf(region(page, "Result")).toContain(INTACT);

  await choose(page, good.replace("Send 1.5 AVAX", "Send 9.5 AVAX"));
  await textOf(page.getByRole("alert")).toBe("This bundle does not verify");
  await countOf(region(page, "What it says")).toBe(0);
});

test("a ledger that ran a denied call fails in both verifiers, even under its own key", async () => {
  const { entries } = await bundleOfPayment();
  entries.findLast((it) => it.header.kind === "decision").body.verdict = "deny";
  const forged = resign(entries);
  const file = world.file("forged.json", forged.file);
  expect((await world.cli(["verify", file, "--key", forged.key])).code).toBe(5);

  const page = await open(world, "/verify");
  await choose(page, forged.file);
  await textOf(region(page, "Result")).toContain("Failed integrity");
  await field(page, "Verifier key").fill(forged.key);
  await textOf(region(page, "Result")).toMatch(
    /does not verify.*Verified integrity.*Failed policy/s,
  );
});
