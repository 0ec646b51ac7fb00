import type { ReactElement } from "react";
import type { Stage, Task } from "../api/types";
import { inWords } from "../format/text";
import { Icon } from "../ui/Icon";

/** Whether a task's records show that it reached each stage. */
function recorded(task: Task): Record<Stage, boolean> {
  return {
    intent: true,
    "policy-check": task.status !== "running" || task.calls.length > 0,
    plan: task.steps.length > 0,
    "tool-execution": task.calls.length > 0,
    simulation: task.transactions.length > 0,
    approval: task.approval != null,
    execution: task.transactions.length > 0,
    verification: task.verifications.length > 0,
    receipt: task.receipt != null,
  };
}

interface Props {
  task: Task;
  /** The stages that events have told of. */
  seen: Stage[];
}

export function Lifecycle({ task, seen }: Props): ReactElement {
  const reached = recorded(task);
  const stateOf = (stage: Stage): string => {
    if (task.status === "running" && stage === seen.at(-1)) return "current";
    if (stage === "approval" && task.status === "awaiting-approval") return "waiting";
    if (stage === "approval" && task.receipt && task.approval && task.approval.state !== "used")
      return "stopped";
    if (stage === "verification" && task.verifications.some((it) => it.verdict === "failed"))
      return "stopped";
    if (reached[stage] || seen.includes(stage)) return "done";
    return task.receipt ? "skipped" : "ahead";
  };
  return (
    <ol className="lifecycle" aria-label="Lifecycle">
      {(Object.keys(reached) as Stage[]).map((stage) => {
        const state = stateOf(stage);
        return (
          <li key={stage} data-state={state}>
            <span className="step">
              {state === "done" && <Icon name="check" />}
              {state === "stopped" && <Icon name="cross" />}
            </span>
            {stage === "tool-execution" ? "Tools" : inWords(stage)}
            <span className="unseen">: {state}</span>
          </li>
        );
      })}
    </ol>
  );
}
