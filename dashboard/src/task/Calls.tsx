import type { ReactElement } from "react";
import { visible } from "../format/text";
import { Badge } from "../ui/Badge";
import { Disclosure } from "../ui/Disclosure";
import { Failure } from "../ui/Failure";
import { JsonText } from "../ui/JsonText";
import { Pairs } from "../ui/Pairs";
import { Tags } from "../ui/Tags";
import type { Call } from "./live";

const VERDICTS: Record<string, string> = {
  allow: "Allowed",
  "require-approval": "Approval required",
  deny: "Denied",
};

function inOneLine(values: unknown): string {
  const given = Object.entries(values ?? {}).filter(([, value]) => value !== null);
  const written = given.map(
    ([key, it]) => `${key}=${typeof it === "string" ? it : JSON.stringify(it)}`,
  );
  return visible(written.join(" "));
}

export function Calls({ calls }: { calls: Call[] }): ReactElement {
  return (
    <ul className="rows" aria-label="Calls">
      {calls.map((call, place) => (
        <li key={place}>
          <Disclosure
            summary={
              <>
                <strong className="mono">{visible(call.tool)}</strong>
                <span className="mono muted clipped">{inOneLine(call.arguments)}</span>
                {call.running && <Badge of="running" />}
                {call.error && call.verdict !== "deny" && <Badge of="failed" />}
                {call.verdict && (
                  <Badge of={call.verdict} tone={call.verdict === "deny" ? "bad" : "plain"}>
                    {VERDICTS[call.verdict]}
                  </Badge>
                )}
              </>
            }
          >
            <Failure problem={call.error} />
            <Pairs
              of={{
                Rules: call.rules && <Tags of={call.rules} />,
                Arguments: <JsonText of={call.arguments} />,
                Output: call.output != null && <JsonText of={call.output} />,
              }}
            />
          </Disclosure>
        </li>
      ))}
    </ul>
  );
}
