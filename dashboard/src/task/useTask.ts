import { useEffect, useReducer } from "react";
import useSWR, { type SWRResponse, useSWRConfig } from "swr";
import { api, data } from "../api/client";
import { follow } from "../api/events";
import { LIVE } from "../api/queries";
import type { Task } from "../api/types";
import { advance, type Live, NOTHING_YET } from "./live";

function refreshInterval(task: Task | undefined): number {
  return task?.receipt ? 0 : LIVE.refreshInterval;
}

/** A task, kept current: by its events while it runs, and by asking while it waits. */
export function useTask(id: string): [SWRResponse<Task>, Live] {
  const read = (): Promise<Task> =>
    data(api.GET("/api/v1/tasks/{id}", { params: { path: { id } } }));
  const query = useSWR(["task", id], read, { refreshInterval });
  const [live, report] = useReducer(advance, NOTHING_YET);
  const { mutate } = useSWRConfig();
  const status = query.data?.status;

  useEffect(() => {
    if (status !== "running") return undefined;
    const stop = new AbortController();
    void follow(id, stop.signal, (event) => {
      report(event);
      if (event.event === "end") void mutate(["task", id], event.task, { revalidate: false });
      if (event.event === "error") void mutate(["task", id]);
    });
    return () => stop.abort();
  }, [id, status, mutate]);

  useEffect(() => {
    if (!status || status === "running") return;
    for (const key of ["approvals", "conversations"]) void mutate(key);
  }, [status, mutate]);

  return [query, live];
}
