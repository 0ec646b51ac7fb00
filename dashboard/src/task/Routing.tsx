import type { ReactElement } from "react";
import type { Task } from "../api/types";
import { Tags } from "../ui/Tags";

export function Routing({ steps }: { steps: Task["steps"] }): ReactElement {
  return (
    <span className="row" aria-label="Routing">
      {steps.map(({ domain, matched }, place) => (
        <span key={domain}>
          <span className="muted">{place ? "then to" : "Routed to"}</span> <strong>{domain}</strong>
          {matched.length > 0 && (
            <>
              <span className="muted"> by </span>
              <Tags of={matched} />
            </>
          )}
        </span>
      ))}
    </span>
  );
}
