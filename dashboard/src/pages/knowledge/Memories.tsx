import { type ReactElement, useState } from "react";
import useSWR from "swr";
import { Link } from "wouter";
import { api, data } from "../../api/client";
import { visible } from "../../format/text";
import { Badge } from "../../ui/Badge";
import { Empty } from "../../ui/Empty";
import { Failure } from "../../ui/Failure";
import { Field } from "../../ui/Field";
import { Form } from "../../ui/Form";
import { Loaded } from "../../ui/Loaded";
import { Needs } from "../../ui/Needs";
import { Remove } from "../../ui/Remove";
import { Select } from "../../ui/Select";
import { Table } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { useAction } from "../../ui/useAction";
import { useSettled } from "../../ui/useSettled";

const TIERS = ["long-term", "semantic", "procedural", "episodic", "working"];

export function Memories(): ReactElement {
  const [text, setText] = useState("");
  const [search, setSearch] = useState("");
  const [tier, setTier] = useState<string>();
  const params = { query: { search: useSettled(search.trim()) || undefined, tier } };
  const query = useSWR(["memories", params], () => data(api.GET("/api/v1/memories", { params })));
  const save = useAction(async () => {
    await data(api.POST("/api/v1/memories", { body: { text } }));
    setText("");
    await query.mutate();
  });
  const forget = async (id: string): Promise<void> => {
    await data(api.DELETE("/api/v1/memories/{id}", { params: { path: { id } } }));
    await query.mutate();
  };
  return (
    <>
      <Needs grant="operator" to="change the memory">
        <Form onSubmit={save.run}>
          <Field
            label="Something for later tasks to know"
            required
            placeholder="The cold wallet is 0x…"
            value={text}
            onChange={setText}
          />
          <button className="primary" disabled={save.busy}>
            Remember
          </button>
        </Form>
      </Needs>
      <Failure problem={save.problem} />
      <search className="fields">
        <Field label="Search" type="search" value={search} onChange={setSearch} />
        <Select label="Tier" none="Any" options={TIERS} value={tier} onChange={setTier} />
      </search>
      <Loaded query={query}>
        {({ memories }) =>
          memories.length === 0 ? (
            <Empty
              icon="memory"
              title={search || tier ? "No memory matches" : "Nothing is remembered yet"}
            >
              Completed tasks are remembered by themselves.
            </Empty>
          ) : (
            <div className="card">
              <Table
                rows={memories}
                columns={{
                  Memory: (it) => visible(it.text),
                  Tier: (it) => <Badge of={it.tier}>{it.tier}</Badge>,
                  "Words of": (it) => it.origin,
                  Made: ({ task, time }) =>
                    task ? (
                      <Link href={`/tasks/${task}`}>
                        <Time at={time} />
                      </Link>
                    ) : (
                      <Time at={time} />
                    ),
                  "": (it) => (
                    <Remove key={it.id} what="this memory" remove={() => forget(it.id)} />
                  ),
                }}
              />
            </div>
          )
        }
      </Loaded>
    </>
  );
}
