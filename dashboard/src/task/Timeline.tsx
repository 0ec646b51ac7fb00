import type { ReactElement } from "react";
import { inWords, visible } from "../format/text";
import { exact } from "../format/time";
import { Disclosure } from "../ui/Disclosure";
import { JsonText } from "../ui/JsonText";

interface Props {
  records: { index: number; time: string; kind: string; summary: string; body?: unknown }[];
}

export function Timeline({ records }: Props): ReactElement {
  return (
    <ol className="rows timeline">
      {records.map(({ index, time, kind, summary, body }) => (
        <li key={index}>
          <Disclosure
            summary={
              <>
                <time className="mono muted">{time.slice(11, 23)}</time>
                <strong>{visible(inWords(kind))}</strong>
                <span className="muted clipped">{visible(summary)}</span>
              </>
            }
          >
            <p className="muted">
              Record {index} of the ledger, {exact(time)}
            </p>
            {body != null && <JsonText of={body} />}
          </Disclosure>
        </li>
      ))}
    </ol>
  );
}
