// Stand-ins for what cannot run here: a hosted model, and a P-Chain node.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

export async function listen(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  };
}

/**
 * A chat-completions server that gives the `turns` in order. A turn is `{ tool, args }` or
 * `{ text }`, and stays unfinished until its promise `until` settles.
 */
export async function startModel() {
  const turns = [];
  const server = await listen(async (request, response) => {
    await json(request);
    const { tool, args, text, until } = turns.shift();
    const send = (delta, finish_reason = null) =>
      response.write(
        `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`,
      );
    const call = { name: tool, arguments: JSON.stringify(args) };
    response.setHeader("content-type", "text/event-stream");
    send(tool ? { tool_calls: [{ index: 0, id: "call", function: call }] } : { content: text });
    await until;
    send({}, tool ? "tool_calls" : "stop");
    response.end("data: [DONE]\n\n");
  });
  const config = `model = { provider = "openai-compatible", name = "scripted", base_url = "${server.url}/v1" }`;
  return { ...server, turns, config };
}

/** A promise `until` that settles when the test calls `release`. */
export function gate() {
  let release;
  return { until: new Promise((resolve) => (release = resolve)), release };
}

export const SUBNET = "wwRd2XFVUMuWvf6A4Fzt2L4xk5BSxjywazi7AMZ3rfvVTodjv";

const NO_ID = "11111111111111111111111111111111LpoYY";
const FEE_PER_SECOND = 512;

/** A Fuji node with one L1, whose validators can pay for this many days, by node id. */
export function startNode(days) {
  const owner = { locktime: "0", threshold: "0", addresses: [] };
  const validators = Object.entries(days).map(([nodeID, left]) => ({
    nodeID,
    weight: "20",
    startTime: "1700000000",
    validationID: SUBNET,
    remainingBalanceOwner: owner,
    deactivationOwner: owner,
    minNonce: "0",
    balance: String(left * 86_400 * FEE_PER_SECOND),
  }));
  const results = {
    "info.getNetworkID": { networkID: "5" },
    "platform.getHeight": { height: "1200" },
    "platform.getCurrentValidators": { validators },
    "platform.getValidatorFeeState": { excess: 0, price: FEE_PER_SECOND, timestamp: new Date() },
    "platform.getSubnet": {
      isPermissioned: false,
      controlKeys: [],
      threshold: "0",
      locktime: "0",
      subnetTransformationTxID: NO_ID,
      conversionID: SUBNET,
      managerChainID: SUBNET,
      managerAddress: "0x0feedc0de0000000000000000000000000000000",
    },
  };
  return listen(async (request, response) => {
    const { id = null, method } = await json(request);
    const result = results[method];
    const reply = result ? { result } : { error: { code: -32601, message: "no such method" } };
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
  });
}
