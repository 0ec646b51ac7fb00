import type { ReactElement } from "react";
import useSWR from "swr";
import { Link } from "wouter";
import { api, data } from "../../api/client";
import { LIVE } from "../../api/queries";
import type { Task } from "../../api/types";
import { TaskCard } from "../../task/TaskCard";
import { Timeline } from "../../task/Timeline";
import { useTask } from "../../task/useTask";
import { Card } from "../../ui/Card";
import { Loaded } from "../../ui/Loaded";
import { Page } from "../../ui/Page";

export function TaskPage({ id }: { id: string }): ReactElement {
  const [query, live] = useTask(id);
  const chat = query.data?.conversation;
  return (
    <Page
      title="Task"
      about={id}
      actions={chat && <Link href={`/?chat=${chat}&tasks=${id}`}>Its conversation</Link>}
    >
      <Loaded query={query}>
        {(task) => (
          <>
            <TaskCard task={task} live={live} />
            <Records task={task} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Records({ task: { id, status, receipt, approval } }: { task: Task }): ReactElement {
  const query = useSWR(
    ["timeline", id, status],
    () => data(api.GET("/api/v1/tasks/{id}/timeline", { params: { path: { id } } })),
    { ...(!receipt && LIVE), keepPreviousData: true },
  );
  return (
    <Card
      title="Timeline"
      aside={approval && <Link href={`/approvals/${approval.id}`}>Its approval</Link>}
    >
      <Loaded query={query}>{({ records }) => <Timeline records={records} />}</Loaded>
    </Card>
  );
}
