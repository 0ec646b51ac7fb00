import { type ReactElement, type ReactNode, useState } from "react";

interface Props {
  summary: ReactNode;
  children: ReactNode;
}

/** Its content is rendered only while it is open, since a tool's output can be large. */
export function Disclosure({ summary, children }: Props): ReactElement {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && <div className="stack tight">{children}</div>}
    </details>
  );
}
