import { afterAll, beforeAll, expect, test } from "vitest";
import { PAYEE } from "../support/anvil.js";
import { gate, startModel } from "../support/scripted.js";
import { ask, button, countOf, field, link, open, region, textOf } from "../support/tab.js";
import { World } from "../support/world.js";

const BALANCE = { tool: "balance_get", args: { address: "my wallet" } };

let planned, modelled, model;
beforeAll(async () => {
  model = await startModel();
  [planned, modelled] = [new World(), new World({ config: model.config })];
  await Promise.all([planned.serve(), modelled.serve()]);
});
afterAll(() => Promise.all([planned?.close(), modelled?.close(), model?.close()]));

const stagesIn = (page, state) => page.locator(`.lifecycle [data-state="${state}"]`);
const card = (page) => page.getByRole("article", { name: "Task" });

test("an example is routed before it runs, and ends in an answer and a receipt", async () => {
  const page = await open(planned, "/");
  await button(page, "How much AVAX do I have on the sandbox?").click();
  await textOf(field(page, "Routing")).toMatch(/Routed to treasury by\s+how much/);
  await button(page, "Run").click();

  await textOf(page.locator(".answer")).toContain("holds 10000 AVAX on sandbox");
  await textOf(region(page, "Facts")).toContain("10,000 AVAX");
  await textOf(stagesIn(page, "skipped")).toMatch(/^Simulation.*Approval.*Execution\s*: skipped$/s);
  await countOf(stagesIn(page, "done")).toBe(6);
  await countOf(button(page, "Download bundle")).toBe(1);
});

test("typing replaces the blank of an example", async () => {
  const page = await open(planned, "/");
  await button(page, "How much AVAX does 0x… hold?").click();
  await page.keyboard.insertText(PAYEE);
  expect(await field(page, "Objective").inputValue()).toBe(`How much AVAX does ${PAYEE} hold?`);
});

test("a conversation keeps its turns for a later tab", async () => {
  const page = await open(planned, "/");
  await ask(page, `How much AVAX does ${PAYEE} hold?`);
  await textOf(card(page)).toContain("holds 0 AVAX");
  await ask(page, "What is my balance?");
  await textOf(card(page).first()).toContain("holds 10000 AVAX");

  const later = await open(planned, "/");
  await later.getByRole("navigation", { name: "Conversations" }).getByRole("link").first().click();
  await textOf(card(later)).toContain("holds 10000 AVAX");
  await region(later, "Earlier in this conversation").locator("summary").click();
  await textOf(card(later).last()).toContain("holds 0 AVAX");
});

test("an objective that no domain matches stops at the plan, until a domain is chosen", async () => {
  const page = await open(modelled, "/");
  await field(page, "Domain").selectOption("defi");
  model.turns.push({ text: "Good morning." });
  await ask(page, "Good morning");
  await textOf(card(page)).toMatch(/Routed to defi.*Completed/s);

  const other = await open(planned, "/");
  await ask(other, "Good morning");
  await textOf(other.getByRole("alert")).toContain("No domain matches");
  await textOf(stagesIn(other, "stopped")).toMatch(/^Plan/);
});

test("a model's work shows live, and then each value is linked or marked", async () => {
  const text = "You hold 10000 AVAX, and are owed 4200 AVAX.";
  const held = gate();
  // The model is asked once to correct itself, and does not.
  model.turns.push(BALANCE, { text, until: held.until }, { text });
  const page = await open(modelled, "/");
  await ask(page, "How much AVAX do I have?");

  await textOf(stagesIn(page, "current")).toMatch(/^Tools/);
  await textOf(field(page, "Calls")).toContain("balance_get");
  await textOf(page.locator(".answer")).toMatch(/^Not checked yet You hold/);
  held.release();

  await textOf(page.locator(".answer mark")).toBe("4200 AVAX unsupported");
  await textOf(stagesIn(page, "stopped")).toMatch(/^Verification/);
  await textOf(page.locator(".answer a")).toBe("10000 AVAX");
  await link(page, "10000 AVAX").click();
  await textOf(region(page, "Facts").locator("tr:focus")).toMatch(/Balance\s+10,000 AVAX/);
});

test("a stream that drops goes on from its last event, and a running task can be cancelled", async () => {
  const held = gate();
  model.turns.push({ text: "Let me see", until: held.until });
  const page = await open(modelled, "/");
  const cutAfterText = async (route) => {
    const reply = await fetch(route.request().url(), { headers: route.request().headers() });
    let body = "";
    for await (const chunk of reply.body.pipeThrough(new TextDecoderStream())) {
      if (/Let me see.*\n\n$/s.test((body += chunk))) break;
    }
    await route.fulfill({ contentType: "text/event-stream", body });
  };
  await page.route("**/events", cutAfterText, { times: 1 });
  const resumed = page.waitForResponse((it) => "last-event-id" in it.request().headers());
  await ask(page, "How much AVAX do I have?");
  expect((await resumed).status()).toBe(200);
  await textOf(page.locator(".answer")).toBe("Not checked yet Let me see");
  await textOf(card(page)).not.toContain("Reconnecting");

  await button(page, "Cancel task").click();
  await textOf(card(page).locator("header")).toContain("Cancelled");
  held.release();
});
