import type { ReactElement } from "react";
import { Loaded } from "../ui/Loaded";
import { TaskCard } from "./TaskCard";
import { useTask } from "./useTask";

export function LiveTask({ id }: { id: string }): ReactElement {
  const [query, live] = useTask(id);
  return <Loaded query={query}>{(task) => <TaskCard task={task} live={live} />}</Loaded>;
}
