import type { ReactElement } from "react";
import { type Bundle, DISCLAIMER } from "../../evidence/bundle";
import { isObject, type Json } from "../../evidence/json";
import type { Report } from "../../evidence/verify";
import { counted, visible } from "../../format/text";
import { exact } from "../../format/time";
import { Checks } from "../../task/Checks";
import { Timeline } from "../../task/Timeline";
import { Badge } from "../../ui/Badge";
import { Callout } from "../../ui/Callout";
import { Card } from "../../ui/Card";
import { Pairs } from "../../ui/Pairs";

export function ReportView({
  report: { holds, checks, bundle },
}: {
  report: Report;
}): ReactElement {
  const open = checks.filter((check) => check.verdict === "unverifiable").length;
  return (
    <>
      <Card title="Result">
        {!holds && <Callout tone="bad" title="This bundle does not verify" />}
        {holds && open === 0 && <Callout tone="good" title="This bundle verifies" />}
        {holds && open > 0 && (
          <Callout
            tone="warn"
            title={`This bundle is intact, but ${counted(open, "check")} could not be made`}
          />
        )}
        <Checks checks={checks} />
      </Card>
      {bundle && <Contents bundle={bundle} />}
    </>
  );
}

/** A signed ledger can hold anything, so no field is taken to have its usual type. */
function field(body: Json | undefined, name: string): string | undefined {
  const value = isObject(body) ? body[name] : undefined;
  return typeof value === "string" ? visible(value) : undefined;
}

function summary(body: Json | undefined): string {
  if (body === undefined) return "withheld";
  const names = ["objective", "tool", "kind", "verdict", "approver", "status", "text"];
  return names.flatMap((name) => field(body, name) ?? []).join(" · ");
}

function Contents({ bundle: { task, records, receipt } }: { bundle: Bundle }): ReactElement {
  const last = (kind: string): Json | undefined => records.findLast((it) => it.kind === kind)?.body;
  const labels = Array.isArray(receipt.labels) ? receipt.labels : [];
  const outcome = [receipt.status, ...labels].filter((it) => typeof it === "string");
  const answer = field(last("answer"), "text");
  return (
    <>
      <Card title="What it says">
        <Pairs
          of={{
            Task: <span className="mono">{task}</span>,
            Outcome: (
              <span className="row">
                {outcome.map((it, place) => (
                  <Badge key={place} of={visible(it)} />
                ))}
              </span>
            ),
            Ended: exact(records.at(-1)?.time ?? ""),
            Objective: field(last("intent"), "objective"),
            "Asked by": field(last("intent"), "actor"),
            Network: field(last("intent"), "network"),
            Answer: answer && <p className="answer">{answer}</p>,
          }}
        />
        <p className="muted small">{DISCLAIMER}</p>
      </Card>
      <Card title="Records">
        <Timeline records={records.map((it) => ({ ...it, summary: summary(it.body) }))} />
      </Card>
    </>
  );
}
