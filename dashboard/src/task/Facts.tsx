import { type ReactElement, useState } from "react";
import type { Fact } from "../api/types";
import { inWords, visible } from "../format/text";
import { Amount } from "../ui/Amount";
import { Badge } from "../ui/Badge";
import { Table } from "../ui/Table";

const FIRST_SHOWN = 6;

interface Props {
  facts: Fact[];
  marked: number | undefined;
}

function readAt({ network, block, height }: Fact): string {
  const places = [network, block != null && `block ${block}`, height != null && `height ${height}`];
  return places.filter(Boolean).join(", ");
}

export function Facts({ facts, marked }: Props): ReactElement {
  const [all, setAll] = useState(false);
  const rows = all || (marked ?? 0) >= FIRST_SHOWN ? facts : facts.slice(0, FIRST_SHOWN);
  return (
    <section className="facts" aria-label="Facts">
      <Table
        rows={rows}
        marked={marked}
        columns={{
          Fact: (it) => inWords(it.name),
          Value: (it) => (
            <>
              {it.unit ? (
                <Amount value={it.value} unit={it.unit} />
              ) : (
                <bdi className="figure">{visible(it.value)}</bdi>
              )}{" "}
              {it.untrusted && <Badge of="untrusted" tone="warn" />}
            </>
          ),
          Of: (it) => <span className="mono">{visible(it.subject)}</span>,
          "Read at": (it) => <span className="muted name">{readAt(it)}</span>,
        }}
      />
      {rows.length < facts.length && (
        <button className="link" onClick={() => setAll(true)}>
          Show all {facts.length} facts
        </button>
      )}
    </section>
  );
}
