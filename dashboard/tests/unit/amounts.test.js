import { expect, test } from "vitest";
import { grouped, whole, withUnit } from "../../src/format/amount";
import { amount, effects, highestFee } from "../../src/pages/approvals/request";

const MAX = 2n ** 256n - 1n;
const [SENDER, PAYEE, TOKEN] = ["a", "b", "c"].map((digit) => `0x${digit.repeat(40)}`);

function request(changes) {
  return {
    transactions: [
      { from: SENDER, gas_limit: 21_000, max_fee_per_gas: "25000000000" },
      { from: SENDER, gas_limit: 50_000, max_fee_per_gas: "1" },
    ],
    assets: [
      { id: "native", symbol: "AVAX", decimals: 18, listed: true },
      { id: TOKEN, symbol: "USDC", decimals: 6, listed: false },
    ],
    effects: {
      balance_changes: [],
      allowances: [],
      nft_transfers: [],
      authority: [],
      created: [],
      ...changes,
    },
  };
}

test.each([
  ["0", 18, "0"],
  ["1", 18, "0.000000000000000001"],
  ["-1500000", 6, "-1.5"],
  ["1000", 0, "1000"],
  ["9007199254740993000000", 6, "9007199254740993"],
  [MAX, 18, "115792089237316195423570985008687907853269984665640564039457.584007913129639935"],
])("%s base units at %i decimals are %s", (units, decimals, expected) => {
  expect(whole(units, decimals)).toBe(expected);
});

test("no digit is lost between base units and the page", () => {
  for (let units = MAX; units > 0n; units /= 7n) {
    for (const decimals of [0, 6, 18, 255]) {
      const shown = grouped(whole(units, decimals));
      const [integer, fraction = ""] = shown.replaceAll(",", "").split(".");
      expect(BigInt(integer + fraction.padEnd(decimals, "0"))).toBe(units);
    }
  }
});

test.each([
  ["1234567.0000001", "AVAX", "1,234,567.0000001 AVAX"],
  ["-1000", null, "-1,000"],
  ["99.5", "%", "99.5%"],
  ["0x1234", null, "0x1234"],
  ["00012", null, "00012"],
])("%s with the unit %s reads %s", (value, unit, expected) => {
  expect(withUnit(value, unit)).toBe(expected);
});

test("the highest fee is that of all transactions", () => {
  expect(highestFee(request())).toBe("0.00052500000005 AVAX");
});

test("an unlisted token cannot pass for a listed one, and decimals are never assumed", () => {
  expect(amount(request(), TOKEN, "2500000")).toBe(`2.5 USDC (the unlisted token ${TOKEN})`);
  expect(amount(request(), PAYEE, "2500000")).toContain("whose decimals could not be read");
});

test("the sender's loss comes first, and an endless allowance is called so", () => {
  const balance_changes = [
    { account: PAYEE, asset: "native", change: "1500000000000000000" },
    { account: SENDER, asset: "native", change: "-1500000000000000000" },
  ];
  const allowances = [
    { token: TOKEN, owner: SENDER, spender: PAYEE, amount: `${2n ** 160n - 1n}` },
  ];
  const names = { [SENDER]: "my wallet" };
  expect(effects({ ...request({ balance_changes, allowances }), names })).toEqual([
    { account: SENDER, change: "-1.5 AVAX" },
    { account: PAYEE, change: "+1.5 AVAX" },
    {
      account: PAYEE,
      change: `may take an unlimited amount of the unlisted token ${TOKEN} from my wallet (${SENDER})`,
    },
  ]);
});
