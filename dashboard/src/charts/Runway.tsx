import type { ReactElement } from "react";
import type { Fact } from "../api/types";
import { withUnit } from "../format/amount";
import { type Bar, Bars } from "./Bars";
import { Stats } from "./Stats";

/** The facts of `l1_validators`. */
export function Runway({ facts }: { facts: Fact[] }): ReactElement {
  const find = (name: string, subject: string): Fact | undefined =>
    facts.find((it) => it.name === name && it.subject === subject);
  const goal = facts.find((it) => it.name === "top_up_period")?.value;
  const bars = facts
    .filter((fact) => fact.name === "runway")
    .map(({ subject, value }): Bar => {
      const topUp = find("top_up", subject);
      const needs = topUp && `needs ${withUnit(topUp.value, topUp.unit)}`;
      const isActive = find("stops_at", subject);
      return {
        label: <span className="mono">{subject}</span>,
        value,
        note: [!isActive && "inactive", needs].filter(Boolean).join(", "),
        tone: isActive ? (topUp ? "warn" : "info") : "bad",
      };
    });
  const show = {
    "Active weight": "active_weight",
    "Shortest runway": "shortest_runway",
    "Consensus at risk in": "consensus_lost_in",
    "Warp quorum lost in": "warp_lost_in",
    "Top-up needed": "total_top_up",
  };
  const title = `Runway of each validator${goal ? `, with a line at ${goal} days` : ""}`;
  return (
    <>
      <Stats facts={facts} show={show} />
      {bars.length > 0 && <Bars title={title} unit="days" bars={bars} mark={goal} />}
    </>
  );
}
