// The official TypeScript client, driven by the tests.
//
// The argument is JSON: {command, args, env, cwd} or {url, token}. Each line of input is
// {method, params, cancelOnProgress}, and is answered by one line: {result, progress} or {error}.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const server = JSON.parse(process.argv[2]);
const transport = server.url
  ? new StreamableHTTPClientTransport(new URL(server.url), {
      requestInit: { headers: { Authorization: `Bearer ${server.token}` } },
    })
  : new StdioClientTransport(server);
const client = new Client({ name: "test client", version: "1" });
await client.connect(transport);

for await (const line of createInterface({ input: process.stdin })) {
  const { method, params, cancelOnProgress } = JSON.parse(line);
  const progress = [];
  const abort = new AbortController();
  const onprogress = ({ message }) => {
    progress.push(message);
    if (cancelOnProgress && message.includes(cancelOnProgress)) abort.abort();
  };
  const options = { onprogress, signal: abort.signal };
  try {
    const result = await (method === "callTool"
      ? client.callTool(params, undefined, options)
      : client[method](params, options));
    console.log(JSON.stringify({ result, progress }));
  } catch (error) {
    console.log(JSON.stringify({ error: { code: error.code, message: error.message } }));
  }
}
await client.close();
