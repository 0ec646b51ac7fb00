import { createHash } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { PAYEE } from "../support/anvil.js";
import { gate } from "../support/scripted.js";
import { button, countOf, field, link, open, textOf } from "../support/tab.js";
import { World } from "../support/world.js";

const [OPERATOR, VIEWER] = ["the-operators-token-for-this-test", "the-viewers-token-for-this-test"];
const digest = (token) => createHash("sha256").update(token).digest("hex");

let world;
beforeAll(async () => {
  const config = `server.tokens.olga = { roles = ["operator"], sha256 = "${digest(OPERATOR)}" }
    server.tokens.vic = { roles = ["viewer"], sha256 = "${digest(VIEWER)}" }`;
  world = await new World({ config }).serve();
  world.token = OPERATOR;
});
afterAll(() => world?.close());

const heading = (page) => page.getByRole("heading", { level: 1 });

test("with no token or a wrong one, there is only the sign-in", async () => {
  const page = await open(world, "/tasks", { token: null, refused: ["401"] });
  await textOf(heading(page)).toBe("Sign in");
  await field(page, "Token").fill("a-guess");
  await button(page, "Sign in").click();
  await textOf(page.getByRole("alert")).toContain("does not know the token");
  await countOf(page.getByRole("navigation")).toBe(0);

  await field(page, "Token").fill(OPERATOR);
  await button(page, "Sign in").click();
  await textOf(page.getByRole("main")).toContain("No tasks yet");
});

test("a link's token leaves the address, outlasts a reload, and goes with signing out", async () => {
  const page = await open(world, "/");
  await textOf(page.getByRole("banner")).toContain("olga");
  expect(page.url()).toBe(`${world.url}/`);
  await page.reload();
  await button(page, "Sign out").click();
  await page.reload();
  await textOf(heading(page)).toBe("Sign in");
});

test("a token that stops working leads back to the sign-in", async () => {
  const page = await open(world, "/policy", { refused: ["401"] });
  await textOf(heading(page)).toBe("Policy");
  await page.evaluate(() => sessionStorage.setItem("token", "revoked"));
  await textOf(heading(page)).toBe("Sign in");
});

test("a viewer reads, and is told which role the rest needs", async () => {
  const task = await world.post("tasks", { objective: `Send 1 AVAX to ${PAYEE}` });
  const page = await open(world, `/approvals/${task.approval.id}`, { token: VIEWER });
  await textOf(page.getByRole("main")).toMatch(/-1 AVAX.*lacks the role approver/s);
  await countOf(page.getByRole("button", { name: /^(Approve|Deny)$/ })).toBe(0);
  await link(page, "Run").click();
  await textOf(page.getByRole("main")).toContain("lacks the role operator");
});

test("a page shows that it loads, why it failed, and recovers", async () => {
  const page = await open(world, "/", { refused: ["ERR_FAILED"] });
  const held = gate();
  await page.route("**/api/v1/policy", (route) => held.until.then(() => route.abort()));
  await link(page, "Policy").click();
  await textOf(heading(page)).toBe("Policy");
  await countOf(field(page, "Loading")).toBe(1);
  held.release();
  await textOf(page.getByRole("alert")).toMatch(/The server did not answer.*Try again/s);

  // Held, so that a retry of the page's own cannot take the button away first.
  const mended = gate();
  await page.route("**/api/v1/policy", (route) => mended.until.then(() => route.continue()));
  await button(page, "Try again").click();
  mended.release();
  await textOf(page.getByRole("table")).toContain("baseline-allow");
});

test.each([
  ["/nowhere", "There is no such page"],
  ["/tasks/task-0000000000000000", "task-0000000000000000"],
  ["/approvals/approval-0000000000000000", "approval-0000000000000000"],
])("%s is said not to exist", async (path, words) => {
  const page = await open(world, path, { refused: ["404"] });
  await textOf(page.locator(".empty, [role=alert]")).toContain(words);
});
