import { afterAll, beforeAll, expect, test } from "vitest";
import { PAYEE } from "../support/anvil.js";
import { ask, button, countOf, field, link, open, region, textOf } from "../support/tab.js";
import { World } from "../support/world.js";

const POLICY = `[[rule]]
  id = "agents-read"
  why = "Agents only read."
  verdict = "deny"
  when = { actor = "mcp", capability = "tx:sign" }`;

let world;
beforeAll(async () => (world = await new World({ policy: POLICY }).serve()));
afterAll(() => world?.close());

const row = (page, text) => page.getByRole("row").filter({ hasText: text });

test("the what-if follows the tool, the network and the actor", async () => {
  const page = await open(world, "/policy");
  await textOf(row(page, "agents-read")).toMatch(/Deny\s+Agents only read/);
  const verdict = field(page, "Verdict");
  await field(page, "Tool").selectOption("balance_get");
  await textOf(verdict).toMatch(/^Allow on sandbox/);
  await field(page, "Tool").selectOption("transfer");
  await textOf(verdict).toMatch(/^Require approval on sandbox/);
  await field(page, "Actor").fill("mcp:cursor");
  await textOf(verdict).toMatch(/^Deny on sandbox\s+agents-read/);
  await field(page, "Network").selectOption("mainnet");
  await textOf(verdict).toMatch(/^Deny on mainnet.*deny-mainnet-state-change/s);
});

test("each network says whether it answers", async () => {
  const page = await open(world, "/networks");
  await textOf(region(page, "sandbox")).toContain("Healthy");
  await textOf(region(page, "mainnet").getByRole("alert")).toContain(
    "127.0.0.1:9 cannot be reached",
  );
});

test("domains list their tools, and tools are searched", async () => {
  const page = await open(world, "/domains");
  const treasury = region(page, "Balances, payments and budgets");
  await treasury.getByText(/^\d+ tools$/).click();
  await textOf(treasury).toContain("batch_pay");
  await link(page, "Tools").click();
  await field(page, "Search").fill("batch_pay");
  await textOf(field(page, "Tools").locator("summary")).toMatch(/^batch_pay.*Writes$/s);
  await field(page, "Search").fill("teleportation");
  await textOf(page.getByRole("main")).toContain("No tool matches");
});

test("a context value is set and removed, and a derived one cannot be", async () => {
  const page = await open(world, "/context");
  await field(page, "Key").fill("fiscal_year");
  await field(page, "Value").fill("Starts in April");
  await button(page, "Set").click();
  await textOf(row(page, "fiscal_year")).toMatch(/Starts in April\s+User\s+http:owner/);
  await countOf(row(page, "chain_id").getByRole("button")).toBe(0);

  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Remove fiscal_year").click();
  await countOf(row(page, "fiscal_year")).toBe(0);
  expect((await world.cli(["context", "show"])).stdout).not.toContain("fiscal_year");
});

test("a contact needs a real address, and then works in an objective", async () => {
  const page = await open(world, "/context/contacts", { refused: ["400"] });
  await field(page, "Name").fill("acme");
  await field(page, "Address").fill("0x1234");
  await button(page, "Save").click();
  await textOf(page.getByRole("alert")).toContain("0x1234");
  await field(page, "Address").fill(PAYEE);
  await button(page, "Save").click();
  await textOf(row(page, "acme")).toContain(PAYEE);

  await link(page, "Run").click();
  await ask(page, "How much AVAX does acme hold?");
  await textOf(region(page, "Facts")).toContain(PAYEE);
});

test("a memory is kept, found and forgotten", async () => {
  const page = await open(world, "/context/memory");
  await field(page, "Something for later tasks to know").fill("Payroll runs on Fridays");
  await button(page, "Remember").click();
  await textOf(row(page, "Payroll")).toContain("long-term");
  await field(page, "Search").fill("dividends");
  await textOf(page.getByRole("main")).toContain("No memory matches");
  await field(page, "Search").fill("payroll");

  page.once("dialog", (dialog) => dialog.accept());
  await button(row(page, "Payroll"), "Remove this memory").click();
  await textOf(page.getByRole("main")).toContain("No memory matches");
  expect((await world.cli(["memory", "list"])).stdout).not.toContain("Payroll");
});
