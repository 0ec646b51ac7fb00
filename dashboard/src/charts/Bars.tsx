import type { ReactElement, ReactNode } from "react";
import { Amount } from "../ui/Amount";
import type { Tone } from "../ui/Badge";
import { Meter } from "./Meter";

export interface Bar {
  label: ReactNode;
  /** A decimal. */
  value: string;
  note?: string | undefined;
  tone?: Tone;
}

interface Props {
  title: string;
  unit: string;
  bars: Bar[];
  /** A value to draw a line at. */
  mark?: string | undefined;
}

export function Bars({ title, unit, bars, mark }: Props): ReactElement {
  const top = Math.max(Number(mark ?? 0) * 1.1, ...bars.map((bar) => Number(bar.value)));
  return (
    <figure className="bars">
      <figcaption>{title}</figcaption>
      {bars.map(({ label, value, note, tone }, place) => (
        <div key={place}>
          <div className="spread">
            <span>
              {label} {note && <span className="muted">{note}</span>}
            </span>
            <strong>
              <Amount value={value} unit={unit} />
            </strong>
          </div>
          <Meter
            share={Number(value) / top}
            tone={tone}
            mark={mark ? Number(mark) / top : undefined}
          />
        </div>
      ))}
    </figure>
  );
}
