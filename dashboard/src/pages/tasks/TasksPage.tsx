import type { ReactElement } from "react";
import useSWR from "swr";
import { Link } from "wouter";
import { api, data } from "../../api/client";
import { LIVE } from "../../api/queries";
import type { Schemas } from "../../api/types";
import { visible } from "../../format/text";
import { Badge } from "../../ui/Badge";
import { Empty } from "../../ui/Empty";
import { Field } from "../../ui/Field";
import { Loaded } from "../../ui/Loaded";
import { NetworkSelect } from "../../ui/NetworkSelect";
import { Page } from "../../ui/Page";
import { Select } from "../../ui/Select";
import { Table } from "../../ui/Table";
import { Time } from "../../ui/Time";
import { useParameters } from "../../ui/useParameters";
import { useSettled } from "../../ui/useSettled";
import { Ledger } from "./Ledger";

const PAGE_SIZE = 20;
const STATUSES: Schemas["Status"][] = [
  "running",
  "awaiting-approval",
  "completed",
  "denied",
  "failed",
  "cancelled",
];

export function TasksPage(): ReactElement {
  const [{ search = "", actor = "", status, network, cursor }, change] = useParameters();
  const filter = (changes: Record<string, string | undefined>): void =>
    change({ ...changes, cursor: undefined });
  const filters = {
    search: useSettled(search.trim()) || undefined,
    actor: useSettled(actor.trim()) || undefined,
    status: STATUSES.find((it) => it === status),
    network,
  };
  const params = { query: { ...filters, cursor, limit: PAGE_SIZE } };
  const query = useSWR(["tasks", params], () => data(api.GET("/api/v1/tasks", { params })), LIVE);
  const isFiltered = Object.values(filters).some(Boolean);

  return (
    <Page title="Tasks" about="Everything that was asked, with its evidence.">
      <search className="fields">
        <Field
          label="Search"
          type="search"
          placeholder="Words, an address, a hash or a task's id"
          value={search}
          onChange={(it) => filter({ search: it })}
        />
        <Select
          label="Status"
          none="Any"
          options={STATUSES}
          value={filters.status}
          onChange={(it) => filter({ status: it })}
        />
        <NetworkSelect none="Any" value={network} onChange={(it) => filter({ network: it })} />
        <Field
          label="Actor"
          placeholder="http:alice"
          value={actor}
          onChange={(it) => filter({ actor: it })}
        />
      </search>
      <Loaded query={query}>
        {({ tasks, next }) => (
          <>
            {tasks.length > 0 ? (
              <Rows tasks={tasks} />
            ) : (
              <Empty icon="tasks" title={isFiltered ? "No task matches" : "No tasks yet"}>
                {isFiltered
                  ? "Search matches whole words, addresses and hashes."
                  : "Run an objective, and it will be listed here."}
              </Empty>
            )}
            {(cursor || next) && (
              <nav className="spread" aria-label="Pages of tasks">
                <button disabled={!cursor} onClick={() => change({ cursor: undefined }, false)}>
                  Newest
                </button>
                <button
                  disabled={!next}
                  onClick={() => change({ cursor: next ?? undefined }, false)}
                >
                  Older
                </button>
              </nav>
            )}
          </>
        )}
      </Loaded>
      <Ledger />
    </Page>
  );
}

function Rows({ tasks }: { tasks: Schemas["TaskRow"][] }): ReactElement {
  return (
    <div className="card">
      <Table
        rows={tasks}
        columns={{
          Objective: (it) => <Link href={`/tasks/${it.id}`}>{visible(it.objective)}</Link>,
          Status: (it) => <Badge of={it.status} />,
          Network: (it) => visible(it.network ?? "–"),
          Actor: (it) => visible(it.actor),
          Started: (it) => <Time at={it.created} />,
        }}
      />
    </div>
  );
}
