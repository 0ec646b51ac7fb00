import type { ReactNode } from "react";
import { useRole } from "../api/queries";
import type { Schemas } from "../api/types";

interface Props {
  grant: Schemas["Role"];
  /** What the role allows, as in "run tasks". */
  to: string;
  children: ReactNode;
}

/** Controls that the server would refuse are replaced by the reason. */
export function Needs({ grant, to, children }: Props): ReactNode {
  if (useRole(grant)) return children;
  return (
    <p className="muted">
      Your token lacks the role <strong>{grant}</strong>, which is needed to {to}.
    </p>
  );
}
