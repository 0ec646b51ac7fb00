import type { ReactElement } from "react";

export function Tags({ of }: { of: readonly string[] }): ReactElement {
  return (
    <span className="tags">
      {of.map((tag, place) => (
        <code key={place}>{tag}</code>
      ))}
    </span>
  );
}
