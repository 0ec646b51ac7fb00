// A real EVM node, from the packages that scripts/install-tooling pins.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { ROOT } from "./world.js";

/** Anvil's first accounts, and the first one's key, which is public knowledge. */
export const TREASURY = "0xf39Fd6e51aad88F6F4ce6aB8827279cffFb92266";
export const PAYEE = "0x70997970C51812dc3A010C7d01b50e0d17dc79C8";
export const TREASURY_KEY = "0xac0974bec39a17e36ba4a6b4d238ff944bacb478cbed5efcae784d7bf4f2ff80";

const MODULES = join(ROOT, "tooling/node_modules");
const PLATFORM = `${process.platform}-${process.arch === "arm64" ? "arm64" : "amd64"}`;

export async function startAnvil() {
  const args = "--host 127.0.0.1 --port 0 --hardfork cancun --accounts 2 --chain-id 43112";
  const child = spawn(join(MODULES, `@foundry-rs/anvil-${PLATFORM}/bin/anvil`), args.split(" "), {
    env: { NO_COLOR: "1" },
  });
  const url = await new Promise((resolve, reject) => {
    child.on("error", reject).on("exit", () => reject(new Error("anvil did not start")));
    createInterface(child.stdout).on("line", (line) => {
      if (line.startsWith("Listening on ")) resolve(`http://${line.split(" ").at(-1)}`);
    });
  });
  const rpc = async (method, ...params) => {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    const headers = { "content-type": "application/json" };
    const reply = await (await fetch(url, { method: "POST", headers, body })).json();
    if (reply.error) throw new Error(`${method}: ${reply.error.message}`);
    return reply.result;
  };
  return {
    url,
    rpc,
    balance: async (account) => BigInt(await rpc("eth_getBalance", account, "latest")),
    token: (text) => installToken(rpc, text),
    close: () => child.kill(),
  };
}

/** Aave's mintable ERC-20 with `text` as its name and symbol, of which the treasury holds 100. */
async function installToken(rpc, text) {
  const artifact =
    "@aave/core-v3/artifacts/contracts/mocks/tokens/MintableERC20.sol/MintableERC20.json";
  const { bytecode } = JSON.parse(readFileSync(join(MODULES, artifact)));
  const word = (number) => number.toString(16).padStart(64, "0");
  const bytes = Buffer.from(text).toString("hex");
  const string = word(bytes.length / 2) + bytes.padEnd(Math.ceil(bytes.length / 64) * 64, "0");
  const send = (fields) => rpc("eth_sendTransactionSync", { from: TREASURY, ...fields });
  const { contractAddress } = await send({
    data: bytecode + word(96) + word(96) + word(6) + string,
  });
  await send({ to: contractAddress, data: `0xa0712d68${word(100_000_000)}` });
  return contractAddress;
}
