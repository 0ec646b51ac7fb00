import type { ReactElement, ReactNode } from "react";
import useSWR from "swr";
import { Link } from "wouter";
import { api, data } from "../../api/client";
import { LIVE, MOST, useOpenApprovals } from "../../api/queries";
import type { Schemas } from "../../api/types";
import { visible } from "../../format/text";
import { Transactions } from "../../task/Transactions";
import { Badge } from "../../ui/Badge";
import { Empty } from "../../ui/Empty";
import { Loaded } from "../../ui/Loaded";
import { Page } from "../../ui/Page";
import { Table } from "../../ui/Table";
import { Tabs } from "../../ui/Tabs";
import { Time } from "../../ui/Time";

const NEWEST = { params: { query: { limit: MOST } } };

export function InboxPage(): ReactElement {
  return (
    <Frame>
      <Loaded query={useOpenApprovals()}>
        {({ approvals }) => <Requests rows={approvals} none="Nothing waits for approval" />}
      </Loaded>
    </Frame>
  );
}

export function HistoryPage(): ReactElement {
  const query = useSWR("all-approvals", () => data(api.GET("/api/v1/approvals", NEWEST)), LIVE);
  return (
    <Frame>
      <Loaded query={query}>
        {({ approvals }) => <Requests rows={approvals} none="Nothing has been asked for yet" />}
      </Loaded>
    </Frame>
  );
}

export function OutboxPage(): ReactElement {
  const query = useSWR("outbox", () => data(api.GET("/api/v1/outbox", NEWEST)), LIVE);
  return (
    <Frame>
      <Loaded query={query}>
        {({ transactions }) =>
          transactions.length === 0 ? (
            <Empty icon="approvals" title="Nothing has been signed yet">
              Each approved transaction is followed here until it is mined.
            </Empty>
          ) : (
            <div className="card">
              <Transactions of={transactions} />
              <Cut length={transactions.length} />
            </div>
          )
        }
      </Loaded>
    </Frame>
  );
}

function Frame({ children }: { children: ReactNode }): ReactElement {
  return (
    <Page title="Approvals" about="Each write is simulated first, and waits here for a person.">
      <Tabs of={{ Waiting: "/approvals", All: "/approvals/all", Outbox: "/approvals/outbox" }} />
      {children}
    </Page>
  );
}

function Requests({ rows, none }: { rows: Schemas["ApprovalRow"][]; none: string }): ReactElement {
  if (rows.length === 0) {
    return (
      <Empty icon="approvals" title={none}>
        A task that wants to pay, deploy or write a file will ask here.
      </Empty>
    );
  }
  return (
    <div className="card">
      <Table
        rows={rows}
        columns={{
          Request: (it) => <Link href={`/approvals/${it.id}`}>{visible(it.title)}</Link>,
          State: (it) => <Badge of={it.state} />,
          Network: (it) => it.network ?? "–",
          "Asked by": (it) => it.actor,
          Expires: (it) =>
            ["pending", "approved", "expired"].includes(it.state) ? <Time at={it.expires} /> : "–",
        }}
      />
      <Cut length={rows.length} />
    </div>
  );
}

function Cut({ length }: { length: number }): ReactNode {
  return (
    length >= MOST && <p className="muted">These are the newest. Older ones are under Tasks.</p>
  );
}
