// "Approvals" in docs/evidence-format.md.
import { hexToBytes } from "@noble/hashes/utils.js";
import { bodies, type Bundle, isWithheld } from "./bundle";
import { count, list, object, objects, text } from "./fields";
import type { Finding } from "./finding";
import { fingerprint } from "./hashes";
import { demand } from "./invalid";
import { isObject, type Json, type JsonObject } from "./json";
import { isSigned } from "./signature";
import { demandCover } from "./standing";

const FRESH = "avalanche-ai.approval/1";
const STANDING = "avalanche-ai.standing-approval/1";
const SANDBOX_CHAIN_ID = 4_311_331_337;
const KINDS = ["approval-requested", "approval-given", "approval-used", "standing-granted"];

/** The keys that signed `subject`. Throws if any signature is bad. */
function signers(purpose: string, subject: JsonObject, signatures: Json[]): string[] {
  const message = `${purpose}\n${fingerprint(subject)}\n`;
  return objects(signatures, "signatures").map((it) => {
    const approver = text(it.approver, "An approver's key", /^ed25519:[0-9a-f]{64}$/);
    const signature = text(it.signature, "A signature", /^0x[0-9a-f]{128}$/);
    demand(
      isSigned(message, hexToBytes(signature.slice(2)), hexToBytes(approver.slice(8))),
      `The signature of ${approver} on ${subject.id} is bad.`,
    );
    return approver;
  });
}

function grantors(grant: JsonObject): string[] {
  const standing = object(grant.standing, "A standing approval");
  return signers(STANDING, standing, list(grant.signatures, "signatures"));
}

function demandQuorums(request: JsonObject, keys: string[]): void {
  demand(keys.length > 0, `${request.id} was used, though nobody signed it.`);
  for (const quorum of objects(request.quorums, "quorums")) {
    const members = new Set(objects(quorum.approvers, "approvers").map((it) => it.key));
    const given = new Set(keys.filter((key) => members.has(key))).size;
    const needed = count(quorum.needed, "A quorum's size");
    demand(
      given >= needed,
      `${request.id} was used with ${given} of the ${needed} approvals it needed.`,
    );
  }
}

/** The calls that succeeded after a `require-approval` decision. */
function gatedCalls(bundle: Bundle): (Json | undefined)[] {
  const verdicts = new Map(bodies(bundle, "decision").map((it) => [it.call, it.verdict]));
  return bodies(bundle, "tool-result")
    .filter(({ call, error }) => error == null && verdicts.get(call) === "require-approval")
    .map(({ call }) => call);
}

/** Null where the task needed no approval and has none. */
export function checkApprovals(bundle: Bundle): Finding | null {
  const hidesCalls =
    bundle.receipt.policy !== "allow" && isWithheld(bundle, "decision", "tool-result");
  if (hidesCalls || isWithheld(bundle, ...KINDS)) {
    return { verdict: "unverifiable", detail: "An approval, or its call, is withheld." };
  }
  const keys = new Set(bodies(bundle, "standing-granted").flatMap(grantors));
  const doubts: string[] = [];
  const given = new Map<Json | undefined, Json[]>();
  for (const { id, signature } of bodies(bundle, "approval-given")) {
    if (signature != null) given.set(id, [...(given.get(id) ?? []), signature]);
  }
  const uses = new Map(bodies(bundle, "approval-used").map((it) => [it.id, it]));
  const approvedCalls = new Set<Json | undefined>();

  for (const asked of bodies(bundle, "approval-requested")) {
    const request = object(asked.request, "A request");
    demand(request.task === bundle.task, `${request.id} was asked for by another task.`);
    let signed = signers(FRESH, request, given.get(request.id) ?? []);
    const use = uses.get(request.id);
    if (isObject(use?.standing)) {
      signed = grantors(use.standing);
      demandCover(object(use.standing.standing, "A standing approval"), request);
    }
    for (const key of signed) keys.add(key);
    if (!use) continue;
    approvedCalls.add(asked.call);
    const isRehearsal = isObject(request.network) && request.network.chain_id === SANDBOX_CHAIN_ID;
    if (isRehearsal && signed.length === 0) doubts.push("Approvals on the sandbox are not signed.");
    else demandQuorums(request, signed);
  }

  const gated = gatedCalls(bundle);
  const unapproved = gated.find((call) => !approvedCalls.has(call));
  if (unapproved !== undefined)
    doubts.push(`Call ${unapproved} needed an approval and shows none.`);
  if (doubts[0]) return { verdict: "unverifiable", detail: doubts[0] };
  return keys.size > 0
    ? { verdict: "verified", detail: `Signed by ${[...keys].join(", ")}.` }
    : null;
}
