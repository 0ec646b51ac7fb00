import type { ReactElement, ReactNode } from "react";
import { inWords } from "../format/text";

export type Tone = "good" | "warn" | "bad" | "info" | "plain";

const TONES: [Tone, string][] = [
  ["good", "completed allow verified mined ok approved used settled low healthy"],
  ["warn", "awaiting-approval require-approval unverifiable pending unknown medium high mainnet"],
  ["bad", "denied deny failed reverted dropped untraceable alert critical unhealthy"],
  ["info", "running testnet"],
];

interface Props {
  /** A status, verdict, risk or environment. It gives the colour, and by default the words. */
  of: string;
  tone?: Tone;
  children?: ReactNode;
}

export function Badge({ of, tone, children }: Props): ReactElement {
  const colour = tone ?? TONES.find(([, names]) => names.split(" ").includes(of))?.[0] ?? "plain";
  return (
    <span className={`badge ${colour}`}>{children ?? (of === "ok" ? "OK" : inWords(of))}</span>
  );
}
