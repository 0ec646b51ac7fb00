// A second implementation of `avalanche-ai verify`. It shares no code with the first, and runs
// wholly in the browser.
import { checkApprovals } from "./approvals";
import { type Bundle, openBundle } from "./bundle";
import { parseKey } from "./checkpoint";
import type { Finding } from "./finding";
import { Invalid } from "./invalid";
import { isObject, type Json } from "./json";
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
    return { holds: false, checks: [failure("Integrity", error)], bundle: null };
  }
  const checks = [
    ...attempt("Integrity", () => integrity(bundle)),
    ...attempt("Policy", () => checkPolicy(bundle)),
    ...attempt("Approvals", () => checkApprovals(bundle)),
    ...recorded(bundle.receipt.verifiers),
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

function recorded(verifiers: Json | undefined): Check[] {
  return Object.entries(isObject(verifiers) ? verifiers : {}).map(([name, verdict]) => ({
    name,
    verdict: verdict === "verified" || verdict === "unverifiable" ? verdict : "failed",
    detail: "As judged when the task ran.",
  }));
}

function attempt(name: string, check: () => Finding | null): Check[] {
  try {
    const finding = check();
    return finding ? [{ name, ...finding }] : [];
  } catch (error) {
    return [failure(name, error)];
  }
}

function failure(name: string, error: unknown): Check {
  if (!(error instanceof Invalid)) throw error;
  return { name, verdict: "failed", detail: error.message };
}
