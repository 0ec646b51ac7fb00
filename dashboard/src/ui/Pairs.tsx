import type { ReactElement, ReactNode } from "react";

/** Labelled values. One that is missing is left out. */
export function Pairs({ of }: { of: Record<string, ReactNode> }): ReactElement {
  const pairs = Object.entries(of).filter(([, value]) => value != null && value !== false);
  return (
    <dl className="pairs">
      {pairs.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
