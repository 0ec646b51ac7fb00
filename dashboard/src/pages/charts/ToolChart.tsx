import { type ReactElement, useState } from "react";
import useSWR from "swr";
import { api, data } from "../../api/client";
import { Empty } from "../../ui/Empty";
import { Failure } from "../../ui/Failure";
import { Field } from "../../ui/Field";
import { Form } from "../../ui/Form";
import { Loaded } from "../../ui/Loaded";
import { Needs } from "../../ui/Needs";
import { NetworkSelect } from "../../ui/NetworkSelect";
import { useAction } from "../../ui/useAction";
import { Reading } from "./Reading";

export interface Source {
  title: string;
  tool: string;
  about: string;
  /** Left empty, it gives the tool no arguments. */
  field?: {
    label: string;
    placeholder: string;
    toArguments: (text: string) => Record<string, unknown>;
  };
}

/** The newest completed task that was a direct call of `tool`. */
async function lastCall(tool: string, network: string | undefined): Promise<string | null> {
  const query = { search: tool, status: "completed", network } as const;
  const { tasks } = await data(api.GET("/api/v1/tasks", { params: { query } }));
  return tasks.find((task) => task.objective.split(" ")[0] === tool)?.id ?? null;
}

/** A reading is a task with a receipt, so one is taken only on request. Until then, the last shows. */
export function ToolChart({ title, tool, about, field }: Source): ReactElement {
  const [text, setText] = useState("");
  const [network, setNetwork] = useState<string>();
  const shown = useSWR(["last-call", tool, network], () => lastCall(tool, network), {
    revalidateOnFocus: false,
  });
  const { run, busy, problem } = useAction(async () => {
    const body = { tool, network, arguments: text.trim() ? field?.toArguments(text.trim()) : {} };
    const task = await data(api.POST("/api/v1/calls", { body }));
    await shown.mutate(task.id, { revalidate: false });
  });
  return (
    <>
      <Needs grant="operator" to="take a new reading">
        <Form onSubmit={run}>
          {field && (
            <Field
              label={field.label}
              placeholder={field.placeholder}
              value={text}
              onChange={setText}
            />
          )}
          <NetworkSelect value={network} onChange={setNetwork} />
          <button className="primary" disabled={busy}>
            Read now
          </button>
        </Form>
      </Needs>
      <Failure problem={problem} />
      <Loaded query={shown}>
        {(id) =>
          id ? (
            <Reading key={id} id={id} title={title} />
          ) : (
            <Empty icon="charts" title="No reading yet">
              {about}
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}
