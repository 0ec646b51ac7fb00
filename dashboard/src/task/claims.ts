import type { Schemas } from "../api/types";

type Claim = Schemas["Claim"];

export interface Piece {
  text: string;
  claim?: Claim;
}

/** What the runtime writes after an unsupported value. Here the value itself is marked. */
const MARK = /^ \[unsupported\]/;

/** Cuts an answer at its claims, whose offsets count UTF-8 bytes. */
export function pieces(answer: string, claims: Claim[]): Piece[] {
  const bytes = new TextEncoder().encode(answer);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const cut: Piece[] = [];
  let at = 0;
  const plainUpTo = (end: number): void => {
    const text = decoder.decode(bytes.subarray(at, end));
    const before = cut.at(-1)?.claim;
    cut.push({ text: before && !before.source ? text.replace(MARK, "") : text });
  };
  for (const claim of claims.toSorted((one, other) => one.start - other.start)) {
    if (claim.start < at) continue;
    plainUpTo(claim.start);
    cut.push({ text: decoder.decode(bytes.subarray(claim.start, claim.end)), claim });
    at = claim.end;
  }
  plainUpTo(bytes.length);
  return cut;
}
