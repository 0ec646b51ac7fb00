import type { ReactElement } from "react";
import type { Stage, Task } from "../api/types";
import { inWords } from "../format/text";
import { Icon } from "../ui/Icon";
import { stages } from "./stages";

export function Lifecycle({ task, seen }: { task: Task; seen: Stage[] }): ReactElement {
  return (
    <ol className="lifecycle" aria-label="Lifecycle">
      {stages(task, seen).map(([stage, state]) => (
        <li key={stage} data-state={state}>
          <span className="step">
            {state === "done" && <Icon name="check" />}
            {state === "stopped" && <Icon name="cross" />}
          </span>
          {stage === "tool-execution" ? "Tools" : inWords(stage)}
          <span className="unseen">: {state}</span>
        </li>
      ))}
    </ol>
  );
}
