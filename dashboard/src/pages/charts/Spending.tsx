import { type ReactElement, useState } from "react";
import useSWR from "swr";
import { api, data } from "../../api/client";
import { LIVE } from "../../api/queries";
import type { Schemas } from "../../api/types";
import { Meter } from "../../charts/Meter";
import { withUnit } from "../../format/amount";
import { Amount } from "../../ui/Amount";
import { Card } from "../../ui/Card";
import { Empty } from "../../ui/Empty";
import { Loaded } from "../../ui/Loaded";
import { NetworkSelect } from "../../ui/NetworkSelect";
import { Time } from "../../ui/Time";

const NEARLY_SPENT = 0.8;

export function Spending(): ReactElement {
  const [network, setNetwork] = useState<string>();
  const query = useSWR(
    ["budgets", network],
    () => data(api.GET("/api/v1/budgets", { params: { query: { network } } })),
    LIVE,
  );
  return (
    <>
      <div className="fields">
        <NetworkSelect value={network} onChange={setNetwork} />
      </div>
      <Loaded query={query}>
        {({ budgets, network: name }) =>
          budgets.length === 0 ? (
            <Empty icon="charts" title={`No cap applies on ${name}`}>
              A rule with `above` in `policy.toml` sets one, and `per` makes it a rolling budget.
            </Empty>
          ) : (
            <>
              <div className="grid">
                {budgets.map((budget, place) => (
                  <Cap key={place} {...budget} />
                ))}
              </div>
              <p className="muted small">
                Allowances, fees and transactions in flight count as spent.
              </p>
            </>
          )
        }
      </Loaded>
    </>
  );
}

function Cap({
  rule,
  verdict,
  asset,
  limit,
  per,
  spent,
  left,
  next,
}: Schemas["Budget"]): ReactElement {
  const share = Number(spent) / Number(limit);
  const tone = left === "0" ? "bad" : share >= NEARLY_SPENT ? "warn" : "info";
  return (
    <Card
      title={rule}
      aside={<span className="muted small">{per ? `Rolling, over ${per}` : "For each call"}</span>}
    >
      <div className="stack tight">
        <p>
          <strong className="large">
            <Amount value={left} unit={asset} />
          </strong>{" "}
          <span className="muted">{per ? "left" : "at most"}</span>
        </p>
        {per && <Meter share={share} tone={tone} />}
        {per && (
          <p>
            <Amount value={spent} unit={null} /> spent of {withUnit(limit, asset)}
          </p>
        )}
        <p className="muted small">
          More than that {verdict === "deny" ? "is denied" : "needs this rule's approval"}.{" "}
          {next && (
            <>
              {withUnit(next.left, asset)} will be left <Time at={next.at} />.
            </>
          )}
        </p>
      </div>
    </Card>
  );
}
