// "Standing approvals" in docs/signer.md.
import { count, list, object, objects, text, units } from "./fields";
import { demand } from "./invalid";
import type { Json, JsonObject } from "./json";

const NATIVE = "native";
const TOKEN_CALL = /^0x(a9059cbb|095ea7b3)0{24}([0-9a-f]{40})([0-9a-f]{64})$/;
const TOOLS = ["transfer", "batch_pay", "token_approve", "approval_revoke", "wrap"];

type Outflow = [asset: string, amount: bigint];

function lower(value: Json | undefined): string {
  return text(value, "An address or calldata").toLowerCase();
}

function covers(condition: unknown, what: string): asserts condition {
  demand(condition, `The standing approval does not cover ${what}.`);
}

/** Throws unless `standing` would cover `request` as its first call. */
export function demandCover(standing: JsonObject, request: JsonObject): void {
  const tool = text(request.tool, "The tool");
  const transactions = objects(request.transactions, "transactions");
  const permissions = list(request.permissions, "permissions").map(String);
  const origins = objects(request.beneficiaries, "beneficiaries").map((it) => it.origin);
  covers(
    text(request.created, "A time") < text(standing.expires, "A time"),
    "a call after its expiry",
  );
  covers(TOOLS.includes(tool) && list(standing.tools, "tools").includes(tool), `the tool ${tool}`);
  covers(
    transactions.length > 0 && !permissions.some((it) => /^(local|infra):/.test(it)),
    "local work",
  );
  covers(request.inconclusive === false, "an inconclusive simulation");
  covers(!origins.includes("mcp-client") && !origins.includes("untrusted"), "a stranger");

  const totals = new Map<string, bigint>();
  for (const transaction of transactions) {
    const gas = BigInt(count(transaction.gas_limit, "The gas limit"));
    const fee: Outflow = [NATIVE, gas * units(transaction.max_fee_per_gas, "The fee ceiling")];
    for (const [asset, amount] of [outflow(standing, transaction), fee]) {
      totals.set(asset, (totals.get(asset) ?? 0n) + amount);
    }
  }
  for (const [asset, total] of totals) {
    const caps = objects(standing.caps, "caps")
      .filter((cap) => lower(object(cap.asset, "A cap's asset").id) === asset)
      .map((cap) => units(cap.amount, "A cap"));
    covers(caps.length > 0 && caps.every((cap) => total <= cap), `so much of the asset ${asset}`);
  }
}

function outflow(standing: JsonObject, transaction: JsonObject): Outflow {
  covers(lower(transaction.from) === lower(standing.account), "this sender");
  covers(transaction.chain_id === standing.chain_id, "this chain");
  covers(transaction.to != null && transaction.nonce == null, "a deployment or replacement");
  const [to, data] = [lower(transaction.to), lower(transaction.data)];
  const value = units(transaction.value, "A value");
  const has = (...tools: string[]): boolean =>
    list(standing.tools, "tools").some((tool) => tools.includes(String(tool)));
  const isListed = (who: string): boolean =>
    list(standing.recipients, "recipients").map(lower).includes(who);

  if (data === "0x") {
    covers(has("transfer", "batch_pay") && isListed(to), `a payment to ${to}`);
    return [NATIVE, value];
  }
  const wraps = has("wrap") && standing.wrapper != null && lower(standing.wrapper) === to;
  if (wraps && data === "0xd0e30db0") return [NATIVE, value];
  covers(value === 0n, "coins sent along with a call");
  if (wraps && /^0x2e1a7d4d[0-9a-f]{64}$/.test(data)) return [NATIVE, 0n];

  const [, selector, party, word] = TOKEN_CALL.exec(data) ?? [];
  covers(selector, "this calldata");
  const [who, amount] = [`0x${party}`, BigInt(`0x${word}`)];
  if (selector === "a9059cbb")
    covers(has("transfer", "batch_pay") && isListed(who), `a payment to ${who}`);
  else if (amount === 0n) covers(has("approval_revoke", "token_approve"), "removing an allowance");
  else covers(has("token_approve") && isListed(who), `an allowance for ${who}`);
  return [to, amount];
}
