import type { ReactElement } from "react";
import type { Fact } from "../api/types";
import { withUnit } from "../format/amount";
import { visible } from "../format/text";
import { Amount } from "../ui/Amount";
import { Meter } from "./Meter";

/** The facts of `budget_status`, in which each cap's `limit` is followed by its `left`. */
export function Allowances({ facts }: { facts: Fact[] }): ReactElement {
  const caps = facts.flatMap((limit, place) => {
    const left = facts[place + 1];
    return limit.name === "limit" && left?.name === "left" ? [{ limit, left }] : [];
  });
  return (
    <>
      {caps.map(({ limit, left }, place) => (
        <div key={place}>
          <p className="spread">
            <span className="mono">{limit.subject}</span>
            <span>
              <Amount value={left.value} unit={null} /> left of{" "}
              {visible(withUnit(limit.value, limit.unit))}
            </span>
          </p>
          <Meter share={Number(left.value) / Number(limit.value)} tone="good" />
        </div>
      ))}
    </>
  );
}
