import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { PAYEE, startAnvil, TREASURY, TREASURY_KEY } from "../support/anvil.js";
import {
  ask,
  button,
  countOf,
  download,
  field,
  link,
  open,
  region,
  textOf,
} from "../support/tab.js";
import { PASSPHRASE, World } from "../support/world.js";

const AVAX = 10n ** 18n;
const BEN = { passphrase: "ben keeps his own" };
const CY = { passphrase: "cy signs elsewhere" };

let anvil, world, laptop;
beforeAll(async () => {
  anvil = await startAnvil();
  [world, laptop] = [new World({ local: anvil.url }), new World()];
  await world.ok(["signer", "import"], { input: TREASURY_KEY });
  const keyOf = async (home, name, secret) =>
    /ed25519:\w+/.exec(JSON.stringify(await home.ok(["signer", "approver", name], secret)))[0];
  world.file(
    "policy.toml",
    `approvers.ben = "${await keyOf(world, "ben", BEN)}"
     approvers.cy = "${await keyOf(laptop, "cy", CY)}"
     approvers.dee = "ed25519:d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"
     [[rule]]
     id = "four-eyes"
     why = "Two more people see each large payment."
     verdict = "require-approval"
     when = { above = "100 AVAX" }
     approvers = ["ben", "cy", "dee"]
     quorum = 2`,
  );
  await world.serve();
});
afterAll(() => Promise.all([world?.close(), laptop?.close(), anvil?.close()]));

async function propose(amount) {
  const task = await world.post("tasks", { objective: `Send ${amount} AVAX to ${PAYEE}` });
  return `/approvals/${task.approval.id}`;
}

async function approve(page, passphrase) {
  await field(page, "Your approver passphrase").fill(passphrase);
  await button(page, "Approve").click();
}

const outcome = (page) => page.getByRole("article", { name: "Task" });

test("a payment is read, refused a wrong passphrase, paid once, and its receipt verifies", async () => {
  const before = await anvil.balance(PAYEE);
  const page = await open(world, "/", { refused: ["403"] });
  await ask(page, `Send 1.5 AVAX to ${PAYEE}`);
  await link(page, "Review").waitFor();
  await page.reload();
  await textOf(page.locator('[data-state="done"]').last()).toMatch(/^Simulation/);
  await link(page, "Approvals 1").click();
  await link(page, `Send 1.5 AVAX to ${PAYEE}`).click();

  await textOf(region(page, "Simulated effects")).toMatch(
    new RegExp(`${TREASURY} Sender\\s+-1.5 AVAX\\s+${PAYEE}\\s+\\+1.5 AVAX`),
  );
  await textOf(page.getByRole("status")).toContain("First time recipient");
  await textOf(region(page, "Beneficiaries")).toContain("Typed by the operator");
  await textOf(region(page, "Request")).toMatch(/Highest fee\s+0\.\d+ AVAX.*Expires.* UTC, in /s);

  await approve(page, "not the passphrase");
  await textOf(page.getByRole("alert")).toContain("passphrase");
  expect(await field(page, "Your approver passphrase").inputValue()).toBe("");
  expect(await anvil.balance(PAYEE)).toBe(before);

  await field(page, "Your approver passphrase").fill(PASSPHRASE);
  await button(page, "Approve").dblclick();
  await textOf(outcome(page)).toMatch(/Completed.*Mined/s);
  expect(await anvil.balance(PAYEE)).toBe(before + (3n * AVAX) / 2n);

  const bundle = await download(page, "Download bundle");
  await link(page, "Back to the inbox").click();
  await textOf(page.getByRole("main")).toContain("Nothing waits for approval");
  await link(page, "Outbox").click();
  await textOf(region(page, "Transactions")).toMatch(/Send 1.5 AVAX.*Mined/s);
  await link(page, "Verify").click();
  await field(page, "Bundle").setInputFiles(bundle);
  await textOf(region(page, "Result")).toMatch(
    /This bundle verifies.*approvals Signed by ed25519/s,
  );
});

test("a denial pays nothing, and keeps its reason", async () => {
  const before = await anvil.balance(PAYEE);
  const page = await open(world, await propose(2));
  await field(page, "Reason to deny (optional)").fill("No such invoice");
  await button(page, "Deny").click();

  await textOf(outcome(page).locator("header")).toContain("Denied");
  await textOf(page.locator('[data-state="stopped"]')).toMatch(/^Approval/);
  await textOf(region(page, "Decision")).toContain("No such invoice");
  await countOf(button(page, "Approve")).toBe(0);
  expect(await anvil.balance(PAYEE)).toBe(before);
});

test("a large payment waits for 2 of 3, of whom one signs on their own machine", async () => {
  const before = await anvil.balance(PAYEE);
  const page = await open(world, await propose(250));
  const decision = region(page, "Decision");
  await textOf(decision).toMatch(
    /Needs 2 of the 3 approvers; has none yet.*Others must approve too/s,
  );

  await approve(page, BEN.passphrase);
  await textOf(decision).toMatch(
    /Needs 2 of the 3 approvers; has 1\s+ben\s+Signed\s+cy\s+Not signed/,
  );

  await page.getByText("Sign on your own machine").click();
  const request = await download(page, "Download request");
  await field(page, "Signature").fill("half a signature");
  await button(page, "Hand in signature").click();
  await textOf(page.getByRole("alert")).toContain("The signature is not JSON");
  await field(page, "Signature").fill(
    JSON.stringify(await laptop.ok(["approvals", "sign", request], CY)),
  );
  await button(page, "Hand in signature").click();
  await textOf(decision).toContain("Needs 2 of the 3 approvers; has 2");
  // The account's own approver is still missing.
  await textOf(decision).toContain("Needs one approval; has none yet");
  expect(await anvil.balance(PAYEE)).toBe(before);

  await approve(page, PASSPHRASE);
  await textOf(outcome(page)).toMatch(/Completed.*Mined/s);
  expect(await anvil.balance(PAYEE)).toBe(before + 250n * AVAX);
});

test("an approved payment waits for a locked signer, and goes on once it is unlocked", async () => {
  const before = await anvil.balance(PAYEE);
  const page = await open(world, await propose(300));
  await page.getByText("Sign on your own machine").click();
  const request = await download(page, "Download request");
  await approve(page, PASSPHRASE);
  await textOf(region(page, "Decision")).toContain("Needs one approval; has 1");
  await field(page, "Signature").fill(
    JSON.stringify(await laptop.ok(["approvals", "sign", request], CY)),
  );
  await button(page, "Hand in signature").click();
  await textOf(region(page, "Decision")).toContain("Needs 2 of the 3 approvers; has 1");
  await approve(page, BEN.passphrase);
  await textOf(outcome(page)).toContain("Approved, and not carried out yet");
  expect(await anvil.balance(PAYEE)).toBe(before);

  onTestFinished(() => world.ok(["signer", "lock"]));
  await world.ok(["signer", "unlock", "--for", "5m"]);
  await textOf(outcome(page)).toMatch(/Completed.*Mined/s);
  expect(await anvil.balance(PAYEE)).toBe(before + 300n * AVAX);
});
