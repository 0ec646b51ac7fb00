import type { ReactElement } from "react";
import { Link } from "wouter";
import { useNetworks } from "../api/queries";
import type { Schemas } from "../api/types";
import { whole } from "../format/amount";
import { visible } from "../format/text";
import { Badge } from "../ui/Badge";
import { Copyable } from "../ui/Copyable";
import { Table } from "../ui/Table";
import { Time } from "../ui/Time";

type Row = Schemas["Transaction"] & Partial<Schemas["OutboxEntry"]>;

export function Transactions({ of }: { of: Row[] }): ReactElement {
  const networks = useNetworks().data?.networks;
  const coinOf = (name: string): string => networks?.find((it) => it.name === name)?.symbol ?? "";
  return (
    <section aria-label="Transactions">
      <Table
        rows={of}
        columns={{
          Transaction: (it) => (
            <>
              <p>{visible(it.label)}</p>
              <Copyable>{it.hash}</Copyable>
              {it.time && (
                <p className="muted">
                  {it.network} · signed <Time at={it.time} /> ·{" "}
                  <Link href={`/tasks/${it.task}`}>Task</Link>
                </p>
              )}
              {it.detail && <p className="muted">{visible(it.detail)}</p>}
            </>
          ),
          State: (it) => <Badge of={it.state} />,
          Block: (it) => it.block ?? "–",
          Fee: (it) => (
            <span className="figure">
              {it.fee_wei ? `${whole(it.fee_wei, 18)} ${coinOf(it.network)}` : "–"}
            </span>
          ),
        }}
      />
    </section>
  );
}
