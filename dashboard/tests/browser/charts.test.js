import { afterAll, beforeAll, expect, test } from "vitest";
import { PAYEE, startAnvil, TREASURY, TREASURY_KEY } from "../support/anvil.js";
import { startNode, SUBNET } from "../support/scripted.js";
import { button, countOf, field, link, open, region, textOf } from "../support/tab.js";
import { World } from "../support/world.js";

const DAYS = {
  "NodeID-7Xhw2mDxuDS44j42TCB6U5579esbSt3Lg": 30,
  "NodeID-MFrZFVCXPv5iCn6M9K6XduxGTYp891xXZ": 12,
  "NodeID-NFBbbJ4qCmNaCzeW7sxErhvWqvEQMnYcN": 120,
};

let anvil, node, world;
beforeAll(async () => {
  [anvil, node] = await Promise.all([startAnvil(), startNode(DAYS)]);
  world = new World({
    local: anvil.url,
    fuji: node.url,
    config: `networks.local.tokens.USDC.address = "${await anvil.token("USDC")}"
      watch.checks.gas = { kind = "balance", address = "${PAYEE}", min = 5 }
      watch.checks.runway = { kind = "l1-runway", network = "fuji", subnet_id = "${SUBNET}" }`,
    policy: `[[rule]]
      id = "daily-cap"
      why = "The day's budget."
      verdict = "deny"
      when = { above = "80 USDC", per = "24h", network = "local" }`,
  });
  await world.ok(["signer", "import"], { input: TREASURY_KEY });
  await world.ok(["approvals", "grant", "transfer", `to=${PAYEE}`, "amount=20", "token=USDC"]);
  await anvil.rpc("anvil_mine", 40, 2);
  await world.serve();
});
afterAll(() => Promise.all([world?.close(), anvil?.close(), node?.close()]));

/** How full each bar in `scope` is drawn, in percent. */
function barsOf(scope) {
  const widths = (bars) => bars.map((bar) => Math.round(parseFloat(bar.getAttribute("width"))));
  return expect.poll(() => scope.locator(".meter rect:not(.track)").evaluateAll(widths));
}

test("spending is drawn against its cap, network by network", async () => {
  const page = await open(world, "/charts");
  await textOf(region(page, "daily-cap")).toMatch(/60 USDC left\s+20 spent of 80 USDC/);
  await barsOf(page).toEqual([25]);
  await field(page, "Network").selectOption("sandbox");
  await textOf(page.getByRole("main")).toContain("No cap applies on sandbox");
});

test("watch states come with the alert first", async () => {
  const page = await open(world, "/charts/watch");
  await textOf(page.getByRole("main")).toContain("No check has run yet");
  await world.cli(["watch", "--once"]);
  await page.reload();
  await textOf(page.getByRole("region")).toMatch(/^runway\s+Alert.*12 days.*gas\s+OK/s);
});

test("a portfolio is read on request, and stays for the next visit", async () => {
  const page = await open(world, "/charts/portfolio");
  await textOf(page.getByRole("main")).toContain("No reading yet");
  await field(page, "Addresses or names, with commas between").fill(`my wallet, ${PAYEE}`);
  await button(page, "Read now").click();
  const usdc = page.getByRole("figure", { name: "USDC" });
  await textOf(usdc).toMatch(new RegExp(`${TREASURY}\\s+80 USDC\\s+${PAYEE}\\s+20 USDC`));
  await page.reload();
  await barsOf(usdc).toEqual([100, 25]);
});

test("an L1's runway has a bar for each validator, and a bad id says so", async () => {
  const page = await open(world, "/charts/runway");
  await field(page, "Network").selectOption("fuji");
  await field(page, "Subnet id").fill("no-subnet");
  await button(page, "Read now").click();
  await textOf(page.getByRole("alert")).toContain("no-subnet");
  await field(page, "Subnet id").fill(SUBNET);
  await button(page, "Read now").click();
  await textOf(page.locator(".stats")).toMatch(/Shortest runway\s+12 days/);
  await barsOf(page).toEqual([10, 25, 100]);
});

test("chain statistics are lines, with their values in a table too", async () => {
  await world.post("calls", { tool: "chain_stats", arguments: { last_blocks: 30 } });
  const page = await open(world, "/charts/chain");
  await textOf(page.locator(".stats")).toMatch(/Block time\s+2 seconds.*Blocks\s+30/s);
  await countOf(page.locator(".line-chart polyline")).toBe(4);
  const blockTime = page.getByRole("figure", { name: "Block time" });
  await blockTime.getByText("Values").click();
  await textOf(blockTime.getByRole("row").last()).toMatch(/ UTC\s+2 s/);
  await link(page, "Facts and receipt").click();
  await textOf(region(page, "Timeline")).toContain("chain_stats");
});

test("a standing approval shows what is left of it", async () => {
  await world.ok(["approvals", "grant", "--cap", "10 USDC", "--cap", "1 AVAX", "--to", PAYEE]);
  const page = await open(world, "/charts/standing");
  await button(page, "Read now").click();
  await textOf(region(page, "Standing approvals").locator(".spread")).toContain(
    "10 left of 10 USDC",
  );
});
