import type { ReactElement } from "react";
import { visible } from "../format/text";
import { Badge } from "../ui/Badge";
import { Prose } from "../ui/Prose";

interface Props {
  checks: { name: string; verdict: string; detail: string }[];
}

export function Checks({ checks }: Props): ReactElement {
  return (
    <ul className="checks" aria-label="Checks">
      {checks.map(({ name, verdict, detail }, place) => (
        <li key={place}>
          <Badge of={verdict} /> <strong>{visible(name)}</strong>{" "}
          <span className="muted">
            <Prose>{detail}</Prose>
          </span>
        </li>
      ))}
    </ul>
  );
}
