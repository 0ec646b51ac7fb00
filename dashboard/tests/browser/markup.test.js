import { afterAll, beforeAll, expect, test } from "vitest";
import { startAnvil, TREASURY } from "../support/anvil.js";
import { listen, startModel } from "../support/scripted.js";
import { ask, countOf, download, field, link, open, region, textOf } from "../support/tab.js";
import { World } from "../support/world.js";

const fetched = [];
let anvil, model, elsewhere, world;
beforeAll(async () => {
  [anvil, model] = await Promise.all([startAnvil(), startModel()]);
  elsewhere = await listen((request, response) => response.end(String(fetched.push(request.url))));
  world = await new World({ local: anvil.url, config: model.config }).serve();
});
afterAll(() => Promise.all([world, anvil, model, elsewhere].map((it) => it?.close())));

async function expectOnlyText(page) {
  await countOf(page.locator(`main :is(img, script, b, a[href^="http"])`)).toBe(0);
  expect(fetched).toEqual([]);
}

test("markup in a token's name is text", async () => {
  const name = `<img src=${elsewhere.url}><b>`;
  const address = await anvil.token(name);
  const task = await world.post("calls", {
    tool: "contract_call",
    arguments: { address, function: "name" },
  });
  const page = await open(world, `/tasks/${task.id}`);
  await textOf(region(page, "Facts")).toContain(`${name} Untrusted`);
  await field(page, "Calls").locator("summary").click();
  await textOf(field(page, "Calls")).toContain(name);
  await expectOnlyText(page);
});

test("markup in an objective or a model's answer is text on every page that shows it", async () => {
  const markup = `<b>Hi</b> <script>alert()</script> <img src="${elsewhere.url}"> ![x](${elsewhere.url})`;
  model.turns.push({ text: markup }, { text: markup });
  const page = await open(world, "/");
  await ask(page, `What is the balance of <b>${TREASURY}</b>?`);
  const bundle = await download(page, "Download bundle");
  const shown = /<b>Hi<\/b> <script>alert\(\)<\/script> <img src="http.*!\[x\]\(http/;
  await textOf(page.locator(".answer")).toMatch(shown);
  await expectOnlyText(page);

  await link(page, "Tasks").click();
  await textOf(page.getByRole("table")).toContain(`<b>${TREASURY}</b>`);
  await expectOnlyText(page);

  await link(page, "Verify").click();
  await field(page, "Bundle").setInputFiles(bundle);
  await textOf(region(page, "What it says")).toMatch(shown);
  await expectOnlyText(page);
});

test("the content security policy would stop an image that did get into the page", async () => {
  const page = await open(world, "/", { isWatched: false });
  const violated = await page.evaluate(
    (src) =>
      new Promise((resolve) => {
        addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
        document.body.append(Object.assign(new Image(), { src, onload: resolve }));
      }),
    elsewhere.url,
  );
  expect(violated).toBe("img-src");
  expect(fetched).toEqual([]);
});
