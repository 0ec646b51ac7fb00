import { type PointerEvent, type ReactElement, useState } from "react";
import { withUnit } from "../format/amount";
import { capitalized } from "../format/text";
import { exact } from "../format/time";
import { Disclosure } from "../ui/Disclosure";
import { Table } from "../ui/Table";

/** An item of a tool's output field `series`. */
export interface Series {
  name: string;
  unit: string;
  points: [label: string, decimal: string][];
}

/** Values over time, on a scale from zero. */
export function LineChart({ series }: { series: Series }): ReactElement {
  const { name, unit, points } = series;
  const last = points.length - 1;
  const [pointed, setPointed] = useState<number>();
  const at = pointed ?? last;
  const [label = "", value = ""] = points[at] ?? [];
  const highest = points.reduce((top, [, it]) => (Number(it) > Number(top) ? it : top), "0");
  const x = (place: number): number => (100 * place) / last;
  const y = (decimal: string): number => 100 - (100 * Number(decimal)) / (Number(highest) || 1);
  const line = points.map(([, it], place) => `${x(place)},${y(it)}`).join(" ");
  const point = ({ clientX, currentTarget }: PointerEvent): void => {
    const { left, width } = currentTarget.getBoundingClientRect();
    setPointed(Math.min(Math.max(Math.round(((clientX - left) / width) * last), 0), last));
  };
  return (
    <figure className="line-chart">
      <figcaption>{capitalized(name)}</figcaption>
      <p>
        <strong className="figure">{withUnit(value, unit)}</strong>{" "}
        <span className="muted">{exact(label)}</span>
      </p>
      <p className="axis">{withUnit(highest, unit)}</p>
      <svg
        viewBox="0 0 100 100"
        preserveAspectRatio="none"
        aria-hidden="true"
        onPointerMove={point}
        onPointerLeave={() => setPointed(undefined)}
      >
        <path className="rules" d="M0 0H100M0 50H100M0 100H100" />
        <polygon points={`0,100 ${line} 100,100`} />
        <polyline points={line} />
        <path className="dot" d={`M${x(at)} ${y(value)}h0`} />
      </svg>
      <p className="axis spread">
        <span>{exact(points[0]?.[0] ?? "")}</span>
        <span>{exact(points[last]?.[0] ?? "")}</span>
      </p>
      <Disclosure summary="Values">
        <Table
          rows={points}
          columns={{ When: ([it]) => exact(it), Value: ([, it]) => withUnit(it, unit) }}
        />
      </Disclosure>
    </figure>
  );
}
