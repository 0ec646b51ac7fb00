import type { ReactElement } from "react";
import { useSWRConfig } from "swr";
import { api, data } from "../api/client";
import { useRole } from "../api/queries";
import type { Task } from "../api/types";
import { Failure } from "../ui/Failure";
import { Icon } from "../ui/Icon";
import { saveFile } from "../ui/saveFile";
import { useAction } from "../ui/useAction";

/** Saves the server's own bytes. A plain link could not send the token. */
async function download(id: string): Promise<void> {
  const params = { path: { id } };
  const file = await data(api.GET("/api/v1/tasks/{id}/bundle", { params, parseAs: "blob" }));
  saveFile(`${id}.bundle.json`, file);
}

export function TaskActions({ task }: { task: Task }): ReactElement {
  const { id } = task;
  const { mutate } = useSWRConfig();
  const mayChange = useRole("operator") && !task.receipt;
  const save = useAction(() => download(id));
  const change = useAction(async (verb: "resume" | "cancel") => {
    const changed = await data(
      api.POST(`/api/v1/tasks/{id}/${verb}`, { params: { path: { id } } }),
    );
    await mutate(["task", id], changed);
  });
  return (
    <>
      <Failure problem={save.problem ?? change.problem} />
      {mayChange && task.approval?.state === "approved" && (
        <button disabled={change.busy} onClick={() => change.run("resume")}>
          Resume
        </button>
      )}
      {mayChange && (
        <button disabled={change.busy} onClick={() => change.run("cancel")}>
          Cancel task
        </button>
      )}
      {task.receipt && (
        <button disabled={save.busy} onClick={() => save.run()}>
          <Icon name="download" /> Download bundle
        </button>
      )}
    </>
  );
}
