import { type ReactElement, useState } from "react";
import { Link, useLocation } from "wouter";
import type { Task } from "../api/types";
import { TaskCharts } from "../charts/TaskCharts";
import { visible } from "../format/text";
import { Badge } from "../ui/Badge";
import { Callout } from "../ui/Callout";
import { Failure } from "../ui/Failure";
import { Time } from "../ui/Time";
import { Answer } from "./Answer";
import { Calls } from "./Calls";
import { Checks } from "./Checks";
import { Facts } from "./Facts";
import { Lifecycle } from "./Lifecycle";
import type { Call, Live } from "./live";
import { Routing } from "./Routing";
import { TaskActions } from "./TaskActions";
import { Transactions } from "./Transactions";

/** A receipt keeps this label for good, although the export may have been paid since. */
const EXPORTED = "exported, not paid";

export function TaskCard({ task, live }: { task: Task; live: Live }): ReactElement {
  const [markedFact, markFact] = useState<number>();
  const [here] = useLocation();
  const { approval, receipt } = task;
  const isRunning = task.status === "running";
  const isSettled = !!approval?.settled_by?.length;
  const recorded = Object.fromEntries(task.calls.map((call, place) => [place + 1, call]));
  const calls = isRunning ? Object.values<Call>({ ...recorded, ...live.calls }) : task.calls;
  const review = approval?.state === "pending" && `/approvals/${approval.id}`;
  // It says what the callout does, with a command in place of the button.
  const isParkingNote = review && task.answer.startsWith("Waiting for approval: ");
  return (
    <article className="card stack task" aria-label="Task">
      <header className="spread">
        <div>
          <h2>{visible(task.objective)}</h2>
          <p className="row small">
            <span className="muted">
              {[task.network, task.actor].filter(Boolean).join(" · ")} · <Time at={task.created} />
            </span>
            <Routing steps={task.steps} />
          </p>
        </div>
        <output className="row">
          {receipt?.labels.map((label) => (
            <Badge key={label} of={isSettled && label === EXPORTED ? "settled" : label} />
          ))}
          <Badge of={task.status} />
        </output>
      </header>
      <Lifecycle task={task} seen={live.stages} />
      {isRunning && live.note && <output className="muted">{visible(live.note)}</output>}
      {isRunning && live.draft && (
        <p className="answer muted">
          <Badge of="not checked yet" /> {visible(live.draft)}
        </p>
      )}
      {review && review !== here && (
        <Callout
          tone="warn"
          title={visible(approval.title)}
          action={
            <Link className="button primary" href={review}>
              Review
            </Link>
          }
        >
          It waits for approval, and expires <Time at={approval.expires} />.
        </Callout>
      )}
      {task.status === "awaiting-approval" && approval?.state === "approved" && (
        <Callout tone="info" title="Approved, and not carried out yet">
          It needs a node that answers and an unlocked signer:{" "}
          <code>avalanche-ai signer unlock</code>.
        </Callout>
      )}
      {task.answer && !isParkingNote && <Answer task={task} onFact={markFact} />}
      <Failure problem={task.error} />
      <TaskCharts task={task} />
      {task.transactions.length > 0 && <Transactions of={task.transactions} />}
      {task.facts.length > 0 && <Facts facts={task.facts} marked={markedFact} />}
      {calls.length > 0 && <Calls calls={calls} />}
      {task.verifications.length > 0 && (
        <Checks checks={task.verifications.map((it) => ({ ...it, name: it.kind }))} />
      )}
      <footer className="row">
        <TaskActions task={task} />
        {here !== `/tasks/${task.id}` && <Link href={`/tasks/${task.id}`}>Timeline</Link>}
        {receipt && <p className="muted small disclaimer">{receipt.disclaimer}</p>}
      </footer>
    </article>
  );
}
