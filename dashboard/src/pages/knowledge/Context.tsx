import { type ReactElement, useState } from "react";
import useSWR from "swr";
import { api, data } from "../../api/client";
import type { Schemas } from "../../api/types";
import { visible } from "../../format/text";
import { Badge } from "../../ui/Badge";
import { Failure } from "../../ui/Failure";
import { Field } from "../../ui/Field";
import { Form } from "../../ui/Form";
import { Loaded } from "../../ui/Loaded";
import { Needs } from "../../ui/Needs";
import { NetworkSelect } from "../../ui/NetworkSelect";
import { Remove } from "../../ui/Remove";
import { Select } from "../../ui/Select";
import { Table } from "../../ui/Table";
import { useAction } from "../../ui/useAction";

const ROUTE = "/api/v1/context/{layer}/{key}";
const WRITABLE: Schemas["Layer"][] = ["user", "network", "project"];

/** Its origin then says who set it and when. The other values follow from files and settings. */
function wasSet({ layer, origin }: Schemas["Resolved"]): boolean {
  return WRITABLE.includes(layer) && /, \d{4}-\d\d-\d\dT[\d:]+Z$/.test(origin);
}

export function Context(): ReactElement {
  const [network, setNetwork] = useState<string>();
  const [layer, setLayer] = useState<Schemas["Layer"]>("user");
  const [key, setKey] = useState("");
  const [value, setValue] = useState("");
  const on = { query: { network } };
  const query = useSWR(["context", network], () =>
    data(api.GET("/api/v1/context", { params: on })),
  );
  const save = useAction(async () => {
    await data(
      api.PUT(ROUTE, { params: { ...on, path: { layer, key: key.trim() } }, body: { value } }),
    );
    setKey("");
    setValue("");
    await query.mutate();
  });
  const remove = async (it: Schemas["Resolved"]): Promise<void> => {
    await data(api.DELETE(ROUTE, { params: { ...on, path: { layer: it.layer, key: it.key } } }));
    await query.mutate();
  };
  return (
    <>
      <Form onSubmit={save.run}>
        <NetworkSelect value={network} onChange={setNetwork} />
        <Needs grant="operator" to="change the context">
          <Select
            label="Layer"
            options={WRITABLE}
            value={layer}
            onChange={(it) => it && setLayer(it)}
          />
          <Field label="Key" required placeholder="account" value={key} onChange={setKey} />
          <Field label="Value" required value={value} onChange={setValue} />
          <button className="primary" disabled={save.busy}>
            Set
          </button>
        </Needs>
      </Form>
      <Failure problem={save.problem} />
      <Loaded query={query}>
        {({ context }) => (
          <div className="card">
            <Table
              rows={context}
              columns={{
                Key: (it) => <span className="mono name">{visible(it.key)}</span>,
                Value: (it) => (
                  <>
                    {visible(it.value)}
                    {it.overrides.map((lost) => (
                      <p key={lost.layer} className="muted small">
                        Overrides {visible(lost.value)} of the {lost.layer} layer
                      </p>
                    ))}
                  </>
                ),
                Layer: (it) => <Badge of={it.layer} />,
                "Written by": (it) => visible(it.origin),
                "": (it) =>
                  wasSet(it) && <Remove key={it.key} what={it.key} remove={() => remove(it)} />,
              }}
            />
          </div>
        )}
      </Loaded>
    </>
  );
}
