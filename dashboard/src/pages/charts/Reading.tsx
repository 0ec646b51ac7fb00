import type { ReactElement } from "react";
import { Link } from "wouter";
import { TaskCharts } from "../../charts/TaskCharts";
import { visible } from "../../format/text";
import { Checks } from "../../task/Checks";
import { useTask } from "../../task/useTask";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Failure } from "../../ui/Failure";
import { Loaded } from "../../ui/Loaded";
import { Time } from "../../ui/Time";

/** A tool's call with its charts first. The task's own page has the rest. */
export function Reading({ id, title }: { id: string; title: string }): ReactElement {
  const [query, live] = useTask(id);
  return (
    <Loaded query={query}>
      {(task) => {
        const failed = task.verifications.filter((it) => it.verdict === "failed");
        const aside = (
          <span className="row">
            <span className="muted">
              {task.network} · <Time at={task.created} />
            </span>
            <Badge of={task.status} />
          </span>
        );
        return (
          <Card title={title} aside={aside}>
            {task.status === "running" && (
              <output className="muted">{visible(live.note) || "Reading…"}</output>
            )}
            <Failure problem={task.error} />
            {failed.length > 0 && (
              <Checks checks={failed.map((it) => ({ ...it, name: it.kind }))} />
            )}
            <TaskCharts task={task} />
            {task.answer && <p className="answer muted small">{visible(task.answer)}</p>}
            <Link href={`/tasks/${id}`}>Facts and receipt</Link>
          </Card>
        );
      }}
    </Loaded>
  );
}
