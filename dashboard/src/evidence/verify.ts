// A second implementation of `avalanche-ai verify`. It shares no code with the first, and runs
// wholly in the browser.
import { checkApprovals } from "./approvals";
import { type Bundle, openBundle } from "./bundle";
import { parseKey } from "./checkpoint";
import type { Finding } from "./finding";
import { Invalid } from "./invalid";
import { isObject } from "./json";
import { checkPolicy } from "./policy";

export interface Check extends Finding {
  name: string;
}

export interface Report {
  /** Whether no check failed. */
  holds: boolean;
  checks: Check[];
  /** Null unless it is intact, so that nothing unproven can be shown. */
  bundle: Bundle | null;
}

export function verify(file: Uint8Array, key: string): Report {
  let bundle: Bundle;
  try {
    bundle = openBundle(file, parseKey(key));
  } catch (error) {
    return { holds: false, checks: [failure("integrity", error)], bundle: null };
  }
  const checks = [
    ...attempt("integrity", () => integrity(bundle)),
    ...attempt("policy", () => checkPolicy(bundle)),
    ...attempt("approvals", () => checkApprovals(bundle)),
    ...recorded(bundle),
  ];
  return { holds: checks.every((check) => check.verdict !== "failed"), checks, bundle };
}

function integrity({ records, checkpoint }: Bundle): Finding {
  const withheld = records.filter((record) => record.body === undefined).length;
  const proven = `All ${records.length} records are in the signed ledger of ${checkpoint.size}`;
  return {
    verdict: "verified",
    detail: `${proven}${withheld ? `, with ${withheld} withheld` : ""}.`,
  };
}

/** The verdicts are the receipt's, so that withholding a verifier's record cannot hide one. */
function recorded({ receipt: { verifiers }, records }: Bundle): Check[] {
  const reasons = records.flatMap(({ kind, body }) =>
    kind === "verification" && isObject(body) ? [body] : [],
  );
  return Object.entries(isObject(verifiers) ? verifiers : {}).map(([name, verdict]) => {
    const reason = reasons.findLast((it) => it.kind === name && it.verdict === verdict)?.detail;
    return {
      name,
      verdict: verdict === "verified" || verdict === "unverifiable" ? verdict : "failed",
      detail: `When the task ran: ${typeof reason === "string" ? reason : "no reason is shown"}`,
    };
  });
}

function attempt(name: string, check: () => Finding | null): Check[] {
  try {
    const finding = check();
    return finding ? [{ name, ...finding }] : [];
  } catch (error) {
    return [failure(name, error)];
  }
}

/** A signed ledger can hold anything, and what cannot be read does not verify. */
function failure(name: string, error: unknown): Check {
  const detail = error instanceof Invalid ? error.message : "A record is malformed.";
  return { name, verdict: "failed", detail };
}
