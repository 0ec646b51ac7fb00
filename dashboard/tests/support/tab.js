// One browser for a test file, and a fresh tab for each test.
import { join } from "node:path";
import { afterAll, expect, onTestFinished } from "vitest";
import { launch } from "./chromium.js";

export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

const PATIENCE_MS = 60_000;

let browser;
afterAll(async () => (await browser)?.close());

/**
 * Opens `path`, signed in unless `token` is null. If `isWatched`, the test fails on any console error
 * or warning, uncaught error, CSP violation or request to another origin. The browser also logs each
 * request that fails, so `refused` lists the statuses or network errors that the test provokes.
 */
export async function open(
  world,
  path,
  { token = world.token, refused = [], isWatched = true, ...options } = {},
) {
  const context = await (await (browser ??= launch())).newContext(options);
  context.setDefaultTimeout(PATIENCE_MS);
  const page = await context.newPage();
  const faults = [];
  const isProvoked = (text) =>
    text.startsWith("Failed to load resource") && refused.some((it) => text.includes(it));
  page.on("console", (message) => {
    const text = message.text();
    if (["error", "warning"].includes(message.type()) && !isProvoked(text)) faults.push(text);
  });
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== world.url) faults.push(`request to ${request.url()}`);
  });
  onTestFinished(async () => {
    const seen = [...faults];
    await context.close();
    if (isWatched) expect(seen).toEqual([]);
  });
  if (process.env.DASHBOARD_BUILD) await substitute(context, process.env.DASHBOARD_BUILD);
  await page.goto(`${world.url}${path}${token ? `#token=${token}` : ""}`);
  return page;
}

/** Takes the dashboard's files from `folder`, so that a change needs no Rust build. */
async function substitute(context, folder) {
  await context.route("**/assets/*", (route) =>
    route.fulfill({ path: join(folder, new URL(route.request().url()).pathname) }),
  );
  await context.route(/^http:\/\/[^/]+\/(?!api\/)[^.]*$/, async (route) => {
    const policy = (await route.fetch()).headers()["content-security-policy"];
    const headers = { "content-security-policy": policy };
    await route.fulfill({ path: join(folder, "index.html"), headers });
  });
}

/** Expects the text of what `locator` finds, once it is so. Several matches are joined by lines. */
export function textOf(locator) {
  return expect.poll(async () => (await locator.allInnerTexts()).join("\n"));
}

export function countOf(locator) {
  return expect.poll(() => locator.count());
}

export function button(scope, name) {
  return scope.getByRole("button", { name, exact: true });
}

export function link(scope, name) {
  return scope.getByRole("link", { name, exact: true });
}

export function field(scope, label) {
  return scope.getByLabel(label, { exact: true });
}

export function region(scope, name) {
  return scope.getByRole("region", { name, exact: true });
}

export async function ask(page, objective) {
  await field(page, "Objective").fill(objective);
  await field(page, "Objective").press("Enter");
}

/** Clicks the button, and gives the path of the file that it saves. */
export async function download(page, name) {
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, name).click()]);
  return file.path();
}
