import type { ReactElement } from "react";
import type { Task } from "../api/types";
import { Allowances } from "./Allowances";
import { LineChart, type Series } from "./LineChart";
import { Portfolio } from "./Portfolio";
import { Runway } from "./Runway";
import { Stats } from "./Stats";

const CHAIN_STATS = {
  "Block time": "block_time",
  Throughput: "throughput",
  "Median base fee": "median_base_fee",
  Blocks: "blocks",
};

function isSeries(value: Partial<Series> | null): value is Series {
  const isPoint = (point: unknown): boolean =>
    Array.isArray(point) && point.every((part) => typeof part === "string");
  return (
    typeof value?.name === "string" &&
    typeof value.unit === "string" &&
    Array.isArray(value.points) &&
    value.points.length > 1 &&
    value.points.every(isPoint)
  );
}

/** Whatever of a task's results is better seen than read. */
export function TaskCharts({ task: { calls, facts } }: { task: Task }): ReactElement {
  const outputs = calls.filter((call) => call.output);
  // A task's facts do not name their call, so they are drawn only where one call gave them all.
  const tool = outputs.length === 1 ? outputs[0]?.tool : undefined;
  const series = outputs
    .flatMap(({ output }) => (output as { series?: Partial<Series>[] }).series ?? [])
    .filter(isSeries);
  return (
    <>
      {tool === "portfolio" && <Portfolio facts={facts} />}
      {tool === "l1_validators" && <Runway facts={facts} />}
      {tool === "chain_stats" && <Stats facts={facts} show={CHAIN_STATS} />}
      {tool === "budget_status" && <Allowances facts={facts} />}
      {series.length > 0 && (
        <div className="grid">
          {series.map((it, place) => (
            <LineChart key={place} series={it} />
          ))}
        </div>
      )}
    </>
  );
}
