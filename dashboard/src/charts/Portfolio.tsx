import type { ReactElement } from "react";
import type { Fact } from "../api/types";
import { visible } from "../format/text";
import { type Bar, Bars } from "./Bars";
import { Stats } from "./Stats";

/** The facts that do not overlap, and what each says of its subject. */
const PLACES = new Map([
  ["balance", ""],
  ["held", "held"],
  ["staked", "staked"],
  ["awaiting_import", "awaiting import"],
]);

/** The facts of `portfolio`. There are no prices, so each asset has a scale of its own. */
export function Portfolio({ facts }: { facts: Fact[] }): ReactElement {
  const assets = new Map<string, Bar[]>();
  for (const { subject, name, value, unit } of facts) {
    if (!unit || !PLACES.has(name)) continue;
    const label = <span className={subject.startsWith("0x") ? "mono" : ""}>{subject}</span>;
    const tone = name === "awaiting_import" ? "warn" : "info";
    assets.set(unit, [...(assets.get(unit) ?? []), { label, value, note: PLACES.get(name), tone }]);
  }
  const isWhole = facts.some((it) => it.name === "complete" && it.value === "true");
  return (
    <>
      <Stats facts={facts} show={{ [isWhole ? "Total" : "Total, as far as seen"]: "total" }} />
      {[...assets].map(([unit, bars]) => (
        <Bars key={unit} title={visible(unit)} unit={visible(unit)} bars={bars} />
      ))}
    </>
  );
}
