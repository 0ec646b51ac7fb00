import type { ReactElement } from "react";
import useSWR from "swr";
import { Link } from "wouter";
import { api, data } from "../../api/client";
import { LIVE } from "../../api/queries";
import { capitalized, visible } from "../../format/text";
import { Badge } from "../../ui/Badge";
import { Card } from "../../ui/Card";
import { Empty } from "../../ui/Empty";
import { Loaded } from "../../ui/Loaded";
import { Pairs } from "../../ui/Pairs";
import { Time } from "../../ui/Time";

const URGENCY = { alert: 0, unknown: 1, ok: 2 };

export function Watch(): ReactElement {
  const query = useSWR("watch", () => data(api.GET("/api/v1/watch")), LIVE);
  return (
    <Loaded query={query}>
      {({ checks }) =>
        checks.length === 0 ? (
          <Empty icon="charts" title="No check has run yet">
            Add checks under `[watch.checks]` in `config.toml`, and run `avalanche-ai watch`.
          </Empty>
        ) : (
          <div className="grid">
            {checks
              .toSorted((one, other) => URGENCY[one.state] - URGENCY[other.state])
              .map(({ name, kind, state, detail, since, checked, task }) => (
                <Card key={name} title={name} aside={<Badge of={state} />}>
                  <p>{visible(capitalized(detail))}</p>
                  <Pairs
                    of={{
                      Kind: kind,
                      "State began": <Time at={since} />,
                      "Last checked": <Time at={checked} />,
                    }}
                  />
                  {task && <Link href={`/tasks/${task}`}>The reading and its receipt</Link>}
                </Card>
              ))}
          </div>
        )
      }
    </Loaded>
  );
}
