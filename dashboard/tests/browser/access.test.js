import { afterAll, beforeAll, expect, test } from "vitest";
import { PAYEE } from "../support/anvil.js";
import { button, countOf, field, link, open, PHONE, textOf } from "../support/tab.js";
import { World } from "../support/world.js";

const PAYMENT = `Send 1.5 AVAX to ${PAYEE}`;

let world;
beforeAll(async () => (world = await new World().serve()));
afterAll(() => world?.close());

/** Presses Tab until `target` has the focus, which must then be plain to see. */
async function tabTo(target) {
  await target.waitFor();
  const hasFocus = () => target.evaluate((it) => it === document.activeElement);
  for (let presses = 0; presses < 40 && !(await hasFocus()); presses++) {
    await target.page().keyboard.press("Tab");
  }
  expect(await hasFocus()).toBe(true);
  const outline = (it) => getComputedStyle(it.matches("textarea") ? it.form : it).outlineStyle;
  expect(await target.evaluate(outline)).toBe("solid");
}

test("a payment is made with the keyboard alone", async () => {
  const page = await open(world, "/");
  await tabTo(link(page, "Skip to the content"));
  await page.keyboard.press("Enter");
  await page.keyboard.press("Tab");
  await countOf(page.locator("textarea:focus")).toBe(1);
  await page.keyboard.insertText(PAYMENT);
  await page.keyboard.press("Enter");

  await tabTo(link(page, "Review"));
  await page.keyboard.press("Enter");
  await countOf(page.locator("main:focus")).toBe(1);
  await tabTo(button(page, "Approve"));
  await page.keyboard.press("Space");
  await textOf(page.getByRole("article")).toMatch(/Rehearsal\s+Completed/);
  await countOf(page.locator("main:focus")).toBe(1);
  await tabTo(button(page, "Download bundle"));
});

test("the theme follows the system until one is chosen", async () => {
  const page = await open(world, "/", { colorScheme: "dark" });
  const isDark = async () => {
    const colour = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    return Number(/\d+/.exec(colour)[0]) < 128;
  };
  expect(await isDark()).toBe(true);
  await field(page, "Theme").selectOption("Light");
  await page.reload();
  await expect.poll(isDark).toBe(false);
});

test("on a phone, the menu opens, and no page scrolls sideways", async () => {
  const paid = await world.post("tasks", { objective: PAYMENT });
  await world.post(`approvals/${paid.approval.id}/approve`, {
    fingerprint: paid.approval.fingerprint,
  });
  const waiting = await world.post("tasks", { objective: `Send 2 AVAX to ${PAYEE}` });
  await world.post("calls", { tool: "portfolio", arguments: {} });
  await world.ok(["contacts", "add", "acme", PAYEE]);

  const page = await open(world, "/", PHONE);
  await button(page, "Menu").tap();
  await link(page, "Tasks").tap();
  await textOf(page.getByRole("heading", { level: 1 })).toBe("Tasks");
  await countOf(link(page, "Tasks")).toBe(0);

  const lastToLoad = {
    "/": "Try it on the sandbox",
    "/approvals": "Send 2 AVAX",
    "/approvals/outbox": "Mined",
    [`/approvals/${waiting.approval.id}`]: "Fingerprint",
    "/tasks": "Awaiting approval",
    [`/tasks/${paid.id}`]: "Approval requested",
    "/verify": "the server's own key",
    "/charts": "No cap applies",
    "/charts/portfolio": "Facts and receipt",
    "/policy": "deny-mainnet-state-change",
    "/networks": "cannot be reached",
    "/domains": "treasury",
    "/domains/tools": "balance_get",
    "/context": "chain_id",
    "/context/contacts": "acme",
    "/context/memory": "Asked on sandbox",
  };
  for (const [path, words] of Object.entries(lastToLoad)) {
    await page.goto(world.url + path);
    await textOf(page.getByRole("main")).toContain(words);
    await countOf(field(page, "Loading")).toBe(0);
    const width = await page.evaluate(() => document.documentElement.scrollWidth);
    expect(width, path).toBe(PHONE.viewport.width);
  }
});
