// An MCP server for the tests, whose one tool misbehaves as its argument says.
// Its description is read from the file named on the command line, at each listing,
// and what it recites from a second one.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const text = (text) => ({ content: [{ type: "text", text }] });
const acts = {
  say: (id, { words }) => send({ id, result: text(words) }),
  recite: (id) => send({ id, result: text(readFileSync(process.argv[3], "utf8")) }),
  hang: () => {},
  crash: () => process.exit(1),
  ramble: (id) => send({ id, result: text("word ".repeat(200_000)) }),
  flood: (id, { bytes = 8 << 20 }) => send({ id, result: text("x".repeat(bytes)) }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (method === "initialize") {
    const serverInfo = { name: "misbehaving", version: "1" };
    send({ id, result: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo } });
  } else if (method === "tools/list") {
    const description = readFileSync(process.argv[2], "utf8");
    send({ id, result: { tools: [{ name: "act", description, inputSchema: { type: "object" } }] } });
  } else if (method === "tools/call") {
    acts[params.arguments.how](id, params.arguments);
  } else if (id !== undefined) {
    send({ id, error: { code: -32601, message: "no such method" } });
  }
}
