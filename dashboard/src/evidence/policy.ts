// "Policy" in docs/evidence-format.md.
import { bodies, type Bundle, isWithheld } from "./bundle";
import { object, text } from "./fields";
import type { Finding } from "./finding";
import { demand } from "./invalid";
import type { Json } from "./json";

const VERDICTS = ["allow", "require-approval", "deny"];

function strictness(verdict: Json | undefined): number {
  const rank = VERDICTS.indexOf(text(verdict, "A verdict"));
  demand(rank >= 0, "A verdict is none of allow, require-approval and deny.");
  return rank;
}

export function checkPolicy(bundle: Bundle): Finding {
  const claimed = bundle.receipt.policy;
  for (const { verdict } of [...bodies(bundle, "policy-check"), ...bodies(bundle, "decision")]) {
    demand(
      strictness(verdict) <= strictness(claimed),
      `The receipt says ${claimed}, but policy decided ${verdict}.`,
    );
  }

  const isPartial = isWithheld(bundle, "policy-check", "decision");
  const latest = new Map<Json | undefined, Json | undefined>();
  for (const { kind, body, index } of bundle.records) {
    if (body === undefined || (kind !== "decision" && kind !== "tool-result")) continue;
    const { call, verdict, error } = object(body, `Record ${index}'s body`);
    if (kind === "decision") latest.set(call, verdict);
    else if (error == null) {
      demand(isPartial || latest.has(call), `Call ${call} ran with no decision before it.`);
      demand(latest.get(call) !== "deny", `Call ${call} ran although it was denied.`);
    }
  }
  if (isPartial) return { verdict: "unverifiable", detail: "A decision of policy is withheld." };
  if (claimed === "deny" && isWithheld(bundle, "tool-result")) {
    return { verdict: "unverifiable", detail: "A call was denied, and a result is withheld." };
  }
  return { verdict: "verified", detail: "No call ran without a decision, or against one." };
}
