import type { Stage, Task } from "../api/types";

export type State = "done" | "current" | "waiting" | "stopped" | "skipped" | "ahead";

/** Whether a task's records show that it reached each stage. */
function recorded(task: Task): Record<Stage, boolean> {
  return {
    intent: true,
    "policy-check": task.status !== "running" || task.calls.length > 0,
    plan: task.steps.length > 0,
    "tool-execution": task.calls.length > 0,
    // A file's write is approved too, but not simulated.
    simulation:
      task.transactions.length > 0 || /^Simulated effects$/m.test(task.approval?.details ?? ""),
    approval: task.approval != null,
    execution: task.transactions.length > 0,
    verification: task.verifications.some((it) => it.verdict !== "unverifiable"),
    receipt: task.receipt != null,
  };
}

/** Where a task that did not complete came to its end. */
function stoppedAt({ status, receipt, approval, ...task }: Task): Stage | undefined {
  if (!receipt || status === "completed") return undefined;
  if (approval && approval.state !== "used") return "approval";
  if (status === "denied") return "policy-check";
  if (task.transactions.some((it) => it.state !== "mined")) return "execution";
  if (task.verifications.some((it) => it.verdict === "failed")) return "verification";
  return task.calls.length > 0 ? "tool-execution" : "plan";
}

/** Each stage in order, from the task's records and the stages that events have told of. */
export function stages(task: Task, seen: Stage[]): [Stage, State][] {
  const reached = recorded(task);
  const stop = stoppedAt(task);
  const stateOf = (stage: Stage): State => {
    if (task.status === "running" && stage === seen.at(-1)) return "current";
    if (stage === "approval" && task.status === "awaiting-approval") return "waiting";
    if (stage === stop) return "stopped";
    if (stage === "tool-execution" && stop === "policy-check")
      return task.calls.some((it) => it.output) ? "done" : "skipped";
    if (reached[stage] || seen.includes(stage)) return "done";
    return task.receipt ? "skipped" : "ahead";
  };
  return (Object.keys(reached) as Stage[]).map((stage) => [stage, stateOf(stage)]);
}
