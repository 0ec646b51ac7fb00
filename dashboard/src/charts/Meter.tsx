import type { ReactElement } from "react";
import type { Tone } from "../ui/Badge";

interface Props {
  /** From 0 to 1. */
  share: number;
  tone?: Tone | undefined;
  /** Where to draw a line across it, from 0 to 1. */
  mark?: number | undefined;
}

function percent(share: number): string {
  return `${100 * (Math.min(Math.max(share, 0), 1) || 0)}%`;
}

/** A bar. Its figure always stands beside it, so a screen reader skips it. */
export function Meter({ share, tone = "info", mark }: Props): ReactElement {
  return (
    <svg className={`meter ${tone}`} aria-hidden="true">
      <rect className="track" width="100%" y="3" height="8" rx="4" />
      {share > 0 && <rect width={percent(Math.max(share, 0.008))} y="3" height="8" rx="4" />}
      {mark !== undefined && <line x1={percent(mark)} x2={percent(mark)} y2="14" />}
    </svg>
  );
}
